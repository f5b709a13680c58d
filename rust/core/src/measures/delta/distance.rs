//! Delta (Burrows, 2002), its cosine form (Smith and Aldridge, 2011) and Eder's weighting of it.

use std::sync::Arc;

use super::word_list::{Choice, Reader, Table, WordList};
use crate::pairwise::tiles::{self, Tiling};
use crate::sink::Sink;
use crate::{Error, Index, Job, Measure, Result, Strings, memory, message, parameter, simd};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Burrows,
    Cosine,
    Eder,
}

#[derive(Clone)]
pub struct Delta {
    choice: Choice,
    method: Method,
    learned: Option<Arc<Reader>>,
}

struct DeltaIndex {
    method: Method,
    reader: Arc<Reader>,
    columns: Table,
}

impl Delta {
    pub fn new(choice: Choice, method: Method) -> Self {
        Self { choice, method, learned: None }
    }

    /// The word list, learned from `strings` unless it is fixed, and their z-scores.
    pub fn read(&self, strings: &Strings, job: &Job) -> Result<(Arc<Reader>, Table)> {
        if let Some(reader) = &self.learned {
            return Ok((Arc::clone(reader), reader.z_scores(strings, job)?));
        }
        let (list, table) = WordList::learn(&self.choice, strings, job)?;
        Ok((Arc::new(list.reader(self.choice.unit, job)?), table))
    }

    /// The distances among the rows of `z_scores` on the features of `ranks`, a bootstrap sample.
    pub fn resampled(
        &self,
        z_scores: &[f64],
        ranks: &[usize],
        sink: &dyn Sink,
        job: &Job,
    ) -> Result<()> {
        let width = ranks.len();
        if width == 0 || ranks.iter().any(|&rank| rank >= width) {
            return Err(Error::Invalid("the sample does not fit its features".into()));
        }
        let mut sample = Table::zeroed(z_scores.len() / width, width)?;
        sample.each_row(job, |at, row| {
            row.iter_mut().zip(ranks).for_each(|(z, rank)| *z = z_scores[at * width + rank]);
        })?;
        self.method.scale(&mut sample, |column| ranks[column], job)?;
        self.method.fill(None, &sample, sink, job)
    }

    pub fn reader(&self, learned_state: &[u8], job: &Job) -> Result<Arc<Reader>> {
        memory::ensure_room(24 * learned_state.len())?;
        let list: WordList = postcard::from_bytes(learned_state).map_err(|_| {
            Error::Invalid("the learned state is from another measure or release".into())
        })?;
        list.reader(self.choice.unit, job).map(Arc::new)
    }
}

impl Measure for Delta {
    fn index(&self, columns: &Strings, job: &Job) -> Result<Box<dyn Index>> {
        let (reader, mut columns) = self.read(columns, job)?;
        if columns.rows > 0 && !reader.list.varies() {
            job.warn(match reader.list.width() {
                0 => message![
                    "Delta finds no n-grams to compare, so all its values are 0. Lower ",
                    parameter("n"),
                    " or ",
                    parameter("culling"),
                    "."
                ],
                _ => message![
                    "Delta learns from the columns how frequencies vary, and here none does, so \
                     all its values are 0. Give it two or more different texts as columns."
                ],
            });
        }
        self.method.scale(&mut columns, |column| column, job)?;
        Ok(Box::new(DeltaIndex { method: self.method, reader, columns }))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        tiles::pair(self, strings, job)
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        // Strings of another kind than the fitted ones are refused here too.
        self.read(&strings.slice(0..strings.len().min(1))?, job)?;
        memory::zeroed(strings.len())
    }

    fn with_learned(&self, learned_state: &[u8]) -> Result<Box<dyn Measure>> {
        let learned = Some(self.reader(learned_state, &Job::default())?);
        Ok(Box::new(Self { learned, ..self.clone() }))
    }
}

impl Index for DeltaIndex {
    fn fill(&self, rows: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let mut read = rows.map(|rows| self.reader.z_scores(rows, job)).transpose()?;
        if let Some(table) = &mut read {
            self.method.scale(table, |column| column, job)?;
        }
        self.method.fill(read.as_ref(), &self.columns, sink, job)
    }

    fn learned_state(&self, _job: &Job) -> Result<Option<Vec<u8>>> {
        Ok(Some(postcard::to_allocvec(&self.reader.list).expect("every length is known")))
    }
}

impl Method {
    /// Turns z-scores into the coordinates that [`between`](Self::between) takes.
    fn scale(
        self,
        table: &mut Table,
        rank: impl Fn(usize) -> usize + Sync,
        job: &Job,
    ) -> Result<()> {
        let width = table.width as f64;
        table.each_row(job, |_, row| match self {
            Self::Burrows => {}
            Self::Cosine => {
                let length = summed(row, row, |a, b| a * b).sqrt();
                row.iter_mut().filter(|_| length > 0.0).for_each(|z| *z /= length);
            }
            Self::Eder => {
                for (column, z) in row.iter_mut().enumerate() {
                    *z *= (width + 1.0 - rank(column) as f64) / width;
                }
            }
        })
    }

    /// The distances of scaled tables. Without `rows`, the columns are the rows.
    fn fill(self, rows: Option<&Table>, columns: &Table, sink: &dyn Sink, job: &Job) -> Result<()> {
        let table = rows.unwrap_or(columns);
        let tiling = Tiling {
            mirrored: rows.is_none() && !sink.wants_whole_rows(),
            ..Tiling::square(0..table.rows, columns.rows, columns.width / 8, 4, job)
        };
        tiling.fill(
            sink,
            job,
            || (),
            |(), down, across, values| {
                for (row, values) in down.zip(values.chunks_mut(across.len())) {
                    for (column, value) in across.clone().zip(values) {
                        *value = self.between(table.row(row), columns.row(column));
                    }
                }
                Ok(())
            },
        )
    }

    fn between(self, a: &[f64], b: &[f64]) -> f64 {
        let is_zero = |row: &[f64]| row.iter().all(|&z| z == 0.0);
        match self {
            Self::Burrows => summed(a, b, |a, b| (a - b).abs()) / a.len().max(1) as f64,
            Self::Eder => summed(a, b, |a, b| (a - b).abs()),
            Self::Cosine if is_zero(a) != is_zero(b) => 1.0,
            // Unlike 1 − a·b, this is exactly 0 for equal strings and never negative.
            Self::Cosine => summed(a, b, |a, b| (a - b) * (a - b)) / 2.0,
        }
    }
}

/// The sum of `term` over two rows, in one order on every processor.
#[inline]
fn summed(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    const LANES: usize = 16;
    simd::vectorised(
        #[inline(always)]
        || {
            let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
            let mut sums = [0.0; LANES];
            for (a, b) in a.iter().zip(b) {
                (0..LANES).for_each(|lane| sums[lane] += term(a[lane], b[lane]));
            }
            let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b));
            sums.into_iter().chain(rest).sum()
        },
    )
}

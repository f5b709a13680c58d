//! The Jensen-Shannon divergence from a sample of the mutual source, as long as the strings' mean.

use std::sync::OnceLock;

use super::sampler::{Sampler, sorted, widened};
use crate::measures::compression::block_sorting::block_sorting_entropy;
use crate::measures::compression::block_sorting::predictor::{Costs, Predictor};
use crate::measures::compression::input::{Rows, cached, per_string, read, translated};
use crate::measures::compression::lempel_ziv::lz78_entropy;
use crate::measures::compression::ziv_merhav::{ZivMerhav, search_index};
use crate::pairwise::tiles::{self, Tiling, mean_length};
use crate::sink::Sink;
use crate::symbols::{Code, Corpus, Unit};
use crate::{Index, Job, Measure, Result, Strings, memory, with_codes};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// The sample's entropy less the strings' mean entropy.
    Entropy,
    /// The strings' mean divergence from the sample.
    Kl,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Estimator {
    BlockSorting,
    LempelZiv,
}

#[derive(Debug, Clone, Copy)]
pub struct SampledJs {
    pub sampler: Sampler,
    pub form: Form,
    pub estimator: Estimator,
    pub segment_length: Option<usize>,
    pub unit: Unit,
}

impl SampledJs {
    fn entropy<C: Code>(&self, codes: &[C], job: &Job) -> Result<f64> {
        match self.estimator {
            Estimator::BlockSorting => block_sorting_entropy(codes, self.segment_length, job),
            Estimator::LempelZiv => lz78_entropy(codes, job),
        }
    }

    fn entropies(&self, corpus: &Corpus, job: &Job) -> Result<Vec<f64>> {
        per_string(
            "entropies",
            &corpus.offsets,
            0..corpus.len(),
            job,
            |string| with_codes!(&corpus.codes, codes => self.entropy(&codes[corpus.range(string)], job)),
        )
    }

    /// The estimate before the strings' mean entropy is taken off.
    fn mixed_rate(&self, strings: &[Vec<u32>], weights: &[f64], job: &Job) -> Result<f64> {
        let sources = sorted(strings, weights)?;
        let length = strings.iter().map(Vec::len).sum::<usize>() / strings.len();
        let sample = self.sampler.draw(&sources, length, job)?;
        let mean = |cross_entropy: &dyn Fn(&[u32]) -> Result<f64>| {
            let term = |&(codes, weight): &(&[u32], f64)| {
                job.check()?;
                Ok(weight
                    * cross_entropy(&memory::collect(codes.iter().map(|code| 2 * code + 1))?)?)
            };
            sources.iter().map(term).sum()
        };
        match (self.form, self.estimator) {
            (Form::Entropy, _) => self.entropy(&sample, job),
            (Form::Kl, Estimator::BlockSorting) => {
                let predictor = Predictor::new(&sample, self.segment_length, job)?;
                let costs = Costs::new(
                    0.5,
                    distinct_symbols(strings)?,
                    [length].into_iter(),
                    self.segment_length,
                )?;
                mean(&|places| Ok(costs.cross_entropies(places, &[&predictor], job)?.sum()))
            }
            (Form::Kl, Estimator::LempelZiv) => {
                let index = search_index(&sample, job)?;
                mean(&|places| {
                    let mut value = [0.0];
                    ZivMerhav::PLAIN.cross_entropies(
                        places,
                        &[(&index, &sample[..])],
                        &mut value,
                        job,
                    )?;
                    Ok(value[0])
                })
            }
        }
    }

    pub fn among(&self, strings: &Strings, weights: &[f64], job: &Job) -> Result<f64> {
        let corpus = read(strings, self.unit, job)?;
        let entropies = self.entropies(&corpus, job)?;
        let mut terms =
            memory::collect(entropies.iter().zip(weights).map(|(h, weight)| h * weight))?;
        terms.sort_unstable_by(f64::total_cmp);
        job.begin("sampling", 0);
        Ok(self.mixed_rate(&widened(&corpus)?, weights, job)? - terms.iter().sum::<f64>())
    }
}

fn distinct_symbols(strings: &[Vec<u32>]) -> Result<u64> {
    let largest = strings.iter().flatten().max().map_or(0, |&code| code as usize);
    let mut seen = memory::zeroed::<u64>(largest / 64 + 1)?;
    strings.iter().flatten().for_each(|&code| seen[code as usize / 64] |= 1 << (code % 64));
    Ok(seen.iter().map(|word| u64::from(word.count_ones())).sum())
}

impl Measure for SampledJs {
    fn index(&self, columns: &Strings, job: &Job) -> Result<Box<dyn Index>> {
        let corpus = read(columns, self.unit, job)?;
        Ok(Box::new(SampledIndex { measure: *self, corpus, entropies: OnceLock::new() }))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        tiles::pair(self, strings, job)
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        tiles::diag(self, strings, false, job)
    }
}

struct SampledIndex {
    measure: SampledJs,
    corpus: Corpus,
    entropies: OnceLock<Vec<f64>>,
}

impl SampledIndex {
    fn entropies(&self, job: &Job) -> Result<&Vec<f64>> {
        cached(&self.entropies, || self.measure.entropies(&self.corpus, job))
    }
}

impl Index for SampledIndex {
    fn fill(&self, rows: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let (measure, columns) = (&self.measure, &self.corpus);
        let rows = Rows::new(rows, columns, measure.unit, job)?;
        let of_columns = self.entropies(job)?;
        let of_new_rows =
            (!rows.are_columns()).then(|| measure.entropies(&rows, job)).transpose()?;
        let of_rows = of_new_rows.as_ref().unwrap_or(of_columns);
        let (row_codes, column_codes) = rows.united()?;
        let work = 4 * (mean_length(&rows.offsets) + mean_length(&columns.offsets));
        let tiling = Tiling {
            mirrored: rows.are_columns() && !sink.wants_whole_rows(),
            ..Tiling::square(0..rows.len(), columns.len(), work, 1, job)
        };
        tiling.fill(
            sink,
            job,
            || (),
            |(), down, across, values| {
                let (width, on_diagonal) = (across.len(), rows.are_columns() && down == across);
                for (i, row) in down.enumerate() {
                    for (j, column) in across.clone().enumerate() {
                        values[i * width + j] = if on_diagonal && j < i {
                            values[j * width + i]
                        } else {
                            let pair = [
                                translated(&rows, row, &row_codes)?,
                                translated(columns, column, &column_codes)?,
                            ];
                            measure.mixed_rate(&pair, &[0.5; 2], job)?
                                - (of_rows[row] + of_columns[column]) / 2.0
                        };
                    }
                }
                Ok(())
            },
        )
    }

    fn prepare(&self, job: &Job) -> Result<()> {
        self.entropies(job).map(drop)
    }
}

//! The block-sorting estimators of Cai, Kulkarni and Verdú.
//!
//! The context of a position is all that precedes it, latest symbol first. A reference's contexts
//! are sorted and cut into segments, and a symbol is predicted by its frequency in the segment that
//! its context falls in.
//!
//! Many rows get their predictions from one [`joint`] sort with the columns, and a few by search in
//! each column's [`predictor`]. Both give the same bits.

pub(super) mod bits;
pub(super) mod joint;
pub(super) mod predictor;

use std::sync::OnceLock;

use super::blocks::{United, with_united};
use super::input::{Rows, cached, per_string, read};
use crate::pairwise::tiles::{self, Tiling, mean_length};
use crate::sink::{Sink, Tile};
use crate::symbols::{Code, Codes, Corpus, Unit};
use crate::{Error, Index, Job, Measure, Result, Strings};
use predictor::{Costs, Predictor};

/// The block-sorting estimate of a string's entropy rate.
pub fn block_sorting_entropy<C: Code>(
    codes: &[C],
    segment_length: Option<usize>,
    job: &Job,
) -> Result<f64> {
    Ok(Predictor::new(codes, segment_length, job)?.entropy)
}

/// The Cai-Kulkarni-Verdú divergence.
#[derive(Debug, Clone, Copy)]
pub struct BlockSorting {
    pub segment_length: Option<usize>,
    pub smoothing: f64,
    /// If not given, the number of distinct symbols in the columns.
    pub alphabet_size: Option<u64>,
    pub unit: Unit,
}

impl Measure for BlockSorting {
    fn index(&self, columns: &Strings, job: &Job) -> Result<Box<dyn Index>> {
        let corpus = read(columns, self.unit, job)?;
        let alphabet = self.alphabet_size.unwrap_or_else(|| distinct_symbols(&corpus) as u64);
        let lengths = (0..corpus.len()).map(|column| corpus.range(column).len());
        let costs = Costs::new(self.smoothing, alphabet, lengths, self.segment_length)?;
        Ok(Box::new(BlockSortingIndex {
            measure: *self,
            corpus,
            alphabet,
            costs,
            predictors: OnceLock::new(),
        }))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        tiles::pair(self, strings, job)
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        tiles::diag(self, strings, false, job)
    }

    fn with_learned(&self, learned_state: &[u8]) -> Result<Box<dyn Measure>> {
        let size =
            learned_state.try_into().map_err(|_| Error::Invalid("not an alphabet size".into()))?;
        Ok(Box::new(Self { alphabet_size: Some(u64::from_le_bytes(size).max(1)), ..*self }))
    }
}

fn distinct_symbols(corpus: &Corpus) -> usize {
    match &corpus.codes {
        // Only the alphabets of DNA and proteins list symbols that may not occur.
        Codes::Narrow(codes) if corpus.alphabet.break_code().is_some() => {
            (0..corpus.alphabet.len() as u8).filter(|code| codes.contains(code)).count()
        }
        _ => corpus.alphabet.len(),
    }
}

struct BlockSortingIndex {
    measure: BlockSorting,
    corpus: Corpus,
    alphabet: u64,
    costs: Costs,
    predictors: OnceLock<Vec<Predictor>>,
}

impl BlockSortingIndex {
    fn predictors(&self, job: &Job) -> Result<&Vec<Predictor>> {
        let corpus = &self.corpus;
        cached(&self.predictors, || {
            per_string("indexing", &corpus.offsets, 0..corpus.len(), job, |column| {
                Predictor::of_string(corpus, column, self.measure.segment_length, job)
            })
        })
    }

    fn fill_by_search(
        &self,
        rows: &Rows,
        entropies: &[f64],
        sink: &dyn Sink,
        job: &Job,
    ) -> Result<()> {
        let predictors = self.predictors(job)?;
        let tiling = Tiling::for_walks(0..rows.len(), predictors.len(), mean_length(&rows.offsets));
        tiling.fill(
            sink,
            job,
            || (),
            |(), down, across, values| {
                let predictors: Vec<_> = predictors[across].iter().collect();
                for (row, values) in down.zip(values.chunks_mut(predictors.len())) {
                    let cross = self.costs.cross_entropies(&rows.placed(row)?, &predictors, job)?;
                    values
                        .iter_mut()
                        .zip(cross)
                        .for_each(|(value, cross)| *value = cross - entropies[row]);
                }
                Ok(())
            },
        )
    }

    fn fill_jointly<C: Code>(
        &self,
        united: &United,
        entropies: &[f64],
        sink: &dyn Sink,
        job: &Job,
    ) -> Result<()> {
        let [row_blocks, column_blocks] = joint::blocks::<C>(united, job);
        for rows in &row_blocks {
            for columns in &column_blocks {
                let sides = joint::sides::<C>(united.join(rows, columns)?, job)?;
                let (predictors, length) = (&sides[sides.len() - 1], self.measure.segment_length);
                let mut values =
                    sides[0].costs(predictors, length, united.alphabet(), &self.costs, job)?;
                for (values, entropy) in
                    values.chunks_mut(columns.len()).zip(&entropies[rows.clone()])
                {
                    values.iter_mut().for_each(|value| *value -= entropy);
                }
                sink.put(&Tile::new(rows.clone(), columns.clone(), &values))?;
                job.check()?;
            }
        }
        Ok(())
    }
}

impl Index for BlockSortingIndex {
    fn fill(&self, rows: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let rows = Rows::new(rows, &self.corpus, self.measure.unit, job)?;
        let entropies = per_string("entropies", &rows.offsets, 0..rows.len(), job, |row| {
            Ok(Predictor::of_string(&rows, row, self.measure.segment_length, job)?.entropy)
        })?;
        if rows.prefer_search(&self.corpus, self.predictors.get().is_some(), job) {
            return self.fill_by_search(&rows, &entropies, sink, job);
        }
        with_united!(&rows, &self.corpus, united: C => self.fill_jointly::<C>(united, &entropies, sink, job))
    }

    fn prepare(&self, job: &Job) -> Result<()> {
        self.predictors(job).map(drop)
    }

    fn learned_state(&self, _job: &Job) -> Result<Option<Vec<u8>>> {
        Ok(self.measure.alphabet_size.is_none().then(|| self.alphabet.to_le_bytes().to_vec()))
    }
}

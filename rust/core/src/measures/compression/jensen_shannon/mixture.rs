//! Each string's own block-sorting predictions against the mixture of all the strings' predictions.
//!
//! A pair needs both of its strings predicted, so even one row costs a pass over all columns. Hence
//! there is no index to search, and every matrix comes from joint sorts.

use crate::measures::compression::block_sorting::bits::fixed_log2;
use crate::measures::compression::block_sorting::joint::{self, Rule, Side};
use crate::measures::compression::block_sorting::predictor::{Predictor, predict};
use crate::measures::compression::blocks::United;
use crate::measures::compression::blocks::with_united;
use crate::measures::compression::input::{Rows, own_places, per_string, read, translated};
use crate::pairwise::tiles;
use crate::sink::{Sink, Tile};
use crate::symbols::{Code, Corpus, Unit};
use crate::{Index, Job, Measure, Result, Strings, memory};

#[derive(Debug, Clone, Copy)]
pub struct BlockSortingJs {
    pub segment_length: Option<usize>,
    pub unit: Unit,
}

/// The cost of a symbol under the even mixture of two strings, less that under its own string.
struct Excess {
    own_counts: Vec<[u32; 2]>,
}

impl Rule for Excess {
    #[inline(always)]
    fn of_symbol(&self, hits: u32, size: u32) -> i64 {
        (f64::from(hits) / f64::from(size)).to_bits() as i64
    }

    #[inline(always)]
    fn of_segment(&self, _: u32) -> i64 {
        0
    }

    #[inline(always)]
    fn cost(&self, rank: usize) -> impl Fn(i64, i64) -> i64 {
        let [hits, size] = self.own_counts[rank].map(f64::from);
        let scale = 0.5 * size / hits;
        #[inline(always)]
        move |other, _| -fixed_log2(0.5 + f64::from_bits(other as u64) * scale)
    }
}

impl BlockSortingJs {
    pub fn among(&self, strings: &Strings, weights: &[f64], job: &Job) -> Result<f64> {
        let corpus = read(strings, self.unit, job)?;
        let predictors = per_string("indexing", &corpus.offsets, 0..corpus.len(), job, |string| {
            Predictor::of_string(&corpus, string, self.segment_length, job)
        })?;
        let predictors = memory::collect(&predictors)?;
        // Summed as each mixture is, so that equal predictions have a ratio of exactly 1.
        let whole: f64 = weights.iter().sum();
        let places = own_places(corpus.alphabet.len())?;
        let terms = per_string("mixing", &corpus.offsets, 0..corpus.len(), job, |string| {
            let places = translated(&corpus, string, &places)?;
            let mut predictions = memory::zeroed::<[f64; 2]>(places.len())?;
            predict(&places, &predictors[string..=string], job, |_, at, hits, size| {
                predictions[at][0] = f64::from(hits) / f64::from(size);
            })?;
            predict(&places, &predictors, job, |other, at, hits, size| {
                let [own, mixture] = &mut predictions[at];
                *mixture += weights[other] * (f64::from(hits) / f64::from(size) / *own);
            })?;
            let mut bits = 0.0;
            for chunk in predictions.chunks(1 << 16) {
                bits -= chunk.iter().map(|[_, ratio]| libm::log2(ratio / whole)).sum::<f64>();
                job.check()?;
            }
            Ok(weights[string] * bits / places.len() as f64)
        })?;
        Ok(terms.iter().sum::<f64>().max(0.0) + 0.0)
    }

    fn fill<C: Code>(&self, united: &United, sink: &dyn Sink, job: &Job) -> Result<()> {
        let halves = |described: &Side<C>, others: &Side<C>| {
            let own_counts = described.own_counts(self.segment_length, united.alphabet(), job)?;
            described.costs(
                others,
                self.segment_length,
                united.alphabet(),
                &Excess { own_counts },
                job,
            )
        };
        let [row_blocks, column_blocks] = joint::blocks::<C>(united, job);
        for rows in &row_blocks {
            for columns in
                column_blocks.iter().filter(|block| !united.same || block.start >= rows.start)
            {
                let sides = joint::sides(united.join(rows, columns)?, job)?;
                let mut values = halves(&sides[0], &sides[sides.len() - 1])?;
                let transposed = match sides.get(1) {
                    Some(of_columns) => halves(of_columns, &sides[0])?,
                    None => memory::collect(values.iter().copied())?,
                };
                for (row, values) in values.chunks_mut(columns.len()).enumerate() {
                    for (value, other) in
                        values.iter_mut().zip(transposed[row..].iter().step_by(rows.len()))
                    {
                        *value = ((*value + other) / 2.0).max(0.0) + 0.0;
                    }
                    job.check()?;
                }
                let tile = Tile::new(rows.clone(), columns.clone(), &values);
                sink.put(&tile)?;
                if united.same && rows != columns {
                    sink.put_mirrored(&tile)?;
                }
            }
        }
        Ok(())
    }
}

impl Measure for BlockSortingJs {
    fn index(&self, columns: &Strings, job: &Job) -> Result<Box<dyn Index>> {
        Ok(Box::new(MixtureIndex { measure: *self, corpus: read(columns, self.unit, job)? }))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        tiles::pair(self, strings, job)
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        memory::zeroed(read(strings, self.unit, job)?.len())
    }
}

struct MixtureIndex {
    measure: BlockSortingJs,
    corpus: Corpus,
}

impl Index for MixtureIndex {
    fn fill(&self, rows: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let rows = Rows::new(rows, &self.corpus, self.measure.unit, job)?;
        with_united!(&rows, &self.corpus, united: C => self.measure.fill::<C>(united, sink, job))
    }
}

//! Each string's own block-sorting predictions against the mixture of all the strings' predictions.

use std::ops::Range;
use std::sync::OnceLock;

use crate::compression::block_sorting::{Predictor, predict};
use crate::compression::input::{Rows, blocks, cached, own_places, per_string, read, translated};
use crate::compression::tiles::{self, Tiling, mean_length};
use crate::sink::Sink;
use crate::suffix::LANES;
use crate::symbols::{Corpus, Unit, place_among};
use crate::{Index, Job, Measure, Result, Strings, memory, with_codes};

#[derive(Debug, Clone, Copy)]
pub struct BlockSortingJs {
    pub segment_length: Option<usize>,
    pub unit: Unit,
}

/// A predictor with what it gives each symbol of its own string.
struct Model {
    predictor: Predictor,
    own: Vec<f64>,
}

/// A sum of logarithms that takes one only when the product grows too large or too small.
#[derive(Clone, Copy)]
struct LogProduct {
    bits: f64,
    product: f64,
}

impl LogProduct {
    const ONE: Self = Self { bits: 0.0, product: 1.0 };

    #[inline(always)]
    fn multiply(&mut self, factor: f64) {
        self.product *= factor;
        if !(1e-100..1e100).contains(&self.product) {
            *self = Self { bits: self.bits(), product: 1.0 };
        }
    }

    fn bits(self) -> f64 {
        self.bits + libm::log2(self.product)
    }
}

impl BlockSortingJs {
    fn models(&self, corpus: &Corpus, strings: Range<usize>, job: &Job) -> Result<Vec<Model>> {
        per_string("indexing", &corpus.offsets, strings, job, |string| {
            let mut own = memory::zeroed(corpus.range(string).len())?;
            let note = |at: usize, hits, size| own[at] = f64::from(hits) / f64::from(size);
            let predictor = with_codes!(&corpus.codes, codes => {
                Predictor::visiting(&codes[corpus.range(string)], self.segment_length, job, note)?
            });
            Ok(Model { predictor, own })
        })
    }

    pub fn among(&self, strings: &Strings, weights: &[f64], job: &Job) -> Result<f64> {
        let corpus = read(strings, self.unit, job)?;
        let models = self.models(&corpus, 0..corpus.len(), job)?;
        let predictors = memory::collect(models.iter().map(|model| &model.predictor))?;
        // Summed as each mixture is, so that equal predictions have a ratio of exactly 1.
        let whole: f64 = weights.iter().sum();
        let places = own_places(corpus.alphabet.len())?;
        let terms = per_string("mixing", &corpus.offsets, 0..corpus.len(), job, |string| {
            let own = &models[string].own;
            let mut mixture = memory::zeroed::<f64>(own.len())?;
            predict(
                &translated(&corpus, string, &places)?,
                &predictors,
                job,
                |other, at, hits, size| {
                    mixture[at] += weights[other] * (f64::from(hits) / f64::from(size) / own[at]);
                },
            )?;
            let mut bits = 0.0;
            for ratios in mixture.chunks(1 << 16) {
                bits -= ratios.iter().map(|ratio| libm::log2(ratio / whole)).sum::<f64>();
                job.check()?;
            }
            Ok(weights[string] * bits / own.len() as f64)
        })?;
        Ok(terms.iter().sum::<f64>().max(0.0) + 0.0)
    }
}

/// For a string, given by its places, the divergence from its even mixture with each of `others`.
fn halves(places: &[u32], model: &Model, others: &[Model], job: &Job) -> Result<[f64; LANES]> {
    let predictors: Vec<_> = others.iter().map(|other| &other.predictor).collect();
    let mut products = [LogProduct::ONE; LANES];
    predict(
        places,
        &predictors,
        job,
        #[inline(always)]
        |other, at, hits, size| {
            let own = model.own[at];
            products[other].multiply(2.0 * own / (own + f64::from(hits) / f64::from(size)));
        },
    )?;
    Ok(products.map(|product| product.bits() / places.len() as f64))
}

impl Measure for BlockSortingJs {
    fn index(&self, columns: &Strings, job: &Job) -> Result<Box<dyn Index>> {
        let corpus = read(columns, self.unit, job)?;
        Ok(Box::new(Columns { measure: *self, corpus, models: OnceLock::new() }))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        tiles::pair(self, strings, job)
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        memory::zeroed(read(strings, self.unit, job)?.len())
    }
}

struct Columns {
    measure: BlockSortingJs,
    corpus: Corpus,
    models: OnceLock<Vec<Model>>,
}

impl Columns {
    fn models(&self, job: &Job) -> Result<&Vec<Model>> {
        cached(&self.models, || self.measure.models(&self.corpus, 0..self.corpus.len(), job))
    }

    /// Fills the rows of `block`, whose models these are.
    fn fill_block(
        &self,
        rows: &Rows,
        block: Range<usize>,
        of_rows: &[Model],
        sink: &dyn Sink,
        job: &Job,
    ) -> Result<()> {
        let (columns, of_columns) = (&self.corpus, self.models(job)?);
        let (row_codes, column_codes) = rows.united()?;
        let places =
            memory::collect(column_codes.iter().map(|code| place_among(&row_codes, code)))?;
        let work = mean_length(&rows.offsets) + mean_length(&columns.offsets);
        let tiling = Tiling {
            mirrored: rows.are_columns() && !sink.wants_whole_rows(),
            ..Tiling::square(block.clone(), columns.len(), work, LANES, job)
        };
        tiling.fill(
            sink,
            job,
            || (),
            |(), down, across, values| {
                let (width, on_diagonal) = (across.len(), rows.are_columns() && down == across);
                let of_rows = &of_rows[down.start - block.start..][..down.len()];
                let of_columns = &of_columns[across.clone()];
                for ((row, model), values) in down.zip(of_rows).zip(values.chunks_mut(width)) {
                    let places = rows.placed(row)?;
                    for (others, values) in of_columns.chunks(LANES).zip(values.chunks_mut(LANES)) {
                        values
                            .copy_from_slice(&halves(&places, model, others, job)?[..others.len()]);
                    }
                }
                let mean = |a: f64, b: f64| ((a + b) / 2.0).max(0.0) + 0.0;
                for (j, (column, model)) in across.zip(of_columns).enumerate() {
                    if on_diagonal {
                        for i in 0..=j {
                            values[i * width + j] =
                                mean(values[i * width + j], values[j * width + i]);
                            values[j * width + i] = values[i * width + j];
                        }
                        continue;
                    }
                    let places = translated(columns, column, &places)?;
                    for (others, values) in
                        of_rows.chunks(LANES).zip(values.chunks_mut(LANES * width))
                    {
                        let cells = values[j..].iter_mut().step_by(width);
                        cells
                            .zip(halves(&places, model, others, job)?)
                            .for_each(|(a, b)| *a = mean(*a, b));
                    }
                }
                Ok(())
            },
        )
    }
}

impl Index for Columns {
    fn fill(&self, rows: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let rows = Rows::new(rows, &self.corpus, self.measure.unit, job)?;
        if rows.are_columns() {
            return self.fill_block(&rows, 0..rows.len(), self.models(job)?, sink, job);
        }
        let room = job.working_memory().max(1 << 20);
        for block in blocks(&rows.offsets, room / 32, room / 2048) {
            let models = self.measure.models(&rows, block.clone(), job)?;
            self.fill_block(&rows, block, &models, sink, job)?;
        }
        Ok(())
    }

    fn prepare(&self, job: &Job) -> Result<()> {
        self.models(job).map(drop)
    }
}

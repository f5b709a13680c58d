//! The sum over pairs of windows as a sum of spectrum kernels, for long strings or few masks.
//!
//! A *mask* hides some places of a window. Two windows at distance d agree under C(n - d, g - d) of
//! the masks that hide g places. Those numbers form a triangular matrix with ones on its diagonal,
//! so any weights on d are a combination of them with integer coefficients.

use super::kernel::Shape;
use super::window_weights::binomial;
use crate::features::patterns::{self, Pattern, Source};
use crate::measures::ngram::{Definition, HistogramIndex, NgramMeasure};
use crate::sink::Dense;
use crate::sparse::Sparse;
use crate::{Job, Result, memory};

/// The bytes that a counted word takes, on its way through the Gram engine.
const ENTRY: f64 = 48.0;
/// The most words to count at once. Larger batches only leave the cache.
const BATCH: f64 = 4e6;

pub struct Masks {
    n: usize,
    /// The places hidden, the number of such masks and their coefficient, where that is not 0.
    ///
    /// Coefficients may be negative or vast. All sums wrap, which is exact as the result fits.
    terms: Vec<(usize, f64, u128)>,
}

impl Masks {
    pub fn new(n: usize, weights: &[u64]) -> Self {
        let mut terms: Vec<(usize, f64, u128)> = Vec::new();
        for (distance, &weight) in weights.iter().enumerate().rev() {
            let coefficient = terms.iter().fold(u128::from(weight), |rest, &(hidden, _, each)| {
                rest.wrapping_sub(
                    each.wrapping_mul(binomial(n - distance, hidden - distance).into()),
                )
            });
            if coefficient != 0 {
                terms.push((distance, binomial(n, distance) as f64, coefficient));
            }
        }
        Self { n, terms }
    }

    /// Rough nanoseconds on one core.
    pub fn cost(&self, shape: Shape) -> f64 {
        let (rows, columns) = (shape.rows.unwrap_or(shape.columns), shape.columns);
        let [row, column] = [rows, columns].map(|size| size.mean_length * shape.strands());
        let new_rows = shape.rows.map_or(0.0, |rows| rows.strings);
        let windows = new_rows * row + columns.strings * column;
        let term = |&(hidden, masks, _): &(usize, f64, u128)| {
            // Symbols of text are far from equally common: few of them make most of the matches.
            let words = f64::from(shape.symbols.clamp(1, 16)).powi((self.n - hidden) as i32);
            let [row, column] = [row, column].map(|windows| windows.min(words));
            let entries = new_rows * row + columns.strings * column;
            let shared = (row * column / words).min(words / 8.0);
            masks * (2e3 + 5.0 * windows + 25.0 * entries + shape.pairs() * (1.0 + shared))
        };
        self.terms.iter().map(term).sum::<f64>() + 2e4
    }

    /// The sums of the first `rows` strings with the rest, or with `rows` 0 of all with all.
    pub fn totals(&self, source: Source, rows: usize, job: &Job) -> Result<Vec<u128>> {
        let width = source.strings.len() - rows;
        let mut totals = memory::zeroed::<u128>(width * if rows == 0 { width } else { rows })?;
        let mut products = memory::zeroed::<f64>(totals.len())?;
        let lengths = source.strings.iter().map(|string| string.len() as f64);
        let strands = f64::from(1 + u8::from(source.both_strands));
        let (windows, longest) =
            (strands * lengths.clone().sum::<f64>(), lengths.fold(1.0, f64::max));
        // The products of a batch should be below 2^53, where floats are exact.
        let exact = 2f64.powi(53) / (strands * longest).powi(2);
        let room = (job.working_memory() as f64 / ENTRY).min(BATCH) / windows;
        let batch = (room.max(job.threads() as f64).min(exact).min(4096.0) as usize).max(1);
        let (all, mut done) = (self.terms.iter().map(|term| term.1).sum::<f64>() as u64, 0);
        for &(hidden, _, coefficient) in &self.terms {
            let mut masks = masks(self.n, hidden).peekable();
            while masks.peek().is_some() {
                let masks: Vec<_> = masks.by_ref().take(batch).collect();
                job.begin("masks", all);
                job.advance(done)?;
                done += masks.len() as u64;
                let counts = patterns::count(source, &masks, job)?.0;
                let add = |total: &mut u128, product: u128| {
                    *total = total.wrapping_add(coefficient.wrapping_mul(product));
                };
                if exact < 1.0 || totals.len() == 1 {
                    let products = integer_products(&counts, rows, job)?;
                    totals
                        .iter_mut()
                        .zip(products)
                        .for_each(|(total, product)| add(total, product));
                } else {
                    multiply(counts, rows, &mut products, job)?;
                    let products = products.iter().map(|&product| (product as u64).into());
                    totals
                        .iter_mut()
                        .zip(products)
                        .for_each(|(total, product)| add(total, product));
                }
            }
        }
        // Both sides had both strands, and the masks of one size are their own mirror image.
        totals.iter_mut().for_each(|total| *total >>= u8::from(source.both_strands));
        Ok(totals)
    }
}

/// Every way to hide `hidden` of `n` places.
fn masks(n: usize, hidden: usize) -> impl Iterator<Item = Pattern> {
    let kept = n - hidden;
    let next = move |places: &Vec<usize>| {
        let last = (0..kept).rfind(|&at| places[at] < hidden + at)?;
        Some(places[..last].iter().copied().chain(places[last] + 1..).take(kept).collect())
    };
    let places = std::iter::successors(Some((0..kept).collect()), next);
    places.map(move |places| Pattern { places, span: n, solid: true })
}

fn multiply(mut counts: Sparse, rows: usize, products: &mut [f64], job: &Job) -> Result<()> {
    let start = counts.offsets[rows];
    let first = Sparse {
        offsets: counts.offsets[..=rows].to_vec(),
        entries: memory::collect(counts.entries.drain(..start))?,
        width: counts.width,
    };
    counts.offsets = counts.offsets[rows..].iter().map(|offset| offset - start).collect();
    let sink = Dense::new(products, counts.len());
    let spectrum = NgramMeasure::on_counts(Definition::SPECTRUM, false);
    let index = HistogramIndex::new(spectrum, counts.into(), job)?;
    index.fill((rows > 0).then(|| first.into()), &sink, job)
}

/// What [`multiply`] does, for one pair or for strings so long that floats might round.
fn integer_products(counts: &Sparse, rows: usize, job: &Job) -> Result<Vec<u128>> {
    let (mut dense, mut products) = (memory::zeroed::<u32>(counts.width)?, Vec::new());
    for row in 0..if rows == 0 { counts.len() } else { rows } {
        counts.list(row).iter().for_each(|entry| dense[entry.index as usize] = entry.count);
        for column in rows..counts.len() {
            let entries = counts.list(column).iter();
            let terms = entries.map(|e| u64::from(e.count) * u64::from(dense[e.index as usize]));
            memory::push(&mut products, terms.map(u128::from).sum())?;
            job.check()?;
        }
        counts.list(row).iter().for_each(|entry| dense[entry.index as usize] = 0);
    }
    Ok(products)
}

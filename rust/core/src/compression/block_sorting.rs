//! The block-sorting estimators of Cai, Kulkarni and Verdú.
//!
//! The context of a position is all that precedes it, latest symbol first. A reference's contexts
//! are sorted and cut into segments, and a symbol is predicted by its frequency in the segment that
//! its context falls in.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::input::{Rows, cached, per_string, read};
use super::tiles::{self, Tiling, mean_length};
use crate::sink::Sink;
use crate::suffix::{LANES, SearchIndex, Step, Text, walk};
use crate::symbols::{Alphabet, Code, Codes, Corpus, Unit};
use crate::{Error, Index, Job, Measure, Result, Strings, memory, with_codes};

/// Sorted contexts, cut into segments of nearly equal size.
#[derive(Serialize, Deserialize)]
pub(super) struct Segmentation {
    pub index: SearchIndex,
    count: u64,
}

impl Segmentation {
    /// Without a `segment_length`, there are as many segments as each is long.
    pub fn new<C: Code>(text: Text<C>, segment_length: Option<usize>, job: &Job) -> Result<Self> {
        let total = text.codes.len();
        let count = segment_length.map_or(total.isqrt(), |length| total / length).max(1) as u64;
        Ok(Self { index: SearchIndex::of_contexts(text, job)?, count })
    }

    /// Where a context of this rank lies on a scale on which a segment spans the text's length.
    #[inline(always)]
    fn scaled(&self, rank: u32) -> u64 {
        self.index.rank_of_tail(rank).min(self.index.len() - 1) as u64 * self.count
    }

    #[inline(always)]
    pub fn segment(&self, rank: u32) -> u32 {
        (self.scaled(rank) / self.index.len() as u64) as u32
    }
}

/// One string as a predictor: its segmentation, with each entry's count in its segment as payload.
pub(super) struct Predictor {
    segments: Segmentation,
    /// Segments have this size or one more.
    size: u32,
    /// How many have one more.
    larger: u32,
    /// The estimate of the string's own entropy rate.
    pub entropy: f64,
}

impl Predictor {
    pub fn new<C: Code>(codes: &[C], segment_length: Option<usize>, job: &Job) -> Result<Self> {
        Self::visiting(codes, segment_length, job, |_, _, _| ())
    }

    /// Also calls `visit(position, hits, size)` with what it predicts for each of its own symbols.
    pub fn visiting<C: Code>(
        codes: &[C],
        segment_length: Option<usize>,
        job: &Job,
        mut visit: impl FnMut(usize, u32, u32),
    ) -> Result<Self> {
        let text = Text { codes, offsets: &[0, codes.len()] };
        let mut segments = Segmentation::new(text, segment_length, job)?;
        let (total, count) = (codes.len() as u64, segments.count);
        let (size, larger) = ((total / count) as u32, (total % count) as u32);
        let mut hits = std::mem::take(&mut segments.index.payload);
        let mut bits = Bits::default();
        let mut checked = 0;
        for entries in segments.index.entries_by_symbol() {
            let mut start = entries.start;
            while start < entries.end {
                let scaled = |entry| segments.scaled(segments.index.tail(entry));
                let offset = scaled(start) % total;
                let limit = scaled(start) - offset + total;
                let run = (start..entries.end).take_while(|&entry| scaled(entry) < limit).count();
                let size = size + u32::from(offset % count < u64::from(larger));
                for payload in &mut hits[start..][..run] {
                    let reversed = std::mem::replace(payload, run as u32);
                    visit(codes.len() - 1 - reversed as usize, run as u32, size);
                }
                bits.add_times(libm::log2(f64::from(size) / run as f64), run);
                start += run;
                if start > checked + (1 << 16) {
                    checked = start;
                    job.check()?;
                }
            }
        }
        segments.index.payload = hits;
        Ok(Self { segments, size, larger, entropy: bits.per_symbol(codes.len()) })
    }

    pub fn of_string(
        corpus: &Corpus,
        string: usize,
        segment_length: Option<usize>,
        job: &Job,
    ) -> Result<Self> {
        with_codes!(&corpus.codes, codes => Self::new(&codes[corpus.range(string)], segment_length, job))
    }

    /// How often the step's symbol is in the segment of its context, and that segment's size.
    #[inline(always)]
    fn counts(&self, step: &Step) -> (u32, u32) {
        let (segments, index) = (&self.segments, &self.segments.index);
        let (total, scaled) = (index.len() as u64, segments.scaled(step.rank));
        let offset = scaled % total;
        // If the segment has the symbol, then one of the two nearest such entries is in it.
        let entries = index.entries_of(step);
        let hits = |entry: usize| {
            let safe = entry.min(index.len() - 1);
            let distance = segments.scaled(index.tail(safe)).wrapping_sub(scaled - offset);
            let inside = (entry.wrapping_sub(entries.start) < entries.len()) & (distance < total);
            index.payload[safe] * u32::from(inside)
        };
        let size = self.size + u32::from(offset as u32 % (segments.count as u32) < self.larger);
        (hits(step.entry).max(hits(step.entry.wrapping_sub(1))), size)
    }
}

/// Calls `visit(predictor, position, hits, size)` for each symbol of a string, given by its places.
///
/// Each predictor gets the positions in order, and each position gets the predictors in order.
#[inline(always)]
pub(super) fn predict(
    places: &[u32],
    predictors: &[&Predictor],
    job: &Job,
    mut visit: impl FnMut(usize, usize, u32, u32),
) -> Result<()> {
    for (group, predictors) in predictors.chunks(LANES).enumerate() {
        walk(
            &mut [0; LANES][..predictors.len()],
            places.len(),
            job,
            #[inline(always)]
            |lane, at| (&predictors[lane].segments.index, places[at]),
            #[inline(always)]
            |lane, at, step| {
                let (hits, size) = predictors[lane].counts(step);
                visit(group * LANES + lane, at, hits, size);
            },
        )?;
        if group % 64 == 63 {
            job.check()?;
        }
    }
    Ok(())
}

/// A sum of logarithms in fixed point, which makes it the same in any order.
#[derive(Clone, Copy, Default)]
struct Bits(i128);

impl Bits {
    /// No logarithm of a double reaches 2¹¹, so the difference of two fits 64 bits.
    const ONE: f64 = (1u64 << 50) as f64;

    fn fixed(bits: f64) -> i64 {
        (bits * Self::ONE).round() as i64
    }

    fn add_times(&mut self, bits: f64, times: usize) {
        self.0 += i128::from(Self::fixed(bits)) * times as i128;
    }

    fn per_symbol(self, symbols: usize) -> f64 {
        self.0 as f64 / Self::ONE / symbols as f64
    }
}

/// The cost of a symbol with additive smoothing, from tables.
pub(super) struct Costs {
    of_hits: Vec<i64>,
    of_size: Vec<i64>,
}

impl Costs {
    pub fn new(smoothing: f64, alphabet: u64, predictors: &[Predictor]) -> Result<Self> {
        let largest = predictors.iter().map(|predictor| predictor.size).max().unwrap_or(0) + 1;
        // Dividing all counts by a huge smoothing keeps its product with the alphabet finite.
        let scale = smoothing.max(1.0);
        let table = |added: f64| {
            let bits = |count| Bits::fixed(libm::log2(f64::from(count) / scale + added));
            memory::collect((0..largest + 1).map(bits))
        };
        Ok(Self {
            of_hits: table(smoothing / scale)?,
            of_size: table(smoothing / scale * alphabet as f64)?,
        })
    }

    /// The cross-entropy of a string, given by its places, under each predictor.
    pub fn cross_entropies(
        &self,
        places: &[u32],
        predictors: &[&Predictor],
        job: &Job,
    ) -> Result<impl Iterator<Item = f64> + use<>> {
        let mut sums = vec![Bits::default(); predictors.len()];
        predict(
            places,
            predictors,
            job,
            #[inline(always)]
            |predictor, _, hits, size| {
                sums[predictor].0 +=
                    i128::from(self.of_size[size as usize] - self.of_hits[hits as usize]);
            },
        )?;
        let length = places.len();
        Ok(sums.into_iter().map(move |sum| sum.per_symbol(length)))
    }
}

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
        Ok(Box::new(Columns { measure: *self, corpus, alphabet, model: OnceLock::new() }))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        tiles::pair(self, strings, job)
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        tiles::diag(self, strings, false, job)
    }

    fn taught(&self, lesson: &[u8]) -> Result<Box<dyn Measure>> {
        let size = lesson.try_into().map_err(|_| Error::Invalid("not an alphabet size".into()))?;
        Ok(Box::new(Self { alphabet_size: Some(u64::from_le_bytes(size).max(1)), ..*self }))
    }
}

fn distinct_symbols(corpus: &Corpus) -> usize {
    match &corpus.codes {
        // Only the alphabet of DNA lists symbols that may not occur.
        Codes::Narrow(codes) if matches!(corpus.alphabet, Alphabet::Dna) => {
            (0..corpus.alphabet.len() as u8).filter(|code| codes.contains(code)).count()
        }
        _ => corpus.alphabet.len(),
    }
}

struct Columns {
    measure: BlockSorting,
    corpus: Corpus,
    alphabet: u64,
    model: OnceLock<(Vec<Predictor>, Costs)>,
}

impl Columns {
    fn model(&self, job: &Job) -> Result<&(Vec<Predictor>, Costs)> {
        let (corpus, measure) = (&self.corpus, &self.measure);
        cached(&self.model, || {
            let predictor =
                |column| Predictor::of_string(corpus, column, measure.segment_length, job);
            let predictors =
                per_string("indexing", &corpus.offsets, 0..corpus.len(), job, predictor)?;
            let costs = Costs::new(measure.smoothing, self.alphabet, &predictors)?;
            Ok((predictors, costs))
        })
    }
}

impl Index for Columns {
    fn fill(&self, rows: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let rows = Rows::new(rows, &self.corpus, self.measure.unit, job)?;
        let (predictors, costs) = self.model(job)?;
        let entropy = |row: usize| match rows.are_columns() {
            true => Ok(predictors[row].entropy),
            false => {
                Ok(Predictor::of_string(&rows, row, self.measure.segment_length, job)?.entropy)
            }
        };
        let entropies = per_string("entropies", &rows.offsets, 0..rows.len(), job, entropy)?;
        let tiling = Tiling::for_walks(0..rows.len(), predictors.len(), mean_length(&rows.offsets));
        tiling.fill(
            sink,
            job,
            || (),
            |(), tile_rows, columns, values| {
                let predictors: Vec<_> = predictors[columns].iter().collect();
                for (row, values) in tile_rows.zip(values.chunks_mut(predictors.len())) {
                    let cross = costs.cross_entropies(&rows.placed(row)?, &predictors, job)?;
                    values
                        .iter_mut()
                        .zip(cross)
                        .for_each(|(value, cross)| *value = cross - entropies[row]);
                }
                Ok(())
            },
        )
    }

    fn prepare(&self, job: &Job) -> Result<()> {
        self.model(job).map(drop)
    }

    fn lesson(&self, _job: &Job) -> Result<Option<Vec<u8>>> {
        Ok(self.measure.alphabet_size.is_none().then(|| self.alphabet.to_le_bytes().to_vec()))
    }
}

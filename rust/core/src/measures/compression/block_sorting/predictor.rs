//! One string's predictions of any other, by backward search in its sorted contexts.

use serde::{Deserialize, Serialize};

use super::bits::{fixed, per_symbol};
use super::joint::Rule;
use crate::suffix::{LANES, SearchIndex, Step, Text, walk};
use crate::symbols::{Code, Corpus};
use crate::{Job, Result, memory, with_codes};

/// Without a `segment_length`, there are as many segments as each is long.
pub fn segment_count(contexts: usize, segment_length: Option<usize>) -> u64 {
    segment_length.map_or(contexts.isqrt(), |length| contexts / length).max(1) as u64
}

/// Each string backwards, which makes its contexts suffixes.
pub fn reversed<'a, C: Code>(
    strings: impl Iterator<Item = &'a [C]>,
    total: usize,
) -> Result<Vec<C>> {
    let mut reversed = memory::with_capacity(total)?;
    strings.for_each(|string| reversed.extend(string.iter().rev()));
    Ok(reversed)
}

/// Sorted contexts, cut into segments of nearly equal size.
#[derive(Serialize, Deserialize)]
pub struct Segmentation {
    pub index: SearchIndex,
    count: u64,
}

impl Segmentation {
    /// No string is empty.
    pub fn new<C: Code>(text: Text<C>, segment_length: Option<usize>, job: &Job) -> Result<Self> {
        let strings = text.offsets.windows(2).map(|ends| &text.codes[ends[0]..ends[1]]);
        let codes = &reversed(strings, text.codes.len())?;
        let index = SearchIndex::new(Text::<C> { codes, ..text }, job)?;
        Ok(Self { index, count: segment_count(codes.len(), segment_length) })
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
pub struct Predictor {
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
        let text = Text { codes, offsets: &[0, codes.len()] };
        let mut segments = Segmentation::new(text, segment_length, job)?;
        let (total, count) = (codes.len() as u64, segments.count);
        let (size, larger) = ((total / count) as u32, (total % count) as u32);
        let mut hits = std::mem::take(&mut segments.index.payload);
        let mut bits = 0;
        let mut checked = 0;
        for entries in segments.index.entries_by_symbol() {
            let mut start = entries.start;
            while start < entries.end {
                let scaled = |entry| segments.scaled(segments.index.tail(entry));
                let offset = scaled(start) % total;
                let limit = scaled(start) - offset + total;
                let run = (start..entries.end).take_while(|&entry| scaled(entry) < limit).count();
                let size = size + u32::from(offset % count < u64::from(larger));
                hits[start..][..run].fill(run as u32);
                bits += i128::from(fixed(libm::log2(f64::from(size) / run as f64))) * run as i128;
                start += run;
                if start > checked + (1 << 16) {
                    checked = start;
                    job.check()?;
                }
            }
        }
        segments.index.payload = hits;
        Ok(Self { segments, size, larger, entropy: per_symbol(bits, codes.len()) })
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
pub fn predict(
    places: &[u32],
    predictors: &[&Predictor],
    job: &Job,
    mut visit: impl FnMut(usize, usize, u32, u32),
) -> Result<()> {
    for (group, predictors) in predictors.chunks(LANES).enumerate() {
        walk::<true>(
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

/// The cost of a symbol with additive smoothing, from tables.
pub struct Costs {
    of_hits: Vec<i64>,
    of_size: Vec<i64>,
}

impl Costs {
    /// For predictors of the given lengths.
    pub fn new(
        smoothing: f64,
        alphabet: u64,
        lengths: impl Iterator<Item = usize>,
        segment_length: Option<usize>,
    ) -> Result<Self> {
        let size =
            |length: usize| (length as u64).div_ceil(segment_count(length, segment_length)) as u32;
        let largest = lengths.map(size).max().unwrap_or(0);
        // Dividing all counts by a huge smoothing keeps its product with the alphabet finite.
        let scale = smoothing.max(1.0);
        let table = |added: f64| {
            let bits = |count| fixed(libm::log2(f64::from(count) / scale + added));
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
        let mut sums = vec![0; predictors.len()];
        predict(
            places,
            predictors,
            job,
            #[inline(always)]
            |predictor, _, hits, size| {
                sums[predictor] +=
                    i128::from(self.of_size[size as usize] - self.of_hits[hits as usize]);
            },
        )?;
        let length = places.len();
        Ok(sums.into_iter().map(move |sum| per_symbol(sum, length)))
    }
}

impl Rule for Costs {
    #[inline(always)]
    fn of_symbol(&self, hits: u32, _: u32) -> i64 {
        self.of_hits[hits as usize] - self.of_hits[0]
    }

    #[inline(always)]
    fn of_segment(&self, size: u32) -> i64 {
        self.of_size[size as usize] - self.of_hits[0]
    }

    #[inline(always)]
    fn cost(&self, _: usize) -> impl Fn(i64, i64) -> i64 {
        |of_symbol, of_segment| of_segment - of_symbol
    }
}

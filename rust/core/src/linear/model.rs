//! A table from n-gram to weights, which scores new strings.
//!
//! A frequent n-gram has a weight for each output, and a rare one a list of its largest weights.
//! In a whole model of format 1, a rare n-gram lists the training strings that have it instead, and
//! its weights follow from their dual coefficients.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::design::Evidence;
use crate::features::space::{Coordinate, Gram, Input, Reader, Slot, Space};
use crate::sparse::GRAIN;
use crate::symbols::{Codes, Corpus};
use crate::{Job, Result, Strings, memory, simd, split_evenly};

/// Vectors are read this many lanes at a time, and the table is padded to allow it.
pub(super) const LANES: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Posting {
    /// An output or, in a model with duals, a vector of the table.
    pub index: u32,
    pub value: f32,
}

/// Rows of weights. A short row lies within one cache line, unless it comes from format 1.
pub(super) struct Vectors {
    pub cells: Vec<f32>,
    start: usize,
    stride: usize,
}

impl Vectors {
    pub fn zeroed(rows: usize, outputs: usize) -> Result<Self> {
        let stride = if outputs <= LANES { outputs.next_power_of_two() } else { outputs };
        let cells: Vec<f32> = memory::zeroed(rows * stride + 2 * LANES)?;
        Ok(Self { start: cells.as_ptr().align_offset(64).min(LANES), stride, cells })
    }

    pub fn packed(cells: Vec<f32>, outputs: usize) -> Self {
        Self { cells, start: 0, stride: outputs }
    }

    /// From the start of a row on, past its end.
    #[inline(always)]
    pub fn from(&self, row: usize) -> &[f32] {
        &self.cells[self.start + row * self.stride..]
    }

    /// With their padding, and followed by rows of nothing else.
    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        self.cells[self.start..].chunks_exact_mut(self.stride)
    }
}

pub struct Model {
    pub(super) space: Arc<Space>,
    pub(super) idf: bool,
    pub(super) outputs: usize,
    /// The columns below this have a vector of their own.
    pub(super) frequent: usize,
    /// One for each frequent column, and then the duals, if it has them.
    pub(super) vectors: Vectors,
    /// Where the postings of each later column start.
    pub(super) offsets: Vec<u32>,
    pub(super) postings: Vec<Posting>,
    /// In a model with duals: for each training string, the scale of each slot.
    pub(super) scales: Vec<f32>,
    /// Whether it was read from format 1, in which alone it can be written without a change.
    pub(super) is_format_1: bool,
}

/// The n-grams of one part of a model that a string has, and what each adds to a score.
pub struct Shares {
    pub ngrams: Corpus,
    /// How many symbols each n-gram skips in its middle.
    pub gaps: Vec<u32>,
    pub shares: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Terms {
    /// Columns without a vector, and the string's value in each.
    rare: Vec<Posting>,
    /// Vectors, and the factor of each.
    vectors: Vec<Posting>,
}

impl Model {
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// `outputs` scores for each string, without the intercepts, and each string's evidence.
    pub fn scores(&self, strings: &Strings, job: &Job) -> Result<(Vec<f64>, Vec<Evidence>)> {
        let input = Input::new(&self.space, strings, job)?;
        let mut scores = memory::zeroed(strings.len().saturating_mul(self.outputs))?;
        let mut evidence = memory::zeroed::<Evidence>(strings.len())?;
        let runs = split_evenly(strings.offsets(), usize::MAX, GRAIN / 8);
        let targets = memory::carve(&mut scores, runs.iter().map(|run| run.len() * self.outputs))
            .into_iter()
            .zip(memory::carve(&mut evidence, runs.iter().map(|run| run.len())));
        job.begin("scoring", strings.len() as u64);
        let scratch = <(Reader, Terms)>::default;
        job.map_with(runs.iter().zip(targets), scratch, |(reader, terms), (run, targets)| {
            let targets = targets.0.chunks_mut(self.outputs).zip(targets.1);
            for (string, (scores, evidence)) in run.clone().zip(targets) {
                reader.read(&self.space, &input, string, job)?;
                reader.weigh(&self.space, self.idf);
                for (number, slot, grams) in reader.features() {
                    let (known, total) = self.collect_all(grams, slot, number, terms)?;
                    evidence.known += f64::from(known);
                    evidence.total += f64::from(total);
                }
                self.add_up(terms, scores, job)?;
            }
            job.advance(run.len() as u64)
        })?;
        Ok((scores, evidence))
    }

    /// For each part, the shares of one string's n-grams in its scores' product with `direction`.
    pub fn explain(&self, string: &Strings, direction: &[f64], job: &Job) -> Result<Vec<Shares>> {
        let input = Input::new(&self.space, string, job)?;
        let (mut reader, mut terms) = (Reader::default(), Terms::default());
        reader.read(&self.space, &input, 0, job)?;
        reader.weigh(&self.space, self.idf);
        let (mut parts, mut scores) = (Vec::new(), vec![0.0; self.outputs]);
        for (part, (strands, _)) in input.parts.into_iter().enumerate() {
            let (mut codes, mut ends, mut gaps, mut shares) = (vec![], vec![0], vec![], vec![]);
            for (number, slot, grams) in reader.features().filter(|(_, slot, _)| slot.part == part)
            {
                let shape = &self.space.parts[part].family.shapes[slot.shape];
                for gram in grams.filter(|gram| gram.tally.strings() > 0) {
                    scores.fill(0.0);
                    self.collect(gram, part, number, slot.scale, &mut terms)?;
                    self.add_up(&mut terms, &mut scores, job)?;
                    memory::push(
                        &mut shares,
                        scores.iter().zip(direction).map(|(a, b)| a * b).sum(),
                    )?;
                    for offset in &shape.offsets[..=slot.depth] {
                        memory::push(
                            &mut codes,
                            reader.codes[part][(gram.start + offset) as usize],
                        )?;
                    }
                    memory::push(&mut ends, codes.len())?;
                    memory::push(&mut gaps, shape.offsets[slot.depth] - slot.depth as u32)?;
                    job.check()?;
                }
            }
            let ngrams = Corpus { codes: Codes::Wide(codes), offsets: ends, ..strands.corpus };
            parts.push(Shares { ngrams, gaps, shares });
        }
        Ok(parts)
    }

    /// Collects the n-grams of one slot. Returns how many are known, and how many there are.
    #[inline(always)]
    fn collect_all<'a>(
        &self,
        grams: impl Iterator<Item = &'a Gram>,
        slot: &Slot,
        number: usize,
        to: &mut Terms,
    ) -> Result<(u32, u32)> {
        let (mut known, mut total) = (0, 0);
        let coordinate = self.space.parts[slot.part].family.coordinate;
        if self.has_duals()
            || self.frequent < self.space.columns
            || coordinate == Coordinate::Levels
        {
            for gram in grams {
                total += gram.count;
                if gram.tally.strings() > 0 {
                    known += gram.count;
                    self.collect(gram, slot.part, number, slot.scale, to)?;
                }
            }
            return Ok((known, total));
        }
        // Each known n-gram is one vector, so this needs no branch.
        let mut end = to.vectors.len();
        memory::reserve(&mut to.vectors, slot.grams.len())?;
        to.vectors.resize(end + slot.grams.len(), Posting::zeroed());
        for gram in grams {
            let value = coordinate.of(gram.count).0 * gram.factor * slot.scale;
            to.vectors[end] = Posting { index: gram.tally.link, value };
            end += usize::from(gram.tally.is_shared());
            known += gram.count * u32::from(gram.tally.is_shared());
            total += gram.count;
        }
        to.vectors.truncate(end);
        Ok((known, total))
    }

    /// Notes the terms of one known n-gram, and starts to fetch them.
    #[inline(always)]
    fn collect(
        &self,
        gram: &Gram,
        part: usize,
        slot: usize,
        scale: f32,
        to: &mut Terms,
    ) -> Result<()> {
        let family = &self.space.parts[part].family;
        let (factor, (value, levels)) = (gram.factor, family.coordinate.of(gram.count));
        let value = value * factor * scale;
        let Some(count) = gram.tally.private_count() else {
            let mut columns = self.space.columns_of(gram.tally.link, levels);
            return columns.try_for_each(|column| self.collect_column(column, value, to));
        };
        let (own, own_levels) = family.coordinate.of(count >> u32::from(gram.is_palindrome));
        let value = value * factor * own * levels.min(own_levels) as f32;
        self.collect_private(gram.tally.link, slot, value, to)
    }

    #[inline(always)]
    pub(super) fn collect_column(&self, index: u32, value: f32, terms: &mut Terms) -> Result<()> {
        match index.checked_sub(self.frequent as u32) {
            None => memory::push(&mut terms.vectors, Posting { index, value }),
            Some(index) => {
                simd::prefetch(&self.offsets, index as usize);
                memory::push(&mut terms.rare, Posting { index, value })
            }
        }
    }

    #[inline(always)]
    pub(super) fn collect_private(
        &self,
        string: u32,
        slot: usize,
        value: f32,
        to: &mut Terms,
    ) -> Result<()> {
        let scale = self.scales[string as usize * self.space.slots + slot];
        let index = self.frequent as u32 + string;
        memory::push(&mut to.vectors, Posting { index, value: value * scale })
    }

    /// Adds the collected terms to `scores`, and forgets them.
    pub(super) fn add_up(&self, terms: &mut Terms, scores: &mut [f64], job: &Job) -> Result<()> {
        let start = |rare: &Posting| self.offsets[rare.index as usize] as usize;
        for (at, rare) in terms.rare.iter().enumerate() {
            if let Some(ahead) = terms.rare.get(at + 8) {
                simd::prefetch(&self.postings, start(ahead));
            }
            let postings =
                &self.postings[start(rare)..self.offsets[rare.index as usize + 1] as usize];
            let scaled = postings.iter().map(|p| Posting { value: p.value * rare.value, ..*p });
            if !self.has_duals() {
                scaled.for_each(|term| scores[term.index as usize] += f64::from(term.value));
            } else {
                memory::reserve(&mut terms.vectors, postings.len())?;
                terms.vectors.extend(scaled);
            }
        }
        if self.has_duals() && self.outputs > 4 * LANES {
            // Rare n-grams name the same few strings again and again, and long vectors are dear.
            terms.vectors.sort_by_key(|term| term.index);
            terms.vectors.dedup_by(|later, kept| {
                (later.index == kept.index).then(|| kept.value += later.value).is_some()
            });
        }
        for batch in terms.vectors.chunks(GRAIN) {
            simd::vectorised(
                #[inline(always)]
                || match self.outputs {
                    ..=2 => self.add_vectors::<2>(batch, scores),
                    _ => self.add_vectors::<LANES>(batch, scores),
                },
            );
            if batch.len() == GRAIN {
                job.check()?;
            }
        }
        terms.rare.clear();
        terms.vectors.clear();
        Ok(())
    }

    #[inline(always)]
    fn add_vectors<const W: usize>(&self, terms: &[Posting], scores: &mut [f64]) {
        for (block, scores) in scores.chunks_mut(W).enumerate() {
            let cells = |term: &Posting| &self.vectors.from(term.index as usize)[block * W..];
            let mut sums = [0.0; W];
            for (at, term) in terms.iter().enumerate() {
                if let Some(ahead) = terms.get(at + 24) {
                    simd::prefetch(cells(ahead), 0);
                    simd::prefetch(cells(ahead), W - 1);
                }
                // Lanes past the last output belong to the next vector, and are dropped below.
                let lanes: &[f32; W] = cells(term).first_chunk().expect("padded");
                (0..W).for_each(|lane| sums[lane] += f64::from(lanes[lane] * term.value));
            }
            scores.iter_mut().zip(sums).for_each(|(score, sum)| *score += sum);
        }
    }

    pub(super) fn has_duals(&self) -> bool {
        !self.scales.is_empty()
    }
}

//! A table from n-gram to weights, which scores new strings.
//!
//! A frequent n-gram has a weight for each output. A rare one would waste that room, so it keeps the
//! few training strings that have it, and its weights follow from their dual coefficients.

use std::sync::{Arc, Mutex};

use bytemuck::{Pod, Zeroable};

use super::design::{Design, Evidence};
use super::vectors::{Row, Table};
use crate::features::space::{Gram, Input, Reader, Space};
use crate::sparse::GRAIN;
use crate::symbols::{Codes, Corpus, offsets_of};
use crate::{Error, Job, Result, Strings, memory, simd, split_evenly};

/// Vectors are read this many lanes at a time, and the table is padded to allow it.
pub(super) const LANES: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Posting {
    /// A vector of the table or, in a pruned model, an output.
    pub index: u32,
    pub value: f32,
}

pub struct Model {
    pub(super) space: Arc<Space>,
    pub(super) idf: bool,
    pub(super) outputs: usize,
    /// The columns below this have a vector of their own.
    pub(super) frequent: usize,
    /// `outputs` numbers for each frequent column, and then for each training string.
    pub(super) vectors: Vec<f32>,
    /// Where the postings of each later column start.
    pub(super) offsets: Vec<u32>,
    pub(super) postings: Vec<Posting>,
    /// For each training string, the scale of each slot. A pruned model has none.
    pub(super) scales: Vec<f32>,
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
    /// `duals` has `outputs` numbers for each row of the design.
    pub fn new(design: &Design, duals: &[f32], idf: bool, job: &Job) -> Result<Self> {
        let (space, rows) = (&design.space, &design.rows);
        let outputs = duals.len() / rows.len();
        design.centre(idf)?;
        if outputs == 0 || outputs * rows.len() != duals.len() {
            return Err(Error::Invalid("the coefficients do not fit their design".into()));
        }
        // Postings are smaller below half of the outputs, but slow if there are many of them.
        let frequent = design.by_class.of_at_least((outputs / 2).min(8).max(outputs / 16));
        let mut vectors = memory::zeroed((frequent + rows.len()) * outputs + LANES)?;
        vectors[frequent * outputs..][..duals.len()].copy_from_slice(duals);
        let (table, rare) = (Mutex::new(&mut vectors[..]), Mutex::new((vec![0], Vec::new())));
        let blocks = outputs.div_ceil(LANES);
        job.begin("weights", blocks as u64 + 1);
        job.map(0..blocks + 1, |task| {
            let block = Block { design, duals, idf, outputs, frequent, table: &table };
            match (task, outputs) {
                (0, _) if frequent == space.columns => {}
                (0, _) => *rare.lock().unwrap() = postings(design, idf, frequent, job)?,
                (_, 1) => block.multiply::<1>(0, job)?,
                (_, ..=4) => block.multiply::<4>(0, job)?,
                _ => block.multiply::<LANES>((task - 1) * LANES, job)?,
            }
            job.advance(1)
        })?;
        let (offsets, postings) = rare.into_inner().unwrap();
        let mut scales = memory::with_capacity(rows.len() * space.slots)?;
        (0..rows.len()).for_each(|row| scales.extend_from_slice(rows.scales(row, idf)));
        let space = Arc::clone(space);
        Ok(Self { space, idf, outputs, frequent, vectors, offsets, postings, scales })
    }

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
                    let (mut known, mut total) = (0, 0);
                    for gram in grams {
                        total += gram.count;
                        if gram.tally.strings() > 0 {
                            known += gram.count;
                            self.collect(gram, slot.part, number, slot.scale, terms)?;
                        }
                    }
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
        let (factor, (value, levels)) =
            (gram.factor(&self.space, family, self.idf), family.coordinate.of(gram.count));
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
            if self.is_pruned() {
                scaled.for_each(|term| scores[term.index as usize] += f64::from(term.value));
            } else {
                memory::reserve(&mut terms.vectors, postings.len())?;
                terms.vectors.extend(scaled);
            }
        }
        if self.outputs > 4 * LANES {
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
            let start = |term: &Posting| term.index as usize * self.outputs + block * W;
            let mut sums = [0.0; W];
            for (at, term) in terms.iter().enumerate() {
                if let Some(ahead) = terms.get(at + 24) {
                    simd::prefetch(&self.vectors, start(ahead));
                    simd::prefetch(&self.vectors, start(ahead) + W - 1);
                }
                // Lanes past the last output belong to the next vector, and are dropped below.
                let lanes: &[f32; W] = self.vectors[start(term)..].first_chunk().expect("padded");
                (0..W).for_each(|lane| sums[lane] += f64::from(lanes[lane] * term.value));
            }
            scores.iter_mut().zip(sums).for_each(|(score, sum)| *score += sum);
        }
    }

    pub(super) fn is_pruned(&self) -> bool {
        self.scales.is_empty()
    }
}

/// `Xᵀ·duals` in the frequent columns, for some outputs.
struct Block<'a, 'b> {
    design: &'a Design,
    duals: &'a [f32],
    idf: bool,
    outputs: usize,
    frequent: usize,
    table: &'a Mutex<&'b mut [f32]>,
}

impl Block<'_, '_> {
    fn multiply<const W: usize>(&self, first: usize, job: &Job) -> Result<()> {
        let (mut sums, width) = (Table::<W>::new(self.frequent, job)?, W.min(self.outputs - first));
        let sums = sums.lanes();
        for (row, duals) in self.duals.chunks(self.outputs).enumerate() {
            let mut factors = [0.0; W];
            factors[..width].copy_from_slice(&duals[first..][..width]);
            if factors != [0.0; W] {
                let row = self.design.rows.row(row, self.idf);
                simd::vectorised(
                    #[inline(always)]
                    || row.add_to(sums, factors, Row::EMPTY),
                );
                job.check()?;
            }
        }
        let mut table = self.table.lock().unwrap();
        for (vector, sums) in table.chunks_mut(self.outputs).zip(&sums[..self.frequent]) {
            vector[first..][..width].copy_from_slice(&sums[..width]);
        }
        Ok(())
    }
}

/// The rows of each column from `frequent` on, as the vectors that hold their dual coefficients.
fn postings(
    design: &Design,
    idf: bool,
    frequent: usize,
    job: &Job,
) -> Result<(Vec<u32>, Vec<Posting>)> {
    let mut rare: Vec<Posting> = Vec::new();
    let mut each_row = |visit: &mut dyn FnMut(usize, &[Posting])| {
        (0..design.rows.len()).try_for_each(|row| {
            let Row { columns, values } = design.rows.row(row, idf);
            memory::reserve(&mut rare, columns.len())?;
            rare.resize(rare.len().max(columns.len()), Posting::zeroed());
            // Whether a column is rare is unpredictable, so this has no branch.
            let mut found = 0;
            for (&column, &value) in columns.iter().zip(values) {
                rare[found] = Posting { index: column.wrapping_sub(frequent as u32), value };
                found += usize::from(column as usize >= frequent);
            }
            visit(row, &rare[..found]);
            job.check()
        })
    };
    let mut sizes = memory::zeroed::<u32>(design.space.columns - frequent)?;
    each_row(&mut |_, rare| rare.iter().for_each(|entry| sizes[entry.index as usize] += 1))?;
    let starts = offsets_of(sizes.iter().map(|&size| size as usize))?;
    let total = starts[sizes.len()];
    if total > u32::MAX as usize {
        return Err(Error::OutOfMemory { bytes: total * size_of::<Posting>() });
    }
    let offsets = memory::collect(starts.into_iter().map(|start| start as u32))?;
    let (mut cursors, mut postings) = (sizes, memory::zeroed_and_mapped(total, job)?);
    let columns = cursors.len();
    cursors.copy_from_slice(&offsets[..columns]);
    each_row(&mut |row, rare| {
        for &Posting { index, value } in rare {
            let cursor = &mut cursors[index as usize];
            postings[*cursor as usize] = Posting { index: (frequent + row) as u32, value };
            *cursor += 1;
        }
    })?;
    Ok((offsets, postings))
}

//! Counting the words that a pattern of places reads from each window, exactly, for any pattern.
//!
//! A word that fits 64 bits is its own key. A longer one is named in steps: the key of each step
//! is the id of the word so far and as many more symbols as fit 32 bits.

use std::borrow::Cow;

use super::table::{BATCH, Numbering, Table, too_many_ngrams};
use crate::sparse::{Entry, GRAIN, Sparse};
use crate::symbols::{ABSENT, offsets_of, other_strand};
use crate::{Job, Result, memory, simd};

/// Some places of a window.
pub struct Pattern {
    /// Ascending, and all below `span`.
    pub places: Vec<usize>,
    pub span: usize,
    /// Whether a break spoils the window even at a place that is not read.
    pub solid: bool,
}

/// Strings in which any code from `symbols` on is a break.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub strings: &'a [&'a [u32]],
    pub symbols: u32,
    /// Whether a string also has the words of its reverse complement.
    pub both_strands: bool,
}

/// The numbering of one pattern's words: that of each step, or none if keys are their own ids.
pub struct Words {
    steps: Vec<Numbering>,
    width: usize,
}

/// The counts of the words of all patterns side by side, and their numberings.
pub fn count(source: Source, patterns: &[Pattern], job: &Job) -> Result<(Sparse, Vec<Words>)> {
    let strands = Readings::new(source)?;
    let counted = strands.map(patterns, job, |at| strands.count(&patterns[at], None, job))?;
    let (counts, words): (Vec<_>, _) = counted.into_iter().unzip();
    Ok((side_by_side(&counts, source.strings.len(), job)?, words))
}

/// The counts of only those words that [`count`] found in other strings of the same alphabet.
pub fn count_known(
    source: Source,
    patterns: &[Pattern],
    known: &[Words],
    job: &Job,
) -> Result<Sparse> {
    let strands = Readings::new(source)?;
    let count = |at: usize| Ok(strands.count(&patterns[at], Some(&known[at]), job)?.0);
    side_by_side(&strands.map(patterns, job, count)?, source.strings.len(), job)
}

struct Readings<'a> {
    source: Source<'a>,
    /// The strands of each string, one after the other.
    strands: Vec<Cow<'a, [u32]>>,
    bits: usize,
}

impl<'a> Readings<'a> {
    fn new(source: Source<'a>) -> Result<Self> {
        let mut strands = Vec::new();
        for &string in source.strings {
            memory::push(&mut strands, Cow::Borrowed(string))?;
            if source.both_strands {
                memory::push(&mut strands, Cow::Owned(other_strand(string)?))?;
            }
        }
        let bits = u64::from(source.symbols).next_power_of_two().trailing_zeros().max(1);
        Ok(Self { source, strands, bits: bits as usize })
    }

    /// `work` for the number of each pattern, on threads if there is enough of it.
    fn map<T: Send>(
        &self,
        patterns: &[Pattern],
        job: &Job,
        work: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let symbols: usize = self.strands.iter().map(|strand| strand.len()).sum();
        let work = |at| work(at).and_then(|result| job.advance(1).map(|()| result));
        match symbols.saturating_mul(patterns.len()) < GRAIN {
            true => (0..patterns.len()).map(work).collect(),
            false => job.map(0..patterns.len(), work),
        }
    }

    fn count(
        &self,
        pattern: &Pattern,
        known: Option<&Words>,
        job: &Job,
    ) -> Result<(Sparse, Words)> {
        let windows = |strand: &Cow<[u32]>| strand.len().saturating_sub(pattern.span - 1);
        let offsets = offsets_of(self.strands.iter().map(windows))?;
        let mut ids = memory::zeroed::<u32>(offsets[self.strands.len()])?;
        let bits = self.bits * pattern.places.len();
        let is_own_id = match known {
            Some(known) => known.steps.is_empty(),
            None => bits <= 24 && 1 << bits <= ids.len(),
        };
        let mut words = Words { steps: Vec::new(), width: 0 };
        if is_own_id {
            words.width = 1 << bits;
            self.each_batch(&pattern.places, &offsets, &mut ids, job, |keys, ids| {
                ids.iter_mut().zip(keys).for_each(|(id, &key)| *id = key as u32);
                Ok(())
            })?;
        } else {
            let (first, rest) = pattern.places.split_at(pattern.places.len().min(64 / self.bits));
            for (step, places) in [first].into_iter().chain(rest.chunks(32 / self.bits)).enumerate()
            {
                let mut table = Table::default();
                self.each_batch(places, &offsets, &mut ids, job, |keys, ids| {
                    table.intern(keys, ids, job)
                })?;
                let renumbered = match known {
                    Some(known) => known.steps[step].look_up(vec![table], job)?,
                    None => {
                        let (numbering, renumbered) = Numbering::merge(vec![table], job)?;
                        words.width = numbering.len();
                        words.steps.push(numbering);
                        renumbered
                    }
                };
                for ids in ids.chunks_mut(GRAIN) {
                    ids.iter_mut().for_each(|id| *id = renumbered[0][*id as usize]);
                    job.check()?;
                }
            }
        }
        self.drop_broken(pattern, &offsets, &mut ids, job)?;
        let width = known.unwrap_or(&words).width;
        let ends = offsets.iter().copied().step_by(1 + usize::from(self.source.both_strands));
        Ok((tally(&ids, &memory::collect(ends)?, width, job)?, words))
    }

    /// Gives `name` the keys that extend `ids` by the symbols at `places`, to replace those ids.
    fn each_batch(
        &self,
        places: &[usize],
        offsets: &[usize],
        ids: &mut [u32],
        job: &Job,
        mut name: impl FnMut(&[u64], &mut [u32]) -> Result<()>,
    ) -> Result<()> {
        let (mut keys, mut batches) = ([0u64; BATCH], 0usize);
        let (bits, last) = (self.bits, self.source.symbols.saturating_sub(1));
        for (strand, ends) in self.strands.iter().zip(offsets.windows(2)) {
            for (batch, ids) in ids[ends[0]..ends[1]].chunks_mut(BATCH).enumerate() {
                let keys = &mut keys[..ids.len()];
                simd::vectorised(
                    #[inline(always)]
                    || {
                        keys.iter_mut().zip(&*ids).for_each(|(key, &id)| *key = id.into());
                        for place in places {
                            for (key, &code) in
                                keys.iter_mut().zip(&strand[batch * BATCH + place..])
                            {
                                // A window with a break gets some id here, and loses it later.
                                *key = *key << bits | u64::from(code.min(last));
                            }
                        }
                    },
                );
                name(keys, ids)?;
                batches += 1;
                if batches.is_multiple_of(BATCH) {
                    job.check()?;
                }
            }
        }
        Ok(())
    }

    fn drop_broken(
        &self,
        pattern: &Pattern,
        offsets: &[usize],
        ids: &mut [u32],
        job: &Job,
    ) -> Result<()> {
        let places = match pattern.solid {
            true => Cow::Owned((0..pattern.span).collect()),
            false => Cow::Borrowed(&pattern.places),
        };
        let is_break = |code: u32| code >= self.source.symbols;
        for (strand, ends) in self.strands.iter().zip(offsets.windows(2)) {
            for (block, ids) in ids[ends[0]..ends[1]].chunks_mut(GRAIN).enumerate() {
                let codes = &strand[block * GRAIN..][..ids.len() + pattern.span - 1];
                if codes.iter().fold(false, |any, &code| any | is_break(code)) {
                    for &place in places.iter() {
                        for (id, &code) in ids.iter_mut().zip(&codes[place..]) {
                            *id = if is_break(code) { ABSENT } else { *id };
                        }
                    }
                    job.check()?;
                }
            }
        }
        Ok(())
    }
}

/// The counts of the ids between each two `offsets`, in order of first sight.
fn tally(ids: &[u32], offsets: &[usize], width: usize, job: &Job) -> Result<Sparse> {
    let mut counts = memory::zeroed::<u32>(width)?;
    let (mut entries, mut ends) = (Vec::new(), memory::with_capacity(offsets.len())?);
    ends.push(0);
    for range in offsets.windows(2) {
        let first = entries.len();
        for (block, ids) in ids[range[0]..range[1]].chunks(GRAIN).enumerate() {
            let mut end = entries.len();
            memory::reserve(&mut entries, ids.len())?;
            entries.resize(end + ids.len(), Entry { index: 0, count: 0 });
            for &id in ids.iter().filter(|&&id| id != ABSENT) {
                entries[end].index = id;
                end += usize::from(counts[id as usize] == 0);
                counts[id as usize] += 1;
            }
            entries.truncate(end);
            if block > 0 || range[0] / GRAIN < range[1] / GRAIN {
                job.check()?;
            }
        }
        for entry in &mut entries[first..] {
            entry.count = std::mem::take(&mut counts[entry.index as usize]);
        }
        ends.push(entries.len());
    }
    Ok(Sparse { offsets: ends, entries, width })
}

fn side_by_side(parts: &[Sparse], strings: usize, job: &Job) -> Result<Sparse> {
    let firsts = offsets_of(parts.iter().map(|part| part.width))?;
    if firsts[parts.len()] >= ABSENT as usize {
        return Err(too_many_ngrams());
    }
    let length = |string| parts.iter().map(|part| part.range(string).len()).sum();
    let offsets = offsets_of((0..strings).map(length))?;
    let mut entries = memory::with_capacity(offsets[strings])?;
    for string in 0..strings {
        for (part, &first) in parts.iter().zip(&firsts) {
            let (before, list) = (entries.len(), part.list(string).iter());
            entries.extend(list.map(|&entry| Entry { index: first as u32 + entry.index, ..entry }));
            if before / GRAIN < entries.len() / GRAIN {
                job.check()?;
            }
        }
    }
    Ok(Sparse { offsets, entries, width: firsts[parts.len()] })
}

//! Sparse tables of counts: the features of each string, or the strings of each feature.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};

use crate::symbols::offsets_of;
use crate::{Job, Result, memory, simd, split_evenly};

/// Entries that are worth a task of their own, and few enough to pass between checks.
pub(crate) const GRAIN: usize = 1 << 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Entry {
    pub index: u32,
    pub count: u32,
}

/// Passes on each entry of `list`, but those of count 1 apart from the others.
///
/// Most counts are 1 and which are is unpredictable, so this spares `each` its wrong guesses.
#[inline(always)]
pub fn ones_apart(list: &[Entry], mut each: impl FnMut(u32, u32)) {
    const BATCH: usize = 128;
    let (mut ones, mut others) = ([0; BATCH], [0u8; BATCH]);
    for batch in list.chunks(BATCH) {
        let mut found = 0;
        for (at, entry) in batch.iter().enumerate() {
            (ones[(at - found) % BATCH], others[found % BATCH]) = (entry.index, at as u8);
            found += usize::from(entry.count != 1);
        }
        for &index in &ones[..batch.len() - found] {
            each(index, 1);
        }
        for &at in &others[..found] {
            each(batch[usize::from(at)].index, batch[usize::from(at)].count);
        }
    }
}

/// List `i` is `entries[offsets[i]..offsets[i + 1]]`, and every index is below `width`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sparse {
    pub offsets: Vec<usize>,
    pub entries: Vec<Entry>,
    pub width: usize,
}

impl Sparse {
    /// So many empty lists.
    pub fn empty(lists: usize) -> Result<Self> {
        Ok(Self { offsets: memory::zeroed(lists + 1)?, entries: Vec::new(), width: 0 })
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn range(&self, list: usize) -> Range<usize> {
        self.offsets[list]..self.offsets[list + 1]
    }

    #[inline]
    pub fn list(&self, list: usize) -> &[Entry] {
        &self.entries[self.range(list)]
    }

    /// Runs of lists that are short enough to be one task each, unless one list is not.
    pub fn runs(&self) -> Vec<Range<usize>> {
        split_evenly(&self.offsets, usize::MAX, GRAIN)
    }

    /// A value for each list, computed in parallel.
    pub fn map<T: Send>(&self, job: &Job, value: impl Fn(usize) -> T + Sync) -> Result<Vec<T>> {
        if self.entries.len() < 2 * GRAIN {
            return memory::collect((0..self.len()).map(value));
        }
        let runs = job.map(self.runs(), |run| memory::collect(run.map(&value)))?;
        let mut values = memory::with_capacity(self.len())?;
        values.extend(runs.into_iter().flatten());
        Ok(values)
    }

    /// For each index, the sum of `value` over its counts.
    pub fn sums_by_index(&self, job: &Job, value: impl Fn(u32) -> u64 + Sync) -> Result<Vec<u64>> {
        let share = self.entries.len().div_ceil(job.threads()).max(GRAIN).max(4 * self.width);
        let mut parts = job.map(self.entries.chunks(share), |entries| {
            let mut sums = memory::zeroed::<u64>(self.width)?;
            for entries in entries.chunks(GRAIN) {
                entries.iter().for_each(|entry| sums[entry.index as usize] += value(entry.count));
                job.check()?;
            }
            Ok(sums)
        })?;
        let mut sums = parts.pop().map_or_else(|| memory::zeroed(self.width), Ok)?;
        for part in parts {
            sums.iter_mut().zip(part).for_each(|(sum, share)| *sum += share);
        }
        Ok(sums)
    }

    /// Replaces each index by what `new` has there.
    pub fn renumber(&mut self, new: &[u32], job: &Job) -> Result<()> {
        job.map(self.entries.chunks_mut(GRAIN), |entries| {
            entries.iter_mut().for_each(|entry| entry.index = new[entry.index as usize]);
            Ok(())
        })
        .map(drop)
    }

    /// For each index, the lists that hold it, in ascending order.
    pub fn transposed(&self, job: &Job) -> Result<Self> {
        job.begin("postings", 2 * self.entries.len() as u64);
        // Each run has a cursor for every index, which should not outweigh the entries.
        let parts = job.threads().min(1 + 2 * self.entries.len() / self.width.max(1));
        let runs = split_evenly(&self.offsets, parts, GRAIN);
        let span =
            |run: &Range<usize>| &self.entries[self.offsets[run.start]..self.offsets[run.end]];
        let mut cursors = job.map(&runs, |run| {
            let mut counts = memory::zeroed::<usize>(self.width)?;
            for entries in span(run).chunks(GRAIN) {
                entries.iter().for_each(|entry| counts[entry.index as usize] += 1);
                job.advance(entries.len() as u64)?;
            }
            Ok(counts)
        })?;
        let offsets = counts_to_cursors(&mut cursors, job)?;

        // Runs write to interleaved places. Relaxed atomic stores say so, and cost nothing more.
        let cells = memory::zeroed_and_mapped::<AtomicU64>(self.entries.len(), job)?;
        job.map(runs.iter().zip(cursors), |(run, mut cursors)| {
            for list in run.clone() {
                for at in self.range(list) {
                    if let Some(ahead) = self.entries.get(at + 16..at + 33) {
                        simd::prefetch(&cursors, ahead[16].index as usize);
                        simd::prefetch(&cells, cursors[ahead[0].index as usize]);
                    }
                    let Entry { index, count } = self.entries[at];
                    let cursor = &mut cursors[index as usize];
                    cells[*cursor]
                        .store(bytemuck::cast(Entry { index: list as u32, count }), Relaxed);
                    *cursor += 1;
                    if at % GRAIN == GRAIN - 1 {
                        job.advance(GRAIN as u64)?;
                    }
                }
            }
            Ok(())
        })?;
        let entries = cells.into_iter().map(|cell| bytemuck::cast(cell.into_inner())).collect();
        Ok(Self { offsets, entries, width: self.len() })
    }
}

/// Replaces each run's count of each index by where its first entry goes. Returns the offsets.
fn counts_to_cursors(runs: &mut [Vec<usize>], job: &Job) -> Result<Vec<usize>> {
    let width = runs[0].len();
    let sizes = job.map((0..width).step_by(GRAIN), |start| {
        Ok(runs.iter().flat_map(|counts| &counts[start..width.min(start + GRAIN)]).sum())
    })?;
    let starts = offsets_of(sizes)?;
    let mut offsets = memory::zeroed(width + 1)?;
    let mut blocks: Vec<_> =
        offsets[1..].chunks_mut(GRAIN).map(|ends| (ends, Vec::new())).collect();
    for counts in runs {
        blocks
            .iter_mut()
            .zip(counts.chunks_mut(GRAIN))
            .for_each(|(block, part)| block.1.push(part));
    }
    job.map(blocks.into_iter().zip(starts), |((ends, mut runs), mut next)| {
        for (index, end) in ends.iter_mut().enumerate() {
            for counts in &mut runs {
                next += std::mem::replace(&mut counts[index], next);
            }
            *end = next;
        }
        Ok(())
    })?;
    Ok(offsets)
}

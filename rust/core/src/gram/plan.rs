//! What each row has to add up: groups of bit columns, dense columns and lists.

use std::ops::Range;

use foldhash::HashMap;

use super::Rows;
use super::bits::{EMPTY, STEP};
use super::layout::{Layout, Place, Stored};
use super::term::Scale;
use super::tiers::Coding;
use crate::sparse::{Entry, GRAIN};
use crate::{Error, Job, Result, memory, simd};

/// Features are sorted by tier in batches of this many.
const BATCH: usize = 256;

/// The plans of a panel of rows, back to back.
#[derive(Default)]
pub struct Plans<'a> {
    pub rows: Vec<RowPlan>,
    pub groups: Vec<Group>,
    pub runs: Vec<Run>,
    pub bit_columns: Vec<u32>,
    pub dense: Vec<DenseVisit>,
    pub lists: Vec<ListVisit<'a>>,
    /// The base-256 digits of all groups' sums.
    pub digits: usize,
    // Scratch space for one row.
    candidates: Vec<Candidates>,
    candidates_by_key: HashMap<(u64, u32), usize>,
    by_level: Vec<Vec<u32>>,
}

pub struct RowPlan {
    pub groups: Range<usize>,
    pub dense: Range<usize>,
    pub lists: Range<usize>,
    pub scale: Scale,
}

/// Bit columns whose set bits are all worth the same, apart from each run's power of two.
pub struct Group {
    pub runs: Range<usize>,
    /// The sum stays below `2^height`.
    pub height: usize,
    /// Where its digits start among those of all groups.
    pub first_digit: usize,
    pub weight: f64,
    /// The row's and the columns' count, if the worth is a scaled term of these and not `weight`.
    pub counts: Option<(u32, u32)>,
}

pub struct Run {
    pub bit_columns: Range<usize>,
    pub shift: usize,
}

#[derive(Clone, Copy)]
pub struct DenseVisit {
    pub column: u32,
    pub count: u32,
    pub weight: f64,
}

#[derive(Clone, Copy)]
pub struct ListVisit<'a> {
    /// What is left of the list: a visit moves on as the slabs do.
    pub list: &'a [Entry],
    pub count: u32,
    pub weight: f64,
}

/// A row's features that could share groups.
#[derive(Default)]
struct Candidates {
    key: (u64, u32),
    features: Vec<(Place, u32)>,
    hits: usize,
}

impl<'a> Plans<'a> {
    /// Plans `range` of `rows`. Lists of at most `ignored` strings are left out.
    pub fn make(
        &mut self,
        layout: &'a Layout,
        rows: &Rows,
        range: Range<usize>,
        ignored: u32,
        job: &Job,
    ) -> Result<()> {
        self.digits = 0;
        self.rows.clear();
        self.groups.clear();
        self.runs.clear();
        self.bit_columns.clear();
        self.dense.clear();
        self.lists.clear();
        range.into_iter().try_for_each(|row| self.plan_row(layout, rows, row, ignored, job))
    }

    fn plan_row(
        &mut self,
        layout: &'a Layout,
        rows: &Rows,
        row: usize,
        ignored: u32,
        job: &Job,
    ) -> Result<()> {
        let starts = (self.groups.len(), self.dense.len(), self.lists.len());
        let entries = &rows.counts.entries;
        let range = rows.counts.range(row);
        memory::reserve(&mut self.lists, range.len())?;
        let by_count = u32::from(layout.costs.coding == Coding::Classes);
        let (mut used, mut current) = (0, 0);
        self.candidates_by_key.clear();
        let (mut rare, mut frequent) = ([0u8; BATCH], [0u8; BATCH]);
        for start in range.clone().step_by(BATCH) {
            let batch = &entries[start..range.end.min(start + BATCH)];
            // A feature's tier is unpredictable, and without a branch the loads overlap.
            let (mut rares, mut frequents) = (0, 0);
            for (offset, entry) in batch.iter().enumerate() {
                if let Some(ahead) = entries.get(start + offset + 48) {
                    simd::prefetch(&layout.places, ahead.index as usize);
                }
                let place = &layout.places[entry.index as usize];
                let is_list = place.stored == Stored::List;
                (rare[rares % BATCH], frequent[frequents % BATCH]) = (offset as u8, offset as u8);
                rares += usize::from(is_list & (place.len > ignored));
                frequents += usize::from(!is_list);
            }
            let feature = |&offset: &u8| {
                let Entry { index, count } = batch[usize::from(offset)];
                let weight = rows.weights.of(start + usize::from(offset), index);
                (layout.places[index as usize], count, weight)
            };
            let visit =
                |(place, count, weight)| ListVisit { list: layout.list(place), count, weight };
            self.lists.extend(rare[..rares].iter().map(feature).map(visit));
            for (place, count, weight) in frequent[..frequents].iter().map(feature) {
                if place.stored == Stored::Dense {
                    let column = place.column();
                    memory::push(&mut self.dense, DenseVisit { column, count, weight })?;
                    continue;
                }
                let key = (weight.to_bits(), count * by_count);
                if used == 0 || self.candidates[current].key != key {
                    current = self.candidates_for(key, &mut used)?;
                }
                let candidates = &mut self.candidates[current];
                memory::push(&mut candidates.features, (place, count))?;
                candidates.hits += place.len as usize;
            }
            if start % GRAIN < BATCH {
                job.check()?;
            }
        }
        for index in 0..used {
            let candidates = std::mem::take(&mut self.candidates[index]);
            self.plan_candidates(layout, &candidates)?;
            self.candidates[index] = candidates;
        }
        if layout.term.is_batched() {
            // Lists are evaluated in batches that share the row's count.
            self.lists[starts.2..].sort_by_key(|visit| visit.count);
        }
        self.rows.push(RowPlan {
            groups: starts.0..self.groups.len(),
            dense: starts.1..self.dense.len(),
            lists: starts.2..self.lists.len(),
            scale: rows.scale(row),
        });
        Ok(())
    }

    fn candidates_for(&mut self, key: (u64, u32), used: &mut usize) -> Result<usize> {
        self.candidates_by_key
            .try_reserve(1)
            .map_err(|_| Error::OutOfMemory { bytes: 48 * *used })?;
        let index = *self.candidates_by_key.entry(key).or_insert(*used);
        if index == *used {
            if index == self.candidates.len() {
                memory::push(&mut self.candidates, Candidates::default())?;
            }
            let fresh = &mut self.candidates[index];
            fresh.features.clear();
            (fresh.key, fresh.hits) = (key, 0);
            *used += 1;
        }
        Ok(index)
    }

    /// Plans features as bit columns if that pays for reading the counters, and else as lists.
    fn plan_candidates(&mut self, layout: &'a Layout, candidates: &Candidates) -> Result<()> {
        let (costs, weight) = (&layout.costs, f64::from_bits(candidates.key.0));
        let classes = costs.coding == Coding::Classes;
        let most_levels =
            || candidates.features.iter().map(|(place, _)| place.levels).max().unwrap_or(0);
        let groups = if classes { f64::from(most_levels()) } else { 1.0 };
        if candidates.hits as f64 * costs.hit < groups * costs.group * layout.strings as f64 {
            let visit = |&(place, count)| ListVisit { list: layout.list(place), count, weight };
            self.lists.extend(candidates.features.iter().map(visit));
            return Ok(());
        }

        self.by_level.resize_with(64, Vec::new);
        let mut top = 0;
        for &(place, count) in &candidates.features {
            let (first, levels) = (place.column(), u32::from(place.levels));
            let mut count_for_rest = count;
            if costs.coding == Coding::Unary {
                let columns = &mut self.by_level[0];
                memory::reserve(columns, 64)?;
                // Most counts are small, and writing four columns at once spares a loop.
                let end = columns.len() + count.min(levels) as usize;
                columns.extend_from_slice(&[first, first + 1, first + 2, first + 3]);
                if count > 4 {
                    columns.extend(first + 4..first + count.min(levels));
                }
                columns.truncate(end);
                count_for_rest = count.saturating_sub(levels);
            } else {
                let mut shifts = if classes { 1 } else { count };
                while shifts != 0 {
                    let shift = shifts.trailing_zeros();
                    for level in 0..levels {
                        memory::push(&mut self.by_level[(shift + level) as usize], first + level)?;
                    }
                    top = top.max((shift + levels - 1) as usize);
                    shifts &= shifts - 1;
                }
            }
            if count_for_rest > 0 && place.has_rest {
                self.lists.push(ListVisit {
                    list: layout.rest(place),
                    count: count_for_rest,
                    weight,
                });
            }
        }
        if !classes {
            return self.push_group(0..top + 1, weight, None);
        }
        for level in 0..=top {
            let (a, b) = (candidates.key.1, level as u32 + 1);
            match layout.term.is_scaled() {
                true => self.push_group(level..level + 1, weight, Some((a, b)))?,
                false => {
                    let worth = layout.term.of(a, &Scale::ONE, b, &Scale::ONE);
                    self.push_group(level..level + 1, weight * worth, None)?;
                }
            }
        }
        Ok(())
    }

    /// Moves the columns of some levels into one group, each level worth twice the last.
    fn push_group(
        &mut self,
        levels: Range<usize>,
        weight: f64,
        counts: Option<(u32, u32)>,
    ) -> Result<()> {
        let (first_run, mut most) = (self.runs.len(), 0u128);
        for (shift, columns) in self.by_level[levels].iter_mut().enumerate() {
            if !columns.is_empty() {
                most += (columns.len() as u128) << shift;
                let start = self.bit_columns.len();
                memory::reserve(&mut self.bit_columns, columns.len() + STEP)?;
                self.bit_columns.append(columns);
                self.bit_columns
                    .resize(self.bit_columns.len().next_multiple_of(STEP), EMPTY.into());
                memory::push(
                    &mut self.runs,
                    Run { bit_columns: start..self.bit_columns.len(), shift },
                )?;
            }
        }
        let (height, first_digit) = (most.ilog2() as usize + 1, self.digits);
        self.digits += height.div_ceil(8);
        memory::push(
            &mut self.groups,
            Group { runs: first_run..self.runs.len(), height, first_digit, weight, counts },
        )
    }
}

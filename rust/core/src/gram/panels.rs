//! Computing every cell: a task is a panel of rows, which it takes across slabs of columns.
//!
//! Within a slab, the panel first counts its bit columns. Then each row in turn gathers all its sums
//! in one buffer that stays in the cache, finishes them, and goes to the sink.

use std::ops::Range;

use super::Gram;
use super::bits::TILE;
use super::columns::{GroupSums, add_dense};
use super::layout::LANES;
use super::lists::add_lists;
use super::plan::Plans;
use crate::sink::{Sink, Tile};
use crate::{Job, Result, memory, simd};

/// A panel stops growing at this many features, which bounds its plans and the time between checks.
const PANEL_FEATURES: usize = 1 << 21;
const PLAN_BYTES_PER_FEATURE: usize = 32;
/// A slab narrows until the sums of a panel's groups take at most this many bytes.
const SLAB_BYTES: usize = 16 << 20;
/// Visits between checks for cancellation.
const VISITS: usize = 256;

pub fn fill(gram: &Gram, sink: &dyn Sink, job: &Job) -> Result<()> {
    let width = gram.width();
    let half = gram.computes_half(sink);
    let budget = job.working_memory() / job.threads() / 2;
    let panels = panels(gram, budget, job);
    let end = |rows: &Range<usize>| if half { rows.end } else { width };
    job.begin("pairs", panels.iter().map(|rows| (rows.len() * end(rows)) as u64).sum());
    let worker = || Worker {
        gram,
        sink,
        job,
        half,
        parts: gram.parts.iter().map(|_| Default::default()).collect(),
        values: Vec::new(),
        sums: Vec::new(),
    };
    job.map_with(panels.into_iter().rev(), worker, |worker, rows| {
        let mut digits = 1;
        for ((plans, _), (layout, all_rows)) in worker.parts.iter_mut().zip(&gram.parts) {
            // A feature of one string touches only the diagonal, which is known.
            plans.make(layout, all_rows, rows.clone(), gram.square.into(), job)?;
            digits += plans.digits;
        }
        let (end, widest) =
            (end(&rows), (budget.min(SLAB_BYTES) / digits).clamp(TILE, job.sizes().slab));
        let slab = end.div_ceil(end.div_ceil(widest)).next_multiple_of(TILE);
        (0..end)
            .step_by(slab)
            .try_for_each(|first| worker.slab(rows.clone(), first..end.min(first + slab)))
    })?;
    if half { sink.complete_symmetric(job) } else { Ok(()) }
}

fn panels(gram: &Gram, budget: usize, job: &Job) -> Vec<Range<usize>> {
    let height = gram.height();
    let features = |rows: Range<usize>| -> usize {
        gram.parts
            .iter()
            .map(|(_, all)| all.counts.offsets[rows.end] - all.counts.offsets[rows.start])
            .sum()
    };
    let most_rows =
        (budget / (8 * TILE)).clamp(1, job.sizes().panel).min(height.div_ceil(gram.tasks(job)));
    // Only rows that share several tiles gain from a tall panel.
    let useful = if gram.width() > TILE { PANEL_FEATURES } else { PANEL_FEATURES / 32 };
    let most_features = useful.min(budget / PLAN_BYTES_PER_FEATURE);
    let mut panels = Vec::new();
    let mut start = 0;
    while start < height {
        let mut end = height.min(start + most_rows);
        while end > start + 1 && features(start..end) > most_features {
            end -= (end - start).div_ceil(8);
        }
        panels.push(start..end);
        start = end;
    }
    panels
}

struct Worker<'a> {
    gram: &'a Gram<'a>,
    sink: &'a dyn Sink,
    job: &'a Job,
    half: bool,
    parts: Vec<(Plans<'a>, GroupSums)>,
    /// One row of a slab: first the sums of the first part, in the end the values.
    values: Vec<f64>,
    /// The sums of each later part.
    sums: Vec<f64>,
}

impl Worker<'_> {
    fn slab(&mut self, rows: Range<usize>, columns: Range<usize>) -> Result<()> {
        let padded = columns.len().next_multiple_of(LANES);
        if self.values.len() < padded {
            self.values = memory::zeroed(padded)?;
            self.sums = memory::zeroed(if self.parts.len() > 1 { padded } else { 0 })?;
        }
        for ((plans, groups), (layout, _)) in self.parts.iter_mut().zip(&self.gram.parts) {
            groups.compute(layout, plans, &columns, self.job)?;
        }
        for (local, row) in rows.clone().enumerate() {
            let end = if self.half { columns.end.min(row + 1) } else { columns.end };
            if columns.start < end {
                self.finish_row(local, row, columns.start..end)?;
            }
            if columns.len() > TILE {
                self.job.check()?;
            }
        }
        self.job.advance((rows.len() * columns.len()) as u64)
    }

    fn finish_row(&mut self, local: usize, row: usize, columns: Range<usize>) -> Result<()> {
        let (gram, width) = (self.gram, columns.len());
        for part in 0..self.parts.len() {
            self.sum_part(part, local, &columns)?;
            if part == 0 {
                gram.finish.part(part, row, columns.clone(), &mut self.values[..width]);
            } else {
                gram.finish.part(part, row, columns.clone(), &mut self.sums[..width]);
                self.values
                    .iter_mut()
                    .zip(&self.sums[..width])
                    .for_each(|(value, share)| *value += share);
            }
        }
        let values = &mut self.values[..width];
        gram.complete(row, &columns, values);
        self.sink.put(&Tile::new(row..row + 1, columns.clone(), values))?;
        if self.half {
            self.sink.put_symmetric(&Tile::new(
                row..row + 1,
                columns.start..columns.end.min(row),
                values,
            ))?;
        }
        Ok(())
    }

    fn sum_part(&mut self, part: usize, local: usize, columns: &Range<usize>) -> Result<()> {
        let (layout, (plans, groups)) = (self.gram.parts[part].0, &mut self.parts[part]);
        let sums = if part == 0 { &mut self.values } else { &mut self.sums };
        let (sums, first) = (&mut sums[..columns.len().next_multiple_of(LANES)], columns.start);
        let plan = &plans.rows[local];
        simd::vectorised(
            #[inline(always)]
            || groups.write(layout, plans, plan, first, sums),
        );
        for visits in plans.dense[plan.dense.clone()].chunks(VISITS) {
            simd::vectorised(
                #[inline(always)]
                || add_dense(layout, visits, plan, first, sums),
            );
            if visits.len() == VISITS {
                self.job.check()?;
            }
        }
        for visits in plans.lists[plan.lists.clone()].chunks_mut(4 * VISITS) {
            simd::vectorised(
                #[inline(always)]
                || add_lists(layout, visits, &plan.scale, first, &mut sums[..columns.len()]),
            );
            if visits.len() == 4 * VISITS {
                self.job.check()?;
            }
        }
        Ok(())
    }
}

//! Computing every cell: a task is a panel of rows, which it takes across slabs of columns.
//!
//! Within a slab the panel goes tile by tile, so that its rows share the tile's bit columns in the
//! cache, and then row by row, so that lists scatter into one row of sums.

use std::ops::Range;

use super::Gram;
use super::bits::{Counters, TILE};
use super::columns::sum_columns;
use super::layout::LANES;
use super::lists::add_lists;
use super::plan::Plans;
use crate::sink::{Sink, Tile};
use crate::{Job, Result, memory, simd};

fn knob(name: &str, default: usize) -> usize {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}
/// A panel stops growing at this many features, which bounds its plans and the time between checks.
const PANEL_FEATURES: usize = 1 << 19;
const PLAN_BYTES_PER_FEATURE: usize = 64;
/// Less work than this, in rough cycles, is not worth a second thread.
const LEAST_WORK: usize = 1 << 19;

pub fn fill(gram: &Gram, sink: &dyn Sink, job: &Job) -> Result<()> {
    let (height, width) = (gram.height(), gram.width());
    // Sums of reals depend on which string is the row. A selection keeps to one row's own sums, so
    // that equal columns tie.
    let mirror = gram.square
        && gram.symmetric
        && !sink.wants_whole_rows()
        && (sink.selection().is_none() || gram.is_exact())
        && knob("MIRROR", 1) == 1;
    let budget = job.working_memory() / job.threads();
    let slab = knob("SLAB", 4096).min(width.next_multiple_of(LANES));
    // The padding keeps the rows of a tile out of each other's cache sets.
    let stride = slab + 8;
    let buffers = gram.parts.len().min(2);
    let panels = panels(
        gram,
        (budget / 2 / (buffers * stride * 8)).clamp(1, knob("PANEL", 256)),
        budget / 2,
        job,
    );
    let tallest = panels.iter().map(Range::len).max().unwrap_or(0);
    let cells = |rows: &Range<usize>| (rows.len() * if mirror { rows.end } else { width }) as u64;
    job.begin("pairs", panels.iter().map(cells).sum());
    if height == 0 || width == 0 {
        return Ok(());
    }
    job.map_with(
        panels.into_iter().rev(),
        || None,
        |worker, rows| {
            let worker = match worker {
                Some(worker) => worker,
                None => worker.insert(Worker {
                    gram,
                    sink,
                    job,
                    mirror,
                    stride,
                    plans: gram.parts.iter().map(|_| Plans::default()).collect(),
                    counters: Counters::new(),
                    values: memory::zeroed(tallest * stride)?,
                    sums: memory::zeroed((buffers - 1) * tallest * stride)?,
                }),
            };
            for (plans, (layout, all_rows)) in worker.plans.iter_mut().zip(&gram.parts) {
                // A feature of one string touches only the diagonal, which is known.
                plans.make(layout, all_rows, rows.clone(), gram.square.into(), job)?;
            }
            let end = if mirror { rows.end } else { width };
            (0..end)
                .step_by(slab)
                .try_for_each(|first| worker.slab(rows.clone(), first..end.min(first + slab)))
        },
    )
    .map(drop)
}

fn panels(gram: &Gram, most_rows: usize, plan_budget: usize, job: &Job) -> Vec<Range<usize>> {
    let height = gram.height();
    let features = |rows: Range<usize>| -> usize {
        gram.parts
            .iter()
            .map(|(_, all)| all.counts.offsets[rows.end] - all.counts.offsets[rows.start])
            .sum()
    };
    let all_features = features(0..height);
    let work = all_features
        .saturating_mul(30 + gram.width() / 64)
        .saturating_add(height.saturating_mul(gram.width()));
    // Several panels a thread even out their loads.
    let tasks =
        if job.threads() == 1 { 1 } else { (work / LEAST_WORK).clamp(1, 6 * job.threads()) };
    let most_rows = most_rows.min(height.div_ceil(tasks));
    let most_features = PANEL_FEATURES.min(plan_budget / PLAN_BYTES_PER_FEATURE);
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
    mirror: bool,
    stride: usize,
    plans: Vec<Plans<'a>>,
    counters: Counters,
    /// The slab: first the sums of the first part, in the end the values.
    values: Vec<f64>,
    /// The sums of each later part.
    sums: Vec<f64>,
}

impl Worker<'_> {
    fn slab(&mut self, rows: Range<usize>, columns: Range<usize>) -> Result<()> {
        for part in 0..self.plans.len() {
            self.add_columns(part, columns.clone())?;
            for row in rows.clone() {
                self.finish_row(part, row - rows.start, row, columns.clone())?;
            }
        }
        if self.mirror {
            self.put_mirror_image(rows.clone(), columns.clone())?;
        }
        self.job.advance((rows.len() * columns.len()) as u64)
    }

    fn add_columns(&mut self, part: usize, columns: Range<usize>) -> Result<()> {
        let (layout, plans) = (self.gram.parts[part].0, &self.plans[part]);
        let sums = if part == 0 { &mut self.values } else { &mut self.sums };
        for first in columns.clone().step_by(TILE) {
            let lanes = (columns.end - first).next_multiple_of(LANES).min(TILE);
            for (row, sums) in plans.rows.iter().zip(sums.chunks_mut(self.stride)) {
                if row.has_columns() {
                    let sums = &mut sums[first - columns.start..][..lanes];
                    simd::vectorised(
                        #[inline(always)]
                        || sum_columns(layout, plans, row, first, &mut self.counters, sums),
                    );
                }
                if row.dense.len() > 1 << 10 {
                    self.job.check()?;
                }
            }
            self.job.check()?;
        }
        Ok(())
    }

    /// Adds a row's lists and finishes it, while it is in the cache.
    fn finish_row(
        &mut self,
        part: usize,
        local: usize,
        row: usize,
        mut columns: Range<usize>,
    ) -> Result<()> {
        if self.mirror {
            columns.end = columns.end.min(row + 1);
        }
        if columns.is_empty() {
            return Ok(());
        }
        let (gram, plans) = (self.gram, &mut self.plans[part]);
        let span = local * self.stride..local * self.stride + columns.len();
        let sums = &mut if part == 0 { &mut self.values } else { &mut self.sums }[span.clone()];
        let plan = &plans.rows[local];
        if !plan.has_columns() {
            sums.fill(0.0);
        }
        for visits in plans.lists[plan.lists.clone()].chunks_mut(1 << 10) {
            simd::vectorised(
                #[inline(always)]
                || add_lists(gram.parts[part].0, visits, &plan.scale, columns.start, sums),
            );
            if visits.len() > 1 << 6 {
                self.job.check()?;
            }
        }
        gram.finish.part(part, row, columns.clone(), sums);
        let values = &mut self.values[span.clone()];
        if part > 0 {
            values.iter_mut().zip(&self.sums[span]).for_each(|(value, share)| *value += share);
        }
        if part + 1 < gram.parts.len() {
            return Ok(());
        }
        gram.finish.whole(row, columns.clone(), values);
        if gram.square && columns.contains(&row) {
            values[row - columns.start] = gram.finish.diagonal(row);
        }
        self.sink.put(&Tile::new(row..row + 1, columns, values))
    }

    /// Mirrors the cells left of the diagonal.
    fn put_mirror_image(&self, rows: Range<usize>, columns: Range<usize>) -> Result<()> {
        let put = |part_rows: Range<usize>, part_columns: Range<usize>| {
            let part_columns =
                part_columns.start.max(columns.start)..part_columns.end.min(columns.end);
            if part_columns.is_empty() {
                return Ok(());
            }
            let start =
                (part_rows.start - rows.start) * self.stride + part_columns.start - columns.start;
            let values = &self.values[start..];
            self.sink.put_mirrored(&Tile {
                rows: part_rows,
                columns: part_columns,
                values,
                stride: self.stride,
            })
        };
        put(rows.clone(), 0..rows.start)?;
        rows.clone().try_for_each(|row| put(row..row + 1, rows.start..row))
    }
}

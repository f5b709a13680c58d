//! Count kernels whose sums fit 16 bits, as they do for strings of up to some thousand symbols.
//!
//! Whole numbers may be added in any order. So the work is planned feature by feature, straight
//! from the postings, and bit columns are added in blocks that fit the cache. A task keeps the sums
//! of a panel of rows, and writes both the panel and its mirror image from them.

mod plan;

use std::ops::Range;

use super::Gram;
use super::bits::{self, Bits, TILE};
use super::layout::Layout;
use super::packed::Visit;
use super::term::IntegerTerm;
use crate::simd::{Adder, Adding};
use crate::sink::{Scaling, Sink, Sums, Tile};
use crate::{Job, Result, memory, simd};
use plan::{Block, Plan};

/// The columns that are mirrored together: a cache line of each row's sums.
const STRIP: usize = 32;
/// Bit columns of this many bytes stay in the cache, so a tall panel would gain nothing.
const CACHED_BYTES: usize = 1 << 20;
const SHORT_PANEL: usize = 16;
/// Visits between checks for cancellation.
const VISITS: usize = 1 << 12;

pub fn fill(gram: &Gram, scaling: Scaling, sink: &dyn Sink, job: &Job) -> Result<()> {
    let (layout, width) = (gram.parts[0].0, gram.width());
    let half = gram.computes_half(sink);
    let budget = job.working_memory() / job.threads() / 2;
    let slab = width.div_ceil(width.div_ceil(job.sizes().slab)).next_multiple_of(TILE);
    let slab = slab.min(width.next_multiple_of(STRIP));
    let is_cached = layout.bit_bytes() <= CACHED_BYTES;
    let height = (budget / (2 * slab))
        .min(gram.height().div_ceil(gram.tasks(job)))
        .next_multiple_of(8)
        .clamp(1, job.sizes().panel.div_ceil(1 + usize::from(is_cached)));
    let step = if half || !is_cached { height } else { SHORT_PANEL };
    let end = |rows: &Range<usize>| if half { rows.end } else { width };
    let panels = (0..gram.height()).step_by(height).map(|top| top..gram.height().min(top + height));
    let shared = gram.square.then(|| Plan::of_columns(layout, half, job)).transpose()?;

    job.begin("pairs", panels.clone().map(|rows| (rows.len() * end(&rows)) as u64).sum());
    let worker = || Worker { gram, layout, scaling, sink, job, half, space: Space::default() };
    job.map_with(panels.rev(), worker, |worker, rows| {
        let own;
        let plan = match &shared {
            Some(plan) => plan,
            None => {
                own = Plan::of_rows(layout, gram.parts[0].1.counts, rows.clone(), job)?;
                &own
            }
        };
        for top in rows.clone().step_by(step) {
            let rows = top..rows.end.min(top + step);
            // The padding keeps the rows out of each other's cache sets.
            worker.space.start(plan, &rows, slab | STRIP)?;
            let end = end(&rows);
            for first in (0..end).step_by(slab) {
                worker.slab(plan, &rows, first..end.min(first + slab))?;
            }
        }
        Ok(())
    })
    .map(drop)
}

struct Worker<'a> {
    gram: &'a Gram<'a>,
    layout: &'a Layout,
    scaling: Scaling<'a>,
    sink: &'a dyn Sink,
    job: &'a Job,
    half: bool,
    space: Space,
}

/// What a task holds of its panel.
#[derive(Default)]
struct Space {
    /// Row after row, `stride` apart.
    sums: Vec<u16>,
    stride: usize,
    /// Each row's counters for one tile: `height` planes, and some spare ones.
    planes: Vec<Bits>,
    height: usize,
    /// What is left of each row's lists: visits move on as the slabs do.
    visits: Vec<Visit>,
    ends: Vec<usize>,
    strip: Vec<u16>,
}

impl Space {
    fn start(&mut self, plan: &Plan, rows: &Range<usize>, stride: usize) -> Result<()> {
        let cells = rows.len().next_multiple_of(8) * stride;
        if self.sums.len() < cells {
            self.sums = Vec::new();
            self.sums = memory::zeroed(cells)?;
        }
        (self.stride, self.height) = (stride, plan.height(rows));
        self.visits.clear();
        self.ends.clear();
        for row in rows.clone() {
            for visits in plan.visits(row) {
                memory::reserve(&mut self.visits, visits.len())?;
                self.visits.extend_from_slice(visits);
            }
            self.ends.push(self.visits.len());
        }
        Ok(())
    }
}

impl Worker<'_> {
    fn slab(&mut self, plan: &Plan, rows: &Range<usize>, columns: Range<usize>) -> Result<()> {
        let has_bits = self.space.height > 0;
        for first in columns.clone().step_by(TILE).filter(|_| has_bits) {
            self.add_bits(plan, rows, first / TILE, first - columns.start)?;
        }
        let mut done = 0;
        for (local, row) in rows.clone().enumerate() {
            let end = if self.half { columns.end.min(row).max(columns.start) } else { columns.end };
            let Space { sums, stride, visits, ends, .. } = &mut self.space;
            let (sums, later) = sums[local * *stride..].split_at_mut(*stride);
            let sums = &mut sums[..end - columns.start];
            if has_bits {
                (0..sums.len()).step_by(STRIP).for_each(|at| simd::prefetch(later, at));
            } else {
                sums.fill(0);
            }
            while done < ends[local] {
                let count = VISITS.min(ends[local] - done);
                let (layout, visits) = (self.layout, &mut visits[done..]);
                simd::vectorised(
                    #[inline(always)]
                    || match layout.term.integer() {
                        Some(IntegerTerm::Min) => {
                            add_lists(layout, visits, count, columns.start, sums, u32::min)
                        }
                        _ => add_lists(layout, visits, count, columns.start, sums, |a, b| a * b),
                    },
                );
                done += count;
                if count == VISITS {
                    self.job.check()?;
                }
            }
            let sums = &self.space.sums[local * self.space.stride..][..end - columns.start];
            self.put_row(row, &columns, sums)?;
            if columns.len() > TILE {
                self.job.check()?;
            }
        }
        if self.half {
            self.mirror(rows, &columns)?;
        }
        self.job.advance((rows.len() * columns.len()) as u64)
    }

    /// Overwrites the sums from `at` on with those of one tile's bit columns.
    fn add_bits(&mut self, plan: &Plan, rows: &Range<usize>, tile: usize, at: usize) -> Result<()> {
        let Space { sums, stride, planes, height, .. } = &mut self.space;
        let depth = (*height).max(plan.shifts + 3);
        planes.clear();
        memory::reserve(planes, rows.len() * depth)?;
        planes.resize(rows.len() * depth, Bits::ZERO);
        for block in &plan.blocks {
            let own = rows.start.max(block.rows.start)..rows.end.min(block.rows.end);
            if own.is_empty() {
                continue;
            }
            simd::with_adder(OneBlock {
                layout: self.layout,
                block,
                tile,
                planes: &mut planes[(own.start - rows.start) * depth..],
                rows: own,
                shifts: plan.shifts,
                height: *height,
                depth,
            });
            if rows.len() > SHORT_PANEL {
                self.job.check()?;
            }
        }
        simd::vectorised(
            #[inline(always)]
            || {
                for (local, planes) in planes.chunks(depth).enumerate() {
                    let next = (local + 2) * *stride + at;
                    (0..TILE).step_by(STRIP).for_each(|cell| simd::prefetch(sums, next + cell));
                    bits::read(&planes[..*height], &mut sums[local * *stride..][at..*stride]);
                }
            },
        );
        self.job.check()
    }

    fn put(&self, row: usize, first: usize, sums: &[u16]) -> Result<()> {
        self.sink.put_sums(&Sums { row, first, sums, scaling: self.scaling })
    }

    /// `sums` may end at the diagonal, whose value is known.
    fn put_row(&self, row: usize, columns: &Range<usize>, sums: &[u16]) -> Result<()> {
        if !(self.gram.square && columns.contains(&row)) {
            return self.put(row, columns.start, sums);
        }
        let (left, right) = sums.split_at(row - columns.start);
        self.put(row, columns.start, left)?;
        self.sink.put(&Tile::new(row..row + 1, row..row + 1, &[self.gram.finish.diagonal(row)]))?;
        self.put(row, row + 1, right.get(1..).unwrap_or_default())
    }

    fn mirror(&mut self, rows: &Range<usize>, columns: &Range<usize>) -> Result<()> {
        let height = rows.len().next_multiple_of(8);
        let strips = columns.len().div_ceil(STRIP);
        self.space.strip.resize(STRIP * height, 0);
        // Tasks start at different strips, or they would queue for the same fresh pages.
        let start = ((rows.start as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize;
        for strip in 0..strips {
            let at = (start + strip) % strips * STRIP;
            let Space { sums, stride, strip: target, .. } = &mut self.space;
            simd::vectorised(
                #[inline(always)]
                || transpose(&sums[at..], *stride, target),
            );
            let mirrored = (columns.start + at..columns.end).zip(self.space.strip.chunks(height));
            for (row, sums) in mirrored {
                let first = rows.start.max(row + 1);
                self.put(row, first, &sums[first - rows.start..rows.len()])?;
            }
            if strip % 16 == 15 {
                self.job.check()?;
            }
        }
        Ok(())
    }
}

/// Adding one block of a tile to the counters of some rows.
struct OneBlock<'a> {
    layout: &'a Layout,
    block: &'a Block,
    tile: usize,
    planes: &'a mut [Bits],
    rows: Range<usize>,
    shifts: usize,
    height: usize,
    depth: usize,
}

impl Adding for OneBlock<'_> {
    #[inline(always)]
    fn run(self, adder: impl Adder) {
        let Self { layout, block, shifts, .. } = self;
        let words = layout.block_words(self.tile, block.number);
        // The next block, or the next tile's first, is fetched while this one is added.
        let size = layout.block.min(layout.bit_columns - block.number * layout.block);
        let mut next = 8 * size;
        let end = next + if self.rows.len() > SHORT_PANEL { 8 * layout.block } else { 0 };
        let is_cold = end == next && layout.bit_bytes() > CACHED_BYTES;
        // With AVX-512, asking for a column early would take as long as adding it.
        let asks_early = simd::level() < simd::Level::Avx512;
        for (row, planes) in self.rows.zip(self.planes.chunks_mut(self.depth)) {
            for shift in 0..shifts {
                let chosen = block.columns(row, shift, shifts);
                if is_cold {
                    // A few rows want only their own columns, here those of the next tile.
                    let tile = 8 * layout.bit_columns;
                    chosen
                        .iter()
                        .for_each(|&word| simd::prefetch_far(words, tile + usize::from(word)));
                }
                if !chosen.is_empty() {
                    let mut ahead =
                        block.columns_from(row, shift, shifts).as_chunks::<16>().0.iter().skip(1);
                    bits::add_words(
                        adder,
                        &mut planes[shift..self.height.max(shift + 4)],
                        words,
                        chosen,
                        #[inline(always)]
                        || {
                            if asks_early && let Some(ahead) = ahead.next() {
                                ahead.iter().for_each(|&word| simd::prefetch(words, word.into()));
                            }
                            if next < end {
                                simd::prefetch_far(words, next);
                                simd::prefetch_far(words, next + 8);
                                next += 16;
                            }
                        },
                    );
                }
            }
        }
    }
}

/// Fills `strip` with the first [`STRIP`] columns of `sums`, one after another.
#[inline(always)]
fn transpose(sums: &[u16], stride: usize, strip: &mut [u16]) {
    let height = strip.len() / STRIP;
    for top in (0..height).step_by(8) {
        let rows: [&[[u16; 8]]; 8] = std::array::from_fn(|row| {
            simd::prefetch(sums, (top + row + 24) * stride);
            sums[(top + row) * stride..][..STRIP].as_chunks().0
        });
        for (group, columns) in strip.chunks_exact_mut(8 * height).take(STRIP / 8).enumerate() {
            let block = simd::transposed(std::array::from_fn(|row| rows[row][group]));
            for (column, cells) in block.iter().enumerate() {
                columns[column * height + top..][..8].copy_from_slice(cells);
            }
        }
    }
}

/// Adds the first `count` visits to the sums of the strings from `first` on, and moves them on.
#[inline(always)]
fn add_lists(
    layout: &Layout,
    visits: &mut [Visit],
    count: usize,
    first: usize,
    sums: &mut [u16],
    term: impl Fn(u32, u32) -> u32,
) {
    layout.packing.add(
        &layout.packed,
        (visits, count),
        (first, sums),
        term,
        // Only minima have dense columns here.
        #[inline(always)]
        |visit, sums| {
            let counts = layout.counts(visit.start, first);
            sums.iter_mut().zip(counts).for_each(|(sum, &count)| *sum += visit.count.min(count));
        },
    );
}

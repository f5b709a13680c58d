use std::cmp::Ordering;
use std::sync::Mutex;

use super::{BAND, Scaling, Sink, Sums, Tile, bands};
use crate::symbols::offsets_of;
use crate::{Job, Result, memory, simd};

/// Which cells of a row to keep.
#[derive(Debug, Clone, Copy)]
pub enum Keep {
    /// The best so many, ties going to the lower column.
    Best(usize),
    /// Those at least as good as this.
    Within(f64),
}

/// Keeps the best cells of each row, in memory that follows the answer.
pub struct Selection {
    keep: Keep,
    /// 1 if large values are good and -1 if small ones are. A score is a value times this.
    sign: f64,
    skip_diagonal: bool,
    single_precision: bool,
    bands: Vec<Mutex<Band>>,
}

/// The kept cells as compressed sparse rows: best first for [`Keep::Best`], else by column.
#[derive(Debug, PartialEq)]
pub struct Selected {
    pub offsets: Vec<usize>,
    pub columns: Vec<i64>,
    pub values: Vec<f64>,
}

struct Band {
    /// No score below a row's bar can be kept.
    bars: [f64; BAND],
    kept: Vec<Vec<Candidate>>,
}

/// The best cells of one row so far, for a producer that has the row to itself.
pub(crate) struct Shortlist {
    bar: f64,
    kept: Vec<Candidate>,
}

impl Shortlist {
    /// No value of a kernel below this can still be kept.
    pub fn bar(&self) -> f64 {
        self.bar
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Candidate {
    score: f64,
    column: u32,
}

fn best_first(a: &Candidate, b: &Candidate) -> Ordering {
    { b.score }.total_cmp(&{ a.score }).then(a.column.cmp(&b.column))
}

impl Selection {
    /// With `single_precision`, values are ranked as a float32 matrix would hold them.
    pub fn new(
        rows: usize,
        keep: Keep,
        largest: bool,
        skip_diagonal: bool,
        single_precision: bool,
    ) -> Result<Self> {
        let sign = if largest { 1.0 } else { -1.0 };
        memory::ensure_room(rows * size_of::<Vec<Candidate>>())?;
        let mut selection = Self { keep, sign, skip_diagonal, single_precision, bands: Vec::new() };
        let bar = selection.shortlist().bar;
        let band = |(_, rows): (_, std::ops::Range<usize>)| {
            Mutex::new(Band { bars: [bar; BAND], kept: vec![Vec::new(); rows.len()] })
        };
        selection.bands = bands(&(0..rows)).map(band).collect();
        Ok(selection)
    }

    pub(crate) fn shortlist(&self) -> Shortlist {
        let bar = match self.keep {
            Keep::Best(_) => f64::NEG_INFINITY,
            Keep::Within(threshold) => self.bar_for(self.score(threshold)),
        };
        Shortlist { bar, kept: Vec::new() }
    }

    pub(crate) fn reset(&self, list: &mut Shortlist) {
        list.bar = self.shortlist().bar;
        list.kept.clear();
    }

    #[inline(always)]
    pub(crate) fn consider(
        &self,
        list: &mut Shortlist,
        row: usize,
        column: usize,
        value: f64,
    ) -> Result<()> {
        match value * self.sign >= list.bar {
            true => self.offer_to(&mut list.bar, &mut list.kept, row, column, value),
            false => Ok(()),
        }
    }

    /// Takes all that `row` will get.
    pub(crate) fn put_shortlist(&self, row: usize, list: &Shortlist) -> Result<()> {
        if !list.kept.is_empty() {
            let kept = memory::collect(list.kept.iter().copied())?;
            self.bands[row / BAND].lock().unwrap().kept[row % BAND] = kept;
        }
        Ok(())
    }

    pub fn keep(&self) -> Keep {
        self.keep
    }

    /// No value of a kernel below this can still be kept in `row`.
    pub fn bar(&self, row: usize) -> f64 {
        self.bands[row / BAND].lock().unwrap().bars[row % BAND]
    }

    pub fn could_keep(&self, row: usize, value: f64) -> bool {
        value * self.sign >= self.bar(row)
    }

    fn score(&self, value: f64) -> f64 {
        let rounded = if self.single_precision { f64::from(value as f32) } else { value };
        // Adding zero makes -0 and 0 one score.
        rounded * self.sign + 0.0
    }

    /// A bar below every value that rounds to `score`.
    fn bar_for(&self, score: f64) -> f64 {
        if self.single_precision { f64::from((score as f32).next_down()) } else { score }
    }

    fn offer(&self, band: &mut Band, row: usize, column: usize, value: f64) -> Result<()> {
        self.offer_to(&mut band.bars[row % BAND], &mut band.kept[row % BAND], row, column, value)
    }

    fn offer_to(
        &self,
        bar: &mut f64,
        kept: &mut Vec<Candidate>,
        row: usize,
        column: usize,
        value: f64,
    ) -> Result<()> {
        if self.skip_diagonal && row == column {
            return Ok(());
        }
        let candidate = Candidate { score: self.score(value), column: column as u32 };
        match self.keep {
            Keep::Within(threshold) if candidate.score < self.score(threshold) => {}
            Keep::Within(_) => memory::push(kept, candidate)?,
            Keep::Best(k) => {
                if kept.len() < k {
                    let missing = k - kept.len();
                    memory::reserve(kept, missing)?;
                    kept.push(candidate);
                    if missing > 1 {
                        return Ok(());
                    }
                    // Worst first is a valid heap with the worst on top.
                    kept.sort_unstable_by(|a, b| best_first(b, a));
                } else if is_worse(&kept[0], &candidate) {
                    replace_worst(kept, candidate);
                }
                *bar = self.bar_for(kept[0].score);
            }
        }
        Ok(())
    }

    /// Takes some cells of one row. A producer may leave out those that could not be kept.
    pub fn put_cells(&self, row: usize, cells: impl Iterator<Item = (usize, f64)>) -> Result<()> {
        let mut band = self.bands[row / BAND].lock().unwrap();
        for (column, value) in cells {
            if value * self.sign >= band.bars[row % BAND] {
                self.offer(&mut band, row, column, value)?;
            }
        }
        Ok(())
    }

    /// Empties the sink.
    pub fn take(&self, job: &Job) -> Result<Selected> {
        let rows: Vec<_> =
            self.bands.iter().map(|band| std::mem::take(&mut band.lock().unwrap().kept)).collect();
        let offsets = offsets_of(rows.iter().flatten().map(Vec::len))?;
        let total = offsets[offsets.len() - 1];
        let (mut columns, mut values) = (memory::zeroed(total)?, memory::zeroed(total)?);
        let sizes: Vec<usize> = rows.iter().map(|band| band.iter().map(Vec::len).sum()).collect();
        let targets = memory::carve(&mut columns, sizes.clone())
            .into_iter()
            .zip(memory::carve(&mut values, sizes));
        job.map(rows.into_iter().zip(targets), |(band, (columns, values))| {
            let mut targets = columns.iter_mut().zip(values);
            for mut kept in band {
                match self.keep {
                    Keep::Best(_) => kept.sort_unstable_by(best_first),
                    Keep::Within(_) => kept.sort_unstable_by_key(|candidate| candidate.column),
                }
                for (candidate, (column, value)) in kept.iter().zip(&mut targets) {
                    (*column, *value) =
                        (candidate.column.into(), candidate.score * self.sign + 0.0);
                }
            }
            Ok(())
        })?;
        Ok(Selected { offsets, columns, values })
    }
}

/// [`best_first`] without a branch. No score is NaN or -0.
#[inline(always)]
fn is_worse(a: &Candidate, b: &Candidate) -> bool {
    (a.score < b.score) | (a.score == b.score) & (a.column > b.column)
}

const LONGEST_IN_ORDER: usize = 32;

fn replace_worst(heap: &mut [Candidate], candidate: Candidate) {
    let mut hole = 0;
    // A short heap is quicker kept in order, which also spares sorting it in the end.
    if heap.len() <= LONGEST_IN_ORDER {
        while hole + 1 < heap.len() && is_worse(&heap[hole + 1], &candidate) {
            heap[hole] = heap[hole + 1];
            hole += 1;
        }
        heap[hole] = candidate;
        return;
    }
    while 2 * hole + 1 < heap.len() {
        let left = 2 * hole + 1;
        let right = (left + 1).min(heap.len() - 1);
        let worse = left + usize::from(is_worse(&heap[right], &heap[left]));
        if is_worse(&candidate, &heap[worse]) {
            break;
        }
        heap[hole] = heap[worse];
        hole = worse;
    }
    heap[hole] = candidate;
}

/// Cells are tested against the bar in groups of this many, and nearly all groups fail.
const GROUP: usize = 16;

/// How many of the first `sums`, times their `factors`, are below `least`. It counts in whole groups.
#[inline(always)]
fn hopeless(sums: &[u16], factors: Option<&[f32]>, least: f32) -> usize {
    let (groups, mut skipped) = (sums.as_chunks::<{ 2 * GROUP }>().0, 0);
    for (at, group) in groups.iter().enumerate() {
        let mut are_below = true;
        match factors {
            Some(factors) => {
                let factors = &factors.as_chunks::<{ 2 * GROUP }>().0[at];
                for lane in 0..2 * GROUP {
                    are_below &= f32::from(group[lane]) * factors[lane] < least;
                }
            }
            None => are_below = f32::from(group.iter().fold(0, |most, &sum| sum.max(most))) < least,
        }
        if !are_below {
            break;
        }
        skipped += 2 * GROUP;
    }
    skipped
}

impl Sink for Selection {
    fn put(&self, tile: &Tile) -> Result<()> {
        for (band, rows) in bands(&tile.rows) {
            let band = &mut *self.bands[band].lock().unwrap();
            simd::vectorised(
                #[inline(always)]
                || {
                    for row in rows {
                        let starts = tile.columns.clone().step_by(GROUP);
                        for (start, group) in starts.zip(tile.row(row).chunks(GROUP)) {
                            let bar = band.bars[row % BAND];
                            if let Some(whole) = group.first_chunk::<GROUP>()
                                && !whole.iter().fold(false, |any, v| any | (v * self.sign >= bar))
                            {
                                continue;
                            }
                            for (column, &value) in (start..).zip(group) {
                                if value * self.sign >= bar {
                                    self.offer(band, row, column, value)?;
                                }
                            }
                        }
                    }
                    Ok(())
                },
            )?;
        }
        Ok(())
    }

    /// Only the few sums that could reach the bar become values.
    fn put_sums(&self, &Sums { row, first, sums, scaling }: &Sums) -> Result<()> {
        let Scaling { weight, normalization, rows, columns, factors } = scaling;
        let (band, own) = (&mut *self.bands[row / BAND].lock().unwrap(), rows.get(row).copied());
        let least = |bar: f64| match self.sign > 0.0 {
            true => {
                (normalization.least_product(bar, own.unwrap_or(0.0)) / weight) as f32
                    * (1.0 - 1e-5)
            }
            false => 0.0,
        };
        let mut done = 0;
        loop {
            let least = least(band.bars[row % BAND]);
            let factors = own.map(|_| &factors[first + done..]);
            done += simd::vectorised(
                #[inline(always)]
                || hopeless(&sums[done..], factors, least),
            );
            if done == sums.len() {
                return Ok(());
            }
            let end = sums.len().min(done + 2 * GROUP);
            for (column, &sum) in (first + done..).zip(&sums[done..end]) {
                if f32::from(sum) * own.map_or(1.0, |_| scaling.factors[column]) < least {
                    continue;
                }
                let value = weight * f64::from(sum);
                let value =
                    own.map_or(value, |own| normalization.apply(value, own, columns[column]));
                if value * self.sign >= band.bars[row % BAND] {
                    self.offer(band, row, column, value)?;
                }
            }
            done = end;
        }
    }

    fn put_mirrored(&self, tile: &Tile) -> Result<()> {
        for (band, columns) in bands(&tile.columns) {
            let band = &mut *self.bands[band].lock().unwrap();
            let first = columns.start % BAND;
            simd::vectorised(
                #[inline(always)]
                || {
                    for row in tile.rows.clone() {
                        let values =
                            &tile.row(row)[columns.start - tile.columns.start..][..columns.len()];
                        let cells = values.iter().zip(&band.bars[first..]);
                        if !cells.fold(false, |any, (v, &bar)| any | (v * self.sign >= bar)) {
                            continue;
                        }
                        for (column, &value) in columns.clone().zip(values) {
                            if value * self.sign >= band.bars[column % BAND] {
                                self.offer(band, column, row, value)?;
                            }
                        }
                    }
                    Ok(())
                },
            )?;
        }
        Ok(())
    }

    fn selection(&self) -> Option<&Selection> {
        Some(self)
    }
}

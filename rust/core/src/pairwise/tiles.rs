//! Cutting a matrix into tiles for measures that compute it pair by pair.

use std::ops::Range;

use crate::sink::{Dense, Sink, Tile};
use crate::suffix::LANES;
use crate::{Job, Measure, Result, Strings, memory, split_evenly};

/// The symbols that one tile should read, if its strings are short enough.
const TILE_WORK: usize = 1 << 18;

pub(crate) struct Tiling {
    pub rows: Range<usize>,
    pub columns: usize,
    pub height: usize,
    pub width: usize,
    /// Compute the upper half and mirror it. The tiles must then be square.
    pub mirrored: bool,
    /// Stay on the calling thread.
    pub serial: bool,
}

impl Tiling {
    /// Square tiles, for pairs that each read about `work` symbols, with sides of `least` or more.
    pub fn square(
        rows: Range<usize>,
        columns: usize,
        work: usize,
        least: usize,
        job: &Job,
    ) -> Self {
        let longer = rows.len().max(columns);
        let mut side = (TILE_WORK / work.max(1)).isqrt().clamp(least, 64);
        if rows.len().saturating_mul(columns).saturating_mul(work) > TILE_WORK / 8 {
            side = side.min(longer.div_ceil(job.threads()));
        }
        let side = evened(longer, side);
        Self { rows, columns, height: side, width: side, mirrored: false, serial: false }
    }

    /// Tiles for walking each row, of about `length` symbols, through several columns at once.
    pub fn for_walks(rows: Range<usize>, columns: usize, length: usize) -> Self {
        let pairs = TILE_WORK / length.max(1);
        let height = (pairs / LANES).clamp(1, 64).min(rows.len().max(1));
        let width = evened(columns, (pairs / height / LANES).clamp(1, 16) * LANES);
        Self { rows, columns, height, width, mirrored: false, serial: false }
    }

    /// Gives `sink` every cell. `compute` fills the values of some rows and columns, row by row.
    pub fn fill<S>(
        &self,
        sink: &dyn Sink,
        job: &Job,
        scratch: impl Fn() -> S + Sync,
        compute: impl Fn(&mut S, Range<usize>, Range<usize>, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<()> {
        let (down, across) =
            (self.rows.len().div_ceil(self.height), self.columns.div_ceil(self.width));
        job.begin("pairs", self.rows.len() as u64 * self.columns as u64);
        let tile = |scratch: &mut S, tile: usize| {
            let top = self.rows.start + tile % down * self.height;
            let left = tile / down * self.width;
            if self.mirrored && top > left {
                return Ok(());
            }
            let rows = top..self.rows.end.min(top + self.height);
            let columns = left..self.columns.min(left + self.width);
            let mut values = vec![0.0; rows.len() * columns.len()];
            compute(scratch, rows.clone(), columns.clone(), &mut values)?;
            let tile = Tile::new(rows, columns, &values);
            if self.mirrored && top < left {
                sink.put_mirrored(&tile)?;
                job.advance(values.len() as u64)?;
            }
            sink.put(&tile)?;
            job.advance(values.len() as u64)
        };
        // The job keeps a word for each task, so a vast matrix has several tiles in each.
        let tiles = down * across;
        let batch = if self.serial { tiles.max(1) } else { tiles / (1 << 20) + 1 };
        job.map_with((0..tiles).step_by(batch), scratch, |scratch, first| {
            (first..tiles.min(first + batch)).try_for_each(|number| tile(scratch, number))
        })?;
        Ok(())
    }
}

/// The smallest size that cuts `count` into no more pieces than `size` does.
fn evened(count: usize, size: usize) -> usize {
    count.max(1).div_ceil(count.max(1).div_ceil(size))
}

/// The mean length of the strings with these offsets.
pub(crate) fn mean_length(offsets: &[usize]) -> usize {
    (offsets[offsets.len() - 1] - offsets[0]) / (offsets.len() - 1).max(1)
}

/// [`Measure::pair`] as a matrix of one cell.
pub(crate) fn pair(measure: &dyn Measure, strings: &Strings, job: &Job) -> Result<f64> {
    only_cell(measure, Some(&strings.slice(0..1)?), &strings.slice(1..2)?, job)
}

/// [`Measure::diag`] as a matrix of one cell for each string.
pub(crate) fn diag(
    measure: &dyn Measure,
    strings: &Strings,
    serial: bool,
    job: &Job,
) -> Result<Vec<f64>> {
    let runs =
        split_evenly(strings.offsets(), if serial { 1 } else { 32 * job.threads() }, 1 << 12);
    let mut values = memory::zeroed(strings.len())?;
    job.begin("diagonal", strings.len() as u64);
    let parts = memory::carve(&mut values, runs.iter().map(Range::len));
    job.map(runs.into_iter().zip(parts), |(run, values)| {
        for (string, value) in run.zip(values) {
            *value = only_cell(measure, None, &strings.slice(string..string + 1)?, job)?;
            job.check()?;
        }
        Ok(())
    })?;
    Ok(values)
}

fn only_cell(
    measure: &dyn Measure,
    row: Option<&Strings>,
    column: &Strings,
    job: &Job,
) -> Result<f64> {
    let mut cell = [0.0];
    measure.index(column, job)?.fill(row, &Dense::new(&mut cell, 1), job)?;
    Ok(cell[0])
}

//! What a kernel must supply to become a measure.

use super::sequences::{Need, PADDING};
use crate::features::patterns::Source;
use crate::symbols::other_strand;
use crate::{Job, Result, memory};

/// A string's codes. See [`Sequences`](super::sequences::Sequences).
pub type Codes<'a> = &'a [u32];

/// Some strings, as far as a cost depends on them.
#[derive(Clone, Copy)]
pub struct Size {
    pub strings: f64,
    pub mean_length: f64,
}

impl Size {
    pub fn of<'a>(strings: impl ExactSizeIterator<Item = Codes<'a>>) -> Self {
        let count = strings.len() as f64;
        let total: usize = strings.map(<[u32]>::len).sum();
        Self { strings: count, mean_length: total as f64 / count.max(1.0) }
    }
}

/// A rectangle of the matrix, as far as its cost depends on it.
#[derive(Clone, Copy)]
pub struct Shape {
    /// None if the rows are the columns.
    pub rows: Option<Size>,
    pub columns: Size,
    pub symbols: u32,
    pub both_strands: bool,
}

impl Shape {
    pub fn strands(&self) -> f64 {
        f64::from(1 + u8::from(self.both_strands))
    }

    /// The cells to compute.
    pub fn pairs(&self) -> f64 {
        self.columns.strings * self.rows.map_or((self.columns.strings + 1.0) / 2.0, |r| r.strings)
    }
}

/// A symmetric function of two strings that does not change when both are reversed, unless it
/// refuses to read both strands. Costs are rough nanoseconds on one core.
pub trait Kernel: Send + Sync {
    /// The most columns that [`block`](Self::block) takes.
    fn lanes(&self) -> usize;

    /// Writes the value of each row with each column over zeros, row by row. No value depends on
    /// the other strings.
    fn block(&self, rows: &[Codes], columns: &[Codes], values: &mut [f64], job: &Job)
    -> Result<()>;

    /// The same, adding the value of each row's reverse complement.
    fn block_of_both_strands(
        &self,
        rows: &[Codes],
        columns: &[Codes],
        values: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let reversed = rows.iter().map(|row| other_strand(row)).collect::<Result<Vec<_>>>()?;
        let mut others = values.to_vec();
        self.block(rows, columns, values, job)?;
        self.block(&Vec::from_iter(reversed.iter().map(Vec::as_slice)), columns, &mut others, job)?;
        values.iter_mut().zip(others).for_each(|(value, other)| *value += other);
        Ok(())
    }

    /// The cost of a pair of these lengths when every lane is in use.
    fn cost(&self, row: f64, column: f64) -> f64;

    /// How many times as much a pair costs that has no other beside it.
    fn cost_alone(&self) -> f64;

    /// The temporary bytes that each lane takes, where that can be far more than the strings do.
    fn lane_bytes(&self, _row: usize, _column: usize) -> usize {
        0
    }

    /// What a string must have for any value but 0.
    fn need(&self) -> Need;

    fn is_psd(&self) -> bool {
        true
    }

    /// The cost of [`shortcut`](Self::shortcut), if the kernel has one.
    fn shortcut_cost(&self, _shape: Shape) -> Option<f64> {
        None
    }

    /// The values of the first `rows` of `source` with the rest, or with `rows` 0 of all with all,
    /// by a route that does not go pair by pair.
    fn shortcut(&self, _source: Source, _rows: usize, _job: &Job) -> Result<Vec<f64>> {
        unreachable!("a kernel with the cost of a shortcut has one")
    }
}

/// The codes of the columns at each position, with [`PADDING`] past their ends and in spare lanes.
pub fn transposed<const LANES: usize>(columns: &[Codes]) -> Result<Vec<[u32; LANES]>> {
    let longest = columns.iter().map(|column| column.len()).max().unwrap_or(0);
    let mut positions = memory::filled(longest, [PADDING; LANES])?;
    for (lane, column) in columns.iter().enumerate() {
        positions.iter_mut().zip(*column).for_each(|(codes, &code)| codes[lane] = code);
    }
    Ok(positions)
}

/// Checks for cancellation once in so many steps, since a check reads the clock.
pub struct Pace<'a> {
    job: &'a Job,
    steps: usize,
}

impl<'a> Pace<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, steps: 0 }
    }

    #[inline(always)]
    pub fn step(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps < 1 << 16 {
            return Ok(());
        }
        self.steps = 0;
        self.job.check()
    }
}

//! The weighted degree kernel with shifts (Rätsch et al., 2005), one lane a column.
//!
//! Along a diagonal, the n-grams that end at a cell are the last 1, 2, ... symbols of the current
//! run of matches. Their weights n, n - 1, ... are kept as a running sum of integers.

use super::kernel::{Codes, Kernel, Pace, transposed};
use super::sequences::{Need, sought};
use crate::symbols::Unit;
use crate::{Error, Job, Result, message, setting, simd};

const LANES: usize = 64;
/// The weights of one cell then fit 31 bits.
const MAX_N: usize = 65_535;

#[derive(Debug, Clone, Copy)]
pub struct WeightedDegree {
    pub n: usize,
    pub shift: usize,
}

impl WeightedDegree {
    pub(super) fn check(&self, unit: Unit) -> Result<()> {
        if !(1..=MAX_N).contains(&self.n) {
            return Err(Error::Invalid(message![
                setting("n", self.n),
                format!(" must be from 1 to {MAX_N}.")
            ]));
        }
        if unit == Unit::DnaCanonical {
            return Err(Error::Invalid(message![
                setting("unit", "dna-canonical"),
                " reads both strands, but WeightedDegree compares positions, which only one \
                 strand keeps. Use ",
                setting("unit", "dna"),
                "."
            ]));
        }
        Ok(())
    }

    /// The sum of the weights of all lengths.
    fn full_weight(&self) -> u32 {
        (self.n * (self.n + 1) / 2) as u32
    }

    /// Adds the weights of the n-grams that `row` and each lane have at the same positions.
    #[inline(always)]
    fn add_diagonal<const L: usize>(&self, row: Codes, codes: &[[u32; L]], totals: &mut [u64; L]) {
        let (n, safe) = (self.n as u32, (u32::MAX / self.full_weight()) as usize);
        let (mut run, mut next) = ([0u32; L], [n; L]);
        for (row, codes) in row.chunks(safe).zip(codes.chunks(safe)) {
            let mut sums = [0u32; L];
            for (&symbol, &codes) in row.iter().zip(codes) {
                for lane in 0..L {
                    let matches = codes[lane] == sought(symbol);
                    run[lane] = if matches { run[lane].wrapping_add(next[lane]) } else { 0 };
                    next[lane] = if matches { next[lane].saturating_sub(1) } else { n };
                    sums[lane] = sums[lane].wrapping_add(run[lane]);
                }
            }
            totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += u64::from(sum));
        }
    }

    fn block_of<const L: usize>(
        &self,
        rows: &[Codes],
        columns: &[Codes],
        values: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let (codes, mut pace) = (transposed::<L>(columns)?, Pace::new(job));
        simd::vectorised(
            #[inline(always)]
            || {
                for (row, values) in rows.iter().zip(values.chunks_mut(columns.len())) {
                    let mut sums = [0.0; L];
                    for shift in 0..=self.shift.min(row.len().max(codes.len())) {
                        let mut totals = [0; L];
                        let later_row = (row.get(shift..).unwrap_or_default(), &codes[..]);
                        let later_column = (*row, codes.get(shift..).unwrap_or_default());
                        for &(row, codes) in &[later_row, later_column][..1 + shift.min(1)] {
                            self.add_diagonal(row, codes, &mut totals);
                        }
                        let weight = if shift == 0 { 1.0 } else { 0.5 / (shift + 1) as f64 };
                        sums.iter_mut()
                            .zip(totals)
                            .for_each(|(sum, total)| *sum += weight * total as f64);
                        pace.step(1 + row.len().min(codes.len()))?;
                    }
                    let full = f64::from(self.full_weight());
                    values.iter_mut().zip(sums).for_each(|(value, sum)| *value = sum / full);
                }
                Ok(())
            },
        )
    }
}

impl Kernel for WeightedDegree {
    fn lanes(&self) -> usize {
        LANES
    }

    fn block(
        &self,
        rows: &[Codes],
        columns: &[Codes],
        values: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        match columns.len() {
            1 => self.block_of::<1>(rows, columns, values, job),
            2..=16 => self.block_of::<16>(rows, columns, values, job),
            _ => self.block_of::<LANES>(rows, columns, values, job),
        }
    }

    fn cost(&self, row: f64, column: f64) -> f64 {
        0.1 * row.min(column) * (1.0 + 2.0 * self.shift as f64).min(row.max(column))
    }

    fn cost_alone(&self) -> f64 {
        12.0
    }

    fn need(&self) -> Need {
        Need { symbols: 1, in_a_row: false }
    }
}

//! The subsequence kernel (Lodhi et al., 2002), one lane a column.
//!
//! Level l holds, for each position of the column, the sum over the common subsequences of length
//! l that end by there and by the current row, each weighted by `gap_decay` to the number of symbols
//! skipped since its start. The factor for the matched symbols is the same for all, and comes last.

use super::kernel::{Codes, Kernel, Pace, transposed};
use super::numbers::{Line, Numbers, Plain};
use super::sequences::{Need, sought};
use crate::features::Orders;
use crate::{Error, Job, Result, memory, message, setting, simd};

/// Sums below this become 0 before they can become subnormal, which is a hundred times slower.
const NEGLIGIBLE: f64 = 1e-280;

#[derive(Debug, Clone, Copy)]
pub struct Subsequence {
    pub orders: Orders,
    pub gap_decay: f64,
}

impl Subsequence {
    pub(super) fn check(&self) -> Result<()> {
        let Self { orders, gap_decay } = *self;
        if orders.low == 0 || orders.low > orders.high {
            return Err(Error::Invalid(message![
                setting("n", orders),
                " must have 1 <= low <= high."
            ]));
        }
        if !(gap_decay > 0.0 && gap_decay <= 1.0) {
            let message =
                message![setting("gap_decay", gap_decay), " must be greater than 0 and at most 1."];
            return Err(Error::Invalid(message));
        }
        Ok(())
    }

    pub(super) fn scaled(self, normalize: bool) -> Levels {
        let Self { orders, gap_decay } = self;
        Levels {
            orders,
            gap_decay,
            // Normalising cancels the lowest order's weight, which might underflow.
            unweighted: if normalize { orders.low } else { 0 },
            sweep: (-25.0 / libm::log10(gap_decay)).abs().clamp(1.0, 1024.0) as usize,
        }
    }
}

pub struct Levels {
    orders: Orders,
    gap_decay: f64,
    /// The order whose weight is 1.
    unweighted: usize,
    /// The steps in which a sum cannot fall from [`NEGLIGIBLE`] to subnormal.
    sweep: usize,
}

#[inline(always)]
fn drop_negligible<const L: usize, A: Copy>(sums: &mut Plain<L, A>) {
    *sums = Plain::from_lanes(|lane| if sums.0[lane] < NEGLIGIBLE { 0.0 } else { sums.0[lane] });
}

impl Levels {
    /// Moves one level down a row, and adds the subsequences that end in that row to `total`.
    ///
    /// `shorter` is the level below at the row above, from one position to the left. The top level
    /// is only `SUMMED`, and one below the lowest order is only `KEPT`.
    #[inline(always)]
    fn step<const L: usize, A: Copy, const KEPT: bool, const SUMMED: bool>(
        &self,
        (symbol, codes): (u32, &[[u32; L]]),
        shorter: impl Fn(usize) -> Plain<L, A>,
        level: &mut [Plain<L, A>],
        total: &mut Plain<L, A>,
    ) {
        let (zero, decay) = (Plain::from_lanes(|_| 0.0), Plain::from_lanes(|_| self.gap_decay));
        let (mut in_row, mut sum) = (zero, *total);
        for start in (0..codes.len()).step_by(self.sweep) {
            for (at, codes) in (start..).zip(&codes[start..codes.len().min(start + self.sweep)]) {
                let ending = shorter(at).where_found(symbol, codes, zero);
                if SUMMED {
                    sum = sum.plus(ending);
                }
                if KEPT {
                    in_row = decay.times(in_row).plus(ending);
                    level[at + 1] = decay.times(level[at + 1]).plus(in_row);
                }
            }
            drop_negligible(&mut in_row);
        }
        *total = sum;
    }

    /// Adds the subsequences of each length to `totals`. `levels` has all lengths but the last.
    #[inline(always)]
    fn walk<const L: usize, A: Copy>(
        &self,
        row: Codes,
        codes: &[[u32; L]],
        levels: &mut [Plain<L, A>],
        totals: &mut [Plain<L, A>],
        pace: &mut Pace,
    ) -> Result<()> {
        let (top, stride, ones) = (totals.len(), codes.len() + 1, Plain::from_lanes(|_| 1.0));
        for (at, &symbol) in row.iter().enumerate() {
            let cells = (sought(symbol), codes);
            // Downwards, so that each level still finds the one below as it was a row ago.
            for length in (1..=top.min(at + 1)).rev() {
                let (below, level) = levels.split_at_mut((length - 1) * stride);
                let total = &mut totals[length - 1];
                if length == 1 {
                    match top {
                        1 => self.step::<L, A, false, true>(cells, |_| ones, level, total),
                        _ => self.step::<L, A, true, true>(cells, |_| ones, level, total),
                    }
                } else {
                    let below = &below[(length - 2) * stride..];
                    let shorter = |at: usize| below[at];
                    match (length < top, length >= self.orders.low) {
                        (false, _) => self.step::<L, A, false, true>(cells, shorter, level, total),
                        (true, false) => {
                            self.step::<L, A, true, false>(cells, shorter, level, total)
                        }
                        (true, true) => self.step::<L, A, true, true>(cells, shorter, level, total),
                    }
                }
                pace.step(stride)?;
            }
            if (at + 1).is_multiple_of(self.sweep) {
                for sums in &mut *levels {
                    drop_negligible(sums);
                }
            }
        }
        Ok(())
    }

    fn block_of<const L: usize, A: Copy>(
        &self,
        rows: &[Codes],
        columns: &[Codes],
        values: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let codes = transposed::<L>(columns)?;
        let (mut levels, mut pace) = (Vec::new(), Pace::new(job));
        let zero = Plain::<L, A>::from_lanes(|_| 0.0);
        let each_symbol = self.orders.decay * self.gap_decay * self.gap_decay;
        for (row, values) in rows.iter().zip(values.chunks_mut(columns.len())) {
            let top = self.orders.high.min(row.len()).min(codes.len());
            if top < self.orders.low {
                continue;
            }
            let cells = (top - 1) * (codes.len() + 1);
            levels.clear();
            memory::reserve(&mut levels, cells)?;
            levels.resize(cells, zero);
            let mut totals = memory::filled(top, zero)?;
            simd::vectorised(
                #[inline(always)]
                || self.walk(row, &codes, &mut levels, &mut totals, &mut pace),
            )?;
            for length in self.orders.low..=top {
                let weight = libm::pow(each_symbol, (length - self.unweighted) as f64);
                let found = values.iter_mut().zip(totals[length - 1].0);
                // A weight that overflows does no harm where there is nothing to weigh.
                found
                    .filter(|cell| cell.1 != 0.0)
                    .for_each(|(value, total)| *value += weight * total);
            }
        }
        Ok(())
    }
}

impl Kernel for Levels {
    fn lanes(&self) -> usize {
        // With narrower vectors, the sums of more lanes would not fit the registers.
        if simd::level() == simd::Level::Avx512 { 32 } else { 16 }
    }

    fn block(
        &self,
        rows: &[Codes],
        columns: &[Codes],
        values: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        match columns.len() {
            1 => self.block_of::<1, ()>(rows, columns, values, job),
            2..=8 => self.block_of::<8, Line>(rows, columns, values, job),
            ..=16 => self.block_of::<16, Line>(rows, columns, values, job),
            _ => self.block_of::<32, Line>(rows, columns, values, job),
        }
    }

    fn cost(&self, row: f64, column: f64) -> f64 {
        let top = row.min(column).min(self.orders.high as f64);
        if top < self.orders.low as f64 { 1.0 } else { 0.2 * row * column * top }
    }

    fn cost_alone(&self) -> f64 {
        12.0
    }

    fn lane_bytes(&self, row: usize, column: usize) -> usize {
        self.orders.high.min(row).min(column).saturating_mul(8 * column)
    }

    fn need(&self) -> Need {
        Need { symbols: self.orders.low, in_a_row: false }
    }
}

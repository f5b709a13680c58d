//! The inner loops over bit columns and dense columns.

use std::ops::Range;

use super::bits::{Bits, Counters, Digits, STEP, TILE};
use super::layout::{LANES, Layout};
use super::plan::{DenseVisit, Plans, RowPlan};
use super::term::{Mass, Term};
use crate::simd::{Adder, Adding};
use crate::{Job, Result, memory, simd};

/// The sums of a panel's groups of bit columns over a slab, in base 256.
///
/// A byte a cell is little enough to wait in the cache until its row is finished.
#[derive(Default)]
pub struct GroupSums {
    /// For each digit of each group, one for each tile.
    digits: Vec<Digits>,
    /// Whether each of `digits` was written. Most high digits are all zero and are not.
    written: Vec<bool>,
    tiles: usize,
    counters: Counters,
}

impl GroupSums {
    /// Goes tile by tile, so that the panel's rows share the tile's bit columns in the cache.
    pub fn compute(
        &mut self,
        layout: &Layout,
        plans: &Plans,
        columns: &Range<usize>,
        job: &Job,
    ) -> Result<()> {
        self.tiles = columns.len().div_ceil(TILE);
        let size = plans.digits * self.tiles;
        if self.digits.len() < size {
            self.digits = Vec::new();
            (self.digits, self.written) =
                (memory::zeroed(size + size / 4)?, memory::zeroed(size + size / 4)?);
        }
        self.written[..size].fill(false);
        for tile in (0..self.tiles).filter(|_| size > 0) {
            let bits = layout.tile(columns.start / TILE + tile);
            simd::with_adder(OneTile { sums: self, plans, bits, tile });
            job.check()?;
        }
        Ok(())
    }

    /// Overwrites `sums`, a row's sums over the start of the slab whose first string is `first`.
    #[inline(always)]
    pub fn write(
        &self,
        layout: &Layout,
        plans: &Plans,
        row: &RowPlan,
        first: usize,
        sums: &mut [f64],
    ) {
        for (tile, sums) in sums.chunks_mut(TILE).enumerate() {
            let mut fresh = true;
            for group in &plans.groups[row.groups.clone()] {
                let mut weight = group.weight / 256.0;
                for digit in 0..group.height.div_ceil(8) {
                    let at = (group.first_digit + digit) * self.tiles + tile;
                    weight *= 256.0;
                    if !self.written[at] {
                        continue;
                    }
                    let digits = self.digits[at].bytes();
                    match (&layout.term, group.counts) {
                        (Term::Entropy(entropy), Some((a, b))) => {
                            if fresh {
                                sums.fill(0.0);
                            }
                            let own = entropy.mass(a, &row.scale);
                            let masses = Mass::zip(layout.class_masses(b, first + tile * TILE));
                            entropy.each(
                                own,
                                masses.zip(sums.iter_mut().zip(digits)),
                                |term, (sum, &digit)| *sum += weight * f64::from(digit) * term,
                            );
                        }
                        _ if fresh => sums
                            .iter_mut()
                            .zip(digits)
                            .for_each(|(sum, &d)| *sum = weight * f64::from(d)),
                        _ => sums
                            .iter_mut()
                            .zip(digits)
                            .for_each(|(sum, &d)| *sum += weight * f64::from(d)),
                    }
                    fresh = false;
                }
            }
            if fresh {
                sums.fill(0.0);
            }
        }
    }
}

struct OneTile<'a> {
    sums: &'a mut GroupSums,
    plans: &'a Plans<'a>,
    bits: &'a [Bits],
    tile: usize,
}

impl Adding for OneTile<'_> {
    #[inline(always)]
    fn run(self, adder: impl Adder) {
        let Self { sums: GroupSums { digits, written, tiles, counters }, plans, bits, tile } = self;
        for group in &plans.groups {
            counters.clear(group.height);
            for run in &plans.runs[group.runs.clone()] {
                let chosen = &plans.bit_columns[run.bit_columns.clone()];
                let ahead = plans.bit_columns.get(run.bit_columns.start + 8 * STEP..);
                counters.add(adder, bits, chosen, ahead.unwrap_or_default(), run.shift);
            }
            for digit in 0..group.height.div_ceil(8) {
                let at = (group.first_digit + digit) * *tiles + tile;
                written[at] = counters.read(digit, &mut digits[at]);
            }
        }
    }
}

/// Adds dense columns to `sums`, a multiple of [`LANES`] strings from `first` on.
#[inline(always)]
pub fn add_dense(
    layout: &Layout,
    visits: &[DenseVisit],
    row: &RowPlan,
    first: usize,
    sums: &mut [f64],
) {
    for (first, sums) in (first..).step_by(2 * TILE).zip(sums.chunks_mut(2 * TILE)) {
        match &layout.term {
            Term::Min => add_minima(layout, visits, first, sums),
            Term::Product => add_products(layout, visits, first, sums, f64::from),
            Term::Separable { row, .. } => add_products(layout, visits, first, sums, |a| row.at(a)),
            Term::Entropy(entropy) => {
                for visit in visits {
                    let own = entropy.mass(visit.count, &row.scale);
                    let cells = Mass::zip(layout.masses(visit.column, first)).zip(sums.iter_mut());
                    entropy.each(own, cells, |term, sum| *sum += visit.weight * term);
                }
            }
        }
    }
}

/// Sums in 16 bits for as long as the row's counts, which bound the minima, add up to less.
#[inline(always)]
fn add_minima(layout: &Layout, mut visits: &[DenseVisit], first: usize, sums: &mut [f64]) {
    let narrow = |visit: &DenseVisit| u16::try_from(visit.count).unwrap_or(u16::MAX);
    while let [DenseVisit { weight, .. }, ..] = visits {
        let mut bound = Some(0u16);
        let fits = |visit: &&DenseVisit| {
            bound = bound.and_then(|bound| bound.checked_add(narrow(visit)));
            bound.is_some() && visit.weight == *weight
        };
        let batch;
        (batch, visits) = visits.split_at(visits.iter().take(256).take_while(fits).count());
        for (block, sums) in sums.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let mut totals = [0u16; LANES];
            for visit in batch {
                let (own, counts) =
                    (narrow(visit), &layout.counts(visit.column, first + block * LANES)[..LANES]);
                for lane in 0..LANES {
                    totals[lane] += own.min(counts[lane]);
                }
            }
            sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum += weight * f64::from(total));
        }
    }
}

#[inline(always)]
fn add_products(
    layout: &Layout,
    visits: &[DenseVisit],
    first: usize,
    sums: &mut [f64],
    own: impl Fn(u32) -> f64,
) {
    let operand =
        |visit: &DenseVisit| (visit.weight * own(visit.count), layout.values(visit.column, first));
    let (fours, others) = visits.as_chunks::<4>();
    for [a, b, c, d] in fours {
        let ((fa, a), (fb, b), (fc, c), (fd, d)) = (operand(a), operand(b), operand(c), operand(d));
        for ((((sum, a), b), c), d) in sums.iter_mut().zip(a).zip(b).zip(c).zip(d) {
            *sum += (fa * a + fb * b) + (fc * c + fd * d);
        }
    }
    for (factor, values) in others.iter().map(operand) {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
    }
}

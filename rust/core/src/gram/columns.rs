//! The inner loops over bit columns and dense columns: one row against one tile.

use super::bits::{Counters, TILE};
use super::layout::{LANES, Layout};
use super::plan::{DenseVisit, Plans, RowPlan};
use super::term::{Mass, Term};

/// Overwrites `sums`, a multiple of [`LANES`] strings from `first` on within one tile.
#[inline(always)]
pub fn sum_columns(
    layout: &Layout,
    plans: &Plans,
    row: &RowPlan,
    first: usize,
    counters: &mut Counters,
    sums: &mut [f64],
) {
    let mut fresh = true;
    for group in &plans.groups[row.groups.clone()] {
        counters.clear(group.height);
        for run in &plans.runs[group.runs.clone()] {
            counters.add(
                layout.tile(first / TILE),
                &plans.bit_columns[run.bit_columns.clone()],
                run.shift,
            );
        }
        counters.read(
            #[inline(always)]
            |digits, place| {
                let weight = group.weight * place;
                match (&layout.term, group.counts) {
                    (Term::Entropy(entropy), Some((a, b))) => {
                        if fresh {
                            sums.fill(0.0);
                        }
                        let (own, (values, logs)) =
                            (entropy.mass(a, &row.scale), layout.class_masses(b, first));
                        for (((sum, &digit), &value), &log) in
                            sums.iter_mut().zip(digits).zip(values).zip(logs)
                        {
                            *sum +=
                                weight * f64::from(digit) * entropy.of(own, Mass { value, log });
                        }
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
            },
        );
    }
    if fresh {
        sums.fill(0.0);
    }

    let visits = &plans.dense[row.dense.clone()];
    match &layout.term {
        _ if visits.is_empty() => {}
        Term::Min => add_minima(layout, visits, first, sums),
        Term::Product => add_products(layout, visits, first, sums, f64::from),
        Term::Separable { row, .. } => add_products(layout, visits, first, sums, |a| row.at(a)),
        Term::Entropy(entropy) => {
            for visit in visits {
                let (own, (values, logs)) =
                    (entropy.mass(visit.count, &row.scale), layout.masses(visit.column, first));
                for ((sum, &value), &log) in sums.iter_mut().zip(values).zip(logs) {
                    *sum += visit.weight * entropy.of(own, Mass { value, log });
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

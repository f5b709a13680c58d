//! The inner loops over posting lists: scattering terms into one row of sums.

use super::layout::Layout;
use super::plan::ListVisit;
use super::term::{Entropy, Mass, Scale, Term};
use crate::simd;

const BATCH: usize = 256;

/// Adds the entries of `visits` for strings `first..first + sums.len()`, and moves the visits on.
#[inline(always)]
pub fn add_lists(
    layout: &Layout,
    visits: &mut [ListVisit],
    scale: &Scale,
    first: usize,
    sums: &mut [f64],
) {
    match &layout.term {
        Term::Min => {
            scatter(visits, first, sums, |a, weight| move |b| weight * f64::from(a.min(b)))
        }
        Term::Product => scatter(visits, first, sums, |a, weight| {
            let factor = weight * f64::from(a);
            move |b| factor * f64::from(b)
        }),
        Term::Separable { row, column } => scatter(visits, first, sums, |a, weight| {
            let factor = weight * row.at(a);
            move |b| factor * column.at(b)
        }),
        Term::Entropy(entropy) => {
            for visits in visits.chunk_by_mut(|a, b| (a.count, a.weight) == (b.count, b.weight)) {
                add_entropies(layout, entropy, visits, scale, first, sums);
            }
        }
    }
}

#[inline(always)]
fn prefetch_ahead(visits: &[ListVisit], position: usize) {
    if let Some(ahead) = visits.get(position + 16) {
        for entry in [0, 8, 16, 24] {
            simd::prefetch(ahead.list, ahead.list.len().min(entry));
        }
    }
}

#[inline(always)]
fn scatter<F: Fn(u32) -> f64>(
    visits: &mut [ListVisit],
    first: usize,
    sums: &mut [f64],
    term_of: impl Fn(u32, f64) -> F,
) {
    for position in 0..visits.len() {
        prefetch_ahead(visits, position);
        let visit = &mut visits[position];
        let (term, mut list) = (term_of(visit.count, visit.weight), visit.list);
        while let [entry, rest @ ..] = list
            && let Some(sum) = sums.get_mut((entry.index as usize).wrapping_sub(first))
        {
            *sum += term(entry.count);
            list = rest;
        }
        visit.list = list;
    }
}

/// Masses of the columns that wait to be evaluated as vectors.
struct Batch {
    strings: [u32; BATCH],
    values: [f64; BATCH],
    logs: [f64; BATCH],
}

impl Batch {
    /// Fills up from `visits`, drops those that have left the slab, and says how many it took.
    // On its own, this loop keeps everything in registers.
    #[inline(never)]
    fn gather(
        &mut self,
        entropy: &Entropy,
        visits: &mut &mut [ListVisit],
        scales: &[Scale],
        first: usize,
    ) -> usize {
        let mut gathered = 0;
        while !visits.is_empty() {
            prefetch_ahead(visits, 0);
            let mut list = visits[0].list;
            while gathered < BATCH
                && let [entry, rest @ ..] = list
                && let string = (entry.index as usize).wrapping_sub(first)
                && let Some(scale) = scales.get(string)
            {
                Mass { value: self.values[gathered], log: self.logs[gathered] } =
                    entropy.mass(entry.count, scale);
                self.strings[gathered] = string as u32;
                gathered += 1;
                list = rest;
            }
            visits[0].list = list;
            if gathered == BATCH {
                break;
            }
            visits.split_off_first_mut();
        }
        gathered
    }
}

/// Gathers masses, evaluates a batch of them as vectors, and scatters the terms.
#[inline(always)]
fn add_entropies(
    layout: &Layout,
    entropy: &Entropy,
    mut visits: &mut [ListVisit],
    scale: &Scale,
    first: usize,
    sums: &mut [f64],
) {
    let (own, weight) = (entropy.mass(visits[0].count, scale), visits[0].weight);
    let scales = &layout.scales[first..first + sums.len()];
    let mut batch = Batch { strings: [0; BATCH], values: [0.0; BATCH], logs: [0.0; BATCH] };
    while !visits.is_empty() {
        let gathered = batch.gather(entropy, &mut visits, scales, first);
        let whole_vectors = gathered.next_multiple_of(8);
        let cells = batch.values[..whole_vectors].iter_mut().zip(&batch.logs);
        let cells = cells.map(|(value, &log)| (Mass { value: *value, log }, value));
        entropy.each(own, cells, |term, value| *value = weight * term);
        for (&string, &term) in batch.strings[..gathered].iter().zip(&batch.values) {
            sums[string as usize] += term;
        }
    }
}

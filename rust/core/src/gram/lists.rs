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
            let scales = &layout.scales[first..first + sums.len()];
            for visits in visits.chunk_by_mut(|a, b| (a.count, a.weight) == (b.count, b.weight)) {
                add_entropies(entropy, visits, scale, scales, first, sums);
            }
        }
    }
}

#[inline(always)]
fn prefetch_ahead(visits: &[ListVisit], position: usize) {
    if let Some(ahead) = visits.get(position + 6) {
        simd::prefetch(ahead.list, 0);
        simd::prefetch(ahead.list, 8);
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

/// Gathers masses, evaluates a batch of them as vectors, and scatters the terms.
#[inline(always)]
fn add_entropies(
    entropy: &Entropy,
    visits: &mut [ListVisit],
    scale: &Scale,
    scales: &[Scale],
    first: usize,
    sums: &mut [f64],
) {
    let (own, weight) = (entropy.mass(visits[0].count, scale), visits[0].weight);
    let (mut strings, mut values, mut logs) = ([0u32; BATCH], [0.0; BATCH], [0.0; BATCH]);
    let mut position = 0;
    while position < visits.len() {
        let mut gathered = 0;
        while position < visits.len() {
            prefetch_ahead(visits, position);
            let mut list = visits[position].list;
            while gathered < BATCH
                && let [entry, rest @ ..] = list
                && let string = (entry.index as usize).wrapping_sub(first)
                && let Some(scale) = scales.get(string)
            {
                Mass { value: values[gathered], log: logs[gathered] } =
                    entropy.mass(entry.count, scale);
                strings[gathered] = string as u32;
                gathered += 1;
                list = rest;
            }
            visits[position].list = list;
            if gathered == BATCH {
                break;
            }
            position += 1;
        }
        let whole_vectors = gathered.next_multiple_of(8);
        for (value, &log) in values[..whole_vectors].iter_mut().zip(&logs) {
            *value = weight * entropy.of(own, Mass { value: *value, log });
        }
        for (&string, &term) in strings[..gathered].iter().zip(&values) {
            sums[string as usize] += term;
        }
    }
}

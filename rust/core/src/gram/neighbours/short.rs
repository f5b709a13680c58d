//! The best cells of a short row of a normalised count kernel, such as a word's or a name's.
//!
//! Its sums fit a byte each, so those of all columns stay in the cache together. And by Cauchy and
//! Schwarz, a column that shares only some of the row's features has a squared cosine of at most
//! their part of the row's own value, so the longest lists need not be searched for candidates.

use crate::gram::plan::ListVisit;
use crate::gram::{Gram, Scale, Term};
use crate::sink::Selection;
use crate::sparse::Entry;
use crate::{Result, memory};

/// Zeroing this many bytes in a row takes as long as zeroing one at an index.
const BYTES_A_STORE: usize = 48;

pub struct ShortRows<'a> {
    gram: &'a Gram<'a>,
    selection: &'a Selection,
    /// All zero between rows.
    sums: Vec<u8>,
}

impl<'a> ShortRows<'a> {
    /// None if the measure has no such rows.
    pub fn new(gram: &'a Gram<'a>, selection: &'a Selection) -> Result<Option<Self>> {
        if !gram.is_exact() || gram.prune.and_then(|prune| prune.screen(0)).is_none() {
            return Ok(None);
        }
        Ok(Some(Self { gram, selection, sums: memory::zeroed(gram.width())? }))
    }

    /// Selects from `row`, whose `visits` come shortest first, unless a sum might not fit. The
    /// first `forced` columns are offered whether they share anything or not.
    pub fn select(&mut self, row: usize, visits: &[ListVisit], forced: usize) -> Result<bool> {
        let (gram, (layout, rows)) = (self.gram, self.gram.parts[0]);
        let term = |a, b| layout.term.of(a, &Scale::ONE, b, &Scale::ONE);
        let largest = |entry: &Entry| layout.places[entry.index as usize].largest.into();
        let most: f64 = rows.counts.list(row).iter().map(|e| term(e.count, largest(e))).sum();
        let Some((own_factor, factors)) =
            gram.prune.and_then(|prune| prune.screen(row)).filter(|_| most < 255.0)
        else {
            return Ok(false);
        };
        match layout.term {
            Term::Min => scatter(visits, &mut self.sums, |a, b| a.min(b)),
            _ => scatter(visits, &mut self.sums, |a, b| a * b),
        }
        let diagonal = Some(row).filter(|_| gram.square && row >= forced);
        (0..forced).chain(diagonal).try_for_each(|column| self.offer(row, column))?;

        // A sum is at most this many times its column's own value.
        let stretch = visits.iter().map(|visit| term(visit.count, 1)).fold(1.0, f64::max);
        let least = |selection: &Selection| {
            let product = selection.bar(row).max(0.0) / own_factor;
            (product, ((product * product / stretch).ceil() as u8).max(1))
        };
        let (mut least_product, mut least_sum) = least(self.selection);
        let mut unsearched: f64 = visits.iter().map(|visit| term(visit.count, visit.count)).sum();
        for visit in visits {
            if unsearched < least_product * least_product {
                break;
            }
            unsearched -= term(visit.count, visit.count);
            let mut columns = visit.list.iter().map(|entry| entry.index as usize);
            while let Some(column) = columns.find(|&column| {
                let sum = self.sums[column];
                sum >= least_sum && f64::from(sum) * factors[column] >= least_product
            }) {
                self.offer(row, column)?;
                (least_product, least_sum) = least(self.selection);
            }
        }

        if visits.iter().map(|visit| visit.list.len()).sum::<usize>() * BYTES_A_STORE
            > self.sums.len()
        {
            self.sums.fill(0);
        } else {
            let entries = visits.iter().flat_map(|visit| visit.list);
            entries.for_each(|entry| self.sums[entry.index as usize] = 0);
        }
        Ok(true)
    }

    /// Offers a cell, and zeroes its sum so that no other list offers it again.
    fn offer(&mut self, row: usize, column: usize) -> Result<()> {
        let sum = f64::from(std::mem::take(&mut self.sums[column]));
        let value = match self.gram.square && column == row {
            true => self.gram.finish.diagonal(row),
            false => self.gram.finish.cell(row, column, &mut std::iter::once(sum)),
        };
        self.selection.put_cells(row, std::iter::once((column, value)))
    }
}

fn scatter(visits: &[ListVisit], sums: &mut [u8], term: impl Fn(u32, u32) -> u32) {
    for &ListVisit { list, count, .. } in visits {
        for entry in list {
            sums[entry.index as usize] += term(count, entry.count) as u8;
        }
    }
}

//! Selecting the best cells where most pairs share nothing, in time that follows those that do.
//!
//! A row scatters its lists into sums, and walks them again to collect the sums and zero them. All
//! other cells have one value, the worst, so only the first few of them could be kept.

mod bounds;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::lists::add_lists;
use super::plan::ListVisit;
use super::{Gram, Term};
use crate::runtime::cached;
use crate::sink::{Keep, Normalization, Scaling, Selection, Sink, Tile};
use crate::sparse::Entry;
use crate::{Job, Result, memory, routes, simd, split_evenly};
use bounds::BoundsIndex;

/// What is known of cells before they are computed.
pub trait Prune: Sync {
    /// The value of `row` with every column that it shares nothing with, if that is one value.
    /// No other can be worse.
    fn unshared(&self, row: usize) -> Option<f64>;

    /// For a normalised kernel of one part: a factor for each column.
    fn factors(&self) -> Option<&[f64]>;

    /// What a sum times its column's factor must reach for its value to reach `bar`.
    fn least_product(&self, row: usize, bar: f64) -> f64;
}

/// Candidates wait for the sink in batches of this many, and each batch raises the bar.
const BATCH: usize = 8;

/// The index for pruning, which is built once enough rows have asked for their neighbours.
#[derive(Default)]
pub struct Pruner {
    asked: AtomicUsize,
    bounds: OnceLock<BoundsIndex>,
}

impl Pruner {
    /// Selects from a matrix of narrow sums, if pruning is the quickest way. Says whether it did.
    pub fn select(
        &self,
        gram: &Gram,
        scaling: Scaling,
        selection: &Selection,
        job: &Job,
    ) -> Result<bool> {
        let layout = gram.parts[0].0;
        let is_possible = scaling.normalization != Normalization::None && gram.width() < 1 << 30;
        let Some(term) = layout.term.integer().filter(|_| is_possible) else { return Ok(false) };
        let asked = || self.asked.fetch_add(gram.height(), Relaxed) + gram.height();
        let state = (self.bounds.get().is_some(), gram.computes_half(selection));
        let Some(budget) = routes::bounds_budget(gram.load(), selection.keep(), state, asked, job)
        else {
            return Ok(false);
        };
        let bounds =
            cached(&self.bounds, || BoundsIndex::new(layout.postings(), term, scaling, job))?;
        bounds.select(gram, scaling, selection, budget, job)
    }
}

pub fn select(gram: &Gram, selection: &Selection, job: &Job) -> Result<()> {
    job.begin("pairs", gram.height() as u64);
    let runs = split_evenly(&gram.parts[0].1.counts.offsets, usize::MAX, 1 << 11);
    let slab = job.sizes().slab.min(gram.width());
    job.map_with(
        runs,
        || None,
        |worker, rows| {
            let worker = match worker {
                Some(worker) => worker,
                None => worker.insert(Worker {
                    gram,
                    selection,
                    job,
                    sums: gram.parts.iter().map(|_| memory::zeroed(slab)).collect::<Result<_>>()?,
                    visits: gram.parts.iter().map(|_| Vec::new()).collect(),
                    walked: Vec::new(),
                    candidates: Vec::with_capacity(BATCH),
                }),
            };
            rows.clone().try_for_each(|row| worker.row(row))?;
            job.advance(rows.len() as u64)
        },
    )
    .map(drop)
}

struct Worker<'a> {
    gram: &'a Gram<'a>,
    selection: &'a Selection,
    job: &'a Job,
    /// One slab for each part, all zero between slabs.
    sums: Vec<Vec<f64>>,
    visits: Vec<Vec<ListVisit<'a>>>,
    /// The pieces of lists that lay in the current slab.
    walked: Vec<&'a [Entry]>,
    candidates: Vec<(usize, f64)>,
}

impl Worker<'_> {
    fn row(&mut self, row: usize) -> Result<()> {
        let gram = self.gram;
        for (visits, (layout, rows)) in self.visits.iter_mut().zip(&gram.parts) {
            visits.clear();
            memory::reserve(visits, rows.counts.range(row).len())?;
            for (at, &Entry { index, count }) in rows.counts.range(row).zip(rows.counts.list(row)) {
                let list = layout.list(layout.places[index as usize]);
                visits.push(ListVisit { list, count, weight: rows.weights.of(at, index) });
            }
            // Good candidates share rare features, and finding them early raises the bar.
            // Entropies are evaluated in batches that share the row's count.
            let by_count = matches!(layout.term, Term::Entropy(_));
            visits.sort_by_key(|visit| (visit.count * u32::from(by_count), visit.list.len()));
        }
        // The columns that are finished whether they share anything or not.
        let forced = match (gram.prune.and_then(|prune| prune.unshared(row)), self.selection.keep())
        {
            (Some(_), Keep::Best(k)) => k + 1,
            (Some(worst), Keep::Within(_)) if !self.selection.could_keep(row, worst) => 0,
            _ => gram.width(),
        };
        let slab = self.job.sizes().slab;
        for first in (0..gram.width()).step_by(slab) {
            let columns = first..gram.width().min(first + slab);
            self.scatter(row, &columns)?;
            if first < forced {
                self.put_run(row, first..forced.min(columns.end))?;
            }
            self.collect(row, columns)?;
        }
        if gram.square && row >= forced {
            self.candidates.push((row, gram.finish.diagonal(row)));
        }
        self.selection.put_cells(row, self.candidates.drain(..))?;
        self.job.check()
    }

    fn scatter(&mut self, row: usize, columns: &Range<usize>) -> Result<()> {
        self.walked.clear();
        for ((visits, sums), (layout, rows)) in
            self.visits.iter_mut().zip(&mut self.sums).zip(&self.gram.parts)
        {
            memory::reserve(&mut self.walked, visits.len())?;
            for visits in visits.chunks_mut(1 << 10) {
                let start = self.walked.len();
                self.walked.extend(visits.iter().map(|visit| visit.list));
                simd::vectorised(
                    #[inline(always)]
                    || {
                        add_lists(
                            layout,
                            visits,
                            &rows.scale(row),
                            columns.start,
                            &mut sums[..columns.len()],
                        )
                    },
                );
                for (list, visit) in self.walked[start..].iter_mut().zip(&*visits) {
                    *list = &list[..list.len() - visit.list.len()];
                }
                if start > 0 {
                    self.job.check()?;
                }
            }
        }
        Ok(())
    }

    /// Finishes the first columns of the slab.
    fn put_run(&mut self, row: usize, columns: Range<usize>) -> Result<()> {
        let (values, later) = self.sums.split_first_mut().expect("at least one part");
        let values = &mut values[..columns.len()];
        self.gram.finish.part(0, row, columns.clone(), values);
        for (part, sums) in (1..).zip(later) {
            self.gram.finish.part(part, row, columns.clone(), &mut sums[..columns.len()]);
            values.iter_mut().zip(sums).for_each(|(value, share)| *value += std::mem::take(share));
        }
        self.gram.complete(row, &columns, values);
        self.selection.put(&Tile::new(row..row + 1, columns, values))?;
        values.fill(0.0);
        Ok(())
    }

    fn collect(&mut self, row: usize, columns: Range<usize>) -> Result<()> {
        let finish = self.gram.finish;
        let screen = self.gram.prune.and_then(|prune| Some((prune, prune.factors()?)));
        let least = |selection: &Selection| {
            let least = screen.map(|(prune, _)| prune.least_product(row, selection.bar(row)));
            least.unwrap_or(0.0).max(f64::MIN_POSITIVE)
        };
        let mut least_product = least(self.selection);
        for walked in 0..self.walked.len() {
            let mut entries = self.walked[walked].iter();
            loop {
                let found = match screen {
                    Some((_, factors)) => next_above(
                        &mut entries,
                        &mut self.sums[0],
                        &factors[columns.clone()],
                        columns.start,
                        least_product,
                    ),
                    None => entries.find(|e| {
                        self.sums.iter().any(|sums| sums[e.index as usize - columns.start] != 0.0)
                    }),
                };
                let Some(entry) = found else { break };
                let column = entry.index as usize;
                let mut sums = self
                    .sums
                    .iter_mut()
                    .map(|sums| std::mem::take(&mut sums[column - columns.start]));
                let value = finish.cell(row, column, &mut sums);
                if !(self.gram.square && column == row) {
                    self.candidates.push((column, value));
                }
                if self.candidates.len() == BATCH {
                    self.selection.put_cells(row, self.candidates.drain(..))?;
                    least_product = least(self.selection);
                }
            }
        }
        Ok(())
    }
}

/// The next entry whose sum times its factor reaches `least`. The sums before it are zeroed.
#[inline(never)]
fn next_above<'a>(
    entries: &mut std::slice::Iter<'a, Entry>,
    sums: &mut [f64],
    factors: &[f64],
    first: usize,
    least: f64,
) -> Option<&'a Entry> {
    let sums = &mut sums[..factors.len()];
    entries.find(|entry| {
        let at = entry.index as usize - first;
        let reaches = sums[at] * factors[at] >= least;
        if !reaches {
            sums[at] = 0.0;
        }
        reaches
    })
}

//! The Gram engine: `finish(Σ_g weight_g · term(row_g, column_g))` for every row and column.
//!
//! A sparse product spends nearly all of its scattered additions on the few features that many
//! strings have. Here only rare features are posting lists. Frequent ones are bit columns, or dense
//! columns where their counts are large, and both of those are added as vectors.

mod bits;
mod columns;
pub mod functions;
mod layout;
mod lists;
mod narrow;
mod neighbours;
mod packed;
mod panels;
mod plan;
mod term;
mod tiers;

pub use layout::Layout;
pub use neighbours::{Prune, Pruner};
pub use term::{Entropy, IntegerTerm, Scale, Term};

use std::ops::Range;

use crate::routes::{self, FEWEST_HITS_TO_MIRROR};
use crate::sink::{Scaling, Sink};
use crate::sparse::Sparse;
use crate::{Job, Result};

/// Less work than this, in rough cycles, is not worth a second thread.
const LEAST_WORK: usize = 1 << 19;

/// What each of a row's features is worth.
#[derive(serde::Serialize, serde::Deserialize)]
pub enum Weights {
    One,
    ByFeature(Vec<f64>),
    /// In step with the entries of the rows.
    ByEntry(Vec<f64>),
}

impl Weights {
    #[inline(always)]
    pub fn of(&self, entry: usize, feature: u32) -> f64 {
        match self {
            Self::One => 1.0,
            Self::ByFeature(weights) => weights[feature as usize],
            Self::ByEntry(weights) => weights[entry],
        }
    }
}

/// The rows of a matrix, in the features of a [`Layout`].
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub counts: &'a Sparse,
    pub weights: &'a Weights,
    /// Empty unless the term is [`Term::Entropy`].
    pub scales: &'a [Scale],
}

impl Rows<'_> {
    pub fn scale(&self, row: usize) -> Scale {
        self.scales.get(row).copied().unwrap_or(Scale::ONE)
    }
}

/// Turns sums into the values of a measure. A value adds up one or more parts, each with its own sum.
pub trait Finish: Sync {
    /// Replaces the sums of one part, for a row and some columns, by their shares of the values.
    fn part(&self, part: usize, row: usize, columns: Range<usize>, sums: &mut [f64]);

    /// Makes any last change to values whose parts have been added up.
    fn whole(&self, row: usize, columns: Range<usize>, values: &mut [f64]);

    /// The value of a row with itself, when the rows are the columns.
    fn diagonal(&self, row: usize) -> f64;

    /// The value of one cell from the sum of each part.
    fn cell(&self, row: usize, column: usize, sums: &mut dyn Iterator<Item = f64>) -> f64;

    /// All of the above but the diagonal, if a value is just its one sum, scaled.
    fn scaling(&self) -> Option<Scaling<'_>>;
}

/// A matrix to compute.
pub struct Gram<'a> {
    pub parts: Vec<(&'a Layout, Rows<'a>)>,
    pub finish: &'a dyn Finish,
    /// Whether the rows are the columns. If the layout is narrow, their counts are then left empty.
    pub square: bool,
    /// Whether the measure is symmetric.
    pub symmetric: bool,
    /// Given if most rows have one value for all columns that they share nothing with.
    pub prune: Option<&'a dyn Prune>,
    pub pruner: &'a Pruner,
}

impl Gram<'_> {
    pub fn fill(&self, sink: &dyn Sink, job: &Job) -> Result<()> {
        if self.height() == 0 || self.width() == 0 {
            return Ok(());
        }
        let narrow = self.narrow_scaling(job)?;
        if let (Some(scaling), Some(selection)) = (narrow, sink.selection())
            && self.pruner.select(self, scaling, selection, job)?
        {
            return Ok(());
        }
        let sparse = sink
            .selection()
            .filter(|_| self.prune.is_some() && routes::walks_lists(self.load(), job));
        match (sparse, narrow) {
            (Some(selection), Some(_)) if self.square => {
                let (layout, rows) = self.parts[0];
                let counts = &layout.postings().transposed(job)?;
                let parts = vec![(layout, Rows { counts, ..rows })];
                neighbours::select(&Gram { parts, ..*self }, selection, job)
            }
            (Some(selection), _) => neighbours::select(self, selection, job),
            (None, Some(scaling)) => narrow::fill(self, scaling, sink, job),
            (None, None) => panels::fill(self, sink, job),
        }
    }

    /// How sums become values, if they are whole numbers that fit 16 bits.
    fn narrow_scaling(&self, job: &Job) -> Result<Option<Scaling<'_>>> {
        let (layout, Rows { counts, .. }) = self.parts[0];
        if !layout.is_narrow || !self.is_exact() {
            return Ok(None);
        }
        // A sum of minima is at most the column's own, and one of products the larger own sum.
        if !self.square && layout.term.integer() == Some(IntegerTerm::Product) {
            let own = |row| counts.list(row).iter().map(|e| u64::from(e.count).pow(2)).sum::<u64>();
            if counts.map(job, own)?.iter().any(|&own| own > u16::MAX.into()) {
                return Ok(None);
            }
        }
        Ok(self.finish.scaling())
    }

    /// Whether to compute only the cells up to the diagonal, and mirror them.
    fn computes_half(&self, sink: &dyn Sink) -> bool {
        if !self.square || !self.symmetric || sink.wants_whole_rows() {
            return false;
        }
        match (sink.selection(), self.is_exact()) {
            // A sum of reals depends on which string is the row, and equal columns have to tie.
            (Some(_), exact) => exact,
            (None, true) => {
                self.parts[0].0.hits > FEWEST_HITS_TO_MIRROR * (self.width() as f64).powi(2)
            }
            (None, false) => true,
        }
    }

    /// Into how many panels to cut the rows at least. Several a thread even out their loads.
    fn tasks(&self, job: &Job) -> usize {
        let features = self.parts.iter().map(|(layout, rows)| match self.square {
            true => layout.postings().entries.len(),
            false => rows.counts.entries.len(),
        });
        let work = features
            .sum::<usize>()
            .saturating_mul(30 + self.width() / 64)
            .saturating_add(self.height().saturating_mul(self.width()));
        if job.threads() == 1 { 1 } else { (work / LEAST_WORK).clamp(1, 6 * job.threads()) }
    }

    /// Turns the added-up parts of some cells of a row into their values.
    fn complete(&self, row: usize, columns: &Range<usize>, values: &mut [f64]) {
        self.finish.whole(row, columns.clone(), values);
        if self.square && columns.contains(&row) {
            values[row - columns.start] = self.finish.diagonal(row);
        }
    }

    fn load(&self) -> routes::Load {
        let loads = self.parts.iter().map(|(layout, _)| layout.load());
        let add = |all: routes::Load, part: routes::Load| routes::Load {
            entries: all.entries + part.entries,
            hits: all.hits + part.hits,
            ..all
        };
        loads.reduce(add).expect("at least one part")
    }

    fn height(&self) -> usize {
        self.parts[0].1.counts.len()
    }

    fn width(&self) -> usize {
        self.parts[0].0.strings
    }

    /// Whether every sum is of integers, and so the same in any order.
    fn is_exact(&self) -> bool {
        self.parts.iter().all(|(layout, rows)| {
            layout.term.integer().is_some() && matches!(rows.weights, Weights::One)
        })
    }
}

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
mod neighbours;
mod panels;
mod plan;
mod term;
mod tiers;

pub use layout::Layout;
pub use neighbours::Prune;
pub use term::{Entropy, Scale, Term};

use std::ops::Range;

use crate::sink::Sink;
use crate::sparse::Sparse;
use crate::{Job, Result};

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
}

/// A matrix to compute.
pub struct Gram<'a> {
    pub parts: Vec<(&'a Layout, Rows<'a>)>,
    pub finish: &'a dyn Finish,
    /// Whether the rows are the columns.
    pub square: bool,
    /// Whether the measure is symmetric.
    pub symmetric: bool,
    /// Given if most rows have one value for all columns that they share nothing with.
    pub prune: Option<&'a dyn Prune>,
}

impl Gram<'_> {
    pub fn fill(&self, sink: &dyn Sink, job: &Job) -> Result<()> {
        match sink.selection() {
            _ if self.height() == 0 || self.width() == 0 => Ok(()),
            Some(selection) if self.prune.is_some() && neighbours::is_suited(self) => {
                neighbours::select(self, selection, job)
            }
            _ => panels::fill(self, sink, job),
        }
    }

    /// Turns the added-up parts of some cells of a row into their values.
    fn complete(&self, row: usize, columns: &Range<usize>, values: &mut [f64]) {
        self.finish.whole(row, columns.clone(), values);
        if self.square && columns.contains(&row) {
            values[row - columns.start] = self.finish.diagonal(row);
        }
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

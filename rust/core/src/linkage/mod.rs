//! Linking records: find each row's candidates, score them, then group or assign them.
//!
//! A [`Table`] holds each row as a tf-idf vector of terms, whatever columns they stand in. An
//! [`Index`] shortlists the rows that share a row's rare terms. A [`Scorer`] then compares only
//! those, column by column.

mod assignment;
mod cells;
mod groups;
mod scores;
mod search;
mod table;
mod terms;
mod words;

pub use assignment::assign;
pub use cells::DIFFERENCES;
pub use groups::merges;
pub use scores::{Compared, Scorer, TextScore};
pub use search::{Index, postings, rare_terms};
pub use table::{Cells, Kind, Table, joined};

pub use crate::sparse::{Entry, Sparse as Vectors};

/// Two rows and their score.
pub type Edge = (u32, u32, f64);

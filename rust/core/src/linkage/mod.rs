//! Linking records: find each row's candidates, score them, then group or assign them.
//!
//! Rows are compared in two steps. [`nearest`] finds the rows that share the most of a row's
//! [`terms`], whatever columns they stand in. [`Rows`] then scores only those, column by column.

mod assignment;
mod groups;
mod scores;
mod search;
mod sets;

pub use assignment::assign;
pub use groups::group;
pub use scores::{CellScores, Rows};
pub use search::nearest;
pub use sets::{Sets, terms};

/// Two rows and their score.
pub type Edge = (u32, u32, f64);

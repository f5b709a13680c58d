//! Stylometry on the commonest n-grams: their z-scores, and Delta.

mod delta;
mod word_list;

pub use delta::{Delta, Method};
pub use word_list::{Choice, Reader, Table, WordList};

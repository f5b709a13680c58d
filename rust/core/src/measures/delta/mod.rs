//! Stylometry on the commonest n-grams: their z-scores, and Delta.

mod distance;
mod word_list;

pub use distance::{Delta, Method};
pub use word_list::{Choice, Reader, Table, WordList};

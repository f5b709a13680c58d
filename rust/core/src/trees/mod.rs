//! What a tree of sequences needs beyond its distances.

mod neighbour_joining;
mod sketch;

pub use neighbour_joining::{Join, neighbour_joining};
pub use sketch::sampled_ngrams;

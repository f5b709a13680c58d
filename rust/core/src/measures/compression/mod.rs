//! Divergences estimated by parsing, block sorting and compressing, in bits per symbol.
//!
//! The row is the string being described, and the column is the reference that describes it.

mod block_sorting;
mod blocks;
mod compressors;
mod input;
mod jensen_shannon;
mod lempel_ziv;
mod ziv_merhav;

pub use block_sorting::{BlockSorting, block_sorting_entropy};
pub use compressors::{Choice, Compressor, Ncd, Zipping};
pub use input::read;
pub use jensen_shannon::{BlockSortingJs, Estimator, Form, SampledJs, Sampler, SharedSegments};
pub use lempel_ziv::{lz76_entropy, lz78_entropy, lz78_phrase_ends};
pub use ziv_merhav::{Method, ZivMerhav, cross_phrase_ends};

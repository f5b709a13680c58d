//! String kernels and compression divergences: the algorithms behind the `gramian` Python package.
//!
//! A [`Measure`] turns column [`Strings`] into an [`Index`], which computes tiles of a matrix
//! and hands them to a [`Sink`](sink::Sink). A [`Job`] carries the threads, the memory budget and
//! the cancellation of one call.

pub mod compression;
mod error;
mod gram;
mod job;
mod measure;
pub mod memory;
pub mod ngram;
pub mod simd;
pub mod sink;
mod sparse;
mod strings;
pub mod suffix;
pub mod symbols;

pub use error::{Error, Result};
pub use job::{Job, Progress, split_evenly};
pub use measure::{Index, Measure};
pub use strings::{Kind, MAX_LENGTH, MAX_STRINGS, Strings};

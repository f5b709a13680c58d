//! String kernels and compression divergences: the algorithms behind the `gramian` Python package.
//!
//! A [`Measure`] turns column [`Strings`] into an [`Index`], which computes tiles of a matrix
//! and hands them to a [`Sink`](sink::Sink). A [`Job`] carries the threads, the memory budget and
//! the cancellation of one call.

pub mod attribution;
pub mod features;
mod gram;
pub mod linear;
pub mod linkage;
mod measure;
pub mod measures;
pub mod normalize;
pub mod overlap;
mod pairwise;
pub mod routes;
mod runtime;
pub mod simd;
pub mod sink;
mod sparse;
mod strings;
pub mod suffix;
pub mod symbols;
pub mod trees;

pub use measure::{Index, Measure};
pub use runtime::error::{Error, Result};
pub use runtime::job::{Job, Progress, split_evenly};
pub use runtime::memory;
pub use runtime::message::{Message, Part, Value, parameter, setting};
pub use runtime::sizes::Sizes;
pub use strings::{Kind, MAX_LENGTH, MAX_STRINGS, Strings};

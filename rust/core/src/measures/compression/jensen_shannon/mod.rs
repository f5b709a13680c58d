//! Jensen-Shannon divergences between the sources of strings. Weights are positive and sum to 1.

mod automaton;
mod mixture;
mod sampled;
mod sampler;
mod shared;

pub use mixture::BlockSortingJs;
pub use sampled::{Estimator, Form, SampledJs};
pub use sampler::Sampler;
pub use shared::SharedSegments;

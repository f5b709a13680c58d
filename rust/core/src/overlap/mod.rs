//! Texts that repeat others, as a whole or in passages.
//!
//! Both searches start from the n-grams that two texts share, which `features::shared` finds
//! without naming the others.

mod automaton;
mod duplicates;
mod passages;
mod units;

pub use duplicates::{Duplicates, Likeness, near_duplicates};
pub use passages::{Passage, Passages, shared_passages};
pub use units::{Folding, Role, Texts, characters};

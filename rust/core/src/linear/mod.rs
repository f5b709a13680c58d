//! Linear models over a feature space, in time and memory that are linear in the text.
//!
//! A [`Design`] holds the training strings as sparse rows. [`solve`] finds dual coefficients for
//! any number of [`Problem`]s on it, and a [`Model`] turns those into a table from n-gram to weights.

mod copies;
mod design;
mod file;
mod model;
mod pruning;
mod solver;
mod vectors;
mod weights;

pub use crate::features::space::{Coordinate, Family, Privacy};
pub use copies::near_copies;
pub use design::{Design, Evidence, Rows};
pub use model::{Model, Shares};
pub use solver::{Problem, Solution, solve};

use crate::symbols::{Alphabet, Unit};

impl Model {
    /// How each part reads a string, and the symbols that it has learned.
    pub fn readings(&self) -> impl Iterator<Item = (Unit, &Alphabet)> {
        self.space.parts.iter().map(|part| (part.family.unit, &part.alphabet))
    }
}

//! What an n-gram measure knows of cells before they are computed.

use super::Definition;
use super::index::Finisher;
use crate::gram::{Finish, Prune};

impl Prune for Finisher<'_> {
    fn unshared(&self, row: usize) -> Option<f64> {
        let recipe = &self.index.measure.recipe;
        // These tell a column without n-grams from the others, if the row has none either.
        let tells_empty = recipe.definition.is_divergence()
            || matches!(recipe.definition, Definition::Heat { .. });
        let varies =
            tells_empty && self.rows.parts.iter().any(|part| part.sides_of(row).0.total == 0.0);
        (!varies).then(|| self.cell(row, 0, &mut self.rows.parts.iter().map(|_| 0.0)))
    }

    fn factors(&self) -> Option<&[f64]> {
        let measure = &self.index.measure;
        (measure.normalizes() && measure.recipe.definition.is_count_kernel())
            .then_some(&self.index.factors)
    }

    fn least_product(&self, row: usize, bar: f64) -> f64 {
        self.index.measure.normalization.least_product(bar, self.norms[row])
    }
}

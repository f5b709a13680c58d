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

    fn screen(&self, row: usize) -> Option<(f64, &[f64])> {
        let own = self
            .inverse_norms
            .get(row)
            .filter(|_| self.index.measure.recipe.definition.is_count_kernel())?;
        // A little more, to cover rounding.
        Some((own * (1.0 + 1e-12), &self.index.inverse_norms))
    }
}

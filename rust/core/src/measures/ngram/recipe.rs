//! How the Gram engine's sums become the values of a measure at one order.

use std::sync::Arc;

use super::Definition;
use crate::gram::Term;
use crate::sparse::Entry;
use crate::{Result, memory, simd};

/// What a value needs to know of one of its two strings.
#[derive(Debug, Clone, Copy, Default)]
pub struct Side {
    pub total: f64,
    pub shift: f64,
    pub factor: f64,
    pub offset: f64,
}

impl Side {
    pub fn plain(total: f64) -> Self {
        Self { total, shift: 0.0, factor: 1.0, offset: 0.0 }
    }
}

/// The sides of all columns, as arrays so that finishing vectorises.
pub struct Sides([Vec<f64>; 4]);

impl Sides {
    pub fn new(sides: impl ExactSizeIterator<Item = Side> + Clone) -> Result<Self> {
        let field = |of: fn(Side) -> f64| memory::collect(sides.clone().map(of));
        Ok(Self([
            field(|s| s.total)?,
            field(|s| s.shift)?,
            field(|s| s.factor)?,
            field(|s| s.offset)?,
        ]))
    }
}

/// A term that is summed over shared n-grams, and a way to finish the sum.
pub trait Rule: Send + Sync {
    fn term(&self) -> Term;

    /// A string's side as a row and as a column. `counts` matter only with a prior over `cells`.
    fn sides(&self, total: f64, _counts: &[Entry], _cells: f64) -> (Side, Side) {
        (Side::plain(total), Side::plain(total))
    }

    /// Mark this `#[inline(always)]`, so that [`finish`](Self::finish) vectorises.
    fn value(&self, row: Side, column: Side, sum: f64) -> f64;

    /// The value of any string with itself, where rounding must not blur what the definition fixes.
    fn fixed_own_value(&self) -> Option<f64> {
        None
    }

    /// The coordinate, before its string's factor, of an n-gram that the string lacks.
    fn floor(&self) -> f64 {
        0.0
    }

    /// Replaces each sum of `row` and the columns from `first` on by its value times `weight`.
    fn finish(&self, weight: f64, row: Side, columns: &Sides, first: usize, sums: &mut [f64]) {
        let [totals, shifts, factors, offsets] =
            columns.0.each_ref().map(|field| &field[first..][..sums.len()]);
        simd::vectorised(
            #[inline(always)]
            || {
                for (at, cell) in sums.iter_mut().enumerate() {
                    let column = Side {
                        total: totals[at],
                        shift: shifts[at],
                        factor: factors[at],
                        offset: offsets[at],
                    };
                    *cell = weight * self.value(row, column, *cell);
                }
            },
        );
    }
}

/// A definition with its tables.
#[derive(Clone)]
pub struct Recipe {
    pub definition: Definition,
    pub term: Term,
    pub rule: Arc<dyn Rule>,
}

impl Recipe {
    pub fn new(definition: Definition, rule: impl Rule + 'static) -> Self {
        Self { definition, term: rule.term(), rule: Arc::new(rule) }
    }

    pub fn value(&self, weight: f64, row: Side, column: Side, sum: f64) -> f64 {
        weight * self.rule.value(row, column, sum)
    }

    /// The value of a string with itself.
    pub fn own_value(&self, weight: f64, (row, column): (Side, Side), sum: f64) -> f64 {
        weight * self.rule.fixed_own_value().unwrap_or_else(|| self.rule.value(row, column, sum))
    }
}

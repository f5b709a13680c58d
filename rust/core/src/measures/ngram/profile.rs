//! Strings as counts of features, with all else that their values need.

use std::sync::Arc;

use super::NgramMeasure;
use super::recipe::{Recipe, Side};
use crate::features::substrings::Reaches;
use crate::gram::{Rows, Scale, Term, Weights};
use crate::sparse::{GRAIN, Sparse};
use crate::{Job, Result, memory};

pub struct Profile {
    pub parts: Vec<Part>,
    /// The value of each string with itself, before normalising.
    pub own_values: Vec<f64>,
}

/// The features that go into one sum: all orders of a count kernel, else one order.
pub struct Part {
    pub counts: Sparse,
    pub weights: Arc<Weights>,
    /// What the part's value is multiplied by.
    pub weight: f64,
    pub scales: Vec<Scale>,
    /// Each string's side as a row and as a column. A count kernel needs none.
    pub sides: Vec<(Side, Side)>,
    /// What each row adds to the engine's sums, for the substrings of near-duplicates.
    pub reaches: Option<Reaches>,
}

impl Part {
    /// `totals` is each string's number of n-grams, for a measure on distributions.
    pub fn new(
        measure: &NgramMeasure,
        n: usize,
        counts: Sparse,
        weights: Arc<Weights>,
        totals: Option<&[usize]>,
        job: &Job,
    ) -> Result<Self> {
        let recipe = &measure.recipe;
        let total = |string: usize| totals.map_or(0.0, |totals| totals[string] as f64);
        let side =
            |string| recipe.rule.sides(total(string), counts.list(string), counts.width as f64);
        let sides = match recipe.definition.prior() {
            Some(_) => counts.map(job, side)?,
            None if recipe.definition.is_count_kernel() => Vec::new(),
            None => memory::collect((0..counts.len()).map(side))?,
        };
        let scales = match recipe.term.is_batched() {
            true => memory::collect((0..counts.len()).map(|s| recipe.term.scale(total(s))))?,
            false => Vec::new(),
        };
        Ok(Self { counts, weights, weight: measure.weight(n), scales, sides, reaches: None })
    }

    pub fn sides_of(&self, string: usize) -> (Side, Side) {
        self.sides.get(string).copied().unwrap_or((Side::plain(0.0), Side::plain(0.0)))
    }

    pub fn rows(&self) -> Rows<'_> {
        Rows { counts: &self.counts, weights: &self.weights, scales: &self.scales }
    }

    fn own_sum(&self, term: &Term, string: usize) -> f64 {
        let scale = self.rows().scale(string);
        let own = |count| term.of(count, &scale, count, &scale);
        let entries = self.counts.range(string).zip(self.counts.list(string));
        let counts = self.counts.list(string).iter().map(|entry| entry.count);
        match (term.integer(), &*self.weights) {
            (Some(term), Weights::One) => {
                // Counts add up to less than 2^32, so their squares to less than 2^64.
                counts.map(|count| term.of(count, count)).sum::<u64>() as f64
            }
            (_, Weights::One) => {
                // Most counts are 1, and share one term.
                let repeated = counts.clone().filter(|&count| count > 1);
                let singles = counts.len() - repeated.clone().count();
                singles as f64 * own(1) + repeated.map(own).sum::<f64>()
            }
            _ => entries.fold(0.0, |sum, (at, entry)| {
                sum + self.weights.of(at, entry.index) * own(entry.count)
            }),
        }
    }
}

impl Profile {
    /// For parts that hold every n-gram of their strings.
    pub fn new(recipe: &Recipe, parts: Vec<Part>, job: &Job) -> Result<Self> {
        let mut own_values = memory::zeroed(parts[0].counts.len())?;
        for part in parts.iter().filter(|_| !recipe.definition.is_divergence()) {
            let own = |string| {
                recipe.own_value(
                    part.weight,
                    part.sides_of(string),
                    part.own_sum(&recipe.term, string),
                )
            };
            own_values
                .iter_mut()
                .zip(part.counts.map(job, own)?)
                .for_each(|(total, share)| *total += share);
        }
        Ok(Self { parts, own_values })
    }

    /// Counts of a whole-number kernel, which may lack n-grams that `own_sums` include.
    pub fn of_counts(
        measure: &NgramMeasure,
        counts: Sparse,
        own_sums: &[u64],
        job: &Job,
    ) -> Result<Self> {
        let part =
            Part::new(measure, measure.orders.low, counts, Arc::new(Weights::One), None, job)?;
        Ok(Self { parts: vec![part], own_values: measure.weighted(own_sums)? })
    }

    /// The value of string 0, as the row, and string 1, before normalising.
    pub fn pair_value(&self, recipe: &Recipe, job: &Job) -> Result<f64> {
        let mut value = 0.0;
        for part in &self.parts {
            let (counts, rows) = (&part.counts, part.rows());
            let mut column = memory::zeroed(counts.width)?;
            for entries in counts.list(1).chunks(GRAIN) {
                entries.iter().for_each(|entry| column[entry.index as usize] = entry.count);
                job.check()?;
            }
            let mut sum = 0.0;
            for (at, entry) in counts.list(0).iter().enumerate() {
                if let other @ 1.. = column[entry.index as usize] {
                    let term = recipe.term.of(entry.count, &rows.scale(0), other, &rows.scale(1));
                    sum += part.weights.of(at, entry.index) * term;
                }
                if at % GRAIN == GRAIN - 1 {
                    job.check()?;
                }
            }
            value += recipe.value(part.weight, part.sides_of(0).0, part.sides_of(1).1, sum);
        }
        Ok(value)
    }
}

//! The arithmetic of each n-gram measure at one order.
//!
//! Every one is `last((sum + shift_s + shift_t) · factor_s · factor_t + offset_s + offset_t)`, where
//! the sum runs over shared n-grams and the other quantities depend on one string each.

use std::f64::consts::LN_2;

use super::recipe::{Recipe, Rule, Side, Sides};
use super::{Definition, Overlap, Weighting};
use crate::gram::functions::{Curve, Polynomial, exp_of_negative, gamma_ratio};
use crate::gram::{Entropy, Term};
use crate::sparse::Entry;

const TABULATED: usize = 1024;

#[inline(always)]
fn at_least(least: f64, x: f64) -> f64 {
    if x > least { x } else { least }
}

#[inline(always)]
fn linear(row: Side, column: Side, sum: f64) -> f64 {
    (sum + (row.shift + column.shift)) * (row.factor * column.factor)
}

/// One minus the affinity. A square root would magnify the rounding of equal distributions.
#[inline(always)]
fn gap(row: Side, column: Side, sum: f64) -> f64 {
    let gap = 1.0 - linear(row, column, sum);
    if gap > 4e-15 && row.total + column.total > 0.0 { gap } else { 0.0 }
}

fn inverse(x: f64) -> f64 {
    if x > 0.0 { 1.0 / x } else { 0.0 }
}

fn sum_of(counts: &[Entry], value: impl Fn(u32) -> f64) -> f64 {
    counts.iter().map(|entry| value(entry.count)).sum()
}

pub struct Counts(pub Overlap);

impl Rule for Counts {
    fn term(&self) -> Term {
        match self.0 {
            Overlap::Min => Term::Min,
            Overlap::Product => Term::Product,
            Overlap::ProductOf(function) => {
                let gain = Curve::new(TABULATED, function);
                Term::Separable { row: gain.clone(), column: gain }
            }
        }
    }

    fn value(&self, _: Side, _: Side, sum: f64) -> f64 {
        sum
    }

    fn finish(&self, weight: f64, _: Side, _: &Sides, _: usize, sums: &mut [f64]) {
        if weight != 1.0 {
            sums.iter_mut().for_each(|sum| *sum *= weight);
        }
    }
}

/// The sum of entropy terms, which `divide` scales by the two strings' totals together.
pub struct Tsallis<D> {
    entropy: Entropy,
    divide: D,
}

impl Tsallis<()> {
    pub fn recipe(definition: Definition, q: f64, weighting: Weighting) -> Recipe {
        let entropy = Entropy::new(q, weighting == Weighting::Uniform);
        if weighting != Weighting::Length {
            Recipe::new(definition, Tsallis { entropy, divide: |sum: f64, _: f64| sum })
        } else if q == 1.0 {
            let divide = |sum: f64, totals: f64| sum / at_least(1.0, totals);
            Recipe::new(definition, Tsallis { entropy, divide })
        } else {
            let powers = Curve::new(1 << 14, move |totals| totals.max(1.0).powf(-q));
            let divide = move |sum: f64, totals: f64| sum * powers.at(totals as u32);
            Recipe::new(definition, Tsallis { entropy, divide })
        }
    }
}

impl<D: Fn(f64, f64) -> f64 + Send + Sync> Rule for Tsallis<D> {
    fn term(&self) -> Term {
        Term::Entropy(self.entropy.clone())
    }

    #[inline(always)]
    fn value(&self, row: Side, column: Side, sum: f64) -> f64 {
        (self.divide)(sum, row.total + column.total)
    }
}

pub struct JsDivergence;

impl Rule for JsDivergence {
    fn term(&self) -> Term {
        Term::Entropy(Entropy::new(1.0, true))
    }

    #[inline(always)]
    fn value(&self, row: Side, column: Side, sum: f64) -> f64 {
        if row.total + column.total > 0.0 { at_least(0.0, LN_2 - sum) } else { 0.0 }
    }

    fn fixed_own_value(&self) -> Option<f64> {
        Some(0.0)
    }
}

/// Bhattacharyya's: a cell's coordinate is `root(count + prior) / root(total + all priors)`.
pub struct Affinity {
    prior: f64,
    root: fn(f64) -> f64,
    gain: Curve,
}

impl Affinity {
    pub fn new(prior: f64, posterior: bool) -> Self {
        let root = if posterior { gamma_ratio } else { f64::sqrt };
        let gain = Curve::new(TABULATED, move |count| root(count + prior) - root(prior));
        Self { prior, root, gain }
    }
}

impl Rule for Affinity {
    fn term(&self) -> Term {
        Term::Separable { row: self.gain.clone(), column: self.gain.clone() }
    }

    fn sides(&self, total: f64, counts: &[Entry], cells: f64) -> (Side, Side) {
        let floor = self.floor();
        let gains =
            if self.prior > 0.0 { sum_of(counts, |count| self.gain.at(count)) } else { 0.0 };
        let side = Side {
            shift: floor * (gains + floor * cells / 2.0),
            factor: inverse((self.root)(total + self.prior * cells)),
            ..Side::plain(total)
        };
        (side, side)
    }

    #[inline(always)]
    fn value(&self, row: Side, column: Side, sum: f64) -> f64 {
        linear(row, column, sum)
    }

    fn floor(&self) -> f64 {
        (self.root)(self.prior)
    }
}

pub struct Hellinger(Affinity);

impl Hellinger {
    pub fn new() -> Self {
        Self(Affinity::new(0.0, false))
    }
}

impl Rule for Hellinger {
    fn term(&self) -> Term {
        self.0.term()
    }

    fn sides(&self, total: f64, counts: &[Entry], cells: f64) -> (Side, Side) {
        self.0.sides(total, counts, cells)
    }

    #[inline(always)]
    fn value(&self, row: Side, column: Side, sum: f64) -> f64 {
        gap(row, column, sum).sqrt()
    }

    fn fixed_own_value(&self) -> Option<f64> {
        Some(0.0)
    }
}

pub struct Heat {
    affinity: Affinity,
    time: f64,
    /// `arccos²(1 − gap) / gap`
    squared_angle: Polynomial<18>,
}

impl Heat {
    pub fn new(time: f64) -> Self {
        let angle = |gap: f64| 2.0 * (gap / 2.0).sqrt().asin();
        let squared_angle = Polynomial::fit(0.0, 1.0, |gap| angle(gap).powi(2) / gap);
        Self { affinity: Affinity::new(0.0, false), time, squared_angle }
    }
}

impl Rule for Heat {
    fn term(&self) -> Term {
        self.affinity.term()
    }

    fn sides(&self, total: f64, counts: &[Entry], cells: f64) -> (Side, Side) {
        self.affinity.sides(total, counts, cells)
    }

    #[inline(always)]
    fn value(&self, row: Side, column: Side, sum: f64) -> f64 {
        let gap = gap(row, column, sum);
        exp_of_negative(-gap * self.squared_angle.at(gap) / self.time)
    }

    fn fixed_own_value(&self) -> Option<f64> {
        Some(1.0)
    }
}

pub struct Kl {
    prior: f64,
    /// `ln(1 + count / prior)`. The log of a cell's probability is this less its string's cost.
    gain: Curve,
}

impl Kl {
    pub fn new(prior: f64) -> Self {
        Self { prior, gain: Curve::new(TABULATED, move |count| (count / prior).ln_1p()) }
    }
}

impl Rule for Kl {
    fn term(&self) -> Term {
        Term::Separable { row: Curve::new(TABULATED, |count| count), column: self.gain.clone() }
    }

    fn sides(&self, total: f64, counts: &[Entry], cells: f64) -> (Side, Side) {
        let (prior, plain) = (self.prior, Side::plain(total));
        let mass = total + prior * cells;
        let cost = (mass / prior).ln();
        let gains = sum_of(counts, |count| self.gain.at(count));
        let own = sum_of(counts, |count| f64::from(count) * self.gain.at(count));
        let negative_entropy = (own + prior * gains) / mass - cost;
        let row = Side { factor: -1.0 / mass, offset: negative_entropy, ..plain };
        (row, Side { shift: prior * gains, offset: cost, ..plain })
    }

    #[inline(always)]
    fn value(&self, row: Side, column: Side, sum: f64) -> f64 {
        at_least(0.0, linear(row, column, sum) + (row.offset + column.offset))
    }

    fn fixed_own_value(&self) -> Option<f64> {
        Some(0.0)
    }
}

/// Each n-gram is also weighted by its inverse frequency in the columns.
pub struct Fisher;

impl Rule for Fisher {
    fn term(&self) -> Term {
        Term::Product
    }

    fn sides(&self, total: f64, _: &[Entry], _: f64) -> (Side, Side) {
        let side = Side { factor: inverse(total), ..Side::plain(total) };
        (side, side)
    }

    #[inline(always)]
    fn value(&self, row: Side, column: Side, sum: f64) -> f64 {
        if row.total * column.total > 0.0 { linear(row, column, sum) - 1.0 } else { 0.0 }
    }
}

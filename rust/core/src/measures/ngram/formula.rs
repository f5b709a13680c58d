//! The n-gram measures at one order, each as a term and a way to finish its sum.
//!
//! Every one is `last((sum + shift_s + shift_t) · factor_s · factor_t + offset_s + offset_t)`, where
//! the sum runs over shared n-grams and the other quantities depend on one string each.

use std::f64::consts::LN_2;

use crate::gram::functions::{Curve, Polynomial, exp_of_negative, gamma_ratio};
use crate::gram::{Entropy, Term};
use crate::sparse::Entry;
use crate::{Result, memory, simd};

const TABULATED: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Weighting {
    Uniform,
    Length,
    Counts,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Formula {
    Intersection,
    Spectrum,
    Presence,
    /// Jensen-Shannon is `q = 1`.
    JensenTsallis {
        q: f64,
        weighting: Weighting,
    },
    JsDivergence,
    Bhattacharyya {
        smoothing: f64,
        posterior: bool,
    },
    Hellinger,
    Heat {
        t: f64,
    },
    KlDivergence {
        smoothing: f64,
    },
    Fisher {
        smoothing: f64,
    },
}

impl Formula {
    /// Whether the value is the plain sum, so that all orders can share one.
    pub fn is_count_kernel(self) -> bool {
        matches!(self, Self::Intersection | Self::Spectrum | Self::Presence)
    }

    pub fn is_divergence(self) -> bool {
        matches!(self, Self::JsDivergence | Self::Hellinger | Self::KlDivergence { .. })
    }

    pub fn is_symmetric(self) -> bool {
        !matches!(self, Self::KlDivergence { .. })
    }

    /// The pseudo-count of a measure that learns a vocabulary.
    pub fn prior(self) -> Option<f64> {
        match self {
            Self::Bhattacharyya { smoothing, .. }
            | Self::KlDivergence { smoothing }
            | Self::Fisher { smoothing } => (smoothing > 0.0).then_some(smoothing),
            _ => None,
        }
    }

    /// Counts above this make no difference.
    pub fn count_cap(self) -> u32 {
        if self == Self::Presence { 1 } else { u32::MAX }
    }

    /// `root(count + prior) / root(total + all priors)` is a cell's coordinate in an affinity.
    pub fn root(self) -> fn(f64) -> f64 {
        match self {
            Self::Bhattacharyya { posterior: true, .. } => gamma_ratio,
            _ => f64::sqrt,
        }
    }
}

/// What a value needs to know of one of its two strings.
#[derive(Debug, Clone, Copy, Default)]
pub struct Side {
    pub total: f64,
    shift: f64,
    pub factor: f64,
    offset: f64,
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

/// A formula with its tables.
#[derive(Clone)]
pub struct Recipe {
    pub formula: Formula,
    pub term: Term,
    extra: Extra,
}

#[derive(Clone)]
enum Extra {
    None,
    /// `total^-q`
    InversePowers(Curve),
    /// `arccos²(1 − gap) / gap`
    SquaredAngle(Polynomial<18>),
}

impl Recipe {
    pub fn new(formula: Formula) -> Self {
        let prior = formula.prior().unwrap_or(0.0);
        let term = match formula {
            Formula::Intersection | Formula::Presence => Term::Min,
            Formula::Spectrum | Formula::Fisher { .. } => Term::Product,
            Formula::JensenTsallis { q, weighting } => {
                Term::Entropy(Entropy::new(q, weighting == Weighting::Uniform))
            }
            Formula::JsDivergence => Term::Entropy(Entropy::new(1.0, true)),
            Formula::Bhattacharyya { .. } | Formula::Hellinger | Formula::Heat { .. } => {
                let root = formula.root();
                let gain = Curve::new(TABULATED, move |count| root(count + prior) - root(prior));
                Term::Separable { row: gain.clone(), column: gain }
            }
            Formula::KlDivergence { .. } => Term::Separable {
                row: Curve::new(TABULATED, |count| count),
                column: Curve::new(TABULATED, move |count| (count / prior).ln_1p()),
            },
        };
        let extra = match formula {
            Formula::JensenTsallis { q, weighting: Weighting::Length } if q != 1.0 => {
                Extra::InversePowers(Curve::new(1 << 14, move |total| total.max(1.0).powf(-q)))
            }
            Formula::Heat { .. } => {
                let angle = |gap: f64| 2.0 * (gap / 2.0).sqrt().asin();
                Extra::SquaredAngle(Polynomial::fit(0.0, 1.0, |gap| angle(gap).powi(2) / gap))
            }
            _ => Extra::None,
        };
        Self { formula, term, extra }
    }

    /// A string's side as a row and as a column. `counts` matter only with a prior over `cells`.
    pub fn sides(&self, total: f64, counts: &[Entry], cells: f64) -> (Side, Side) {
        let plain = Side { total, shift: 0.0, factor: 1.0, offset: 0.0 };
        let inverse = |x: f64| if x > 0.0 { 1.0 / x } else { 0.0 };
        let prior = self.formula.prior().unwrap_or(0.0);
        let mass = total + prior * cells;
        let side = match (self.formula, &self.term) {
            (Formula::Fisher { .. }, _) => Side { factor: inverse(total), ..plain },
            (Formula::KlDivergence { .. }, Term::Separable { column: gain, .. }) => {
                // With gain(b) = ln(1 + b/α), the log of a cell's probability is gain(b) − cost.
                let cost = (mass / prior).ln();
                let gains = sum(counts, |count| gain.at(count));
                let own = sum(counts, |count| f64::from(count) * gain.at(count));
                let negative_entropy = (own + prior * gains) / mass - cost;
                let row = Side { factor: -1.0 / mass, offset: negative_entropy, ..plain };
                return (row, Side { shift: prior * gains, offset: cost, ..plain });
            }
            (_, Term::Separable { row: gain, .. }) => {
                let root = self.formula.root();
                let floor = root(prior);
                let gains = if prior > 0.0 { sum(counts, |count| gain.at(count)) } else { 0.0 };
                Side {
                    shift: floor * (gains + floor * cells / 2.0),
                    factor: inverse(root(mass)),
                    ..plain
                }
            }
            _ => plain,
        };
        (side, side)
    }

    /// Replaces each sum of `row` and the columns from `first` on by its value times `weight`.
    pub fn finish(&self, weight: f64, row: Side, columns: &Sides, first: usize, sums: &mut [f64]) {
        let [totals, shifts, factors, offsets] =
            columns.0.each_ref().map(|field| &field[first..][..sums.len()]);
        let column = |at: usize| Side {
            total: totals[at],
            shift: shifts[at],
            factor: factors[at],
            offset: offsets[at],
        };
        simd::vectorised(
            #[inline(always)]
            || self.finish_each(weight, row, column, sums),
        );
    }

    pub fn value(&self, weight: f64, row: Side, column: Side, sum: f64) -> f64 {
        let mut sums = [sum];
        self.finish_each(weight, row, |_| column, &mut sums);
        sums[0]
    }

    /// The value of a string with itself, where rounding must not blur what the definition fixes.
    pub fn own_value(&self, weight: f64, (row, column): (Side, Side), sum: f64) -> f64 {
        match self.formula {
            formula if formula.is_divergence() => 0.0,
            Formula::Heat { .. } => weight,
            _ => self.value(weight, row, column, sum),
        }
    }

    #[inline(always)]
    fn finish_each(
        &self,
        weight: f64,
        row: Side,
        column: impl Fn(usize) -> Side,
        sums: &mut [f64],
    ) {
        macro_rules! each {
            (|$sum:ident, $column:ident| $value:expr) => {
                for (at, cell) in sums.iter_mut().enumerate() {
                    let ($sum, $column) = (*cell, column(at));
                    *cell = weight * $value;
                }
            };
        }
        let at_least = |least: f64, x: f64| if x > least { x } else { least };
        let linear = |sum: f64, column: Side| {
            (sum + (row.shift + column.shift)) * (row.factor * column.factor)
        };
        // One minus the affinity. A square root would magnify the rounding of equal distributions.
        let gap = |sum: f64, column: Side| {
            let gap = 1.0 - linear(sum, column);
            if gap > 4e-15 && row.total + column.total > 0.0 { gap } else { 0.0 }
        };
        match (self.formula, &self.extra) {
            (_, Extra::InversePowers(power)) => {
                each!(|sum, t| sum * power.at((row.total + t.total) as u32))
            }
            (Formula::JensenTsallis { weighting: Weighting::Length, .. }, _) => {
                each!(|sum, t| sum / at_least(1.0, row.total + t.total));
            }
            (Formula::JsDivergence, _) => {
                each!(|sum, t| if row.total + t.total > 0.0 {
                    at_least(0.0, LN_2 - sum)
                } else {
                    0.0
                });
            }
            (Formula::Bhattacharyya { .. }, _) => each!(|sum, t| linear(sum, t)),
            (Formula::Hellinger, _) => each!(|sum, t| gap(sum, t).sqrt()),
            (Formula::Heat { t: time }, Extra::SquaredAngle(angle)) => {
                each!(|sum, t| exp_of_negative(-gap(sum, t) * angle.at(gap(sum, t)) / time));
            }
            (Formula::KlDivergence { .. }, _) => {
                each!(|sum, t| at_least(0.0, linear(sum, t) + (row.offset + t.offset)))
            }
            (Formula::Fisher { .. }, _) => {
                each!(|sum, t| if row.total * t.total > 0.0 { linear(sum, t) - 1.0 } else { 0.0 });
            }
            _ if weight == 1.0 => {}
            _ => each!(|sum, _t| sum),
        }
    }
}

fn sum(counts: &[Entry], value: impl Fn(u32) -> f64) -> f64 {
    counts.iter().map(|entry| value(entry.count)).sum()
}

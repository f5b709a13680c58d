//! Normalising, and whole-number sums that become values only on their way into a sink.

use crate::{Error, Result, memory};

/// How a kernel's value `k` is scaled by `a` and `b`, the row's and the column's own values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Normalization {
    None,
    /// `k / √(a · b)`
    Cosine,
    /// `k / (a + b − k)`
    Jaccard,
    /// `k / a`
    Containment,
}

impl From<bool> for Normalization {
    fn from(cosine: bool) -> Self {
        if cosine { Self::Cosine } else { Self::None }
    }
}

impl std::str::FromStr for Normalization {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "none" => Ok(Self::None),
            "cosine" => Ok(Self::Cosine),
            "jaccard" => Ok(Self::Jaccard),
            "containment" => Ok(Self::Containment),
            _ => Err(Error::Invalid(format!("{name:?} is not a normalisation").into())),
        }
    }
}

/// `1 / √value`, or 0 for a string with nothing to compare.
fn inverse_root(own_value: f64) -> f64 {
    if own_value > 0.0 { 1.0 / own_value.sqrt() } else { 0.0 }
}

impl Normalization {
    /// What [`apply`](Self::apply) needs to know of a string: its norm.
    pub fn norm(self, own_value: f64) -> f64 {
        if self == Self::Cosine { inverse_root(own_value) } else { own_value }
    }

    /// The norm of each string, or none if they are not needed.
    pub(crate) fn norms(self, own_values: &[f64]) -> Result<Vec<f64>> {
        let own_values = if self == Self::None { &[] } else { own_values };
        memory::collect(own_values.iter().map(|&value| self.norm(value)))
    }

    /// The normalised value, given the norms of its strings.
    #[inline(always)]
    pub fn apply(self, value: f64, row: f64, column: f64) -> f64 {
        // A denominator of 0 has a value of 0 above it.
        let over = |total: f64| value / if total > 0.0 { total } else { 1.0 };
        let scaled = match self {
            Self::None => return value,
            Self::Cosine => value * (row * column),
            Self::Jaccard => over(row + column - value),
            Self::Containment => over(row),
        };
        // Makes equal strings exactly 1 and keeps others from passing it, which rounding would not.
        if scaled >= 1.0 - 4.0 * f64::EPSILON { 1.0 } else { scaled }
    }

    /// Passes `put` each normalised value of a row, in a loop that vectorises. A cell is its value,
    /// its column's norm and its target.
    #[inline(always)]
    pub(crate) fn apply_each<T>(
        self,
        row: f64,
        cells: impl Iterator<Item = (f64, f64, T)>,
        put: impl Fn(f64, T),
    ) {
        let one = |kind: Self, (value, column, target)| put(kind.apply(value, row, column), target);
        match self {
            Self::None => cells.for_each(|cell| one(Self::None, cell)),
            Self::Cosine => cells.for_each(|cell| one(Self::Cosine, cell)),
            Self::Jaccard => cells.for_each(|cell| one(Self::Jaccard, cell)),
            Self::Containment => cells.for_each(|cell| one(Self::Containment, cell)),
        }
    }

    /// The value of a string with itself.
    pub fn diagonal(self, own_value: f64) -> f64 {
        if self == Self::None { own_value } else { f64::from(u8::from(own_value > 0.0)) }
    }

    /// A cell can reach `bar` only if its value times its column's [`factor`](Self::factor) reaches
    /// this. It is a little low, to cover rounding.
    #[inline(always)]
    pub(crate) fn least_product(self, bar: f64, row: f64) -> f64 {
        let least = match self {
            _ if bar <= 0.0 => 0.0,
            Self::None => bar,
            Self::Cosine => bar / row,
            // As a + b ≥ 2√(ab), a Jaccard index of t needs a cosine of 2t / (1 + t).
            Self::Jaccard => 2.0 * bar / (1.0 + bar) * row.sqrt(),
            Self::Containment => bar * row,
        };
        least * (1.0 - 1e-12)
    }

    #[inline(always)]
    pub(crate) fn factor(self, column: f64) -> f64 {
        match self {
            Self::Cosine => column,
            Self::Jaccard => inverse_root(column),
            Self::None | Self::Containment => 1.0,
        }
    }

    /// The share of its own sum that a row must have in common with a column to reach `bar`, under
    /// a sum of minima. Under a sum of products, the shared n-grams must make up that share of it.
    pub(crate) fn least_share(self, bar: f64, of_minima: bool) -> f64 {
        let share = match self {
            _ if bar <= 0.0 => 0.0,
            Self::None => 0.0,
            Self::Cosine => bar * bar,
            Self::Jaccard if !of_minima => (2.0 * bar / (1.0 + bar)).powi(2),
            Self::Containment if !of_minima => 0.0,
            Self::Jaccard | Self::Containment => bar,
        };
        share * (1.0 - 1e-12)
    }
}

/// What a count kernel makes of its sums.
#[derive(Debug, Clone, Copy)]
pub struct Scaling<'a> {
    pub weight: f64,
    pub normalization: Normalization,
    /// The [norms](Normalization::norms) of the rows and of the columns.
    pub rows: &'a [f64],
    pub columns: &'a [f64],
    /// The columns' factors, rounded: see `Normalization::least_product`.
    pub factors: &'a [f32],
}

/// The sums of one row with the columns from `first` on.
#[derive(Debug, Clone, Copy)]
pub struct Sums<'a> {
    pub row: usize,
    pub first: usize,
    pub sums: &'a [u16],
    pub scaling: Scaling<'a>,
}

impl Sums<'_> {
    /// Writes as many values as `cells` has room for.
    #[inline(always)]
    pub(super) fn write<T: super::Float>(&self, cells: &mut [T]) {
        let Scaling { weight, normalization, rows, columns, .. } = self.scaling;
        let cells = cells.iter_mut().zip(self.sums);
        match normalization {
            Normalization::None if weight == 1.0 => {
                cells.for_each(|(cell, &sum)| *cell = sum.into())
            }
            Normalization::None => {
                cells.for_each(|(cell, &sum)| *cell = T::round(weight * f64::from(sum)))
            }
            _ => {
                let cells = cells.zip(&columns[self.first..]);
                let cells =
                    cells.map(|((cell, &sum), &norm)| (weight * f64::from(sum), norm, cell));
                normalization.apply_each(rows[self.row], cells, |v, cell| *cell = T::round(v));
            }
        }
    }
}

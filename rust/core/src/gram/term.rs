//! What one shared feature adds to the sum of a pair, given its two counts.

use std::f64::consts::LN_2;

use super::functions::{Curve, Polynomial};

#[derive(Clone)]
pub enum Term {
    /// `min(a, b)`
    Min,
    /// `a · b`
    Product,
    /// `row(a) · column(b)`, both 0 at 0.
    Separable { row: Curve, column: Curve },
    /// The Jensen-Tsallis term.
    Entropy(Entropy),
}

/// A term whose values are whole numbers, so that its sums are the same in any order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IntegerTerm {
    Min,
    Product,
}

impl IntegerTerm {
    #[inline(always)]
    pub fn of(self, a: u32, b: u32) -> u64 {
        match self {
            Self::Min => a.min(b).into(),
            Self::Product => u64::from(a) * u64::from(b),
        }
    }
}

impl Term {
    pub fn integer(&self) -> Option<IntegerTerm> {
        match self {
            Self::Min => Some(IntegerTerm::Min),
            Self::Product => Some(IntegerTerm::Product),
            _ => None,
        }
    }

    /// Whether lists are evaluated in batches that share the row's count, and so want sorting by it.
    pub fn is_batched(&self) -> bool {
        matches!(self, Self::Entropy(_))
    }

    /// A column's factor in a term that is a product.
    #[inline(always)]
    pub fn coordinate(&self, count: u32) -> f64 {
        match self {
            Self::Separable { column, .. } => column.at(count),
            _ => count.into(),
        }
    }

    /// The term of a row's count `a` and a column's count `b`.
    #[inline]
    pub fn of(&self, a: u32, row: &Scale, b: u32, column: &Scale) -> f64 {
        match self {
            Self::Min => a.min(b).into(),
            Self::Product => f64::from(a) * f64::from(b),
            Self::Separable { row, column } => row.at(a) * column.at(b),
            Self::Entropy(entropy) => entropy.of(entropy.mass(a, row), entropy.mass(b, column)),
        }
    }

    /// The scale of a string with `total` n-grams.
    pub fn scale(&self, total: f64) -> Scale {
        match self {
            Self::Entropy(entropy) if entropy.relative && total > 0.0 => entropy.scale(0.5 / total),
            _ => Scale::ONE,
        }
    }

    /// Whether the term depends on the two strings' scales, and not on the counts alone.
    pub fn is_scaled(&self) -> bool {
        matches!(self, Self::Entropy(Entropy { relative: true, .. }))
    }
}

/// `((x + y)^q − x^q − y^q) / (q − 1)`, or its limit at `q = 1`, of two masses.
///
/// With `e = q − 1`, `big ≥ small` and the q-logarithm `lq(x) = (x^e − 1) / e`, this equals
/// `(x + y) · big^e · lq(1 + small / big) + small · (lq(big) − lq(small))`. Nothing in that form
/// cancels, the q-logarithm of each mass is known beforehand, and the one left is a polynomial.
#[derive(Clone)]
pub struct Entropy {
    /// Whether a mass is a count over twice its string's total, and not the count itself.
    relative: bool,
    exponent: f64,
    /// `x^e = unit + e · log(x)`. Far from `q = 1` it is 0, as `x^e − 1` would lose a small power.
    unit: f64,
    logs: Curve,
    /// `lq(1 + small / big) / z`, of `z = small / (2 · big + small)`.
    growth: Polynomial<14>,
    /// At `q = 1` that function is even, and this is it of `z²`, at half the cost.
    even_growth: Polynomial<8>,
}

/// Turns a string's counts into masses.
#[derive(Debug, Clone, Copy)]
pub struct Scale {
    factor: f64,
    power: f64,
    offset: f64,
}

impl Scale {
    pub const ONE: Self = Self { factor: 1.0, power: 1.0, offset: 0.0 };
}

/// A mass with its q-logarithm, up to a constant. An absent feature has zero for both.
#[derive(Debug, Clone, Copy)]
pub struct Mass {
    pub value: f64,
    pub log: f64,
}

impl Mass {
    /// The masses whose values and logs are in two arrays.
    #[inline(always)]
    pub fn zip<'a>((values, logs): (&'a [f64], &'a [f64])) -> impl Iterator<Item = Self> + 'a {
        values.iter().zip(logs).map(|(&value, &log)| Self { value, log })
    }
}

fn q_log(exponent: f64, ln: f64) -> f64 {
    if exponent == 0.0 { ln } else { (exponent * ln).exp_m1() / exponent }
}

impl Entropy {
    pub fn new(q: f64, relative: bool) -> Self {
        let e = q - 1.0;
        let near_one = e.abs() < 0.25;
        let log = move |x: f64| if near_one { q_log(e, x.ln()) } else { x.powf(e) / e };
        Self {
            relative,
            exponent: e,
            unit: f64::from(u8::from(near_one)),
            logs: Curve::new(1024, log),
            growth: Polynomial::fit(0.0, 1.0 / 3.0, |z| q_log(e, 2.0 * z.atanh()) / z),
            // Equal masses are at the high end, and they decide how close to 0 a divergence comes.
            even_growth: Polynomial::fit(0.0, 1.0 / 9.0, |w| 2.0 * w.sqrt().atanh() / w.sqrt())
                .through(1.0 / 9.0, 3.0 * LN_2),
        }
    }

    fn scale(&self, factor: f64) -> Scale {
        let offset = self.unit * q_log(self.exponent, factor.ln());
        Scale { factor, power: factor.powf(self.exponent), offset }
    }

    #[inline(always)]
    pub fn mass(&self, count: u32, scale: &Scale) -> Mass {
        Mass {
            value: f64::from(count) * scale.factor,
            log: self.logs.at(count) * scale.power + scale.offset,
        }
    }

    pub fn of(&self, x: Mass, y: Mass) -> f64 {
        let mut found = 0.0;
        self.each(x, [(y, ())].into_iter(), |term, ()| found = term);
        found
    }

    /// Passes `take` the term of `x` with each mass, in a loop that vectorises.
    #[inline(always)]
    pub fn each<T>(
        &self,
        x: Mass,
        masses: impl Iterator<Item = (Mass, T)>,
        mut take: impl FnMut(f64, T),
    ) {
        if self.exponent == 0.0 {
            for (y, target) in masses {
                take(self.term::<true>(x, y), target);
            }
        } else {
            for (y, target) in masses {
                take(self.term::<false>(x, y), target);
            }
        }
    }

    #[inline(always)]
    fn term<const SHANNON: bool>(&self, x: Mass, y: Mass) -> f64 {
        let larger = |a: f64, b: f64| if a > b { a } else { b };
        let big = larger(x.value, y.value);
        let small = if x.value < y.value { x.value } else { y.value };
        let sum = x.value + y.value;
        let z = small / (sum + big);
        let growth = match SHANNON {
            true => self.even_growth.at(z * z),
            false => (self.unit + self.exponent * larger(x.log, y.log)) * self.growth.at(z),
        };
        sum * z * growth + small * (x.log - y.log).abs()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entropy_matches_its_definition() {
        for q in [0.0, 0.3, 0.76, 1.0, 1.2, 1.25, 2.0] {
            let term = Term::Entropy(Entropy::new(q, true));
            for (a, b) in [(1, 1), (1, 2), (7, 3), (2000, 5), (1023, 1024)] {
                let (x, y) = (f64::from(a) / 6000.0, f64::from(b) / 2200.0);
                let h = |x: f64| if q == 1.0 { x * x.ln() } else { x.powf(q) / (q - 1.0) };
                let found = term.of(a, &term.scale(3000.0), b, &term.scale(1100.0));
                assert!((found / (h(x + y) - h(x) - h(y)) - 1.0).abs() < 1e-12, "{q} {a} {b}");
            }
        }
    }
}

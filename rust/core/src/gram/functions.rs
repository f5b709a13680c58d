//! Transcendental functions in forms that vectorise, or that need no call in the common case.

use std::f64::consts::{LN_2, LOG2_E, PI};
use std::sync::Arc;

/// A polynomial that interpolates a function at the Chebyshev points of an interval.
#[derive(Debug, Clone, Copy)]
pub struct Polynomial<const N: usize> {
    /// In powers of the argument mapped to -1..1.
    coefficients: [f64; N],
    middle: f64,
    stretch: f64,
}

impl<const N: usize> Polynomial<N> {
    pub fn fit(low: f64, high: f64, function: impl Fn(f64) -> f64) -> Self {
        let (middle, radius) = ((low + high) / 2.0, (high - low) / 2.0);
        let angles: [f64; N] = std::array::from_fn(|k| PI * (k as f64 + 0.5) / N as f64);
        let values = angles.map(|angle| function(middle + radius * angle.cos()));
        let mut coefficients = [0.0; N];
        // The Chebyshev polynomials of degrees `degree - 1` and `degree`; degree -1 equals degree 1.
        let (mut previous, mut current) = ([0.0; N], [0.0; N]);
        (previous[1], current[0]) = (1.0, 1.0);
        for degree in 0..N {
            let sum: f64 =
                angles.iter().zip(values).map(|(a, v)| v * (a * degree as f64).cos()).sum();
            let weight = sum / N as f64 * if degree == 0 { 1.0 } else { 2.0 };
            coefficients.iter_mut().zip(current).for_each(|(total, term)| *total += weight * term);
            let shifted = |power: usize| if power == 0 { 0.0 } else { current[power - 1] };
            let next = std::array::from_fn(|power| 2.0 * shifted(power) - previous[power]);
            (previous, current) = (current, next);
        }
        Self { coefficients, middle, stretch: 1.0 / radius }
    }

    /// Shifted to have the value `y` at `x`.
    pub fn through(mut self, x: f64, y: f64) -> Self {
        self.coefficients[0] += y - self.at(x);
        self
    }

    /// Horner's rule on the even and the odd powers, as two chains that run side by side.
    #[inline(always)]
    pub fn at(&self, x: f64) -> f64 {
        const { assert!(N.is_multiple_of(2)) };
        let u = (x - self.middle) * self.stretch;
        let square = u * u;
        let (mut even, mut odd) = (self.coefficients[N - 2], self.coefficients[N - 1]);
        let mut power = N - 2;
        while power > 0 {
            power -= 2;
            even = even * square + self.coefficients[power];
            odd = odd * square + self.coefficients[power + 1];
        }
        even + odd * u
    }
}

/// `exp(x)` for `x <= 0`, to about 1e-13 of its value. Below 1e-307 it is 0.
#[inline(always)]
pub fn exp_of_negative(x: f64) -> f64 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    let shifted = x * LOG2_E + ROUNDER;
    let rest = x - (shifted - ROUNDER) * LN_2;
    let mut series = 1.0;
    let mut degree = 12;
    while degree > 0 {
        series = 1.0 + series * (rest * (1.0 / f64::from(degree)));
        degree -= 1;
    }
    let power_of_two = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    if x > -707.0 { series * power_of_two } else { 0.0 }
}

/// `Γ(x + ½) / Γ(x)`. A difference of log-gammas would lose most digits for large `x`.
pub fn gamma_ratio(mut x: f64) -> f64 {
    let mut factor = 1.0;
    while x < 32.0 {
        factor *= x / (x + 0.5);
        x += 1.0;
    }
    let square = 1.0 / (x * x);
    let series =
        -1.0 / 8.0 + square * (1.0 / 192.0 + square * (-1.0 / 640.0 + square * 17.0 / 14336.0));
    factor * x.sqrt() * (series / x).exp()
}

/// A function of a count, tabulated for the counts that are common.
#[derive(Clone)]
pub struct Curve {
    table: Arc<[f64]>,
    function: Arc<dyn Fn(f64) -> f64 + Send + Sync>,
}

impl Curve {
    pub fn new(tabulated: usize, function: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        let table = (0..tabulated).map(|count| function(count as f64)).collect();
        Self { table, function: Arc::new(function) }
    }

    #[inline(always)]
    pub fn at(&self, count: u32) -> f64 {
        match self.table.get(count as usize) {
            Some(&value) => value,
            None => self.beyond_the_table(count),
        }
    }

    #[cold]
    #[inline(never)]
    fn beyond_the_table(&self, count: u32) -> f64 {
        (self.function)(count.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_the_library() {
        for step in 0..7000 {
            let x = -f64::from(step) * 0.1003;
            assert!((exp_of_negative(x) / x.exp() - 1.0).abs() < 2e-13, "{x}");
        }
        assert_eq!((exp_of_negative(0.0), exp_of_negative(f64::NEG_INFINITY)), (1.0, 0.0));
    }

    #[test]
    fn gamma_ratios_multiply_to_x() {
        assert!((gamma_ratio(1.0) - PI.sqrt() / 2.0).abs() < 1e-15);
        for x in [1e-9, 0.3, 31.7, 32.0, 1e3, 1e12] {
            assert!((gamma_ratio(x) * gamma_ratio(x + 0.5) / x - 1.0).abs() < 1e-14, "{x}");
        }
    }
}

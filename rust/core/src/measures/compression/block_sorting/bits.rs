//! Logarithms in fixed point, which makes their sum the same in any order.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// No logarithm of a double reaches 2¹¹, so 256 of them fit 64 bits.
const FRACTION: u32 = 44;
const ONE: f64 = (1u64 << FRACTION) as f64;

pub fn fixed(bits: f64) -> i64 {
    (bits * ONE).round() as i64
}

/// A sum of [`fixed`] numbers as bits per symbol.
pub fn per_symbol(sum: i128, symbols: usize) -> f64 {
    sum as f64 / ONE / symbols as f64
}

/// `fixed(log2(x))` for `x` from 0.5 up, give or take the last bit, in a form that vectorises.
#[inline(always)]
pub fn fixed_log2(x: f64) -> i64 {
    // Adding this leaves the nearest fixed-point number in the low bits.
    const ROUNDER: f64 = 1.5 * (1u64 << (52 - FRACTION)) as f64;
    let halvings = (x.to_bits() - (FRAC_1_SQRT_2 / 2.0).to_bits()) >> 52;
    let near_one = f64::from_bits(x.to_bits() + (1 << 52) - (halvings << 52));
    // ln m = 2 artanh((m − 1) / (m + 1))
    let s = (near_one - 1.0) / (near_one + 1.0);
    let (square, fourth) = (s * s, (s * s) * (s * s));
    let term = |power: f64| 2.0 * LOG2_E / power;
    let even = ((term(13.0) * fourth + term(9.0)) * fourth + term(5.0)) * fourth + term(1.0);
    let odd = ((term(15.0) * fourth + term(11.0)) * fourth + term(7.0)) * fourth + term(3.0);
    let fraction =
        (s * (even + odd * square) + ROUNDER).to_bits() as i64 - ROUNDER.to_bits() as i64;
    fraction + ((halvings as i64 - 1) << FRACTION)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_logarithm_is_right_to_the_last_bit() {
        for x in (0..20_000).map(|step| 0.5 * 1.0012f64.powi(step)) {
            assert!((fixed_log2(x) - fixed(x.log2())).abs() <= 1, "{x}");
        }
        assert_eq!(
            [0.5, 1.0, 1f64.next_down(), 8.0].map(fixed_log2),
            [-1.0, 0.0, 0.0, 3.0].map(fixed)
        );
    }
}

//! Lanes of positive numbers: plain floats, and floats with an exponent that cannot overflow.
//!
//! Scaling by a power of two is exact, so both kinds round alike.

use std::f64::consts::LN_2;
use std::hint::select_unpredictable as choose;

/// `mantissa · 2^exponent`, with a mantissa of at least 1.
#[derive(Debug, Clone, Copy)]
pub struct Scaled {
    mantissa: f64,
    exponent: i64,
}

impl Scaled {
    /// Not quite 0, but no string is long enough for any product with it to matter.
    pub const ZERO: Self = Self { mantissa: 1.0, exponent: -1 << 60 };
    pub const ONE: Self = Self { mantissa: 1.0, exponent: 0 };

    pub fn exp(power: f64) -> Self {
        let whole = if power.abs() < 700.0 { 0.0 } else { (power / LN_2).floor() };
        Self::new(libm::exp(power - whole * LN_2), whole as i64)
    }

    #[inline(always)]
    fn new(value: f64, exponent: i64) -> Self {
        let bits = value.to_bits();
        Self {
            mantissa: f64::from_bits(bits & ((1 << 52) - 1) | 1023 << 52),
            exponent: (exponent + (bits >> 52) as i64 - 1023).max(Self::ZERO.exponent),
        }
    }

    fn to_float(self) -> f64 {
        self.mantissa * power_of_two(self.exponent.min(1023))
    }

    fn ln_1p(self) -> f64 {
        match Self::new(self.mantissa, self.exponent) {
            small if small.exponent < 1024 => libm::log1p(small.to_float()),
            large => libm::log(large.mantissa) + large.exponent as f64 * LN_2,
        }
    }
}

/// 0 below the range of normal floats.
#[inline(always)]
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023).max(0) as u64) << 52)
}

pub trait Numbers<const LANES: usize>: Copy {
    type Scalar: Copy;

    fn scalar(value: Scaled) -> Self::Scalar;
    fn from_lanes(lane: impl Fn(usize) -> Self::Scalar) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;

    /// This in the lanes whose code is `symbol`, and `otherwise` in the rest.
    fn where_found(self, symbol: u32, codes: &[u32; LANES], otherwise: Self) -> Self;

    /// `ln(1 + x)` of one lane, which is not finite after an overflow.
    fn ln_1p(&self, lane: usize) -> f64;

    #[inline(always)]
    fn splat(value: Scaled) -> Self {
        let value = Self::scalar(value);
        Self::from_lanes(|_| value)
    }
}

/// As the last parameter of [`Plain`] or [`Wide`], it keeps a vector within one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Line;

#[derive(Clone, Copy)]
pub struct Plain<const LANES: usize, Alignment>(pub [f64; LANES], [Alignment; 0]);

impl<const LANES: usize, A: Copy> Numbers<LANES> for Plain<LANES, A> {
    type Scalar = f64;

    fn scalar(value: Scaled) -> f64 {
        value.to_float()
    }

    #[inline(always)]
    fn from_lanes(lane: impl Fn(usize) -> f64) -> Self {
        let mut lanes = [0.0; LANES];
        for (at, value) in lanes.iter_mut().enumerate() {
            *value = lane(at);
        }
        Self(lanes, [])
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self::from_lanes(|lane| self.0[lane] + other.0[lane])
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self::from_lanes(|lane| self.0[lane] * other.0[lane])
    }

    #[inline(always)]
    fn where_found(self, symbol: u32, codes: &[u32; LANES], otherwise: Self) -> Self {
        Self::from_lanes(|lane| choose(codes[lane] == symbol, self.0[lane], otherwise.0[lane]))
    }

    fn ln_1p(&self, lane: usize) -> f64 {
        libm::log1p(self.0[lane])
    }
}

#[derive(Clone, Copy)]
pub struct Wide<const LANES: usize, Alignment> {
    mantissas: [f64; LANES],
    exponents: [i64; LANES],
    _alignment: [Alignment; 0],
}

impl<const LANES: usize, A: Copy> Numbers<LANES> for Wide<LANES, A> {
    type Scalar = Scaled;

    fn scalar(value: Scaled) -> Scaled {
        value
    }

    #[inline(always)]
    fn from_lanes(lane: impl Fn(usize) -> Scaled) -> Self {
        let mut lanes = Self { mantissas: [0.0; LANES], exponents: [0; LANES], _alignment: [] };
        for at in 0..LANES {
            Scaled { mantissa: lanes.mantissas[at], exponent: lanes.exponents[at] } = lane(at);
        }
        lanes
    }

    /// The mantissa grows only by what is added, so it is left for a product to bring below 2.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self::from_lanes(
            #[inline(always)]
            |lane| {
                let exponent = self.exponents[lane].max(other.exponents[lane]);
                let mantissa = self.mantissas[lane] * power_of_two(self.exponents[lane] - exponent)
                    + other.mantissas[lane] * power_of_two(other.exponents[lane] - exponent);
                Scaled { mantissa, exponent }
            },
        )
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        Self::from_lanes(
            #[inline(always)]
            |lane| {
                let exponent = self.exponents[lane] + other.exponents[lane];
                Scaled::new(self.mantissas[lane] * other.mantissas[lane], exponent)
            },
        )
    }

    #[inline(always)]
    fn where_found(self, symbol: u32, codes: &[u32; LANES], otherwise: Self) -> Self {
        Self::from_lanes(
            #[inline(always)]
            |lane| Scaled {
                mantissa: choose(
                    codes[lane] == symbol,
                    self.mantissas[lane],
                    otherwise.mantissas[lane],
                ),
                exponent: choose(
                    codes[lane] == symbol,
                    self.exponents[lane],
                    otherwise.exponents[lane],
                ),
            },
        )
    }

    fn ln_1p(&self, lane: usize) -> f64 {
        Scaled { mantissa: self.mantissas[lane], exponent: self.exponents[lane] }.ln_1p()
    }
}

use std::ops::RangeInclusive;

use crate::{Error, Result, Value, message, parameter, setting};

/// The values of n from `low` to `high`, each weighted by `decay^n`. No upper end is `usize::MAX`.
#[derive(Debug, Clone, Copy)]
pub struct Orders {
    pub low: usize,
    pub high: usize,
    pub decay: f64,
}

impl Orders {
    /// The orders that find something in strings of at most `longest` symbols, or else the lowest.
    pub(crate) fn up_to(&self, longest: usize) -> RangeInclusive<usize> {
        self.low..=self.high.min(longest).max(self.low)
    }

    /// The weight of order `n` relative to that of the lowest.
    pub(crate) fn relative_weight(&self, n: usize) -> f64 {
        self.decay.powf((n - self.low) as f64)
    }

    /// Fails if sums with the weight of order `n` could overflow.
    pub(crate) fn check_weight(&self, n: usize) -> Result<()> {
        if self.decay <= 1.0 || self.decay.powf(n as f64) < 1e250 {
            return Ok(());
        }
        Err(Error::Invalid(message![
            setting("decay", self.decay),
            format!(" gives n-grams of length {n} a weight that overflows. "),
            "Use a decay of at most 1, or a lower upper end for ",
            parameter("n"),
            "."
        ]))
    }
}

impl From<Orders> for Value {
    fn from(Orders { low, high, .. }: Orders) -> Self {
        match high {
            _ if high == low => Self::Count(low),
            usize::MAX => Self::Range(low, None),
            _ => Self::Range(low, Some(high)),
        }
    }
}

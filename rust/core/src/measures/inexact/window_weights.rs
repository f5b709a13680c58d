//! What a pair of windows is worth, by the number of places where they differ.

use crate::symbols::{Alphabet, Unit};
use crate::{Error, Result, message, parameter, setting};

/// The longest window. Distances then fit a byte lane, and binomials 64 bits.
pub const MAX_WINDOW: usize = 64;

/// The gapped k-mer kernel (Ghandi et al., 2014).
#[derive(Debug, Clone, Copy)]
pub struct GappedKmer {
    pub n: usize,
    pub gaps: usize,
    pub max_mismatches: Option<usize>,
}

/// The mismatch kernel (Leslie et al., 2004).
#[derive(Debug, Clone, Copy)]
pub struct Mismatch {
    pub n: usize,
    pub mismatches: usize,
    /// If not given, that of the unit, or else the number of distinct symbols in the columns.
    pub alphabet_size: Option<u64>,
}

pub fn binomial(n: usize, k: usize) -> u64 {
    match k <= n {
        true => (0..k).fold(1, |ways, i| ways * (n - i) as u128 / (i + 1) as u128) as u64,
        false => 0,
    }
}

fn check_window(n: usize, name: &'static str, free: usize) -> Result<()> {
    if !(1..=MAX_WINDOW).contains(&n) {
        return Err(Error::Invalid(message![
            setting("n", n),
            format!(" must be from 1 to {MAX_WINDOW}.")
        ]));
    }
    if free >= n {
        return Err(Error::Invalid(message![
            setting(name, free),
            " must be less than ",
            setting("n", n),
            ", or every window would match every other. Lower ",
            parameter(name),
            ", or raise ",
            parameter("n"),
            "."
        ]));
    }
    Ok(())
}

impl GappedKmer {
    pub(super) fn check(&self) -> Result<()> {
        check_window(self.n, "gaps", self.gaps)
    }

    /// Whether `max_mismatches` leaves any pair out.
    pub(super) fn is_cut(&self) -> bool {
        self.max_mismatches.is_some_and(|limit| limit < self.gaps)
    }

    /// Two windows share a gapped k-mer for each way to choose its places among those that agree.
    pub(crate) fn weights(&self) -> Vec<u64> {
        let last = self.gaps.min(self.max_mismatches.unwrap_or(self.gaps));
        (0..=last).map(|distance| binomial(self.n - distance, self.n - self.gaps)).collect()
    }
}

impl Mismatch {
    pub(super) fn check(&self, unit: Unit) -> Result<()> {
        check_window(self.n, "mismatches", self.mismatches)?;
        let alphabet = unit.fixed_alphabet().unwrap_or(Alphabet::Chars(Vec::new()));
        self.weights(self.alphabet_size(unit, &alphabet)?).map(drop)
    }

    pub(crate) fn alphabet_size(&self, unit: Unit, columns: &Alphabet) -> Result<u64> {
        let found = u64::from(columns.symbols());
        let of_unit = || unit.fixed_alphabet().map(|alphabet| alphabet.symbols().into());
        match self.alphabet_size.or_else(of_unit) {
            None => Ok(found.max(1)),
            Some(size) if size >= found.max(1) => Ok(size),
            Some(size) => Err(Error::Invalid(message![
                format!("the alphabet has {found} symbols, but "),
                parameter("alphabet_size"),
                format!(" is {size}. Pass "),
                setting("alphabet_size", found as usize),
                " or more."
            ])),
        }
    }

    /// The number of words within `mismatches` of both windows, in an alphabet of `size` symbols.
    pub(crate) fn weights(&self, size: u64) -> Result<Vec<u64>> {
        let Self { n, mismatches, .. } = *self;
        // The ways to put one of `symbols` at each of `chosen` places among `places`.
        let ways = |places: usize, chosen: usize, symbols: u64| match binomial(places, chosen) {
            0 => Some(0),
            choices => symbols.checked_pow(chosen as u32)?.checked_mul(choices),
        };
        let words = |distance: usize| {
            let mut words = 0u64;
            // A word leaves both windows at some places where they agree and at some where they
            // differ. At each other place where they differ, it follows one and leaves the other.
            for agreeing in 0..=mismatches.min(n - distance) {
                for differing in 0..=(mismatches - agreeing).min(distance) {
                    let (left, rest) = (mismatches - agreeing - differing, distance - differing);
                    let mut sides = (rest.saturating_sub(left)..=left).map(|k| binomial(rest, k));
                    let sides = sides.try_fold(0, u64::checked_add)?;
                    let changes = ways(n - distance, agreeing, size.saturating_sub(1))?
                        .checked_mul(ways(distance, differing, size.saturating_sub(2))?)?;
                    words = words.checked_add(changes.checked_mul(sides)?)?;
                }
            }
            Some(words)
        };
        (0..=n.min(2 * mismatches)).map(words).collect::<Option<_>>().ok_or_else(|| {
            let digits = (binomial(n, mismatches) as f64).log10()
                + mismatches as f64 * (size as f64 - 1.0).log10();
            Error::Invalid(message![
                setting("n", n),
                " and ",
                setting("mismatches", mismatches),
                format!(" give each window about 1e{digits:.0} neighbours "),
                format!("in an alphabet of {size} symbols, and the limit is 2**64. Lower "),
                parameter("mismatches"),
                ", or use GappedKmer, whose values do not grow with the alphabet."
            ])
        })
    }
}

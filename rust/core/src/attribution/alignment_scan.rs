//! The local alignment kernel of one string with many, by position and under every substitution.
//!
//! An alignment uses a position of the string at most once. So the sum over all alignments is linear
//! in that position's scores, and a forward and a backward pass give its coefficients.

use super::Weighted;
use crate::{Error, Job, Result, memory};

pub struct AlignmentScan<'a> {
    pub beta: f64,
    pub gap_open: f64,
    pub gap_extend: f64,
    /// A square table of `letters` rows.
    pub scores: &'a [f64],
    pub letters: usize,
}

/// Tasks are this many strings whatever the threads, so that the sums round alike.
const STRINGS_A_TASK: usize = 64;

/// A positive number: a plain float, or its logarithm where that overflows.
trait Number: Copy {
    fn exp(power: f64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, other: Self) -> f64;
    fn ln(self) -> f64;
}

impl Number for f64 {
    fn exp(power: f64) -> Self {
        libm::exp(power)
    }
    fn plus(self, other: Self) -> Self {
        self + other
    }
    fn times(self, other: Self) -> Self {
        self * other
    }
    fn over(self, other: Self) -> f64 {
        self / other
    }
    fn ln(self) -> f64 {
        libm::log(self)
    }
}

#[derive(Clone, Copy)]
struct Logarithm(f64);

impl Number for Logarithm {
    fn exp(power: f64) -> Self {
        Self(power.max(f64::MIN / 4.0))
    }
    fn plus(self, other: Self) -> Self {
        let (high, low) = (self.0.max(other.0), self.0.min(other.0));
        Self(if high - low > 40.0 { high } else { high + libm::log1p(libm::exp(low - high)) })
    }
    fn times(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
    fn over(self, other: Self) -> f64 {
        libm::exp(self.0 - other.0)
    }
    fn ln(self) -> f64 {
        self.0
    }
}

impl AlignmentScan<'_> {
    /// For each position of `string`: the change of the weighted sum with each letter there, and
    /// then the position's share of that sum.
    ///
    /// A position's share of one value is its expected score. What is left, the gaps' costs and the
    /// number of good alignments, is divided by the probability of being aligned.
    pub fn run(&self, string: &[u8], others: &Weighted, job: &Job) -> Result<Vec<f64>> {
        let all = others.iter().map(|(other, _)| other).chain([string]);
        if self.scores.len() != self.letters.pow(2)
            || all.flatten().any(|&code| usize::from(code) >= self.letters)
        {
            return Err(Error::Invalid("the scores do not cover the letters".into()));
        }
        let size = string.len().saturating_mul(self.letters + 1);
        let mut total = memory::zeroed::<f64>(size)?;
        let others = memory::collect(others.iter())?;
        job.begin("positions", others.len() as u64);
        let parts = job.map(others.chunks(STRINGS_A_TASK), |others| {
            let mut sums = memory::zeroed(size)?;
            for &(other, coefficient) in others {
                let (ln_sum, odds) = match self.odds::<f64>(string, other, job)? {
                    // Well short of an overflow, which a poor pair's neighbours would reach first.
                    (ln_sum, odds) if ln_sum < 600.0 => (ln_sum, odds),
                    _ => self.odds::<Logarithm>(string, other, job)?,
                };
                self.add(string, ln_sum, &odds, coefficient, &mut sums);
                job.advance(1)?;
            }
            Ok(sums)
        })?;
        for part in parts {
            total.iter_mut().zip(part).for_each(|(total, sum)| *total += sum);
        }
        Ok(total)
    }

    fn add(&self, string: &[u8], ln_sum: f64, odds: &[f64], coefficient: f64, sums: &mut [f64]) {
        let letters = self.letters;
        let factors: Vec<_> = self.scores.iter().map(|s| libm::exp(self.beta * s)).collect();
        let dot = |odds: &[f64], row: usize| -> f64 {
            odds.iter().zip(&factors[row * letters..]).map(|(odds, factor)| odds * factor).sum()
        };
        let positions = || string.iter().map(|&code| usize::from(code)).zip(odds.chunks(letters));
        let (mut aligned, mut rest) = (0.0, ln_sum / self.beta);
        for ((own, odds), sums) in positions().zip(sums.chunks_mut(letters + 1)) {
            let probability = dot(odds, own);
            for (letter, sum) in sums[..letters].iter_mut().enumerate() {
                *sum += coefficient * libm::log1p(dot(odds, letter) - probability) / self.beta;
            }
            let terms = odds.iter().zip(own * letters..);
            let expected: f64 = terms.map(|(odds, at)| odds * factors[at] * self.scores[at]).sum();
            sums[letters] += coefficient * expected;
            (aligned, rest) = (aligned + probability, rest - expected);
        }
        if aligned > 0.0 {
            for ((own, odds), sums) in positions().zip(sums.chunks_mut(letters + 1)) {
                sums[letters] += coefficient * rest * dot(odds, own) / aligned;
            }
        }
    }

    /// The logarithm of the sum over all alignments; and for each position and letter, the share of
    /// that sum that aligns the position with such a letter, had the pair a score of 0.
    fn odds<N: Number>(&self, string: &[u8], other: &[u8], job: &Job) -> Result<(f64, Vec<f64>)> {
        let (zero, width) = (N::exp(f64::NEG_INFINITY), other.len());
        let factors: Vec<_> = self.scores.iter().map(|score| N::exp(self.beta * score)).collect();
        let mut before = memory::with_capacity(string.len().saturating_mul(width))?;
        let mut sum = N::exp(0.0);
        self.sweep(&factors, string.iter(), other.iter(), job, |_, _, ways, ending| {
            before.push(ways);
            sum = sum.plus(ending);
        })?;
        let mut odds = memory::filled(string.len() * self.letters, zero)?;
        let mut before = before.into_iter().rev();
        self.sweep(
            &factors,
            string.iter().rev(),
            other.iter().rev(),
            job,
            |row, code, after, _| {
                let odds = &mut odds[(string.len() - 1 - row) * self.letters + usize::from(code)];
                *odds = odds.plus(after.times(before.next().unwrap_or(zero)));
            },
        )?;
        Ok((sum.ln(), memory::collect(odds.iter().map(|odds| odds.over(sum)))?))
    }

    /// Visits each cell with its row, its column's code, and the sum over the alignments that end
    /// in it, without and with the cell's own factor.
    #[inline(always)]
    fn sweep<'a, N: Number>(
        &self,
        factors: &[N],
        rows: impl Iterator<Item = &'a u8>,
        columns: impl ExactSizeIterator<Item = &'a u8> + Clone,
        job: &Job,
        mut visit: impl FnMut(usize, u8, N, N),
    ) -> Result<()> {
        let (zero, one) = (N::exp(f64::NEG_INFINITY), N::exp(0.0));
        let [open, extend] = [self.gap_open, self.gap_extend].map(|cost| N::exp(-self.beta * cost));
        // For each column, the alignments that can go on in this row, and those that skip the row.
        let mut above = memory::filled(columns.len(), (zero, zero))?;
        for (row, &own) in rows.enumerate() {
            let factors = &factors[usize::from(own) * self.letters..][..self.letters];
            let (mut adjacent, mut skipping) = (zero, zero);
            for (&code, (ready, waiting)) in columns.clone().zip(&mut above) {
                let ways = one.plus(adjacent).plus(skipping);
                let ending = ways.times(factors[usize::from(code)]);
                visit(row, code, ways, ending);
                skipping = skipping.times(extend).plus(adjacent.times(open));
                adjacent = ready.plus(*waiting);
                *waiting = waiting.times(extend).plus(ready.times(open));
                *ready = ending;
            }
            if row % 64 == 63 {
                job.check()?;
            }
        }
        Ok(())
    }
}

//! Leaving out the windows that cannot matter, before they are stored.

use super::keys::{Keying, sample, spread};
use super::{Counter, Overlap};
use crate::features::text::Text;
use crate::sparse::GRAIN;
use crate::{Job, Result, memory, simd, split_evenly};

/// The ranks below this are those of n-grams that the sample lacks.
const UNSEEN_RANKS: u64 = 160;

/// Gives each n-gram a rank by its hash. A window passes if that is at most its string's cutoff.
pub struct Sieve {
    ranks: Vec<u8>,
    /// By string. Without any, all are 0.
    cutoffs: Vec<u8>,
    /// How many windows will pass, roughly.
    pub expected: usize,
}

/// The n-grams of a string that pass: those up to the rank `cutoff`.
#[derive(Debug, Clone, Copy)]
pub struct Prefix {
    pub cutoff: u8,
    /// The string's sum with itself, and the part of it that comes from the other n-grams.
    pub own_sum: u64,
    pub tail: u64,
}

#[inline(always)]
fn cell(ranks: &[u8], key: u64) -> usize {
    (spread(key) >> (64 - ranks.len().trailing_zeros())) as usize
}

impl Sieve {
    /// Passes every n-gram of `small`, and few of the others in `texts`.
    pub fn of_known(small: &Text, texts: &[&Text], keying: Keying, job: &Job) -> Result<Self> {
        let most = (job.working_memory() / 8).clamp(1 << 16, 1 << 28);
        let cells = (32 * small.total()).clamp(1 << 12, most / 2).next_power_of_two();
        let mut ranks = memory::filled(cells, 1)?;
        sample(small, keying, (small.total(), GRAIN), |keys| {
            for &key in keys {
                let at = cell(&ranks, key);
                ranks[at] = 0;
            }
            if small.total() > GRAIN { job.check() } else { Ok(()) }
        })?;
        let mut expected = 0;
        for text in texts {
            let (mut tried, mut passed) = (1, 1);
            sample(text, keying, (1 << 14, 32), |keys| {
                tried += keys.len();
                passed += keys.iter().filter(|&&key| ranks[cell(&ranks, key)] == 0).count();
                Ok(())
            })?;
            expected += text.total() * passed / tried;
        }
        Ok(Self { ranks, cutoffs: Vec::new(), expected })
    }

    /// Passes the rarest n-grams of each string, until the others make up less than `share` of its
    /// sum with itself. Any order of the n-grams would do for a prefix filter, so rarity is judged
    /// from a sample of the first text.
    pub fn of_prefixes(
        texts: &[&Text],
        (keying, overlap): (Keying, Overlap),
        share: f64,
        job: &Job,
    ) -> Result<(Self, Vec<Prefix>)> {
        job.begin("prefixes", texts.iter().map(|text| text.total() as u64).sum());
        let ranks = ranks(texts[0], keying, job)?;
        let (mut prefixes, mut expected) =
            (memory::with_capacity(texts.iter().map(|t| t.len()).sum())?, 0.0);
        for text in texts {
            let runs = split_evenly(&text.offsets, usize::MAX, 2 * GRAIN);
            let counter = || Counter::new(text, keying, overlap);
            let found = job.map_with(runs, counter, |counter, run| {
                let mut found = memory::with_capacity(run.len())?;
                for string in run.clone() {
                    counter.read(string, job)?;
                    found.push(prefix(counter, &ranks, share));
                }
                job.advance((text.offsets[run.end] - text.offsets[run.start]) as u64)?;
                Ok(found)
            })?;
            for (string, prefix) in found.into_iter().flatten().enumerate() {
                let kept = 1.0 - prefix.tail as f64 / prefix.own_sum.max(1) as f64;
                expected += kept * text.span(string).len() as f64;
                prefixes.push(prefix);
            }
        }
        let cutoffs = memory::collect(prefixes.iter().map(|prefix: &Prefix| prefix.cutoff))?;
        Ok((Self { ranks, cutoffs, expected: expected as usize }, prefixes))
    }

    /// Sets all bits in the bucket of each key that does not pass.
    pub(super) fn strike_out(&self, string: usize, keys: &[u64], buckets: &mut [u32]) {
        let cutoff = self.cutoffs.get(string).copied().unwrap_or(0);
        simd::vectorised(
            #[inline(always)]
            || {
                for (&key, bucket) in keys.iter().zip(buckets) {
                    *bucket |=
                        u32::from(self.ranks[cell(&self.ranks, key)] > cutoff).wrapping_neg();
                }
            },
        );
    }
}

/// A rank for each cell, which grows with its count in a sample. Ties are broken at random.
fn ranks(text: &Text, keying: Keying, job: &Job) -> Result<Vec<u8>> {
    let cells = (text.total() / 32).clamp(1 << 8, 1 << 22).next_power_of_two();
    let mut ranks = memory::zeroed::<u8>(cells)?;
    sample(text, keying, (cells / 2, 256), |keys| {
        for &key in keys {
            let at = cell(&ranks, key);
            ranks[at] = ranks[at].saturating_add(1);
        }
        job.check()
    })?;
    for (at, rank) in ranks.iter_mut().enumerate() {
        let (first, span) = match *rank {
            0 => (0, UNSEEN_RANKS),
            1 => (UNSEEN_RANKS, 48),
            count @ 2..6 => (UNSEEN_RANKS + 32 + 8 * u64::from(count), 8),
            count => (UNSEEN_RANKS + 74 + 2 * u64::from(count.ilog2() + 1), 2),
        };
        *rank = (first + ((at as u64 % 256 * span) >> 8)) as u8;
    }
    Ok(ranks)
}

fn prefix(counter: &Counter, ranks: &[u8], share: f64) -> Prefix {
    let mut sums = [0u64; 256];
    counter.ngrams().for_each(|(key, own)| sums[usize::from(ranks[cell(ranks, key)])] += own);
    let own_sum: u64 = sums.iter().sum();
    // A few n-grams more than needed, so that a chance one in common does not make a candidate.
    let most = (share * own_sum as f64 - 2.0 - own_sum as f64 / 64.0).max(0.0) as u64;
    let (mut cutoff, mut tail) = (0, own_sum - sums[0]);
    while tail > most {
        cutoff += 1;
        tail -= sums[usize::from(cutoff)];
    }
    Prefix { cutoff, own_sum, tail }
}

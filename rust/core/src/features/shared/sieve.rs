//! Leaving out the windows that cannot matter, before they are stored.

use super::keys::{BATCH, Keying, sample, spread};
use super::numbering::UNROLL;
use super::partition::grow;
use super::{IntegerKernel, StringCounter};
use crate::features::text::Text;
use crate::sparse::GRAIN;
use crate::{Job, Result, memory, split_evenly};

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

impl Prefix {
    /// How much longer than needed it is, so that a few n-grams in common make no candidate.
    pub fn margin(own_sum: f64) -> f64 {
        2.0 + own_sum / 64.0
    }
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
        (keying, kernel): (Keying, IntegerKernel),
        share: f64,
        job: &Job,
    ) -> Result<(Self, Vec<Prefix>)> {
        job.begin("prefixes", texts.iter().map(|text| text.total() as u64).sum());
        let ranks = ranks(texts[0], keying, job)?;
        let (mut prefixes, mut expected) =
            (memory::with_capacity(texts.iter().map(|t| t.len()).sum())?, 0.0);
        for text in texts {
            let runs = split_evenly(&text.offsets, usize::MAX, 2 * GRAIN);
            let counter = || (StringCounter::new(text, keying, kernel), Vec::new());
            let found = job.map_with(runs, counter, |counter, run| {
                let mut found = memory::with_capacity(run.len())?;
                for string in run.clone() {
                    found.push(prefix(counter, string, (&ranks, share), job)?);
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
        let mut ranks = [0; BATCH];
        look_up(&self.ranks, keys, &mut ranks);
        for (bucket, &rank) in buckets.iter_mut().zip(&ranks) {
            *bucket |= u32::from(rank > cutoff).wrapping_neg();
        }
    }
}

/// A rank for each cell, which grows with its count in a sample. Ties are broken at random.
fn ranks(text: &Text, keying: Keying, job: &Job) -> Result<Vec<u8>> {
    let cells = (text.total() / 64).clamp(1 << 8, 1 << 24).next_power_of_two();
    let mut ranks = memory::zeroed::<u8>(cells)?;
    sample(text, keying, (2 * cells, 256), |keys| {
        for &key in keys {
            let at = cell(&ranks, key);
            ranks[at] = ranks[at].saturating_add(1);
        }
        job.check()
    })?;
    // Each count gets a share of the ranks that follows its share of the cells.
    let mut starts = [0; 257];
    ranks.iter().for_each(|&count| starts[usize::from(count) + 1] += 1);
    (1..starts.len()).for_each(|count| starts[count] += starts[count - 1]);
    for (at, rank) in ranks.iter_mut().enumerate() {
        let (count, start) = (usize::from(*rank), starts[usize::from(*rank)]);
        let place = start + (((starts[count + 1] - start) * (at % 256)) >> 8);
        // The few cells of frequent n-grams have most of the windows, and need ranks of their own.
        *rank = (((place * 216) >> cells.ilog2())
            + count.min(8)
            + 4 * count.max(1).ilog2() as usize) as u8;
    }
    Ok(ranks)
}

/// `own` is scratch space for the rank of each of the string's n-grams.
fn prefix(
    (counter, own): &mut (StringCounter, Vec<u8>),
    string: usize,
    (ranks, share): (&[u8], f64),
    job: &Job,
) -> Result<Prefix> {
    let mut found = [0; BATCH];
    counter.read(string, job, |keys, numbers| {
        look_up(ranks, keys, &mut found);
        grow(own, numbers.iter().fold(0, |most, &number| most.max(number)) as usize + 1)?;
        let ((groups, others), own) = (numbers.as_chunks::<UNROLL>(), &mut own[..]);
        for (&numbers, &ranks) in groups.iter().zip(found.as_chunks::<UNROLL>().0) {
            (0..UNROLL).for_each(|at| own[numbers[at] as usize] = ranks[at]);
        }
        let ranks = &found[UNROLL * groups.len()..];
        others.iter().zip(ranks).for_each(|(&number, &rank)| own[number as usize] = rank);
        Ok(())
    })?;
    let (mut sums, counts) = ([0u64; 256], counter.counts());
    let mut add = |rank: u8, count: u32| sums[usize::from(rank)] += counter.kernel.of(count, count);
    let (groups, others) = counts.as_chunks::<UNROLL>();
    for (&ranks, &counts) in own.as_chunks::<UNROLL>().0.iter().zip(groups) {
        (0..UNROLL).for_each(|at| add(ranks[at], counts[at]));
    }
    own[UNROLL * groups.len()..].iter().zip(others).for_each(|(&rank, &count)| add(rank, count));
    let own_sum: u64 = sums.iter().sum();
    let most = (share * own_sum as f64 - Prefix::margin(own_sum as f64)).max(0.0) as u64;
    let (mut cutoff, mut tail) = (0, own_sum - sums[0]);
    while tail > most {
        cutoff += 1;
        tail -= sums[usize::from(cutoff)];
    }
    Ok(Prefix { cutoff, own_sum, tail })
}

/// Writes the rank of each key. The loads miss the cache, and overlap in a loop of their own.
#[inline(never)]
fn look_up(ranks: &[u8], keys: &[u64], found: &mut [u8; BATCH]) {
    let shift = 64 - ranks.len().trailing_zeros();
    for (rank, &key) in found.iter_mut().zip(keys) {
        *rank = ranks[(spread(key) >> shift) as usize];
    }
}

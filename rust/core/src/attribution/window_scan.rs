//! What a weighted sum of window kernels gives each window of a string, with any one symbol replaced.
//!
//! A substitution moves the distance between two windows by at most one. So one pass over the pairs
//! of windows settles all substitutions, and only the few pairs that are close cost more than a step.

use super::Weighted;
use crate::{Error, Job, Result, memory, message, simd};

/// The windows that one task takes, a byte lane for each.
const LANES: usize = 64;

/// A kernel that sums `weights[d]` over the pairs of windows that differ in d places.
pub struct WindowScan<'a> {
    pub n: usize,
    pub weights: &'a [f64],
    /// Codes from this one on are in no window.
    pub letters: usize,
}

impl WindowScan<'_> {
    /// For each window of `string`, place in it and letter: the window's score with that letter there.
    ///
    /// A code of `string` that is no letter differs from all. What that does to its windows is left
    /// to the caller.
    pub fn run(&self, string: &[u8], others: &Weighted, job: &Job) -> Result<Vec<f64>> {
        let Self { n, letters, .. } = *self;
        if !(1..=LANES).contains(&n) || !(1..=255).contains(&letters) {
            return Err(Error::Invalid(message![format!(
                "cannot scan windows of {n} in {letters} letters"
            )]));
        }
        let windows = (string.len() + 1).saturating_sub(n);
        let mut scores = memory::zeroed(windows.saturating_mul(n * letters))?;
        job.begin("positions", (windows.div_ceil(LANES) * others.len()) as u64);
        job.map(scores.chunks_mut(LANES * n * letters).enumerate(), |(task, scores)| {
            let start = task * LANES;
            self.fill(&string[start..string.len().min(start + LANES + n - 1)], others, scores, job)
        })?;
        Ok(scores)
    }

    fn fill(&self, string: &[u8], others: &Weighted, scores: &mut [f64], job: &Job) -> Result<()> {
        let Self { n, weights, letters } = *self;
        let weight = |distance: usize| weights.get(distance).copied().unwrap_or(0.0);
        let reach = weights.len().min(n) as u8;
        let mut padded = [u8::MAX; 2 * LANES];
        padded[..string.len()].copy_from_slice(string);
        let in_use = u64::MAX >> (LANES - (string.len() + 1 - n));
        // By distance, so that a close pair costs one addition a place.
        let (cells, levels) = (n * letters, usize::from(reach) + 1);
        let mut tallies = memory::zeroed::<f64>(LANES * levels * cells)?;
        for (other, coefficient) in others.iter() {
            let stretches = other.split(|&code| usize::from(code) >= letters);
            for stretch in stretches.flat_map(|stretch| in_pieces(stretch, n)) {
                simd::vectorised(
                    #[inline(always)]
                    || {
                        for window in stretch.windows(n) {
                            let distances = distances(&padded, window);
                            let mut close = within(&distances, reach) & in_use;
                            while close != 0 {
                                let lane = close.trailing_zeros() as usize;
                                let level = lane * levels + usize::from(distances[lane]);
                                let tally = &mut tallies[level * cells..][..cells];
                                for (place, &code) in window.iter().enumerate() {
                                    tally[place * letters + usize::from(code)] += coefficient;
                                }
                                close &= close - 1;
                            }
                        }
                    },
                );
                job.check()?;
            }
            job.advance(1)?;
        }
        for (at, scores) in scores.chunks_mut(letters).enumerate() {
            let (lane, place) = (at / n, at % n);
            let own = usize::from(string[lane + place]);
            for distance in 0..levels {
                let tally = &tallies[(lane * levels + distance) * cells + place * letters..];
                for (theirs, &sum) in tally[..letters].iter().enumerate().filter(|t| *t.1 != 0.0) {
                    let elsewhere = distance - usize::from(theirs != own);
                    for (letter, score) in scores.iter_mut().enumerate() {
                        *score += sum * weight(elsewhere + usize::from(letter != theirs));
                    }
                }
            }
        }
        Ok(())
    }
}

/// Overlapping pieces that have each window once, short enough to look for Ctrl-C between them.
fn in_pieces(codes: &[u8], n: usize) -> impl Iterator<Item = &[u8]> {
    const STEP: usize = 1 << 14;
    (0..codes.len()).step_by(STEP).map(move |at| &codes[at..codes.len().min(at + STEP + n - 1)])
}

#[inline(always)]
fn distances(padded: &[u8; 2 * LANES], window: &[u8]) -> [u8; LANES] {
    let mut distances = [0; LANES];
    for (own, &code) in padded.windows(LANES).zip(window) {
        (0..LANES).for_each(|lane| distances[lane] += u8::from(own[lane] != code));
    }
    distances
}

/// A bit for each lane of at most `reach`.
#[inline(always)]
fn within(distances: &[u8; LANES], reach: u8) -> u64 {
    (0..LANES).fold(0, |bits, lane| bits | u64::from(distances[lane] <= reach) << lane)
}

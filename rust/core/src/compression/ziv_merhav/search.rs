//! Matches of one string in indexed references, at a cost that follows its length.
//!
//! Backward search puts each suffix of the string between two of the reference's, and the longest
//! match is with one of them.

use super::{Method, ZivMerhav};
use crate::suffix::{LANES, SearchIndex, walk};
use crate::symbols::Code;
use crate::{Job, Result, memory, simd};

/// Positions or phrases between two checks for cancellation.
const STRIDE: usize = 1 << 12;

pub type Reference<'a, C> = (&'a SearchIndex, &'a [C]);

/// The measure's tally of a string, given by its places, against each reference.
pub fn tallies<C: Code>(
    measure: &ZivMerhav,
    places: &[u32],
    references: &[Reference<C>],
    job: &Job,
) -> Result<Vec<u64>> {
    let mut tallies = vec![0; references.len()];
    let affordable = job.working_memory() / job.threads() / (8 * places.len() + 1);
    let lanes = affordable.clamp(1, LANES);
    for (references, tallies) in references.chunks(lanes).zip(tallies.chunks_mut(lanes)) {
        let found = Neighbours::new(places, references, job)?;
        if measure.method == Method::MatchLength {
            for (lane, tally) in tallies.iter_mut().enumerate() {
                *tally = found.sum_of_lengths(lane, measure.lookahead, job)?;
            }
        } else {
            found.parse(measure, job, |lane, _| {
                tallies[lane] += 1;
                Ok(())
            })?;
        }
    }
    Ok(tallies)
}

/// Where the suffixes on either side of each of the string's start, in up to [`LANES`] references.
pub struct Neighbours<'a, C> {
    places: &'a [u32],
    references: &'a [Reference<'a, C>],
    /// Position by position, and within that lane by lane.
    starts: Vec<[u32; 2]>,
}

impl<'a, C: Code> Neighbours<'a, C> {
    pub fn new(places: &'a [u32], references: &'a [Reference<'a, C>], job: &Job) -> Result<Self> {
        let (length, lanes) = (places.len(), references.len());
        let mut starts = memory::zeroed(lanes * length)?;
        walk(
            &mut [0; LANES][..lanes],
            length,
            job,
            #[inline(always)]
            |lane, time| (references[lane].0, places[length - 1 - time]),
            #[inline(always)]
            |lane, time, step| {
                let start =
                    |entry| references[lane].0.payload.get(entry).map_or(u32::MAX, |&at| at);
                starts[(length - 1 - time) * lanes + lane] =
                    [start(step.entry.wrapping_sub(1)), start(step.entry)];
            },
        )?;
        Ok(Self { places, references, starts })
    }

    /// Calls `visit(lane, end)` for each phrase. The lanes take turns, so that fetches overlap.
    pub fn parse(
        &self,
        measure: &ZivMerhav,
        job: &Job,
        mut visit: impl FnMut(usize, usize) -> Result<()>,
    ) -> Result<()> {
        let positions = &mut [0; LANES][..self.references.len()];
        for round in 1.. {
            if positions.iter().all(|&at| at >= self.places.len()) {
                break;
            }
            for (lane, at) in
                positions.iter_mut().enumerate().filter(|(_, at)| **at < self.places.len())
            {
                let matched = |side| self.matched(lane, *at, side, 0, measure.lookahead);
                *at += measure.phrase_length(matched(0).max(matched(1)));
                self.prefetch(lane, *at);
                visit(lane, *at)?;
            }
            if round % STRIDE == 0 {
                job.check()?;
            }
        }
        Ok(())
    }

    /// Each comparison resumes one symbol short of where the last one stopped.
    fn sum_of_lengths(&self, lane: usize, limit: usize, job: &Job) -> Result<u64> {
        let (mut sum, mut shared) = (0, [0usize; 2]);
        for at in 0..self.places.len() {
            self.prefetch(lane, at + 12);
            shared = [0, 1]
                .map(|side| self.matched(lane, at, side, shared[side].saturating_sub(1), limit));
            sum += shared[0].max(shared[1]) as u64;
            if at % STRIDE == STRIDE - 1 {
                job.check()?;
            }
        }
        Ok(sum)
    }

    /// The length of the match at `at` with the neighbour on `side`, which is at least `known`.
    #[inline(always)]
    fn matched(&self, lane: usize, at: usize, side: usize, known: usize, limit: usize) -> usize {
        let start = self.starts[at * self.references.len() + lane][side] as usize;
        let rest = self.references[lane].1.get(start + known..).unwrap_or(&[]);
        let pairs = rest.iter().zip(&self.places[at + known..]).take(limit - known);
        known + pairs.take_while(|&(&code, &place)| 2 * code.into() + 1 == place).count()
    }

    #[inline(always)]
    fn prefetch(&self, lane: usize, at: usize) {
        for &start in self.starts.get(at * self.references.len() + lane).into_iter().flatten() {
            simd::prefetch(self.references[lane].1, start as usize + 3);
        }
    }
}

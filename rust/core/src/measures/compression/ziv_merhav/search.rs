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
    let affordable = job.working_memory() / job.threads() / (4 * places.len() + 1);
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

/// The entry that follows each of the string's suffixes, in up to [`LANES`] references.
pub struct Neighbours<'a, C> {
    places: &'a [u32],
    references: &'a [Reference<'a, C>],
    /// Position by position, and within that lane by lane.
    entries: Vec<u32>,
}

impl<'a, C: Code> Neighbours<'a, C> {
    pub fn new(places: &'a [u32], references: &'a [Reference<'a, C>], job: &Job) -> Result<Self> {
        let (length, lanes) = (places.len(), references.len());
        let mut entries = memory::zeroed(lanes * length)?;
        walk::<false>(
            &mut [0; LANES][..lanes],
            length,
            job,
            #[inline(always)]
            |lane, time| (references[lane].0, places[length - 1 - time]),
            #[inline(always)]
            |lane, time, step| entries[(length - 1 - time) * lanes + lane] = step.entry as u32,
        )?;
        Ok(Self { places, references, entries })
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
            positions.iter().enumerate().for_each(|(lane, &at)| self.prefetch_text(lane, at));
            for (lane, at) in
                positions.iter_mut().enumerate().filter(|(_, at)| **at < self.places.len())
            {
                let matched = |side| self.matched(lane, *at, side, 0, measure.lookahead);
                *at += measure.phrase_length(matched(0).max(matched(1)));
                self.prefetch_starts(lane, *at);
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
            self.prefetch_starts(lane, at + 24);
            self.prefetch_text(lane, at + 12);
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
        let start = self.start(lane, at, side);
        let rest = self.references[lane].1.get(start + known..).unwrap_or(&[]);
        let pairs = rest.iter().zip(&self.places[at + known..]).take(limit - known);
        known + pairs.take_while(|&(&code, &place)| 2 * code.into() + 1 == place).count()
    }

    #[inline(always)]
    fn entry(&self, lane: usize, at: usize) -> usize {
        self.entries.get(at * self.references.len() + lane).map_or(0, |&entry| entry as usize)
    }

    /// Where the neighbour on `side` starts, or a place past the end if there is none.
    #[inline(always)]
    fn start(&self, lane: usize, at: usize, side: usize) -> usize {
        let entry = (self.entry(lane, at) + side).wrapping_sub(1);
        self.references[lane].0.payload.get(entry).map_or(u32::MAX, |&start| start) as usize
    }

    #[inline(always)]
    fn prefetch_starts(&self, lane: usize, at: usize) {
        simd::prefetch(&self.references[lane].0.payload, self.entry(lane, at));
    }

    #[inline(always)]
    fn prefetch_text(&self, lane: usize, at: usize) {
        for side in [0, 1] {
            simd::prefetch(self.references[lane].1, self.start(lane, at, side) + 3);
        }
    }
}

//! Match lengths of one string against indexed references, at a cost that follows its length.
//!
//! Backward search puts each suffix of the string between two of the reference's, and the longest
//! match is with one of them. Each comparison resumes one symbol short of where the last stopped.

use crate::suffix::{LANES, SearchIndex, walk};
use crate::symbols::Code;
use crate::{Job, Result, memory, simd};

/// Calls `visit` with each reference's number and the match length at every position of `places`.
pub fn match_lengths<C: Code>(
    places: &[u32],
    references: &[(&SearchIndex, &[C])],
    job: &Job,
    mut visit: impl FnMut(usize, &[u32]) -> Result<()>,
) -> Result<()> {
    let length = places.len();
    let affordable = job.working_memory() / job.threads() / (8 * length + 1);
    let lanes = affordable.clamp(1, LANES).min(references.len());
    let mut neighbours = memory::zeroed::<[u32; 2]>(lanes * length)?;
    let mut lengths = memory::zeroed(length)?;
    for (group, references) in references.chunks(lanes).enumerate() {
        let next = |lane: usize, time| (references[lane].0, places[length - 1 - time]);
        walk(&mut [0; LANES][..references.len()], length, job, next, |lane, time, step| {
            let positions = &references[lane].0.payload;
            let position = |entry| positions.get(entry).map_or(u32::MAX, |&position| position);
            neighbours[lane * length + length - 1 - time] =
                [position(step.entry.wrapping_sub(1)), position(step.entry)];
        })?;
        for (lane, &(_, reference)) in references.iter().enumerate() {
            compare(places, reference, &neighbours[lane * length..][..length], &mut lengths, job)?;
            visit(group * lanes + lane, &lengths)?;
        }
    }
    Ok(())
}

fn compare<C: Code>(
    places: &[u32],
    reference: &[C],
    neighbours: &[[u32; 2]],
    lengths: &mut [u32],
    job: &Job,
) -> Result<()> {
    let mut shared = [0usize; 2];
    for (at, length) in lengths.iter_mut().enumerate() {
        for side in 0..2 {
            if let Some(later) = neighbours.get(at + 12) {
                simd::prefetch(reference, later[side] as usize + 4);
            }
            let known = shared[side].saturating_sub(1);
            let rest = reference.get(neighbours[at][side] as usize + known..).unwrap_or(&[]);
            let pairs = rest.iter().zip(&places[at + known..]);
            shared[side] =
                known + pairs.take_while(|&(&code, &p)| 2 * code.into() + 1 == p).count();
        }
        *length = shared[0].max(shared[1]) as u32;
        if at % (1 << 15) == (1 << 15) - 1 {
            job.check()?;
        }
    }
    Ok(())
}

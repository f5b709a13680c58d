//! Longest common prefixes of neighbouring suffixes.
//!
//! Most are short, and comparing the two suffixes is the cheapest way to them. The long ones would
//! make that quadratic, so they resume from a bound: dropping a first symbol shortens a common
//! prefix by at most one (the sparse method of Kärkkäinen, Manzini and Puglisi, CPM 2009).

use super::{CHUNK, Owners};
use crate::symbols::Code;
use crate::{Job, Result, memory, simd};

/// Prefixes of this length are long, and one position in this many keeps a bound.
const LONG: usize = 64;
/// How many suffixes ahead the text is prefetched.
const AHEAD: usize = 24;

/// The length of the longest common prefix of `a` and `b`.
#[inline(always)]
pub fn common_prefix<C: Code>(a: &[C], b: &[C]) -> usize {
    let (a, b): (&[u8], &[u8]) = (bytemuck::cast_slice(a), bytemuck::cast_slice(b));
    let mut same = 0;
    while let (Some(x), Some(y)) = (a[same..].first_chunk(), b[same..].first_chunk()) {
        let difference = u128::from_le_bytes(*x) ^ u128::from_le_bytes(*y);
        if difference != 0 {
            return (same + difference.trailing_zeros() as usize / 8) / size_of::<C>();
        }
        same += 16;
    }
    (same + a[same..].iter().zip(&b[same..]).take_while(|(x, y)| x == y).count()) / size_of::<C>()
}

/// The LCP array of the sorted suffixes `positions`, with no entry above `cap`.
pub fn capped_lcp_array<C: Code, L: Code>(
    codes: &[C],
    owners: &Owners,
    positions: &[u32],
    cap: usize,
    job: &Job,
) -> Result<Vec<L>> {
    let mut lcp = memory::zeroed(positions.len())?;
    let suffix = |at: u32| &codes[at as usize..owners.end(at).min(at as usize + cap)];
    job.map(lcp.chunks_mut(CHUNK).enumerate(), |(chunk, lcp)| {
        let first = chunk * CHUNK;
        simd::vectorised(
            #[inline(always)]
            || {
                let mut previous = if first == 0 { &[] } else { suffix(positions[first - 1]) };
                for (rank, length) in (first..).zip(lcp.iter_mut()) {
                    if let Some(&later) = positions.get(rank + AHEAD) {
                        simd::prefetch(codes, later as usize);
                        simd::prefetch(codes, later as usize + 15);
                    }
                    let current = suffix(positions[rank]);
                    *length = L::narrow(common_prefix(previous, current) as u32);
                    previous = current;
                }
            },
        );
        job.advance(lcp.len() as u64)
    })?;
    Ok(lcp)
}

/// The LCP array of the sorted suffixes `positions`, in linear time. Entry 0 is 0.
pub fn lcp_array<C: Code>(
    codes: &[C],
    owners: &Owners,
    positions: &[u32],
    job: &Job,
) -> Result<Vec<u32>> {
    let mut lcp: Vec<u32> = capped_lcp_array(codes, owners, positions, LONG, job)?;
    let resume = |a: u32, b: u32, known: usize| {
        let rest = |at: u32| &codes[at as usize + known..owners.end(at)];
        known + common_prefix(rest(a), rest(b))
    };

    let sampled_neighbours = job.map(lcp.chunks(CHUNK).enumerate(), |(chunk, lcp)| {
        let long = (chunk * CHUNK..).zip(lcp).filter(|&(_, &length)| length as usize == LONG);
        let pairs = long.map(|(rank, _)| (positions[rank], positions[rank - 1]));
        Ok(pairs.filter(|&(at, _)| (at as usize).is_multiple_of(LONG)).collect::<Vec<_>>())
    })?;
    // Each sample holds first its neighbour, plus one, and then its common prefix, or 0 if short.
    let mut samples = memory::zeroed::<u32>(codes.len().div_ceil(LONG))?;
    for pairs in sampled_neighbours {
        pairs.into_iter().for_each(|(at, neighbour)| samples[at as usize / LONG] = neighbour + 1);
        job.check()?;
    }
    let mut known = 0;
    for (index, sample) in samples.iter_mut().enumerate() {
        known = match *sample {
            0 => 0,
            next => resume((index * LONG) as u32, next - 1, known.max(2 * LONG) - LONG),
        };
        *sample = known as u32;
        if index % (1 << 14) == 1 << 13 {
            job.check()?;
        }
    }

    job.map(lcp.chunks_mut(CHUNK).enumerate(), |(chunk, lcp)| {
        for (rank, length) in (chunk * CHUNK..).zip(lcp).filter(|(_, l)| **l as usize == LONG) {
            let at = positions[rank] as usize;
            let known = (samples[at / LONG] as usize).saturating_sub(at % LONG).max(LONG);
            *length = resume(positions[rank], positions[rank - 1], known) as u32;
        }
        Ok(())
    })?;
    Ok(lcp)
}

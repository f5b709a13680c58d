//! One order of all suffixes from several sorts that ran side by side.
//!
//! Finding common prefixes has to fetch each suffix's first symbols anyway, and merging by them costs
//! little more. Suffixes that agree up to the cap keep the order of their own sort, which is all that
//! a parse needs of them.

use std::cmp::Ordering;

use super::scan::Order;
use crate::suffix::{Owners, common_prefix};
use crate::symbols::Code;
use crate::{Job, Result, memory, simd};

/// The suffixes that one task merges within the cache, roughly.
const PIECE: usize = 1 << 13;
const AHEAD: usize = 24;

/// The sorted suffixes of the strings from position `start` on, counted from there.
pub struct Sorted {
    pub start: u32,
    pub positions: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Suffix {
    /// The first symbols, the very first in the highest bits, padded with zeros.
    head: u128,
    position: u32,
    /// Up to the cap.
    len: u32,
    string: u32,
}

struct Merger<'a, C> {
    codes: &'a [C],
    owners: &'a Owners,
    cap: usize,
}

impl<C: Code> Merger<'_, C> {
    const HEAD: usize = 16 / size_of::<C>();

    #[inline(always)]
    fn suffix(&self, position: u32) -> Suffix {
        let (string, start) = (self.owners.of(position) as u32, position as usize);
        let len = (self.owners.end(position) - start).min(self.cap);
        let codes = &self.codes[start..start + len];
        let head = match bytemuck::cast_slice::<C, u8>(codes).first_chunk() {
            Some(&bytes) if size_of::<C>() == 1 => u128::from_be_bytes(bytes),
            _ => (0..Self::HEAD).fold(0, |head, at| {
                head << (8 * size_of::<C>()) | codes.get(at).map_or(0, |&c| u128::from(c.into()))
            }),
        };
        Suffix { head, position, len: len as u32, string }
    }

    #[inline(always)]
    fn codes(&self, suffix: &Suffix) -> &[C] {
        &self.codes[suffix.position as usize..][..suffix.len as usize]
    }

    #[inline(always)]
    fn is_before(&self, a: &Suffix, b: &Suffix) -> bool {
        if a.head == b.head { self.is_before_in_full(a, b) } else { a.head < b.head }
    }

    #[cold]
    fn is_before_in_full(&self, a: &Suffix, b: &Suffix) -> bool {
        let (a, b) = (self.codes(a), self.codes(b));
        let shared = common_prefix(a, b);
        a.get(shared) < b.get(shared)
    }

    #[inline(always)]
    fn shared(&self, a: &Suffix, b: &Suffix) -> u8 {
        let shared = match a.head ^ b.head {
            0 => common_prefix(self.codes(a), self.codes(b)) as u32,
            other => (other.leading_zeros() / (8 * size_of::<C>() as u32)).min(a.len).min(b.len),
        };
        shared as u8
    }

    /// Merges two sorted runs. Of equal suffixes, those of the first go first.
    #[inline(always)]
    fn merge(&self, first: &[Suffix], second: &[Suffix], merged: &mut Vec<Suffix>) {
        let (mut i, mut j) = (0, 0);
        while let (Some(a), Some(b)) = (first.get(i), second.get(j)) {
            let takes_second = self.is_before(b, a);
            merged.push(*std::hint::select_unpredictable(takes_second, b, a));
            (i, j) = (i + usize::from(!takes_second), j + usize::from(takes_second));
        }
        merged.extend_from_slice(&first[i..]);
        merged.extend_from_slice(&second[j..]);
    }

    /// Leaves the suffixes between two cuts in `from`, in order.
    #[inline(always)]
    fn piece(&self, parts: &[Sorted], cuts: &[Vec<usize>], [from, to]: &mut [Vec<Suffix>; 2]) {
        let mut ends = vec![0];
        from.clear();
        for ((part, &start), &end) in parts.iter().zip(&cuts[0]).zip(&cuts[1]) {
            let codes = &self.codes[part.start as usize..];
            from.extend((start..end).map(
                #[inline(always)]
                |rank| {
                    if let Some(&later) = part.positions.get(rank + AHEAD) {
                        simd::prefetch(codes, later as usize);
                        // Equal heads are common enough to fetch what follows them too.
                        simd::prefetch(codes, later as usize + 2 * Self::HEAD - 1);
                    }
                    self.suffix(part.start + part.positions[rank])
                },
            ));
            ends.push(from.len());
        }
        while ends.len() > 2 {
            ends.resize(ends.len() | 1, from.len());
            to.clear();
            for run in ends.windows(3).step_by(2) {
                self.merge(&from[run[0]..run[1]], &from[run[1]..run[2]], to);
            }
            ends = ends.into_iter().step_by(2).collect();
            std::mem::swap(from, to);
        }
    }

    /// How many suffixes of each part come before one suffix of part `own`.
    fn cut(&self, parts: &[Sorted], own: usize, rank: usize) -> Vec<usize> {
        let pivot = self.suffix(parts[own].start + parts[own].positions[rank]);
        let before = |(number, part): (usize, &Sorted)| {
            let at = |&position: &u32| self.suffix(part.start + position);
            match number.cmp(&own) {
                Ordering::Less => {
                    part.positions.partition_point(|p| !self.is_before(&pivot, &at(p)))
                }
                Ordering::Equal => rank,
                Ordering::Greater => {
                    part.positions.partition_point(|p| self.is_before(&at(p), &pivot))
                }
            }
        };
        parts.iter().enumerate().map(before).collect()
    }
}

/// The order of all suffixes by their first `cap` symbols, which is at most 255.
pub fn merged<C: Code>(
    codes: &[C],
    owners: &Owners,
    parts: Vec<Sorted>,
    cap: usize,
    job: &Job,
) -> Result<Order<u8>> {
    let merger = Merger { codes, owners, cap };
    // Every part is cut often, so no piece is large, however unlike the parts are.
    let pivots = parts.iter().enumerate().flat_map(|(own, part)| {
        (PIECE..part.positions.len()).step_by(PIECE).map(move |rank| (own, rank))
    });
    let pivots: Vec<_> = pivots.collect();
    let cuts = job.map(pivots.chunks(64), |pivots| {
        memory::collect(pivots.iter().map(|&(own, rank)| merger.cut(&parts, own, rank)))
    })?;
    let mut cuts: Vec<_> = cuts.into_iter().flatten().collect();
    cuts.extend([vec![0; parts.len()], parts.iter().map(|part| part.positions.len()).collect()]);
    let size = |cut: &Vec<usize>| cut.iter().sum::<usize>();
    cuts.sort_unstable_by_key(size);

    let (mut positions, mut strings) = (memory::zeroed(codes.len())?, memory::zeroed(codes.len())?);
    let mut lcp = memory::zeroed(codes.len())?;
    // A task's pieces fill whole pages, for which no other task then waits.
    let tasks: Vec<_> =
        (1..cuts.len()).step_by(64).map(|at| &cuts[at - 1..cuts.len().min(at + 64)]).collect();
    let sizes = tasks.iter().map(|cuts| size(&cuts[cuts.len() - 1]) - size(&cuts[0]));
    let targets = memory::carve(&mut positions, sizes.clone())
        .into_iter()
        .zip(memory::carve(&mut strings, sizes.clone()))
        .zip(memory::carve(&mut lcp, sizes));
    job.map_with(
        tasks.iter().zip(targets),
        Default::default,
        |buffers: &mut [Vec<Suffix>; 2], (cuts, target)| {
            let ((positions, strings), lcp) = target;
            // The suffix before the task's first is the last of those before its first cut.
            let lasts = parts.iter().zip(&cuts[0]).filter(|&(_, &rank)| rank > 0);
            let mut previous = lasts
                .map(|(part, &rank)| merger.suffix(part.start + part.positions[rank - 1]))
                .reduce(|a, b| if merger.is_before(&b, &a) { a } else { b })
                .unwrap_or_default();
            let mut done = 0;
            for cuts in cuts.windows(2) {
                merger.piece(&parts, cuts, buffers);
                let (mut before, positions) = (&previous, positions[done..].iter_mut());
                let targets = positions.zip(&mut strings[done..]).zip(&mut lcp[done..]);
                for (suffix, ((position, string), lcp)) in buffers[0].iter().zip(targets) {
                    (*position, *string) = (suffix.position, suffix.string as u16);
                    *lcp = merger.shared(before, suffix);
                    before = suffix;
                }
                (previous, done) = (*before, done + buffers[0].len());
                job.advance(buffers[0].len() as u64)?;
            }
            Ok(())
        },
    )?;
    Ok(Order { positions, lcp, strings })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suffix::{Text, sort};

    #[test]
    fn parts_merge_into_the_order_of_one_sort() {
        let (mut rng, job) = (fastrand::Rng::with_seed(0), Job::default());
        // One part is a single repeated symbol, so its suffixes all tie and lie together.
        let lengths = [3 * PIECE, 1, 2 * PIECE, 300, PIECE + 1];
        let mut codes = Vec::new();
        for (part, &length) in lengths.iter().enumerate() {
            codes.extend((0..length).map(|_| if part == 2 { 0 } else { rng.u8(..2) }));
        }
        let offsets = crate::symbols::offsets_of(lengths).unwrap();
        let owners = Owners::new(&offsets).unwrap();
        for cap in [3, 255] {
            let parts = offsets.windows(2).map(|ends| {
                let text =
                    Text { codes: &codes[ends[0]..ends[1]], offsets: &[0, ends[1] - ends[0]] };
                Sorted { start: ends[0] as u32, positions: sort(text, &job).unwrap() }
            });
            let order = merged(&codes, &owners, parts.collect(), cap, &job).unwrap();
            let capped = |&at: &u32| &codes[at as usize..owners.end(at).min(at as usize + cap)];
            let whole = sort(Text { codes: &codes, offsets: &offsets }, &job).unwrap();
            assert!(order.positions.iter().map(capped).eq(whole.iter().map(capped)));
            let shared =
                whole.windows(2).map(|two| common_prefix(capped(&two[0]), capped(&two[1])));
            assert!(order.lcp[1..].iter().map(|&length| usize::from(length)).eq(shared));
            let mut positions = order.positions;
            positions.sort_unstable();
            assert!(positions.into_iter().eq(0..codes.len() as u32));
        }
    }
}

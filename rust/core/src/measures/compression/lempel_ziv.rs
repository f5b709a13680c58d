//! Parsing a string by its own past.

use foldhash::HashMap;

use crate::suffix::{Owners, Text, common_prefix, lcp_array, sort};
use crate::symbols::Code;
use crate::{Error, Job, Result, memory};

/// Symbols between two checks for cancellation.
const STRIDE: usize = 1 << 15;

/// A map of `(node, symbol)` to `node` that grows with an error, not an abort.
#[derive(Default)]
pub(super) struct Edges(HashMap<u64, u32>);

impl Edges {
    /// Where the edge leads, having been made to lead to `new` if there was none.
    #[inline(always)]
    pub fn follow_or_add(&mut self, node: u32, symbol: u32, new: u32) -> Result<u32> {
        if self.0.len() == self.0.capacity() {
            self.reserve(self.0.len().max(16))?;
        }
        Ok(*self.0.entry(Self::key(node, symbol)).or_insert(new))
    }

    #[inline(always)]
    pub fn follow(&self, node: u32, symbol: u32) -> Option<u32> {
        self.0.get(&Self::key(node, symbol)).copied()
    }

    #[cold]
    fn reserve(&mut self, additional: usize) -> Result<()> {
        let bytes = 40 * additional;
        if bytes > 1 << 20 {
            memory::ensure_room(bytes)?;
        }
        self.0.try_reserve(additional).map_err(|_| Error::OutOfMemory { bytes })
    }

    #[inline(always)]
    fn key(node: u32, symbol: u32) -> u64 {
        u64::from(node) << 32 | u64::from(symbol)
    }
}

/// Parses `codes`, and passes the end of each phrase to `note` with a state that starts as its default.
///
/// A phrase's slot follows from a hash of its symbols and not from its parent's slot, so the loads
/// along a phrase overlap. The slot holds the parent and the last symbol, which makes it exact.
fn parse_lz78<C: Code, T: Default>(
    codes: &[C],
    job: &Job,
    note: impl Fn(&mut T, usize) -> Result<()>,
) -> Result<T> {
    const ROOT: u64 = (u32::MAX as u64) << 32;
    const MOST_SLOTS: usize = u32::MAX as usize - 1;
    let mut size = (codes.len() / 2).min(1 << 24) + 16;
    'attempt: loop {
        let mut slots = memory::zeroed_and_mapped::<u64>(size, job)?;
        let (mut state, mut room) = (T::default(), size / 4 * 3);
        let (mut parent, mut hash) = (ROOT, 0u64);
        for (chunk, codes) in codes.chunks(STRIDE).enumerate() {
            for (at, &code) in codes.iter().enumerate() {
                let code = u64::from(code.into());
                hash = (hash.rotate_left(23) ^ (code + 1)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                let mut slot = (((hash >> 32) * size as u64) >> 32) as usize;
                while slots[slot] != parent | code && slots[slot] != 0 {
                    slot = if slot + 1 == size { 0 } else { slot + 1 };
                }
                if slots[slot] != 0 {
                    parent = (slot as u64 + 1) << 32;
                    continue;
                }
                slots[slot] = parent | code;
                (parent, hash, room) = (ROOT, 0, room - 1);
                note(&mut state, chunk * STRIDE + at + 1)?;
                if room == 0 && size == MOST_SLOTS {
                    return Err(Error::OutOfMemory { bytes: 16 * size });
                } else if room == 0 {
                    size = MOST_SLOTS.min(3 * size);
                    continue 'attempt;
                }
            }
            job.check()?;
        }
        if parent != ROOT {
            note(&mut state, codes.len())?;
        }
        return Ok(state);
    }
}

/// Where the LZ78 phrases end: each is the shortest block that is not yet a phrase, or what is left.
pub fn lz78_phrase_ends<C: Code>(codes: &[C], job: &Job) -> Result<Vec<u32>> {
    parse_lz78(codes, job, |ends, end| memory::push(ends, end as u32))
}

/// `c log c / n` for the `c` phrases of LZ78.
pub fn lz78_entropy<C: Code>(codes: &[C], job: &Job) -> Result<f64> {
    let phrases = parse_lz78(codes, job, |phrases: &mut f64, _| {
        *phrases += 1.0;
        Ok(())
    })?;
    Ok(phrases * libm::log2(phrases) / codes.len() as f64)
}

/// `c log n / n` for the `c` phrases of LZ76: each the shortest block that starts nowhere earlier.
pub fn lz76_entropy<C: Code>(codes: &[C], job: &Job) -> Result<f64> {
    // The longest earlier match is with the nearest suffix on either side, in sorted order, that
    // starts earlier. The links to the left double as the stack of suffixes without a right one.
    const NONE: u32 = u32::MAX;
    let positions = sort(Text { codes, offsets: &[0, codes.len()] }, job)?;
    let mut earlier = memory::filled(codes.len(), [NONE; 2])?;
    let mut top = NONE;
    for chunk in positions.chunks(STRIDE) {
        for &position in chunk {
            while top != NONE && top > position {
                earlier[top as usize][1] = position;
                top = earlier[top as usize][0];
            }
            earlier[position as usize][0] = top;
            top = position;
        }
        job.check()?;
    }
    let (mut start, mut phrases) = (0, 0);
    while start < codes.len() {
        let sources = earlier[start].into_iter().filter(|&source| source != NONE);
        let lengths = sources.map(|at| common_prefix(&codes[at as usize..], &codes[start..]));
        start += lengths.max().unwrap_or(0) + 1;
        phrases += 1;
        if phrases % STRIDE == 0 {
            job.check()?;
        }
    }
    Ok(phrases as f64 * libm::log2(codes.len() as f64) / codes.len() as f64)
}

/// For each position, the longest prefix of its suffix that also starts somewhere else.
pub(super) fn self_match_lengths<C: Code>(codes: &[C], job: &Job) -> Result<Vec<u32>> {
    let offsets = &[0, codes.len()];
    let positions = sort(Text { codes, offsets }, job)?;
    let lcp = lcp_array(codes, &Owners::new(offsets)?, &positions, job)?;
    let mut lengths = memory::zeroed(codes.len())?;
    for (rank, &position) in positions.iter().enumerate() {
        lengths[position as usize] = lcp[rank].max(lcp.get(rank + 1).copied().unwrap_or(0));
        if rank % STRIDE == STRIDE - 1 {
            job.check()?;
        }
    }
    Ok(lengths)
}

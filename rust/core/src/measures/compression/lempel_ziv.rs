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

    pub fn len(&self) -> usize {
        self.0.len()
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

fn parse_lz78<C: Code>(
    codes: &[C],
    job: &Job,
    mut phrase_ends: impl FnMut(usize) -> Result<()>,
) -> Result<()> {
    let mut trie = Edges::default();
    trie.reserve((codes.len() / 6).clamp(16, 1 << 18))?;
    let mut node = 0;
    for (position, &code) in codes.iter().enumerate() {
        let new = trie.len() as u32 + 1;
        node = trie.follow_or_add(node, code.into(), new)?;
        if node == new {
            phrase_ends(position + 1)?;
            node = 0;
        }
        if position % STRIDE == STRIDE - 1 {
            job.check()?;
        }
    }
    if node == 0 { Ok(()) } else { phrase_ends(codes.len()) }
}

/// Where the LZ78 phrases end: each is the shortest block that is not yet a phrase, or what is left.
pub fn lz78_phrase_ends<C: Code>(codes: &[C], job: &Job) -> Result<Vec<u32>> {
    let mut ends = Vec::new();
    parse_lz78(codes, job, |end| memory::push(&mut ends, end as u32))?;
    Ok(ends)
}

/// `c log c / n` for the `c` phrases of LZ78.
pub fn lz78_entropy<C: Code>(codes: &[C], job: &Job) -> Result<f64> {
    let mut phrases = 0.0;
    parse_lz78(codes, job, |_| {
        phrases += 1.0;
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

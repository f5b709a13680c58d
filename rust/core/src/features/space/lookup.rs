//! A trie as a hash table from a node and a symbol to the child.
//!
//! A step down the trie itself is a binary search, whose cache misses wait for one another. Here it
//! is one access, which can be fetched ahead.

use bytemuck::{Pod, Zeroable};

use super::{Tally, Trie};
use crate::{Error, Job, Result, memory, simd};

/// The parent in an empty entry, and the node of an n-gram that the trie lacks.
pub const NO_NODE: u32 = 0;
/// Any other node is named by the place of its entry, plus 2.
pub const ROOT: u32 = 1;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    parent: u32,
    symbol: u32,
    tally: Tally,
}

/// Linear probing, at most half full.
pub struct Lookup(Vec<Entry>);

impl Lookup {
    pub fn new(trie: &Trie, job: &Job) -> Result<Self> {
        let size = 2 * trie.nodes.len();
        if size > u32::MAX as usize - 2 {
            return Err(Error::OutOfMemory { bytes: size * size_of::<Entry>() });
        }
        let mut lookup = Self(memory::zeroed_and_mapped(size, job)?);
        let mut names = memory::filled(trie.nodes.len(), NO_NODE)?;
        names[0] = ROOT;
        for node in 0..trie.nodes.len() - 1 {
            let parent = names[node];
            for child in trie.children(node).map(|child| child as usize) {
                let (symbol, tally) = (trie.nodes[child].symbol, trie.nodes[child].tally);
                let place = lookup.place(parent, symbol);
                lookup.0[place] = Entry { parent, symbol, tally };
                names[child] = place as u32 + 2;
            }
            if node % (1 << 16) == 0 {
                job.check()?;
            }
        }
        Ok(lookup)
    }

    #[inline(always)]
    fn home(&self, parent: u32, symbol: u32) -> usize {
        let key = u64::from(parent) << 32 | u64::from(symbol);
        let mixed = (key ^ key >> 21).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        ((mixed * self.0.len() as u64) >> 32) as usize
    }

    /// Where the child's entry is, or else the empty one where it would be.
    #[inline(always)]
    fn place(&self, parent: u32, symbol: u32) -> usize {
        let mut place = self.home(parent, symbol);
        loop {
            let entry = &self.0[place];
            if (entry.parent == NO_NODE) | ((entry.parent == parent) & (entry.symbol == symbol)) {
                return place;
            }
            place = if place + 1 == self.0.len() { 0 } else { place + 1 };
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, parent: u32, symbol: u32) {
        let home = self.home(parent, symbol);
        simd::prefetch(&self.0, home);
        // Probing may run on into the next cache line.
        simd::prefetch(&self.0, home + 2);
    }

    #[inline(always)]
    pub fn child(&self, parent: u32, symbol: u32) -> (u32, Tally) {
        let place = self.place(parent, symbol);
        let entry = &self.0[place];
        (if entry.parent == NO_NODE { NO_NODE } else { place as u32 + 2 }, entry.tally)
    }
}

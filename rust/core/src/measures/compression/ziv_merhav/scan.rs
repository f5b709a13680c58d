//! Match lengths of every suffix against several strings at once, from their joint order.
//!
//! The longest match in a string is with its nearest suffix above or below, and is the least LCP on
//! the way there. So one pass down and one up, with a vector lane for each string, find them all.

use std::ops::{BitOr, Range};

use crate::suffix::Owners;
use crate::symbols::Code;
use crate::{Job, Result, memory, simd};

/// Ranks whose match lengths stay in the first-level cache between the two passes.
pub const BLOCK: usize = 256;
/// Blocks in one task.
pub const BLOCKS_PER_TASK: usize = 256;
/// The most strings in one order.
pub const MOST_STRINGS: usize = 1 << 16;

pub trait Length: Code + BitOr<Output = Self> {}
impl Length for u8 {}
impl Length for u32 {}

/// A vector that straddles two cache lines takes twice as long to load or store.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Aligned<T>(pub T);

/// Sorted suffixes with their common prefixes and their strings.
pub struct Order<L> {
    pub positions: Vec<u32>,
    pub lcp: Vec<L>,
    pub strings: Vec<u16>,
}

impl<L> Order<L> {
    pub fn new(positions: Vec<u32>, lcp: Vec<L>, owners: &Owners, job: &Job) -> Result<Self> {
        let mut strings = memory::zeroed(positions.len())?;
        let size = BLOCK * BLOCKS_PER_TASK;
        job.map(strings.chunks_mut(size).zip(positions.chunks(size)), |(strings, positions)| {
            for (string, &position) in strings.iter_mut().zip(positions) {
                *string = owners.of(position) as u16;
            }
            Ok(())
        })?;
        Ok(Self { positions, lcp, strings })
    }

    pub fn blocks(&self) -> usize {
        self.positions.len().div_ceil(BLOCK)
    }

    #[inline(always)]
    pub fn ranks(&self, block: usize) -> Range<usize> {
        block * BLOCK..self.positions.len().min((block + 1) * BLOCK)
    }
}

/// A scan against `N` consecutive strings, whose blocks can be taken in any order.
pub struct Scan<'a, L, const N: usize> {
    order: &'a Order<L>,
    first: usize,
    /// Row `i` is all ones in lane `i`. Row `N` is for the suffixes of all other strings.
    resets: Vec<Aligned<[L; N]>>,
    /// What enters each block from above and from below.
    entering: Vec<[[L; N]; 2]>,
}

impl<'a, L: Length, const N: usize> Scan<'a, L, N>
where
    [L; N]: bytemuck::Pod,
{
    pub fn new(order: &'a Order<L>, first: usize, job: &Job) -> Result<Self> {
        let mut resets = vec![Aligned([L::narrow(0); N]); N + 1];
        (0..N).for_each(|lane| resets[lane].0[lane] = L::narrow(u32::MAX));
        let mut scan = Self { order, first, resets, entering: Vec::new() };

        // First what leaves each block if nothing enters, and how much can pass through it.
        let mut carried = memory::zeroed::<[[L; N]; 2]>(order.blocks())?;
        let mut passing = memory::zeroed::<L>(order.blocks())?;
        let tasks = carried.chunks_mut(BLOCKS_PER_TASK).zip(passing.chunks_mut(BLOCKS_PER_TASK));
        job.map(tasks.enumerate(), |(task, (carried, passing))| {
            simd::vectorised(
                #[inline(always)]
                || {
                    for ((block, leaving), least) in
                        (task * BLOCKS_PER_TASK..).zip(carried).zip(passing)
                    {
                        let nothing = [L::narrow(0); N];
                        *leaving = [
                            scan.down(block, nothing, |_, _| ()),
                            scan.up(block, nothing, |_, _| ()),
                        ];
                        *least = order.lcp[order.ranks(block)]
                            .iter()
                            .fold(L::narrow(u32::MAX), |a, &b| a.min(b));
                    }
                },
            );
            Ok(())
        })?;
        for side in [0, 1] {
            let mut entering = [L::narrow(0); N];
            for step in 0..order.blocks() {
                let block = if side == 0 { step } else { order.blocks() - 1 - step };
                let leaving = std::mem::replace(&mut carried[block][side], entering);
                for lane in 0..N {
                    entering[lane] = entering[lane].min(passing[block]).max(leaving[lane]);
                }
            }
        }
        scan.entering = carried;
        Ok(scan)
    }

    /// The match lengths of a block's suffixes. No suffix is matched with itself.
    #[inline(always)]
    pub fn block(&self, block: usize, lengths: &mut [[L; N]; BLOCK]) {
        let [above, below] = self.entering[block];
        self.down(
            block,
            above,
            #[inline(always)]
            |at, found| lengths[at % BLOCK] = *found,
        );
        self.up(
            block,
            below,
            #[inline(always)]
            |at, found| {
                let lengths = &mut lengths[at % BLOCK];
                for lane in 0..N {
                    lengths[lane] = lengths[lane].max(found[lane]);
                }
            },
        );
    }

    #[inline(always)]
    fn down(
        &self,
        block: usize,
        mut found: [L; N],
        mut visit: impl FnMut(usize, &[L; N]),
    ) -> [L; N] {
        let (resets, first) = (&self.resets[..=N], self.first);
        for (at, (&lcp, &string)) in self.steps(block) {
            found = limited(found, lcp);
            visit(at, &found);
            found = reset(found, &resets[usize::from(string).wrapping_sub(first).min(N)].0);
        }
        found
    }

    #[inline(always)]
    fn up(&self, block: usize, mut found: [L; N], mut visit: impl FnMut(usize, &[L; N])) -> [L; N] {
        let (resets, first) = (&self.resets[..=N], self.first);
        for (at, (&lcp, &string)) in self.steps(block).rev() {
            visit(at, &found);
            found = reset(found, &resets[usize::from(string).wrapping_sub(first).min(N)].0);
            found = limited(found, lcp);
        }
        found
    }

    #[inline(always)]
    fn steps(&self, block: usize) -> impl DoubleEndedIterator<Item = (usize, (&L, &u16))> {
        let ranks = self.order.ranks(block);
        self.order.lcp[ranks.clone()].iter().zip(&self.order.strings[ranks]).enumerate()
    }
}

#[inline(always)]
fn limited<L: Length, const N: usize>(mut lengths: [L; N], limit: L) -> [L; N] {
    for length in &mut lengths {
        *length = limit.min(*length);
    }
    lengths
}

#[inline(always)]
fn reset<L: Length, const N: usize>(mut lengths: [L; N], ones: &[L; N]) -> [L; N] {
    for (length, &ones) in lengths.iter_mut().zip(ones) {
        *length = *length | ones;
    }
    lengths
}

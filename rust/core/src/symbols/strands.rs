//! The second strand of DNA, whose bases A, C, G and T have the codes 0 to 3.

use std::cmp::Ordering;

use super::DNA_BREAK;
use crate::{Result, memory};

/// The base that pairs with `base`, which is no break.
#[inline(always)]
pub fn complement(base: u32) -> u32 {
    base ^ 3
}

/// The other strand, in reading order. Breaks stay as they are.
pub fn reverse_complement(
    codes: impl DoubleEndedIterator<Item = u32> + ExactSizeIterator,
) -> impl ExactSizeIterator<Item = u32> {
    codes.rev().map(|code| if code < DNA_BREAK { complement(code) } else { code })
}

/// [`reverse_complement`] as a string of its own.
pub fn other_strand(codes: &[u32]) -> Result<Vec<u32>> {
    memory::collect(reverse_complement(codes.iter().copied()))
}

/// How some bases sort against their reverse complement. The lesser is the canonical n-gram.
#[inline]
pub fn strand_order(bases: impl DoubleEndedIterator<Item = u32> + Clone) -> Ordering {
    bases.clone().cmp(bases.rev().map(complement))
}

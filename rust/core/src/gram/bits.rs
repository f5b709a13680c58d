//! Adding up bit columns with carry-save adders (Harley and Seal): five operations add one feature
//! to as many pairs as a vector has bits.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::simd;

/// The strings in a bit column, which is one cache line.
pub const TILE: usize = 512;
/// A run of columns is padded to a multiple of this with [`EMPTY`].
pub const STEP: usize = 8;
/// The index of a column with no bit set.
pub const EMPTY: u32 = 0;

/// A bit for each string of a tile. String `s` is bit `s / 64` of byte `s % 64`, so that turning
/// eight bit planes into bytes leaves the strings in order.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Bits([u64; 8]);

impl Bits {
    const ZERO: Self = Self([0; 8]);

    #[inline(always)]
    pub fn set(&mut self, string: usize) {
        bytemuck::bytes_of_mut(self)[string % 64] |= 1 << (string % TILE / 64);
    }

    #[inline(always)]
    fn zip(self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        let mut result = Self::ZERO;
        for lane in 0..8 {
            result.0[lane] = operation(self.0[lane], other.0[lane]);
        }
        result
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self.zip(other, |a, b| a ^ b)
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }

    /// Adds `a` and `b` to this plane and returns the carry.
    #[inline(always)]
    fn add_two(&mut self, a: Self, b: Self) -> Self {
        let odd = self.xor(a);
        let carry = self.and(a).zip(odd.and(b), |a, b| a | b);
        *self = odd.xor(b);
        carry
    }

    #[inline(always)]
    fn add_one(&mut self, a: Self) -> Self {
        let carry = self.and(a);
        *self = self.xor(a);
        carry
    }
}

/// A byte for each string of a tile.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Digits([Bits; 8]);

impl Digits {
    #[inline(always)]
    pub fn bytes(&self) -> &[u8; TILE] {
        bytemuck::cast_ref(self)
    }
}

/// A counter for each string of a tile, stored as bit planes.
#[derive(Default)]
pub struct Counters {
    planes: Vec<Bits>,
    height: usize,
}

impl Counters {
    /// Zeroes the counters, which will stay below `2^height`.
    #[inline(always)]
    pub fn clear(&mut self, height: usize) {
        self.height = height;
        self.planes.clear();
        self.planes.resize((height + 3).next_multiple_of(8), Bits::ZERO);
    }

    /// Adds `2^shift` for each set bit of the columns `all[chosen]`, prefetching those after them.
    #[inline(always)]
    pub fn add(&mut self, tile: &[Bits], all: &[u32], chosen: Range<usize>, shift: usize) {
        let (low, high) =
            self.planes[shift..].split_first_chunk_mut::<4>().expect("three spare planes");
        let high = &mut high[..self.height.saturating_sub(shift + 4)];
        let [mut ones, mut twos, mut fours, mut eights] = *low;
        let last = tile.len().checked_sub(1).expect("every tile has the empty column");
        // `min` is a cheaper bounds check than a branch.
        let column = |index: u32| tile[(index as usize).min(last)];
        macro_rules! eight {
            ($at:expr) => {{
                let first = ones.add_two(column($at[0]), column($at[1]));
                let second = ones.add_two(column($at[2]), column($at[3]));
                let first_four = twos.add_two(first, second);
                let first = ones.add_two(column($at[4]), column($at[5]));
                let second = ones.add_two(column($at[6]), column($at[7]));
                let second_four = twos.add_two(first, second);
                fours.add_two(first_four, second_four)
            }};
        }
        let (pairs, odd) = all[chosen.clone()].as_chunks::<STEP>().0.as_chunks::<2>();
        let mut ahead = all
            .get(chosen.start + 8 * STEP..)
            .unwrap_or_default()
            .as_chunks::<{ 2 * STEP }>()
            .0
            .iter();
        for [first, second] in pairs {
            if let Some(ahead) = ahead.next() {
                ahead.iter().for_each(|&index| simd::prefetch(tile, index as usize));
            }
            let (first, second) = (eight!(first), eight!(second));
            ripple(high, eights.add_two(first, second));
        }
        for last in odd {
            ripple(high, eights.add_one(eight!(last)));
        }
        *low = [ones, twos, fours, eights];
    }

    /// Writes one base-256 digit of all counters, unless it is 0 in all. Says whether it did.
    #[inline(always)]
    pub fn read(&self, digit: usize, target: &mut Digits) -> bool {
        let planes = &self.planes.as_chunks::<8>().0[digit];
        let any = planes.iter().fold(Bits::ZERO, |any, &plane| any.zip(plane, |a, b| a | b));
        let nonzero = any.0.iter().fold(0, |any, lane| any | lane) != 0;
        if nonzero {
            *target = Digits(transposed(planes));
        }
        nonzero
    }
}

#[inline(always)]
fn ripple(planes: &mut [Bits], mut carry: Bits) {
    for plane in planes {
        carry = plane.add_one(carry);
    }
}

/// Transposes the 8 by 8 matrix of bits that the planes have at each byte position.
#[inline(always)]
fn transposed(planes: &[Bits; 8]) -> [Bits; 8] {
    #[inline(always)]
    fn swap<const SHIFT: usize>(planes: &mut [Bits; 8], lows: [usize; 4], mask: u64) {
        for low in lows {
            let differing = planes[low].zip(planes[low + SHIFT], |a, b| (a >> SHIFT ^ b) & mask);
            planes[low] = planes[low].zip(differing, |a, d| a ^ d << SHIFT);
            planes[low + SHIFT] = planes[low + SHIFT].xor(differing);
        }
    }
    let mut planes = *planes;
    swap::<1>(&mut planes, [0, 2, 4, 6], 0x5555_5555_5555_5555);
    swap::<2>(&mut planes, [0, 1, 4, 5], 0x3333_3333_3333_3333);
    swap::<4>(&mut planes, [0, 1, 2, 3], 0x0F0F_0F0F_0F0F_0F0F);
    planes
}

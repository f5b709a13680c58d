//! Adding up bit columns with carry-save adders (Harley and Seal): two to five operations add one feature
//! to as many pairs as a vector has bits.

use bytemuck::{Pod, Zeroable};

use crate::simd::{self, Adder};

/// The strings in a bit column, which is one cache line.
pub const TILE: usize = 512;
/// A run of columns is padded to a multiple of this with [`EMPTY`].
pub const STEP: usize = 8;
/// The index of a column with no bit set, in a tile and in each block of it.
pub const EMPTY: u16 = 0;
/// The most columns in a block, so that the first word of each has a 16-bit index.
pub const LARGEST_BLOCK: usize = 1 << 13;

/// The words of a block, and whatever follows them up to the highest index.
pub type BlockWords = [u64; 8 * (LARGEST_BLOCK + 1)];

/// A bit for each string of a tile. String `s` is bit `s / 64` of byte `s % 64`, so that turning
/// eight bit planes into bytes leaves the strings in order.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Bits([u64; 8]);

impl Bits {
    pub const ZERO: Self = Self([0; 8]);

    #[inline(always)]
    pub fn set_if(&mut self, string: usize, is_set: bool) {
        bytemuck::bytes_of_mut(self)[string % 64] |= u8::from(is_set) << (string % TILE / 64);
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
    fn add_two(&mut self, adder: impl Adder, a: Self, b: Self) -> Self {
        let (sum, carry) = adder.add(self.0, a.0, b.0);
        *self = Self(sum);
        Self(carry)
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

    /// Adds `2^shift` for each set bit of the `chosen` columns, and prefetches those `ahead`.
    #[inline(always)]
    pub fn add(
        &mut self,
        adder: impl Adder,
        tile: &[Bits],
        chosen: &[u32],
        ahead: &[u32],
        shift: usize,
    ) {
        let last = tile.len().checked_sub(1).expect("every tile has the empty column");
        let mut ahead = ahead.chunks_exact(2 * STEP);
        add(
            adder,
            &mut self.planes[shift..self.height.max(shift + 4)],
            chosen,
            // `min` is a cheaper bounds check than a branch.
            #[inline(always)]
            |index| tile[(index as usize).min(last)],
            #[inline(always)]
            || {
                ahead
                    .next()
                    .unwrap_or_default()
                    .iter()
                    .for_each(|&at| simd::prefetch(tile, at as usize))
            },
        );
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

/// Adds to `planes` the columns of a block that start at the `chosen` words.
#[inline(always)]
pub fn add_words(
    adder: impl Adder,
    planes: &mut [Bits],
    block: &BlockWords,
    chosen: &[u16],
    meanwhile: impl FnMut(),
) {
    add(
        adder,
        planes,
        chosen,
        #[inline(always)]
        |word| Bits(*block[word.into()..].first_chunk().expect("a block has words to spare")),
        meanwhile,
    );
}

/// Adds the `chosen` columns to at least four `planes`, calling `meanwhile` for every sixteen.
#[inline(always)]
fn add<I: Copy>(
    adder: impl Adder,
    planes: &mut [Bits],
    chosen: &[I],
    column: impl Fn(I) -> Bits,
    mut meanwhile: impl FnMut(),
) {
    let (low, high) = planes.split_first_chunk_mut::<4>().expect("three spare planes");
    let [mut ones, mut twos, mut fours, mut eights] = *low;
    macro_rules! eight {
        ($at:expr) => {{
            let first = ones.add_two(adder, column($at[0]), column($at[1]));
            let second = ones.add_two(adder, column($at[2]), column($at[3]));
            let first_four = twos.add_two(adder, first, second);
            let first = ones.add_two(adder, column($at[4]), column($at[5]));
            let second = ones.add_two(adder, column($at[6]), column($at[7]));
            let second_four = twos.add_two(adder, first, second);
            fours.add_two(adder, first_four, second_four)
        }};
    }
    let (pairs, odd) = chosen.as_chunks::<STEP>().0.as_chunks::<2>();
    // Carries go up in twos, which halves their ripples.
    let mut waiting = None;
    macro_rules! carry {
        ($sixteens:expr) => {{
            let sixteens = $sixteens;
            match (waiting.take(), &mut *high) {
                (Some(other), [plane, higher @ ..]) => {
                    ripple(higher, plane.add_two(adder, other, sixteens))
                }
                _ => waiting = Some(sixteens),
            }
        }};
    }
    for [first, second] in pairs {
        meanwhile();
        let (first, second) = (eight!(first), eight!(second));
        carry!(eights.add_two(adder, first, second));
    }
    for last in odd {
        carry!(eights.add_one(eight!(last)));
    }
    if let Some(sixteens) = waiting {
        ripple(high, sixteens);
    }
    *low = [ones, twos, fours, eights];
}

/// Writes the counters of at most 16 `planes`, as far as `sums` has room.
#[inline(always)]
pub fn read(planes: &[Bits], sums: &mut [u16]) {
    macro_rules! digits {
        ($first:expr) => {{
            let mut eight = [Bits::ZERO; 8];
            for (at, plane) in eight.iter_mut().enumerate() {
                *plane = *planes.get($first + at).unwrap_or(&Bits::ZERO);
            }
            Digits(transposed(&eight))
        }};
    }
    let low = digits!(0);
    if planes.len() <= 8 {
        sums.iter_mut().zip(low.bytes()).for_each(|(sum, &low)| *sum = low.into());
        return;
    }
    let high = digits!(8);
    for ((sum, &low), &high) in sums.iter_mut().zip(low.bytes()).zip(high.bytes()) {
        *sum = u16::from(high) << 8 | u16::from(low);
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

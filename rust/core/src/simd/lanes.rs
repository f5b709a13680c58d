//! Steps on one lane for each string.
//!
//! Only a table look-up needs intrinsics: no compiler turns an indexed load into a byte shuffle.

use bytemuck::{Pod, Zeroable};

/// The lanes of [`Bytes`].
pub const BYTE_LANES: usize = 64;

/// The diagonals that [`Diagonals::saturating_sums`] walks at once.
pub const TOGETHER: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Bytes(pub [u8; BYTE_LANES]);

/// The cells of a row against cyclic columns. Cell `i` of diagonal `k` is
/// `planes[starts[i] + (i + k) % period]`, and a window is `n` consecutive cells of a diagonal.
///
/// Each plane goes on for `TOGETHER - 1` entries past its period, which repeat its first.
pub struct Diagonals<'a> {
    pub planes: &'a [Bytes],
    pub starts: &'a [usize],
    pub period: usize,
    pub n: usize,
}

impl Diagonals<'_> {
    /// Gives `visit` the place in `planes` of each cell of one diagonal, together with that of the
    /// first cell of the window that ends there, if there is one.
    #[inline(always)]
    pub fn walk(&self, diagonal: usize, mut visit: impl FnMut(usize, Option<usize>)) {
        let next = |place: usize| if place + 1 == self.period { 0 } else { place + 1 };
        let (mut head, mut tail) = (diagonal, diagonal);
        for start in &self.starts[..self.n - 1] {
            visit(start + head, None);
            head = next(head);
        }
        for (entering, leaving) in self.starts[self.n - 1..].iter().zip(self.starts) {
            visit(entering + head, Some(leaving + tail));
            (head, tail) = (next(head), next(tail));
        }
    }

    /// For each diagonal from `first` on, the sum over its windows of `table[sum of the cells]`, or
    /// 255 if it is more. Sums past the table count 0, and none may pass 143.
    ///
    /// None on a processor without a byte shuffle.
    #[inline(always)]
    pub fn saturating_sums(&self, first: usize, table: &[u8; 16]) -> Option<[Bytes; TOGETHER]> {
        #[cfg(target_arch = "x86_64")]
        match super::level() {
            // SAFETY: `supported` found every feature that the function enables.
            super::Level::Avx512 => return Some(unsafe { x86::with_avx512(self, first, table) }),
            // SAFETY: likewise.
            super::Level::Avx2 => return Some(unsafe { x86::with_avx2(self, first, table) }),
            super::Level::Portable => {}
        }
        #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
        return Some(super::neon::saturating_sums(self, first, table));
        #[cfg(not(all(target_arch = "aarch64", target_feature = "neon")))]
        {
            let _ = (first, table);
            None
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::{cast, cast_slice};

    use super::{Bytes, Diagonals, TOGETHER};

    /// Added to an index, it sets the top bit from 16 on, for which a shuffle gives 0.
    const BIAS: i8 = 0x70;

    #[inline(always)]
    fn vector(bytes: Bytes) -> __m512i {
        // SAFETY: both types are 64 bytes, any of which are valid.
        unsafe { std::mem::transmute(bytes) }
    }

    #[target_feature(enable = "avx512bw")]
    pub fn with_avx512(cells: &Diagonals, first: usize, table: &[u8; 16]) -> [Bytes; TOGETHER] {
        let table = _mm512_broadcast_i32x4(cast(*table));
        let mut windows = [_mm512_set1_epi8(BIAS); TOGETHER];
        let mut sums = [_mm512_setzero_si512(); TOGETHER];
        cells.walk(first, |entering, leaving| {
            for (window, &cell) in windows.iter_mut().zip(&cells.planes[entering..][..TOGETHER]) {
                *window = _mm512_add_epi8(*window, vector(cell));
            }
            let Some(leaving) = leaving else { return };
            for (k, &cell) in cells.planes[leaving..][..TOGETHER].iter().enumerate() {
                sums[k] = _mm512_adds_epu8(sums[k], _mm512_shuffle_epi8(table, windows[k]));
                windows[k] = _mm512_sub_epi8(windows[k], vector(cell));
            }
        });
        // SAFETY: as in `vector`.
        unsafe { std::mem::transmute(sums) }
    }

    #[target_feature(enable = "avx2")]
    pub fn with_avx2(cells: &Diagonals, first: usize, table: &[u8; 16]) -> [Bytes; TOGETHER] {
        let table: __m256i = cast([*table; 2]);
        let halves = |at: usize| -> &[__m256i] { cast_slice(&cells.planes[at..][..4]) };
        let mut all = [[_mm256_setzero_si256(); 2]; TOGETHER];
        // Half of the lanes of four diagonals at a time, as more would not fit the registers.
        for (first, all) in (first..).step_by(4).zip(all.chunks_mut(4)) {
            for half in 0..2 {
                let mut windows = [_mm256_set1_epi8(BIAS); 4];
                let mut sums = [_mm256_setzero_si256(); 4];
                cells.walk(first, |entering, leaving| {
                    let entering = halves(entering);
                    for k in 0..4 {
                        windows[k] = _mm256_add_epi8(windows[k], entering[2 * k + half]);
                    }
                    let Some(leaving) = leaving else { return };
                    let leaving = halves(leaving);
                    for k in 0..4 {
                        sums[k] = _mm256_adds_epu8(sums[k], _mm256_shuffle_epi8(table, windows[k]));
                        windows[k] = _mm256_sub_epi8(windows[k], leaving[2 * k + half]);
                    }
                });
                all.iter_mut().zip(sums).for_each(|(both, sum)| both[half] = sum);
            }
        }
        cast(all)
    }
}

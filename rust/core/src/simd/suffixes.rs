//! What searching and scanning sorted suffixes needs beyond plain loops.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::sync::atomic::AtomicU64;

use bytemuck::{Pod, Zeroable};

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
pub use super::neon::count_below;

/// How many of the first `count` of `values` are below `limit`. All are below 2³¹.
#[cfg(not(all(target_arch = "aarch64", target_feature = "neon")))]
#[inline(always)]
pub fn count_below(values: &[u32; 16], count: usize, limit: u32) -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE2, and none of these touches memory.
    let below = unsafe {
        let limit = _mm_set1_epi32(limit as i32);
        let [a, b, c, d]: [__m128i; 4] = bytemuck::cast(*values);
        let low = _mm_packs_epi32(_mm_cmplt_epi32(a, limit), _mm_cmplt_epi32(b, limit));
        let high = _mm_packs_epi32(_mm_cmplt_epi32(c, limit), _mm_cmplt_epi32(d, limit));
        _mm_movemask_epi8(_mm_packs_epi16(low, high)) as u32
    };
    #[cfg(not(target_arch = "x86_64"))]
    let below: u32 = (0..16).map(|lane| u32::from(values[lane] < limit) << lane).sum();
    (below & ((1 << count) - 1)).count_ones() as usize
}

/// One cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [u8; 64]);

/// Cache lines that several threads write in any order, and that nobody reads meanwhile.
pub struct SharedLines<'a>(&'a [[AtomicU64; 8]]);

impl<'a> SharedLines<'a> {
    pub fn new(lines: &'a mut [Line]) -> Self {
        // SAFETY: the types have one size, a `Line` is aligned more, and the borrow is exclusive.
        Self(unsafe { std::slice::from_raw_parts(lines.as_mut_ptr().cast(), lines.len()) })
    }

    /// Runs `work` with a writer. On x86-64 its stores go past the cache, which
    /// saves reading the line first.
    #[inline(always)]
    pub fn write(&self, work: impl FnOnce(LineWriter)) {
        work(LineWriter(self.0));
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 has it. It orders the streaming stores before whatever follows.
        unsafe {
            _mm_sfence();
        }
    }
}

pub struct LineWriter<'a>(&'a [[AtomicU64; 8]]);

impl LineWriter<'_> {
    #[inline(always)]
    pub fn store(&self, line: usize, bytes: &[u8; 64]) {
        let target = &self.0[line];
        #[cfg(target_arch = "x86_64")]
        for (at, part) in bytemuck::cast::<_, [__m128i; 4]>(*bytes).into_iter().enumerate() {
            // SAFETY: the address is aligned and within a line of atomics, and `write` fences.
            unsafe {
                _mm_stream_si128(target.as_ptr().cast::<__m128i>().add(at).cast_mut(), part);
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        for (target, word) in target.iter().zip(bytemuck::cast::<_, [u64; 8]>(*bytes)) {
            target.store(word, std::sync::atomic::Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn counts_below_a_limit_in_every_lane() {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut value = || [0, 1, 255, 256, 65_535, 65_536, (1 << 31) - 1][rng.usize(..7)];
        for count in (0..=16).cycle().take(2000) {
            let (values, limit) = (std::array::from_fn(|_| value()), value());
            let expected = values[..count].iter().filter(|&&value| value < limit).count();
            assert_eq!(super::count_below(&values, count, limit), expected);
        }
    }
}

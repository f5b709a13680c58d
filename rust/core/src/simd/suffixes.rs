//! What searching and scanning sorted suffixes needs beyond plain loops.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many of the first `count` of `values` are below `limit`. All are below 2³¹.
#[inline(always)]
pub fn count_below(values: &[u32; 16], count: usize, limit: u32) -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE2, and none of these touches memory.
    let below = unsafe {
        use std::arch::x86_64::*;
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

/// Cache lines that several threads write in any order.
pub struct SharedLines<'a>(&'a [[AtomicU64; 8]]);

impl<'a> SharedLines<'a> {
    pub fn new(lines: &'a mut [[u64; 8]]) -> Self {
        const { assert!(align_of::<AtomicU64>() == align_of::<u64>()) };
        // SAFETY: the two types have the same layout, and the borrow is exclusive for `'a`.
        Self(unsafe { std::slice::from_raw_parts(lines.as_mut_ptr().cast(), lines.len()) })
    }

    #[inline(always)]
    pub fn prefetch(&self, line: usize) {
        super::prefetch(self.0, line);
    }

    #[inline(always)]
    pub fn store(&self, line: usize, bytes: &[u8; 64]) {
        let words: [u64; 8] = bytemuck::cast(*bytes);
        self.0[line].iter().zip(words).for_each(|(target, word)| target.store(word, Relaxed));
    }
}

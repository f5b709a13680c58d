//! Everything that depends on the processor, and so all of the crate's `unsafe`.
//!
//! Most hot loops are plain Rust over fixed-size arrays, which [`vectorised`] compiles for
//! AVX-512, for AVX2 and for the target's baseline (SSE2, NEON). None fuses or reorders
//! floating-point operations, so all give the same bits.

#![allow(unsafe_code)]

mod adders;
mod compact;
pub(crate) mod lanes;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon;
pub(crate) mod screen;
mod suffixes;
mod transpose;

pub(crate) use adders::{Adder, Adding, with_adder};
pub(crate) use compact::{SPARE, keep_below};
pub(crate) use suffixes::{Line, SharedLines, count_below};
pub(crate) use transpose::transposed;

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// The instructions that hot loops run on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Portable,
    Avx2,
    Avx512,
}

impl Level {
    const ALL: [Self; 3] = [Self::Portable, Self::Avx2, Self::Avx512];

    pub fn name(self) -> &'static str {
        ["portable", "avx2", "avx512"][self as usize]
    }
}

/// The highest level that the processor has, up to the one that `GRAMIAN_SIMD` names.
#[inline]
pub fn level() -> Level {
    // An atomic, as a lock held during a fork would hang the child.
    static CHOICE: AtomicU8 = AtomicU8::new(u8::MAX);
    Level::ALL.get(usize::from(CHOICE.load(Relaxed))).copied().unwrap_or_else(|| {
        let level = detect();
        CHOICE.store(level as u8, Relaxed);
        level
    })
}

#[cold]
fn detect() -> Level {
    let wanted = std::env::var("GRAMIAN_SIMD").unwrap_or_default();
    let cap = Level::ALL.into_iter().find(|level| wanted.eq_ignore_ascii_case(level.name()));
    supported().min(cap.unwrap_or(Level::Avx512))
}

fn supported() -> Level {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt") {
            // VBMI2 leaves out the early Xeons that slow their clock for wide vectors.
            let wide = has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
            let recent = has!("avx512vbmi2") && has!("avx512vpopcntdq");
            return if wide && recent { Level::Avx512 } else { Level::Avx2 };
        }
    }
    Level::Portable
}

/// Runs `work` with the widest instructions available.
///
/// Only code inlined into `work` benefits: mark the closure and its callees `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[target_feature(enable = "avx512bw,avx512dq,avx512vl,avx512vbmi2,avx512vpopcntdq")]
        #[target_feature(enable = "bmi1,bmi2,popcnt")]
        fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        match level() {
            // SAFETY: `supported` found every feature that the function enables.
            Level::Avx512 => return unsafe { with_avx512(work) },
            // SAFETY: likewise.
            Level::Avx2 => return unsafe { with_avx2(work) },
            Level::Portable => {}
        }
    }
    work()
}

/// Starts loading `slice[index]` into the cache. An index out of range is harmless.
#[inline(always)]
pub fn prefetch<T>(slice: &[T], index: usize) {
    let address = slice.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address, and every x86-64 has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    neon::prefetch(address);
    let _ = address;
}

/// Like [`prefetch`], for what is wanted only after a while: it stays out of the first-level cache.
#[inline(always)]
pub fn prefetch_far<T>(slice: &[T], index: usize) {
    let address = slice.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as in `prefetch`.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    let _ = address;
}

/// Asks Linux to back `buffer` with 2 MB pages, which saves most page faults and TLB misses.
pub(crate) fn prefer_huge_pages<T>(buffer: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = buffer.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let len = size_of_val(buffer).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the range lies within `buffer`, and this advice changes no contents.
        unsafe {
            libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE);
        }
    }
}

//! Everything that depends on the processor, and so all of the crate's `unsafe`.
//!
//! Most hot loops are plain Rust over fixed-size arrays, which [`vectorised`] compiles twice: for
//! AVX2 and for the target's baseline (SSE2, NEON). Neither fuses nor reorders floating-point
//! operations, so both give the same bits.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Whether the AVX2 path is in use: the processor has it and `GRAMIAN_SIMD` is not `portable`.
#[inline]
pub fn has_avx2() -> bool {
    // An atomic, as a lock held during a fork would hang the child.
    static CHOICE: AtomicU8 = AtomicU8::new(0);
    let mut choice = CHOICE.load(Relaxed);
    if choice == 0 {
        choice = 1 + u8::from(detect_avx2());
        CHOICE.store(choice, Relaxed);
    }
    choice == 2
}

#[cold]
fn detect_avx2() -> bool {
    let portable = std::env::var("GRAMIAN_SIMD").is_ok_and(|v| v.eq_ignore_ascii_case("portable"));
    #[cfg(target_arch = "x86_64")]
    let supported = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt");
    #[cfg(not(target_arch = "x86_64"))]
    let supported = false;
    supported && !portable
}

/// Runs `work` with the widest instructions available.
///
/// Only code inlined into `work` benefits: mark the closure and its callees `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `has_avx2` found every feature that `with_avx2` enables.
        return unsafe { with_avx2(work) };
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

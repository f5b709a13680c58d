//! The aarch64 forms of what is written by hand for x86-64. Every aarch64 processor has NEON.

use std::arch::aarch64::*;
use std::arch::asm;

use bytemuck::cast;

/// How many of the first `count` of `values` are below `limit`.
#[inline(always)]
pub fn count_below(values: &[u32; 16], count: usize, limit: u32) -> usize {
    let quarters: [uint32x4_t; 4] = cast(*values);
    let lanes: uint8x16_t = cast(std::array::from_fn::<u8, 16, _>(|lane| lane as u8));
    // SAFETY: this module is compiled only with NEON, and none of these touches memory.
    unsafe {
        let [a, b, c, d] =
            quarters.map(|four| vreinterpretq_u16_u32(vcltq_u32(four, vdupq_n_u32(limit))));
        let (low, high) = (vuzp1q_u16(a, b), vuzp1q_u16(c, d));
        let below = vuzp1q_u8(vreinterpretq_u8_u16(low), vreinterpretq_u8_u16(high));
        let counted = vandq_u8(below, vcltq_u8(lanes, vdupq_n_u8(count as u8)));
        // Each lane that counts is -1.
        vaddvq_u8(counted).wrapping_neg().into()
    }
}

/// The columns of an 8 by 8 block, by the interleaving that x86-64 uses.
#[inline(always)]
pub fn transposed(rows: [[u16; 8]; 8]) -> [[u16; 8]; 8] {
    let mut rows: [uint16x8_t; 8] = cast(rows);
    for _ in 0..3 {
        let old = rows;
        for row in 0..4 {
            // SAFETY: as in `count_below`.
            (rows[2 * row], rows[2 * row + 1]) =
                unsafe { (vzip1q_u16(old[row], old[row + 4]), vzip2q_u16(old[row], old[row + 4])) };
        }
    }
    cast(rows)
}

/// Stable Rust has no intrinsic for this.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch never faults, whatever the address, and changes nothing.
    unsafe {
        asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
}

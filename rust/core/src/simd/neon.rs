//! The aarch64 forms of what is written by hand for x86-64. Every aarch64 processor has NEON.

use std::arch::aarch64::*;
use std::arch::asm;

use bytemuck::{cast, cast_slice};

use super::lanes::{Bytes, Diagonals, TOGETHER};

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

/// [`Diagonals::saturating_sums`]. A look-up past the table gives 0 by itself here.
#[inline]
pub fn saturating_sums(cells: &Diagonals, first: usize, table: &[u8; 16]) -> [Bytes; TOGETHER] {
    let (table, zero): (uint8x16_t, uint8x16_t) = (cast(*table), cast([0u8; 16]));
    let halves = |at: usize| -> &[[uint8x16_t; 2]] { cast_slice(&cells.planes[at..][..TOGETHER]) };
    let mut all = [[[zero; 2]; 2]; TOGETHER];
    // One half of the lanes at a time, as both would not fit the registers.
    for half in 0..2 {
        let (mut windows, mut sums) = ([[zero; 2]; TOGETHER], [[zero; 2]; TOGETHER]);
        cells.walk(first, |entering, leaving| {
            let (entering, leaving) = (halves(entering), leaving.map(halves));
            for k in 0..TOGETHER {
                for part in 0..2 {
                    let (window, sum) = (&mut windows[k][part], &mut sums[k][part]);
                    // SAFETY: as in `count_below`.
                    unsafe {
                        *window = vaddq_u8(*window, entering[2 * k + half][part]);
                        if let Some(leaving) = leaving {
                            *sum = vqaddq_u8(*sum, vqtbl1q_u8(table, *window));
                            *window = vsubq_u8(*window, leaving[2 * k + half][part]);
                        }
                    }
                }
            }
        });
        all.iter_mut().zip(sums).for_each(|(both, sum)| both[half] = sum);
    }
    cast(all)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_of_diagonals_match_their_definition() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..50 {
            let (period, n, most) = (rng.usize(4..20), rng.usize(1..12), rng.u8(1..=13));
            let (mut planes, stride) = (Vec::new(), period + TOGETHER - 1);
            for _ in 0..3 {
                let random = |_| Bytes(std::array::from_fn(|_| rng.u8(..=most)));
                let plane: Vec<_> = (0..period).map(random).collect();
                planes.extend(plane.iter().cycle().take(stride));
            }
            let starts: Vec<_> = (0..rng.usize(n..40)).map(|_| stride * rng.usize(..3)).collect();
            let (table, first) = (std::array::from_fn(|_| rng.u8(..40)), rng.usize(..period));
            let cells = Diagonals { planes: &planes, starts: &starts, period, n };
            for (k, sums) in (first..).zip(cells.saturating_sums(first, &table).unwrap()) {
                for (lane, found) in sums.0.into_iter().enumerate() {
                    let cell = |i: usize| usize::from(planes[starts[i] + (i + k) % period].0[lane]);
                    let windows = (n..=starts.len()).map(|end| (end - n..end).map(cell).sum());
                    let values = windows.filter_map(|sum: usize| table.get(sum).copied());
                    assert_eq!(found, values.fold(0, u8::saturating_add));
                }
            }
        }
    }
}

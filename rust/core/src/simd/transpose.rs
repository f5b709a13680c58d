//! Transposing 16-bit sums, which compilers do not vectorise by themselves.

/// The columns of an 8 by 8 block.
#[inline(always)]
pub fn transposed(rows: [[u16; 8]; 8]) -> [[u16; 8]; 8] {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{__m128i, _mm_unpackhi_epi16, _mm_unpacklo_epi16};
        let mut rows: [__m128i; 8] = bytemuck::cast(rows);
        // Interleaving the two halves rotates each cell's six-bit address by one.
        for _ in 0..3 {
            let old = rows;
            for row in 0..4 {
                // SAFETY: every x86-64 has SSE2.
                (rows[2 * row], rows[2 * row + 1]) = unsafe {
                    (
                        _mm_unpacklo_epi16(old[row], old[row + 4]),
                        _mm_unpackhi_epi16(old[row], old[row + 4]),
                    )
                };
            }
        }
        bytemuck::cast(rows)
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::array::from_fn(|column| rows.map(|row| row[column]))
}

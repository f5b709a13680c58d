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
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    return super::neon::transposed(rows);
    #[cfg(not(any(
        target_arch = "x86_64",
        all(target_arch = "aarch64", target_feature = "neon")
    )))]
    std::array::from_fn(|column| rows.map(|row| row[column]))
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    #[test]
    fn rows_become_columns() {
        let cell = |row: usize, column: usize| (1000 * (8 * row + column) + 1) as u16;
        let found = super::transposed(from_fn(|row| from_fn(|column| cell(row, column))));
        assert_eq!(found, from_fn(|column| from_fn(|row| cell(row, column))));
    }
}

//! Bounding the sums of a row with sixteen columns, from signatures of their features.

pub const GROUP: usize = 16;

/// What is known of the columns' tails. `sums` has each one's own sum, and in its upper half that
/// less the bits of its signature.
pub struct Tails<'a> {
    pub signatures: &'a [u64; GROUP],
    pub sums: &'a [u32; GROUP],
    pub factors: &'a [f32; GROUP],
}

/// Writes the bound on each squared sum times its factor, and returns a bit for each that reaches
/// `least`. `unsigned` is the row's own sum less the bits of its `signature`.
#[inline(always)]
pub fn screen(
    tails: Tails,
    (signature, unsigned): (u64, f32),
    of_minima: bool,
    least: f32,
    bounds: &mut [f32; GROUP],
) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if super::level() >= super::Level::Avx2 {
        // SAFETY: both levels have AVX2.
        return unsafe { with_avx2(tails, (signature, unsigned), of_minima, least, bounds) };
    }
    let mut passed = 0;
    for (lane, bound) in bounds.iter_mut().enumerate() {
        let common = (tails.signatures[lane] & signature).count_ones();
        let theirs = ((tails.sums[lane] >> 16) + common).min(tails.sums[lane] & 0xFFFF) as f32;
        let ours = unsigned + common as f32;
        *bound =
            tails.factors[lane] * if of_minima { ours.min(theirs).powi(2) } else { ours * theirs };
        passed |= u32::from(*bound >= least) << lane;
    }
    passed
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn with_avx2(
    tails: Tails,
    (signature, unsigned): (u64, f32),
    of_minima: bool,
    least: f32,
    bounds: &mut [f32; GROUP],
) -> u32 {
    use bytemuck::cast;
    use std::arch::x86_64::*;

    // The compiler finds the best way to count bits for each level.
    let common = |words: [u64; 4]| -> __m256 {
        cast(words.map(|w| u64::from((w & signature).count_ones())))
    };
    let signatures: [[[u64; 4]; 2]; 2] = cast(*tails.signatures);
    let (sums, factors): ([__m256i; 2], [__m256; 2]) = (cast(*tails.sums), cast(*tails.factors));
    let mut passed = 0;
    for (half, [low, high]) in signatures.into_iter().enumerate() {
        let packed = _mm256_shuffle_ps::<0b10_00_10_00>(common(low), common(high));
        let common = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_castps_si256(packed));
        let theirs = _mm256_cvtepi32_ps(_mm256_min_epi32(
            _mm256_add_epi32(_mm256_srli_epi32::<16>(sums[half]), common),
            _mm256_and_si256(sums[half], _mm256_set1_epi32(0xFFFF)),
        ));
        let ours = _mm256_add_ps(_mm256_set1_ps(unsigned), _mm256_cvtepi32_ps(common));
        let smaller = _mm256_min_ps(ours, theirs);
        let squared =
            if of_minima { _mm256_mul_ps(smaller, smaller) } else { _mm256_mul_ps(ours, theirs) };
        let bound = _mm256_mul_ps(factors[half], squared);
        bounds.as_chunks_mut::<8>().0[half] = cast(bound);
        let reaches = _mm256_cmp_ps::<_CMP_GE_OQ>(bound, _mm256_set1_ps(least));
        passed |= (_mm256_movemask_ps(reaches) as u32) << (8 * half);
    }
    passed
}

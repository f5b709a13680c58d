//! Keeping the items whose tags are small.

/// The room that the targets of [`keep_below`] must have beyond what they could get.
pub const SPARE: usize = 8;

/// Copies the tags below `limit`, which fits 16 bits, and their items to the starts of the targets.
/// Says how many there are.
#[inline(never)]
pub fn keep_below<T: bytemuck::Pod>(
    limit: u32,
    (tags, items): (&[u32], &[T]),
    (kept_tags, kept_items): (&mut [u16], &mut [T]),
) -> usize {
    let (mut done, mut kept) = (0, 0);
    #[cfg(target_arch = "x86_64")]
    if super::level() >= super::Level::Avx2 && matches!(size_of::<T>(), 4 | 8) {
        let (words, targets) = (bytemuck::cast_slice(items), bytemuck::cast_slice_mut(kept_items));
        // SAFETY: both levels have AVX2 and POPCNT.
        kept = unsafe { with_avx2::<T>(limit, (tags, words), (kept_tags, targets)) };
        done = tags.len() / 8 * 8;
    }
    for (&tag, &item) in tags[done..].iter().zip(&items[done..]) {
        (kept_tags[kept], kept_items[kept]) = (tag as u16, item);
        kept += usize::from(tag < limit);
    }
    let _ = &mut done;
    kept
}

/// For each mask of `8 / WORDS` items of `WORDS` words, the words of those that it has.
#[cfg(target_arch = "x86_64")]
const fn shuffles<const MASKS: usize, const WORDS: usize>() -> [[u32; 8]; MASKS] {
    let (mut table, mut mask) = ([[0; 8]; MASKS], 0);
    while mask < MASKS {
        let (mut word, mut kept) = (0, 0);
        while word < 8 {
            if mask >> (word / WORDS) & 1 == 1 {
                table[mask][kept] = word as u32;
                kept += 1;
            }
            word += 1;
        }
        mask += 1;
    }
    table
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,popcnt")]
fn with_avx2<T>(
    limit: u32,
    (tags, words): (&[u32], &[u32]),
    (kept_tags, kept_words): (&mut [u16], &mut [u32]),
) -> usize {
    use bytemuck::cast;
    use std::arch::x86_64::*;

    static SINGLE: [[u32; 8]; 256] = shuffles::<256, 1>();
    static DOUBLE: [[u32; 8]; 16] = shuffles::<16, 2>();
    let shuffled =
        |words: [u32; 8], order: [u32; 8]| _mm256_permutevar8x32_epi32(cast(words), cast(order));
    let (largest, size) = (_mm256_set1_epi32(limit as i32 - 1), size_of::<T>() / 4);
    let mut kept = 0;
    for (&tags, words) in
        tags.as_chunks::<8>().0.iter().zip(words.as_chunks::<8>().0.chunks_exact(size))
    {
        let is_small = _mm256_cmpeq_epi32(_mm256_min_epu32(cast(tags), largest), cast(tags));
        let mask = _mm256_movemask_ps(_mm256_castsi256_ps(is_small)) as usize % 256;
        let small = shuffled(tags, SINGLE[mask]);
        let small =
            _mm_packus_epi32(_mm256_castsi256_si128(small), _mm256_extracti128_si256::<1>(small));
        kept_tags[kept..][..8].copy_from_slice(&cast::<_, [u16; 8]>(small));
        let mut put = |at: usize, words| {
            kept_words[at..][..8].copy_from_slice(&cast::<__m256i, [u32; 8]>(words))
        };
        if size == 1 {
            put(kept, shuffled(words[0], SINGLE[mask]));
        } else {
            put(2 * kept, shuffled(words[0], DOUBLE[mask % 16]));
            put(
                2 * (kept + (mask % 16).count_ones() as usize),
                shuffled(words[1], DOUBLE[mask / 16]),
            );
        }
        kept += mask.count_ones() as usize;
    }
    kept
}

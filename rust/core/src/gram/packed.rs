//! The lists of a narrow layout, at four bytes an entry and with nothing between them.
//!
//! Most visits are to a dozen entries, and a loop over each would spend its time guessing where to
//! stop. So entries are first copied in whole vectors to one buffer, which is then added in one loop.

use bytemuck::Zeroable;

use crate::simd;
use crate::sparse::Entry;

/// The entries that are copied at once. The store has so many to spare.
pub const STEP: usize = 16;
const BUFFER: usize = 512;

/// A row's count of a feature, and the part of a list or the dense column that it meets.
#[derive(Clone, Copy, Zeroable)]
pub struct Visit {
    pub start: u32,
    pub len: u16,
    pub count: u16,
}

impl Visit {
    /// The `len` of a visit whose `start` is a dense column.
    pub const DENSE: u16 = u16::MAX;
}

/// An entry is its string and then its count, in 31 bits.
#[derive(Clone, Copy)]
pub struct Packing {
    count_bits: u32,
}

impl Packing {
    pub fn new(strings: usize) -> Self {
        Self { count_bits: 31u32.saturating_sub(usize::BITS - strings.leading_zeros()).min(16) }
    }

    #[inline(always)]
    pub fn largest_count(self) -> u32 {
        (1 << self.count_bits) - 1
    }

    #[inline(always)]
    pub fn pack(self, entries: &[Entry], packed: &mut [u32]) {
        for (packed, entry) in packed.iter_mut().zip(entries) {
            *packed = entry.index << self.count_bits | entry.count;
        }
    }

    #[inline(always)]
    pub fn entry(self, packed: u32) -> Entry {
        Entry { index: packed >> self.count_bits, count: packed & self.largest_count() }
    }

    /// Adds the first `count` visits to the sums of the strings from `first` on, and moves them on.
    /// Those to dense columns go to `dense`.
    #[inline(always)]
    pub fn add(
        self,
        packed: &[u32],
        (visits, count): (&mut [Visit], usize),
        (first, sums): (usize, &mut [u16]),
        term: impl Fn(u32, u32) -> u32,
        dense: impl Fn(Visit, &mut [u16]),
    ) {
        let limit = ((first + sums.len()) as u32) << self.count_bits;
        // Each has its place among the sums, and then what to add there.
        let (mut hits, mut found) = ([0; BUFFER + STEP], 0);
        for position in 0..count {
            if let Some(ahead) = visits.get(position + 12) {
                let last = usize::from(ahead.len).max(STEP - 1);
                for line in 0..6 {
                    simd::prefetch(packed, ahead.start as usize + last.min(16 * line));
                }
            }
            let Visit { mut start, mut len, count: own } = visits[position];
            if len == Visit::DENSE {
                dense(visits[position], sums);
                continue;
            }
            loop {
                let entries: &[u32; STEP] = packed[start as usize..].first_chunk().expect("spare");
                // Entries that are not taken make nonsense, which the next ones overwrite.
                hits[found..found + STEP].copy_from_slice(&std::array::from_fn::<_, STEP, _>(
                    |at| {
                        let Entry { index, count } = self.entry(entries[at]);
                        index.wrapping_sub(first as u32) << 16 | term(own.into(), count)
                    },
                ));
                let taken = simd::count_below(entries, usize::from(len).min(STEP), limit);
                found += taken;
                if found > BUFFER {
                    scatter(&hits[..std::mem::take(&mut found)], sums);
                }
                // A constant step lets the next load start before this one has arrived.
                if taken < STEP {
                    (start, len) = (start + taken as u32, len - taken as u16);
                    break;
                }
                (start, len) = (start + STEP as u32, len - STEP as u16);
            }
            visits[position] = Visit { start, len, count: own };
        }
        scatter(&hits[..found], sums);
    }
}

#[inline(never)]
fn scatter(hits: &[u32], sums: &mut [u16]) {
    let (fours, others) = hits.as_chunks::<4>();
    let mut add = |hit: u32| sums[hit as usize >> 16] += hit as u16;
    fours.iter().for_each(|&four| four.into_iter().for_each(&mut add));
    others.iter().copied().for_each(add);
}

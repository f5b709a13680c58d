//! A 64-bit key for each window: the n-gram itself if it fits, and else a rolling hash of it.

use std::ops::Range;

use crate::features::text::Text;
use crate::symbols::complement;
use crate::symbols::{Code, Codes};
use crate::with_codes;

/// The most keys to ask for at once.
pub const BATCH: usize = 1 << 10;
const BASE: u64 = 0x9E37_79B9_7F4A_7C15;
const INVERSE_BASE: u64 = 0xF1DE_83E1_9937_733D;
const _: () = assert!(BASE.wrapping_mul(INVERSE_BASE) == 1);

#[derive(Clone, Copy)]
pub struct Keying {
    pub n: usize,
    /// The bits of a key that is the n-gram itself. Equal hashes only suggest equal n-grams.
    pub exact_bits: Option<u32>,
    /// `BASE` to the n.
    power: u64,
}

impl Keying {
    /// Good for every text in the alphabet of `text`.
    pub fn new(text: &Text, n: usize) -> Self {
        let bits = n.saturating_mul(text.bits_per_symbol() as usize);
        Self { exact_bits: (bits <= 64).then_some(bits as u32), ..Self::hashed(n) }
    }

    pub fn hashed(n: usize) -> Self {
        Self { n, exact_bits: None, power: BASE.wrapping_pow(n as u32) }
    }

    /// The starts of the windows within `span`, which lies in one string, in batches.
    pub fn batches(self, text: &Text, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        text.stretches_in(span).flat_map(move |stretch| {
            let end = (stretch.end + 1).saturating_sub(self.n);
            (stretch.start..end).step_by(BATCH).map(move |start| start..end.min(start + BATCH))
        })
    }

    /// Writes the keys of at most [`BATCH`] windows from `start` on.
    pub fn keys(self, text: &Text, start: usize, keys: &mut [u64]) {
        match (self.exact_bits, text.canonical) {
            (Some(_), true) => text.pack_canonical(start, self.n, keys),
            (Some(_), false) => text.pack(start, self.n, keys),
            (None, canonical) => {
                with_codes!(text.codes(), codes => self.hash(&codes[start..], canonical, keys))
            }
        }
    }

    fn hash<C: Code>(self, codes: &[C], canonical: bool, keys: &mut [u64]) {
        let value = |code: &C| u64::from((*code).into());
        let roll = |hash: u64, step: u64| hash.wrapping_add(step).wrapping_mul(BASE);
        let (first, steps) = (&codes[..self.n], codes.iter().zip(&codes[self.n..]));
        keys[0] = first.iter().map(value).fold(0, roll);
        let mut hash = keys[0];
        for (key, (old, new)) in keys[1..].iter_mut().zip(steps.clone()) {
            hash = roll(hash, value(new).wrapping_sub(value(old).wrapping_mul(self.power)));
            *key = hash;
        }
        if canonical {
            let paired = |base: &C| u64::from(complement((*base).into()));
            // The sum of both strands' hashes is the same on either strand.
            let mut hash = first.iter().rev().map(paired).fold(0, roll);
            keys[0] = keys[0].wrapping_add(hash);
            for (key, (old, new)) in keys[1..].iter_mut().zip(steps) {
                let step = paired(new).wrapping_mul(self.power).wrapping_sub(paired(old));
                hash = hash.wrapping_mul(INVERSE_BASE).wrapping_add(step);
                *key = key.wrapping_add(hash);
            }
        }
    }

    /// Whether two windows with one key are one n-gram.
    #[inline(always)]
    pub fn confirms(self, (one, at): (&Text, usize), (other, other_at): (&Text, usize)) -> bool {
        fn same<A: Code, B: Code>(a: &[A], b: &[B], canonical: bool) -> bool {
            let (a, b) = (a.iter().map(|&c| c.into()), b.iter().map(|&c| c.into()));
            a.clone().eq(b.clone()) || canonical && a.eq(b.rev().map(complement))
        }
        if self.exact_bits.is_some() {
            return true;
        }
        let (ours, theirs) = (at..at + self.n, other_at..other_at + self.n);
        match (one.codes(), other.codes()) {
            (Codes::Narrow(a), Codes::Narrow(b)) if a[ours.clone()] == b[theirs.clone()] => true,
            (a, b) => {
                with_codes!(a, a => with_codes!(b, b => same(&a[ours], &b[theirs], one.canonical)))
            }
        }
    }
}

/// A hash of a key, best in its high bits.
#[inline(always)]
pub fn spread(key: u64) -> u64 {
    (key ^ key >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

/// Passes on the keys of about `count` windows, in pieces of `piece` from all over `text`.
/// A count of all its symbols gives every window.
pub fn sample(
    text: &Text,
    keying: Keying,
    (count, piece): (usize, usize),
    mut take: impl FnMut(&[u64]) -> crate::Result<()>,
) -> crate::Result<()> {
    let (mut keys, pieces) = ([0; BATCH], count.div_ceil(piece).max(1));
    let step = (text.total() / pieces).max(piece);
    for first in (0..text.total()).step_by(step) {
        // An even step could meet every copy of a string at the same place.
        let mut start = first + (spread(first as u64) >> 32) as usize % (step - piece + 1);
        let end = text.total().min(start + piece);
        let mut string = text.offsets.partition_point(|&offset| offset <= start) - 1;
        while start < end {
            let string_end = text.offsets[string + 1];
            for batch in keying.batches(text, start..string_end.min(end + keying.n - 1)) {
                keying.keys(text, batch.start, &mut keys[..batch.len()]);
                take(&keys[..batch.len()])?;
            }
            (start, string) = (string_end, string + 1);
        }
    }
    Ok(())
}

/// The share of distinct n-grams among some 16,000 windows. Long n-grams have nearly 1.
pub fn diversity(text: &Text, n: usize) -> crate::Result<f64> {
    let mut keys = Vec::new();
    sample(text, Keying::new(text, n), (1 << 14, 64), |batch| {
        keys.extend_from_slice(batch);
        Ok(())
    })?;
    keys.sort_unstable();
    Ok(keys.chunk_by(|a, b| a == b).count() as f64 / keys.len().max(1) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbols::{Corpus, Unit};
    use crate::{Job, Strings};

    #[test]
    fn a_hash_rolls_to_the_same_value_on_either_strand() {
        let strand = "ACGGTCATTGACCATGGATTTACAGGCATCGATCAGGGTTTACCA";
        let complement = |base| b"TGCA"["ACGT".find(base).unwrap()] as char;
        let other: String = strand.chars().rev().map(complement).collect();
        let (strings, unit) = (Strings::from_texts([strand, &other]).unwrap(), Unit::DnaCanonical);
        let (text, _) = Text::new(Corpus::new(&strings, unit, &Job::default()).unwrap(), unit);
        let (keying, mut forward, mut reverse) = (Keying::new(&text, 40), [0; 6], [0; 6]);
        keying.keys(&text, 0, &mut forward);
        keying.keys(&text, 45, &mut reverse);
        reverse.reverse();
        assert_eq!(forward, reverse);
        assert!(keying.confirms((&text, 0), (&text, 50)));
        assert!(!keying.confirms((&text, 0), (&text, 49)));
    }
}

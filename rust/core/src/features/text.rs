//! The symbols that n-grams are read from, and the keys of their windows.

use std::ops::Range;

use crate::routes::Volume;
use crate::sparse::GRAIN;
use crate::symbols::{
    ABSENT, Alphabet, Code, Codes, Corpus, Unit, complement, offsets_of, strand_order,
};
use crate::{Job, Result, Strings, memory, simd, with_codes};

/// Strings in which a code outside the alphabet breaks every n-gram that would contain it.
pub struct Text {
    codes: Codes,
    pub offsets: Vec<usize>,
    /// The number of codes that are not breaks.
    symbols: u32,
    has_breaks: bool,
    /// Whether a window and its reverse complement are one n-gram.
    pub canonical: bool,
}

impl Text {
    pub fn new(corpus: Corpus, unit: Unit) -> (Self, Alphabet) {
        let dna = matches!(corpus.alphabet, Alphabet::Dna);
        let text = Self {
            codes: corpus.codes,
            offsets: corpus.offsets,
            symbols: corpus.alphabet.symbols(),
            has_breaks: corpus.alphabet.break_code().is_some(),
            canonical: dna && unit == Unit::DnaCanonical,
        };
        (text, corpus.alphabet)
    }

    /// This text, whose alphabet is `own`, in the codes of `other`. What that lacks becomes a break.
    pub fn recoded(
        &self,
        own: &Alphabet,
        other: &Alphabet,
        strings: &Strings,
        job: &Job,
    ) -> Result<Self> {
        fn recode<A: Code, B: Code>(codes: &[A], map: &[u32], job: &Job) -> Result<Vec<B>> {
            let mut recoded = memory::zeroed(codes.len())?;
            job.map(recoded.chunks_mut(4 * GRAIN).zip(codes.chunks(4 * GRAIN)), |(new, old)| {
                new.iter_mut()
                    .zip(old)
                    .for_each(|(new, &old)| *new = B::narrow(map[old.into() as usize]));
                Ok(())
            })?;
            Ok(recoded)
        }
        let map = own.codes_in(other, strings)?;
        let codes = with_codes!(&self.codes, codes => match other.len() {
            ..256 => Codes::Narrow(recode(codes, &map, job)?),
            _ => Codes::Wide(recode(codes, &map, job)?),
        });
        Ok(Self {
            codes,
            offsets: memory::collect(self.offsets.iter().copied())?,
            symbols: other.symbols(),
            has_breaks: other.break_code().is_some() || map.contains(&ABSENT),
            canonical: self.canonical,
        })
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn total(&self) -> usize {
        self.offsets[self.len()]
    }

    pub fn volume(&self) -> Volume {
        Volume { strings: self.len(), symbols: self.total() }
    }

    pub fn span(&self, string: usize) -> Range<usize> {
        self.offsets[string]..self.offsets[string + 1]
    }

    #[inline(always)]
    pub fn codes(&self) -> &Codes {
        &self.codes
    }

    pub fn has_breaks(&self) -> bool {
        self.has_breaks
    }

    pub fn symbols(&self) -> u32 {
        self.symbols
    }

    /// Appends the codes of a stretch.
    pub fn copy(&self, stretch: Range<usize>, target: &mut Vec<u32>) -> Result<()> {
        fn copy<C: Code>(codes: &[C], target: &mut Vec<u32>) {
            target.extend(codes.iter().map(|&code| code.into()));
        }
        memory::reserve(target, stretch.len())?;
        with_codes!(&self.codes, codes => copy(&codes[stretch], target));
        Ok(())
    }

    /// Only some of the strings.
    pub fn select(&self, strings: &[usize]) -> Result<Self> {
        let range = |&string: &usize| self.offsets[string]..self.offsets[string + 1];
        let mut codes = Vec::new();
        strings.iter().try_for_each(|string| self.copy(range(string), &mut codes))?;
        let offsets = offsets_of(strings.iter().map(|string| range(string).len()))?;
        Ok(Self { codes: Codes::Wide(codes), offsets, ..*self })
    }

    pub fn bits_per_symbol(&self) -> u32 {
        self.symbols.next_power_of_two().trailing_zeros().max(1)
    }

    /// The stretches of one string that have no break.
    pub fn stretches(&self, string: usize) -> impl Iterator<Item = Range<usize>> {
        self.stretches_in(self.span(string))
    }

    /// The same for a part of one string.
    pub fn stretches_in(&self, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let Range { mut start, end } = span;
        std::iter::from_fn(move || {
            if start >= end {
                return None;
            }
            let length = match self.has_breaks {
                true => {
                    with_codes!(&self.codes, codes => unbroken(&codes[start..end], self.symbols))
                }
                false => end - start,
            };
            start += length + 1;
            Some(start - length - 1..start - 1)
        })
    }

    /// The length of the longest stretch, and so the largest n that finds anything.
    pub fn longest(&self) -> usize {
        (0..self.len()).map(|string| self.longest_in(string)).max().unwrap_or(0)
    }

    /// The same within one string.
    pub fn longest_in(&self, string: usize) -> usize {
        self.stretches(string).map(|stretch| stretch.len()).max().unwrap_or(0)
    }

    /// How many n-grams one string has, counting repeats.
    pub fn windows(&self, string: usize, n: usize) -> usize {
        self.stretches(string).map(|stretch| stretch.len().saturating_sub(n - 1)).sum()
    }

    /// The windows of `width` symbols from `start` on, each packed into a key.
    pub fn pack(&self, start: usize, width: usize, keys: &mut [u64]) {
        let bits = self.bits_per_symbol();
        with_codes!(&self.codes, codes => pack(&codes[start..], width, bits, keys));
    }

    /// The same for the reverse complements of the windows.
    pub fn pack_reverse(&self, start: usize, width: usize, keys: &mut [u64]) {
        with_codes!(&self.codes, codes => pack_reverse(&codes[start..], width, keys));
    }

    /// The key of one strand of each window, the same from whichever strand it is read.
    pub fn pack_canonical(&self, start: usize, width: usize, keys: &mut [u64]) {
        for (start, keys) in (start..).step_by(PIECE).zip(keys.chunks_mut(PIECE)) {
            let span = start..start + keys.len() + width - 1;
            simd::vectorised(
                #[inline(always)]
                || with_codes!(&self.codes, codes => pack_canonical(&codes[span], width, keys)),
            );
        }
    }

    /// Whether the reverse complement of a window sorts before the window.
    pub fn prefers_reverse(&self, window: Range<usize>) -> bool {
        fn prefers_reverse<C: Code>(window: &[C]) -> bool {
            strand_order(window.iter().map(|&base| base.into())).is_gt()
        }
        with_codes!(&self.codes, codes => prefers_reverse(&codes[window]))
    }
}

fn unbroken<C: Code>(codes: &[C], symbols: u32) -> usize {
    let mut skipped = 0;
    if codes.len() >= 256 {
        simd::vectorised(
            #[inline(always)]
            || {
                for block in codes.as_chunks::<256>().0 {
                    if block.iter().fold(C::narrow(0), |most, &code| most.max(code)).into()
                        >= symbols
                    {
                        break;
                    }
                    skipped += 256;
                }
            },
        );
    }
    let is_break = |&code: &C| code.into() >= symbols;
    let rest = codes[skipped..].chunks_exact(32);
    skipped += 32 * rest.take_while(|c| !c.iter().fold(false, |any, c| any | is_break(c))).count();
    skipped + codes[skipped..].iter().position(is_break).unwrap_or(codes.len() - skipped)
}

fn pack<C: Code>(codes: &[C], width: usize, bits: u32, keys: &mut [u64]) {
    let mask = u64::MAX >> (64 - width as u32 * bits);
    let roll = |key: u64, &code: &C| key << bits | u64::from(code.into());
    let mut key = codes[..width - 1].iter().fold(0, roll);
    for (packed, code) in keys.iter_mut().zip(&codes[width - 1..]) {
        key = roll(key, code);
        *packed = key & mask;
    }
}

fn pack_reverse<C: Code>(bases: &[C], width: usize, keys: &mut [u64]) {
    let roll =
        |key: u64, &base: &C| key >> 2 | u64::from(complement(base.into())) << (2 * (width - 1));
    let mut key = bases[..width - 1].iter().fold(0, roll);
    for (packed, base) in keys.iter_mut().zip(&bases[width - 1..]) {
        key = roll(key, base);
        *packed = key;
    }
}

/// The most windows that [`pack_canonical`] takes.
const PIECE: usize = 1 << 10;

/// A rolling key waits for the last one. This doubles the windows instead, from 4 bases to 16, in
/// loops that vectorise.
#[inline(always)]
fn pack_canonical<C: Code>(codes: &[C], width: usize, keys: &mut [u64]) {
    let mut bases = [0u8; PIECE + 96];
    bases.iter_mut().zip(codes).for_each(|(base, &code)| *base = code.into() as u8);
    let count = keys.len().min(PIECE).next_multiple_of(32);
    let (mut forward, mut reverse) = ([0u8; PIECE + 64], [0u8; PIECE + 64]);
    for at in 0..count + 32 {
        let [a, b, c, d] = [bases[at], bases[at + 1], bases[at + 2], bases[at + 3]];
        (forward[at], reverse[at]) =
            (a << 6 | b << 4 | c << 2 | d, !(d << 6 | c << 4 | b << 2 | a));
    }
    let (mut ahead, mut back) = ([0u16; PIECE + 32], [0u16; PIECE + 32]);
    for at in 0..count + 24 {
        ahead[at] = u16::from(forward[at]) << 8 | u16::from(forward[at + 4]);
        back[at] = u16::from(reverse[at + 4]) << 8 | u16::from(reverse[at]);
    }
    let (mut forward, mut reverse) = ([0u32; PIECE + 16], [0u32; PIECE + 16]);
    for at in 0..count + 16 {
        forward[at] = u32::from(ahead[at]) << 16 | u32::from(ahead[at + 8]);
        reverse[at] = u32::from(back[at + 8]) << 16 | u32::from(back[at]);
    }
    let (forward, reverse) = (&forward[..], &reverse[..]);
    let Some(extra) = width.checked_sub(16) else {
        let spare = 32 - 2 * width as u32;
        for ((key, forward), reverse) in keys.iter_mut().zip(forward).zip(reverse) {
            *key = (forward >> spare).min(reverse & u32::MAX >> spare).into();
        }
        return;
    };
    // A key is the 16 bases that end a strand, below the extra ones. The low half chooses the strand.
    let high = |bases: u32| bases.unbounded_shr(32 - 2 * extra as u32);
    let strands = forward.iter().zip(&forward[extra..]).zip(reverse[extra..].iter().zip(reverse));
    for (key, ((&one_high, &one), (&other_high, &other))) in keys.iter_mut().zip(strands) {
        let unless =
            |high_half: u32, loses: bool| high(high_half) | u32::from(loses).wrapping_neg();
        let high = unless(one_high, one > other).min(unless(other_high, other > one));
        *key = u64::from(high) << 32 | u64::from(one.min(other));
    }
}

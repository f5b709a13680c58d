//! Units whose symbols are byte strings: words and tokens.
//!
//! Each run of strings numbers its own words, and the numbers are then replaced by ranks.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;

use super::scalars::decode_char;
use super::{Alphabet, Code, Codes, Corpus, offsets_of};
use crate::strings::TOKEN_END;
use crate::{Error, Job, Kind, Result, Strings, memory, simd};

/// A word's [`key`], and the word too if it is long. These sort as the words do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Word<'a>(u128, Option<&'a [u8]>);

impl Word<'_> {
    fn len(self) -> usize {
        self.1.map_or((self.0 >> 32) as u8 as usize, <[u8]>::len)
    }

    fn bytes(self) -> Box<[u8]> {
        self.1.map_or_else(|| self.0.to_be_bytes()[..self.len()].into(), Box::from)
    }
}

#[derive(Default)]
struct Numbered<'a> {
    words: Vec<Word<'a>>,
    numbers: Vec<u32>,
    lengths: Vec<usize>,
}

pub(super) fn read(strings: &Strings, runs: &[Range<usize>], job: &Job) -> Result<Corpus> {
    let numbered = job.map(runs, |run| number(strings, run.clone(), job))?;
    let offsets = offsets_of(numbered.iter().flat_map(|run| &run.lengths).copied())?;
    let (sorted, ranks) = rank(&numbered, job)?;
    let codes = match sorted.len() {
        ..=256 => Codes::Narrow(renumber(&numbered, &ranks, job)?),
        _ => Codes::Wide(renumber(&numbered, &ranks, job)?),
    };
    memory::ensure_room(sorted.iter().map(|word| word.len() + 32).sum())?;
    let values = memory::collect(sorted.into_iter().map(Word::bytes))?;
    let alphabet = Alphabet::Words { values, of_text: strings.kind() != Kind::Bytes };
    Ok(Corpus { alphabet, codes, offsets })
}

/// The bytes of a word that its [`key`] holds.
const SHORT: usize = 11;
/// Words are looked up in batches of about this many, with their slots prefetched.
const BATCH: usize = 128;

/// The first bytes of the word at `span`, and then its length up to one more than those. Keys sort as
/// their words do, and a short word's is its alone. The low 32 bits are 0.
#[inline(always)]
fn key(bytes: &[u8], span: Range<usize>) -> u128 {
    let head = bytes[span.start..].first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..span.len()].copy_from_slice(&bytes[span.clone()]);
        padded
    });
    let kept = !(u128::MAX >> (8 * span.len().min(SHORT)));
    u128::from_be_bytes(head) & kept | (span.len().min(SHORT + 1) as u128) << 32
}

/// Numbers the words of one run.
#[derive(Default)]
struct Numberer<'a> {
    numbered: Numbered<'a>,
    /// A short word's key, with one more than its number in the low bits; or 0.
    slots: Vec<u128>,
    long: HashMap<&'a [u8], u32>,
    seed: u64,
}

impl<'a> Numberer<'a> {
    #[inline(always)]
    fn home(&self, key: u128) -> usize {
        let (high, low) =
            ((key >> 64) as u64 ^ self.seed, key as u64 >> 32 ^ 0x9E37_79B9_7F4A_7C15);
        let product = u128::from(high) * u128::from(low);
        let hash = ((product >> 64) as u64 ^ product as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93);
        (hash >> (64 - self.slots.len().trailing_zeros())) as usize
    }

    /// The slot that holds `key`, or the empty one where it belongs, from `at` on.
    #[inline(always)]
    fn probe(&self, key: u128, mut at: usize) -> usize {
        while self.slots[at] >> 32 != key >> 32 && self.slots[at] != 0 {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    fn reserve(&mut self, additional: usize, job: &Job) -> Result<()> {
        let wanted = 2 * (self.numbered.words.len() + additional) + 2;
        if wanted > self.slots.len() {
            let larger = memory::zeroed_and_mapped(
                wanted.next_power_of_two().max((4 * self.slots.len()).min(1 << 20)),
                job,
            )?;
            for slots in std::mem::replace(&mut self.slots, larger).chunks(1 << 16) {
                for &slot in slots.iter().filter(|&&slot| slot != 0) {
                    let at = self.probe(slot, self.home(slot));
                    self.slots[at] = slot;
                }
                job.check()?;
            }
        }
        memory::reserve(&mut self.numbered.words, additional)?;
        memory::reserve(&mut self.numbered.numbers, additional)?;
        let bytes = 64 * self.long.len();
        self.long.try_reserve(additional).map_err(|_| Error::OutOfMemory { bytes })
    }

    /// Numbers the words that begin and end at the `edges` in `bytes`.
    fn add(&mut self, bytes: &'a [u8], edges: &[[usize; 2]], job: &Job) -> Result<()> {
        self.reserve(edges.len(), job)?;
        for edges in edges.chunks(BATCH) {
            let (mut keys, mut homes) = ([0; BATCH], [0; BATCH]);
            for ((own, home), &[start, end]) in keys.iter_mut().zip(&mut homes).zip(edges) {
                *own = key(bytes, start..end);
                *home = self.home(*own);
                simd::prefetch(&self.slots, *home);
            }
            for ((&key, &home), &[start, end]) in keys.iter().zip(&homes).zip(edges) {
                let next = self.numbered.words.len() as u32;
                let number = if end - start > SHORT {
                    *self.long.entry(&bytes[start..end]).or_insert(next)
                } else {
                    let at = self.probe(key, home);
                    if self.slots[at] == 0 {
                        self.slots[at] = key | u128::from(next + 1);
                    }
                    self.slots[at] as u32 - 1
                };
                if number == next {
                    self.numbered
                        .words
                        .push(Word(key, (end - start > SHORT).then(|| &bytes[start..end])));
                }
                self.numbered.numbers.push(number);
            }
        }
        Ok(())
    }
}

fn number<'a>(strings: &'a Strings, run: Range<usize>, job: &Job) -> Result<Numbered<'a>> {
    let (bytes, first) = (strings.span(run.clone()), strings.offsets()[run.start]);
    let seed = foldhash::fast::RandomState::default().hash_one(0);
    let mut numberer = Numberer { seed, ..Numberer::default() };
    numberer.numbered.numbers = memory::with_capacity(bytes.len() / 5)?;
    // Where the words that wait begin and end, in turn.
    let (mut edges, mut total, mut reported) = (Vec::new(), 0, 0);
    for string in run {
        let (start, mut splitter) = (strings.offsets()[string] - first, Splitter::default());
        let own = strings.get(string);
        for at in (0..=own.len()).step_by(64) {
            splitter.block(own, at, strings.kind(), |edge| edges.push(start + edge));
            if edges.len() >= 2 * BATCH {
                numberer.add(bytes, edges.as_chunks().0, job)?;
                edges.drain(..edges.len() & !1);
            }
            if start + at - reported > 1 << 18 {
                job.advance(
                    2 * (start + at - std::mem::replace(&mut reported, start + at)) as u64,
                )?;
            }
        }
        let before =
            std::mem::replace(&mut total, numberer.numbered.numbers.len() + edges.len() / 2);
        memory::push(&mut numberer.numbered.lengths, total - before)?;
    }
    numberer.add(bytes, edges.as_chunks().0, job)?;
    Ok(numberer.numbered)
}

/// Finds the tokens of a string, or its words as Python's `split()` does, 64 bytes at a time.
#[derive(Default)]
struct Splitter {
    is_in_word: bool,
    /// The bytes of the next block that belong to a blank which began in this one.
    carried: u64,
    token_start: usize,
}

/// A bit for each byte that `is` holds for.
#[inline(always)]
fn mask(block: &[u8; 64], is: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0; 64];
    flags.iter_mut().zip(block).for_each(|(flag, &byte)| *flag = u8::from(is(byte)));
    let mut mask = 0;
    for (at, &eight) in flags.as_chunks::<8>().0.iter().enumerate() {
        mask |= u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * at);
    }
    mask
}

#[inline(always)]
fn each_bit(mut bits: u64, mut take: impl FnMut(usize)) {
    while bits != 0 {
        take(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}

impl Splitter {
    /// Passes on the start and the end of each word, as far as they lie in the block at `at`.
    #[inline(always)]
    fn block(&mut self, string: &[u8], at: usize, kind: Kind, mut edge: impl FnMut(usize)) {
        let block = string[at..].first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [b' '; 64];
            padded[..string.len() - at].copy_from_slice(&string[at..]);
            padded
        });
        if kind == Kind::Tokens {
            return each_bit(mask(&block, |byte| byte == TOKEN_END), |end| {
                edge(std::mem::replace(&mut self.token_start, at + end + 1));
                edge(at + end);
            });
        }
        let of_text = kind == Kind::Text;
        let is_blank =
            |b: u8| (b == b' ') | (b.wrapping_sub(9) < 5) | of_text & (b.wrapping_sub(0x1C) < 4);
        let mut blanks = u128::from(mask(&block, is_blank) | self.carried);
        if of_text && !block.is_ascii() {
            // Every other blank of Unicode begins with one of these.
            each_bit(mask(&block, |byte| (byte == 0xC2) | (byte.wrapping_sub(0xE1) < 3)), |lead| {
                let (value, width) = decode_char(&string[at + lead..]);
                if char::from_u32(value).is_some_and(char::is_whitespace) {
                    blanks |= ((1 << width) - 1) << lead;
                }
            });
        }
        let letters = !(blanks as u64);
        each_bit(letters ^ (letters << 1 | u64::from(self.is_in_word)), |bit| edge(at + bit));
        (self.is_in_word, self.carried) = (letters >> 63 == 1, (blanks >> 64) as u64);
    }
}

type Ranks = Vec<Vec<u32>>;

/// All distinct words in order, and the rank of each run's numbers.
fn rank<'a>(runs: &[Numbered<'a>], job: &Job) -> Result<(Vec<Word<'a>>, Ranks)> {
    use std::cmp::Reverse;
    // Pieces short enough to sort between two checks for cancellation, then one merge of them all.
    const PIECE: usize = 1 << 18;
    let starts = |(run, numbered): (usize, &Numbered)| {
        (0..numbered.words.len()).step_by(PIECE).map(move |start| (run, start))
    };
    let pieces: Vec<_> = runs.iter().enumerate().flat_map(starts).collect();
    let pieces = job.map(pieces, |(run, start)| {
        let words = runs[run].words.iter().enumerate().skip(start).take(PIECE);
        let mut piece = memory::collect(words.map(|(number, &word)| (word, number)))?;
        piece.sort_unstable();
        Ok((run, piece))
    })?;
    let mut ranks =
        runs.iter().map(|run| memory::zeroed(run.words.len())).collect::<Result<Ranks>>()?;
    let heads =
        pieces.iter().enumerate().map(|(piece, (_, words))| Reverse((words[0].0, piece, 0)));
    let mut heads: std::collections::BinaryHeap<_> = heads.collect();
    let mut sorted = Vec::new();
    while let Some(mut head) = heads.peek_mut() {
        let Reverse((word, piece, at)) = *head;
        if sorted.last() != Some(&word) {
            memory::push(&mut sorted, word)?;
            if sorted.len() % (1 << 12) == 0 {
                job.check()?;
            }
        }
        let (run, words) = &pieces[piece];
        ranks[*run][words[at].1] = sorted.len() as u32 - 1;
        match words.get(at + 1) {
            Some(&(next, _)) => *head = Reverse((next, piece, at + 1)),
            None => drop(std::collections::binary_heap::PeekMut::pop(head)),
        }
    }
    Ok((sorted, ranks))
}

fn renumber<C: Code>(runs: &[Numbered], ranks: &Ranks, job: &Job) -> Result<Vec<C>> {
    let lengths = runs.iter().map(|run| run.numbers.len());
    let mut codes = memory::zeroed(lengths.clone().sum())?;
    job.map(
        runs.iter().zip(ranks).zip(memory::carve(&mut codes, lengths)),
        |((run, ranks), codes)| {
            for (code, &number) in codes.iter_mut().zip(&run.numbers) {
                *code = C::narrow(ranks[number as usize]);
            }
            Ok(())
        },
    )?;
    Ok(codes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbols::{Symbol, Unit};

    #[test]
    fn words_are_those_of_a_plain_split_and_their_codes_sort_as_they_do() {
        let blanks = (0..0x3100).filter_map(char::from_u32).filter(|c| c.is_whitespace());
        let blanks: Vec<_> = blanks.chain('\x1c'..='\x1f').collect();
        let mut rng = fastrand::Rng::with_seed(0);
        let mut text = |length: usize| -> String {
            let symbol = |_| match rng.usize(..12) {
                0 => blanks[rng.usize(..blanks.len())],
                1 => ['\0', '\x1b', '¡', '’', 'あ', 'b'][rng.usize(..6)],
                _ => 'a',
            };
            (0..length).map(symbol).collect()
        };
        let texts: Vec<_> = (0..300).chain([300_000]).chain(0..70).map(&mut text).collect();
        let strings = Strings::from_texts(&texts).unwrap();
        let corpus = Corpus::new(&strings, Unit::Word, &Job::new(3, 0)).unwrap();
        let Alphabet::Words { values, .. } = &corpus.alphabet else { panic!("no words") };
        assert!(values.is_sorted_by(|a, b| a < b));
        for (at, text) in texts.iter().enumerate() {
            let words = text.split(&blanks[..]).filter(|word| !word.is_empty());
            let found = corpus.string(at).unwrap().into_iter().map(|c| corpus.alphabet.symbol(c));
            assert!(found.eq(words.map(|word| Symbol::Word(word.as_bytes()))));
        }
    }
}

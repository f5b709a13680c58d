//! The size of raw deflate output, by the choices of zlib at level 9 and memory level 9.
//!
//! A matrix needs the size of one string followed by each of many others. A library would parse
//! that string again each time, or copy 400 kB of state, and then write bits that nobody reads.
//! Here the state is a few hundred counts, and nothing is written.

use super::huffman::{DISTANCES, END_OF_BLOCK, LITERALS_AND_LENGTHS, block_bits};
use crate::suffix::common_prefix;
use crate::{Job, Result, memory};

pub const WINDOW: usize = 1 << 15;
const SHORTEST: usize = 3;
const LONGEST: usize = 258;
const FARTHEST: usize = WINDOW - LONGEST - SHORTEST - 1;
/// From farther away, the shortest match costs more than its literals.
const FARTHEST_SHORT: usize = 4096;
/// The most candidates for one match, or a quarter of them to improve on a `GOOD` one.
const CANDIDATES: usize = 4096;
const GOOD: usize = 32;
const BLOCK_SYMBOLS: u32 = (1 << 15) - 1;
/// Bytes between two checks for cancellation.
const STRIDE: usize = 1 << 11;

/// A parse that has gone as far as it can without knowing what follows.
#[derive(Clone)]
pub struct Parse {
    /// The bytes at the end that are still to be searched from.
    left: usize,
    /// The best match of the byte before them, unless that byte is already counted.
    waiting: Option<Match>,
    /// Of the finished blocks.
    bits: u64,
    block: Block,
}

#[derive(Clone, Copy)]
struct Match {
    length: usize,
    distance: usize,
}

const NO_MATCH: Match = Match { length: SHORTEST - 1, distance: 0 };

#[derive(Clone)]
struct Block {
    literals: [u16; LITERALS_AND_LENGTHS],
    distances: [u16; DISTANCES],
    extra_bits: u32,
    symbols: u32,
    bytes: u32,
}

impl Block {
    const EMPTY: Self =
        Self { literals: [0; _], distances: [0; _], extra_bits: 0, symbols: 0, bytes: 0 };

    #[inline(always)]
    fn add_literal(&mut self, byte: u8) {
        self.literals[usize::from(byte)] += 1;
        self.symbols += 1;
        self.bytes += 1;
    }

    #[inline(always)]
    fn add_match(&mut self, Match { length, distance }: Match) {
        // A code is an exponent and the leading bits of the value. The others follow it.
        let coded = |value: usize, leading: u32| {
            let extra = (value | 1 << leading).ilog2() - leading;
            (((extra as usize) << leading) + (value >> extra), extra)
        };
        let of_length = if length == LONGEST { (28, 0) } else { coded(length - SHORTEST, 2) };
        let of_distance = coded(distance - 1, 1);
        self.literals[END_OF_BLOCK + 1 + of_length.0] += 1;
        self.distances[of_distance.0] += 1;
        self.extra_bits += of_length.1 + of_distance.1;
        self.symbols += 1;
        self.bytes += length as u32;
    }
}

impl Parse {
    /// Writes the block in the shortest of the three forms, as judged by whole bytes.
    fn end_block(&mut self) {
        let block = &mut self.block;
        block.literals[END_OF_BLOCK] = 1;
        let (fixed, own) = block_bits(&block.literals, &block.distances);
        let [fixed, own] = [fixed, own].map(|bits| 3 + bits + block.extra_bits);
        let coded = if fixed.div_ceil(8) <= own.div_ceil(8) { fixed } else { own };
        self.bits = match block.bytes + 4 <= coded.div_ceil(8) {
            true => (self.bits + 3).next_multiple_of(8) + 8 * u64::from(block.bytes + 4),
            false => self.bits + u64::from(coded),
        };
        *block = Block::EMPTY;
    }
}

/// Text with its hash chains.
#[derive(Default)]
pub struct Deflate {
    text: Vec<u8>,
    /// For each position that has a hash, how far back the last one with that hash is.
    links: Vec<u16>,
    /// The last position with each hash. As in zlib, position 0 stands for none.
    heads: Vec<u32>,
}

impl Deflate {
    /// Makes `prefix` the text, and parses it.
    pub fn start(&mut self, prefix: &[u8], job: &Job) -> Result<Parse> {
        self.truncate(0);
        self.append(prefix, job)?;
        let mut parse = Parse { left: prefix.len(), waiting: None, bits: 0, block: Block::EMPTY };
        self.advance::<false>(&mut parse, job)?;
        Ok(parse)
    }

    /// Takes up a `prefix` that has been parsed before, at a cost that its length does not affect.
    pub fn resume(&mut self, prefix: &[u8], job: &Job) -> Result<()> {
        self.truncate(0);
        self.append(&prefix[prefix.len().saturating_sub(WINDOW + LONGEST)..], job)
    }

    /// The compressed size in bytes of the prefix, whose parse this is, and then `suffix`.
    pub fn size_with(&mut self, parse: &Parse, suffix: &[u8], job: &Job) -> Result<u64> {
        let (length, mut parse) = (self.text.len(), parse.clone());
        self.append(suffix, job)?;
        parse.left += suffix.len();
        self.advance::<true>(&mut parse, job)?;
        if parse.waiting.is_some() {
            parse.block.add_literal(self.text[self.text.len() - 1]);
        }
        parse.end_block();
        self.truncate(length);
        Ok(parse.bits.div_ceil(8))
    }

    fn append(&mut self, bytes: &[u8], job: &Job) -> Result<()> {
        if self.heads.is_empty() {
            self.heads = memory::zeroed(1 << 16)?;
        }
        memory::reserve(&mut self.text, bytes.len())?;
        memory::reserve(&mut self.links, bytes.len())?;
        let heads: &mut [u32; 1 << 16] = self.heads.first_chunk_mut().expect("it was just made");
        for bytes in bytes.chunks(1 << 22) {
            self.text.extend_from_slice(bytes);
            let first = self.links.len();
            self.links.extend(self.text[first..].windows(SHORTEST).enumerate().map(|(at, key)| {
                let position = (first + at) as u32;
                let before = std::mem::replace(&mut heads[hash(key)], position);
                if before == 0 { u16::MAX } else { (position - before).min(u16::MAX.into()) as u16 }
            }));
            if bytes.len() > STRIDE {
                job.check()?;
            }
        }
        Ok(())
    }

    /// Undoes `append`. A link that was too long to keep was also too long to follow.
    fn truncate(&mut self, length: usize) {
        let kept = length.saturating_sub(SHORTEST - 1);
        if self.links.len() - kept > WINDOW {
            self.heads.fill(0);
            for position in kept.saturating_sub(WINDOW + LONGEST)..kept {
                self.heads[hash(&self.text[position..])] = position as u32;
            }
        } else {
            let keys = self.text[kept..].windows(SHORTEST).zip(&self.links[kept..]);
            for (at, (key, &link)) in keys.enumerate().rev() {
                let before = if link == u16::MAX { 0 } else { kept + at - usize::from(link) };
                self.heads[hash(key)] = before as u32;
            }
        }
        self.text.truncate(length);
        self.links.truncate(kept);
    }

    /// Lazy matching: a match is taken unless the next byte starts a longer one.
    fn advance<const TO_END: bool>(&self, parse: &mut Parse, job: &Job) -> Result<()> {
        let end = self.text.len();
        let (mut at, mut waiting) = (end - parse.left, parse.waiting);
        let mut next_check = at + STRIDE;
        while at < end {
            let previous = waiting.unwrap_or(NO_MATCH);
            let mut found = self.longer_match(at, previous.length).unwrap_or(NO_MATCH);
            if !TO_END && at + found.length.max(previous.length) >= end {
                break;
            }
            if found.length == SHORTEST && found.distance > FARTHEST_SHORT {
                found = NO_MATCH;
            }
            if previous.length >= SHORTEST && found.length < SHORTEST {
                parse.block.add_match(previous);
                (at, waiting) = (at - 1 + previous.length, None);
            } else {
                if waiting.is_some() {
                    parse.block.add_literal(self.text[at - 1]);
                }
                (at, waiting) = (at + 1, Some(found));
            }
            if parse.block.symbols == BLOCK_SYMBOLS {
                parse.end_block();
            }
            if at >= next_check {
                next_check = at + STRIDE;
                job.check()?;
            }
        }
        (parse.left, parse.waiting) = (end - at, waiting);
        Ok(())
    }

    /// The nearest of the longest matches at `at`, if it is longer than `length`.
    #[inline(always)]
    fn longer_match(&self, at: usize, mut length: usize) -> Option<Match> {
        let mut distance = usize::from(*self.links.get(at)?);
        let wanted = &self.text[at..self.text.len().min(at + LONGEST)];
        if distance > FARTHEST || length >= wanted.len() {
            return None;
        }
        let mut best = None;
        for _ in 0..if length >= GOOD { CANDIDATES / 4 } else { CANDIDATES } {
            let candidate = &self.text[at - distance..];
            if candidate[length - 1..=length] == wanted[length - 1..=length] {
                let shared = common_prefix(candidate, wanted);
                if shared > length {
                    (length, best) = (shared, Some(Match { length: shared, distance }));
                    if length == wanted.len() {
                        break;
                    }
                }
            }
            distance += usize::from(self.links[at - distance]);
            if distance >= FARTHEST {
                break;
            }
        }
        best
    }
}

#[inline(always)]
fn hash(key: &[u8]) -> usize {
    (u16::from(key[0]) << 12 ^ u16::from(key[1]) << 6 ^ u16::from(key[2])).into()
}

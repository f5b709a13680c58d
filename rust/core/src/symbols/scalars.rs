//! Units whose symbols are numbers: code points, bytes, bases and residues.
//!
//! One pass finds the alphabet and the lengths, and a second writes the codes.

use std::ops::Range;

use super::{Alphabet, Code, Codes, Corpus, DNA_BREAK, PROTEIN_BREAK, RESIDUES, Unit, offsets_of};
use crate::{Job, Kind, Result, Strings, memory, simd};

/// Bytes between checks for cancellation.
const STRIDE: usize = 1 << 20;

pub(super) fn read(
    strings: &Strings,
    unit: Unit,
    runs: &[Range<usize>],
    job: &Job,
) -> Result<Corpus> {
    let of_text = strings.kind() == Kind::Text;
    let decode = of_text && unit != Unit::Byte;
    let fixed = unit.fixed_alphabet();
    let is_dna = matches!(fixed, Some(Alphabet::Dna));
    let surveys =
        job.map(runs, |run| survey(strings, run.clone(), decode, fixed.is_some(), job))?;
    let offsets = offsets_of(surveys.iter().flat_map(|survey| &survey.lengths).copied())?;

    let mut values = Vec::with_capacity(128);
    let mut low = [0; 256];
    for (value, code) in low.iter_mut().enumerate() {
        if surveys.iter().any(|survey| survey.low[value]) {
            *code = match fixed {
                Some(Alphabet::Protein) => residue_code(value as u8),
                Some(_) => base_code(value as u8),
                None => values.len() as u32,
            };
            values.push(value as u32);
        }
    }
    let mut high = vec![0; surveys.iter().map(|survey| survey.high.len()).max().unwrap_or(0)];
    for (value, code) in high.iter_mut().enumerate().skip(256) {
        if surveys.iter().any(|survey| survey.high.get(value) == Some(&true)) {
            *code = fixed.as_ref().map_or(values.len() as u32, Alphabet::symbols);
            values.push(value as u32);
        }
    }
    let alphabet = match (fixed, decode) {
        (Some(alphabet), _) => alphabet,
        (None, true) => Alphabet::Chars(values),
        (None, false) => Alphabet::Bytes { values, of_text },
    };
    let coder = Coder { low, high, decode, is_dna };
    let codes = match alphabet.len() {
        ..=256 => Codes::Narrow(coder.encode(strings, runs, &offsets, job)?),
        _ => Codes::Wide(coder.encode(strings, runs, &offsets, job)?),
    };
    Ok(Corpus { alphabet, codes, offsets })
}

/// Without a branch or a table, so that it vectorises.
#[inline(always)]
fn base_code(byte: u8) -> u32 {
    let is = |letter: u8| u8::from(byte & !0x20 == letter);
    let below_break = 4 * is(b'A') + 3 * is(b'C') + 2 * is(b'G') + is(b'T') + is(b'U');
    (DNA_BREAK as u8 - below_break).into()
}

fn residue_code(byte: u8) -> u32 {
    let code = RESIDUES.iter().position(|&residue| residue == byte.to_ascii_uppercase());
    code.map_or(PROTEIN_BREAK, |code| code as u32)
}

/// Which values occur in a run of strings, and how long each string is.
struct Survey {
    low: [bool; 256],
    high: Vec<bool>,
    lengths: Vec<usize>,
}

fn survey(
    strings: &Strings,
    run: Range<usize>,
    decode: bool,
    is_fixed: bool,
    job: &Job,
) -> Result<Survey> {
    let (mut low, mut high) = ([is_fixed; 256], Vec::new());
    scan(strings.span(run.clone()), decode, job, |piece| match piece {
        Piece::Bytes(_) if is_fixed => {}
        Piece::Bytes(bytes) => bytes.iter().for_each(|&byte| low[usize::from(byte)] = true),
        Piece::Char(value @ ..256) => low[value] = true,
        Piece::Char(value) => {
            high.resize(high.len().max(value + 1), false);
            high[value] = true;
        }
    })?;
    let length =
        |string| if decode { count_chars(strings.get(string)) } else { strings.get(string).len() };
    Ok(Survey { low, high, lengths: memory::collect(run.map(length))? })
}

fn count_chars(text: &[u8]) -> usize {
    // Summing in bytes is what lets this vectorise well.
    let starts = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(!continues(byte))).sum::<u8>();
    text.chunks(192).map(|chunk| usize::from(starts(chunk))).sum()
}

fn continues(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

struct Coder {
    low: [u32; 256],
    high: Vec<u32>,
    decode: bool,
    is_dna: bool,
}

impl Coder {
    fn encode<C: Code>(
        &self,
        strings: &Strings,
        runs: &[Range<usize>],
        offsets: &[usize],
        job: &Job,
    ) -> Result<Vec<C>> {
        let mut codes = memory::zeroed(offsets[strings.len()])?;
        let lengths = runs.iter().map(|run| offsets[run.end] - offsets[run.start]);
        job.map(runs.iter().zip(memory::carve(&mut codes, lengths)), |(run, codes)| {
            let mut written = 0;
            scan(strings.span(run.clone()), self.decode, job, |piece| match piece {
                Piece::Bytes(bytes) if self.is_dna && bytes.len() >= 32 => {
                    let pairs = codes[written..][..bytes.len()].iter_mut().zip(bytes);
                    simd::vectorised(
                        #[inline(always)]
                        || pairs.for_each(|(code, &byte)| *code = C::narrow(base_code(byte))),
                    );
                    written += bytes.len();
                }
                Piece::Bytes(bytes) => {
                    for (code, &byte) in codes[written..][..bytes.len()].iter_mut().zip(bytes) {
                        *code = C::narrow(self.low[usize::from(byte)]);
                    }
                    written += bytes.len();
                }
                Piece::Char(value) => {
                    let code = if value < 256 { self.low[value] } else { self.high[value] };
                    codes[written] = C::narrow(code);
                    written += 1;
                }
            })
        })?;
        Ok(codes)
    }
}

enum Piece<'a> {
    /// Symbols of one byte each.
    Bytes(&'a [u8]),
    Char(usize),
}

#[inline(always)]
fn scan(bytes: &[u8], decode: bool, job: &Job, mut visit: impl FnMut(Piece)) -> Result<()> {
    let mut at = 0;
    while at < bytes.len() {
        let (start, end) = (at, bytes.len().min(at + STRIDE));
        if !decode {
            visit(Piece::Bytes(&bytes[start..end]));
            at = end;
        }
        while at < end {
            let first = at;
            while let Some(block) = bytes[at..end].first_chunk::<16>()
                && u128::from_ne_bytes(*block) & u128::from_ne_bytes([0x80; 16]) == 0
            {
                at += 16;
            }
            if first < at {
                visit(Piece::Bytes(&bytes[first..at]));
            }
            while at < end && bytes[at].is_ascii() {
                visit(Piece::Bytes(&bytes[at..=at]));
                at += 1;
            }
            while at < end && !bytes[at].is_ascii() {
                let (value, width) = decode_char(&bytes[at..]);
                visit(Piece::Char(value as usize));
                at += width;
            }
        }
        if bytes.len() > 1 << 12 {
            job.advance((at - start) as u64)?;
        }
    }
    Ok(())
}

/// The first code point of `text` and its length. Unlike `str::chars`, it takes lone surrogates.
#[inline(always)]
pub(crate) fn decode_char(text: &[u8]) -> (u32, usize) {
    let tail = |index: usize| u32::from(text[index] & 0x3F);
    match u32::from(text[0]) {
        lead @ ..0x80 => (lead, 1),
        lead @ ..0xE0 => ((lead & 0x1F) << 6 | tail(1), 2),
        lead @ ..0xF0 => ((lead & 0xF) << 12 | tail(1) << 6 | tail(2), 3),
        lead => ((lead & 7) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3), 4),
    }
}

//! Units whose symbols are byte strings: words and tokens.
//!
//! Each run of strings numbers its own words, and the numbers are then replaced by ranks.

use std::ops::Range;

use foldhash::HashMap;

use super::scalars::decode_char;
use super::{Alphabet, Code, Codes, Corpus, offsets_of};
use crate::strings::TOKEN_END;
use crate::{Error, Job, Kind, Result, Strings, memory};

#[derive(Default)]
struct Numbered<'a> {
    words: Vec<&'a [u8]>,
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
    let values = memory::collect(sorted.into_iter().map(Box::from))?;
    let alphabet = Alphabet::Words { values, of_text: strings.kind() != Kind::Bytes };
    Ok(Corpus { alphabet, codes, offsets })
}

fn number<'a>(strings: &'a Strings, run: Range<usize>, job: &Job) -> Result<Numbered<'a>> {
    let mut numbered = Numbered::default();
    let mut known = HashMap::default();
    for string in run {
        let before = numbered.numbers.len();
        let mut rest = strings.get(string);
        while let Some(word) = next_word(&mut rest, strings.kind()) {
            let bytes = known.len() * 64;
            known.try_reserve(1).map_err(|_| Error::OutOfMemory { bytes })?;
            let number = *known.entry(word).or_insert(numbered.words.len() as u32);
            if number as usize == numbered.words.len() {
                memory::push(&mut numbered.words, word)?;
            }
            memory::push(&mut numbered.numbers, number)?;
            if numbered.numbers.len() % (1 << 14) == 0 {
                job.advance(1 << 17)?;
            }
        }
        memory::push(&mut numbered.lengths, numbered.numbers.len() - before)?;
    }
    Ok(numbered)
}

/// Takes the first token, or the first word as Python's `split()` finds it, off `rest`.
fn next_word<'a>(rest: &mut &'a [u8], kind: Kind) -> Option<&'a [u8]> {
    if kind == Kind::Tokens {
        let end = rest.iter().position(|&byte| byte == TOKEN_END)?;
        return rest.split_off(..=end).map(|token| &token[..end]);
    }
    let span = |bytes: &[u8], of_blanks: bool| {
        let mut at = 0;
        while at < bytes.len() {
            let (blank, width) = match (kind, bytes[at]) {
                (_, b'\t'..=b'\r' | b' ') | (Kind::Text, 0x1C..=0x1F) => (true, 1),
                (Kind::Text, 0x80..) => {
                    let (value, width) = decode_char(&bytes[at..]);
                    (char::from_u32(value).is_some_and(char::is_whitespace), width)
                }
                _ => (false, 1),
            };
            if blank != of_blanks {
                break;
            }
            at += width;
        }
        at
    };
    *rest = &rest[span(rest, true)..];
    rest.split_off(..span(rest, false)).filter(|word| !word.is_empty())
}

type Ranks = Vec<Vec<u32>>;

/// All distinct words in order, and the rank of each run's numbers.
fn rank<'a>(runs: &[Numbered<'a>], job: &Job) -> Result<(Vec<&'a [u8]>, Ranks)> {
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
    while let Some(Reverse((word, piece, at))) = heads.pop() {
        if sorted.last() != Some(&word) {
            memory::push(&mut sorted, word)?;
            if sorted.len() % (1 << 12) == 0 {
                job.check()?;
            }
        }
        let (run, words) = &pieces[piece];
        ranks[*run][words[at].1] = sorted.len() as u32 - 1;
        heads.extend(words.get(at + 1).map(|&(next, _)| Reverse((next, piece, at + 1))));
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

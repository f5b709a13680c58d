//! Text without the spelling that seldom matters: letter case, Unicode form and kinds of white space.
//!
//! Saved models have learned from the result, so it must never change.

use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use crate::{Job, Kind, Result, Strings, memory, split_evenly};

/// Which differences are removed. In bytes, only those within ASCII are.
#[derive(Debug, Clone, Copy)]
pub struct Folding {
    /// Two texts become equal if they are equal in capitals, so `ß` is `ss`, and `ı` and `İ` are `i`.
    pub case: bool,
    /// To NFKC.
    pub form: bool,
    /// Each run becomes one blank, and none is left at either end.
    pub white_space: bool,
    /// Whether to put a line break first. It tells the first word, as its capital did.
    pub marks_start: bool,
}

/// What recent characters fold to, or `None` for one that may combine or expand.
type Cache = Vec<(char, Option<char>)>;
const CACHED: usize = 4096;

impl Folding {
    /// Token lists stay as they are.
    pub fn apply(self, strings: &Strings, job: &Job) -> Result<Strings> {
        if strings.kind() == Kind::Tokens {
            return strings.slice(0..strings.len());
        }
        let runs = split_evenly(strings.offsets(), usize::MAX, 1 << 16);
        let runs = job.map_with(runs, Cache::new, |cache, run| {
            let fold = |string| self.string(strings.get(string), strings.kind(), cache, job);
            run.map(fold).collect::<Result<Vec<_>>>()
        })?;
        let mut folded = Strings::new(strings.kind(), strings.name());
        folded.reserve(strings.len(), runs.iter().flatten().map(Vec::len).sum())?;
        runs.into_iter().flatten().try_for_each(|bytes| folded.push(&bytes))?;
        Ok(folded)
    }

    fn string(self, bytes: &[u8], kind: Kind, cache: &mut Cache, job: &Job) -> Result<Vec<u8>> {
        let mut out = Output { bytes: memory::with_capacity(bytes.len() + 1)?, folding: self };
        out.bytes.extend(self.marks_start.then_some(b'\n'));
        if kind == Kind::Bytes {
            for &byte in bytes {
                match byte.is_ascii() {
                    true => out.push(self.of_ascii(byte.into())),
                    false => out.bytes.push(byte),
                }
            }
        } else {
            for chunk in bytes.utf8_chunks() {
                self.text(chunk.valid(), cache, &mut out, job)?;
                // A lone surrogate.
                out.bytes.extend_from_slice(chunk.invalid());
            }
        }
        if self.white_space && out.bytes.last() == Some(&b' ') {
            out.bytes.pop();
        }
        Ok(out.bytes)
    }

    /// Most characters fold one by one. The others take the slow way, with the one before them.
    fn text(self, text: &str, cache: &mut Cache, out: &mut Output, job: &Job) -> Result<()> {
        let (mut start, mut pending) = (0, None);
        for (at, character) in text.char_indices() {
            let folded = match character.is_ascii() {
                true => Some(self.of_ascii(character)),
                false => self.cached(character, cache),
            };
            if folded.is_some() {
                match pending {
                    Some(earlier) => out.push(earlier),
                    None => self.slowly(&text[start..at]).chars().for_each(|c| out.push(c)),
                }
                start = at;
            }
            pending = folded;
            if at % (1 << 22) >= (1 << 22) - 4 {
                job.check()?;
            }
        }
        match pending {
            Some(last) => out.push(last),
            None => self.slowly(&text[start..]).chars().for_each(|c| out.push(c)),
        }
        Ok(())
    }

    #[inline(always)]
    fn of_ascii(self, character: char) -> char {
        if self.case { character.to_ascii_lowercase() } else { character }
    }

    #[inline(always)]
    fn cached(self, character: char, cache: &mut Cache) -> Option<char> {
        cache.resize(CACHED, ('\0', None));
        let entry = &mut cache[character as usize % CACHED];
        if entry.0 != character {
            let stands_alone = |&c: &char| {
                canonical_combining_class(c) == 0
                    && is_nfkc_quick(std::iter::once(c)) == IsNormalized::Yes
            };
            let folded = self.slowly(character.encode_utf8(&mut [0; 4])).parse().ok();
            *entry = (character, folded.filter(|c| stands_alone(c) && stands_alone(&character)));
        }
        entry.1
    }

    /// The definition, but for white space.
    fn slowly(self, text: &str) -> String {
        let mut text = if self.form { text.nfkd().collect() } else { text.to_owned() };
        if self.case {
            let capitals = text.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
            text =
                capitals.flat_map(char::to_lowercase).collect::<String>().replace("i\u{307}", "i");
        }
        if self.form { text.nfc().collect() } else { text }
    }
}

struct Output {
    bytes: Vec<u8>,
    folding: Folding,
}

impl Output {
    #[inline(always)]
    fn push(&mut self, character: char) {
        // Python counts the four separators of ASCII as white space too.
        let is_blank = character.is_whitespace() || ('\x1c'..='\x1f').contains(&character);
        if self.folding.white_space && is_blank {
            if self.bytes.last().is_some_and(|&last| last != b' ' && last != b'\n') {
                self.bytes.push(b' ');
            }
        } else if character.is_ascii() {
            self.bytes.push(character as u8);
        } else {
            self.bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
    }
}

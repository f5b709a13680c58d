//! How alike two texts are, word by word: a soft tf-idf (Cohen, Ravikumar and Fienberg, 2003).

use super::cells::{Agreement, Difference};

/// Longer texts are prose, and are compared by their terms alone.
pub(super) const MAX_WORDS: usize = 24;
/// A text of more words is a description, where other words need not mean another thing.
const MAX_NAME_WORDS: usize = 5;
const MAX_LETTERS: usize = 48;

/// Words with one edit too many may be different words, and get only this.
const SIMILAR: f64 = 0.5;
const INITIAL: f64 = 0.6;
const ABBREVIATION: f64 = 0.8;
/// Texts that have this much in common are told apart by their numbers, if those differ.
const SIBLINGS: f64 = 0.4;

pub(super) fn has_digit(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit())
}

/// Each word with its offset. Han characters and kana are written without blanks, and stand alone.
pub(super) fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let alone = |symbol| matches!(symbol, '\u{3040}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}');
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(' ');
        let first = rest.chars().next()?;
        let length = match alone(first) {
            true => first.len_utf8(),
            false => rest.find(|symbol| symbol == ' ' || alone(symbol)).unwrap_or(rest.len()),
        };
        let found = (text.len() - rest.len(), &rest[..length]);
        rest = &rest[length..];
        Some(found)
    })
}

#[derive(Clone, Copy)]
pub(super) struct Word {
    start: u32,
    end: u32,
    /// A bit for each character. One edit changes at most two.
    signature: u32,
    weight: u16,
    digits: bool,
    common: bool,
}

impl Word {
    pub fn new(start: usize, word: &str, weight: u32, common: bool) -> Self {
        Self {
            start: start as u32,
            end: (start + word.len()) as u32,
            signature: word.chars().fold(0, |bits, symbol| bits | 1 << (u32::from(symbol) % 32)),
            weight: weight as u16,
            digits: has_digit(word),
            common,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Phrase<'a> {
    pub text: &'a str,
    pub words: &'a [Word],
}

/// What of one text the other has.
struct Cover {
    share: f64,
    lacks_number: bool,
    lacks_word: bool,
}

impl<'a> Phrase<'a> {
    fn word(&self, index: usize) -> &'a str {
        &self.text[self.words[index].start as usize..self.words[index].end as usize]
    }

    fn cover(&self, best: &[f64]) -> Cover {
        let (mut had, mut all, mut lacks) = (0.0, 0.0, [false; 2]);
        for (word, &score) in self.words.iter().zip(best) {
            had += score * f64::from(word.weight);
            all += f64::from(word.weight);
            lacks[usize::from(word.digits)] |= score < INITIAL && (word.digits || !word.common);
        }
        Cover { share: had / all, lacks_number: lacks[1], lacks_word: lacks[0] }
    }

    /// Credits the words that `other` spells as several, or that are the initials of several.
    fn match_runs(&self, own: &mut [f64], other: &Phrase, theirs: &mut [f64]) {
        for (i, best) in own.iter_mut().enumerate().filter(|(_, best)| **best < 1.0) {
            let word = self.word(i);
            for (start, initials) in (0..theirs.len()).flat_map(|j| [(j, false), (j, true)]) {
                let (mut rest, mut end) = (word, start);
                while end < theirs.len() && theirs[end] < 1.0 {
                    let part = other.word(end);
                    let first = part.chars().next().map_or(0, char::len_utf8);
                    match rest.strip_prefix(if initials { &part[..first] } else { part }) {
                        Some(after) => (rest, end) = (after, end + 1),
                        None => break,
                    }
                }
                if rest.is_empty() && end > start + 1 && !(initials && self.words[i].digits) {
                    let score = if initials { ABBREVIATION } else { 1.0 };
                    *best = best.max(score);
                    theirs[start..end].iter_mut().for_each(|best| *best = best.max(score));
                }
            }
        }
    }
}

/// Both texts have from 1 to [`MAX_WORDS`] words.
pub(super) fn aligned(x: Phrase, y: Phrase) -> Agreement {
    let (mut down, mut across) = ([0.0f64; MAX_WORDS], [0.0f64; MAX_WORDS]);
    let (down, across) = (&mut down[..x.words.len()], &mut across[..y.words.len()]);
    for (i, best) in down.iter_mut().enumerate() {
        let same = |&j: &usize| {
            x.words[i].signature == y.words[j].signature
                && across[j] < 1.0
                && x.word(i) == y.word(j)
        };
        if let Some(j) = (0..across.len()).find(same) {
            (*best, across[j]) = (1.0, 1.0);
        }
    }
    for (i, best) in down.iter_mut().enumerate().filter(|(_, best)| **best < 1.0) {
        for (j, theirs) in across.iter_mut().enumerate().filter(|(_, best)| **best < 1.0) {
            let score = word_score(x.word(i), x.words[i], y.word(j), y.words[j]);
            (*best, *theirs) = (best.max(score), theirs.max(score));
        }
    }
    let (mut own, mut theirs) = ([0.0; MAX_WORDS], [0.0; MAX_WORDS]);
    let (own, theirs) = (&mut own[..down.len()], &mut theirs[..across.len()]);
    // Each direction starts from the same state, so that the score is symmetric.
    own.copy_from_slice(down);
    theirs.copy_from_slice(across);
    x.match_runs(down, &y, across);
    y.match_runs(theirs, &x, own);
    for (best, other) in down.iter_mut().chain(&mut *across).zip(own.iter().chain(&*theirs)) {
        *best = best.max(*other);
    }

    let (a, b) = (x.cover(down), y.cover(across));
    let score = (a.share * b.share).sqrt();
    let is_name = |text: Phrase| {
        text.words.len() <= MAX_NAME_WORDS && !text.words.iter().any(|word| word.digits)
    };
    let difference = match (a.lacks_word && b.lacks_word, a.lacks_number && b.lacks_number) {
        (true, _) if is_name(x) && is_name(y) => Difference::Name,
        (true, true) if score >= SIBLINGS => Difference::Model,
        (true, _) => Difference::Content,
        (false, true) => Difference::Number,
        (false, false) => Difference::Spelling,
    };
    Agreement { score, nearness: a.share.max(b.share), difference }
}

/// The score of two unequal words, and 0 if they are different words.
fn word_score(a: &str, about_a: Word, b: &str, about_b: Word) -> f64 {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if about_a.digits && about_b.digits {
        return number_score(short, long);
    }
    let is_letters = |text: &str| text.chars().all(char::is_alphabetic);
    let mut score = 0.0;
    if short.len() < long.len() && short.chars().next() == long.chars().next() && is_letters(long) {
        let mut letters = long.chars();
        // A word is cut, as "corp", or contracted, as "ltd".
        let contracted = 3 * short.len() <= 2 * long.len()
            && !short.chars().skip(1).any(|letter| "aeiou".contains(letter))
            && short.chars().all(|letter| letters.any(|other| other == letter));
        if long.starts_with(short) || contracted {
            score = if short.chars().nth(1).is_none() { INITIAL } else { ABBREVIATION };
        }
    }
    let changed = (about_a.signature ^ about_b.signature).count_ones() as usize;
    if changed > 2 * allowed_edits(long.len() + 2) {
        return score;
    }
    let length = a.chars().count().max(b.chars().count());
    if length < 3 {
        return score;
    }
    match edits(a, b, allowed_edits(length + 2)) {
        Some(count) if count > allowed_edits(length) => score.max(SIMILAR),
        Some(count) => score.max(1.0 - count as f64 / (length + 1) as f64),
        None => score,
    }
}

fn allowed_edits(length: usize) -> usize {
    (length + 1) / 4
}

/// Another digit makes another number. Only zeros that say nothing, and affixes, may differ.
fn number_score(short: &str, long: &str) -> f64 {
    fn bare(word: &str) -> &str {
        let word = word.trim_start_matches('0');
        if word.contains('.') { word.trim_end_matches('0').trim_end_matches('.') } else { word }
    }
    if bare(short) == bare(long) {
        return 0.95;
    }
    let extends_digits = |inner: Option<char>, outer: Option<char>| {
        inner.is_some_and(|symbol| symbol.is_ascii_digit())
            && outer.is_some_and(|symbol| !symbol.is_alphabetic())
    };
    let affixed = long.match_indices(short).any(|(at, _)| {
        !extends_digits(short.chars().next(), long[..at].chars().next_back())
            && !extends_digits(short.chars().next_back(), long[at + short.len()..].chars().next())
    });
    let digits = |word| str::bytes(word).filter(|byte| !byte.is_ascii_alphabetic());
    let is_long = short.len() > 4 && short.bytes().any(|byte| byte.is_ascii_alphabetic());
    match affixed {
        true => ABBREVIATION,
        false if is_long && digits(short).eq(digits(long)) && one_slip(short, long) => INITIAL,
        false => 0.0,
    }
}

/// What is left of two texts without their common start and end.
fn cores<'a>(a: &'a str, b: &'a str) -> (&'a str, &'a str) {
    let length = |(x, y): (char, char)| (x == y).then(|| x.len_utf8());
    let start: usize = a.chars().zip(b.chars()).map_while(length).sum();
    let (a, b) = (&a[start..], &b[start..]);
    let end: usize = a.chars().rev().zip(b.chars().rev()).map_while(length).sum();
    (&a[..a.len() - end], &b[..b.len() - end])
}

/// Whether one character is added, dropped or replaced, or two neighbours change places.
pub(super) fn one_slip(a: &str, b: &str) -> bool {
    let (a, b) = cores(a, b);
    let longest = a.chars().take(3).count().max(b.chars().take(3).count());
    longest == 1 || longest == 2 && a.chars().eq(b.chars().rev())
}

/// The optimal string alignment distance, if it is at most `most`.
fn edits(a: &str, b: &str, most: usize) -> Option<usize> {
    if most <= 1 {
        return (most == 1 && one_slip(a, b)).then_some(1);
    }
    let letters = |text: &str| {
        let mut letters = ['\0'; MAX_LETTERS];
        let count = text.chars().zip(&mut letters).map(|(symbol, slot)| *slot = symbol).count();
        (count < MAX_LETTERS).then_some((letters, count))
    };
    let (a, b) = cores(a, b);
    let ((a, rows), (b, columns)) = (letters(a)?, letters(b)?);
    if rows.abs_diff(columns) > most {
        return None;
    }
    let mut last: [u8; MAX_LETTERS] = std::array::from_fn(|j| j as u8);
    let mut before = last;
    for i in 0..rows {
        let mut now = [i as u8 + 1; MAX_LETTERS];
        for j in 0..columns {
            now[j + 1] = (last[j] + u8::from(a[i] != b[j])).min(last[j + 1].min(now[j]) + 1);
            if i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j] {
                now[j + 1] = now[j + 1].min(before[j - 1] + 1);
            }
        }
        (before, last) = (last, now);
    }
    Some(usize::from(last[columns])).filter(|&count| count <= most)
}

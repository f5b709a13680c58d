//! The terms of a cell, and how rare each is.

use foldhash::HashMap;

use super::table::{Cells, Kind};
use super::words::{has_digit, words};
use crate::{Error, Job, Result, memory};

/// Terms fall into classes, each with a cosine of its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    /// A trigram of a word, or a range of amounts or days.
    Part,
    Word,
    /// A word with a digit, such as a model's name or a house number.
    Digits,
    /// A coarse value of each of two cells: a blocking key.
    Pair,
}

pub const CLASSES: usize = 4;

/// A rarity of 1 as an integer weight. Integer sums do not depend on the order of their terms.
const UNIT: f64 = 1024.0;
/// The widths of the ranges that near values share: in the logarithm of an amount, and in days.
const AMOUNT_RANGES: [f64; 3] = [0.04, 0.16, 0.64];
const DAY_RANGES: [f64; 3] = [4.0, 12.0, 40.0];
/// The widths of the ranges in pairs, and the most columns of a table that needs pairs.
const PAIRED_AMOUNTS: f64 = 0.3;
const PAIRED_DAYS: f64 = 30.0;
const MAX_PAIRED_COLUMNS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Term<'a> {
    /// Three characters or, with the top bit set, a range.
    Part(u64),
    Word(&'a str),
    Pair(u128),
}

impl Term<'_> {
    pub fn class(self) -> Class {
        match self {
            Self::Part(_) => Class::Part,
            Self::Word(word) if has_digit(word) => Class::Digits,
            Self::Word(_) => Class::Word,
            Self::Pair(_) => Class::Pair,
        }
    }
}

/// Puts the distinct terms of text `index` in `terms`.
pub(super) fn terms_of<'a>(
    cells: &'a Cells,
    index: usize,
    terms: &mut Vec<Term<'a>>,
) -> Result<()> {
    let (text, value) = (cells.text(index), cells.values[index]);
    terms.clear();
    memory::reserve(terms, 2 * text.len() + 2 * DAY_RANGES.len())?;
    match cells.kinds[index] {
        Kind::Number if value.is_finite() => {
            terms.push(Term::Word(text));
            terms.extend(amount_ranges(value, &AMOUNT_RANGES).map(Term::Part));
        }
        Kind::Date if value.is_finite() => {
            terms.push(Term::Word(text));
            terms.extend(ranges(2, value, &DAY_RANGES).map(Term::Part));
            // A slip in the year leaves the month and the day.
            terms.extend(text.get(4..10).map(Term::Word));
        }
        _ => {
            for (_, word) in words(text) {
                terms.push(Term::Word(word));
                let mut window = u64::from(' ');
                for (position, symbol) in word.chars().chain([' ']).enumerate() {
                    window = (window << 21 | u64::from(symbol)) & (u64::MAX >> 1);
                    terms.extend((position > 0).then_some(Term::Part(window)));
                }
            }
            terms.sort_unstable();
            terms.dedup();
        }
    }
    Ok(())
}

/// Two ranges of each width, half a width apart, so that near values share at least one.
fn ranges(family: u64, position: f64, widths: &[f64]) -> impl Iterator<Item = u64> {
    (0..2 * widths.len()).map(move |grid| {
        let range = (position / widths[grid / 2] + 0.5 * (grid % 2) as f64).floor() as i32;
        1 << 63 | family << 40 | (grid as u64) << 32 | u64::from(range as u32)
    })
}

fn amount_ranges(amount: f64, widths: &[f64]) -> impl Iterator<Item = u64> {
    ranges(u64::from(amount < 0.0), libm::log(amount.abs().max(f64::MIN_POSITIVE)), widths)
}

/// Each range of an amount or date of a row, joined with each other one and with a text's initials.
///
/// In a narrow table of payments, every range and every initial is common. Only two together are
/// rare enough to search by.
pub(super) fn pairs_of(cells: &Cells, row: usize) -> Vec<Term<'static>> {
    let (row, mut coarse) = (cells.row(row), Vec::new());
    let has_value = |&text: &u32| cells.values[text as usize].is_finite();
    if row.len() > MAX_PAIRED_COLUMNS || !row.iter().any(has_value) {
        return Vec::new();
    }
    for (column, &text) in row.iter().enumerate().filter(|(_, text)| **text > 0) {
        let value = cells.values[text as usize];
        let mut add = |key: u64| coarse.push((column, key | (column as u64) << 48));
        match cells.kinds[text as usize] {
            Kind::Number if has_value(&text) => {
                amount_ranges(value, &[PAIRED_AMOUNTS]).for_each(add)
            }
            Kind::Date if has_value(&text) => ranges(2, value, &[PAIRED_DAYS]).for_each(add),
            Kind::Text => {
                let initials = words(cells.text(text as usize)).filter_map(|w| w.1.chars().next());
                add(initials.take(2).fold(0, |key, initial| key << 21 | u64::from(initial)));
            }
            _ => {}
        }
    }
    let both = coarse.iter().flat_map(|a| coarse.iter().map(move |b| (a, b)));
    both.filter(|(a, b)| a.0 < b.0 && (a.1 | b.1) >> 63 == 1)
        .map(|(a, b)| Term::Pair(u128::from(a.1) << 64 | u128::from(b.1)))
        .collect()
}

#[derive(Default)]
pub(super) struct Vocabulary {
    parts: HashMap<u64, u32>,
    words: HashMap<Box<str>, u32>,
    pairs: HashMap<u128, u32>,
    /// How many cells have each term.
    counts: Vec<u32>,
    weights: Vec<u32>,
    pub classes: Vec<Class>,
    rows: usize,
    /// The weight of a term that only one cell has, or none.
    rarest: u32,
}

impl Vocabulary {
    pub fn fit(cells: &Cells, job: &Job) -> Result<Self> {
        let mut found = Self { rows: cells.rows(), ..Self::default() };
        let mut terms = Vec::new();
        job.begin("counting terms", cells.kinds.len() as u64);
        for (index, uses) in cells.uses()?.into_iter().enumerate() {
            terms_of(cells, index, &mut terms)?;
            terms.iter().try_for_each(|&term| found.count(term, uses))?;
            job.advance(1)?;
        }
        for row in 0..cells.rows() {
            pairs_of(cells, row).into_iter().try_for_each(|term| found.count(term, 1))?;
            job.check()?;
        }
        let weight = |&count: &u32| {
            (libm::log1p(cells.rows() as f64 / f64::from(count.max(1))) * UNIT).ceil() as u32
        };
        found.rarest = weight(&1).max(1);
        found.weights = memory::collect(found.counts.iter().map(weight))?;
        Ok(found)
    }

    fn count(&mut self, term: Term, uses: u32) -> Result<()> {
        let number = self.number(term).map_or_else(|| self.add(term), Ok)? as usize;
        self.counts[number] = self.counts[number].saturating_add(uses);
        Ok(())
    }

    fn add(&mut self, term: Term) -> Result<u32> {
        let bytes = self.counts.len() * size_of::<(Box<str>, u32)>();
        let full = || Error::OutOfMemory { bytes };
        // More terms than this would not fit in memory either.
        let number = u32::try_from(self.counts.len()).map_err(|_| full())?;
        match term {
            Term::Part(key) => {
                self.parts.try_reserve(1).map_err(|_| full())?;
                self.parts.insert(key, number)
            }
            Term::Pair(key) => {
                self.pairs.try_reserve(1).map_err(|_| full())?;
                self.pairs.insert(key, number)
            }
            Term::Word(word) => {
                if self.words.len().is_multiple_of(1 << 14) {
                    memory::ensure_margin()?;
                }
                self.words.try_reserve(1).map_err(|_| full())?;
                self.words.insert(word.into(), number)
            }
        };
        memory::push(&mut self.classes, term.class())?;
        memory::push(&mut self.counts, 0)?;
        Ok(number)
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    pub fn number(&self, term: Term) -> Option<u32> {
        match term {
            Term::Part(key) => self.parts.get(&key).copied(),
            Term::Word(word) => self.words.get(word).copied(),
            Term::Pair(key) => self.pairs.get(&key).copied(),
        }
    }

    /// log(1 + N/n) for a term that n cells of N rows have.
    pub fn weight(&self, number: Option<u32>) -> u32 {
        number.map_or(self.rarest, |number| self.weights[number as usize])
    }

    /// Whether so many rows have the term that it names a class of them, as "ltd" does.
    pub fn is_common(&self, number: Option<u32>) -> bool {
        number.is_some_and(|number| self.counts[number as usize] as usize > 5 + self.rows / 6)
    }
}

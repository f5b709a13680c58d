//! Strings in codes that rows and columns share.

use crate::sparse::GRAIN;
use crate::symbols::{ABSENT, Alphabet, Code, Corpus, Unit};
use crate::{Job, Result, Strings, memory, message, with_codes};

/// What a lane holds past the end of its string.
pub const PADDING: u32 = u32::MAX;

/// A symbol that is not a base or a residue. It keeps its place and matches nothing.
pub const BREAK: u32 = u32::MAX - 1;

/// The code to look for in a column: that of `symbol`, or for a break one that no column has.
#[inline(always)]
pub fn sought(symbol: u32) -> u32 {
    symbol.min(BREAK - 1)
}

pub struct Sequences {
    codes: Vec<u32>,
    offsets: Vec<usize>,
    /// Every code but [`BREAK`] is below this.
    pub symbols: u32,
    /// [`BREAK`], unless a table of scores has a code for it.
    unknown: u32,
    /// Whether a value adds that of the reverse complement.
    pub both_strands: bool,
}

/// How many symbols a string must have, and whether they must stand together.
#[derive(Clone, Copy)]
pub struct Need {
    pub symbols: usize,
    pub in_a_row: bool,
}

/// What each code of `own` becomes: that of `columns`, or a new one for a symbol that they lack.
pub fn united_codes(
    own: &Alphabet,
    columns: Option<&Alphabet>,
    strings: &Strings,
) -> Result<Vec<u32>> {
    let mut codes = match columns {
        Some(columns) => own.codes_in(columns, strings)?,
        None => memory::collect(0..own.len() as u32)?,
    };
    let absent = codes.iter_mut().filter(|code| **code == ABSENT);
    absent.zip(columns.map_or(0, Alphabet::symbols)..).for_each(|(code, new)| *code = new);
    if let Some(code) = own.break_code() {
        codes[code as usize] = BREAK;
    }
    Ok(codes)
}

impl Sequences {
    /// `corpus` with each code looked up in `table`.
    pub fn new(corpus: &Corpus, table: &[u32], unit: Unit, job: &Job) -> Result<Self> {
        fn recode<C: Code>(old: &[C], table: &[u32], job: &Job) -> Result<Vec<u32>> {
            let mut codes = memory::with_capacity(old.len())?;
            for old in old.chunks(4 * GRAIN) {
                codes.extend(old.iter().map(|&code| table[code.into() as usize]));
                job.check()?;
            }
            Ok(codes)
        }
        Ok(Self {
            codes: with_codes!(&corpus.codes, codes => recode(codes, table, job))?,
            offsets: memory::collect(corpus.offsets.iter().copied())?,
            symbols: table.iter().filter(|&&code| code != BREAK).max().map_or(0, |last| last + 1),
            unknown: corpus.alphabet.break_code().map_or(BREAK, |code| table[code as usize]),
            both_strands: unit == Unit::DnaCanonical && matches!(corpus.alphabet, Alphabet::Dna),
        })
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn get(&self, string: usize) -> &[u32] {
        &self.codes[self.offsets[string]..self.offsets[string + 1]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        (0..self.len()).map(|string| self.get(string))
    }

    pub fn longest(&self) -> usize {
        self.iter().map(<[u32]>::len).max().unwrap_or(0)
    }

    /// A string with too few symbols has defined values, but they say nothing about it.
    pub fn warn_of_short(&self, need: Need, strings: &Strings, unit: Unit, job: &Job) {
        let length = |string: usize| {
            let stretches = self.get(string).split(|&code| code == self.unknown).map(<[u32]>::len);
            if need.in_a_row { stretches.max().unwrap_or(0) } else { stretches.sum() }
        };
        let mut short = (0..self.len()).filter(|&string| length(string) < need.symbols);
        let Some(first) = short.next() else { return };
        let others = match short.count() {
            0 => String::new(),
            1 => " One more string is too short.".into(),
            count => format!(" {count} more strings are too short."),
        };
        let symbols = unit.plural(strings.kind());
        let symbols = if need.in_a_row { symbols } else { symbols.trim_end_matches(" in a row") };
        job.warn(message![
            strings.label(first),
            format!(
                " has length {} (in {symbols}) and this kernel needs {}, ",
                length(first),
                need.symbols
            ),
            format!("so it has no n-grams and its values are no evidence of likeness.{others} "),
            if need.symbols > 1 { "Lower n" } else { "Check the unit" },
            ", or leave such strings out."
        ]);
    }
}

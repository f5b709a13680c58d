use serde::{Deserialize, Serialize};

use super::{DNA_BREAK, PROTEIN_BREAK, RESIDUES};
use crate::strings::token_integer;
use crate::{Error, Result, Strings, memory, message};

/// The code or id of something that the other side does not have.
pub const ABSENT: u32 = u32::MAX;

/// The distinct symbols of a corpus, in ascending order.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Alphabet {
    /// Code points of text.
    Chars(Vec<u32>),
    /// Bytes of UTF-8 text (`of_text`) or of byte strings.
    Bytes { values: Vec<u32>, of_text: bool },
    /// A, C, G, T and the break.
    Dna,
    /// Words of text and tokens (`of_text`), or words of byte strings. Integers sort last.
    Words { values: Vec<Box<[u8]>>, of_text: bool },
    /// The 20 standard residues and the break. New variants go last: stored models hold the index.
    Protein,
}

/// What a code stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Symbol<'a> {
    Char(u32),
    Byte(u8),
    /// UTF-8, perhaps with lone surrogates.
    Word(&'a [u8]),
    ByteWord(&'a [u8]),
    Integer(i128),
}

impl Alphabet {
    pub fn len(&self) -> usize {
        match self {
            Self::Chars(values) | Self::Bytes { values, .. } => values.len(),
            Self::Dna => 5,
            Self::Protein => RESIDUES.len(),
            Self::Words { values, .. } => values.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The code, always the last, of whatever is not a base or a residue.
    pub fn break_code(&self) -> Option<u32> {
        match self {
            Self::Dna => Some(DNA_BREAK),
            Self::Protein => Some(PROTEIN_BREAK),
            _ => None,
        }
    }

    /// The number of codes that are not the break.
    pub fn symbols(&self) -> u32 {
        self.break_code().unwrap_or(self.len() as u32)
    }

    pub fn symbol(&self, code: u32) -> Symbol<'_> {
        let code = code as usize;
        match self {
            Self::Chars(values) => Symbol::Char(values[code]),
            Self::Bytes { values, .. } => Symbol::Byte(values[code] as u8),
            Self::Dna => Symbol::Char(b"ACGTN"[code].into()),
            Self::Protein => Symbol::Char(RESIDUES[code].into()),
            Self::Words { values, of_text: false } => Symbol::ByteWord(&values[code]),
            Self::Words { values, .. } => {
                token_integer(&values[code]).map_or(Symbol::Word(&values[code]), Symbol::Integer)
            }
        }
    }

    /// For each code of this alphabet, which is that of `rows`, the code in `columns` or [`ABSENT`].
    ///
    /// # Errors
    /// [`Error::Mismatch`] if the alphabets are of different kinds.
    pub fn codes_in(&self, columns: &Self, rows: &Strings) -> Result<Vec<u32>> {
        let mut codes = self.places_in(columns, rows)?;
        codes
            .iter_mut()
            .for_each(|place| *place = if *place % 2 == 1 { *place / 2 } else { ABSENT });
        Ok(codes)
    }

    /// Like [`codes_in`](Self::codes_in), but keeps the order of absent symbols too.
    ///
    /// The place of a symbol is `2 * code + 1`, or `2 * code` if it would come just before `code`.
    pub fn places_in(&self, columns: &Self, rows: &Strings) -> Result<Vec<u32>> {
        fn search<T: Ord>(own: &[T], other: &[T]) -> Result<Vec<u32>> {
            memory::collect(own.iter().map(|value| place_among(other, value)))
        }
        match (self, columns) {
            _ if rows.is_empty() => Ok(vec![0; self.len()]),
            (Self::Dna, Self::Dna) | (Self::Protein, Self::Protein) => {
                Ok((0..self.len() as u32).map(|code| 2 * code + 1).collect())
            }
            (Self::Chars(own), Self::Chars(other)) => search(own, other),
            (
                Self::Bytes { values: own, of_text: a },
                Self::Bytes { values: other, of_text: b },
            ) if a == b => search(own, other),
            (
                Self::Words { values: own, of_text: a },
                Self::Words { values: other, of_text: b },
            ) if a == b => search(own, other),
            _ => Err(Error::Mismatch(message![
                rows.label(0),
                format!(
                    " is {}, but the columns are {}. ",
                    rows.kind().name(),
                    columns.description()
                ),
                "Convert one side to the other's type."
            ])),
        }
    }

    fn description(&self) -> &'static str {
        match self {
            Self::Chars(_) | Self::Bytes { of_text: true, .. } => "str",
            Self::Bytes { .. } | Self::Words { of_text: false, .. } => "bytes",
            Self::Dna => "DNA",
            Self::Protein => "proteins",
            Self::Words { .. } => "words or token lists",
        }
    }
}

/// The place of `value` among sorted values, as [`Alphabet::places_in`] defines it.
#[inline]
pub(crate) fn place_among<T: Ord>(values: &[T], value: &T) -> u32 {
    values.binary_search(value).map_or_else(|next| 2 * next, |found| 2 * found + 1) as u32
}

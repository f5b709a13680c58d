//! Strings as sequences of small integers.
//!
//! A symbol's code is its rank in the alphabet of its corpus, so codes have no gaps and sort as the
//! symbols do. Codes of two corpora are related by [`Alphabet::codes_in`].

mod alphabet;
mod scalars;
mod strands;
mod words;

pub(crate) use alphabet::place_among;
pub use alphabet::{ABSENT, Alphabet, Symbol};
pub(crate) use scalars::decode_char;
pub(crate) use strands::{complement, other_strand, reverse_complement, strand_order};

use std::ops::Range;

use crate::{Error, Job, Kind, Result, Strings, memory, message, split_evenly};

/// The code of everything in a DNA string that is not a base. A, C, G and T are 0 to 3.
pub const DNA_BREAK: u32 = 4;

/// The code of everything in a protein that is not a standard residue.
pub const PROTEIN_BREAK: u32 = 20;

/// The letter of each code of a protein.
pub const RESIDUES: &[u8; 21] = b"ACDEFGHIKLMNPQRSTVWYX";

/// What counts as one symbol. Saved models hold its position, so new units come last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Unit {
    Char,
    Byte,
    Word,
    Dna,
    /// DNA in which an n-gram and its reverse complement are one feature.
    DnaCanonical,
    Protein,
}

impl Unit {
    pub fn is_dna(self) -> bool {
        matches!(self, Self::Dna | Self::DnaCanonical)
    }

    /// The alphabet, if it does not depend on the strings.
    pub fn fixed_alphabet(self) -> Option<Alphabet> {
        match self {
            Self::Dna | Self::DnaCanonical => Some(Alphabet::Dna),
            Self::Protein => Some(Alphabet::Protein),
            Self::Char | Self::Byte | Self::Word => None,
        }
    }

    /// What a message calls the symbols of an n-gram.
    pub fn plural(self, kind: Kind) -> &'static str {
        match (kind, self) {
            (Kind::Tokens, _) => "tokens",
            (_, Self::Word) => "words",
            (_, Self::Dna | Self::DnaCanonical) => "bases in a row",
            (_, Self::Protein) => "residues in a row",
            (Kind::Bytes, _) | (_, Self::Byte) => "bytes",
            _ => "characters",
        }
    }
}

impl std::str::FromStr for Unit {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "char" => Ok(Self::Char),
            "byte" => Ok(Self::Byte),
            "word" => Ok(Self::Word),
            "dna" => Ok(Self::Dna),
            "dna-canonical" => Ok(Self::DnaCanonical),
            "protein" => Ok(Self::Protein),
            _ => Err(Error::Invalid(message![format!("unit={name:?} is not a unit")])),
        }
    }
}

/// An integer type that holds codes.
pub trait Code: bytemuck::Pod + Ord + Into<u32> + Send + Sync {
    fn narrow(code: u32) -> Self;
}

impl Code for u8 {
    #[inline(always)]
    fn narrow(code: u32) -> Self {
        code as u8
    }
}

impl Code for u32 {
    #[inline(always)]
    fn narrow(code: u32) -> Self {
        code
    }
}

/// The codes of all strings, one after another: a byte each if the alphabet has at most 256 symbols.
#[derive(Debug, Clone)]
pub enum Codes {
    Narrow(Vec<u8>),
    Wide(Vec<u32>),
}

/// Evaluates an expression with `$slice` bound to the codes, whichever their type.
#[macro_export]
macro_rules! with_codes {
    ($codes:expr, $slice:ident => $body:expr) => {
        match $codes {
            $crate::symbols::Codes::Narrow($slice) => $body,
            $crate::symbols::Codes::Wide($slice) => $body,
        }
    };
}

/// Strings over one alphabet.
#[derive(Debug, Clone)]
pub struct Corpus {
    pub alphabet: Alphabet,
    pub codes: Codes,
    /// String `i` is `codes[offsets[i]..offsets[i + 1]]`.
    pub offsets: Vec<usize>,
}

impl Corpus {
    /// Reads `strings` in the given unit. Token sequences are taken as they are, whatever the unit.
    ///
    /// ```
    /// use gramian_core::{Job, Strings, symbols::{Corpus, Unit}};
    /// let corpus = Corpus::new(&Strings::from_texts(["bab", "é"])?, Unit::Char, &Job::default())?;
    /// assert_eq!((corpus.string(0)?, corpus.string(1)?), (vec![1, 0, 1], vec![2]));
    /// # Ok::<(), gramian_core::Error>(())
    /// ```
    pub fn new(strings: &Strings, unit: Unit, job: &Job) -> Result<Self> {
        let runs = |each: usize| split_evenly(strings.offsets(), each * job.threads(), 1 << 17);
        job.begin("symbols", 2 * strings.offsets()[strings.len()] as u64);
        if strings.kind() == Kind::Tokens || unit == Unit::Word {
            // Each run has a table of its words, to be merged with the others.
            words::read(strings, &runs(1), job)
        } else {
            scalars::read(strings, unit, &runs(4), job)
        }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of symbols in all strings together.
    pub fn total(&self) -> usize {
        self.offsets[self.len()]
    }

    pub fn range(&self, string: usize) -> Range<usize> {
        self.offsets[string]..self.offsets[string + 1]
    }

    pub fn longest(&self) -> usize {
        self.offsets.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0)
    }

    /// A copy of one string's codes.
    pub fn string(&self, string: usize) -> Result<Vec<u32>> {
        with_codes!(&self.codes, codes => widened(&codes[self.range(string)]))
    }
}

fn widened<C: Code>(codes: &[C]) -> Result<Vec<u32>> {
    memory::collect(codes.iter().map(|&code| code.into()))
}

/// Running totals of `lengths`, starting at 0.
pub(crate) fn offsets_of(lengths: impl IntoIterator<Item = usize>) -> Result<Vec<usize>> {
    let lengths = lengths.into_iter();
    let mut offsets = memory::with_capacity(lengths.size_hint().0 + 1)?;
    let mut total = 0;
    offsets.push(0);
    for length in lengths {
        total += length;
        memory::push(&mut offsets, total)?;
    }
    Ok(offsets)
}

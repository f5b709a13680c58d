//! The caller's strings, copied into one buffer.

use std::ops::Range;

use crate::{Error, Part, Result, memory, message};

/// The longest string, in bytes of UTF-8 or in tokens. Counts and positions fit 32 bits.
pub const MAX_LENGTH: usize = 2_000_000_000;
/// The most strings in one argument.
pub const MAX_STRINGS: usize = 2_000_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// UTF-8, in which lone surrogates are allowed.
    Text,
    Bytes,
    /// Sequences of words and integers.
    Tokens,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "a str",
            Self::Bytes => "bytes",
            Self::Tokens => "a list of tokens",
        }
    }
}

/// Strings of one kind, with the name by which errors refer to them.
#[derive(Debug, Clone)]
pub struct Strings {
    kind: Kind,
    naming: Naming,
    bytes: Vec<u8>,
    offsets: Vec<usize>,
}

#[derive(Debug, Clone, Copy)]
enum Naming {
    List { name: &'static str, first: usize },
    Arguments(&'static [&'static str]),
}

// A token is stored with a terminator, and an integer as a tag and 32 hexadecimal digits that sort
// as the numbers do. Neither byte occurs in UTF-8.
pub(crate) const TOKEN_END: u8 = 0xFF;
pub(crate) const INTEGER_TAG: u8 = 0xFE;

impl Strings {
    /// An empty list, whose items errors will call `name[0]`, `name[1]` and so on.
    pub fn new(kind: Kind, name: &'static str) -> Self {
        let mut offsets = Vec::with_capacity(4);
        offsets.push(0);
        Self { kind, naming: Naming::List { name, first: 0 }, bytes: Vec::new(), offsets }
    }

    /// An empty list whose items are separate arguments, each with its own name.
    pub fn arguments(kind: Kind, names: &'static [&'static str]) -> Self {
        Self { naming: Naming::Arguments(names), ..Self::new(kind, "") }
    }

    pub fn from_texts<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> Result<Self> {
        let mut strings = Self::new(Kind::Text, "X");
        texts.into_iter().try_for_each(|text| strings.push(text.as_ref().as_bytes()))?;
        Ok(strings)
    }

    pub fn from_bytes<S: AsRef<[u8]>>(items: impl IntoIterator<Item = S>) -> Result<Self> {
        let mut strings = Self::new(Kind::Bytes, "X");
        items.into_iter().try_for_each(|item| strings.push(item.as_ref()))?;
        Ok(strings)
    }

    pub fn reserve(&mut self, strings: usize, bytes: usize) -> Result<()> {
        memory::reserve(&mut self.offsets, strings)?;
        memory::reserve(&mut self.bytes, bytes)
    }

    /// Adds a whole string of text or bytes.
    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.check_next_length(bytes.len())?;
        self.append(bytes)?;
        self.end_string()
    }

    /// Adds a word to the token sequence under way.
    pub fn push_word(&mut self, word: &[u8]) -> Result<()> {
        self.append(word)?;
        self.append(&[TOKEN_END])
    }

    /// Adds an integer to the token sequence under way.
    pub fn push_integer(&mut self, integer: i128) -> Result<()> {
        let unsigned = (integer ^ i128::MIN) as u128;
        let mut token = [INTEGER_TAG; 33];
        for (place, digit) in token[1..].iter_mut().rev().enumerate() {
            *digit = (unsigned >> (4 * place)) as u8 & 0xF;
        }
        self.push_word(&token)
    }

    pub fn end_string(&mut self) -> Result<()> {
        if self.len() == MAX_STRINGS {
            return Err(Error::Invalid(message![
                self.name(),
                format!(
                    " has more than {MAX_STRINGS} strings, which is the limit. Work in blocks."
                )
            ]));
        }
        memory::push(&mut self.offsets, self.bytes.len())
    }

    /// Fails if the next string, of at least this length, would be past the limit.
    pub fn check_next_length(&self, length: usize) -> Result<()> {
        if length <= MAX_LENGTH {
            return Ok(());
        }
        Err(Error::Invalid(message![
            self.label(self.len()),
            format!(" has length {length}, past the limit of {MAX_LENGTH}. "),
            "Split it into shorter strings."
        ]))
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        memory::reserve(&mut self.bytes, bytes.len())?;
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// A copy of some strings, which keep their positions in errors.
    pub fn slice(&self, range: Range<usize>) -> Result<Self> {
        let start = self.offsets[range.start];
        let naming = match self.naming {
            Naming::List { name, first } => Naming::List { name, first: first + range.start },
            Naming::Arguments(names) => Naming::Arguments(&names[range.start..]),
        };
        let bytes = memory::collect(self.span(range.clone()).iter().copied())?;
        let offsets = self.offsets[range.start..=range.end].iter().map(|offset| offset - start);
        Ok(Self { kind: self.kind, naming, bytes, offsets: memory::collect(offsets)? })
    }

    /// Makes errors count positions from `first`, for strings that are a block of a longer list.
    pub fn starting_at(mut self, first: usize) -> Self {
        if let Naming::List { name, .. } = self.naming {
            self.naming = Naming::List { name, first };
        }
        self
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The stored bytes of string `index`.
    pub fn get(&self, index: usize) -> &[u8] {
        self.span(index..index + 1)
    }

    pub(crate) fn span(&self, range: Range<usize>) -> &[u8] {
        &self.bytes[self.offsets[range.start]..self.offsets[range.end]]
    }

    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The argument's name, such as `X`.
    pub fn name(&self) -> &'static str {
        match self.naming {
            Naming::List { name, .. } => name,
            Naming::Arguments(names) => names[0],
        }
    }

    /// What to call one string in a message, such as `X[12]`.
    pub fn label(&self, index: usize) -> Part {
        match self.naming {
            Naming::List { name, first } => Part::Item(name, first + index),
            Naming::Arguments(names) => names[index].into(),
        }
    }
}

/// The integer that a stored token stands for, if it is not a word.
pub(crate) fn token_integer(token: &[u8]) -> Option<i128> {
    let digits = token.strip_prefix(&[INTEGER_TAG])?;
    Some(digits.iter().fold(0u128, |sum, &digit| sum << 4 | u128::from(digit)) as i128 ^ i128::MIN)
}

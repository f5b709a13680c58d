//! Divergences from the sizes that a general compressor gives.

mod choice;
mod deflate;
mod huffman;
mod libraries;
mod ncd;
mod sizes;
mod zipping;

pub use choice::Choice;
pub use ncd::Ncd;
pub use sizes::Compressor;
pub use zipping::Zipping;

use std::sync::OnceLock;

use super::input::cached;
use crate::symbols::Unit;
use crate::{Job, Result, Strings};
use sizes::{Alone, Texts};

/// Strings, each compressed alone when that is first needed.
struct Compressed {
    choice: Choice,
    unit: Unit,
    texts: Texts,
    alone: OnceLock<Vec<Alone>>,
}

impl Compressed {
    /// `span` gives the most bytes that are compressed at once, if the longest string has so many.
    fn new(
        strings: &Strings,
        choice: &Choice,
        unit: Unit,
        span: impl Fn(usize) -> usize,
        job: &Job,
    ) -> Result<Self> {
        let texts = Texts::new(strings, unit, job)?;
        let choice = choice.settled(span(texts.longest().1));
        Ok(Self { choice, unit, texts, alone: OnceLock::new() })
    }

    fn compressor(&self) -> &Compressor {
        self.choice.compressor()
    }

    /// Reads new rows for these columns.
    fn rows(&self, rows: Option<&Strings>, job: &Job) -> Result<Option<Self>> {
        let Some(strings) = rows else { return Ok(None) };
        let rows = Self::new(strings, &self.choice, self.unit, |bytes| bytes, job)?;
        if self.texts.len() > 0 {
            rows.texts.alphabet.places_in(&self.texts.alphabet, strings)?;
        }
        Ok(Some(rows))
    }

    fn alone(&self, job: &Job) -> Result<&Vec<Alone>> {
        let texts = &self.texts;
        cached(&self.alone, || {
            texts.each(self.compressor(), job, |sizer, string| sizer.alone(texts.get(string), job))
        })
    }
}

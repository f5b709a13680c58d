//! Strings as bytes, and the compressed size of one followed by another.

use std::ops::Range;
use std::sync::Arc;

use super::deflate::{Deflate, Parse};
use super::libraries;
use crate::measures::compression::input::{in_order, read, runs};
use crate::symbols::{Alphabet, Code, Corpus, Symbol, Unit, offsets_of};
use crate::{Job, Result, Strings, memory, with_codes};

/// A shorter string is parsed again when it is needed, as its parse would outweigh it.
const WORTH_KEEPING: usize = 1 << 11;

pub type SizeFunction = dyn Fn(&[u8]) -> Result<f64> + Send + Sync;

#[derive(Clone)]
pub enum Compressor {
    Deflate,
    Zstd,
    Bzip2,
    Xz,
    /// The caller's, which only runs on the calling thread.
    Function(Arc<SizeFunction>),
}

impl Compressor {
    /// The compressed size of `bytes`, which are not empty, without headers and checksums.
    pub fn size(&self, bytes: &[u8], job: &Job) -> Result<f64> {
        Ok(Sizer::new(self).alone(bytes, job)?.size)
    }

    pub(super) fn is_serial(&self) -> bool {
        matches!(self, Self::Function(_))
    }
}

/// Strings as a compressor gets them.
pub struct Texts {
    bytes: Vec<u8>,
    pub offsets: Vec<usize>,
    pub alphabet: Alphabet,
}

impl Texts {
    /// Text is UTF-8, and words or tokens are joined by blanks.
    pub fn new(strings: &Strings, unit: Unit, job: &Job) -> Result<Self> {
        let corpus = read(strings, if unit == Unit::Char { Unit::Byte } else { unit }, job)?;
        with_codes!(&corpus.codes, codes => Self::spell(codes, &corpus, job))
    }

    fn spell<C: Code>(codes: &[C], corpus: &Corpus, job: &Job) -> Result<Self> {
        let alphabet = &corpus.alphabet;
        let spellings = (0..alphabet.len() as u32).map(|code| spelling(alphabet.symbol(code)));
        let spellings = memory::collect(spellings)?;
        let joined = matches!(alphabet, Alphabet::Words { .. });
        let (mut bytes, mut offsets) = (memory::with_capacity(codes.len())?, offsets_of([])?);
        for string in 0..corpus.len() {
            for (at, &code) in corpus.range(string).zip(&codes[corpus.range(string)]) {
                let spelling = &spellings[code.into() as usize];
                memory::reserve(&mut bytes, spelling.len() + usize::from(joined))?;
                match joined {
                    true => bytes.extend(spelling.iter().chain(b" ")),
                    false => bytes.push(spelling[0]),
                }
                if at % (1 << 20) == (1 << 20) - 1 {
                    job.check()?;
                }
            }
            bytes.truncate(bytes.len() - usize::from(joined));
            memory::push(&mut offsets, bytes.len())?;
        }
        Ok(Self { bytes, offsets, alphabet: alphabet.clone() })
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn get(&self, string: usize) -> &[u8] {
        &self.bytes[self.offsets[string]..self.offsets[string + 1]]
    }

    pub fn lengths(&self) -> impl Iterator<Item = usize> + Clone {
        self.offsets.windows(2).map(|ends| ends[1] - ends[0])
    }

    /// The longest string's position and length.
    pub fn longest(&self) -> (usize, usize) {
        self.lengths().enumerate().max_by_key(|&(_, length)| length).unwrap_or((0, 0))
    }

    /// A phase that runs `work` on each string, in parallel if the compressor allows.
    pub fn each<T: Send>(
        &self,
        compressor: &Compressor,
        job: &Job,
        work: impl Fn(&mut Sizer, usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        job.begin("compressing", self.bytes.len() as u64);
        let over = |sizer: &mut Sizer, run: Range<usize>| {
            let mut results = memory::with_capacity(run.len())?;
            for string in run.clone() {
                results.push(work(sizer, string)?);
                job.advance(self.get(string).len() as u64)?;
            }
            Ok((run.start, results))
        };
        if compressor.is_serial() {
            return Ok(over(&mut Sizer::new(compressor), 0..self.len())?.1);
        }
        in_order(job.map_with(
            runs(&self.offsets, 0..self.len(), job),
            || Sizer::new(compressor),
            over,
        )?)
    }
}

/// Bytes that UTF-8 never has keep apart tokens that would otherwise be spelled alike.
fn spelling(symbol: Symbol) -> Vec<u8> {
    match symbol {
        Symbol::Char(base) => vec![base as u8],
        Symbol::Byte(byte) => vec![byte],
        Symbol::Word([]) => vec![0xFD],
        Symbol::Word(word) | Symbol::ByteWord(word) => {
            word.iter().map(|&byte| if byte == b' ' { 0xFF } else { byte }).collect()
        }
        Symbol::Integer(integer) => [&[0xFE], integer.to_string().as_bytes()].concat(),
    }
}

/// What is known of a string compressed alone.
pub struct Alone {
    pub size: f64,
    parse: Option<Box<Parse>>,
}

/// One thread's compressor, with a prefix that it has read.
pub struct Sizer {
    compressor: Compressor,
    deflate: Deflate,
    parse: Option<Parse>,
    /// The prefix, for the compressors that have to start again each time.
    text: Vec<u8>,
    zstd: Option<zstd_safe::CCtx<'static>>,
}

impl Sizer {
    pub fn new(compressor: &Compressor) -> Self {
        let compressor = compressor.clone();
        Self { compressor, deflate: Deflate::default(), parse: None, text: Vec::new(), zstd: None }
    }

    /// Makes `text` the prefix, and compresses it.
    pub fn alone(&mut self, text: &[u8], job: &Job) -> Result<Alone> {
        self.start(text, &Alone { size: 0.0, parse: None }, job)?;
        let parse = self.parse.clone().filter(|_| text.len() >= WORTH_KEEPING).map(Box::new);
        Ok(Alone { size: self.size_with(&[], job)?, parse })
    }

    pub fn start(&mut self, prefix: &[u8], alone: &Alone, job: &Job) -> Result<()> {
        match (&self.compressor, &alone.parse) {
            (Compressor::Deflate, None) => self.parse = Some(self.deflate.start(prefix, job)?),
            (Compressor::Deflate, Some(parse)) => {
                self.deflate.resume(prefix, job)?;
                self.parse = Some(Parse::clone(parse));
            }
            _ => {
                self.text.clear();
                memory::reserve(&mut self.text, prefix.len())?;
                self.text.extend_from_slice(prefix);
            }
        }
        Ok(())
    }

    /// The size in bytes of the prefix followed by `suffix`.
    pub fn size_with(&mut self, suffix: &[u8], job: &Job) -> Result<f64> {
        if let Some(parse) = &self.parse {
            return Ok(self.deflate.size_with(parse, suffix, job)? as f64);
        }
        memory::reserve(&mut self.text, suffix.len())?;
        self.text.extend_from_slice(suffix);
        let size = match &self.compressor {
            Compressor::Deflate => unreachable!("a prefix has been parsed"),
            Compressor::Zstd => libraries::zstd(&mut self.zstd, &self.text, job)? as f64,
            Compressor::Bzip2 => libraries::bzip2(&self.text, job)? as f64,
            Compressor::Xz => libraries::xz(&self.text, job)? as f64,
            Compressor::Function(size) => job.check().and_then(|()| size(&self.text))?,
        };
        self.text.truncate(self.text.len() - suffix.len());
        Ok(size)
    }
}

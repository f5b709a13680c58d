//! A feature space: the n-grams of some training strings, numbered as the columns of a matrix.
//!
//! It can be built, stored and applied to new strings. An n-gram that [`Privacy`] rules out is in
//! no trie, and only counts in the norm of a string that has it.

mod lookup;
mod privacy;
mod reader;
mod trie;

pub use privacy::Privacy;
pub(crate) use reader::{Gram, Input, Reader, Slot};
pub(crate) use trie::{Node, Tally, Trie};

use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use self::lookup::Lookup;
use crate::symbols::{ABSENT, Alphabet, Codes, Corpus, Unit, reverse_complement};
use crate::{Error, Job, Result, Strings, memory, message};

/// The most symbols to learn from, so that positions and counts fit 31 bits.
pub const MAX_SYMBOLS: usize = 2_000_000_000;

/// The explicit feature map of one kernel. Saved models hold this, so its fields never change.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Family {
    pub unit: Unit,
    pub shapes: Vec<Shape>,
    pub coordinate: Coordinate,
    /// What an n-gram that is its own reverse complement counts for, on both strands.
    pub palindrome_weight: f64,
    pub normalize: bool,
    /// The factor of this kernel in a sum.
    pub weight: f64,
}

/// Where the symbols of a feature lie. Each prefix of a shape is a feature too, if it has a weight.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Shape {
    /// Ascending, from 0.
    pub offsets: Vec<u32>,
    pub weights: Vec<f64>,
}

/// What a count becomes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Coordinate {
    Count,
    Presence,
    /// A column of 1 for each occurrence, so that a dot product is the smaller count.
    Levels,
    /// The square root of the n-gram's share of its order.
    RootOfShare,
}

impl Coordinate {
    /// The value in each column of an n-gram, before its scale, and the number of columns.
    #[inline(always)]
    pub(crate) fn of(self, count: u32) -> (f32, u32) {
        match self {
            Self::Count => (count as f32, 1),
            Self::Presence => (1.0, 1),
            Self::Levels => (1.0, count),
            Self::RootOfShare => ((count as f32).sqrt(), 1),
        }
    }
}

impl Family {
    /// Contiguous n-grams of the orders `low..=high`, weighted by `decay^n`.
    pub fn contiguous(low: usize, high: usize, decay: f64, unit: Unit, of: Coordinate) -> Self {
        let weight = |n: usize| if n < low { 0.0 } else { libm::pow(decay, n as f64) };
        let (offsets, weights) = ((0..high as u32).collect(), (1..=high).map(weight).collect());
        Self::new(vec![Shape { offsets, weights }], unit, of, 1.0)
    }

    /// Two n-grams with a gap of up to `max_gap` symbols between them.
    pub fn gappy_pairs(n: u32, max_gap: u32, unit: Unit) -> Self {
        let shape = |gap| Shape {
            offsets: (0..n).chain(n + gap..2 * n + gap).collect(),
            weights: (1..=2 * n).map(|depth| f64::from(u8::from(depth == 2 * n))).collect(),
        };
        Self::new((0..=max_gap).map(shape).collect(), unit, Coordinate::Count, 2.0)
    }

    fn new(shapes: Vec<Shape>, unit: Unit, coordinate: Coordinate, palindrome_weight: f64) -> Self {
        Self { unit, shapes, coordinate, palindrome_weight, normalize: false, weight: 1.0 }
    }

    /// The number of pairs of a shape and a depth. Each string has a scale for each such slot.
    pub(crate) fn slots(&self) -> usize {
        self.shapes.iter().map(|shape| shape.offsets.len()).sum()
    }
}

/// The strings' symbols in one unit: one strand a string, or on both strands two.
pub(crate) struct Strands {
    pub corpus: Corpus,
    pub per_string: usize,
    /// The code that is in no n-gram.
    pub break_code: Option<u32>,
}

impl Strands {
    pub fn new(strings: &Strings, unit: Unit, job: &Job) -> Result<Self> {
        let mut corpus = Corpus::new(strings, unit, job)?;
        let break_code = corpus.alphabet.break_code();
        let (Unit::DnaCanonical, Alphabet::Dna, Codes::Narrow(bases)) =
            (unit, &corpus.alphabet, &corpus.codes)
        else {
            return Ok(Self { corpus, per_string: 1, break_code });
        };
        let mut both = memory::with_capacity(2 * bases.len())?;
        let mut offsets = memory::with_capacity(2 * corpus.len() + 1)?;
        offsets.push(0);
        for forward in (0..corpus.len()).map(|string| &bases[corpus.range(string)]) {
            both.extend_from_slice(forward);
            offsets.push(both.len());
            both.extend(
                reverse_complement(forward.iter().map(|&code| code.into())).map(|code| code as u8),
            );
            offsets.push(both.len());
        }
        (corpus.codes, corpus.offsets) = (Codes::Narrow(both), offsets);
        Ok(Self { corpus, per_string: 2, break_code })
    }
}

/// The n-grams of one family.
pub(crate) struct Part {
    pub family: Family,
    pub alphabet: Alphabet,
    /// One for each shape.
    pub tries: Vec<Trie>,
}

pub struct Space {
    pub(crate) parts: Vec<Part>,
    /// The number of training strings, of which copies count once.
    pub(crate) strings: usize,
    pub(crate) columns: usize,
    /// At the first column of each n-gram, how many it has. Empty if that is always one.
    pub(crate) levels: Vec<u32>,
    /// The number of slots in all parts.
    pub(crate) slots: usize,
    /// By the number of training strings that have an n-gram, for the usual numbers.
    idf: Vec<f32>,
    /// One for each trie of each part, made when the first string is read.
    lookups: OnceLock<Vec<Lookup>>,
}

/// Columns are ordered by class, most strings first, so that the busy ones lie together.
const EXACT_CLASSES: u32 = 1024;

/// Class 0 has the n-grams that would have no weight without one of their texts.
fn class_of(tally: Tally) -> usize {
    match tally.strings() {
        _ if tally.link & trie::FRAGILE != 0 => 0,
        strings @ ..=EXACT_CLASSES => strings as usize,
        strings => (EXACT_CLASSES + strings.ilog2()) as usize,
    }
}

/// For each class, the first column after it.
pub(crate) struct ColumnsByClass(Vec<usize>);

impl ColumnsByClass {
    /// The columns that a training string would find if it were new.
    pub fn solid(&self) -> usize {
        self.0[1]
    }

    /// The columns of as many whole classes as have at most `most` together.
    pub fn up_to(&self, most: usize) -> usize {
        self.0.iter().copied().find(|&end| end <= most).unwrap_or(0)
    }
}

impl Space {
    /// Collects the n-grams of `strings`, which it also returns as ready to be read.
    pub(crate) fn learn(
        families: Vec<Family>,
        strings: &Strings,
        privacy: Option<Privacy>,
        job: &Job,
    ) -> Result<(Self, ColumnsByClass, Input)> {
        let (mut parts, mut all_strands) = (Vec::new(), Vec::new());
        for family in families {
            let strands = Strands::new(strings, family.unit, job)?;
            if strands.corpus.total() > MAX_SYMBOLS {
                return Err(too_much("symbols"));
            }
            job.begin("collecting n-grams", (family.slots() * strands.corpus.total()) as u64);
            let trie = |shape: &Shape| Trie::new(&strands, &shape.offsets, privacy, job);
            let mut tries = family.shapes.iter().map(trie).collect::<Result<Vec<_>>>()?;
            let alphabet = in_use(&strands.corpus.alphabet, &mut tries)?;
            parts.push(Part { family, alphabet, tries });
            all_strands.push(strands);
        }
        let (by_class, levels) = number_columns(&mut parts, job)?;
        let texts = privacy.and_then(|p| p.texts.iter().max()).map(|&last| last as usize + 1);
        let space = Self::new(parts, texts.unwrap_or(strings.len()), by_class.0[0], levels)?;
        let input = Input::of_strands(all_strands, &space, strings, job)?;
        Ok((space, by_class, input))
    }

    pub(crate) fn new(
        parts: Vec<Part>,
        strings: usize,
        columns: usize,
        levels: Vec<u32>,
    ) -> Result<Self> {
        let idf = memory::collect((0..strings.min(1 << 14) + 1).map(|n| idf(n, strings)))?;
        let slots = parts.iter().map(|part| part.family.slots()).sum();
        Ok(Self { parts, strings, columns, levels, slots, idf, lookups: OnceLock::new() })
    }

    fn lookups(&self, job: &Job) -> Result<&[Lookup]> {
        if let Some(lookups) = self.lookups.get() {
            return Ok(lookups);
        }
        let tries = self.parts.iter().flat_map(|part| &part.tries);
        let made = tries.map(|trie| Lookup::new(trie, job)).collect::<Result<_>>()?;
        Ok(self.lookups.get_or_init(|| made))
    }

    #[inline(always)]
    pub(crate) fn idf(&self, tally: Tally) -> f32 {
        let having = tally.strings() as usize;
        self.idf.get(having).copied().unwrap_or_else(|| idf(having, self.strings))
    }

    /// The columns that a shared n-gram fills, of the `wanted` number.
    #[inline(always)]
    pub(crate) fn columns_of(&self, first: u32, wanted: u32) -> Range<u32> {
        first..first + if wanted > 1 { wanted.min(self.levels[first as usize]) } else { 1 }
    }
}

/// `alphabet` without the words that are in no trie. It renumbers the others there.
fn in_use(alphabet: &Alphabet, tries: &mut [Trie]) -> Result<Alphabet> {
    let Alphabet::Words { values, of_text } = alphabet else { return Ok(alphabet.clone()) };
    let (mut codes, mut kept) = (memory::filled(values.len(), ABSENT)?, Vec::new());
    for nodes in tries.iter_mut().flat_map(Trie::depths_mut) {
        for node in nodes {
            codes.get_mut(node.symbol as usize).into_iter().for_each(|code| *code = 0);
        }
    }
    for (code, word) in codes.iter_mut().zip(values).filter(|(code, _)| **code == 0) {
        *code = kept.len() as u32;
        memory::push(&mut kept, word.clone())?;
    }
    for node in tries.iter_mut().flat_map(Trie::depths_mut).flatten() {
        node.symbol = codes.get(node.symbol as usize).copied().unwrap_or(ABSENT);
    }
    Ok(Alphabet::Words { values: kept, of_text: *of_text })
}

fn idf(having: usize, strings: usize) -> f32 {
    (1.0 + libm::log((1 + strings) as f64 / (1 + having) as f64)) as f32
}

fn too_much(what: &str) -> Error {
    Error::Invalid(message![format!(
        "X has more than {MAX_SYMBOLS} {what}, which is the limit for one model. Train on a \
         sample, or in partitions with gramian.dask.fit."
    )])
}

/// Gives each shared n-gram its columns. Until then its link is its largest count.
fn number_columns(parts: &mut [Part], job: &Job) -> Result<(ColumnsByClass, Vec<u32>)> {
    let mut pieces = Vec::new();
    for Part { family, tries, .. } in parts.iter_mut() {
        for (trie, shape) in tries.iter_mut().zip(&family.shapes) {
            for (nodes, &weight) in trie.depths_mut().zip(&shape.weights) {
                match weight > 0.0 {
                    true => {
                        pieces.extend(nodes.chunks_mut(1 << 17).map(|n| (n, family.coordinate)))
                    }
                    false => nodes.iter_mut().for_each(|node| node.tally = Tally::UNKNOWN),
                }
            }
        }
    }
    let classes = class_of(Tally::shared(i32::MAX as u32, 0)) + 1;
    let mut cursors = job.map(&pieces, |(nodes, coordinate)| {
        let mut widths = vec![0; classes];
        for tally in nodes.iter().map(|node| node.tally).filter(|tally| tally.is_shared()) {
            widths[class_of(tally)] += coordinate.of(tally.link & !trie::FRAGILE).1 as usize;
        }
        Ok(widths)
    })?;
    let (mut ends, mut next) = (vec![0; classes], 0);
    for class in (0..classes).rev() {
        cursors.iter_mut().for_each(|piece| next += std::mem::replace(&mut piece[class], next));
        ends[class] = next;
    }
    if next > MAX_SYMBOLS {
        return Err(too_much("distinct features"));
    }
    let has_levels = pieces.iter().any(|(_, coordinate)| *coordinate == Coordinate::Levels);
    let wide = job.map(pieces.into_iter().zip(cursors), |((nodes, coordinate), mut cursors)| {
        let mut wide = Vec::new();
        for tally in nodes.iter_mut().map(|node| &mut node.tally).filter(|tally| tally.is_shared())
        {
            let (cursor, (_, width)) =
                (&mut cursors[class_of(*tally)], coordinate.of(tally.link & !trie::FRAGILE));
            tally.link = *cursor as u32;
            *cursor += width as usize;
            if width > 1 {
                memory::push(&mut wide, (tally.link, width))?;
            }
        }
        Ok(wide)
    })?;
    let mut levels = memory::filled(if has_levels { next } else { 0 }, 1)?;
    wide.into_iter().flatten().for_each(|(first, width)| levels[first as usize] = width);
    Ok((ColumnsByClass(ends), levels))
}

//! The Ziv-Merhav divergence and its relatives, all functions of match lengths.
//!
//! The match length at a position of the row is that of the longest substring of the column that
//! starts there. Many rows get theirs from one [`joint`] sort with the columns, and a few by
//! [`search`] in an index of each column. Both give the same whole numbers.

mod joint;
mod merge;
mod parse;
mod scan;
mod search;

use std::sync::OnceLock;

use super::blocks::with_united;
use super::input::{Rows, cached, per_string, read, truncated};
use super::lempel_ziv::{lz78_entropy, self_match_lengths};
use crate::pairwise::tiles::{self, Tiling, mean_length};
use crate::sink::Sink;
use crate::suffix::{SearchIndex, Text};
use crate::symbols::{Code, Corpus, Unit};
use crate::{Index, Job, Measure, Part, Result, Strings, memory, message, with_codes};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// A phrase is the longest match, and the row's entropy comes from LZ78.
    Original,
    /// A phrase is the longest match and one more symbol.
    Modified,
    /// The mean match length over all positions.
    MatchLength,
}

#[derive(Debug, Clone, Copy)]
pub struct ZivMerhav {
    pub method: Method,
    /// Only so many symbols at the start of a column are matched against.
    pub dictionary_size: usize,
    /// No match is longer.
    pub lookahead: usize,
    pub unit: Unit,
}

impl ZivMerhav {
    /// The original estimator, without limits.
    pub(super) const PLAIN: Self = Self {
        method: Method::Original,
        dictionary_size: usize::MAX,
        lookahead: usize::MAX,
        unit: Unit::Char,
    };

    /// The length of a phrase that starts with a match of this length.
    #[inline(always)]
    fn phrase_length(&self, matched: usize) -> usize {
        let matched = matched.min(self.lookahead);
        if self.method == Method::Original { matched.max(1) } else { matched + 1 }
    }

    /// What the method keeps of the match lengths: the number of phrases, or their sum.
    fn tally(&self, length: usize, matched: impl Fn(usize) -> usize) -> u64 {
        match self.method {
            Method::MatchLength => {
                (0..length).map(|at| matched(at).min(self.lookahead) as u64).sum()
            }
            _ => {
                let next = |&at: &usize| {
                    Some(at + self.phrase_length(matched(at))).filter(|&at| at < length)
                };
                std::iter::successors(Some(0), next).count() as u64
            }
        }
    }

    /// Bits per symbol for a row of `length` symbols, when a pointer into the column costs `bits`.
    #[inline(always)]
    fn rate(&self, tally: u64, length: usize, bits: f64) -> f64 {
        let (tally, length) = (tally as i64 as f64, length as i64 as f64);
        match self.method {
            Method::Original => tally * bits / length,
            Method::Modified => tally * bits / (length - tally).max(1.0),
            Method::MatchLength => length * bits / (length + tally),
        }
    }

    /// The estimate of a row's own entropy rate.
    fn entropy(&self, rows: &Corpus, row: usize, job: &Job) -> Result<f64> {
        with_codes!(&rows.codes, codes => {
            let codes = &codes[rows.range(row)];
            if self.method == Method::Original {
                return lz78_entropy(codes, job);
            }
            let lengths = self_match_lengths(codes, job)?;
            let tally = self.tally(codes.len(), |at| lengths[at] as usize);
            Ok(self.rate(tally, codes.len(), pointer_bits(codes.len())))
        })
    }

    /// The cross-entropy of one string, given by its places, against each of a few references.
    pub(super) fn cross_entropies<C: Code>(
        &self,
        places: &[u32],
        references: &[search::Reference<C>],
        values: &mut [f64],
        job: &Job,
    ) -> Result<()> {
        let tallies = search::tallies(self, places, references, job)?;
        for ((value, tally), (_, codes)) in values.iter_mut().zip(tallies).zip(references) {
            *value = self.rate(tally, places.len(), pointer_bits(codes.len()));
        }
        Ok(())
    }
}

fn pointer_bits(length: usize) -> f64 {
    libm::log2(length as f64)
}

pub(super) fn search_index<C: Code>(codes: &[C], job: &Job) -> Result<SearchIndex> {
    SearchIndex::new(Text { codes, offsets: &[0, codes.len()] }, job)
}

/// Where the phrases of string 0 end, each the longest match in string 1, or one symbol.
pub fn cross_phrase_ends(corpus: &Corpus, job: &Job) -> Result<Vec<u32>> {
    let mut places = corpus.string(0)?;
    places.iter_mut().for_each(|code| *code = 2 * *code + 1);
    let reference = corpus.string(1)?;
    let mut ends = Vec::new();
    let index = search_index(&reference, job)?;
    let references = [(&index, &reference[..])];
    let found = search::Neighbours::new(&places, &references, job)?;
    found.parse(&ZivMerhav::PLAIN, job, |_, end| memory::push(&mut ends, end as u32))?;
    Ok(ends)
}

impl Measure for ZivMerhav {
    fn index(&self, columns: &Strings, job: &Job) -> Result<Box<dyn Index>> {
        let corpus = read(columns, self.unit, job)?;
        let too_long = corpus.longest() > self.dictionary_size;
        let cut = too_long.then(|| truncated(&corpus, self.dictionary_size)).transpose()?;
        let shortest = (0..corpus.len()).min_by_key(|&string| corpus.range(string).len());
        let shortest = shortest.map(|string| (columns.label(string), corpus.range(string).len()));
        let longest = corpus.longest();
        Ok(Box::new(ZivMerhavIndex {
            measure: *self,
            corpus,
            cut,
            shortest,
            longest,
            indexes: OnceLock::new(),
        }))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        tiles::pair(self, strings, job)
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        tiles::diag(self, strings, false, job)
    }
}

struct ZivMerhavIndex {
    measure: ZivMerhav,
    corpus: Corpus,
    /// The strings cut to the dictionary's size, if any is longer.
    cut: Option<Corpus>,
    /// The name and the length of the shortest string.
    shortest: Option<(Part, usize)>,
    longest: usize,
    indexes: OnceLock<Vec<SearchIndex>>,
}

impl ZivMerhavIndex {
    fn dictionaries(&self) -> &Corpus {
        self.cut.as_ref().unwrap_or(&self.corpus)
    }

    fn indexes(&self, job: &Job) -> Result<&Vec<SearchIndex>> {
        let corpus = self.dictionaries();
        cached(&self.indexes, || {
            per_string(
                "indexing",
                &corpus.offsets,
                0..corpus.len(),
                job,
                |column| with_codes!(&corpus.codes, codes => search_index(&codes[corpus.range(column)], job)),
            )
        })
    }

    fn warn_of_short_columns(&self, rows: &Corpus, job: &Job) {
        if let Some((name, length)) = &self.shortest
            && (*length == 1 || (*length < 32 && 8 * length <= self.longest.max(rows.longest())))
        {
            job.warn(message![
                name.clone(),
                format!(" has length {length}. "),
                "A phrase costs log2 of the reference's length, so a very short reference looks \
                 close to everything. Remove such strings, or use an n-gram measure."
            ]);
        }
    }

    fn fill_by_search(&self, rows: &Rows, sink: &dyn Sink, job: &Job) -> Result<()> {
        let (indexes, columns) = (self.indexes(job)?, self.dictionaries());
        let entropy = |row| self.measure.entropy(rows, row, job);
        let entropies = per_string("entropies", &rows.offsets, 0..rows.len(), job, entropy)?;
        let tiling = Tiling::for_walks(0..rows.len(), columns.len(), mean_length(&rows.offsets));
        tiling.fill(sink, job, || (), |(), tile_rows, tile_columns, values| {
            with_codes!(&columns.codes, codes => {
                let reference = |column: usize| (&indexes[column], &codes[columns.range(column)]);
                let references: Vec<_> = tile_columns.map(reference).collect();
                for (row, values) in tile_rows.zip(values.chunks_mut(references.len())) {
                    self.measure.cross_entropies(&rows.placed(row)?, &references, values, job)?;
                    values.iter_mut().for_each(|value| *value -= entropies[row]);
                }
                Ok(())
            })
        })
    }
}

impl Index for ZivMerhavIndex {
    fn fill(&self, rows: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let rows = Rows::new(rows, &self.corpus, self.measure.unit, job)?;
        self.warn_of_short_columns(&rows, job);
        if rows.prefer_search(self.dictionaries(), self.indexes.get().is_some(), job) {
            return self.fill_by_search(&rows, sink, job);
        }
        with_united!(&rows, self.dictionaries(), united: C => joint::fill::<C>(&self.measure, united, sink, job))
    }

    fn prepare(&self, job: &Job) -> Result<()> {
        self.indexes(job).map(drop)
    }
}

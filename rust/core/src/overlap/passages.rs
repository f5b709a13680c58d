//! Shared passages: the longest stretches of each row that stand in each column.
//!
//! A stretch is at least n units long, so it is a run of n-grams that two texts share. Few n-grams
//! are shared, and only the runs of those are indexed and matched.

use std::ops::Range;

use super::Texts;
use super::automaton::{Automaton, Match};
use crate::features::shared::{Wanted, shared_windows};
use crate::features::text::Text;
use crate::sparse::GRAIN;
use crate::symbols::offsets_of;
use crate::{Job, Result, memory, split_evenly};

/// An n-gram that more columns have is followed up in only the first few.
const MANY_COLUMNS: usize = 100;
const FIRST_FEW: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Passage {
    pub row: u32,
    /// In the row's units.
    pub units: [u32; 2],
    pub column: u32,
    /// In the characters, bytes or tokens of the texts as they were given.
    pub in_row: [u32; 2],
    pub in_column: [u32; 2],
}

pub struct Passages {
    /// By row, then by start, then by column.
    pub passages: Vec<Passage>,
    /// The units of each row.
    pub lengths: Vec<u64>,
}

/// ```
/// use gramian_core::overlap::{Texts, shared_passages};
/// use gramian_core::{Job, Strings};
/// let (rows, columns) = (Strings::from_texts(["kabcd"])?, Strings::from_texts(["kazabcd"])?);
/// let texts = Texts { rows: &rows, columns: Some(&columns), folding: None };
/// let found = shared_passages(texts, 2, &Job::default())?.passages;
/// assert_eq!((found[1].in_row, found[1].in_column), ([1, 5], [3, 7]));
/// # Ok::<(), gramian_core::Error>(())
/// ```
pub fn shared_passages(texts: Texts, n: usize, job: &Job) -> Result<Passages> {
    let (text, (rows, columns)) = (texts.read(job)?, texts.ranges());
    let n = n.min(text.longest() + 1);
    let wanted = if texts.columns.is_some() { Wanted::Across(rows.start) } else { Wanted::Shared };
    let (ngrams, count) = shared_windows(&text, n, wanted, job)?;
    let shared = Shared { text: &text, ngrams: &ngrams, n: n as u32 };
    let mut seeds = shared.seeds(&shared.holders(columns, count, job)?, rows.clone(), job)?;
    seeds.sort_unstable();

    job.begin("matching", seeds.len() as u64);
    let by_column: Vec<_> = seeds.chunk_by(|a, b| a[0] == b[0]).collect();
    let found = job.map(by_column, |seeds| {
        let mut found = shared.passages(seeds, job)?;
        texts.locate(seeds[0][0] as usize, found.iter_mut().map(|p| &mut p.in_column), job)?;
        job.advance(seeds.len() as u64)?;
        Ok(found)
    })?;
    let mut passages = memory::with_capacity(found.iter().map(Vec::len).sum())?;
    passages.extend(found.into_iter().flatten());
    passages.sort_unstable_by_key(|passage| (passage.row, passage.units[0], passage.column));
    let by_row: Vec<_> = passages.chunk_by_mut(|a, b| a.row == b.row).collect();
    job.map(by_row, |own| {
        texts.locate(own[0].row as usize, own.iter_mut().map(|p| &mut p.in_row), job)?;
        own.iter_mut().for_each(|passage| passage.row -= rows.start as u32);
        job.check()
    })?;
    Ok(Passages {
        passages,
        lengths: memory::collect(rows.map(|row| text.span(row).len() as u64))?,
    })
}

/// A column, a row, and a place in the row where an n-gram of that column starts.
type Seed = [u32; 3];

/// The columns to follow each n-gram up in: `columns[offsets[ngram]..offsets[ngram + 1]]`.
struct Holders {
    offsets: Vec<usize>,
    columns: Vec<u32>,
}

struct Shared<'a> {
    text: &'a Text,
    /// At each place, the number of the shared n-gram that starts there, or 0.
    ngrams: &'a [u32],
    n: u32,
}

impl Shared<'_> {
    fn of(&self, string: usize) -> &[u32] {
        &self.ngrams[self.text.span(string)]
    }

    /// Visits each n-gram of each column once, in the order of the columns.
    fn sightings(
        &self,
        columns: Range<usize>,
        count: usize,
        job: &Job,
        mut visit: impl FnMut(usize, u32),
    ) -> Result<()> {
        let mut last = memory::filled(count + 1, u32::MAX)?;
        for column in columns.map(|column| column as u32) {
            for &ngram in self.of(column as usize).iter().filter(|&&ngram| ngram != 0) {
                if std::mem::replace(&mut last[ngram as usize], column) != column {
                    visit(ngram as usize, column);
                }
            }
            job.check()?;
        }
        Ok(())
    }

    fn holders(&self, columns: Range<usize>, count: usize, job: &Job) -> Result<Holders> {
        let mut counts = memory::zeroed::<u32>(count + 1)?;
        self.sightings(columns.clone(), count, job, |ngram, _| counts[ngram] += 1)?;
        let listed =
            |&all: &u32| if all as usize > MANY_COLUMNS { FIRST_FEW } else { all as usize };
        let offsets = offsets_of(counts.iter().map(listed))?;
        let mut holders = memory::zeroed(offsets[count + 1])?;
        counts.fill(0);
        self.sightings(columns, count, job, |ngram, column| {
            let at = offsets[ngram] + counts[ngram] as usize;
            if at < offsets[ngram + 1] {
                (holders[at], counts[ngram]) = (column, counts[ngram] + 1);
            }
        })?;
        Ok(Holders { offsets, columns: holders })
    }

    /// The first place of each run of a row's n-grams that one column holds.
    fn seeds(&self, holders: &Holders, rows: Range<usize>, job: &Job) -> Result<Vec<Seed>> {
        let runs = split_evenly(&self.text.offsets[rows.start..], 16 * job.threads(), GRAIN);
        let found = job.map_with(runs, Vec::new, |last: &mut Vec<usize>, run| {
            if last.is_empty() {
                *last = memory::filled(self.text.len(), usize::MAX)?;
            }
            let mut seeds = Vec::new();
            for row in run.map(|row| rows.start + row) {
                let start = self.text.span(row).start;
                for (at, &ngram) in
                    self.of(row).iter().enumerate().filter(|&(_, &ngram)| ngram != 0)
                {
                    let own = holders.offsets[ngram as usize]..holders.offsets[ngram as usize + 1];
                    for &column in holders.columns[own].iter().filter(|&&c| c as usize != row) {
                        let end = std::mem::replace(&mut last[column as usize], start + at + 1);
                        if at == 0 || end != start + at {
                            memory::push(&mut seeds, [column, row as u32, at as u32])?;
                        }
                    }
                    if at % GRAIN == GRAIN - 1 {
                        job.check()?;
                    }
                }
                job.check()?;
            }
            Ok(seeds)
        })?;
        let mut seeds = memory::with_capacity(found.iter().map(Vec::len).sum())?;
        seeds.extend(found.into_iter().flatten());
        Ok(seeds)
    }

    /// The passages around the sorted seeds of one column, in units.
    fn passages(&self, seeds: &[Seed], job: &Job) -> Result<Vec<Passage>> {
        let (column, theirs) = (seeds[0][0], self.of(seeds[0][0] as usize));
        // One 0 is enough to keep two runs apart.
        let places = (0..theirs.len()).filter(|&at| theirs[at] != 0 || theirs[at.max(1) - 1] != 0);
        let sequence = places.clone().map(|at| (theirs[at], at as u32));
        let automaton = Automaton::new(sequence, places.count(), job)?;

        let (mut passages, mut done) = (Vec::new(), (0, 0));
        for &[_, row, seed] in seeds {
            if (row, seed) < done {
                continue;
            }
            let ours = self.of(row as usize);
            // What many columns have gave no seed, and may yet be a part of the passage.
            let shares = |&&ngram: &&u32| ngram != 0 && automaton.has(ngram);
            let mut at =
                seed - ours[..seed as usize].iter().rev().take_while(shares).count() as u32;
            let mut found = Match::default();
            loop {
                let next = match ours.get(at as usize) {
                    None | Some(0) => Match::default(),
                    Some(&ngram) => automaton.read(found, ngram),
                };
                if found.length > 0 && next.length <= found.length {
                    let (units, end) =
                        ([at - found.length, at - 1 + self.n], automaton.first_end(found));
                    let in_column = [end + 1 - found.length, end + self.n];
                    memory::push(
                        &mut passages,
                        Passage { row, units, column, in_row: units, in_column },
                    )?;
                }
                if next.length == 0 {
                    break;
                }
                (found, at) = (next, at + 1);
                if (at as usize).is_multiple_of(GRAIN) {
                    job.check()?;
                }
            }
            done = (row, at);
            job.check()?;
        }
        Ok(passages)
    }
}

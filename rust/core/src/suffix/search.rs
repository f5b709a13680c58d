//! Backward search: where a new string's suffixes would stand among sorted ones, without sorting.
//!
//! The suffixes that start with one symbol are in the order of their tails. So the rank of `c·w`
//! follows from the rank of `w` by one search in a sorted list, which a directory narrows to about
//! a cache line. Unlike a table of counts, this takes the same space for any alphabet.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{CHUNK, Owners, Text, sort};
use crate::symbols::{Code, place_among};
use crate::{Job, Result, memory, simd};

/// How many searches take turns, so that each one's cache misses overlap with the others'.
pub const LANES: usize = 16;
/// This many tails are compared at once.
const WINDOW: usize = 16;

/// Sorted suffixes, ready for backward search.
///
/// A *rank* counts the empty suffixes too, one for each string. An *entry* numbers only the others.
/// Symbols are given by their [places](crate::symbols::Alphabet::places_in) among the codes.
#[derive(Serialize, Deserialize)]
pub struct SearchIndex {
    /// For each entry, the rank of its suffix less the first symbol. Then a window of padding.
    tails: Vec<u32>,
    /// The ranks of the whole strings, ascending.
    wholes: Vec<u32>,
    /// The codes that occur, ascending.
    symbols: Vec<u32>,
    /// From a place among all codes to one among `symbols`. Empty if it would outweigh the text.
    shortcut: Vec<u32>,
    /// One for each place among `symbols`, and one to end the last.
    lists: Vec<List>,
    /// For each list and each range of ranks, the first entry whose tail is not below it.
    directory: Vec<u32>,
    /// A number for each entry. At first, where its suffix starts.
    pub payload: Vec<u32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct List {
    first_entry: u32,
    first_cell: u32,
    shift: u32,
}

/// A symbol put in front of a string of known rank.
#[derive(Clone, Copy, Default)]
pub struct Step {
    /// The rank before: how many suffixes are smaller than the string without the symbol.
    pub rank: u32,
    /// The first entry that is not smaller than the string with the symbol.
    pub entry: usize,
    list: usize,
    cell: usize,
    candidates: usize,
}

impl SearchIndex {
    pub fn new<C: Code>(text: Text<C>, job: &Job) -> Result<Self> {
        let (total, strings) = (text.codes.len(), text.offsets.len() - 1);
        let positions = sort(text, job)?;
        let (symbols, starts) = first_symbols(text.codes, &positions, job)?;
        let places = symbols.last().map_or(0, |&last| 2 * last + 3);
        let places = if places as usize <= 4 * total { places } else { 0 };
        let shortcut = memory::collect((0..places).map(|place| narrowed(&symbols, place)))?;
        let mut index = Self {
            tails: memory::zeroed(total + WINDOW)?,
            wholes: memory::with_capacity(strings)?,
            symbols,
            shortcut,
            lists: Vec::new(),
            directory: Vec::new(),
            payload: positions,
        };
        index.link_tails(text, memory::collect(starts.iter().copied())?, job)?;
        index.list_tails(&starts, job)?;
        Ok(index)
    }

    fn link_tails<C: Code>(&mut self, text: Text<C>, mut next: Vec<u32>, job: &Job) -> Result<()> {
        let (owners, strings) = (Owners::new(text.offsets)?, text.offsets.len() - 1);
        for rank in 0..strings + self.len() {
            let (string, position) = match rank.checked_sub(strings) {
                None => (rank, text.offsets[rank + 1]),
                Some(entry) => (owners.of(self.payload[entry]), self.payload[entry] as usize),
            };
            if let Some(&later) = self.payload.get((rank + 16).wrapping_sub(strings)) {
                simd::prefetch(text.codes, later as usize);
            }
            if position == text.offsets[string] {
                self.wholes.push(rank as u32);
            } else {
                let list = self.list_of(2 * text.codes[position - 1].into() + 1);
                self.tails[next[list / 2] as usize] = rank as u32;
                next[list / 2] += 1;
            }
            if rank % CHUNK == CHUNK - 1 {
                job.check()?;
            }
        }
        Ok(())
    }

    fn list_tails(&mut self, starts: &[u32], job: &Job) -> Result<()> {
        let ranks = self.len() + self.wholes.len();
        let start = |list: usize| starts[list / 2] as usize;
        let lists = 2 * self.symbols.len() + 1;
        let mut cells = 0;
        self.lists = memory::collect((0..lists + 1).map(|list| {
            let entries = if list < lists { start(list + 1) - start(list) } else { 0 };
            // One or two entries to a cell on average, as they crowd where searches go.
            let shift = (2 * ranks).checked_div(entries).map_or(32, usize::ilog2);
            let first_cell = cells as u32;
            cells += (ranks as u64 >> shift) as usize + 1;
            List { first_entry: start(list) as u32, first_cell, shift }
        }))?;
        self.directory = memory::zeroed(cells)?;
        for pair in self.lists.windows(2) {
            let cells = &mut self.directory[pair[0].first_cell as usize + 1..];
            let tails = &self.tails[pair[0].first_entry as usize..pair[1].first_entry as usize];
            for chunk in tails.chunks(CHUNK) {
                chunk
                    .iter()
                    .for_each(|&tail| cells[(u64::from(tail) >> pair[0].shift) as usize] += 1);
                if chunk.len() > CHUNK / 16 {
                    job.check()?;
                }
            }
        }
        let mut before = 0;
        for cell in &mut self.directory {
            before += *cell;
            *cell = before;
        }
        Ok(())
    }

    /// The number of entries, which is that of the text's symbols.
    pub fn len(&self) -> usize {
        self.tails.len() - WINDOW
    }

    #[inline(always)]
    pub fn tail(&self, entry: usize) -> u32 {
        self.tails[entry]
    }

    /// `rank` among the suffixes that follow some symbol, so without the whole strings.
    #[inline(always)]
    pub fn rank_of_tail(&self, rank: u32) -> usize {
        rank as usize
            - match self.wholes[..] {
                [whole] => usize::from(whole < rank),
                _ => self.wholes.partition_point(|&whole| whole < rank),
            }
    }

    /// The entries of each symbol in turn.
    pub fn entries_by_symbol(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.symbols.len()).map(|symbol| self.entries(2 * symbol + 1))
    }

    /// The entries that start with the symbol of `step`.
    #[inline(always)]
    pub fn entries_of(&self, step: &Step) -> Range<usize> {
        self.entries(step.list)
    }

    #[inline(always)]
    fn entries(&self, list: usize) -> Range<usize> {
        self.lists[list].first_entry as usize..self.lists[list + 1].first_entry as usize
    }

    #[inline(always)]
    fn list_of(&self, place: u32) -> usize {
        match self.shortcut.get(place as usize) {
            Some(&list) => list as usize,
            None => narrowed(&self.symbols, place) as usize,
        }
    }

    // A step has three stages. Each starts to fetch what the next one reads.

    #[inline(always)]
    fn aim(&self, step: &mut Step, place: u32) {
        step.list = self.list_of(place);
        let list = self.lists[step.list];
        step.cell = list.first_cell as usize + (u64::from(step.rank) >> list.shift) as usize;
        simd::prefetch(&self.directory, step.cell);
    }

    #[inline(always)]
    fn approach<const PAYLOAD: bool>(&self, step: &mut Step) {
        step.entry = self.directory[step.cell] as usize;
        step.candidates = self.directory[step.cell + 1] as usize - step.entry;
        simd::prefetch(&self.tails, step.entry);
        simd::prefetch(&self.tails, step.entry + WINDOW - 1);
        if PAYLOAD {
            simd::prefetch(&self.payload, step.entry + step.candidates / 2);
        }
    }

    #[inline(always)]
    fn land(&self, step: &mut Step) {
        let (mut count, rank) = (step.candidates, step.rank);
        while count > WINDOW {
            let half = count / 2;
            step.entry += half * usize::from(self.tails[step.entry + half] < rank);
            count -= half;
        }
        let window: &[u32; WINDOW] = self.tails[step.entry..].first_chunk().expect("it is padded");
        step.entry += simd::count_below(window, count, rank);
    }
}

/// Takes `length` steps in each of several searches, from and to the given `ranks`.
///
/// `next(lane, time)` gives a search's index and the place of its next symbol. `PAYLOAD`
/// says that `visit` will read the payloads next to its step.
#[inline(always)]
pub fn walk<'a, const PAYLOAD: bool>(
    ranks: &mut [u32],
    length: usize,
    job: &Job,
    next: impl Fn(usize, usize) -> (&'a SearchIndex, u32),
    mut visit: impl FnMut(usize, usize, &Step),
) -> Result<()> {
    let mut steps = [Step::default(); LANES];
    let steps = &mut steps[..ranks.len()];
    simd::vectorised(
        #[inline(always)]
        || {
            for time in 0..length {
                for (lane, step) in steps.iter_mut().enumerate() {
                    let (index, place) = next(lane, time);
                    step.rank = ranks[lane];
                    index.aim(step, place);
                }
                for (lane, step) in steps.iter_mut().enumerate() {
                    next(lane, time).0.approach::<PAYLOAD>(step);
                }
                for (lane, step) in steps.iter_mut().enumerate() {
                    let index = next(lane, time).0;
                    index.land(step);
                    ranks[lane] = (index.wholes.len() + step.entry) as u32;
                    visit(lane, time, step);
                }
                if time % (1 << 12) == (1 << 12) - 1 {
                    job.check()?;
                }
            }
            Ok(())
        },
    )
}

/// A place among all codes as a place among `symbols`.
fn narrowed(symbols: &[u32], place: u32) -> u32 {
    place_among(symbols, &(place / 2)) & (!1 | place)
}

/// The distinct first symbols of the sorted suffixes, and where each one's entries start and end.
fn first_symbols<C: Code>(
    codes: &[C],
    positions: &[u32],
    job: &Job,
) -> Result<(Vec<u32>, Vec<u32>)> {
    let (mut symbols, mut starts, mut entry) = (Vec::new(), vec![0], 0);
    while let Some(&position) = positions.get(entry) {
        let symbol = codes[position as usize];
        let same = |&position: &u32| codes[position as usize] == symbol;
        let mut reach = 1;
        while positions.get(entry + reach).is_some_and(same) {
            reach *= 2;
        }
        entry += positions[entry..positions.len().min(entry + reach)].partition_point(same);
        memory::push(&mut symbols, symbol.into())?;
        memory::push(&mut starts, entry as u32)?;
        if symbols.len() % (1 << 12) == 0 {
            job.check()?;
        }
    }
    Ok((symbols, starts))
}

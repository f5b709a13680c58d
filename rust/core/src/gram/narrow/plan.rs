//! What each row has to add up, found feature by feature and then sorted by row.

use std::ops::Range;

use bytemuck::Zeroable;

use crate::gram::bits::{EMPTY, STEP};
use crate::gram::layout::{Layout, Place, Stored};
use crate::gram::tiers::Coding;
use crate::sparse::{Entry, GRAIN, Sparse, ones_apart};
use crate::{Job, Result, memory, split_evenly};

/// A row's count of a feature, and the part of a list or the dense column that it meets.
#[derive(Clone, Copy, Zeroable)]
pub struct Visit {
    pub start: u32,
    pub len: u16,
    pub count: u16,
}

impl Visit {
    /// The `len` of a visit whose `start` is a dense column.
    pub const DENSE: u16 = u16::MAX;
}

pub struct Plan {
    pub blocks: Vec<Block>,
    /// A set bit is worth `2^shift`, for a shift below this.
    pub shifts: usize,
    first_row: usize,
    /// The visits of each row, for each run of features.
    visits: Vec<Sorted<Visit>>,
}

/// The bit columns that some rows have among those that fit the cache together.
pub struct Block {
    pub number: usize,
    pub rows: Range<usize>,
    /// The first word of each column, by row and shift.
    chosen: Sorted<u16>,
}

impl Block {
    #[inline(always)]
    pub fn columns(&self, row: usize, shift: usize, shifts: usize) -> &[u16] {
        self.chosen.get((row - self.rows.start) * shifts + shift)
    }
}

/// Items in order of their keys.
struct Sorted<T> {
    offsets: Vec<u32>,
    items: Vec<T>,
}

impl<T> Sorted<T> {
    #[inline(always)]
    fn get(&self, key: usize) -> &[T] {
        &self.items[self.offsets[key] as usize..self.offsets[key + 1] as usize]
    }
}

/// A counting sort. Its source runs twice: first to count, and then to place.
macro_rules! sorted {
    ($keys:expr, $multiple:expr, $padding:expr, |$put:ident| $source:expr) => {{
        let mut offsets = memory::zeroed::<u32>($keys + 1)?;
        let sizes = &mut offsets[1..];
        let mut $put = |key: usize, _| sizes[key] += 1;
        $source;
        let mut total = 0;
        for offset in &mut offsets {
            total += offset.next_multiple_of($multiple as u32) as usize;
            *offset =
                u32::try_from(total).map_err(|_| crate::Error::OutOfMemory { bytes: total })?;
        }
        let mut cursors = memory::collect(offsets.iter().copied())?;
        let mut items = memory::zeroed(total)?;
        let mut $put = |key: usize, item| {
            items[cursors[key] as usize] = item;
            cursors[key] += 1;
        };
        $source;
        for (&cursor, &end) in cursors.iter().zip(&offsets[1..]) {
            items[cursor as usize..end as usize].fill($padding);
        }
        Sorted { offsets, items }
    }};
}

/// Passes on the shift and the number of each bit column that a row with `count` meets.
#[inline(always)]
fn bit_columns(coding: Coding, place: Place, count: u32, mut put: impl FnMut(usize, u32)) {
    let (first, levels) = (place.column(), u32::from(place.levels));
    if coding == Coding::Unary {
        put(0, first);
        (1..count.min(levels)).for_each(|level| put(0, first + level));
        return;
    }
    let mut shifts = count;
    while shifts != 0 {
        let shift = shifts.trailing_zeros();
        (0..levels).for_each(|level| put((shift + level) as usize, first + level));
        shifts &= shifts - 1;
    }
}

/// Passes on the visits of a row with `count` to the entries at `span`.
#[inline(always)]
fn visit(mut span: Range<usize>, count: u32, mut put: impl FnMut(Visit)) {
    // No column has a larger count, so a minimum is the same. A product's row has none either.
    let count = count.min(u16::MAX.into()) as u16;
    while !span.is_empty() {
        let len = span.len().min(usize::from(Visit::DENSE) - 1);
        put(Visit { start: span.start as u32, len: len as u16, count });
        span.start += len;
    }
}

/// Passes on the visits of a row with `count` to a feature, beside its bit columns.
#[inline(always)]
fn visits(layout: &Layout, place: Place, count: u32, mut put: impl FnMut(Visit)) {
    match place.stored {
        Stored::List => visit(layout.span(place), count, put),
        Stored::Dense => visit(0..1, count, |visit| {
            put(Visit { start: place.column(), len: Visit::DENSE, ..visit })
        }),
        Stored::Bits => {
            let in_bits = if layout.costs.coding == Coding::Unary { place.levels } else { 0 };
            if count > in_bits.into() && place.has_rest {
                visit(layout.rest_span(place), count - u32::from(in_bits), put);
            }
        }
    }
}

/// How many shifts rows with counts up to `largest` need.
fn shifts(layout: &Layout, largest: impl FnOnce() -> u32) -> usize {
    match layout.costs.coding {
        Coding::Unary => 1,
        _ => largest().max(1).ilog2() as usize + layout.most_levels.max(1),
    }
}

impl Plan {
    /// For the columns as the rows. With `half`, a row needs only the strings before it.
    pub fn of_columns(layout: &Layout, half: bool, job: &Job) -> Result<Self> {
        let (postings, strings) = (layout.postings(), layout.strings);
        let (size, coding) = (layout.block, layout.costs.coding);
        job.begin("planning", 0);
        let in_bits = memory::collect(layout.frequent_places())?;
        let in_bits: Vec<_> = in_bits.into_iter().filter(|p| p.stored == Stored::Bits).collect();
        let shifts = shifts(layout, || layout.largest_in_bits);
        let block_of = |place: &Place| place.column() as usize / size;
        let blocks: Vec<_> = in_bits.chunk_by(|a, b| block_of(a) == block_of(b)).collect();
        let most_tasks = (2 * job.threads()).min(1 + postings.entries.len() / GRAIN);
        let rows = strings.div_ceil(most_tasks.div_ceil(blocks.len().max(1)));
        let tasks = blocks.iter().flat_map(|&places| {
            (0..strings).step_by(rows).map(move |top| (places, top..strings.min(top + rows)))
        });
        let blocks = job.map(tasks.collect::<Vec<_>>(), |(places, rows)| {
            let lists = memory::collect(places.iter().map(|&place| {
                let list = layout.list(place);
                let at = |row| list.partition_point(|entry| (entry.index as usize) < row);
                if rows.len() == strings { list } else { &list[at(rows.start)..at(rows.end)] }
            }))?;
            let number = block_of(&places[0]);
            let chosen = sorted!(rows.len() * shifts, STEP, EMPTY, |put| {
                for (&place, &list) in places.iter().zip(&lists) {
                    ones_apart(
                        list,
                        #[inline(always)]
                        |row, count| {
                            let key = (row as usize - rows.start) * shifts;
                            bit_columns(coding, place, count, |shift, column| {
                                put(key + shift, 8 * (column as usize - number * size) as u16)
                            });
                        },
                    );
                    job.check()?;
                }
            });
            Ok(Block { number, rows, chosen })
        })?;

        // Each run has an offset for every row, which should not outweigh its entries.
        let runs = split_evenly(&postings.offsets, 2 * job.threads(), GRAIN.max(4 * strings));
        let visits = job.map(runs, |run| {
            let mut unchecked = 0;
            Ok(sorted!(strings, 1, Visit::zeroed(), |put| {
                // A feature of one string touches only the diagonal, which is known.
                for &place in layout.places[run.clone()].iter().filter(|place| place.len > 1) {
                    let (span, list) = (layout.span(place), layout.list(place));
                    if place.stored == Stored::Dense {
                        for &Entry { index, count } in list {
                            visits(layout, place, count, |visit| put(index as usize, visit));
                        }
                    }
                    let mut put = |entry: &Entry, span| {
                        visit(span, entry.count, |visit| put(entry.index as usize, visit))
                    };
                    // The rest of a unary feature is like a feature of its own.
                    let (rows, span) = match (place.stored, coding) {
                        (Stored::List, _) => (list, span),
                        (Stored::Bits, Coding::Unary) => {
                            (layout.rest(place), layout.rest_span(place))
                        }
                        (Stored::Bits, _) if place.has_rest => (list, layout.rest_span(place)),
                        _ => (&list[..0], span),
                    };
                    if !half {
                        rows.iter().for_each(|entry| put(entry, span.clone()));
                    } else if rows.len() == span.len() {
                        rows.iter()
                            .zip(span.clone())
                            .for_each(|(entry, at)| put(entry, span.start..at));
                    } else if !rows.is_empty() {
                        let first = layout.rest(place)[0].index;
                        let later = &rows[rows.partition_point(|entry| entry.index <= first)..];
                        later.iter().for_each(|entry| put(entry, span.clone()));
                    }
                    unchecked += list.len();
                    if unchecked > GRAIN {
                        unchecked = 0;
                        job.check()?;
                    }
                }
            }))
        })?;
        Ok(Self { blocks, shifts, first_row: 0, visits })
    }

    /// For some rows that are not the columns.
    pub fn of_rows(layout: &Layout, all: &Sparse, rows: Range<usize>, job: &Job) -> Result<Self> {
        let (size, coding) = (layout.block, layout.costs.coding);
        let entries = &all.entries[all.offsets[rows.start]..all.offsets[rows.end]];
        let shifts = shifts(layout, || entries.iter().map(|entry| entry.count).max().unwrap_or(0));
        let mut by_block = vec![Vec::new(); layout.bit_columns.div_ceil(size)];
        let mut own = Sorted { offsets: vec![0], items: memory::with_capacity(entries.len())? };
        for (local, row) in rows.clone().enumerate() {
            for entries in all.list(row).chunks(GRAIN) {
                // On their own, these loads overlap.
                let places = entries.iter().map(|entry| layout.places[entry.index as usize]);
                for (place, entry) in memory::collect(places)?.into_iter().zip(entries) {
                    memory::reserve(&mut own.items, 1 + place.len as usize / (1 << 15))?;
                    visits(layout, place, entry.count, |visit| own.items.push(visit));
                    if place.stored == Stored::Bits {
                        let block = &mut by_block[place.column() as usize / size];
                        memory::push(block, (local as u32, entry.count, place))?;
                    }
                }
                job.check()?;
            }
            own.offsets.push(own.items.len() as u32);
        }
        let mut blocks = Vec::new();
        for (number, met) in by_block.into_iter().enumerate().filter(|(_, met)| !met.is_empty()) {
            let chosen = sorted!(rows.len() * shifts, STEP, EMPTY, |put| {
                for &(local, count, place) in &met {
                    bit_columns(coding, place, count, |shift, column| {
                        put(
                            local as usize * shifts + shift,
                            8 * (column as usize - number * size) as u16,
                        )
                    });
                }
            });
            blocks.push(Block { number, rows: rows.clone(), chosen });
        }
        Ok(Self { blocks, shifts, first_row: rows.start, visits: vec![own] })
    }

    pub fn visits(&self, row: usize) -> impl Iterator<Item = &[Visit]> {
        self.visits.iter().map(move |visits| visits.get(row - self.first_row))
    }

    /// The number of bits that any sum of the bit columns of `rows` has.
    pub fn height(&self, rows: &Range<usize>) -> usize {
        let most = |row: usize| -> usize {
            let blocks = self.blocks.iter().filter(|block| block.rows.contains(&row));
            let worth =
                |block: &Block, shift| block.columns(row, shift, self.shifts).len() << shift;
            blocks.flat_map(|block| (0..self.shifts).map(move |shift| worth(block, shift))).sum()
        };
        let most = rows.clone().map(most).max().unwrap_or(0).min(u16::MAX.into());
        (usize::BITS - most.leading_zeros()) as usize
    }
}

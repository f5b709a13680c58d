//! What each row has to add up, found feature by feature and then sorted by row.

use std::ops::Range;

use bytemuck::Zeroable;

use crate::gram::bits::{EMPTY, STEP};
use crate::gram::layout::{Layout, Place, Stored};
use crate::gram::packed::Visit;
use crate::gram::tiers::Coding;
use crate::sparse::{Entry, GRAIN, Sparse, ones_apart};
use crate::{Error, Job, Result, memory, simd, split_evenly};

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

    /// Those columns and all later rows'.
    #[inline(always)]
    pub fn columns_from(&self, row: usize, shift: usize, shifts: usize) -> &[u16] {
        let start = self.chosen.offsets[(row - self.rows.start) * shifts + shift] as usize;
        &self.chosen.items[start..]
    }
}

/// Items in order of their keys.
struct Sorted<T> {
    offsets: Vec<u32>,
    items: Vec<T>,
}

impl<T> Sorted<T> {
    fn new() -> Self {
        Self { offsets: vec![0], items: Vec::new() }
    }

    /// Gives the next key the items that were added since the last.
    fn end_key(&mut self) -> Result<()> {
        let end = u32::try_from(self.items.len());
        memory::push(
            &mut self.offsets,
            end.map_err(|_| Error::OutOfMemory { bytes: self.items.len() })?,
        )
    }

    #[inline(always)]
    fn get(&self, key: usize) -> &[T] {
        &self.items[self.offsets[key] as usize..self.offsets[key + 1] as usize]
    }
}

/// A counting sort, between counting its items and placing them.
struct Sorting<T> {
    sorted: Sorted<T>,
    cursors: Vec<u32>,
}

impl<T: Zeroable> Sorting<T> {
    /// Each key gets room for its size, padded with zeros to a multiple of `step`.
    fn new(mut sizes: Vec<u32>, step: usize) -> Result<Self> {
        let (mut offsets, mut total) = (memory::with_capacity(sizes.len() + 1)?, 0);
        for size in &mut sizes {
            total += (std::mem::replace(size, total as u32) as usize).next_multiple_of(step);
        }
        offsets.extend_from_slice(&sizes);
        offsets.push(u32::try_from(total).map_err(|_| Error::OutOfMemory { bytes: total })?);
        Ok(Self { sorted: Sorted { offsets, items: memory::zeroed(total)? }, cursors: sizes })
    }

    #[inline(always)]
    fn placer(&mut self) -> impl FnMut(usize, T) {
        let (items, cursors) = (&mut self.sorted.items[..], &mut self.cursors[..]);
        #[inline(always)]
        move |key, item| {
            let at = cursors[key];
            cursors[key] = at + 1;
            items[at as usize] = item;
        }
    }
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
        Stored::List => visit(place.span(), count, put),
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

impl Block {
    /// The bit columns that some of the strings have of `places`, which lie in one block.
    fn of_columns(
        layout: &Layout,
        places: &[Place],
        rows: Range<usize>,
        shifts: usize,
        job: &Job,
    ) -> Result<Self> {
        let (coding, top) = (layout.costs.coding, rows.start);
        let number = places[0].column() as usize / layout.block;
        let first = (number * layout.block) as u32;
        let lists = memory::collect(places.iter().map(|&place| {
            let list = layout.list(place);
            let at = |row| list.partition_point(|entry| (entry.index as usize) < row);
            (place, if rows.len() == layout.strings { list } else { &list[at(top)..at(rows.end)] })
        }))?;
        let mut sizes = memory::zeroed::<u32>(rows.len() * shifts)?;
        for lists in lists.chunks(16) {
            for &(place, list) in lists {
                if coding == Coding::Unary {
                    let levels = place.levels.into();
                    list.iter().for_each(|e| sizes[e.index as usize - top] += e.count.min(levels));
                } else {
                    each_bit_column(coding, place, list, |row, shift, _| {
                        sizes[(row - top) * shifts + shift] += 1
                    });
                }
            }
            job.check()?;
        }
        let mut sorting = Sorting::new(sizes, STEP)?;
        for lists in lists.chunks(16) {
            let mut put = sorting.placer();
            for &(place, list) in lists {
                each_bit_column(coding, place, list, |row, shift, column| {
                    put((row - top) * shifts + shift, 8 * (column - first) as u16)
                });
            }
            job.check()?;
        }
        Ok(Self { number, rows, chosen: sorting.sorted })
    }
}

/// [`bit_columns`] for each string of `list`, which is passed on first.
#[inline(always)]
fn each_bit_column(
    coding: Coding,
    place: Place,
    list: &[Entry],
    mut put: impl FnMut(usize, usize, u32),
) {
    if coding == Coding::Unary && place.levels == 1 {
        return list.iter().for_each(|entry| put(entry.index as usize, 0, place.column()));
    }
    ones_apart(
        list,
        #[inline(always)]
        |row, count| {
            bit_columns(coding, place, count, |shift, column| put(row as usize, shift, column))
        },
    );
}

/// Passes on each visit to `places` by the columns as the rows, after its row.
#[inline(always)]
fn each_visit(
    layout: &Layout,
    places: &[Place],
    half: bool,
    job: &Job,
    mut put: impl FnMut(usize, Visit),
) -> Result<()> {
    let mut unchecked = 0;
    // A feature of one string touches only the diagonal, which is known.
    for &place in places.iter().filter(|place| place.len > 1) {
        let span = match (place.stored, layout.costs.coding) {
            (Stored::List, _) => place.span(),
            (Stored::Bits, _) if !place.has_rest => continue,
            // The rest of a unary feature is like a feature of its own.
            (Stored::Bits, Coding::Unary) => layout.rest_span(place),
            _ => {
                let is_halved = half && place.stored == Stored::Bits;
                let first = if is_halved { layout.rest(place)[0].index + 1 } else { 0 };
                let list = layout.list(place);
                for &Entry { index, count } in &list[list.partition_point(|e| e.index < first)..] {
                    visits(layout, place, count, |visit| put(index as usize, visit));
                }
                job.check()?;
                continue;
            }
        };
        for (at, &packed) in span.clone().zip(&layout.packed[span.clone()]) {
            let Entry { index, count } = layout.packing.entry(packed);
            let met = span.start..if half { at } else { span.end };
            visit(met, count, |visit| put(index as usize, visit));
        }
        unchecked += span.len();
        if unchecked > GRAIN {
            unchecked = 0;
            job.check()?;
        }
    }
    Ok(())
}

impl Plan {
    /// For the columns as the rows. With `half`, a row needs only the strings before it.
    pub fn of_columns(layout: &Layout, half: bool, job: &Job) -> Result<Self> {
        let (postings, strings) = (layout.postings(), layout.strings);
        job.begin("planning", 0);
        let mut in_bits = memory::collect(layout.frequent_places())?;
        in_bits.retain(|place| place.stored == Stored::Bits);
        let shifts = shifts(layout, || layout.largest_in_bits);
        let block_of = |place: &Place| place.column() as usize / layout.block;
        let blocks: Vec<_> = in_bits.chunk_by(|a, b| block_of(a) == block_of(b)).collect();
        let most_tasks = (2 * job.threads()).min(1 + postings.entries.len() / GRAIN);
        let rows = strings.div_ceil(most_tasks.div_ceil(blocks.len().max(1)));
        let tasks = blocks.iter().flat_map(|&places| {
            (0..strings).step_by(rows).map(move |top| (places, top..strings.min(top + rows)))
        });
        let block = |(places, rows)| Block::of_columns(layout, places, rows, shifts, job);
        let blocks = job.map(tasks.collect::<Vec<_>>(), block)?;

        // Each run has an offset for every row, which should not outweigh its entries.
        let runs = split_evenly(&postings.offsets, 2 * job.threads(), GRAIN.max(4 * strings));
        let visits = job.map(runs, |run| {
            let (places, mut sizes) = (&layout.places[run], memory::zeroed::<u32>(strings)?);
            each_visit(layout, places, half, job, |row, _| sizes[row] += 1)?;
            let mut sorting = Sorting::new(sizes, 1)?;
            each_visit(layout, places, half, job, sorting.placer())?;
            Ok(sorting.sorted)
        })?;
        Ok(Self { blocks, shifts, first_row: 0, visits })
    }

    /// For some rows that are not the columns.
    pub fn of_rows(layout: &Layout, all: &Sparse, rows: Range<usize>, job: &Job) -> Result<Self> {
        const BATCH: usize = 256;
        let (coding, bits) = (layout.costs.coding, layout.block.ilog2());
        let entries = &all.entries[all.offsets[rows.start]..all.offsets[rows.end]];
        let shifts = shifts(layout, || entries.iter().map(|entry| entry.count).max().unwrap_or(0));
        let empty = |number| Block { number, rows: rows.clone(), chosen: Sorted::new() };
        let mut blocks: Vec<_> =
            (0..layout.bit_columns.div_ceil(layout.block)).map(empty).collect();
        // One row's columns, by block and shift.
        let mut groups = vec![Vec::<u16>::new(); blocks.len() * shifts];
        let (mut own, mut sorted, mut done) = (Sorted::new(), [[0u8; BATCH]; 3], 0);
        for row in rows.clone() {
            for batch in all.list(row).chunks(BATCH) {
                // A feature's tier is unpredictable, so lists, lone bits and the others go apart.
                let mut sizes = [0; 3];
                for (at, entry) in batch.iter().enumerate() {
                    if let Some(ahead) = entries.get(done + at + 32) {
                        simd::prefetch(&layout.places, ahead.index as usize);
                    }
                    let place = layout.places[entry.index as usize];
                    let is_list = place.stored == Stored::List;
                    let is_lone = (place.stored == Stored::Bits)
                        & (entry.count == 1)
                        & ((coding == Coding::Unary) | (place.levels == 1) & !place.has_rest);
                    for (kind, is) in
                        [is_list, is_lone, !is_list & !is_lone].into_iter().enumerate()
                    {
                        sorted[kind][sizes[kind] % BATCH] = at as u8;
                        sizes[kind] += usize::from(is);
                    }
                }
                let of_kind = |kind: usize| {
                    let entries =
                        sorted[kind][..sizes[kind]].iter().map(|&at| batch[usize::from(at)]);
                    entries.map(|entry| (layout.places[entry.index as usize], entry.count))
                };
                let mut put = |shift: usize, column: u32| {
                    let word = 8 * (column % (1 << bits)) as u16;
                    groups[(column >> bits) as usize * shifts + shift].push(word);
                };
                memory::reserve(&mut own.items, batch.len() * (1 + layout.strings / (1 << 15)))?;
                for (place, count) in of_kind(0) {
                    visit(place.span(), count, |visit| own.items.push(visit));
                }
                of_kind(1).for_each(|(place, _)| put(0, place.column()));
                for (place, count) in of_kind(2) {
                    visits(layout, place, count, |visit| own.items.push(visit));
                    if place.stored == Stored::Bits {
                        bit_columns(coding, place, count, &mut put);
                    }
                }
                done += batch.len();
                if done % GRAIN < batch.len() {
                    job.check()?;
                }
            }
            own.end_key()?;
            for (block, groups) in blocks.iter_mut().zip(groups.chunks_mut(shifts)) {
                for group in groups {
                    group.resize(group.len().next_multiple_of(STEP), EMPTY);
                    memory::reserve(&mut block.chosen.items, group.len())?;
                    block.chosen.items.append(group);
                    block.chosen.end_key()?;
                }
            }
        }
        blocks.retain(|block| !block.chosen.items.is_empty());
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

//! The columns of a matrix, with each feature stored in the tier that suits it.

use std::ops::Range;

use bytemuck::Zeroable;

use super::bits::{Bits, BlockWords, LARGEST_BLOCK, TILE};
use super::term::{Scale, Term};
use super::tiers::{Coding, Costs, Tier};
use crate::memory::Aligned;
use crate::sparse::{Entry, Sparse, ones_apart};
use crate::{Error, Job, Result, memory, simd};

/// Dense columns are padded to a multiple of this.
pub const LANES: usize = 64;

pub struct Layout {
    pub term: Term,
    pub costs: Costs,
    pub strings: usize,
    /// Each string's scale, for [`Term::Entropy`].
    pub scales: Vec<Scale>,
    pub places: Vec<Place>,
    postings: Sparse,
    frequent: Vec<Frequent>,
    rests: Vec<Entry>,
    /// Tile after tile, each with the same `bit_columns`.
    bits: Aligned<Bits>,
    pub bit_columns: usize,
    /// The bit columns come in blocks of this many. Each starts with an empty one.
    pub block: usize,
    /// The most bit columns of a feature, and the largest count of one that has any.
    pub most_levels: usize,
    pub largest_in_bits: u32,
    /// Whether the term is of whole numbers, and each string's sum with itself fits 16 bits.
    pub is_narrow: bool,
    /// Dense columns, one after another: counts for [`Term::Min`], else `values`.
    counts: Vec<u16>,
    /// A column of what the term needs of each count, or for entropy two: masses and their logs.
    values: Vec<f64>,
    /// The masses and logs of the counts 1, 2 and so on, laid out as `values`.
    class_masses: Vec<f64>,
    /// The lengths of all lists, squared and summed: the work of the whole matrix by lists alone.
    pub hits: f64,
}

/// Where a feature is. Every feature keeps its whole list, whatever else it has.
#[derive(Clone, Copy, Zeroable)]
pub struct Place {
    /// A rare feature's start in the postings. For a frequent one, its first bit column or its dense
    /// column and, in the high half, its index among the frequent.
    address: u64,
    pub len: u32,
    pub stored: Stored,
    pub levels: u8,
    pub has_rest: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Zeroable)]
#[repr(u8)]
pub enum Stored {
    List = 0,
    Bits,
    Dense,
}

impl Place {
    #[inline(always)]
    pub fn column(self) -> u32 {
        self.address as u32
    }
}

#[derive(Clone, Copy, Zeroable)]
struct Frequent {
    feature: usize,
    start: usize,
    rest_start: usize,
    rest_end: usize,
}

/// A position in each store.
#[derive(Clone, Copy, Default)]
struct Extent {
    frequent: usize,
    rests: usize,
    bit_columns: usize,
    dense_columns: usize,
}

impl Extent {
    /// Takes room for a feature, whose bit columns lie within one block. Returns its first column.
    fn add(&mut self, tier: Tier, block: usize) -> usize {
        self.frequent += 1;
        let Tier::Bits { levels, rest } = tier else {
            self.dense_columns += 1;
            return self.dense_columns - 1;
        };
        let next_block = self.bit_columns.next_multiple_of(block);
        let fits = self.bit_columns + levels as usize <= next_block;
        let first = if fits { self.bit_columns } else { next_block + 1 };
        self.bit_columns = first + levels as usize;
        self.rests += rest as usize;
        first
    }
}

/// The parts of the stores that one run of features fills.
struct Share<'a> {
    start: Extent,
    places: &'a mut [Place],
    frequent: &'a mut [Frequent],
    rests: &'a mut [Entry],
    tiles: Vec<&'a mut [Bits]>,
    counts: &'a mut [u16],
    values: &'a mut [f64],
}

impl Layout {
    /// Whether strings with these sums with themselves have all their sums fit 16 bits, and whether
    /// so many postings and their rests can be found by 32.
    pub fn could_be_narrow(own_sums: &[u64], postings: usize) -> bool {
        postings < 1 << 31 && own_sums.iter().all(|&sum| sum <= u16::MAX.into())
    }

    /// Lays out `postings`, the strings of each feature.
    pub fn new(
        postings: Sparse,
        term: Term,
        scales: Vec<Scale>,
        groupable: bool,
        is_narrow: bool,
        job: &Job,
    ) -> Result<Self> {
        job.begin("layout", postings.entries.len() as u64);
        let (strings, runs) = (postings.width, postings.runs());
        // Mapping the spare columns of a block would take a tiny input longer than its lists do.
        let is_tiny = is_narrow && postings.entries.len() < job.sizes().least_partitioned / 32;
        let costs = Costs::new(&term, strings, groupable && !is_tiny, is_narrow);
        let chosen = job.map(&runs, |run| {
            let (mut tiers, mut hits) = (Vec::new(), 0);
            simd::vectorised(
                #[inline(always)]
                || {
                    for feature in run.clone() {
                        let list = postings.list(feature);
                        hits += (list.len() as u128).pow(2);
                        let (tier, largest) = costs.tier(list);
                        if tier != Tier::List {
                            tiers.push((feature, tier, largest));
                        }
                    }
                },
            );
            Ok((tiers, hits))
        })?;
        let (mut total, mut most_levels, mut largest_in_bits) = (Extent::default(), 0, 0);
        let (mut starts, block) = (Vec::with_capacity(runs.len() + 1), job.sizes().block);
        for (tiers, ..) in &chosen {
            starts.push(total);
            for &(_, tier, largest) in tiers {
                total.add(tier, block);
                if let Tier::Bits { levels, .. } = tier {
                    most_levels = most_levels.max(levels as usize);
                    largest_in_bits = largest_in_bits.max(largest);
                }
            }
        }
        starts.push(total);
        if total.bit_columns >= u32::MAX as usize {
            return Err(Error::OutOfMemory { bytes: total.bit_columns * size_of::<Bits>() });
        }

        let padded = strings.next_multiple_of(LANES);
        let (count_size, value_size) = match term {
            Term::Min => (padded, 0),
            Term::Entropy(_) => (0, 2 * padded),
            _ => (0, padded),
        };
        let mut places = memory::zeroed(postings.len())?;
        let mut frequent = memory::zeroed(total.frequent)?;
        let mut rests = memory::zeroed(total.rests)?;
        let all_bits = total.bit_columns * strings.div_ceil(TILE);
        let spare = if is_narrow && all_bits > 0 { LARGEST_BLOCK + 1 } else { 0 };
        let mut bits = Aligned::zeroed(all_bits + spare)?;
        let mut counts = memory::zeroed(total.dense_columns * count_size)?;
        let mut values = memory::zeroed(total.dense_columns * value_size)?;

        let mut tiles: Vec<_> = bits[..all_bits].chunks_mut(total.bit_columns.max(1)).collect();
        let mut left =
            (&mut places[..], &mut frequent[..], &mut rests[..], &mut counts[..], &mut values[..]);
        let shares = runs.iter().zip(starts.windows(2)).map(|(run, ends)| {
            let (start, end) = (ends[0], ends[1]);
            let (bits, dense) =
                (end.bit_columns - start.bit_columns, end.dense_columns - start.dense_columns);
            Share {
                start,
                places: take(&mut left.0, run.len()),
                frequent: take(&mut left.1, end.frequent - start.frequent),
                rests: take(&mut left.2, end.rests - start.rests),
                tiles: tiles.iter_mut().map(|tile| take(tile, bits)).collect(),
                counts: take(&mut left.3, dense * count_size),
                values: take(&mut left.4, dense * value_size),
            }
        });
        job.map(shares.zip(&runs).zip(&chosen), |((mut share, run), (tiers, ..))| {
            for (place, feature) in share.places.iter_mut().zip(run.clone()) {
                let range = postings.range(feature);
                *place = Place {
                    address: range.start as u64,
                    len: range.len() as u32,
                    stored: Stored::List,
                    levels: 0,
                    has_rest: false,
                };
            }
            let (start, mut next) = (share.start, share.start);
            for &(feature, tier, _) in tiers {
                let (list, before) = (postings.list(feature), next);
                let column = next.add(tier, block);
                let (stored, levels) = match tier {
                    Tier::Bits { levels, .. } => {
                        let (column, rests) =
                            (column - start.bit_columns, before.rests - start.rests);
                        share.write_bits(list, costs.coding, levels, column, rests);
                        (Stored::Bits, levels as u8)
                    }
                    _ => {
                        share.write_dense(
                            list,
                            &term,
                            &scales,
                            padded,
                            column - start.dense_columns,
                        );
                        (Stored::Dense, 0)
                    }
                };
                let (rest_start, rest_end) = (before.rests, next.rests);
                share.frequent[before.frequent - start.frequent] =
                    Frequent { feature, start: postings.offsets[feature], rest_start, rest_end };
                let address = (before.frequent as u64) << 32 | column as u64;
                let place = &mut share.places[feature - run.start];
                *place =
                    Place { address, stored, levels, has_rest: rest_start < rest_end, ..*place };
            }
            job.advance((postings.offsets[run.end] - postings.offsets[run.start]) as u64)
        })?;

        let class_masses = class_masses(&term, &scales, costs.most_classes as u32, padded)?;
        Ok(Self {
            hits: chosen.iter().map(|(.., hits)| hits).sum::<u128>() as f64,
            block,
            most_levels,
            largest_in_bits,
            is_narrow,
            postings,
            bit_columns: total.bit_columns,
            term,
            costs,
            strings,
            scales,
            places,
            frequent,
            rests,
            bits,
            counts,
            values,
            class_masses,
        })
    }

    /// The strings of each feature, in ascending order.
    pub fn postings(&self) -> &Sparse {
        &self.postings
    }

    /// The places that are not lists, in the order of their columns.
    pub fn frequent_places(&self) -> impl ExactSizeIterator<Item = Place> {
        self.frequent.iter().map(|frequent| self.places[frequent.feature])
    }

    pub fn bit_bytes(&self) -> usize {
        self.bit_columns * self.strings.div_ceil(TILE) * size_of::<Bits>()
    }

    /// Where a feature's list is in the postings.
    #[inline(always)]
    pub fn span(&self, place: Place) -> Range<usize> {
        let start = match place.stored {
            Stored::List => place.address as usize,
            _ => self.frequent[(place.address >> 32) as usize].start,
        };
        start..start + place.len as usize
    }

    #[inline(always)]
    pub fn list(&self, place: Place) -> &[Entry] {
        &self.postings.entries[self.span(place)]
    }

    /// Where a feature's rest is, if the rests followed the postings.
    #[inline(always)]
    pub fn rest_span(&self, place: Place) -> Range<usize> {
        let frequent = &self.frequent[(place.address >> 32) as usize];
        let postings = self.postings.entries.len();
        postings + frequent.rest_start..postings + frequent.rest_end
    }

    /// The entries from the start of a [`span`](Self::span) or a [`rest_span`](Self::rest_span) on.
    #[inline(always)]
    pub fn entries_from(&self, start: u32) -> &[Entry] {
        let (start, postings) = (start as usize, &self.postings.entries);
        match start.checked_sub(postings.len()) {
            None => &postings[start..],
            Some(start) => &self.rests[start..],
        }
    }

    /// What the bit columns of a feature leave out.
    #[inline(always)]
    pub fn rest(&self, place: Place) -> &[Entry] {
        let frequent = &self.frequent[(place.address >> 32) as usize];
        &self.rests[frequent.rest_start..frequent.rest_end]
    }

    #[inline(always)]
    pub fn tile(&self, tile: usize) -> &[Bits] {
        &self.bits[tile * self.bit_columns..][..self.bit_columns]
    }

    /// The words of a narrow layout's tile, from the start of a block on.
    #[inline(always)]
    pub fn block_words(&self, tile: usize, block: usize) -> &BlockWords {
        let bits = &self.bits[tile * self.bit_columns + block * self.block..];
        bytemuck::cast_slice(bits).first_chunk().expect("the last block has columns to spare")
    }

    #[inline(always)]
    fn padded(&self) -> usize {
        self.strings.next_multiple_of(LANES)
    }

    /// A dense column of counts from string `first` on.
    #[inline(always)]
    pub fn counts(&self, column: u32, first: usize) -> &[u16] {
        &self.counts[column as usize * self.padded() + first..]
    }

    #[inline(always)]
    pub fn values(&self, column: u32, first: usize) -> &[f64] {
        &self.values[column as usize * self.padded() + first..]
    }

    /// A dense column of masses, and their logs.
    #[inline(always)]
    pub fn masses(&self, column: u32, first: usize) -> (&[f64], &[f64]) {
        self.values[2 * column as usize * self.padded() + first..].split_at(self.padded())
    }

    /// The mass that `count` has in each string from `first` on, and their logs.
    #[inline(always)]
    pub fn class_masses(&self, count: u32, first: usize) -> (&[f64], &[f64]) {
        self.class_masses[2 * (count as usize - 1) * self.padded() + first..]
            .split_at(self.padded())
    }
}

fn take<'a, T>(slice: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    slice.split_off_mut(..len).expect("the stores were sized for their shares")
}

fn class_masses(term: &Term, scales: &[Scale], classes: u32, padded: usize) -> Result<Vec<f64>> {
    let (Term::Entropy(entropy), true) = (term, term.is_scaled()) else { return Ok(Vec::new()) };
    let mut masses = memory::zeroed(2 * classes as usize * padded)?;
    for (count, column) in (1..).zip(masses.chunks_mut(2 * padded.max(1))) {
        for (string, scale) in scales.iter().enumerate() {
            let mass = entropy.mass(count, scale);
            (column[string], column[padded + string]) = (mass.value, mass.log);
        }
    }
    Ok(masses)
}

impl Share<'_> {
    fn write_bits(
        &mut self,
        list: &[Entry],
        coding: Coding,
        levels: u32,
        column: usize,
        mut rests: usize,
    ) {
        // Each tile is written at a place of its own, more than the processor follows by itself.
        for tile in &self.tiles {
            (0..levels as usize).for_each(|level| simd::prefetch(tile, column + 8 + level));
        }
        ones_apart(
            list,
            #[inline(always)]
            |index, count| {
                let (mut bits, rest) =
                    if count == 1 { (1, 0) } else { coding.split(count, levels) };
                let columns = &mut self.tiles[index as usize / TILE][column..];
                while bits != 0 {
                    columns[bits.trailing_zeros() as usize].set(index as usize);
                    bits &= bits - 1;
                }
                if rest > 0 {
                    self.rests[rests] = Entry { index, count: rest };
                    rests += 1;
                }
            },
        );
    }

    fn write_dense(
        &mut self,
        list: &[Entry],
        term: &Term,
        scales: &[Scale],
        padded: usize,
        column: usize,
    ) {
        let first = column * padded;
        for &Entry { index, count } in list {
            let string = index as usize;
            match term {
                Term::Min => self.counts[first + string] = count as u16,
                Term::Product => self.values[first + string] = count.into(),
                Term::Separable { column, .. } => self.values[first + string] = column.at(count),
                Term::Entropy(entropy) => {
                    let mass = entropy.mass(count, &scales[string]);
                    self.values[2 * first + string] = mass.value;
                    self.values[2 * first + padded + string] = mass.log;
                }
            }
        }
    }
}

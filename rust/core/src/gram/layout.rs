//! The columns of a matrix, with each feature stored in the tier that suits it.

use std::ops::Range;

use bytemuck::Zeroable;

use super::bits::{Bits, BlockWords, LARGEST_BLOCK, TILE};
use super::packed::{self, Packing};
use super::term::{Scale, Term};
use super::tiers::{Coding, Costs, Tier};
use crate::memory::Aligned;
use crate::sparse::{Entry, Sparse};
use crate::{Error, Job, Result, memory, simd};

/// Dense columns are padded to a multiple of this.
pub const LANES: usize = 64;
const BATCH: usize = 256;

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
    /// If narrow: the features that are lists alone, and from `listed` on the rests.
    pub packed: Vec<u32>,
    pub packing: Packing,
    listed: usize,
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
    /// A rare feature's start in the postings and, in a narrow layout's high half, in `packed`. For a
    /// frequent one, its first bit column or its dense column, and its index among the frequent.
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

    /// Where a rare feature is in a narrow layout's `packed`.
    #[inline(always)]
    pub fn span(self) -> Range<usize> {
        let start = (self.address >> 32) as usize;
        start..start + self.len as usize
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
    listed: usize,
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
    packed_lists: &'a mut [u32],
    packed_rests: &'a mut [u32],
    tiles: Vec<&'a mut [Bits]>,
    counts: &'a mut [u16],
    values: &'a mut [f64],
}

impl Layout {
    /// Whether strings with these sums with themselves have all their sums fit 16 bits, and whether
    /// their entries can be packed, and found by 32 bits.
    pub fn could_be_narrow(own_sums: &[u64], entries: &[Entry]) -> bool {
        let largest = Packing::new(own_sums.len()).largest_count();
        let most = own_sums.iter().copied().max().unwrap_or(0);
        entries.len() < 1 << 31
            && most <= u16::MAX.into()
            && largest > 0
            && (most <= largest.into() || entries.iter().all(|entry| entry.count <= largest))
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
            let (mut tiers, mut hits, mut listed) = (Vec::new(), 0, 0);
            simd::vectorised(
                #[inline(always)]
                || {
                    for feature in run.clone() {
                        let list = postings.list(feature);
                        hits += (list.len() as u128).pow(2);
                        let (tier, largest) = costs.tier(list);
                        if tier != Tier::List {
                            tiers.push((feature, tier, largest));
                        } else if is_narrow {
                            listed += list.len();
                        }
                    }
                },
            );
            Ok((tiers, listed, hits))
        })?;
        let (mut total, mut most_levels, mut largest_in_bits) = (Extent::default(), 0, 0);
        let (mut starts, block) = (Vec::with_capacity(runs.len() + 1), job.sizes().block);
        for (tiers, listed, _) in &chosen {
            starts.push(total);
            total.listed += listed;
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
        let (packing, packs) = (Packing::new(strings), usize::from(is_narrow));
        let mut packed = memory::zeroed(packs * (total.listed + total.rests + packed::STEP))?;
        let (mut packed_lists, mut packed_rests) = packed.split_at_mut(total.listed);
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
                packed_lists: take(&mut packed_lists, end.listed - start.listed),
                packed_rests: take(&mut packed_rests, packs * (end.rests - start.rests)),
                tiles: tiles.iter_mut().map(|tile| take(tile, bits)).collect(),
                counts: take(&mut left.3, dense * count_size),
                values: take(&mut left.4, dense * value_size),
            }
        });
        job.map(shares.zip(&runs).zip(&chosen), |((mut share, run), (tiers, ..))| {
            share.write_lists(&postings, run.clone(), tiers, is_narrow.then_some(packing));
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
            packing.pack(share.rests, share.packed_rests);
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
            packed,
            packing,
            listed: total.listed,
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

    #[inline(always)]
    pub fn list(&self, place: Place) -> &[Entry] {
        let start = match place.stored {
            Stored::List if self.is_narrow => place.address as u32 as usize,
            Stored::List => place.address as usize,
            _ => self.frequent[(place.address >> 32) as usize].start,
        };
        &self.postings.entries[start..start + place.len as usize]
    }

    /// Where a frequent feature's rest is in `packed`.
    #[inline(always)]
    pub fn rest_span(&self, place: Place) -> Range<usize> {
        let frequent = &self.frequent[(place.address >> 32) as usize];
        self.listed + frequent.rest_start..self.listed + frequent.rest_end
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
    /// Places every feature as a list, and packs the stretches between those that have other tiers.
    fn write_lists(
        &mut self,
        postings: &Sparse,
        run: Range<usize>,
        tiers: &[(usize, Tier, u32)],
        packing: Option<Packing>,
    ) {
        let (mut first, mut written) = (run.start, 0);
        for end in tiers.iter().map(|&(feature, ..)| feature).chain([run.end]) {
            let stretch = postings.offsets[first]..postings.offsets[end];
            for feature in first..run.end.min(end + 1) {
                let range = postings.range(feature);
                let packed = self.start.listed + written + (range.start - stretch.start);
                self.places[feature - run.start] = Place {
                    address: packing.map_or(0, |_| (packed as u64) << 32) | range.start as u64,
                    len: range.len() as u32,
                    ..Place::zeroed()
                };
            }
            if let Some(packing) = packing {
                packing.pack(&postings.entries[stretch.clone()], &mut self.packed_lists[written..]);
            }
            (first, written) = (end + 1, written + stretch.len());
        }
    }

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
        // Most counts are 1 and which are is unpredictable, so the others wait for a loop of their own.
        let mut others = [0u8; BATCH];
        for batch in list.chunks(BATCH) {
            let mut found = 0;
            for (at, entry) in batch.iter().enumerate() {
                let (string, is_one) = (entry.index as usize, entry.count == 1);
                self.tiles[string / TILE][column].set_if(string, is_one);
                others[found % BATCH] = at as u8;
                found += usize::from(!is_one);
            }
            for &at in &others[..found] {
                let Entry { index, count } = batch[usize::from(at)];
                let (mut bits, rest) = coding.split(count, levels);
                let columns = &mut self.tiles[index as usize / TILE][column..];
                while bits != 0 {
                    columns[bits.trailing_zeros() as usize].set_if(index as usize, true);
                    bits &= bits - 1;
                }
                if rest > 0 {
                    self.rests[rests] = Entry { index, count: rest };
                    rests += 1;
                }
            }
        }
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

//! The columns of a matrix, with each feature stored in the tier that suits it.

mod building;

use std::ops::Range;

use bytemuck::Zeroable;

use super::bits::{Bits, BlockWords, TILE};
use super::packed::Packing;
use super::term::{Scale, Term};
use super::tiers::Costs;
use crate::memory::Aligned;
use crate::routes::Load;
use crate::sparse::{Entry, Sparse};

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

    /// The strings of each feature, in ascending order.
    pub fn postings(&self) -> &Sparse {
        &self.postings
    }

    pub(crate) fn load(&self) -> Load {
        Load { columns: self.strings, entries: self.postings.entries.len(), hits: self.hits }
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

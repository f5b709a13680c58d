//! The columns of a matrix, with each feature stored in the tier that suits it.

use bytemuck::Zeroable;

use super::bits::{Bits, TILE};
use super::term::{Scale, Term};
use super::tiers::{Coding, Costs, Tier};
use crate::sparse::{Entry, Sparse};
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
    bits: Vec<Bits>,
    bit_columns: usize,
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
    /// The largest count, or 255 for any from there on.
    pub largest: u8,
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
    start: usize,
    rest_start: usize,
    rest_end: usize,
}

/// How much of each store a run of features takes, or where it starts.
#[derive(Clone, Copy, Default)]
struct Extent {
    frequent: usize,
    rests: usize,
    bit_columns: usize,
    dense_columns: usize,
}

impl Extent {
    fn add(&mut self, tier: Tier) {
        self.frequent += 1;
        match tier {
            Tier::Bits { levels, rest } => {
                self.bit_columns += levels as usize;
                self.rests += rest as usize;
            }
            _ => self.dense_columns += 1,
        }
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
    /// Lays out `postings`, the strings of each feature.
    pub fn new(
        postings: Sparse,
        term: Term,
        scales: Vec<Scale>,
        groupable: bool,
        job: &Job,
    ) -> Result<Self> {
        job.begin("layout", postings.entries.len() as u64);
        let (strings, runs) = (postings.width, postings.runs());
        let costs = Costs::new(&term, strings, groupable);
        let chosen = job.map(&runs, |run| {
            let (mut tiers, mut size, mut hits) = (Vec::new(), Extent::default(), 0.0);
            for feature in run.clone() {
                let list = postings.list(feature);
                // Whole numbers, so the total does not depend on the order of the features.
                hits += (list.len() as f64).powi(2);
                let tier = costs.tier(list);
                if tier != Tier::List {
                    tiers.push((feature, tier));
                    size.add(tier);
                }
            }
            Ok((tiers, size, hits))
        })?;
        let mut total = Extent { bit_columns: 1, ..Extent::default() };
        let mut starts = Vec::with_capacity(runs.len());
        for (tiers, ..) in &chosen {
            starts.push(total);
            tiers.iter().for_each(|&(_, tier)| total.add(tier));
        }
        if total.bit_columns > u32::MAX as usize {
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
        let mut bits = memory::zeroed(total.bit_columns * strings.div_ceil(TILE))?;
        let mut counts = memory::zeroed(total.dense_columns * count_size)?;
        let mut values = memory::zeroed(total.dense_columns * value_size)?;

        let mut tiles: Vec<_> =
            bits.chunks_mut(total.bit_columns).map(|tile| &mut tile[1..]).collect();
        let mut left =
            (&mut places[..], &mut frequent[..], &mut rests[..], &mut counts[..], &mut values[..]);
        let shares =
            runs.iter().zip(&chosen).zip(starts).map(|((run, (_, size, _)), start)| Share {
                start,
                places: take(&mut left.0, run.len()),
                frequent: take(&mut left.1, size.frequent),
                rests: take(&mut left.2, size.rests),
                tiles: tiles.iter_mut().map(|tile| take(tile, size.bit_columns)).collect(),
                counts: take(&mut left.3, size.dense_columns * count_size),
                values: take(&mut left.4, size.dense_columns * value_size),
            });
        job.map(shares.zip(&runs).zip(&chosen), |((mut share, run), (tiers, ..))| {
            for (place, feature) in share.places.iter_mut().zip(run.clone()) {
                let range = postings.range(feature);
                let counts = postings.list(feature).iter().map(|entry| entry.count);
                *place = Place {
                    address: range.start as u64,
                    len: range.len() as u32,
                    stored: Stored::List,
                    levels: 0,
                    has_rest: false,
                    largest: counts.max().unwrap_or(0).min(255) as u8,
                };
            }
            let mut used = Extent::default();
            for &(feature, tier) in tiers {
                let (list, start, before) = (postings.list(feature), share.start, used);
                used.add(tier);
                let (stored, column, levels) = match tier {
                    Tier::Bits { levels, .. } => {
                        share.write_bits(list, costs.coding, levels, before);
                        (Stored::Bits, start.bit_columns + before.bit_columns, levels as u8)
                    }
                    _ => {
                        share.write_dense(list, &term, &scales, padded, before);
                        (Stored::Dense, start.dense_columns + before.dense_columns, 0)
                    }
                };
                let (rest_start, rest_end) = (start.rests + before.rests, start.rests + used.rests);
                share.frequent[before.frequent] =
                    Frequent { start: postings.offsets[feature], rest_start, rest_end };
                let address = ((start.frequent + before.frequent) as u64) << 32 | column as u64;
                let place = &mut share.places[feature - run.start];
                *place =
                    Place { address, stored, levels, has_rest: rest_start < rest_end, ..*place };
            }
            job.advance((postings.offsets[run.end] - postings.offsets[run.start]) as u64)
        })?;

        let class_masses = class_masses(&term, &scales, costs.most_classes as u32, padded)?;
        Ok(Self {
            hits: chosen.iter().map(|(.., hits)| hits).sum(),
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
    #[allow(dead_code)]
    pub fn postings(&self, _job: &Job) -> Result<&Sparse> {
        Ok(&self.postings)
    }

    #[inline(always)]
    pub fn list(&self, place: Place) -> &[Entry] {
        let start = match place.stored {
            Stored::List => place.address as usize,
            _ => self.frequent[(place.address >> 32) as usize].start,
        };
        &self.postings.entries[start..][..place.len as usize]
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
    fn write_bits(&mut self, list: &[Entry], coding: Coding, levels: u32, used: Extent) {
        // Each tile is written at a place of its own, more than the processor follows by itself.
        for tile in &self.tiles {
            (0..levels as usize)
                .for_each(|level| simd::prefetch(tile, used.bit_columns + 8 + level));
        }
        let mut rests = used.rests;
        for entry in list {
            let string = entry.index as usize;
            let (mut bits, rest) = coding.split(entry.count, levels);
            let columns = &mut self.tiles[string / TILE][used.bit_columns..];
            while bits != 0 {
                columns[bits.trailing_zeros() as usize].set(string);
                bits &= bits - 1;
            }
            if rest > 0 {
                self.rests[rests] = Entry { index: entry.index, count: rest };
                rests += 1;
            }
        }
    }

    fn write_dense(
        &mut self,
        list: &[Entry],
        term: &Term,
        scales: &[Scale],
        padded: usize,
        used: Extent,
    ) {
        let first = used.dense_columns * padded;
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

//! Choosing each feature's tier, and filling the stores run by run.

use std::ops::Range;

use bytemuck::Zeroable;

use super::{Frequent, LANES, Layout, Place, Stored};
use crate::gram::bits::{Bits, LARGEST_BLOCK, TILE};
use crate::gram::packed::{self, Packing};
use crate::gram::term::{Scale, Term};
use crate::gram::tiers::{Coding, Costs, Tier};
use crate::memory::Aligned;
use crate::sparse::{Entry, Sparse};
use crate::{Error, Job, Result, memory, simd};

const BATCH: usize = 256;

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

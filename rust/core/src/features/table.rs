//! Numbering 64-bit keys. A key is the n-gram itself, so equal numbers mean equal n-grams.
//!
//! These tables take keys in batches and prefetch their slots, which a general map cannot do.

use bytemuck::Zeroable;
use serde::{Deserialize, Serialize};

use crate::sparse::GRAIN;
use crate::symbols::{ABSENT, offsets_of};
use crate::{Error, Job, Result, memory, message, simd};

/// The most keys to pass at once.
pub const BATCH: usize = 256;
const PREFETCH_DISTANCE: usize = 16;

#[derive(Clone, Copy, Zeroable)]
#[repr(C, packed(4))]
struct Slot {
    key: u64,
    /// One more than the id, or 0 in an empty slot.
    number: u32,
}

/// Gives keys the ids 0, 1, 2 and so on, in order of first sight.
#[derive(Default)]
pub struct Table {
    slots: Vec<Slot>,
    keys: Vec<u64>,
}

#[inline(always)]
fn hash(key: u64) -> u64 {
    let product = u128::from(key ^ 0x243F_6A88_85A3_08D3) * 0x9E37_79B9_7F4A_7C15;
    ((product >> 64) as u64 ^ product as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

impl Table {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn into_keys(self) -> Vec<u64> {
        self.keys
    }

    #[inline(always)]
    fn home(&self, key: u64) -> usize {
        (hash(key) >> (64 - self.slots.len().trailing_zeros())) as usize
    }

    /// The slot that holds `key`, or the empty one where it belongs.
    #[inline(always)]
    fn probe(slots: &[Slot], key: u64, mut at: usize) -> usize {
        loop {
            let slot = slots[at];
            if slot.key == key || slot.number == 0 {
                return at;
            }
            at = (at + 1) & (slots.len() - 1);
        }
    }

    /// Makes room for `additional` more keys at a load of at most a half.
    pub fn reserve(&mut self, additional: usize, job: &Job) -> Result<()> {
        let wanted = self.len() + additional;
        if 2 * wanted > self.slots.len() {
            if wanted >= ABSENT as usize {
                return Err(too_many_ngrams());
            }
            // Growing fourfold while that is cheap in memory saves most of the rehashing.
            let least = if self.slots.len() < 1 << 18 { 4 * self.slots.len() } else { 0 };
            self.slots = Vec::new();
            self.slots =
                memory::zeroed_and_mapped((2 * wanted).next_power_of_two().max(least), job)?;
            let keys = std::mem::take(&mut self.keys);
            self.keys = memory::with_capacity(self.slots.len() / 2)?;
            for batch in keys.chunks(BATCH) {
                self.insert(batch, &mut [0; BATCH]);
                if self.len().is_multiple_of(GRAIN) {
                    job.check()?;
                }
            }
        }
        Ok(())
    }

    /// Writes the id of each of at most [`BATCH`] keys, numbering the new ones.
    pub fn intern(&mut self, keys: &[u64], ids: &mut [u32], job: &Job) -> Result<()> {
        self.reserve(keys.len(), job)?;
        self.insert(keys, ids);
        Ok(())
    }

    fn insert(&mut self, keys: &[u64], ids: &mut [u32]) {
        let mut homes = [0; PREFETCH_DISTANCE];
        for (home, &key) in homes.iter_mut().zip(keys) {
            *home = self.home(key);
            simd::prefetch(&self.slots, *home);
        }
        let shift = 64 - self.slots.len().trailing_zeros();
        let slots = &mut self.slots[..];
        for (position, (&key, id)) in keys.iter().zip(ids).enumerate() {
            let home = homes[position % PREFETCH_DISTANCE];
            if let Some(&ahead) = keys.get(position + PREFETCH_DISTANCE) {
                let home = (hash(ahead) >> shift) as usize;
                homes[position % PREFETCH_DISTANCE] = home;
                simd::prefetch(slots, home);
            }
            let slot = &mut slots[Self::probe(slots, key, home)];
            if slot.number == 0 {
                self.keys.push(key);
                *slot = Slot { key, number: self.keys.len() as u32 };
            }
            *id = slot.number - 1;
        }
    }

    #[inline(always)]
    fn get(&self, key: u64) -> Option<u32> {
        if self.slots.is_empty() {
            return None;
        }
        self.slots[Self::probe(&self.slots, key, self.home(key))].number.checked_sub(1)
    }

    fn intern_all(&mut self, keys: &[u64], job: &Job) -> Result<Vec<u32>> {
        let mut ids = memory::zeroed(keys.len())?;
        for (batch, (keys, ids)) in keys.chunks(BATCH).zip(ids.chunks_mut(BATCH)).enumerate() {
            self.intern(keys, ids, job)?;
            if batch % BATCH == BATCH - 1 {
                job.check()?;
            }
        }
        Ok(ids)
    }
}

pub fn too_many_ngrams() -> Error {
    Error::Invalid(message![format!(
        "the strings have more than {ABSENT} distinct n-grams, which is the limit. Use a smaller \
         n or a narrower range, or work in blocks."
    )])
}

/// A finished numbering, in shards that were built in parallel.
pub struct Numbering {
    shards: Vec<Table>,
    /// The first id of each shard, and the number of ids.
    offsets: Vec<usize>,
}

/// For each of several tables, what its ids became.
pub type Renumbering = Vec<Vec<u32>>;

fn shard_of(key: u64, shards: usize) -> usize {
    // Slots are chosen by the top bits of the hash, so these do not crowd them.
    (hash(key) >> 16) as usize & (shards - 1)
}

impl Numbering {
    pub fn len(&self) -> usize {
        self.offsets[self.shards.len()]
    }

    fn new(shards: Vec<Table>) -> Result<Self> {
        let offsets = offsets_of(shards.iter().map(Table::len))?;
        if offsets[shards.len()] >= ABSENT as usize {
            return Err(too_many_ngrams());
        }
        Ok(Self { shards, offsets })
    }

    /// One numbering of the keys of all `tables`.
    pub fn merge(mut tables: Vec<Table>, job: &Job) -> Result<(Self, Renumbering)> {
        if tables.len() == 1 {
            let same = memory::collect(0..tables[0].len() as u32)?;
            return Ok((Self::new(vec![tables.remove(0)])?, vec![same]));
        }
        let shards = (4 * tables.len()).next_power_of_two();
        let sorted = job.map(tables, |table| {
            let keys = table.into_keys();
            let share = || memory::with_capacity(keys.len() / shards * 9 / 8 + 64);
            let mut by_shard = (0..shards).map(|_| share()).collect::<Result<Vec<_>>>()?;
            for block in keys.chunks(GRAIN) {
                block
                    .iter()
                    .try_for_each(|&key| memory::push(&mut by_shard[shard_of(key, shards)], key))?;
                job.check()?;
            }
            Ok((keys, by_shard))
        })?;
        let merged = job.map(0..shards, |shard| {
            let mut table = Table::default();
            let lists = sorted.iter().map(|(_, by_shard)| &by_shard[shard]);
            table.reserve(lists.clone().map(Vec::len).max().unwrap_or(0) * 3 / 2, job)?;
            let ids = lists.map(|keys| table.intern_all(keys, job)).collect::<Result<Vec<_>>>()?;
            Ok((table, ids))
        })?;
        let (tables, ids): (Vec<_>, Vec<_>) = merged.into_iter().unzip();
        let numbering = Self::new(tables)?;
        let renumbering = job.map(sorted.into_iter().enumerate(), |(source, (keys, _))| {
            let mut next: Vec<_> = ids.iter().map(|by_source| by_source[source].iter()).collect();
            memory::collect(keys.iter().map(|&key| {
                let shard = shard_of(key, shards);
                numbering.offsets[shard] as u32 + next[shard].next().expect("one id for each key")
            }))
        })?;
        Ok((numbering, renumbering))
    }

    /// A numbering of keys that all differ. Each batch comes with the label of its first key, and the
    /// next keys have the next labels. `labels` gets the label of each id.
    pub fn of_distinct(batches: &[(usize, &[u64])], labels: &mut [u32], job: &Job) -> Result<Self> {
        // Small shards are built within the cache.
        let shards = (labels.len() / (GRAIN / 2)).next_power_of_two().min(1 << 8);
        let sizes = offsets_of(batches.iter().map(|(_, keys)| keys.len()))?;
        let sorted = job.map(crate::split_evenly(&sizes, usize::MAX, 2 * GRAIN), |run| {
            let share = (sizes[run.end] - sizes[run.start]) / shards * 9 / 8 + 16;
            let lists = || Ok((memory::with_capacity(share)?, memory::with_capacity(share)?));
            let mut by_shard = (0..shards).map(|_| lists()).collect::<Result<Vec<_>>>()?;
            for &(first, keys) in &batches[run] {
                for (label, &key) in (first..).zip(keys) {
                    let (keys, labels) = &mut by_shard[shard_of(key, shards)];
                    memory::push(keys, key)?;
                    memory::push(labels, label as u32)?;
                }
            }
            Ok(by_shard)
        })?;
        let size = |shard: usize| sorted.iter().map(|by_shard| by_shard[shard].0.len()).sum();
        let targets = memory::carve(labels, (0..shards).map(size));
        Self::new(job.map(targets.into_iter().enumerate(), |(shard, target)| {
            let mut table = Table::default();
            table.reserve(target.len(), job)?;
            for (keys, labels) in sorted.iter().map(|by_shard| &by_shard[shard]) {
                target[table.len()..][..labels.len()].copy_from_slice(labels);
                table.intern_all(keys, job)?;
            }
            Ok(table)
        })?)
    }

    /// The ids here of the keys of `tables`, or [`ABSENT`].
    pub fn look_up(&self, tables: Vec<Table>, job: &Job) -> Result<Renumbering> {
        job.map(tables, |table| {
            let mut ids = memory::with_capacity(table.len())?;
            for (batch, keys) in table.keys.chunks(2 * PREFETCH_DISTANCE).enumerate() {
                for &key in keys {
                    let table = &self.shards[shard_of(key, self.shards.len())];
                    if !table.slots.is_empty() {
                        simd::prefetch(&table.slots, table.home(key));
                    }
                }
                ids.extend(keys.iter().map(|&key| {
                    let shard = shard_of(key, self.shards.len());
                    self.shards[shard].get(key).map_or(ABSENT, |id| self.offsets[shard] as u32 + id)
                }));
                if batch % 2048 == 2047 {
                    job.check()?;
                }
            }
            Ok(ids)
        })
    }

    pub fn key(&self, id: u32) -> u64 {
        let shard = self.offsets.partition_point(|&offset| offset <= id as usize) - 1;
        self.shards[shard].keys[id as usize - self.offsets[shard]]
    }
}

impl Serialize for Numbering {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.shards.iter().map(|table| &table.keys))
    }
}

impl<'de> Deserialize<'de> for Numbering {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let table = |keys: Vec<u64>| {
            let (mut table, job) = (Table::default(), Job::default());
            table.reserve(keys.len(), &job)?;
            table.intern_all(&keys, &job).map(|_| table)
        };
        let shards = Vec::deserialize(deserializer)?.into_iter().map(table).collect::<Result<_>>();
        shards.and_then(Self::new).map_err(serde::de::Error::custom)
    }
}

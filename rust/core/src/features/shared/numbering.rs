//! Numbering the n-grams of one bucket.

use bytemuck::{Pod, Zeroable};

use super::keys::spread;
use super::partition::grow;
use crate::features::table::too_many_ngrams;
use crate::{Result, memory, simd};

/// Loops that store where a load says take this many items at a time, and load them all first. Many
/// virtual machines let no load pass a store whose address is not known yet.
pub const UNROLL: usize = 8;

pub trait Key: Pod + Eq + Into<u64> + Send + Sync {}

impl Key for u32 {}
impl Key for u64 {}

/// A key and its number. An empty slot has the number 0.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, packed(4))]
struct Slot<K>(K, u32);

/// Numbers keys from 1 in order of first sight. Unlike a `Table` it stays in the cache, where a
/// wrongly guessed branch costs more than a load does.
pub struct Numbers<K> {
    slots: Vec<Slot<K>>,
    pub count: usize,
}

#[inline(always)]
fn home(key: impl Key, slots: usize) -> usize {
    (spread(key.into()) >> (64 - slots.trailing_zeros())) as usize
}

/// The slot that holds `key`, or the empty one where it belongs, from `at` on.
#[inline(always)]
fn probe<K: Key>(slots: &[Slot<K>], key: K, mut at: usize) -> usize {
    // One test for both, as which it is cannot be guessed.
    while (slots[at].0.into() ^ key.into()).min(slots[at].1.into()) != 0 {
        at = (at + 1) & (slots.len() - 1);
    }
    at
}

impl<K: Key> Numbers<K> {
    pub fn new() -> Self {
        Self { slots: Vec::new(), count: 0 }
    }

    /// Starts again, with room for about `expected` keys.
    pub fn clear(&mut self, expected: usize) -> Result<()> {
        self.count = 0;
        self.slots.clear();
        grow(&mut self.slots, (4 * expected).next_power_of_two().max(64))
    }

    fn reserve(&mut self, additional: usize) -> Result<()> {
        if self.count + additional >= u32::MAX as usize {
            return Err(too_many_ngrams());
        }
        if 2 * (self.count + additional) > self.slots.len() {
            let mut slots = memory::zeroed((4 * (self.count + additional)).next_power_of_two())?;
            for &slot in self.slots.iter().filter(|slot| slot.1 != 0) {
                let at = probe(&slots, slot.0, home(slot.0, slots.len()));
                slots[at] = slot;
            }
            self.slots = slots;
        }
        Ok(())
    }

    /// The number of `key`, or 0.
    #[inline(always)]
    pub fn get(&self, key: K) -> u32 {
        self.slots[probe(&self.slots, key, home(key, self.slots.len()))].1
    }

    /// Writes the number of each key.
    #[inline(never)]
    pub fn number(&mut self, keys: &[K], numbers: &mut [u32]) -> Result<()> {
        self.reserve(keys.len())?;
        self.count = simd::vectorised(
            #[inline(always)]
            || {
                let (slots, mut next) = (&mut self.slots[..], self.count as u32 + 1);
                // The slots of a whole piece are found first, and come into the cache meanwhile.
                for (keys, numbers) in keys.chunks(64).zip(numbers.chunks_mut(64)) {
                    let mut homes = [0; 64];
                    for (at, &key) in homes.iter_mut().zip(keys) {
                        *at = home(key, slots.len());
                        simd::prefetch(slots, *at);
                    }
                    for ((&key, &home), number) in keys.iter().zip(&homes).zip(numbers) {
                        let slot = &mut slots[probe(slots, key, home)];
                        let is_new = slot.1 == 0;
                        *number = std::hint::select_unpredictable(is_new, next, slot.1);
                        *slot = Slot(key, *number);
                        next += u32::from(is_new);
                    }
                }
                next as usize - 1
            },
        );
        Ok(())
    }

    /// A further number, for a key that two n-grams turned out to have.
    fn add(&mut self) -> Result<u32> {
        self.reserve(1)?;
        self.count += 1;
        Ok(self.count as u32)
    }
}

/// Tells apart the n-grams that have one hash, by their symbols.
#[derive(Default)]
pub struct Witnesses {
    /// By number: where the n-gram was first seen, and the next number with its hash, or 0.
    seen: Vec<(usize, u32)>,
}

impl Witnesses {
    pub fn clear(&mut self) {
        self.seen.clear();
    }

    /// Corrects the numbers of the windows at `places`. `same` compares two places.
    #[inline(always)]
    pub fn confirm(
        &mut self,
        table: &mut Numbers<impl Key>,
        (places, numbers): (&[usize], &mut [u32]),
        prefetch: impl Fn(usize),
        same: impl Fn(usize, usize) -> bool,
    ) -> Result<()> {
        let mut next = self.seen.len().max(1) as u32;
        grow(&mut self.seen, table.count + 1)?;
        for (places, numbers) in places.chunks(256).zip(numbers.chunks_mut(256)) {
            // Numbers are given in order, so a window is its n-gram's first if it has the next one.
            let (mut firsts, mut again, mut found, start) = ([0u8; 256], [0u8; 256], 0, next);
            for (at, &number) in numbers.iter().enumerate() {
                (firsts[(at - found) % 256], again[found % 256]) = (at as u8, at as u8);
                found += usize::from(number < next);
                next = next.max(number + 1);
            }
            for (seen, &at) in self.seen[start as usize..next as usize].iter_mut().zip(&firsts) {
                seen.0 = places[usize::from(at)];
            }
            for &at in &again[..found] {
                prefetch(places[usize::from(at)]);
                prefetch(self.seen[numbers[usize::from(at)] as usize].0);
            }
            for &at in &again[..found] {
                let (place, number) = (places[usize::from(at)], &mut numbers[usize::from(at)]);
                *number = match self.find(*number, |first| same(first, place)) {
                    Ok(number) => number,
                    Err(last) => {
                        let new = table.add()?;
                        memory::push(&mut self.seen, (place, 0))?;
                        self.seen[last as usize].1 = new;
                        new
                    }
                };
            }
        }
        Ok(())
    }

    /// Of the numbers with the hash of `number`, the one whose first place `fits`; or else the last.
    #[inline(always)]
    pub fn find(&self, mut number: u32, fits: impl Fn(usize) -> bool) -> Result<u32, u32> {
        loop {
            match self.seen[number as usize] {
                (first, _) if fits(first) => return Ok(number),
                (_, 0) => return Err(number),
                (_, next) => number = next,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ngrams_with_one_hash_get_numbers_of_their_own() {
        let symbols: Vec<usize> = (0..3000).map(|place| place * place % 211).collect();
        let (mut table, mut witnesses) = (Numbers::new(), Witnesses::default());
        table.clear(0).unwrap();
        let (places, mut numbers) = (Vec::from_iter(0..symbols.len()), vec![0; symbols.len()]);
        for (places, numbers) in places.chunks(100).zip(numbers.chunks_mut(100)) {
            let hashes: Vec<_> = places.iter().map(|&place| symbols[place] as u64 % 7).collect();
            table.number(&hashes, numbers).unwrap();
            let same = |one: usize, other: usize| symbols[one] == symbols[other];
            witnesses.confirm(&mut table, (places, numbers), drop, same).unwrap();
        }
        for (one, other) in places.iter().flat_map(|&one| (0..211).map(move |other| (one, other))) {
            assert_eq!(numbers[one] == numbers[other], symbols[one] == symbols[other]);
        }
    }
}

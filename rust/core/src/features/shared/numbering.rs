//! Numbering the n-grams of one bucket.

use super::keys::spread;
use crate::{Result, memory};

/// Numbers keys from 1 in order of first sight. Unlike a `Table` it stays in the cache, where a
/// wrongly guessed branch costs more than a load does.
#[derive(Default)]
pub struct Numbers {
    /// A number, or 0.
    slots: Vec<u32>,
    /// By number.
    keys: Vec<u64>,
    pub count: usize,
}

impl Numbers {
    /// Starts again, with room for about `expected` keys.
    pub fn clear(&mut self, expected: usize) -> Result<()> {
        self.count = 0;
        self.resize(expected)
    }

    fn resize(&mut self, keys: usize) -> Result<()> {
        let size = (5 * keys).next_power_of_two().max(64);
        self.slots.clear();
        memory::reserve(&mut self.slots, size)?;
        self.slots.resize(size, 0);
        for number in 1..=self.count {
            let at = self.probe(self.keys[number]);
            // A number from `add` repeats an earlier key.
            if self.slots[at] == 0 {
                self.slots[at] = number as u32;
            }
        }
        Ok(())
    }

    fn reserve(&mut self, additional: usize) -> Result<()> {
        let wanted = self.count + additional + 2;
        if wanted > u32::MAX as usize {
            return Err(crate::features::table::too_many_ngrams());
        }
        super::partition::grow(&mut self.keys, wanted)?;
        match 3 * self.count + 2 * additional > self.slots.len() {
            true => self.resize(self.count + additional),
            false => Ok(()),
        }
    }

    #[inline(always)]
    fn home(slots: &[u32], key: u64) -> usize {
        (spread(key) >> (64 - slots.len().trailing_zeros())) as usize
    }

    /// The slot that holds `key`, or the empty one where it belongs.
    #[inline(always)]
    fn probe(&self, key: u64) -> usize {
        let mut at = Self::home(&self.slots, key);
        while self.slots[at] != 0 && self.keys[self.slots[at] as usize] != key {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    /// By number, from 1.
    pub fn keys(&self) -> &[u64] {
        self.keys.get(1..=self.count).unwrap_or_default()
    }

    /// The number of `key`, or 0.
    #[inline(always)]
    pub fn get(&self, key: u64) -> u32 {
        self.slots[self.probe(key)]
    }

    /// Writes the number of each key.
    #[inline(never)]
    pub fn number(&mut self, keys: &[u64], numbers: &mut [u32]) -> Result<()> {
        self.reserve(keys.len())?;
        let (slots, known) = (&mut self.slots[..], &mut self.keys[..]);
        let mut next = self.count as u32 + 1;
        for (&key, number) in keys.iter().zip(numbers) {
            // An empty slot leads to this copy, so a new key and a known one take the same branch.
            known[0] = key;
            let mut at = Self::home(slots, key);
            while known[slots[at] as usize] != key {
                at = (at + 1) & (slots.len() - 1);
            }
            let is_new = slots[at] == 0;
            *number = std::hint::select_unpredictable(is_new, next, slots[at]);
            slots[at] = *number;
            known[next as usize] = key;
            next += u32::from(is_new);
        }
        self.count = next as usize - 1;
        Ok(())
    }

    /// A further number for the key of `number`, which two n-grams turned out to have.
    pub fn add(&mut self, number: u32) -> Result<u32> {
        self.reserve(1)?;
        self.count += 1;
        self.keys[self.count] = self.keys[number as usize];
        Ok(self.count as u32)
    }
}

/// Tells apart the n-grams that have one hash, by their symbols.
#[derive(Default)]
pub struct Witnesses {
    /// By number: where the n-gram was first seen, plus 1, and the next number with its hash, or 0.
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
        table: &mut Numbers,
        (places, numbers): (&[usize], &mut [u32]),
        prefetch: impl Fn(usize),
        same: impl Fn(usize, usize) -> bool,
    ) -> Result<()> {
        super::partition::grow(&mut self.seen, table.count + 1)?;
        for (places, numbers) in places.chunks(64).zip(numbers.chunks_mut(64)) {
            let (mut again, mut found) = ([0u8; 64], 0);
            for (at, (&place, &number)) in places.iter().zip(&*numbers).enumerate() {
                let first = &mut self.seen[number as usize].0;
                again[found % 64] = at as u8;
                found += usize::from(*first != 0);
                *first = std::hint::select_unpredictable(*first != 0, *first, place + 1);
            }
            for &at in &again[..found] {
                prefetch(places[usize::from(at)]);
                prefetch(self.seen[numbers[usize::from(at)] as usize].0 - 1);
            }
            for &at in &again[..found] {
                let (place, number) = (places[usize::from(at)], &mut numbers[usize::from(at)]);
                *number = match self.find(*number, |first| same(first, place)) {
                    Ok(number) => number,
                    Err(last) => {
                        let new = table.add(last)?;
                        memory::push(&mut self.seen, (place + 1, 0))?;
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
                (first, _) if fits(first - 1) => return Ok(number),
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
        let (mut table, mut witnesses) = (Numbers::default(), Witnesses::default());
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

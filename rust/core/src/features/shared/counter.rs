//! The n-grams of one string at a time, and its exact sum with any other.

use super::Overlap;
use super::keys::{BATCH, Keying};
use super::numbering::{Numbers, Witnesses};
use super::partition::grow;
use crate::features::text::Text;
use crate::{Job, Result};

pub struct Counter<'a> {
    keying: Keying,
    overlap: Overlap,
    /// The text of the string that was read last.
    text: &'a Text,
    table: Numbers,
    witnesses: Witnesses,
    /// By number, from 1: how often that string has an n-gram, and how often the other has so far.
    counts: Vec<u32>,
    met: Vec<u32>,
    keys: Vec<u64>,
    numbers: Vec<u32>,
    places: Vec<usize>,
}

impl<'a> Counter<'a> {
    pub fn new(text: &'a Text, keying: Keying, overlap: Overlap) -> Self {
        let (table, witnesses, counts, met) = Default::default();
        let (keys, numbers, places) = (vec![0; BATCH], vec![0; BATCH], Vec::new());
        Self { keying, overlap, text, table, witnesses, counts, met, keys, numbers, places }
    }

    /// Counts one string.
    pub fn read(&mut self, string: usize, job: &Job) -> Result<()> {
        let (text, keying) = (self.text, self.keying);
        self.table.clear(text.span(string).len().min(1 << 16))?;
        self.witnesses.clear();
        self.counts.clear();
        for (done, batch) in keying.batches(text, text.span(string)).enumerate() {
            let (keys, numbers) = (&mut self.keys[..batch.len()], &mut self.numbers[..batch.len()]);
            keying.keys(text, batch.start, keys);
            self.table.number(keys, numbers)?;
            if keying.exact_bits.is_none() {
                self.places.clear();
                self.places.extend(batch);
                let same = |one, other| keying.confirms((text, one), (text, other));
                self.witnesses.confirm(&mut self.table, (&self.places, numbers), drop, same)?;
            }
            grow(&mut self.counts, self.table.count + 1)?;
            numbers.iter().for_each(|&number| self.counts[number as usize] += 1);
            if done % 64 == 63 {
                job.check()?;
            }
        }
        Ok(())
    }

    /// The key of each n-gram of that string, with what it adds to the string's sum with itself.
    #[inline(always)]
    pub fn ngrams(&self) -> impl Iterator<Item = (u64, u64)> {
        let (counts, overlap) = (self.counts.iter().skip(1), self.overlap);
        self.table.keys().iter().zip(counts).map(move |(&key, &c)| (key, overlap.of(c, c)))
    }

    /// The sum of that string with one of `other`, a text in the same alphabet.
    pub fn sum_with(&mut self, other: &Text, string: usize, job: &Job) -> Result<u64> {
        let keying = self.keying;
        self.met.clear();
        grow(&mut self.met, self.table.count + 1)?;
        for (done, batch) in keying.batches(other, other.span(string)).enumerate() {
            let keys = &mut self.keys[..batch.len()];
            keying.keys(other, batch.start, keys);
            for (place, &key) in batch.zip(&*keys) {
                let mut number = self.table.get(key);
                if number != 0 && keying.exact_bits.is_none() {
                    let fits = |first| keying.confirms((self.text, first), (other, place));
                    number = self.witnesses.find(number, fits).unwrap_or(0);
                }
                self.met[number as usize] += 1;
            }
            if done % 64 == 63 {
                job.check()?;
            }
        }
        Ok(self.counts.iter().zip(&self.met).map(|(&a, &b)| self.overlap.of(a, b)).sum())
    }
}

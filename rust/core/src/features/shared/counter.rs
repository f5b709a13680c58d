//! The n-grams of one string at a time, and its exact sum with any other.

use super::IntegerKernel;
use super::keys::{BATCH, Keying};
use super::numbering::{Numbers, UNROLL, Witnesses};
use super::partition::grow;
use crate::features::text::Text;
use crate::{Job, Result};

pub struct StringCounter<'a> {
    keying: Keying,
    pub kernel: IntegerKernel,
    /// The text of the string that was read last.
    text: &'a Text,
    table: Numbers<u64>,
    witnesses: Witnesses,
    /// By number, from 1: how often that string has an n-gram, and how often the other has so far.
    counts: Vec<u32>,
    met: Vec<u32>,
    keys: Vec<u64>,
    numbers: Vec<u32>,
    places: Vec<usize>,
}

impl<'a> StringCounter<'a> {
    pub fn new(text: &'a Text, keying: Keying, kernel: IntegerKernel) -> Self {
        let (table, (witnesses, counts, met)) = (Numbers::new(), Default::default());
        let (keys, numbers, places) = (vec![0; BATCH], vec![0; BATCH], Vec::new());
        Self { keying, kernel, text, table, witnesses, counts, met, keys, numbers, places }
    }

    /// Counts one string. `each` gets the key and the number of each window.
    pub fn read(
        &mut self,
        string: usize,
        job: &Job,
        mut each: impl FnMut(&[u64], &[u32]) -> Result<()>,
    ) -> Result<()> {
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
            tally(numbers, &mut self.counts);
            each(keys, numbers)?;
            if done % 64 == 63 {
                job.check()?;
            }
        }
        Ok(())
    }

    /// How often that string has each n-gram, by number.
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }

    /// The sum of that string with one of `other`, a text in the same alphabet.
    pub fn sum_with(&mut self, other: &Text, string: usize, job: &Job) -> Result<u64> {
        let keying = self.keying;
        self.met.clear();
        grow(&mut self.met, self.table.count + 1)?;
        for (done, batch) in keying.batches(other, other.span(string)).enumerate() {
            let keys = &mut self.keys[..batch.len()];
            keying.keys(other, batch.start, keys);
            let numbers = &mut self.numbers[..batch.len()];
            numbers.iter_mut().zip(&*keys).for_each(|(number, &key)| *number = self.table.get(key));
            for (place, number) in batch.zip(&mut *numbers) {
                if *number != 0 && keying.exact_bits.is_none() {
                    let fits = |first| keying.confirms((self.text, first), (other, place));
                    *number = self.witnesses.find(*number, fits).unwrap_or(0);
                }
            }
            tally(numbers, &mut self.met);
            if done % 64 == 63 {
                job.check()?;
            }
        }
        Ok(self.counts.iter().zip(&self.met).map(|(&a, &b)| self.kernel.of(a, b)).sum())
    }
}

#[inline(never)]
fn tally(numbers: &[u32], counts: &mut [u32]) {
    let (groups, others) = numbers.as_chunks::<UNROLL>();
    groups.iter().for_each(|&group| group.iter().for_each(|&number| counts[number as usize] += 1));
    others.iter().for_each(|&number| counts[number as usize] += 1);
}

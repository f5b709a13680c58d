//! Where the shared n-grams stand, for searches that need more than their counts.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use super::keys::Keying;
use super::partition::{Consumer, Windows, grow};
use super::postings::Wanted;
use crate::features::table::too_many_ngrams;
use crate::features::text::Text;
use crate::symbols::ABSENT;
use crate::{Job, Result, memory};

/// For each place of `text`, the number from 1 of the `wanted` n-gram that starts there, or 0. Also
/// how many such n-grams there are. Which has which number depends on the threads.
pub fn shared_windows(
    text: &Text,
    n: usize,
    wanted: Wanted,
    job: &Job,
) -> Result<(Vec<u32>, usize)> {
    let (numbers, count) = (memory::zeroed::<AtomicU32>(text.total())?, AtomicUsize::new(0));
    let texts = [text];
    // Only windows that are known by a hash keep their places.
    let windows = Windows { keying: Keying::hashed(n), ..Windows::new(&texts, n) };
    let marker = || {
        let (strings, again, firsts) = Default::default();
        Ok(Marker { wanted, numbers: &numbers, count: &count, strings, again, firsts })
    };
    windows.consume(marker, job)?;
    Ok((numbers.into_iter().map(AtomicU32::into_inner).collect(), count.into_inner()))
}

struct Marker<'a> {
    wanted: Wanted,
    numbers: &'a [AtomicU32],
    count: &'a AtomicUsize,
    /// By the bucket's own numbers: one more than the first and the last string, and the first place.
    strings: Vec<[u32; 2]>,
    firsts: Vec<usize>,
    /// The later windows: their numbers and places.
    again: Vec<(u32, usize)>,
}

impl Consumer for Marker<'_> {
    fn take(
        &mut self,
        numbers: &[u32],
        strings: &[u32],
        places: &[usize],
        count: usize,
    ) -> Result<()> {
        grow(&mut self.strings, count + 1)?;
        grow(&mut self.firsts, count + 1)?;
        for ((&number, &string), &place) in numbers.iter().zip(strings).zip(places) {
            let [first, last] = &mut self.strings[number as usize];
            *last = string + 1;
            if *first == 0 {
                (*first, self.firsts[number as usize]) = (string + 1, place / 2);
            } else {
                memory::push(&mut self.again, (number, place / 2))?;
            }
        }
        Ok(())
    }

    fn end_bucket(&mut self, _: usize, _: usize, _: &Job) -> Result<()> {
        for (own, place) in self.again.drain(..) {
            let [first, last] = self.strings[own as usize].map(|string| string as usize - 1);
            let is_wanted = match self.wanted {
                Wanted::Shared => first < last,
                Wanted::Across(divide) => first < divide && divide <= last,
                Wanted::Nothing => false,
            };
            if is_wanted {
                let of_first = &self.numbers[self.firsts[own as usize]];
                if of_first.load(Relaxed) == 0 {
                    let number = self.count.fetch_add(1, Relaxed) + 1;
                    if number >= ABSENT as usize {
                        return Err(too_many_ngrams());
                    }
                    of_first.store(number as u32, Relaxed);
                }
                self.numbers[place].store(of_first.load(Relaxed), Relaxed);
            }
        }
        self.strings.clear();
        Ok(())
    }
}

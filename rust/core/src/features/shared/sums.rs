//! The sums of all pairs among few strings, straight from the buckets.
//!
//! Each string has a bit for each n-gram of a bucket, so a pair's common n-grams are counted 64 at a
//! time. N-grams are numbered as the strings bring them. The 64 of a word therefore come from one
//! string, only its relatives have any of them, and the other pairs are skipped.

use super::IntegerKernel;
use super::numbering::UNROLL;
use super::partition::{Consumer, Windows, grow};
use crate::gram::IntegerTerm;
use crate::{Job, Result, memory, simd};

/// The lower triangle of the matrix, with the diagonal.
pub struct PairSums(Vec<u64>);

#[inline(always)]
fn row_start(string: usize) -> usize {
    string * (string + 1) / 2
}

impl PairSums {
    pub fn zeros(strings: usize) -> Result<Self> {
        memory::zeroed(row_start(strings)).map(Self)
    }

    /// The bytes that each thread needs while it adds.
    pub fn bytes(strings: usize) -> usize {
        8 * row_start(strings) + (8 << 10) * strings
    }

    pub fn get(&self, one: usize, other: usize) -> u64 {
        self.0[row_start(one.max(other)) + one.min(other)]
    }

    /// Adds what the n-grams of `windows` give each pair. The cap must be 1, or none.
    pub fn add(&mut self, windows: &Windows, kernel: IntegerKernel, job: &Job) -> Result<()> {
        let strings = windows.strings();
        let adder = || {
            Ok(PairAdder {
                kernel,
                // An odd number of cache lines keeps one string's words out of each other's sets.
                stride: strings.next_multiple_of(8) | 8,
                sums: Self::zeros(strings)?.0,
                words: Vec::new(),
                repeats: Vec::new(),
                present: memory::zeroed(strings + 16)?,
            })
        };
        for adder in windows.consume(adder, job)? {
            self.0.iter_mut().zip(adder.sums).for_each(|(sum, share)| *sum += share);
            job.check()?;
        }
        Ok(())
    }
}

struct PairAdder {
    kernel: IntegerKernel,
    stride: usize,
    sums: Vec<u64>,
    /// For each 64 n-grams, a word for each string. All zero between buckets.
    words: Vec<u64>,
    /// An n-gram, a string, and how often the string has it again.
    repeats: Vec<[u32; 3]>,
    /// The strings that have any of 64 n-grams, with their words.
    present: Vec<[u64; 2]>,
}

impl Consumer for PairAdder {
    fn take(&mut self, numbers: &[u32], strings: &[u32], _: &[usize], count: usize) -> Result<()> {
        grow(&mut self.words, (count / 64 + 1) * self.stride)?;
        let (words, stride) = (&mut self.words[..], self.stride);
        let place = |number: u32, string: u32| number as usize / 64 * stride + string as usize;
        let mut done = 0;
        if self.kernel.cap == 1 {
            for (&numbers, &strings) in
                numbers.as_chunks::<UNROLL>().0.iter().zip(strings.as_chunks::<UNROLL>().0)
            {
                (0..UNROLL).for_each(|at| {
                    words[place(numbers[at], strings[at])] |= 1 << (numbers[at] % 64)
                });
                done += UNROLL;
            }
        }
        let mut set = |number: u32, string: u32| {
            let (word, bit) = (&mut words[place(number, string)], 1 << (number % 64));
            std::mem::replace(word, *word | bit) & bit != 0 && self.kernel.cap > 1
        };
        let windows = numbers.iter().copied().zip(strings.iter().copied()).skip(done);
        memory::reserve(&mut self.repeats, numbers.len())?;
        for (number, string) in windows.filter(|&(number, string)| set(number, string)) {
            match self.repeats.last_mut() {
                Some(last) if last[..2] == [number, string] => last[2] += 1,
                _ => self.repeats.push([number, string, 1]),
            }
        }
        Ok(())
    }

    fn end_bucket(&mut self, _: usize, count: usize, job: &Job) -> Result<()> {
        self.add_repeats(job)?;
        let mut unchecked = 0;
        for words in self.words.chunks_exact_mut(self.stride).take(count / 64 + 1) {
            unchecked += simd::vectorised(
                #[inline(always)]
                || add_common(words, &mut self.present, &mut self.sums),
            );
            if unchecked > 1 << 20 {
                unchecked = 0;
                job.check()?;
            }
        }
        Ok(())
    }
}

/// Adds the bits that each two of `words` have in common, zeroes them, and says how much work it was.
#[inline(always)]
fn add_common(words: &mut [u64], present: &mut [[u64; 2]], sums: &mut [u64]) -> usize {
    let mut found = 0;
    for (line, words) in words.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        if words.iter().fold(0, |any, word| any | word) != 0 {
            for (string, word) in (8 * line as u64..).zip(std::mem::take(words)) {
                present[found] = [string, word];
                found += usize::from(word != 0);
            }
        }
    }
    for (at, &[string, word]) in present[..found].iter().enumerate() {
        let row = &mut sums[row_start(string as usize)..];
        for &[other, other_word] in &present[..=at] {
            row[other as usize] += u64::from((word & other_word).count_ones());
        }
    }
    words.len() + found * found
}

impl PairAdder {
    /// The bits give a pair 1 for an n-gram. With counts `1 + a` and `1 + b`, this adds the rest:
    /// `min(a, b)`, or `a·b + a + b`.
    fn add_repeats(&mut self, job: &Job) -> Result<()> {
        self.repeats.sort_unstable();
        self.repeats.dedup_by(|next, last| {
            let same = next[..2] == last[..2];
            last[2] += if same { next[2] } else { 0 };
            same
        });
        for repeats in self.repeats.chunk_by(|a, b| a[0] == b[0]) {
            let number = repeats[0][0] as usize;
            let words = &self.words[number / 64 * self.stride..][..self.stride];
            for (at, &[_, string, again]) in repeats.iter().enumerate() {
                let row = row_start(string as usize);
                for &[_, other, other_again] in &repeats[..=at] {
                    self.sums[row + other as usize] += self.kernel.term.of(again, other_again);
                }
                if self.kernel.term == IntegerTerm::Product {
                    let (string, again) = (string as usize, u64::from(again));
                    self.sums[row + string] += again;
                    for other in (0..words.len()).filter(|&s| words[s] >> (number % 64) & 1 != 0) {
                        self.sums[row_start(string.max(other)) + string.min(other)] += again;
                    }
                }
            }
            if repeats.len() > 64 || number.is_multiple_of(256) {
                job.check()?;
            }
        }
        self.repeats.clear();
        Ok(())
    }
}

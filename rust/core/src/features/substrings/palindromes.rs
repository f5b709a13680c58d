//! The substrings of DNA that are their own reverse complement, as a palindromic tree (Rubinchik
//! and Shur, 2015). A string has at most one new one for each base.

use crate::sparse::GRAIN;
use crate::symbols::complement;
use crate::{Job, Result, memory};

pub struct Palindrome {
    pub length: u32,
    /// Its longest proper suffix that is a palindrome.
    pub suffix: u32,
    /// The palindrome with each base after it and the complement before it, or [`EMPTY`].
    wrapped: [u32; 4],
}

pub const EMPTY: u32 = 0;

pub struct Palindromes(pub Vec<Palindrome>);

impl Palindromes {
    pub fn new() -> Self {
        Self(vec![Palindrome { length: 0, suffix: EMPTY, wrapped: [EMPTY; 4] }])
    }

    /// Among `last` and its suffixes, the longest that the last of `bases` wraps and that is `wanted`.
    fn wrappable(&self, mut last: u32, bases: &[u32], wanted: impl Fn(u32) -> bool) -> Option<u32> {
        let base = bases[bases.len() - 1];
        loop {
            let palindrome = &self.0[last as usize];
            let before = bases.len().checked_sub(palindrome.length as usize + 2);
            if before.is_some_and(|at| bases[at] == complement(base))
                && wanted(palindrome.wrapped[base as usize])
            {
                return Some(last);
            } else if last == EMPTY {
                return None;
            }
            last = palindrome.suffix;
        }
    }

    /// The longest known palindrome that ends `bases`, given the one that ended a base earlier.
    pub fn step(&self, last: u32, bases: &[u32]) -> u32 {
        let inner = self.wrappable(last, bases, |wrapped| wrapped != EMPTY);
        inner.map_or(EMPTY, |inner| self.0[inner as usize].wrapped[bases[bases.len() - 1] as usize])
    }

    pub fn learn(&mut self, stretch: &[u32], job: &Job) -> Result<()> {
        let mut last = EMPTY;
        for (at, &base) in stretch.iter().enumerate() {
            let bases = &stretch[..=at];
            if let Some(inner) = self.wrappable(last, bases, |_| true) {
                let Palindrome { length, suffix, wrapped } = self.0[inner as usize];
                if wrapped[base as usize] == EMPTY {
                    let suffix = self.step(suffix, bases);
                    self.0[inner as usize].wrapped[base as usize] = self.0.len() as u32;
                    memory::push(
                        &mut self.0,
                        Palindrome { length: length + 2, suffix, wrapped: [EMPTY; 4] },
                    )?;
                }
            }
            last = self.step(last, bases);
            if at % GRAIN == GRAIN - 1 {
                job.check()?;
            }
        }
        Ok(())
    }
}

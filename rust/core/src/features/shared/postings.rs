//! The strings of each n-gram that is shared, for the Gram engine.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Zeroable;

use super::IntegerKernel;
use super::partition::{Consumer, Windows, grow};
use crate::features::table::too_many_ngrams;
use crate::features::text::Text;
use crate::gram::IntegerTerm;
use crate::sparse::{Entry, Sparse};
use crate::symbols::{ABSENT, offsets_of};
use crate::{Job, Result, memory};

/// Which n-grams to list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// Those that two strings have.
    Shared,
    /// Those that a string before this one has, and also this one or a later one.
    Across(usize),
    Nothing,
}

/// The `wanted` n-grams of all `orders`, with capped counts. Also each string's sum with itself,
/// which means nothing if windows were sieved out.
pub fn postings(
    orders: &[Windows],
    kernel: IntegerKernel,
    wanted: Wanted,
    job: &Job,
) -> Result<(Sparse, Vec<u64>)> {
    let (texts, strings) = (orders[0].texts, orders[0].strings());
    // Each window is first taken for an n-gram of its own, and the few repeats correct that.
    let windows = |(text, s): (&&Text, usize)| {
        AtomicU64::new(orders.iter().map(|order| text.windows(s, order.keying.n) as u64).sum())
    };
    let mut own_sums = memory::with_capacity(strings)?;
    own_sums
        .extend(texts.iter().flat_map(|text| (0..text.len()).map(move |s| (text, s))).map(windows));
    let mut pieces = Vec::new();
    for windows in orders {
        let lister = || {
            let (ngrams, sightings, pieces) = Default::default();
            Ok(Lister { kernel, wanted, own_sums: &own_sums, ngrams, sightings, used: 0, pieces })
        };
        let first = pieces.len();
        pieces.extend(windows.consume(lister, job)?.into_iter().flat_map(|lister| lister.pieces));
        pieces[first..].sort_unstable_by_key(|piece: &Piece| piece.bucket);
    }
    let own_sums = own_sums.into_iter().map(AtomicU64::into_inner).collect();
    Ok((joined(pieces, strings, job)?, own_sums))
}

/// Each string's sum with itself over `orders`.
pub fn own_sums(
    text: &Text,
    orders: RangeInclusive<usize>,
    kernel: IntegerKernel,
    job: &Job,
) -> Result<Vec<u64>> {
    if kernel.term == IntegerTerm::Min && kernel.cap == u32::MAX {
        let windows = |string| orders.clone().map(|n| text.windows(string, n) as u64).sum();
        return memory::collect((0..text.len()).map(windows));
    }
    let texts = [text];
    let orders: Vec<_> = orders.map(|n| Windows::new(&texts, n)).collect();
    Ok(postings(&orders, kernel, Wanted::Nothing, job)?.1)
}

/// The lists of one bucket, and where each ends.
struct Piece {
    bucket: usize,
    ends: Vec<usize>,
    entries: Vec<Entry>,
}

fn joined(pieces: Vec<Piece>, width: usize, job: &Job) -> Result<Sparse> {
    let features: usize = pieces.iter().map(|piece| piece.ends.len()).sum();
    if features >= ABSENT as usize {
        return Err(too_many_ngrams());
    }
    let starts = offsets_of(pieces.iter().map(|piece| piece.entries.len()))?;
    let (mut offsets, mut entries) =
        (memory::zeroed(features + 1)?, memory::zeroed(starts[pieces.len()])?);
    let targets = memory::carve(&mut offsets[1..], pieces.iter().map(|piece| piece.ends.len()))
        .into_iter()
        .zip(memory::carve(&mut entries, pieces.iter().map(|piece| piece.entries.len())));
    job.map(pieces.into_iter().zip(targets).zip(starts), |((piece, (ends, entries)), start)| {
        ends.iter_mut().zip(piece.ends).for_each(|(end, own)| *end = start + own);
        entries.copy_from_slice(&piece.entries);
        Ok(())
    })?;
    Ok(Sparse { offsets, entries, width })
}

#[derive(Clone, Copy, Zeroable)]
struct Ngram {
    /// One more than the last string that had it, and where that sighting is.
    last: u32,
    sighting: u32,
    /// How many strings have it. In the end, where its next entry goes.
    strings: u32,
    /// Whether a string before the divide of [`Wanted::Across`] has it.
    is_early: u32,
}

struct Lister<'a> {
    kernel: IntegerKernel,
    wanted: Wanted,
    own_sums: &'a [AtomicU64],
    /// By number.
    ngrams: Vec<Ngram>,
    /// An n-gram, a string and its count. The first `used` are this bucket's.
    sightings: Vec<[u32; 3]>,
    used: usize,
    pieces: Vec<Piece>,
}

impl Consumer for Lister<'_> {
    fn take(&mut self, numbers: &[u32], strings: &[u32], _: &[usize], count: usize) -> Result<()> {
        if self.used + numbers.len() >= ABSENT as usize {
            return Err(too_many_ngrams());
        }
        grow(&mut self.ngrams, count + 1)?;
        grow(&mut self.sightings, self.used + numbers.len() + 1)?;
        let divide = if let Wanted::Across(divide) = self.wanted { divide as u32 } else { ABSENT };
        let (ngrams, sightings, mut used) =
            (&mut self.ngrams[..], &mut self.sightings[..], self.used);
        for (&number, &string) in numbers.iter().zip(strings) {
            let ngram = &mut ngrams[number as usize];
            if ngram.last == string + 1 {
                sightings[ngram.sighting as usize][2] += 1;
                continue;
            }
            let is_early = ngram.is_early | u32::from(string < divide);
            *ngram = Ngram {
                last: string + 1,
                sighting: used as u32,
                strings: ngram.strings + 1,
                is_early,
            };
            sightings[used] = [number, string, 1];
            used += 1;
        }
        self.used = used;
        Ok(())
    }

    fn end_bucket(&mut self, bucket: usize, _: usize, _: &Job) -> Result<()> {
        let (mut ends, mut total, mut lists) = (memory::zeroed(self.ngrams.len() + 1)?, 0, 0);
        let least_last = match self.wanted {
            Wanted::Shared => 0,
            Wanted::Across(divide) => divide as u32 + 1,
            Wanted::Nothing => ABSENT,
        };
        // The entries of the other n-grams all go to a place of their own, the first.
        for ngram in &mut self.ngrams {
            let is_wanted =
                (ngram.strings > 1) & (ngram.is_early != 0) & (ngram.last >= least_last);
            let length = ngram.strings * u32::from(is_wanted);
            (ngram.strings, ngram.is_early) =
                ((total + 1) * u32::from(is_wanted), is_wanted.into());
            total += length;
            ends[lists] = total as usize;
            lists += usize::from(is_wanted);
        }
        let mut entries = memory::zeroed(total as usize + 1)?;
        for &[number, string, count] in &self.sightings[..self.used] {
            let ngram = &mut self.ngrams[number as usize];
            entries[ngram.strings as usize] =
                Entry { index: string, count: count.min(self.kernel.cap) };
            ngram.strings += ngram.is_early;
            if count > 1 {
                let excess = self.kernel.of(count, count).wrapping_sub(count.into());
                self.own_sums[string as usize].fetch_add(excess, Relaxed);
            }
        }
        self.ngrams.clear();
        self.used = 0;
        if lists > 0 {
            entries.remove(0);
            let ends = memory::collect(ends[..lists].iter().copied())?;
            memory::push(&mut self.pieces, Piece { bucket, ends, entries })?;
        }
        Ok(())
    }
}

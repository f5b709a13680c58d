//! The postings of many short strings, without a table of all n-grams or a transposition.
//!
//! One radix pass puts each window into a bucket by its first symbols. All n-grams that begin alike
//! are then together, so a bucket is counted within the cache, for every order of a range in turn,
//! and comes out as the strings of each n-gram.

use std::ops::{Range, RangeInclusive};
use std::sync::Mutex;

use bytemuck::Zeroable;

use super::Vocabulary;
use crate::features::table::{BATCH, Numbering};
use crate::features::text::Text;
use crate::sparse::{Entry, GRAIN, Sparse};
use crate::symbols::offsets_of;
use crate::{Job, Result, memory, routes, simd, split_evenly};

/// The bits of a [`Window`]'s tag that say how many of a pass's orders it is too short for.
const LACKING: u32 = 4;
const MOST_BUCKETS: usize = 1 << 11;
/// Prefixes of fewer bits would fill too few buckets, so such orders get a pass each.
const LEAST_PREFIX: usize = 12;
/// The windows of a string that are sampled for repeats.
const SAMPLED: usize = 1 << 12;

/// A key, the symbols of the highest order padded with zeros, and a tag, the string and [`LACKING`].
trait Window: Copy + Zeroable + Send + Sync {
    fn new(key: u64, tag: u32) -> Self;
    fn key(self) -> u64;
    fn tag(self) -> u32;
}

/// The bits of the tag in a window of one word.
const SHORT_TAG: u32 = 22;

impl Window for u64 {
    #[inline(always)]
    fn new(key: u64, tag: u32) -> Self {
        key << SHORT_TAG | u64::from(tag)
    }

    #[inline(always)]
    fn key(self) -> u64 {
        self >> SHORT_TAG
    }

    #[inline(always)]
    fn tag(self) -> u32 {
        self as u32 % (1 << SHORT_TAG)
    }
}

#[derive(Clone, Copy, Zeroable)]
#[repr(C, packed(4))]
struct Wide(u64, u32);

impl Window for Wide {
    #[inline(always)]
    fn new(key: u64, tag: u32) -> Self {
        Self(key, tag)
    }

    #[inline(always)]
    fn key(self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn tag(self) -> u32 {
        self.1
    }
}

/// How many entries have been given out, and those that are left.
type Room<'a> = Mutex<(usize, &'a mut [Entry])>;

/// The n-grams of one order in one bucket, which are the features from `first` on.
struct Batch {
    n: usize,
    first: usize,
    keys: Vec<u64>,
}

/// Which n-gram each feature is.
pub struct Keys {
    orders: RangeInclusive<usize>,
    bits_per_symbol: u32,
    batches: Vec<Batch>,
}

pub fn is_suited(text: &Text, orders: &RangeInclusive<usize>, job: &Job) -> bool {
    orders.end().saturating_mul(text.bits_per_symbol() as usize) <= 64
        && orders.clone().count() <= 1 << LACKING
        && text.len() < 1 << (32 - LACKING)
        && text.total() * orders.clone().count() < u32::MAX as usize
        && routes::counts_in_buckets(text.volume(), || repeats_little(text, *orders.end()), job)
}

/// Whether most n-grams of a few strings are new to their string.
fn repeats_little(text: &Text, n: usize) -> bool {
    let (mut windows, mut distinct, mut keys) = (0, 0, Vec::new());
    for string in (0..text.len()).step_by(text.len().div_ceil(8).max(1)) {
        if let Some(stretch) = text.stretches(string).max_by_key(|stretch| stretch.len()) {
            keys.resize(stretch.len().saturating_sub(n - 1).min(SAMPLED), 0);
            if !keys.is_empty() {
                text.pack(stretch.start, n, &mut keys);
                keys.sort_unstable();
                windows += keys.len();
                distinct += keys.chunk_by(|a, b| a == b).count();
            }
        }
    }
    10 * distinct >= 7 * windows
}

/// The strings of each n-gram, with counts up to `cap`. The order of the n-grams is arbitrary, and
/// differs from call to call.
pub fn postings(
    text: &Text,
    orders: RangeInclusive<usize>,
    cap: u32,
    job: &Job,
) -> Result<(Keys, Sparse)> {
    let bits = text.bits_per_symbol();
    job.begin("counting", (orders.clone().count() * text.total()) as u64);
    let possible = |n: usize| (text.symbols() as usize).saturating_pow(n as u32);
    let most =
        orders.clone().map(|n| text.total().min(possible(n).saturating_mul(text.len()))).sum();
    // Only the pages that get entries are ever mapped.
    let mut entries = memory::zeroed(most)?;
    let (room, mut counted) = (Mutex::new((0, &mut entries[..])), Vec::new());
    let mut low = *orders.start();
    while low <= *orders.end() {
        let alone = text.canonical || low * (bits as usize) < LEAST_PREFIX;
        let pass = Pass::new(text, low, if alone { low } else { *orders.end() }, job);
        let is_short =
            pass.high as u32 * bits + SHORT_TAG <= 64 && text.len() << LACKING <= 1 << SHORT_TAG;
        let count = if is_short { Pass::count::<u64> } else { Pass::count::<Wide> };
        counted.extend(count(&pass, cap, &room, job)?.into_iter().flatten());
        low = pass.high + 1;
    }
    let used = room.into_inner().unwrap().0;
    entries.truncate(used);

    counted.retain(|counted| !counted.keys.is_empty());
    counted.sort_unstable_by_key(|counted| counted.start);
    let sizes = counted.iter().map(|counted| counted.keys.len());
    let firsts = offsets_of(sizes.clone())?;
    let mut offsets = memory::zeroed(firsts[counted.len()] + 1)?;
    let targets = memory::carve(&mut offsets[1..], sizes);
    let batches = job.map(counted.into_iter().zip(targets).zip(firsts), |((c, ends), first)| {
        ends.iter_mut().zip(c.ends).for_each(|(end, own)| *end = c.start + own as usize);
        Ok(Batch { n: c.n, first, keys: c.keys })
    })?;
    let keys = Keys { orders, bits_per_symbol: bits, batches };
    Ok((keys, Sparse { offsets, entries, width: text.len() }))
}

struct Pass<'a> {
    text: &'a Text,
    low: usize,
    high: usize,
    bits: u32,
    buckets: usize,
}

/// Where a run of strings starts among the windows, and where each bucket starts within it.
type Run = (usize, Vec<u32>);

impl<'a> Pass<'a> {
    fn new(text: &'a Text, low: usize, high: usize, job: &Job) -> Self {
        let buckets = (text.total() / job.sizes().bucket).next_power_of_two().min(MOST_BUCKETS);
        Self { text, low, high, bits: text.bits_per_symbol(), buckets }
    }

    /// The orders of each bucket.
    fn count<W: Window>(&self, cap: u32, room: &Room, job: &Job) -> Result<Vec<Vec<Counted>>> {
        let (windows, runs) = self.partition::<W>(job)?;
        let span = |(start, buckets): &Run, bucket: usize| {
            start + buckets[bucket] as usize..start + buckets[bucket + 1] as usize
        };
        let mut sizes: Vec<_> = (0..self.buckets).map(|bucket| (0, bucket)).collect();
        for run in &runs {
            sizes.iter_mut().for_each(|(size, bucket)| *size += span(run, *bucket).len());
        }
        sizes.sort_unstable_by(|a, b| b.cmp(a));
        let counter = || Counter {
            windows: Vec::new(),
            sightings: Vec::new(),
            slots: Vec::new(),
            keys: Vec::new(),
            strings: Vec::new(),
        };
        job.map_with(sizes, counter, |counter, (size, bucket)| {
            counter.windows.clear();
            memory::reserve(&mut counter.windows, size)?;
            for (position, run) in runs.iter().enumerate() {
                if let Some(ahead) = runs.get(position + 3) {
                    let lines = span(ahead, bucket).step_by(64 / size_of::<W>()).take(16);
                    lines.for_each(|at| simd::prefetch(&windows, at));
                }
                counter.windows.extend_from_slice(&windows[span(run, bucket)]);
            }
            (self.low..=self.high).map(|n| counter.count(self, n, cap, room, job)).collect()
        })
    }

    fn partition<W: Window>(&self, job: &Job) -> Result<(Vec<W>, Vec<Run>)> {
        let offsets = &self.text.offsets;
        let runs = split_evenly(offsets, 1 << 10, (4 * job.sizes().bucket).max(16 * self.buckets));
        let mut windows = memory::zeroed::<W>(self.text.total())?;
        let sizes = runs.iter().map(|run| offsets[run.end] - offsets[run.start]);
        let tasks = runs.iter().zip(memory::carve(&mut windows, sizes));
        let scratch = || (Vec::<W>::new(), Vec::<u16>::new());
        let runs = job.map_with(tasks, scratch, |(unsorted, buckets), (run, target)| {
            let (shift, mask) = ((self.high - self.low) as u32 * self.bits, self.buckets - 1);
            let bucket_of = |&key: &u64| (spread(key >> shift) >> 48) as u16 & mask as u16;
            unsorted.clear();
            buckets.clear();
            memory::reserve(unsorted, target.len())?;
            memory::reserve(buckets, target.len())?;
            self.each_batch(run.clone(), job, |keys, tag, step| {
                simd::vectorised(
                    #[inline(always)]
                    || {
                        let window = |(at, &key)| W::new(key, tag + at as u32 * step);
                        unsorted.extend(keys.iter().enumerate().map(window));
                        buckets.extend(keys.iter().map(bucket_of));
                    },
                )
            })?;
            let mut cursors = [0u32; MOST_BUCKETS];
            buckets.iter().for_each(|&bucket| cursors[usize::from(bucket) % MOST_BUCKETS] += 1);
            let total = cursors[..self.buckets]
                .iter_mut()
                .fold(0, |total, size| total + std::mem::replace(size, total));
            let starts = [&cursors[..self.buckets], &[total]].concat();
            for (&window, &bucket) in unsorted.iter().zip(&*buckets) {
                let cursor = &mut cursors[usize::from(bucket) % MOST_BUCKETS];
                let at = *cursor;
                *cursor = at + 1;
                target[at as usize] = window;
            }
            Ok((offsets[run.start], starts))
        })?;
        Ok((windows, runs))
    }

    /// Passes on the keys of all windows, with the first one's tag and the step to each next one's.
    #[inline(always)]
    fn each_batch(
        &self,
        strings: Range<usize>,
        job: &Job,
        mut take: impl FnMut(&[u64], u32, u32),
    ) -> Result<()> {
        let (mut keys, mut reversed) = ([0; BATCH], [0; BATCH]);
        let mask = u64::MAX >> (64 - self.high as u32 * self.bits);
        for string in strings {
            let tag = (string as u32) << LACKING;
            for stretch in self.text.stretches(string).filter(|stretch| stretch.len() >= self.low) {
                let width = self.high.min(stretch.len());
                let (end, mut last) = (stretch.end + 1 - width, 0);
                for start in (stretch.start..end).step_by(BATCH) {
                    let keys = &mut keys[..BATCH.min(end - start)];
                    self.text.pack(start, width, keys);
                    if self.text.canonical {
                        self.text.pack_reverse(start, width, &mut reversed[..keys.len()]);
                        keys.iter_mut().zip(&reversed).for_each(|(key, &r)| *key = r.min(*key));
                    }
                    last = keys[keys.len() - 1];
                    if width == self.high {
                        take(keys, tag, 0);
                    }
                    if start % GRAIN < BATCH {
                        job.check()?;
                    }
                }
                // The windows that the end of the stretch cuts short.
                let lacking = (self.high - width).max(1)..self.high - self.low + 1;
                for (key, lacking) in keys.iter_mut().zip(lacking.clone()) {
                    *key = last << (lacking as u32 * self.bits) & mask;
                }
                take(&keys[..lacking.len()], tag | lacking.start as u32, 1);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn spread(key: u64) -> u64 {
    (key ^ key >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// One order of one bucket. Its postings are the entries from `start` on.
struct Counted {
    n: usize,
    start: usize,
    keys: Vec<u64>,
    ends: Vec<u32>,
}

/// An n-gram while its bucket is counted.
#[derive(Clone, Copy, Zeroable)]
struct Slot {
    key: u64,
    /// Its place among the bucket's n-grams, from 1. An empty slot has 0.
    number: u32,
    /// How many strings have had it, the last of them, and how often that one has.
    strings: u32,
    last: u32,
    count: u32,
}

/// What a window says of its entry: the n-gram's number, the place in its list, and the count so far.
type Sighting = [u32; 3];

/// Scratch space for one bucket at a time.
struct Counter<W> {
    windows: Vec<W>,
    sightings: Vec<Sighting>,
    slots: Vec<Slot>,
    /// By number, from 1: the n-grams, and how many strings have each.
    keys: Vec<u64>,
    strings: Vec<u32>,
}

impl<W: Window> Counter<W> {
    fn count(
        &mut self,
        pass: &Pass,
        n: usize,
        cap: u32,
        room: &Room,
        job: &Job,
    ) -> Result<Counted> {
        let lacking = (pass.high - n) as u32;
        if n > pass.low {
            self.windows.retain(|window| window.tag() % (1 << LACKING) <= lacking);
        }
        let distinct = self.number(lacking * pass.bits, job)?;
        let keys = memory::collect(self.keys[1..=distinct].iter().copied())?;
        let mut total = 0;
        let ends = memory::collect(self.strings[1..=distinct].iter().map(|strings| {
            total += strings;
            total
        }))?;
        let (start, entries) = {
            let (used, left) = &mut *room.lock().unwrap();
            let entries = left.split_off_mut(..total as usize).expect("at most one for a window");
            (std::mem::replace(used, *used + total as usize), entries)
        };
        // Written in order, fresh memory comes into the cache sooner than by the scattering below.
        entries.fill(Entry::zeroed());
        let starts = &mut self.strings[1..=distinct];
        starts.iter_mut().zip(&ends).for_each(|(strings, end)| *strings = end - *strings);
        for (windows, sightings) in self.windows.chunks(GRAIN).zip(self.sightings.chunks(GRAIN)) {
            scatter(windows, sightings, &self.strings, entries, cap);
            job.advance(windows.len() as u64)?;
        }
        Ok(Counted { n, start, keys, ends })
    }

    /// Numbers the windows' keys, less their last `shift` bits, from 1. Says how many there are.
    fn number(&mut self, shift: u32, job: &Job) -> Result<usize> {
        const STEP: usize = 1 << 8;
        let size = self.windows.len();
        if self.keys.len() <= size {
            self.sightings = memory::zeroed(size)?;
            (self.keys, self.strings) = (memory::zeroed(size + 1)?, memory::zeroed(size + 1)?);
        }
        // The last bucket is the best guess at this one's n-grams.
        let guess = self.slots.len().min(4 * size).max(4 * STEP).next_power_of_two();
        self.slots.clear();
        memory::reserve(&mut self.slots, guess)?;
        self.slots.resize(guess, Slot::zeroed());
        let mut distinct = 0;
        for (done, windows) in self.windows.chunks(STEP).enumerate() {
            if self.slots.len() < 4 * distinct + 2 * STEP {
                self.slots = doubled(&self.slots)?;
            }
            let (slots, seen) = (&mut self.slots[..], &mut self.sightings[done * STEP..]);
            distinct =
                tally(windows, shift, seen, slots, &mut self.keys, &mut self.strings, distinct);
            if done % 256 == 255 {
                job.check()?;
            }
        }
        if self.slots.len() > 16 * distinct {
            self.slots.truncate(self.slots.len() / 2);
        }
        Ok(distinct)
    }
}

// On their own, these two loops keep everything in registers.
#[inline(never)]
fn tally<W: Window>(
    windows: &[W],
    shift: u32,
    sightings: &mut [Sighting],
    slots: &mut [Slot],
    keys: &mut [u64],
    strings: &mut [u32],
    mut distinct: usize,
) -> usize {
    for (window, sighting) in windows.iter().zip(sightings) {
        let (key, string) = (window.key() >> shift, window.tag() >> LACKING);
        let slot = &mut slots[probe(slots, key)];
        if slot.number == 0 {
            distinct += 1;
            *slot = Slot { key, number: distinct as u32, strings: 0, last: u32::MAX, count: 0 };
            keys[distinct] = key;
        }
        let is_first = std::mem::replace(&mut slot.last, string) != string;
        slot.strings += u32::from(is_first);
        slot.count = std::hint::select_unpredictable(is_first, 0, slot.count) + 1;
        strings[slot.number as usize] = slot.strings;
        *sighting = [slot.number, slot.strings - 1, slot.count];
    }
    distinct
}

#[inline(never)]
fn scatter<W: Window>(
    windows: &[W],
    sightings: &[Sighting],
    starts: &[u32],
    entries: &mut [Entry],
    cap: u32,
) {
    for (window, &[number, place, count]) in windows.iter().zip(sightings) {
        entries[(starts[number as usize] + place) as usize] =
            Entry { index: window.tag() >> LACKING, count: count.min(cap) };
    }
}

/// The slot that holds `key`, or the empty one where it belongs.
#[inline(always)]
fn probe(slots: &[Slot], key: u64) -> usize {
    // Another mix than the bucket's, which all these keys may share.
    let mix = (key ^ key >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    let mut at = (mix >> (64 - slots.len().trailing_zeros())) as usize;
    while slots[at].key != key && slots[at].number != 0 {
        at = (at + 1) & (slots.len() - 1);
    }
    at
}

fn doubled(old: &[Slot]) -> Result<Vec<Slot>> {
    let mut slots = memory::zeroed::<Slot>(2 * old.len())?;
    for slot in old.iter().filter(|slot| slot.number != 0) {
        let at = probe(&slots, slot.key);
        slots[at] = *slot;
    }
    Ok(slots)
}

impl Keys {
    /// A vocabulary for each order and, for their n-grams one after another, which feature each is.
    pub fn vocabularies(&self, job: &Job) -> Result<(Vec<Vocabulary>, Vec<u32>)> {
        job.begin("vocabulary", 0);
        let mut features = memory::zeroed(self.batches.iter().map(|b| b.keys.len()).sum())?;
        let (mut vocabularies, mut left) = (Vec::new(), &mut features[..]);
        for n in self.orders.clone() {
            let batches: Vec<_> = self.batches.iter().filter(|batch| batch.n == n).collect();
            let keys: Vec<_> = batches.iter().map(|batch| (batch.first, &batch.keys[..])).collect();
            let own = left.split_off_mut(..keys.iter().map(|(_, keys)| keys.len()).sum());
            let numbering = Numbering::of_distinct(&keys, own.expect("one for each key"), job)?;
            let levels = vec![(n, numbering)];
            vocabularies.push(Vocabulary { bits_per_symbol: self.bits_per_symbol, levels });
        }
        Ok((vocabularies, features))
    }
}

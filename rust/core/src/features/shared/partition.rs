//! Putting windows into buckets by hash, and handing each bucket on with its n-grams numbered.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};

use super::keys::{BATCH, Keying};
use super::numbering::{Key, Numbers, UNROLL, Witnesses};
use super::sieve::Sieve;
use crate::features::text::Text;
use crate::{Job, Result, memory, simd, with_codes};

/// The most buckets that a pass fills. More would push each other out of the cache.
const MOST_BUCKETS: usize = 1 << 13;
/// The windows of a bucket that are numbered at once.
const CHUNK: usize = 1 << 10;
const STRING_BITS: u32 = 10;
const PLACE_BITS: u32 = 20;

/// The windows of one order in some texts of one alphabet, whose strings are numbered on.
#[derive(Clone, Copy)]
pub struct Windows<'a> {
    pub texts: &'a [&'a Text],
    pub keying: Keying,
    pub sieve: Option<&'a Sieve>,
    /// Whether n-grams with one hash may be taken for one, as they may for an upper bound.
    pub trusts_hashes: bool,
}

/// Makes something of each bucket. A thread has one.
pub(super) trait Consumer: Send {
    /// The next windows of the bucket, in the order of their strings. No number exceeds `count`.
    /// Windows that are known by a hash come with `places`: twice their starts, plus their texts.
    fn take(
        &mut self,
        numbers: &[u32],
        strings: &[u32],
        places: &[usize],
        count: usize,
    ) -> Result<()>;

    fn end_bucket(&mut self, bucket: usize, count: usize, job: &Job) -> Result<()>;
}

/// What is stored of a window. The bucket says the rest of its key, and the run the rest of where it is.
trait Record: Pod + Send + Sync {
    type Key: Key;
    /// The low bits of an exact key that it holds.
    const KEY_BITS: u32;
    const MOST_STRINGS: usize = 1 << STRING_BITS;
    const IS_PLACED: bool = false;

    fn new(key: u64, string: u32, place: u32) -> Self;
    fn key(self) -> Self::Key;
    fn string(self) -> u32;

    fn place(self) -> usize {
        0
    }

    /// The low bits, folded to 32.
    #[inline(always)]
    fn fold(key: u64) -> u32 {
        key as u32 ^ ((key & ((1 << Self::KEY_BITS) - 1)) >> 27) as u32
    }

    /// The bucket, before it is cut to a mask. The key's high bits are added to a hash of the low
    /// ones, so that two keys with the same bucket and the same low bits are equal.
    #[inline(always)]
    fn bucket(key: u64) -> u32 {
        let hash = Self::fold(key).wrapping_mul(0x9E37_79B1);
        (hash >> 12 ^ hash >> 22).wrapping_add((key >> Self::KEY_BITS) as u32)
    }
}

/// The rest of a short key, in a run of one string.
impl Record for u32 {
    type Key = u32;
    const KEY_BITS: u32 = 32;
    const MOST_STRINGS: usize = 1;

    #[inline(always)]
    fn new(key: u64, _: u32, _: u32) -> Self {
        key as u32
    }

    #[inline(always)]
    fn key(self) -> u32 {
        self
    }

    #[inline(always)]
    fn string(self) -> u32 {
        0
    }

    #[inline(always)]
    fn fold(key: u64) -> u32 {
        key as u32
    }
}

/// The rest of a key, and the string.
impl Record for u64 {
    type Key = u64;
    const KEY_BITS: u32 = 64 - STRING_BITS;

    #[inline(always)]
    fn new(key: u64, string: u32, _: u32) -> Self {
        key << STRING_BITS | u64::from(string)
    }

    #[inline(always)]
    fn key(self) -> u64 {
        self >> STRING_BITS
    }

    #[inline(always)]
    fn string(self) -> u32 {
        self as u32 % (1 << STRING_BITS)
    }
}

/// Part of a hash, the place where the symbols can be checked, and the string.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Placed(u64);

impl Record for Placed {
    type Key = u32;
    const KEY_BITS: u32 = 63;
    const IS_PLACED: bool = true;

    #[inline(always)]
    fn new(key: u64, string: u32, place: u32) -> Self {
        Self(key >> 32 << 32 | u64::from(place << STRING_BITS | string))
    }

    #[inline(always)]
    fn key(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    fn string(self) -> u32 {
        self.0.string()
    }

    #[inline(always)]
    fn place(self) -> usize {
        (self.0 >> STRING_BITS) as usize % (1 << PLACE_BITS)
    }
}

/// The windows that one task partitions: those that start in `span` of one text.
struct Run {
    text: usize,
    span: Range<usize>,
    strings: Range<usize>,
    /// The number of its first string among those of all texts.
    first: usize,
}

/// A run's records in one pass, bucket after bucket.
struct Sorted<'a, R: Clone> {
    starts: Vec<u32>,
    records: Cow<'a, [R]>,
}

/// Lengthens `vector` with zeros to at least `len`.
#[inline]
pub(super) fn grow<T: Zeroable + Clone>(vector: &mut Vec<T>, len: usize) -> Result<()> {
    if let Some(missing) = len.checked_sub(vector.len()) {
        memory::reserve(vector, missing)?;
        vector.resize(len, T::zeroed());
    }
    Ok(())
}

impl<'a> Windows<'a> {
    pub fn new(texts: &'a [&'a Text], n: usize) -> Self {
        Self { texts, keying: Keying::new(texts[0], n), sieve: None, trusts_hashes: false }
    }

    pub fn strings(&self) -> usize {
        self.texts.iter().map(|text| text.len()).sum()
    }

    fn symbols(&self) -> usize {
        self.texts.iter().map(|text| text.total()).sum()
    }

    /// How many there are, roughly.
    pub fn expected(&self) -> usize {
        self.sieve.map_or(usize::MAX, |sieve| sieve.expected).min(self.symbols())
    }

    /// Gives every bucket to one of the consumers, and returns them.
    pub(super) fn consume<C: Consumer>(
        &self,
        consumer: impl Fn() -> Result<C> + Sync,
        job: &Job,
    ) -> Result<Vec<C>> {
        let has_long_strings = self.symbols() >= 4 * job.sizes().bucket * self.strings();
        match self.keying.exact_bits {
            Some(bits @ ..=44) if has_long_strings => self.passes::<u32, C>(bits, consumer, job),
            Some(bits) => self.passes::<u64, C>(bits, consumer, job),
            None if self.trusts_hashes => self.passes::<u64, C>(0, consumer, job),
            None => self.passes::<Placed, C>(0, consumer, job),
        }
    }

    fn passes<R: Record, C: Consumer>(
        &self,
        key_bits: u32,
        consumer: impl Fn() -> Result<C> + Sync,
        job: &Job,
    ) -> Result<Vec<C>> {
        let (symbols, size) = (self.symbols(), job.sizes().bucket);
        let expected = self.expected();
        // A pass reads every symbol again, so some memory is taken whatever the budget.
        let room = (job.working_memory() / 10 * 9 / size_of::<R>()).max(64 * size);
        let least_passes = expected.div_ceil(room).clamp(1, 256);
        let buckets = (expected / (2 * size)).min(MOST_BUCKETS / 2 * least_passes);
        let buckets = buckets.next_power_of_two().max(1 << key_bits.saturating_sub(R::KEY_BITS));
        let width = buckets.div_ceil(least_passes).min(MOST_BUCKETS);
        let passes = buckets.div_ceil(width);
        let share = (expected * width / buckets).max(1);
        let longest = if R::IS_PLACED { 1 << PLACE_BITS } else { 1 << 24 };
        let length = (64 * width).max(4 * size).saturating_mul(symbols.div_ceil(share));
        let runs = self.runs(
            length.min(symbols / (2 * job.threads())).max(size).min(longest),
            R::MOST_STRINGS,
        )?;

        job.begin("partitioning", (passes * symbols + 2 * expected) as u64);
        // Only the pages that get records are ever mapped.
        let mut store = memory::zeroed::<R>(symbols.min(share + share / 8))?;
        let idle = Mutex::new(Vec::<Worker<R, C>>::new());
        for first in (0..buckets).step_by(width) {
            let (own, left) = (first..buckets.min(first + width), Mutex::new(&mut store[..]));
            let sorted = job.map_with(&runs, Default::default, |unsorted, run| {
                self.sort(run, (own.clone(), buckets), unsorted, &left, job)
            })?;
            let step = (own.len() / (8 * job.threads())).clamp(1, 16);
            job.map((0..own.len()).step_by(step), |start| {
                let known = idle.lock().unwrap().pop();
                let mut worker = known.map_or_else(|| consumer().map(Worker::new), Ok)?;
                for bucket in start..own.len().min(start + step) {
                    worker.bucket(self, &runs, &sorted, bucket, job)?;
                    worker.consumer.end_bucket(first + bucket, worker.table.count, job)?;
                }
                idle.lock().unwrap().push(worker);
                Ok(())
            })?;
        }
        Ok(idle.into_inner().unwrap().into_iter().map(|worker| worker.consumer).collect())
    }

    fn runs(&self, length: usize, most_strings: usize) -> Result<Vec<Run>> {
        let (mut runs, mut before) = (Vec::new(), 0);
        for (number, text) in self.texts.iter().enumerate() {
            let (offsets, mut start) = (&text.offsets, 0);
            while start < text.total() {
                let first = offsets.partition_point(|&offset| offset <= start) - 1;
                let end = offsets[text.len().min(first + most_strings)].min(start + length);
                let strings = first..offsets.partition_point(|&offset| offset < end);
                let run = Run { text: number, span: start..end, strings, first: before + first };
                memory::push(&mut runs, run)?;
                start = end;
            }
            before += text.len();
        }
        Ok(runs)
    }

    /// A counting sort of those windows of `run` that fall into the buckets `own` of `all`.
    fn sort<'s, R: Record>(
        &self,
        run: &Run,
        (own, all): (Range<usize>, usize),
        (records, buckets): &mut (Vec<R>, Vec<u16>),
        store: &Mutex<&'s mut [R]>,
        job: &Job,
    ) -> Result<Sorted<'s, R>> {
        let (text, mut found, mut unreported) = (self.texts[run.text], 0, 0);
        let (mut keys, mut targets, mut made) = ([0; BATCH], [0; BATCH], [R::zeroed(); BATCH]);
        let takes_all = own.len() == all && self.sieve.is_none();
        for (local, string) in run.strings.clone().enumerate() {
            let Range { start, end } = text.span(string);
            let span = start.max(run.span.start)..end.min(run.span.end + self.keying.n - 1);
            for batch in self.keying.batches(text, span) {
                let (keys, targets) = (&mut keys[..batch.len()], &mut targets[..batch.len()]);
                self.keying.keys(text, batch.start, keys);
                grow(records, found + BATCH + simd::SPARE)?;
                grow(buckets, found + BATCH + simd::SPARE)?;
                let (records, buckets) = (&mut records[found..], &mut buckets[found..]);
                let (place, mask) = ((batch.start - run.span.start) as u32, all as u32 - 1);
                found += simd::vectorised(
                    #[inline(always)]
                    || {
                        let made = if takes_all { &mut records[..] } else { &mut made[..] };
                        for (at, (&key, record)) in keys.iter().zip(made).enumerate() {
                            *record = R::new(key, local as u32, place + at as u32);
                        }
                        for (&key, target) in keys.iter().zip(&mut *targets) {
                            *target = (R::bucket(key) & mask).wrapping_sub(own.start as u32);
                        }
                        if takes_all {
                            buckets.iter_mut().zip(&*targets).for_each(|(b, &t)| *b = t as u16);
                        }
                        if takes_all { keys.len() } else { 0 }
                    },
                );
                if !takes_all {
                    if let Some(sieve) = self.sieve {
                        sieve.strike_out(run.first + local, keys, targets);
                    }
                    found +=
                        simd::keep_below(own.len() as u32, (targets, &made), (buckets, records));
                }
                unreported += batch.len();
                if unreported > 1 << 16 {
                    job.advance(std::mem::take(&mut unreported) as u64)?;
                }
            }
        }
        job.advance(unreported as u64)?;
        let (records, buckets) = (&records[..found], &buckets[..found]);
        let room = store.lock().unwrap().split_off_mut(..found);
        Ok(match room {
            Some(room) => Sorted {
                starts: scatter(records, buckets, own.len(), room),
                records: (&*room).into(),
            },
            // An n-gram that is repeated very often has overfilled this pass.
            None => {
                let mut room = memory::zeroed(found)?;
                Sorted {
                    starts: scatter(records, buckets, own.len(), &mut room),
                    records: room.into(),
                }
            }
        })
    }
}

/// Sorts `records` by bucket into `target`. Returns where each bucket starts, and the end.
#[inline(never)]
fn scatter<R: Record>(records: &[R], buckets: &[u16], width: usize, target: &mut [R]) -> Vec<u32> {
    let mut cursors = [0u32; MOST_BUCKETS];
    let slot = |bucket: u16| usize::from(bucket) % MOST_BUCKETS;
    let (groups, others) = buckets.as_chunks::<UNROLL>();
    groups.iter().for_each(|&group| group.iter().for_each(|&bucket| cursors[slot(bucket)] += 1));
    others.iter().for_each(|&bucket| cursors[slot(bucket)] += 1);
    let total = cursors[..width].iter_mut().fold(0, |sum, size| sum + std::mem::replace(size, sum));
    let starts = [&cursors[..width], &[total]].concat();
    // Written in order, fresh memory comes into the cache sooner than by the scattering below.
    target.fill(R::zeroed());
    let mut place = |bucket: u16| {
        cursors[slot(bucket)] += 1;
        cursors[slot(bucket)] as usize - 1
    };
    let (whole, rest) = records.as_chunks::<UNROLL>();
    for (&records, &buckets) in whole.iter().zip(groups) {
        let mut places = [0; UNROLL];
        (0..UNROLL).for_each(|at| places[at] = place(buckets[at]));
        (0..UNROLL).for_each(|at| target[places[at]] = records[at]);
    }
    rest.iter().zip(others).for_each(|(&record, &bucket)| target[place(bucket)] = record);
    starts
}

/// A consumer, and the chunk of a bucket that is being gathered for it.
struct Worker<R: Record, C> {
    consumer: C,
    table: Numbers<R::Key>,
    witnesses: Witnesses,
    keys: Vec<R::Key>,
    strings: Vec<u32>,
    /// Twice the start of the window, plus its text.
    places: Vec<usize>,
    numbers: Vec<u32>,
}

impl<R: Record, C: Consumer> Worker<R, C> {
    fn new(consumer: C) -> Self {
        let (table, (witnesses, keys, strings, places)) = (Numbers::new(), Default::default());
        Self { consumer, table, witnesses, keys, strings, places, numbers: vec![0; 2 * CHUNK] }
    }

    fn bucket(
        &mut self,
        windows: &Windows,
        runs: &[Run],
        sorted: &[Sorted<R>],
        bucket: usize,
        job: &Job,
    ) -> Result<()> {
        // The last bucket is the best guess at this one's n-grams.
        self.table.clear(self.table.count)?;
        self.witnesses.clear();
        let span = |run: &Sorted<R>| run.starts[bucket] as usize..run.starts[bucket + 1] as usize;
        let mut unreported = 0;
        for (at, (run, own)) in runs.iter().zip(sorted).enumerate() {
            if let Some(far) = sorted.get(at + 8) {
                simd::prefetch(&far.starts, bucket);
            }
            if let Some(near) = sorted.get(at + 3) {
                let lines = span(near).step_by(64 / size_of::<R>()).take(24);
                lines.for_each(|line| simd::prefetch(&near.records, line));
            }
            for records in own.records[span(own)].chunks(CHUNK) {
                simd::vectorised(
                    #[inline(always)]
                    || {
                        self.keys.extend(records.iter().map(|record| record.key()));
                        self.strings.extend(records.iter().map(|r| run.first as u32 + r.string()));
                        if R::IS_PLACED {
                            let place =
                                |record: &R| 2 * (run.span.start + record.place()) + run.text;
                            self.places.extend(records.iter().map(place));
                        }
                    },
                );
                if self.keys.len() >= CHUNK {
                    unreported += self.flush(windows)?;
                    if unreported > 1 << 18 {
                        job.advance(2 * std::mem::take(&mut unreported) as u64)?;
                    }
                }
            }
        }
        job.advance(2 * (unreported + self.flush(windows)?) as u64)
    }

    /// Hands on the chunk, and says how many windows it had.
    fn flush(&mut self, windows: &Windows) -> Result<usize> {
        let numbers = &mut self.numbers[..self.keys.len()];
        self.table.number(&self.keys, numbers)?;
        if !self.places.is_empty() {
            let window = |place: usize| (windows.texts[place % 2], place / 2);
            self.witnesses.confirm(
                &mut self.table,
                (&self.places, numbers),
                |place| with_codes!(window(place).0.codes(), codes => simd::prefetch(codes, place / 2)),
                |one, other| windows.keying.confirms(window(one), window(other)),
            )?;
        }
        self.consumer.take(numbers, &self.strings, &self.places, self.table.count)?;
        self.keys.clear();
        self.strings.clear();
        self.places.clear();
        Ok(numbers.len())
    }
}

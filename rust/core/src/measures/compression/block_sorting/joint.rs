//! Many strings' predictions of many others, from one sort of all their contexts.
//!
//! In that order, each predictor passes through its segments one after another. So a table of what
//! each symbol costs in the current segment, with a vector lane for each predictor, changes rarely.

use std::ops::Range;

use super::bits::per_symbol;
use super::predictor::{reversed, segment_count};
use crate::measures::compression::blocks::{Joined, United};
use crate::suffix::{Owners, Text, common_prefix, sort};
use crate::symbols::{Code, offsets_of};
use crate::{Job, Result, memory, simd};

const N: usize = 16;
/// Symbols between two checks for cancellation.
const STRIDE: usize = 1 << 16;

/// How a segment's counts become the cost of a symbol, in fixed point.
pub trait Rule: Sync {
    /// What to keep for a symbol that a segment has. Those that it lacks keep 0.
    fn of_symbol(&self, hits: u32, size: u32) -> i64;

    fn of_segment(&self, size: u32) -> i64;

    /// The cost of the symbol with this rank on the described side.
    fn cost(&self, rank: usize) -> impl Fn(i64, i64) -> i64;
}

/// The rows or the columns of a block, by their contexts.
pub struct Side<C> {
    offsets: Vec<usize>,
    /// For each of the side's contexts in order, its string and the symbol that follows.
    merged: Vec<(u16, C)>,
    /// The same symbols string by string, each with the number of the other side's contexts that are
    /// not larger than its own.
    symbols: Vec<C>,
    passed: Vec<u32>,
}

/// Blocks whose sides fit the working memory, and whose sums stay in the cache.
pub fn blocks<C>(united: &United, job: &Job) -> [Vec<Range<usize>>; 2] {
    let most = (job.working_memory() / 16).isqrt().clamp(256, 4096);
    united.blocks(16 + 6 * size_of::<C>(), most, job)
}

/// The rows and, unless they are the same strings, the columns.
pub fn sides<C: Code>(joined: Joined<C>, job: &Job) -> Result<Vec<Side<C>>> {
    let (text, first_column) = (joined.text(), joined.first_column);
    let string = |string: usize| &text.codes[text.offsets[string]..text.offsets[string + 1]];
    // Equal contexts are common beginnings. With the strings in order, they are those of neighbours.
    let mut order: Vec<usize> = (0..text.offsets.len() - 1).collect();
    order.sort_by_key(|&number| string(number));
    let shared: Vec<_> =
        order.windows(2).map(|two| common_prefix(string(two[0]), string(two[1]))).collect();
    let offsets = offsets_of(order.iter().map(|&number| string(number).len()))?;
    let codes = reversed(order.iter().map(|&number| string(number)), text.codes.len())?;
    let mut next: Vec<usize> = text.offsets.to_vec();
    let ranges = [0..first_column, first_column..order.len()].into_iter().filter(|r| !r.is_empty());
    let sides = ranges.map(|strings| {
        let start = text.offsets[strings.start];
        next[strings.clone()].iter_mut().for_each(|next| *next -= start);
        Side::with_room(offsets_of(strings.map(|number| string(number).len()))?)
    });
    let mut sides = sides.collect::<Result<Vec<_>>>()?;
    drop(joined);

    job.begin("sorting contexts", 0);
    let positions = sort(Text { codes: &codes, offsets: &offsets }, job)?;
    let (owners, last) = (Owners::new(&offsets)?, sides.len() - 1);
    job.begin("segments", positions.len() as u64);
    let (mut equal, mut previous) = (Vec::<(usize, usize)>::new(), (0, usize::MAX));
    let settle = |equal: &mut Vec<(usize, usize)>, sides: &mut [Side<C>]| {
        for &(side, slot) in equal.iter() {
            sides[side].passed[slot] = sides[last - side].merged.len() as u32;
        }
        equal.clear();
    };
    for rank in 0..order.len() + positions.len() {
        if let Some(&later) = positions.get((rank + 24).wrapping_sub(order.len())) {
            simd::prefetch(&codes, later as usize);
        }
        if rank % STRIDE == 0 {
            job.advance(rank.min(STRIDE) as u64)?;
        }
        // The empty contexts come first, and a whole string is not a context.
        let (owner, position) = match rank.checked_sub(order.len()) {
            None => (rank, offsets[rank + 1]),
            Some(at) => (owners.of(positions[at]), positions[at] as usize),
        };
        if position == offsets[owner] {
            continue;
        }
        let length = offsets[owner + 1] - position;
        if previous != (owner, length) || length > shared[owner - 1] {
            settle(&mut equal, &mut sides);
        }
        previous = (owner + 1, length);
        let (number, symbol) = (order[owner], codes[position - 1]);
        let side = last * usize::from(number >= first_column);
        sides[side].merged.push(((number - side * first_column) as u16, symbol));
        sides[side].symbols[next[number]] = symbol;
        equal.push((side, next[number]));
        next[number] += 1;
    }
    settle(&mut equal, &mut sides);
    Ok(sides)
}

impl<C: Code> Side<C> {
    fn with_room(offsets: Vec<usize>) -> Result<Self> {
        let total = offsets[offsets.len() - 1];
        let (symbols, passed) = (memory::zeroed(total)?, memory::zeroed(total)?);
        Ok(Self { offsets, merged: memory::with_capacity(total)?, symbols, passed })
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    fn length(&self, string: usize) -> usize {
        self.offsets[string + 1] - self.offsets[string]
    }

    /// The segments of one string, as ranges of `symbols`.
    fn segments(
        &self,
        string: usize,
        segment_length: Option<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        let (first, length) = (self.offsets[string], self.length(string) as u64);
        let count = segment_count(length as usize, segment_length);
        let start = move |segment: u64| first + (segment * length).div_ceil(count) as usize;
        (0..count).map(move |segment| start(segment)..start(segment + 1))
    }

    /// For each rank, how often its symbol is in its segment of its own string, and that one's size.
    pub fn own_counts(
        &self,
        segment_length: Option<usize>,
        alphabet: usize,
        job: &Job,
    ) -> Result<Vec<[u32; 2]>> {
        let (mut hits, mut by_string) =
            (memory::zeroed(alphabet)?, memory::with_capacity(self.merged.len())?);
        for segment in (0..self.len()).flat_map(|string| self.segments(string, segment_length)) {
            if segment.start / STRIDE != segment.end / STRIDE {
                job.check()?;
            }
            let size = segment.len() as u32;
            count(&self.symbols[segment], &mut hits, |_, hits| by_string.push([hits, size]));
        }
        let (mut next, mut by_rank) =
            (self.offsets.clone(), memory::with_capacity(self.merged.len())?);
        for chunk in self.merged.chunks(STRIDE) {
            by_rank.extend(chunk.iter().map(|&(string, _)| {
                next[usize::from(string)] += 1;
                by_string[next[usize::from(string)] - 1]
            }));
            job.check()?;
        }
        Ok(by_rank)
    }

    /// The mean cost of each of these strings, as a row, under each of `predictors`.
    pub fn costs(
        &self,
        predictors: &Self,
        segment_length: Option<usize>,
        alphabet: usize,
        rule: &impl Rule,
        job: &Job,
    ) -> Result<Vec<f64>> {
        let firsts = (0..predictors.len()).step_by(N);
        job.begin("predicting", (firsts.len() * self.merged.len()) as u64);
        let sweep = |first: usize| {
            let lanes = first..predictors.len().min(first + N);
            let segments =
                lanes.map(|string| predictors.segments(string, segment_length)).collect();
            simd::vectorised(
                #[inline(always)]
                || self.sweep(predictors, segments, alphabet, rule, job),
            )
        };
        let groups = job.map(firsts, sweep)?;
        let mut costs = memory::with_capacity(self.len() * predictors.len())?;
        for row in 0..self.len() {
            costs.extend(groups.iter().flat_map(|group| group[row]).take(predictors.len()));
        }
        Ok(costs)
    }

    #[inline(always)]
    fn sweep(
        &self,
        predictors: &Self,
        mut segments: Vec<impl Iterator<Item = Range<usize>>>,
        alphabet: usize,
        rule: &impl Rule,
        job: &Job,
    ) -> Result<Vec<[f64; N]>> {
        let (mut of_symbols, mut of_segments) = (memory::zeroed::<[i64; N]>(alphabet)?, [0; N]);
        let mut hits = memory::zeroed(alphabet)?;
        let mut sums = Sums::new(self.len())?;
        // Each lane's segment, and the rank at which it ends. All start with an empty one.
        let mut current = [const { 0..0 }; N];
        let mut ends: [u32; N] =
            std::array::from_fn(|lane| if lane < segments.len() { 0 } else { u32::MAX });
        let (mut rank, mut reported, mut work) = (0, 0, 0);
        while rank < self.merged.len() {
            let keys = (0..N).map(|lane| u64::from(ends[lane]) << 8 | lane as u64);
            let first = keys.fold(u64::MAX, u64::min);
            let (end, lane) = ((first >> 8) as usize, first as usize % N);
            let stop = end.min(self.merged.len()).min(rank + STRIDE);
            for (rank, &(string, symbol)) in (rank..).zip(&self.merged[rank..stop]) {
                let (cost, mut costs) = (rule.cost(rank), of_symbols[symbol.into() as usize]);
                for lane in 0..N {
                    costs[lane] = cost(costs[lane], of_segments[lane]);
                }
                sums.add(string.into(), &costs);
            }
            work += stop - std::mem::replace(&mut rank, stop);
            if stop == end {
                let segment = segments[lane].next();
                ends[lane] = u32::MAX;
                // The last segment goes on to the end.
                if let Some(segment) = segment {
                    for &symbol in &predictors.symbols[current[lane].clone()] {
                        of_symbols[symbol.into() as usize][lane] = 0;
                    }
                    let size = segment.len() as u32;
                    count(&predictors.symbols[segment.clone()], &mut hits, |symbol, hits| {
                        of_symbols[symbol][lane] = rule.of_symbol(hits, size);
                    });
                    (of_segments[lane], ends[lane]) =
                        (rule.of_segment(size), predictors.passed[segment.end - 1]);
                    work += segment.len();
                    current[lane] = segment;
                }
            }
            if work >= STRIDE || rank == self.merged.len() {
                job.advance((rank - reported) as u64)?;
                (reported, work) = (rank, 0);
            }
        }
        memory::collect(
            (0..self.len()).map(|row| sums.total(row).map(|sum| per_symbol(sum, self.length(row)))),
        )
    }
}

/// Calls `visit` with each symbol of a segment and its count there. `hits` is zeros before and after.
#[inline(always)]
fn count<C: Code>(segment: &[C], hits: &mut [u32], mut visit: impl FnMut(usize, u32)) {
    let symbols = || segment.iter().map(|&symbol| symbol.into() as usize);
    symbols().for_each(|symbol| hits[symbol] += 1);
    symbols().for_each(|symbol| visit(symbol, hits[symbol]));
    symbols().for_each(|symbol| hits[symbol] = 0);
}

/// Sums of 64 bits, which are emptied into wider ones before they could overflow.
struct Sums {
    recent: Vec<[i64; N]>,
    terms: Vec<u8>,
    earlier: Vec<[i128; N]>,
}

impl Sums {
    fn new(rows: usize) -> Result<Self> {
        Ok(Self {
            recent: memory::zeroed(rows)?,
            terms: memory::zeroed(rows)?,
            earlier: memory::zeroed(rows)?,
        })
    }

    #[inline(always)]
    fn add(&mut self, row: usize, costs: &[i64; N]) {
        let recent = &mut self.recent[row];
        for lane in 0..N {
            recent[lane] += costs[lane];
        }
        self.terms[row] = self.terms[row].wrapping_add(1);
        if self.terms[row] == 0 {
            self.empty(row);
        }
    }

    #[cold]
    fn empty(&mut self, row: usize) {
        (self.earlier[row], self.recent[row]) = (self.total(row), [0; N]);
    }

    fn total(&self, row: usize) -> [i128; N] {
        std::array::from_fn(|lane| self.earlier[row][lane] + i128::from(self.recent[row][lane]))
    }
}

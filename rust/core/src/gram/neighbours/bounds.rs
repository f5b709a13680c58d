//! The best cells of a normalised count kernel, most of which are ruled out unseen.
//!
//! Every string's features are ranked from rare to common. Two strings whose first shared feature is
//! `g` can share only their tails from `g` on, so by Cauchy and Schwarz their sum is at most the
//! geometric mean of the tails' own sums (the prefix filter of all-pairs similarity search). A list
//! is sorted by how much of each column its tail is, and read only while that could reach the bar.
//! Beside each tail is a 64-bit signature of its features. A bit that only one side has is a feature
//! that is not shared, which tightens the bound. The few columns that remain are scored exactly.

use bytemuck::Zeroable;

use crate::gram::Gram;
use crate::gram::term::IntegerTerm;
use crate::simd::screen::{GROUP, Tails, screen};
use crate::sink::{Keep, Normalization, Scaling, Selection, Shortlist};
use crate::sparse::{Entry, GRAIN, Sparse};
use crate::{Job, Result, memory, simd};

/// Those that pass are scored once there are this many, by when their columns are in the cache.
const BATCH: usize = 24;
/// The entries before a column's features: its number with theirs, and its norm.
const HEADER: usize = 2;
/// The columns that a row has met are noted in a table of this size, where they may be forgotten.
const MET: usize = 1 << 10;
/// Longer tails would set most bits of a signature, and get none.
const LONGEST_SIGNED: usize = 96;
/// Covers the rounding of bounds, which are single precision.
const SLACK: f32 = 1.0 - 1e-5;
/// Rows that are tried before all are, and the rough cycles of the steps that they count.
const PILOT: usize = 64;
const SCREENING: usize = 2;
const SCORING: usize = 100;

pub struct BoundsIndex {
    term: IntegerTerm,
    /// The rank of each feature.
    ranks: Vec<u32>,
    /// Each column's [`HEADER`], then its features by rank. A count has the own sum of its tail in its upper half.
    ranked: Sparse,
    /// Where the postings of each rank start in the arrays below, which have a group to spare.
    offsets: Vec<usize>,
    /// Where the column starts in `ranked`.
    starts: Vec<u32>,
    /// The column's [factor](Normalization::factor), squared.
    factors: Vec<f32>,
    signatures: Vec<u64>,
    /// The own sum of the tail, and in the upper half that less the bits of its signature.
    tails: Vec<u32>,
}

#[inline(always)]
fn bit(rank: u32) -> u64 {
    1 << (rank.wrapping_mul(0x9E37_79B9) >> 26)
}

#[inline(always)]
fn count(entry: &Entry) -> u32 {
    entry.count & 0xFFFF
}

/// Ranks features by the rough length of their lists, with a counting sort.
fn ranks(postings: &Sparse, job: &Job) -> Result<(Vec<u32>, Vec<usize>)> {
    let class =
        |feature| ((postings.range(feature).len().max(1) as f32).to_bits() >> 20) - (127 << 3);
    let (mut next, mut ranks) = ([0; 8 * 33], memory::zeroed::<u32>(postings.len())?);
    (0..postings.len()).for_each(|feature| next[class(feature) as usize] += 1);
    next.iter_mut().fold(0, |total, size| total + std::mem::replace(size, total));
    let mut offsets = memory::zeroed(postings.len() + 1)?;
    for (feature, rank) in ranks.iter_mut().enumerate() {
        let next = &mut next[class(feature) as usize];
        (*rank, *next) = (*next, *next + 1);
        offsets[*rank as usize + 1] = postings.range(feature).len();
        if feature % GRAIN == 0 {
            job.check()?;
        }
    }
    (1..offsets.len()).for_each(|rank| offsets[rank] += offsets[rank - 1]);
    Ok((ranks, offsets))
}

#[derive(Clone, Copy, Zeroable)]
struct Posting {
    signature: u64,
    tail: u32,
    factor: f32,
    start: u32,
}

impl BoundsIndex {
    /// The own sum of every column must fit 16 bits, and there must be under 2^30 columns.
    pub fn new(postings: &Sparse, term: IntegerTerm, scaling: Scaling, job: &Job) -> Result<Self> {
        let (ranks, offsets) = ranks(postings, job)?;
        let ranked = ranked(&postings.transposed(job)?, &ranks, term, scaling.columns, job)?;
        let mut features = memory::zeroed::<u32>(ranks.len())?;
        (0..).zip(&ranks).for_each(|(feature, &rank)| features[rank as usize] = feature);
        let size = postings.entries.len() + GROUP;
        let (mut starts, mut factors) = (memory::zeroed(size)?, memory::zeroed(size)?);
        let (mut signatures, mut tails) = (memory::zeroed(size)?, memory::zeroed(size)?);
        let runs = crate::split_evenly(&offsets, usize::MAX, GRAIN);
        let sizes = runs.iter().map(|run| offsets[run.end] - offsets[run.start]);
        let targets = memory::carve(&mut starts, sizes.clone())
            .into_iter()
            .zip(memory::carve(&mut factors, sizes.clone()))
            .zip(memory::carve(&mut signatures, sizes.clone()))
            .zip(memory::carve(&mut tails, sizes));
        let scratch = || (Vec::<Posting>::new(), Vec::<u64>::new());
        job.map_with(runs.iter().zip(targets), scratch, |(found, order), (run, target)| {
            let ((((starts, factors), signatures), tails), mut at) = (target, 0);
            for rank in run.clone() {
                let list = postings.list(features[rank] as usize);
                found.clear();
                order.clear();
                memory::reserve(found, list.len())?;
                memory::reserve(order, list.len())?;
                for (position, entry) in list.iter().enumerate() {
                    if let Some([near, .., far]) = list.get(position + 8..position + 17) {
                        simd::prefetch(&ranked.offsets, far.index as usize);
                        let span = ranked.range(near.index as usize);
                        simd::prefetch(&ranked.entries, span.end - 1);
                        simd::prefetch(&ranked.entries, span.start);
                    }
                    let column = entry.index as usize;
                    let posting = posting(&ranked, column, rank as u32, scaling.normalization);
                    let share = (posting.tail & 0xFFFF) as f32 * posting.factor;
                    order.push(u64::from(!share.to_bits()) << 32 | position as u64);
                    found.push(posting);
                }
                order.sort_unstable();
                for position in order.iter().map(|&key| key as u32 as usize) {
                    let Posting { signature, tail, factor, start } = found[position];
                    (starts[at], factors[at]) = (start, factor);
                    (signatures[at], tails[at]) = (signature, tail);
                    at += 1;
                }
            }
            job.advance(at as u64)
        })?;
        Ok(Self { term, ranks, ranked, offsets, starts, factors, signatures, tails })
    }

    /// Selects from every row, unless a trial finds that a row takes more than `budget` cycles.
    pub fn select(
        &self,
        gram: &Gram,
        scaling: Scaling,
        selection: &Selection,
        budget: f64,
        job: &Job,
    ) -> Result<bool> {
        let searcher = || Searcher {
            index: self,
            gram,
            scaling,
            selection,
            counts: Vec::new(),
            row: Vec::new(),
            shortlist: selection.shortlist(),
            candidates: Vec::new(),
            met: vec![0; MET],
            cycles: 0,
        };
        let (mut pilot, height) = (searcher(), gram.height());
        let tried = (0..height).step_by(height.div_ceil(PILOT).max(PILOT));
        for row in tried.clone() {
            pilot.search(row, job)?;
            if pilot.cycles as f64 > budget * tried.len() as f64 {
                return Ok(false);
            }
        }
        drop(pilot);

        job.begin("pairs", height as u64);
        let mut order = memory::collect((0..height).map(|row| row as u64))?;
        if gram.square {
            // Rows that share a feature read the same list, so they should follow each other.
            for (row, key) in order.iter_mut().enumerate() {
                let list = &self.ranked.list(row)[HEADER..];
                *key |= list.get(list.len() / 3).map_or(0, |entry| u64::from(entry.index) << 32);
            }
            order = job.uninterruptible(height, move || {
                order.sort_unstable();
                Ok(order)
            })?;
        }
        job.map_with(order.chunks(256), searcher, |searcher, rows| {
            for row in rows.iter().map(|&key| key as u32 as usize) {
                searcher.search(row, job)?;
                selection.put_shortlist(row, &searcher.shortlist)?;
            }
            job.advance(rows.len() as u64)
        })?;
        Ok(true)
    }
}

fn ranked(
    columns: &Sparse,
    ranks: &[u32],
    term: IntegerTerm,
    norms: &[f64],
    job: &Job,
) -> Result<Sparse> {
    job.begin("ranking", 2 * columns.entries.len() as u64);
    let offsets =
        memory::collect(columns.offsets.iter().enumerate().map(|(s, at)| at + HEADER * s))?;
    let (mut entries, runs) = (memory::zeroed(offsets[columns.len()])?, columns.runs());
    let sizes = runs.iter().map(|run| offsets[run.end] - offsets[run.start]);
    job.map(runs.iter().zip(memory::carve(&mut entries, sizes)), |(run, entries)| {
        for column in run.clone() {
            let own = columns.list(column);
            let record = &mut entries[offsets[column] - offsets[run.start]..][..HEADER + own.len()];
            record[0] = Entry { index: column as u32, count: own.len() as u32 };
            record[1] = bytemuck::cast(norms[column]);
            let list = &mut record[HEADER..];
            for (entry, own) in list.iter_mut().zip(own) {
                *entry = Entry { index: ranks[own.index as usize], ..*own };
            }
            list.sort_unstable_by_key(|entry| entry.index);
            let mut tail = 0;
            for entry in list.iter_mut().rev() {
                tail += term.of(entry.count, entry.count) as u32;
                entry.count |= tail << 16;
            }
        }
        job.advance((columns.offsets[run.end] - columns.offsets[run.start]) as u64)
    })?;
    Ok(Sparse { offsets, entries, width: ranks.len() })
}

/// What the list of `rank` says of a column.
#[inline(always)]
fn posting(ranked: &Sparse, column: usize, rank: u32, normalization: Normalization) -> Posting {
    let (header, features) = ranked.list(column).split_at(HEADER);
    let factor = normalization.factor(bytemuck::cast(header[1])).powi(2) as f32;
    let start = ranked.offsets[column] as u32;
    if features.len() > LONGEST_SIGNED && features[features.len() - LONGEST_SIGNED].index > rank {
        let tail = features[features.partition_point(|entry| entry.index < rank)].count >> 16;
        return Posting { signature: u64::MAX, tail: tail << 16 | tail, factor, start };
    }
    let (mut signature, mut tail) = (0, 0);
    for entry in features.iter().rev() {
        tail = entry.count >> 16;
        if entry.index == rank {
            break;
        }
        signature |= bit(entry.index);
    }
    Posting { signature, tail: (tail - signature.count_ones()) << 16 | tail, factor, start }
}

/// One feature of a row, with the own sum of the tail that it begins and the signature of the rest.
#[derive(Clone, Copy)]
struct Step {
    rank: u32,
    count: u32,
    tail: f32,
    signature: u64,
}

struct Searcher<'a> {
    index: &'a BoundsIndex,
    gram: &'a Gram<'a>,
    scaling: Scaling<'a>,
    selection: &'a Selection,
    /// The row's count of each rank. All zero between rows.
    counts: Vec<u16>,
    row: Vec<Step>,
    shortlist: Shortlist,
    /// Columns that wait to be scored: the bits of each one's bound, then its start.
    candidates: Vec<u64>,
    /// One more than the row, then the start of a column that it has met.
    met: Vec<u64>,
    cycles: usize,
}

impl Searcher<'_> {
    fn search(&mut self, row: usize, job: &Job) -> Result<()> {
        self.read(row)?;
        self.selection.reset(&mut self.shortlist);
        if self.gram.square {
            let own = self.gram.finish.diagonal(row);
            self.selection.consider(&mut self.shortlist, row, row, own)?;
        }
        simd::vectorised(
            #[inline(always)]
            || match self.index.term {
                IntegerTerm::Min => self.screen(row, IntegerTerm::Min, job),
                IntegerTerm::Product => self.screen(row, IntegerTerm::Product, job),
            },
        )?;
        // If nothing was ruled out, the first columns that share nothing may be wanted too.
        if let (Keep::Best(k), true) = (self.selection.keep(), self.shortlist.bar() <= 0.0) {
            for column in 0..self.gram.width().min(k + 1) {
                let mut features = self.index.ranked.list(column)[HEADER..].iter();
                let is_own = self.gram.square && column == row;
                if !is_own && features.all(|entry| self.counts[entry.index as usize] == 0) {
                    self.selection.consider(&mut self.shortlist, row, column, 0.0)?;
                }
            }
        }
        self.row.iter().for_each(|step| self.counts[step.rank as usize] = 0);
        Ok(())
    }

    fn read(&mut self, row: usize) -> Result<()> {
        let index = self.index;
        if self.counts.is_empty() {
            self.counts = memory::zeroed(index.ranks.len())?;
        }
        let step = |rank, count| Step { rank, count, tail: 0.0, signature: 0 };
        let entries = match self.gram.square {
            true => index.ranked.list(row)[HEADER..].iter(),
            false => self.gram.parts[0].1.counts.list(row).iter(),
        };
        self.row.clear();
        memory::reserve(&mut self.row, entries.len())?;
        if self.gram.square {
            self.row.extend(entries.map(|entry| step(entry.index, count(entry))));
        } else {
            self.row.extend(entries.map(|e| step(index.ranks[e.index as usize], e.count)));
            self.row.sort_unstable_by_key(|step| step.rank);
        }
        let (mut tail, mut signature) = (0, 0);
        for step in self.row.iter_mut().rev() {
            tail += index.term.of(step.count, step.count);
            (step.tail, step.signature) = (tail as f32, signature);
            signature |= bit(step.rank);
            self.counts[step.rank as usize] = step.count.min(u16::MAX.into()) as u16;
            let start = index.offsets[step.rank as usize];
            simd::prefetch(&index.signatures, start);
            simd::prefetch(&index.tails, start);
            simd::prefetch(&index.factors, start);
            simd::prefetch(&index.starts, start);
        }
        Ok(())
    }

    #[inline(always)]
    fn screen(&mut self, row: usize, term: IntegerTerm, job: &Job) -> Result<()> {
        let index = self.index;
        let mut least = self.least(row);
        let mut checked = self.cycles;
        for position in 0..self.row.len() {
            let Step { rank, tail, signature, .. } = self.row[position];
            // A sum of minima is at most the tail, however long the column.
            if self.scaling.normalization == Normalization::Containment && tail * tail < least {
                break;
            }
            let unsigned = tail - signature.count_ones() as f32;
            if let Some(next) = self.row.get(position + 1) {
                let start = index.offsets[next.rank as usize];
                (1..6).for_each(|line| simd::prefetch(&index.signatures, start + 8 * line));
                for ahead in [GROUP, 2 * GROUP] {
                    simd::prefetch(&index.tails, start + ahead);
                    simd::prefetch(&index.factors, start + ahead);
                }
            }
            let span = index.offsets[rank as usize]..index.offsets[rank as usize + 1];
            for start in span.clone().step_by(GROUP) {
                let signatures: &[u64; GROUP] = index.signatures[start..].first_chunk().unwrap();
                let tails: &[u32; GROUP] = index.tails[start..].first_chunk().unwrap();
                let factors: &[f32; GROUP] = index.factors[start..].first_chunk().unwrap();
                if tail * ((tails[0] & 0xFFFF) as f32 * factors[0]) < least {
                    break;
                }
                self.cycles += GROUP * SCREENING;
                for ahead in [3 * GROUP, 3 * GROUP + 8] {
                    simd::prefetch(&index.signatures, start + ahead);
                }
                simd::prefetch(&index.tails, start + 3 * GROUP);
                simd::prefetch(&index.factors, start + 3 * GROUP);
                simd::prefetch(&index.starts, start + 3 * GROUP);
                let (tails, mut bounds) =
                    (Tails { signatures, sums: tails, factors }, [0.0; GROUP]);
                let of_minima = term == IntegerTerm::Min;
                let mut passed =
                    screen(tails, (signature, unsigned), of_minima, least, &mut bounds);
                passed &= (1 << GROUP.min(span.end - start)) - 1;
                while passed != 0 {
                    let lane = passed.trailing_zeros() as usize;
                    passed &= passed - 1;
                    let start = index.starts[start + lane];
                    let stamp = (row as u64 + 1) << 32 | u64::from(start);
                    if std::mem::replace(&mut self.met[start as usize % MET], stamp) != stamp {
                        simd::prefetch(&index.ranked.entries, start as usize);
                        simd::prefetch(&index.ranked.entries, start as usize + 8);
                        self.candidates
                            .push(u64::from(bounds[lane].to_bits()) << 32 | u64::from(start));
                    }
                }
                if self.candidates.len() >= BATCH {
                    least = self.score_all(row, rank, term)?;
                }
                if self.cycles - checked > 1 << 20 {
                    checked = self.cycles;
                    job.check()?;
                }
            }
            if !self.candidates.is_empty() {
                least = self.score_all(row, rank, term)?;
            }
        }
        job.check()
    }

    /// What a squared sum times its column's factor must reach.
    #[inline(always)]
    fn least(&self, row: usize) -> f32 {
        let Scaling { weight, normalization, rows, .. } = self.scaling;
        (normalization.least_product(self.shortlist.bar(), rows[row]) / weight).powi(2) as f32
            * SLACK
    }

    /// Scores the candidates from the list of `rank`, and returns [`least`](Self::least).
    #[inline(always)]
    fn score_all(&mut self, row: usize, rank: u32, term: IntegerTerm) -> Result<f32> {
        // The most promising go first, and may raise the bar above the others.
        if let Keep::Best(k) = self.selection.keep()
            && self.shortlist.bar() <= 0.0
            && self.candidates.len() > k + 4
        {
            self.candidates.select_nth_unstable_by_key(k + 1, |&key| !key);
        }
        let mut least = self.least(row);
        for at in 0..self.candidates.len() {
            let candidate = self.candidates[at];
            if f32::from_bits((candidate >> 32) as u32) >= least {
                let bar = self.shortlist.bar();
                self.score(row, candidate as u32 as usize, rank, term)?;
                if self.shortlist.bar() != bar {
                    least = self.least(row);
                }
            }
        }
        self.candidates.clear();
        Ok(least)
    }

    /// Offers a column in the list of `rank`, unless it was in an earlier list too.
    #[inline(always)]
    fn score(&mut self, row: usize, start: usize, rank: u32, term: IntegerTerm) -> Result<()> {
        let record = &self.index.ranked.entries[start..];
        let (column, features) =
            (record[0].index as usize, &record[HEADER..][..record[0].count as usize]);
        self.cycles += SCORING + 3 * features.len();
        let (mut sum, mut seen) = (0, self.gram.square && column == row);
        for entry in features {
            let own = self.counts[entry.index as usize];
            seen |= (own > 0) & (entry.index < rank);
            sum += term.of(own.into(), count(entry));
        }
        if seen {
            return Ok(());
        }
        let Scaling { weight, normalization, rows, .. } = self.scaling;
        let value =
            normalization.apply(weight * sum as i64 as f64, rows[row], bytemuck::cast(record[1]));
        self.selection.consider(&mut self.shortlist, row, column, value)
    }
}

//! The pairs within a threshold: a prefix filter on hashes, then exact scores.
//!
//! All n-grams have one order, from rare to common, and a string's prefix is its rarest few. Two
//! strings can share no more than their prefixes do, and the tail of the one whose prefix ends first
//! (Bayardo, Ma and Srikant, 2007). Hashes can only raise that bound. The pairs for which it reaches
//! the threshold are scored from their symbols.

use std::ops::Range;

use super::{NgramMeasure, Normalization};
use crate::features::shared::{self, IntegerKernel, Prefix, Sieve, StringCounter, Wanted, Windows};
use crate::features::text::Text;
use crate::gram::IntegerTerm;
use crate::routes::{self, Trial, Volume};
use crate::sink::{Keep, Selection, Sink};
use crate::sparse::{Entry, Sparse};
use crate::{Job, Result, memory, simd};

/// The rows that are tried before all are.
const PILOT: usize = 128;
/// Sums of prefixes stop here, and such a pair is a candidate.
const FULL: u32 = 1 << 20;

pub struct Join<'a> {
    measure: &'a NgramMeasure,
    kernel: IntegerKernel,
    /// The columns, and then the rows unless they are the columns.
    texts: &'a [&'a Text],
    selection: &'a Selection,
    bar: f64,
    share: f64,
    otherwise: Option<f64>,
}

impl NgramMeasure {
    /// Under containment, no part of a column could be left out.
    pub(super) fn can_join(&self) -> bool {
        matches!(self.normalization, Normalization::Cosine | Normalization::Jaccard)
            && self.orders.low == self.orders.high
    }
}

/// The prefixes of all strings, and the n-grams that two of them share.
struct PrefixIndex {
    prefixes: Vec<Prefix>,
    postings: Sparse,
    /// The same by string.
    ngrams: Sparse,
}

fn volume(texts: &[&Text]) -> Volume {
    let (strings, symbols) =
        (texts.iter().map(|t| t.len()).sum(), texts.iter().map(|t| t.total()).sum());
    Volume { strings, symbols }
}

impl<'a> Join<'a> {
    /// The join that would fill `sink`, if one is worth trying. `otherwise` is the cost of the search
    /// from postings that are there already.
    pub fn new(
        (measure, kernel): (&'a NgramMeasure, IntegerKernel),
        texts: &'a [&'a Text],
        sink: &'a dyn Sink,
        otherwise: Option<f64>,
        job: &Job,
    ) -> Option<Self> {
        let selection = sink.selection().filter(|s| matches!(s.keep(), Keep::Within(_)))?;
        let bar = selection.shortlist().bar();
        let share = measure.normalization.least_share(bar, kernel.term == IntegerTerm::Min);
        let lengths = texts.iter().flat_map(|text| text.offsets.windows(2).map(|at| at[1] - at[0]));
        let longest = || lengths.max().unwrap_or(0);
        let join = Self { measure, kernel, texts, selection, bar, share, otherwise };
        (measure.can_join() && routes::tries_join(volume(texts), longest, share, otherwise, job))
            .then_some(join)
    }

    /// The same on other texts: both must be in one alphabet by the time of the search.
    pub fn on(self, texts: &'a [&'a Text]) -> Self {
        Self { texts, ..self }
    }

    /// Fills the sink, unless a trial finds too many candidates. Says whether it did. Rows that are
    /// not the columns come with their sums with themselves.
    pub fn select(&self, row_sums: Option<&[u64]>, job: &Job) -> Result<bool> {
        let (width, all) = (self.texts[0].len(), volume(self.texts));
        let windows = Windows::new(self.texts, self.measure.orders.low);
        let (sieve, mut prefixes) =
            Sieve::of_prefixes(self.texts, (windows.keying, self.kernel), self.share, job)?;
        for (prefix, &own_sum) in prefixes[width..].iter_mut().zip(row_sums.unwrap_or_default()) {
            prefix.own_sum = own_sum;
        }
        let windows = Windows { sieve: Some(&sieve), trusts_hashes: true, ..windows };
        let wanted = if row_sums.is_some() { Wanted::Across(width) } else { Wanted::Shared };
        // With a cap, two n-grams that have one hash would count as one.
        let uncapped = IntegerKernel { cap: u32::MAX, ..self.kernel };
        let (postings, _) = shared::postings(&[windows], uncapped, wanted, job)?;
        let index = PrefixIndex { prefixes, ngrams: postings.transposed(job)?, postings };

        let rows = if row_sums.is_some() { width..all.strings } else { 0..width };
        let searcher = || Searcher {
            join: self,
            index: &index,
            first_row: rows.start,
            counter: StringCounter::new(
                self.texts[self.texts.len() - 1],
                windows.keying,
                self.kernel,
            ),
            sums: Vec::new(),
            base: 0,
            candidates: Vec::new(),
        };
        if !self.pays(&mut searcher(), rows.clone(), job)? {
            return Ok(false);
        }
        job.begin("joining", rows.len() as u64);
        let step = (rows.len() / (16 * job.threads())).clamp(1, 256);
        job.map_with(rows.clone().step_by(step).rev(), searcher, |searcher, first| {
            let own = first..rows.end.min(first + step);
            own.clone().try_for_each(|row| searcher.row(row, job))?;
            job.advance(own.len() as u64)
        })?;
        Ok(true)
    }

    fn pays(&self, searcher: &mut Searcher, rows: Range<usize>, job: &Job) -> Result<bool> {
        let (step, mut hits, mut rereads) = (rows.len().div_ceil(PILOT).max(1), 0, 0);
        for row in rows.clone().skip(step / 2).step_by(step) {
            hits += searcher.find_candidates(row, job)?;
            let lengths = searcher.candidates.iter().map(|&c| self.texts[0].span(c as usize).len());
            rereads += lengths.sum::<usize>();
        }
        let pairs = rows.len() as f64 * self.texts[0].len() as f64
            / if rows.start == 0 { 2.0 } else { 1.0 };
        let [hits, rereads] = [hits, rereads].map(|work| work as f64 * step as f64);
        Ok(routes::finishes_join(
            volume(self.texts),
            Trial { pairs, hits, rereads },
            self.otherwise,
            job,
        ))
    }

    fn value(&self, sum: f64, row: &Prefix, column: &Prefix) -> f64 {
        let kind = self.measure.normalization;
        kind.apply(sum, kind.norm(row.own_sum as f64), kind.norm(column.own_sum as f64))
    }

    /// The least sum that the prefix of `row` has with that of any string that could reach the bar.
    fn least_common(&self, row: &Prefix) -> u32 {
        // Both that string's sum with itself and the pair's sum are at least this.
        let needed = self.share * row.own_sum as f64;
        let least = match self.kernel.term {
            IntegerTerm::Min => (needed - row.tail as f64).min(Prefix::margin(needed)).min(needed),
            IntegerTerm::Product => 1.0,
        };
        (least as u32).clamp(1, FULL)
    }

    /// Whether two strings could reach the bar, if their prefixes have the sum `common`.
    #[inline(always)]
    fn could_reach(&self, common: u64, row: &Prefix, column: &Prefix) -> bool {
        let (first, other) =
            if row.cutoff <= column.cutoff { (row, column) } else { (column, row) };
        let [common, tail, a, b] =
            [common, first.tail, first.own_sum, other.own_sum].map(|n| n as i64 as f64);
        let most = match self.kernel.term {
            IntegerTerm::Min => (common + tail).min(a).min(b),
            IntegerTerm::Product => (common + (tail * b).sqrt()).min((a * b).sqrt()),
        } * (1.0 + 1e-9);
        match self.measure.normalization {
            Normalization::Jaccard => most >= self.bar * (a + b - most),
            _ => most * most >= self.bar * self.bar * a * b,
        }
    }
}

/// Strings are numbered through both texts.
struct Searcher<'a> {
    join: &'a Join<'a>,
    index: &'a PrefixIndex,
    first_row: usize,
    counter: StringCounter<'a>,
    /// By column, the sum of its prefix with the row's, plus `base`. That grows from row to row, so
    /// nothing has to be zeroed.
    sums: Vec<u32>,
    base: u32,
    candidates: Vec<u32>,
}

impl Searcher<'_> {
    /// Finds the columns that could reach the bar, of a square matrix only those before the row.
    /// Says how many entries that took.
    fn find_candidates(&mut self, row: usize, job: &Job) -> Result<usize> {
        let (PrefixIndex { prefixes, postings, ngrams }, join) = (self.index, self.join);
        let width = join.texts[0].len();
        if self.sums.is_empty() {
            (self.sums, self.candidates) =
                (memory::zeroed(width)?, memory::with_capacity(width + 1)?);
        }
        self.candidates.clear();
        self.base = self.base.checked_add(4 * FULL).map_or(0, |base| base - 2 * FULL);
        if self.base == 0 {
            self.sums.fill(0);
        }
        let (base, sums) = (self.base, &mut self.sums[..]);
        let least = base + join.least_common(&prefixes[row]);
        let (own, end, mut hits) = (ngrams.list(row), row.min(width) as u32, 0);
        own.iter()
            .take(256)
            .for_each(|entry| simd::prefetch(&postings.offsets, entry.index as usize));
        // Nearly every list misses the cache, so a batch of them is fetched before any is read.
        for own in own.chunks(64) {
            let mut lists = [&[][..]; 64];
            for (list, entry) in lists.iter_mut().zip(own) {
                *list = postings.list(entry.index as usize);
                simd::prefetch(list, 0);
                simd::prefetch(list, list.len().min(9) - 1);
            }
            for (list, &Entry { count, .. }) in lists.iter().zip(own) {
                for entry in list.iter().take_while(|entry| entry.index < end) {
                    let sum = &mut sums[entry.index as usize];
                    let term = join.kernel.term.of(count, entry.count).min(FULL.into()) as u32;
                    let before = base.max(*sum);
                    *sum = (before + term).min(base + FULL);
                    // Below `least`, and no longer so.
                    if (least - 1).wrapping_sub(before) < term {
                        self.candidates.push(entry.index);
                    }
                    hits += 1;
                }
            }
            if hits > 1 << 16 {
                job.check()?;
            }
        }
        self.candidates.retain(|&column| {
            let sum = sums[column as usize] - base;
            sum == FULL || join.could_reach(sum.into(), &prefixes[row], &prefixes[column as usize])
        });
        Ok(hits)
    }

    fn row(&mut self, string: usize, job: &Job) -> Result<()> {
        let (join, prefixes, row) = (self.join, &self.index.prefixes, string - self.first_row);
        let is_square = join.texts.len() == 1;
        if is_square {
            let own = join.measure.normalization.diagonal(prefixes[row].own_sum as f64);
            join.selection.put_cells(row, [(row, own)].into_iter())?;
        }
        self.find_candidates(string, job)?;
        if !self.candidates.is_empty() {
            self.counter.read(row, job, |_, _| Ok(()))?;
        }
        for column in self.candidates.iter().map(|&column| column as usize) {
            let sum = self.counter.sum_with(join.texts[0], column, job)?;
            let value = join.value(sum as f64, &prefixes[string], &prefixes[column]);
            join.selection.put_cells(row, [(column, value)].into_iter())?;
            if is_square {
                join.selection.put_cells(column, [(row, value)].into_iter())?;
            }
            job.check()?;
        }
        Ok(())
    }
}

//! A count kernel on long n-grams, whose columns are kept as their symbols and nothing else.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use super::NgramMeasure;
use super::index::CountIndex;
use super::join::Join;
use super::profile::Profile;
use crate::features::shared::{self, IntegerKernel, Keying, PairSums, Sieve, Wanted, Windows};
use crate::features::text::Text;
use crate::routes;
use crate::runtime::cached;
use crate::sink::{Sink, Tile};
use crate::sparse::{Entry, Sparse};
use crate::symbols::{Alphabet, offsets_of};
use crate::{Job, Result, Strings, memory};

pub struct LongIndex {
    pub measure: NgramMeasure,
    pub text: Text,
    pub alphabet: Alphabet,
    kernel: IntegerKernel,
    own_sums: OnceLock<Vec<u64>>,
    /// The n-grams that two columns share, once the columns have been the rows.
    square: OnceLock<CountIndex>,
}

impl NgramMeasure {
    /// The kernel in whole numbers, if it can be computed without a dictionary.
    pub(super) fn integer_kernel(&self) -> Option<IntegerKernel> {
        let (orders, cap) = (self.orders, self.recipe.definition.count_kernel()?.cap);
        let is_possible = (orders.decay == 1.0 || orders.low == orders.high)
            && orders.high <= routes::LONGEST_COMPARED
            && orders.high - orders.low < routes::MOST_HASHED_ORDERS
            && matches!(cap, 1 | u32::MAX);
        self.recipe.term.integer().filter(|_| is_possible).map(|term| IntegerKernel { term, cap })
    }

    /// The same, if that is the way to count `text`.
    pub(super) fn if_long(&self, text: &Text, job: &Job) -> Result<Option<IntegerKernel>> {
        let Some(kernel) = self.integer_kernel() else { return Ok(None) };
        self.orders.check_weight(self.orders.low)?;
        let diversity = || shared::diversity(text, self.orders.low);
        Ok(routes::are_long(text.volume(), kernel.cap == 1, diversity, job)?.then_some(kernel))
    }

    pub(super) fn range(&self) -> RangeInclusive<usize> {
        self.orders.low..=self.orders.high
    }

    /// The values that whole-number sums stand for, before normalising.
    pub(super) fn weighted(&self, sums: &[u64]) -> Result<Vec<f64>> {
        let weight = self.weight(self.orders.low);
        memory::collect(sums.iter().map(|&sum| weight * sum as f64))
    }

    /// The value of the two strings of `text`.
    pub(super) fn long_pair(&self, text: &Text, kernel: IntegerKernel, job: &Job) -> Result<f64> {
        let texts = [text];
        let orders: Vec<_> = self.range().map(|n| Windows::new(&texts, n)).collect();
        let sums = Self::pair_sums(&orders, kernel, job)?;
        let values = self.weighted(&[sums.get(0, 1), sums.get(0, 0), sums.get(1, 1)])?;
        let kind = self.normalization;
        Ok(kind.apply(values[0], kind.norm(values[1]), kind.norm(values[2])))
    }

    /// The sums of every two strings of `orders`.
    fn pair_sums(orders: &[Windows], kernel: IntegerKernel, job: &Job) -> Result<PairSums> {
        let mut sums = PairSums::zeros(orders[0].strings())?;
        orders.iter().try_for_each(|windows| sums.add(windows, kernel, job))?;
        Ok(sums)
    }
}

/// The rows of one call, as they were read and as they were given.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub text: &'a Text,
    pub alphabet: &'a Alphabet,
    pub strings: &'a Strings,
}

/// The side that is so much smaller that it sieves the other.
fn smaller<'a>(&[one, other]: &[&'a Text; 2]) -> Option<&'a Text> {
    let is_small = |small: &Text, large: &Text| routes::is_lopsided(small.volume(), large.volume());
    is_small(one, other).then_some(one).or(is_small(other, one).then_some(other))
}

impl LongIndex {
    pub fn new(
        measure: NgramMeasure,
        kernel: IntegerKernel,
        text: Text,
        alphabet: Alphabet,
    ) -> Self {
        let (own_sums, square) = Default::default();
        Self { measure, text, alphabet, kernel, own_sums, square }
    }

    /// Fills `sink` by a join, if that is the way. Says whether it did. Without `rows`, the columns are
    /// the rows. `postings` describes the columns' postings, if they have any.
    pub fn join(
        &self,
        rows: Option<Rows>,
        postings: Option<routes::Load>,
        sink: &dyn Sink,
        job: &Job,
    ) -> Result<bool> {
        let texts = [&self.text, rows.map_or(&self.text, |rows| rows.text)];
        let otherwise = postings.map(|known| texts[1].len() as f64 * known.row(rows.is_none()));
        let (kernel, own) =
            ((&self.measure, self.kernel), &texts[..1 + usize::from(rows.is_some())]);
        let Some(join) = Join::new(kernel, own, sink, otherwise, job) else { return Ok(false) };
        let Some(rows) = rows else { return join.select(None, job) };
        if smaller(&texts).is_some() && job.forced().search.is_none() {
            return Ok(false);
        }
        let recoded = self.recoded(rows, job)?;
        let texts = [&self.text, recoded.as_ref().unwrap_or(rows.text)];
        join.on(&texts).select(Some(&self.sums_of(rows.text, job)?), job)
    }

    /// The rows in the columns' alphabet, unless they are in it already.
    fn recoded(&self, Rows { text, alphabet, strings }: Rows, job: &Job) -> Result<Option<Text>> {
        let is_alike =
            alphabet.break_code().is_some() && alphabet.break_code() == self.alphabet.break_code();
        (!is_alike).then(|| text.recoded(alphabet, &self.alphabet, strings, job)).transpose()
    }

    /// The matrix of the columns with themselves.
    pub fn fill_square(&self, sink: &dyn Sink, job: &Job) -> Result<()> {
        let texts = [&self.text];
        let orders: Vec<_> = self.measure.range().map(|n| Windows::new(&texts, n)).collect();
        let width = self.text.len();
        if routes::sums_pairs(self.text.volume(), PairSums::bytes(width), job) {
            let sums = NgramMeasure::pair_sums(&orders, self.kernel, job)?;
            let own_sums = cached(&self.own_sums, || diagonal(&sums, 0..width))?;
            return self.put_sums(&sums, (0, width), (own_sums, own_sums), sink, job);
        }
        let index = cached(&self.square, || {
            let (postings, sums) = shared::postings(&orders, self.kernel, Wanted::Shared, job)?;
            let own_sums = self.own_sums.get_or_init(|| sums);
            CountIndex::of_postings(self.measure.clone(), own_sums, postings, job)
        })?;
        index.fill(None, sink, job)
    }

    pub fn fill(&self, rows: Rows, sink: &dyn Sink, job: &Job) -> Result<()> {
        let (text, recoded) = (rows.text, self.recoded(rows, job)?);
        let texts = [&self.text, recoded.as_ref().unwrap_or(text)];
        let (width, height, small) = (self.text.len(), text.len(), smaller(&texts));
        let sieve =
            |n| small.map(|small| Sieve::of_known(small, &texts, Keying::new(texts[0], n), job));
        let sieves = self.measure.range().filter_map(sieve).collect::<Result<Vec<_>>>()?;
        let windows = |(at, n)| Windows { sieve: sieves.get(at), ..Windows::new(&texts, n) };
        let orders: Vec<_> = self.measure.range().enumerate().map(windows).collect();
        // The sums of strings with themselves come with the others, unless windows are left out.
        let own_sums = |found: &[u64]| -> Result<(Vec<u64>, &[u64])> {
            let columns = match (small, self.measure.normalizes()) {
                (None, _) => {
                    cached(&self.own_sums, || memory::collect(found[..width].iter().copied()))?
                }
                (Some(_), true) => cached(&self.own_sums, || self.sums_of(&self.text, job))?,
                (Some(_), false) => &[][..],
            };
            // An n-gram with a symbol that no column has is left out too.
            let is_whole = small.is_none() && (recoded.is_none() || !texts[1].has_breaks());
            match is_whole || !self.measure.normalizes() {
                true => Ok((memory::collect(found[width..].iter().copied())?, columns)),
                false => Ok((self.sums_of(text, job)?, columns)),
            }
        };
        let volume = routes::Volume { strings: width + height, symbols: orders[0].expected() };
        if routes::sums_pairs(volume, PairSums::bytes(width + height), job) {
            let sums = NgramMeasure::pair_sums(&orders, self.kernel, job)?;
            let (rows, columns) = own_sums(&diagonal(&sums, 0..width + height)?)?;
            return self.put_sums(&sums, (width, height), (&rows, columns), sink, job);
        }
        let (both, found) = shared::postings(&orders, self.kernel, Wanted::Across(width), job)?;
        let (row_sums, column_sums) = own_sums(&found)?;
        // Without a norm they only bound the sums, and those of the sieved windows do that too.
        let column_sums = if column_sums.is_empty() { &found[..width] } else { column_sums };
        let (postings, of_rows) = divided(both, width, job)?;
        let rows = Profile::of_counts(&self.measure, of_rows.transposed(job)?, &row_sums, job)?;
        drop(of_rows);
        CountIndex::of_postings(self.measure.clone(), column_sums, postings, job)?.fill(
            Some(&rows),
            sink,
            job,
        )
    }

    fn sums_of(&self, text: &Text, job: &Job) -> Result<Vec<u64>> {
        shared::own_sums(text, self.measure.range(), self.kernel, job)
    }

    /// The rows are the `height` strings of `sums` from `first` on.
    fn put_sums(
        &self,
        sums: &PairSums,
        (first, height): (usize, usize),
        (rows, columns): (&[u64], &[u64]),
        sink: &dyn Sink,
        job: &Job,
    ) -> Result<()> {
        let (kind, weight) =
            (self.measure.normalization, self.measure.weight(self.measure.orders.low));
        let norms = |own_sums| kind.norms(&self.measure.weighted(own_sums)?);
        let (rows, columns, width) = (norms(rows)?, norms(columns)?, self.text.len());
        let mut values = memory::zeroed(width)?;
        for row in 0..height {
            for (column, value) in values.iter_mut().enumerate() {
                *value = weight * sums.get(first + row, column) as f64;
                if let Some(&own) = rows.get(row) {
                    *value = kind.apply(*value, own, columns[column]);
                }
            }
            sink.put(&Tile::new(row..row + 1, 0..width, &values))?;
            job.check()?;
        }
        Ok(())
    }
}

fn diagonal(sums: &PairSums, strings: std::ops::Range<usize>) -> Result<Vec<u64>> {
    memory::collect(strings.map(|string| sums.get(string, string)))
}

/// The postings of the strings before `divide`, and those of the others, numbered from 0.
fn divided(both: Sparse, divide: usize, job: &Job) -> Result<(Sparse, Sparse)> {
    let cuts =
        both.map(job, |list| both.list(list).partition_point(|e| (e.index as usize) < divide))?;
    let side = |late: bool| {
        let part = |list: usize| {
            let (early, others) = both.list(list).split_at(cuts[list]);
            if late { others } else { early }
        };
        let offsets = offsets_of((0..both.len()).map(|list| part(list).len()))?;
        let mut entries = memory::with_capacity(offsets[both.len()])?;
        let first = if late { divide as u32 } else { 0 };
        for run in both.runs() {
            entries.extend(run.flat_map(part).map(|e| Entry { index: e.index - first, ..*e }));
            job.check()?;
        }
        Ok(Sparse { offsets, entries, width: if late { both.width - divide } else { divide } })
    };
    let [early, late] = <[_; 2]>::try_from(job.map([false, true], side)?).expect("two sides");
    Ok((early, late))
}

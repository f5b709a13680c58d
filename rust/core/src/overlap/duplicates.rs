//! Near-duplicates: each text against those that were kept before it.
//!
//! A text is its set of n-grams, from rare to common. Two sets that reach a threshold have a common
//! n-gram among their first few (Bayardo, Ma and Srikant, 2007), and where the first one stands in
//! each bounds their likeness (Xiao and others, 2008). Only kept texts are indexed, so any number
//! of copies costs no more than one comparison each.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::Texts;
use crate::features::shared::{self, IntegerKernel, Wanted, Windows};
use crate::features::text::Text;
use crate::gram::IntegerTerm;
use crate::sparse::{Entry, Sparse};
use crate::{Job, Result, memory};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    Jaccard,
    /// The share of the row's n-grams that the column has.
    Containment,
}

impl Likeness {
    fn of(self, shared: usize, row: usize, column: usize) -> f64 {
        shared as f64 / if self == Self::Jaccard { row + column - shared } else { row } as f64
    }
}

/// For each row.
#[derive(Debug, Clone, PartialEq)]
pub struct Duplicates {
    /// The closest column or kept row that reaches the threshold, and of equals the first; or -1.
    pub matches: Vec<i64>,
    /// 0 without a match.
    pub scores: Vec<f64>,
    /// The distinct n-grams. A text that is shorter than one is its own only n-gram.
    pub sizes: Vec<u64>,
}

/// `threshold` is above 0. The rows in `dropped` get their matches, but are never kept.
///
/// ```
/// use gramian_core::overlap::{Likeness, Texts, near_duplicates};
/// use gramian_core::{Job, Strings};
/// let rows = Strings::from_texts(["abcd", "abcde", "abcdef"])?;
/// let texts = Texts { rows: &rows, columns: None, folding: None };
/// let found = near_duplicates(texts, 2, Likeness::Jaccard, 0.75, &[], &Job::default())?;
/// assert_eq!(found.matches, [-1, 0, -1]);
/// # Ok::<(), gramian_core::Error>(())
/// ```
pub fn near_duplicates(
    texts: Texts,
    n: usize,
    likeness: Likeness,
    threshold: f64,
    dropped: &[bool],
    job: &Job,
) -> Result<Duplicates> {
    let (text, (rows, columns)) = (texts.read(job)?, texts.ranges());
    let is_square = texts.columns.is_none();
    let wanted = if is_square { Wanted::Shared } else { Wanted::Across(rows.start) };
    let (sets, sizes) = sets(&text, n, wanted, job)?;
    let mut search = Search {
        likeness,
        threshold,
        index: memory::filled(sets.width, Holders::None)?,
        compared: memory::filled(text.len(), u32::MAX)?,
        short: HashMap::default(),
        text: &text,
        n,
        sets: &sets,
        sizes: &sizes,
    };
    job.begin("matching", text.len() as u64);
    for column in columns.filter(|_| !is_square) {
        search.insert(column, job)?;
        job.advance(1)?;
    }
    let mut order = memory::collect(rows.clone())?;
    if likeness == Likeness::Containment {
        order.sort_unstable_by_key(|&row| (std::cmp::Reverse(sizes[row]), row));
    }
    let (mut matches, mut scores) = (memory::filled(rows.len(), -1)?, memory::zeroed(rows.len())?);
    for row in order {
        if let Some((column, score)) = search.best(row, job)? {
            (matches[row - rows.start], scores[row - rows.start]) = (column.into(), score);
        } else if is_square && dropped.get(row) != Some(&true) {
            search.insert(row, job)?;
        }
        job.advance(1)?;
    }
    Ok(Duplicates { matches, scores, sizes: memory::collect(sizes[rows].iter().copied())? })
}

/// Each text's shared n-grams, by their ranks from the rarest, and how many it has in all.
fn sets(text: &Text, n: usize, wanted: Wanted, job: &Job) -> Result<(Sparse, Vec<u64>)> {
    let presence = IntegerKernel { term: IntegerTerm::Min, cap: 1 };
    // No text has a longer n-gram, and the lengths of windows must not overflow.
    let (texts, n) = ([text], n.min(text.longest() + 1));
    let (postings, mut sizes) =
        shared::postings(&[Windows::new(&texts, n)], presence, wanted, job)?;
    for (string, size) in sizes.iter_mut().enumerate() {
        *size = (*size).max(u64::from(!text.span(string).is_empty()));
    }
    // The order only decides the speed, so a rough one, which takes linear time, will do.
    let class = |ngram: usize| postings.list(ngram).len().ilog2() as usize;
    let mut firsts = [0; 64];
    (0..postings.len()).for_each(|ngram| firsts[class(ngram)] += 1);
    firsts.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
    let ranks = memory::collect((0..postings.len()).map(|ngram| {
        firsts[class(ngram)] += 1;
        firsts[class(ngram)] - 1
    }))?;
    let mut sets = postings.transposed(job)?;
    drop(postings);
    sets.renumber(&ranks, job)?;
    let (runs, offsets) = (sets.runs(), &sets.offsets);
    let lengths = runs.iter().map(|run| offsets[run.end] - offsets[run.start]);
    job.map(memory::carve(&mut sets.entries, lengths).into_iter().zip(&runs), |(entries, run)| {
        let lengths = run.clone().map(|string| offsets[string + 1] - offsets[string]);
        for set in memory::carve(entries, lengths) {
            set.sort_unstable_by_key(|entry| entry.index);
        }
        Ok(())
    })?;
    Ok((sets, sizes))
}

/// The kept texts that have an n-gram, each after the number of its n-grams that come earlier.
#[derive(Clone)]
enum Holders {
    None,
    One((u32, u32)),
    #[expect(clippy::box_collection, reason = "most n-grams have one holder or none")]
    Many(Box<BTreeSet<(u32, u32)>>),
}

impl Holders {
    fn insert(&mut self, holder: (u32, u32)) {
        match self {
            Self::None => *self = Self::One(holder),
            Self::One(first) => *self = Self::Many(Box::new([*first, holder].into())),
            Self::Many(holders) => drop(holders.insert(holder)),
        }
    }

    fn first_from(&self, least: (u32, u32)) -> Option<(u32, u32)> {
        match self {
            Self::None => None,
            Self::One(holder) => Some(*holder).filter(|&holder| holder >= least),
            Self::Many(holders) => holders.range(least..).next().copied(),
        }
    }
}

struct Search<'a> {
    text: &'a Text,
    n: usize,
    sets: &'a Sparse,
    sizes: &'a [u64],
    likeness: Likeness,
    threshold: f64,
    index: Vec<Holders>,
    /// The first kept text with these units, for those that are shorter than an n-gram.
    short: HashMap<Vec<u32>, u32>,
    /// The last row that each text was compared with.
    compared: Vec<u32>,
}

impl<'a> Search<'a> {
    fn units_if_short(&self, string: usize) -> Result<Option<Vec<u32>>> {
        let (span, mut units) = (self.text.span(string), Vec::new());
        if !(1..self.n).contains(&span.len()) {
            return Ok(None);
        }
        self.text.copy(span, &mut units)?;
        Ok(Some(units))
    }

    /// A text's size, and its shared n-grams, before which stand all those that it alone has.
    fn set(&self, string: usize) -> (usize, &'a [Entry]) {
        (self.sizes[string] as usize, self.sets.list(string))
    }

    fn insert(&mut self, string: usize, job: &Job) -> Result<()> {
        let (size, set) = self.set(string);
        if string.is_multiple_of(256) || set.len() > 1 << 14 {
            // The standard library's collections cannot fail gently.
            memory::ensure_margin()?;
            memory::ensure_room(64 * self.short.len().max(set.len()))?;
            job.check()?;
        }
        if let Some(units) = self.units_if_short(string)? {
            self.short.entry(units).or_insert(string as u32);
        }
        for (at, entry) in set.iter().enumerate() {
            let left = set.len() - at;
            let earlier = match self.likeness {
                Likeness::Jaccard if (left as f64 / size as f64) < self.threshold => break,
                Likeness::Jaccard => size - left,
                Likeness::Containment => 0,
            };
            self.index[entry.index as usize].insert((earlier as u32, string as u32));
        }
        Ok(())
    }

    fn best(&mut self, row: usize, job: &Job) -> Result<Option<(u32, f64)>> {
        if let Some(units) = self.units_if_short(row)? {
            return Ok(self.short.get(&units).map(|&column| (column, 1.0)));
        }
        let ((size, set), mut best, mut bar) = (self.set(row), u32::MAX, self.threshold);
        for (at, entry) in set.iter().enumerate() {
            // The most that a text can score if this is the first n-gram that it shares.
            let most = |earlier: u32| (set.len() - at) as f64 / (size + earlier as usize) as f64;
            if most(0) < bar {
                break;
            }
            let mut next = (0, 0);
            while let Some((earlier, column)) = self.index[entry.index as usize].first_from(next) {
                if most(earlier) < bar || most(earlier) == bar && column >= best {
                    break;
                }
                next = (earlier, column + 1);
                if std::mem::replace(&mut self.compared[column as usize], row as u32) == row as u32
                {
                    continue;
                }
                let (its_size, its_set) = self.set(column as usize);
                let score = |shared: usize| self.likeness.of(shared, size, its_size);
                if score((set.len() - at).min(its_set.len())) < bar {
                    continue;
                }
                let found = score(common(&set[at..], its_set));
                if found > bar || found == bar && column < best {
                    (best, bar) = (column, found);
                }
                job.check()?;
            }
        }
        Ok(Some((best, bar)).filter(|_| best != u32::MAX))
    }
}

/// The size of the intersection of two sorted sets.
fn common(a: &[Entry], b: &[Entry]) -> usize {
    if 16 * a.len() < b.len() {
        return a.iter().filter(|x| b.binary_search_by_key(&x.index, |y| y.index).is_ok()).count();
    }
    let (mut i, mut j, mut count) = (0, 0, 0);
    while let (Some(x), Some(y)) = (a.get(i), b.get(j)) {
        count += usize::from(x.index == y.index);
        (i, j) = (i + usize::from(x.index <= y.index), j + usize::from(y.index <= x.index));
    }
    count
}

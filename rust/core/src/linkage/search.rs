//! The rows that share the most of a row's rare terms.
//!
//! Most of an inverted index is the lists of common terms, which weigh little. So a query keeps
//! only its rarest terms, up to a budget of postings, and the time is linear in the rows. The
//! search is exact for the terms that are kept.

use super::table::{keys_agree, lists};
use crate::sink::{Keep, Selected, Selection};
use crate::sparse::{Entry, Sparse};
use crate::{Job, Result, memory};

/// A query keeps so many terms, whatever they cost.
const MIN_TERMS: usize = 4;
const QUERIES_AT_ONCE: usize = 64;

/// How many of the given `rows` of `vectors` have each term.
pub fn postings(vectors: &Sparse, rows: &[u32], job: &Job) -> Result<Vec<u32>> {
    let mut counts = memory::zeroed::<u32>(vectors.width)?;
    for &row in rows {
        vectors.list(row as usize).iter().for_each(|entry| counts[entry.index as usize] += 1);
        job.check()?;
    }
    Ok(counts)
}

/// The given `rows` of `vectors`, each with its rarest terms that have `budget` postings in all.
///
/// `counts` has the postings of each term. Equally rare terms are kept or dropped together.
pub fn rare_terms(
    vectors: &Sparse,
    rows: &[u32],
    counts: &[u32],
    budget: u64,
    job: &Job,
) -> Result<Sparse> {
    let cost = |entry: &Entry| u64::from(counts[entry.index as usize]);
    job.begin("choosing terms", rows.len() as u64);
    let (offsets, entries, _) = lists(rows.len(), job, |at, kept| {
        let terms = vectors.list(rows[at] as usize);
        memory::reserve(kept, terms.len())?;
        kept.extend(terms.iter().filter(|entry| cost(entry) > 0));
        if kept.iter().map(cost).sum::<u64>() <= budget {
            return Ok(());
        }
        kept.sort_unstable_by_key(cost);
        let (mut length, mut spent) = (0, 0);
        for run in kept.chunk_by(|a, b| cost(a) == cost(b)) {
            spent += cost(&run[0]) * run.len() as u64;
            if spent > budget && length >= MIN_TERMS {
                break;
            }
            length += run.len();
        }
        kept.truncate(length);
        Ok(())
    })?;
    Ok(Sparse { offsets, entries, width: vectors.width })
}

pub struct Index {
    postings: Sparse,
    keys: Vec<u32>,
}

impl Index {
    /// `keys` has the same number of keys for each of `targets`.
    pub fn new(targets: &Sparse, keys: Vec<u32>, job: &Job) -> Result<Self> {
        Ok(Self { postings: targets.transposed(job)?, keys })
    }

    /// For each query, the `k` targets of largest positive product whose keys agree with its own.
    pub fn shortlists(
        &self,
        queries: &Sparse,
        keys: &[u32],
        k: usize,
        job: &Job,
    ) -> Result<Selected> {
        let selection = Selection::new(queries.len(), Keep::Best(k), true, false, false)?;
        let width = keys.len() / queries.len().max(1);
        job.begin("searching", queries.len() as u64);
        job.map_with(
            (0..queries.len()).step_by(QUERIES_AT_ONCE),
            || memory::zeroed::<u32>(self.postings.width),
            |sums, start| {
                let sums = &mut sums.as_mut().map_err(|error| error.clone())?[..];
                let mut best = selection.shortlist();
                for query in start..queries.len().min(start + QUERIES_AT_ONCE) {
                    let terms = queries.list(query);
                    for term in terms {
                        for posting in self.postings.list(term.index as usize) {
                            sums[posting.index as usize] += term.count * posting.count;
                        }
                    }
                    selection.reset(&mut best);
                    let (own, mut bar) = (&keys[query * width..][..width], 1);
                    for term in terms {
                        for posting in self.postings.list(term.index as usize) {
                            let target = posting.index as usize;
                            let sum = std::mem::take(&mut sums[target]);
                            if sum >= bar && keys_agree(own, &self.keys[target * width..]) {
                                selection.consider(&mut best, query, target, f64::from(sum))?;
                                bar = (best.bar() as u32).max(1);
                            }
                        }
                    }
                    selection.put_shortlist(query, &best)?;
                    job.advance(1)?;
                }
                Ok(())
            },
        )?;
        selection.take(job)
    }
}

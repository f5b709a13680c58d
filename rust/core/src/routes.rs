//! Every choice between routes to the same n-gram matrix.
//!
//! A choice decides time and memory, never a value. It is made from a few numbers that cost little
//! to find, and `benches/sweep.py` shows where it is wrong. Costs are rough processor cycles.

use crate::sink::Keep;
use crate::{Job, memory};

/// How n-grams are counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counting {
    /// String by string into hash tables, which become the dictionary. It suits every measure.
    Tables,
    /// By one radix pass into postings and a dictionary, for many short strings.
    Buckets,
    /// Long n-grams of few strings, with no dictionary, straight into the sums of the pairs.
    Pairs,
    /// Long n-grams of many strings, with no dictionary, into postings of those that are shared.
    Shared,
}

/// How the cells for `nearest` or `within` are found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Search {
    /// Computing them all.
    Cells,
    /// Computing those that share an n-gram.
    Lists,
    /// Bounding them from postings that are ranked by rarity, and computing the few that are left.
    Bounds,
    /// Joining the rarest long n-grams of each string, and scoring the candidates from their symbols.
    Join,
}

/// Routes to take wherever they are possible, whatever they cost. For tests and benchmarks.
#[derive(Debug, Clone, Copy, Default)]
pub struct Forced {
    pub counting: Option<Counting>,
    pub search: Option<Search>,
}

impl Forced {
    /// From the name of a [`Counting`] and that of a [`Search`], in lower case. Others force nothing.
    pub fn named(counting: &str, search: &str) -> Self {
        fn find<T: std::fmt::Debug>(all: [T; 4], name: &str) -> Option<T> {
            all.into_iter().find(|route| format!("{route:?}").eq_ignore_ascii_case(name))
        }
        use {Counting::*, Search::*};
        Self {
            counting: find([Tables, Buckets, Pairs, Shared], counting),
            search: find([Cells, Lists, Bounds, Join], search),
        }
    }
}

/// The size of some strings.
#[derive(Debug, Clone, Copy)]
pub struct Volume {
    pub strings: usize,
    pub symbols: usize,
}

// Counting.

/// Wider ranges are quicker through a suffix tree than order by order.
pub(crate) const MOST_HASHED_ORDERS: usize = 10;
/// Longer n-grams are quicker to name by doubling than to compare symbol by symbol.
pub(crate) const LONGEST_COMPARED: usize = 256;
/// The dictionary of fewer symbols is small whatever n is.
const LEAST_LONG_SYMBOLS: usize = 1 << 19;
/// N-grams are long if this share of a sample is distinct.
const LEAST_DIVERSITY: f64 = 0.9;
/// The same where the strings are few, and repeats cost nothing as they do not count.
const LEAST_DIVERSITY_OF_SETS: f64 = 0.4;
/// The pairs of so many strings are always quicker to sum than their postings are to lay out.
const FEW_STRINGS: usize = 256;
/// Longer strings repeat their short n-grams, and are quicker to count one by one.
const LONGEST_BUCKETED: usize = 1 << 12;
const DICTIONARY_BYTES_A_SYMBOL: usize = 48;

/// Whether the strings are so few that it is for later rows to say if the n-grams are long.
pub(crate) fn is_small(volume: Volume) -> bool {
    volume.symbols < LEAST_LONG_SYMBOLS
}

/// Whether to count without a dictionary.
pub(crate) fn are_long(
    volume: Volume,
    of_sets: bool,
    diversity: impl FnOnce() -> crate::Result<f64>,
    job: &Job,
) -> crate::Result<bool> {
    let is_cheap = of_sets && volume.strings <= FEW_STRINGS;
    let least = if is_cheap { LEAST_DIVERSITY_OF_SETS } else { LEAST_DIVERSITY };
    Ok(match job.forced().counting {
        Some(route) => matches!(route, Counting::Pairs | Counting::Shared),
        None => !is_small(volume) && diversity()? >= least,
    })
}

/// For long n-grams: [`Counting::Pairs`], whose threads take `bytes` each, or [`Counting::Shared`].
pub(crate) fn sums_pairs(volume: Volume, bytes: usize, job: &Job) -> bool {
    let is_affordable = bytes.saturating_mul(job.threads() + 1) <= job.working_memory();
    match (job.forced().counting, volume.strings) {
        (Some(route), _) => route == Counting::Pairs,
        (None, ..=FEW_STRINGS) => true,
        (None, ..=2048) if volume.symbols / volume.strings >= 16 * volume.strings => is_affordable,
        // Its time for a window grows with the strings, but the postings might not fit.
        (None, _) => is_affordable && 16 * volume.symbols > job.working_memory(),
    }
}

/// For short n-grams: [`Counting::Buckets`] or [`Counting::Tables`]. `repeats_little` says whether
/// most n-grams are new to their string, without which the windows would outweigh their counts.
pub(crate) fn counts_in_buckets(
    volume: Volume,
    repeats_little: impl FnOnce() -> bool,
    job: &Job,
) -> bool {
    match job.forced().counting {
        Some(route) => route == Counting::Buckets,
        None => {
            (job.sizes().least_partitioned..=volume.strings * LONGEST_BUCKETED)
                .contains(&volume.symbols)
                && repeats_little()
        }
    }
}

/// Whether one side is so much smaller that only its n-grams are looked for in the other.
pub(crate) fn is_lopsided(small: Volume, large: Volume) -> bool {
    8 * small.symbols <= large.symbols
}

/// Whether long n-grams should get a dictionary after all, as so many small `batches` of rows have
/// each had the columns read again.
pub(crate) fn needs_dictionary(columns: Volume, batches: usize, job: &Job) -> bool {
    let bytes = DICTIONARY_BYTES_A_SYMBOL * columns.symbols;
    job.forced().counting.is_none()
        && (batches >= 8 && bytes <= job.working_memory()
            || batches >= 100 && bytes <= memory::available() / 4)
}

// Filling a matrix.

/// Below this many shared features a pair, computing a cell again is quicker than copying it.
pub(crate) const FEWEST_HITS_TO_MIRROR: f64 = 1.5;

// Searching.

/// What a search knows of the columns' postings.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Postings {
    pub columns: usize,
    pub entries: usize,
    /// The lengths of all lists, squared and summed.
    pub hits: f64,
}

/// Above this many shared features a pair, computing every cell is quicker.
const MOST_HITS_A_PAIR: f64 = 0.12;
/// Bounds are tried for strings with at most this many features on average, or for this high a bar.
const MOST_BOUNDED_FEATURES: usize = 64;
const LEAST_BOUNDED_THRESHOLD: f64 = 0.5;
/// Columns are ranked for bounds once this many rows have asked for their neighbours.
const LEAST_BOUNDED_ROWS: usize = 1 << 10;
/// Ranking one feature of one column.
const RANKING: f64 = 200.0;
/// A join needs each string's prefix to be at most this share of it.
const LONGEST_PREFIX: f64 = 0.72;
/// A join counts each string on its own, which has to stay in the cache.
const LONGEST_JOINED: usize = 1 << 16;

/// One cell among strings of so many features.
fn cell(features: f64) -> f64 {
    0.5 + features / 256.0
}

/// [`Search::Lists`] or [`Search::Cells`].
pub(crate) fn walks_lists(postings: Postings, job: &Job) -> bool {
    match job.forced().search {
        Some(route @ (Search::Lists | Search::Cells)) => route == Search::Lists,
        _ => postings.hits < MOST_HITS_A_PAIR * (postings.columns as f64).powi(2),
    }
}

/// What [`Search::Bounds`] may spend on a row, if it is worth a trial. `asked` adds the rows to
/// those that came before, and `halved` says that the other routes would compute half the cells.
pub(crate) fn bounds_budget(
    postings: Postings,
    keep: Keep,
    (is_ranked, halved): (bool, bool),
    asked: impl FnOnce() -> usize,
    job: &Job,
) -> Option<f64> {
    if let Some(route) = job.forced().search {
        let is_possible = !matches!(keep, Keep::Within(..=1e-30));
        return (route == Search::Bounds && is_possible).then_some(f64::INFINITY);
    }
    let Postings { columns, entries, hits } = postings;
    let short = entries <= MOST_BOUNDED_FEATURES * columns;
    let is_promising = match keep {
        Keep::Best(_) => short,
        Keep::Within(least) => least >= LEAST_BOUNDED_THRESHOLD || short && least > 1e-30,
    };
    if !is_promising || columns < LEAST_BOUNDED_ROWS || asked() < LEAST_BOUNDED_ROWS {
        return None;
    }
    let (columns, features) = (columns as f64, entries as f64 / columns as f64);
    let by_cells = columns * cell(features) / if halved { 2.0 } else { 1.0 };
    let budget = by_cells.min(5.0 * hits / columns);
    (is_ranked || budget >= 2.0 * RANKING * features).then_some(budget)
}

/// Whether to try [`Search::Join`], where a string needs `share` of itself in common with another.
pub(crate) fn tries_join(volume: Volume, share: f64, job: &Job) -> bool {
    match job.forced().search {
        Some(route) => route == Search::Join && share > 0.0,
        None => {
            volume.strings > FEW_STRINGS
                && volume.symbols <= LONGEST_JOINED * volume.strings
                && 1.0 - share <= LONGEST_PREFIX
        }
    }
}

/// Whether to go on with a join that has `hits` to add and `rereads` symbols of candidates to read.
/// It loses where nearly all of the `pairs` are alike.
pub(crate) fn finishes_join(
    volume: Volume,
    pairs: f64,
    hits: f64,
    rereads: f64,
    job: &Job,
) -> bool {
    let (symbols, features) =
        (volume.symbols as f64, volume.symbols as f64 / volume.strings as f64);
    let by_postings = 200.0 * symbols + (pairs * cell(features)).min(3.0 * rereads + 20.0 * hits);
    job.forced().search.is_some() || 3.0 * hits + 25.0 * rereads <= by_postings
}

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
    /// Joining the rarest n-grams of each string, and scoring the candidates from their symbols.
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
pub(crate) struct Load {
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
/// A join needs each string's prefix to be at most this share of it.
const LONGEST_PREFIX: f64 = 0.8;
/// A join counts each string on its own, which has to stay in the cache.
const LONGEST_JOINED: usize = 1 << 16;

/// Computing one cell among strings of so many features, and testing it against the bar.
fn cell(features: f64) -> f64 {
    3.0 + features / 55.0
}

impl Load {
    fn features(self) -> f64 {
        self.entries as f64 / self.columns as f64
    }

    /// One row by cells or by lists. If `halved`, it computes only the cells up to the diagonal.
    pub fn row(self, halved: bool) -> f64 {
        let by_cells = self.columns as f64 * cell(self.features()) / if halved { 2.0 } else { 1.0 };
        by_cells.min(8.0 * self.hits / self.columns as f64)
    }
}

/// [`Search::Lists`] or [`Search::Cells`].
pub(crate) fn walks_lists(load: Load, job: &Job) -> bool {
    match job.forced().search {
        Some(route @ (Search::Lists | Search::Cells)) => route == Search::Lists,
        _ => load.hits < MOST_HITS_A_PAIR * (load.columns as f64).powi(2),
    }
}

/// What [`Search::Bounds`] may spend on a row, if it is worth a trial. `asked` adds the rows to
/// those that came before, and `halved` says that the other routes would compute half the cells.
pub(crate) fn bounds_budget(
    load: Load,
    keep: Keep,
    (is_ranked, halved): (bool, bool),
    asked: impl FnOnce() -> usize,
    job: &Job,
) -> Option<f64> {
    if let Some(route) = job.forced().search {
        let is_possible = !matches!(keep, Keep::Within(..=1e-30));
        return (route == Search::Bounds && is_possible).then_some(f64::INFINITY);
    }
    let Load { columns, entries, .. } = load;
    let short = entries <= MOST_BOUNDED_FEATURES * columns;
    let is_promising = match keep {
        Keep::Best(_) => short,
        Keep::Within(least) => least >= LEAST_BOUNDED_THRESHOLD || short && least > 1e-30,
    };
    if !is_promising || columns < LEAST_BOUNDED_ROWS || asked() < LEAST_BOUNDED_ROWS {
        return None;
    }
    // Ranking is wasted if the trial fails, as it mostly does on long strings. There it also
    // misses the cache.
    let (budget, features) = (load.row(halved), load.features());
    let ranking = features * (200.0 + features);
    (is_ranked || budget >= ranking * if short { 2.0 } else { 4.0 }).then_some(budget)
}

/// Whether to try [`Search::Join`], where a string needs `share` of itself in common with another.
/// `otherwise` is what the search would take from postings that are there already.
pub(crate) fn tries_join(
    volume: Volume,
    longest: impl FnOnce() -> usize,
    share: f64,
    otherwise: Option<f64>,
    job: &Job,
) -> bool {
    if let Some(route) = job.forced().search {
        return route == Search::Join && share > 0.0;
    }
    let (length, prefix) = (volume.symbols / volume.strings, 1.0 - share);
    let trial = volume.symbols as f64 * (30.0 + 70.0 * prefix);
    volume.strings > FEW_STRINGS
        && length <= LONGEST_JOINED
        && prefix <= LONGEST_PREFIX
        && otherwise.is_none_or(|cost| length > MOST_BOUNDED_FEATURES && cost >= 2.5 * trial)
        && longest() <= 32 * LONGEST_JOINED
}

/// What the trial of a join found, scaled up to all rows.
pub(crate) struct Trial {
    pub pairs: f64,
    /// The entries of postings to add.
    pub hits: f64,
    /// The symbols of the candidates.
    pub rereads: f64,
}

/// Whether to go on with a join. It loses where the prefixes are common, or many pairs are alike.
pub(crate) fn finishes_join(
    volume: Volume,
    trial: Trial,
    otherwise: Option<f64>,
    job: &Job,
) -> bool {
    let (symbols, Trial { pairs, hits, rereads }) = (volume.symbols as f64, trial);
    let by_cells = pairs * cell(symbols / volume.strings as f64);
    let guess = 150.0 * symbols + by_cells.min(3.0 * rereads + 40.0 * hits);
    job.forced().search.is_some() || 8.0 * hits + 25.0 * rereads <= otherwise.unwrap_or(guess)
}

/// Whether short n-grams of these strings could ever be joined, so that their symbols are kept.
pub(crate) fn may_join(volume: Volume) -> bool {
    volume.strings > FEW_STRINGS && volume.symbols > MOST_BOUNDED_FEATURES * volume.strings
}

//! A measure of one order on counts that were made elsewhere: the way into the Gram engine for
//! features other than contiguous n-grams.

use std::sync::Arc;

use super::NgramMeasure;
use super::index::CountIndex;
use super::profile::{Part, Profile};
use crate::gram::Weights;
use crate::sink::Sink;
use crate::sparse::Sparse;
use crate::{Job, Result};

/// Strings as counts of numbered features.
pub(crate) struct Counted {
    /// Each feature at most once in a string, in an order that does not depend on the other strings.
    pub counts: Sparse,
    /// Of a pair, only the row's weights count. Few distinct weights are quicker than many.
    pub weights: Weights,
    /// The value of each string with itself, if that is not the sum over its own features.
    pub own_values: Option<Vec<f64>>,
}

impl From<Sparse> for Counted {
    fn from(counts: Sparse) -> Self {
        Self { counts, weights: Weights::One, own_values: None }
    }
}

pub(crate) struct HistogramIndex {
    columns: CountIndex,
    width: usize,
}

impl HistogramIndex {
    /// `measure` has one order, as from [`NgramMeasure::on_counts`].
    pub fn new(measure: NgramMeasure, columns: Counted, job: &Job) -> Result<Self> {
        let width = columns.counts.width;
        let profile = profile(&measure, columns, job)?;
        Ok(Self { columns: CountIndex::new(measure, profile, job)?, width })
    }

    /// Features of `rows` past the columns' width are those that no column has.
    pub fn fill(&self, rows: Option<Counted>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let Some(rows) = rows else { return self.columns.fill(None, sink, job) };
        let mut rows = profile(&self.columns.measure, rows, job)?;
        keep_features_below(self.width, &mut rows.parts[0]);
        self.columns.fill(Some(&rows), sink, job)
    }

    pub fn diag(measure: &NgramMeasure, strings: Counted, job: &Job) -> Result<Vec<f64>> {
        let mut values = profile(measure, strings, job)?.own_values;
        values.iter_mut().for_each(|value| *value = measure.normalization.diagonal(*value));
        Ok(values)
    }
}

fn keep_features_below(limit: usize, part: &mut Part) {
    let Sparse { offsets, entries, width } = &mut part.counts;
    if *width > limit {
        if let Some(Weights::ByEntry(weights)) = Arc::get_mut(&mut part.weights) {
            let mut entries = entries.iter();
            weights.retain(|_| entries.next().is_some_and(|entry| (entry.index as usize) < limit));
        }
        let (mut start, mut kept) = (0, 0);
        for end in &mut offsets[1..] {
            for at in start..*end {
                entries[kept] = entries[at];
                kept += usize::from((entries[at].index as usize) < limit);
            }
            start = std::mem::replace(end, kept);
        }
        entries.truncate(kept);
    }
    *width = limit;
}

fn profile(measure: &NgramMeasure, strings: Counted, job: &Job) -> Result<Profile> {
    let Counted { counts, weights, own_values } = strings;
    let totals = counts.map(job, |s| counts.list(s).iter().map(|e| e.count as usize).sum())?;
    let (n, weights) = (measure.orders.low, Arc::new(weights));
    let parts = vec![Part::new(measure, n, counts, weights, Some(&totals), job)?];
    match own_values {
        Some(own_values) => Ok(Profile { parts, own_values }),
        None => Profile::new(&measure.recipe, parts, job),
    }
}

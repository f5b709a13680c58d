//! A measure of one order on counts that were made elsewhere.

use std::sync::Arc;

use super::NgramMeasure;
use super::index::Columns;
use super::profile::{Part, Profile};
use crate::gram::Weights;
use crate::sink::Sink;
use crate::sparse::Sparse;
use crate::{Job, Result};

pub(crate) struct HistogramIndex {
    measure: NgramMeasure,
    columns: Columns,
    width: usize,
}

impl HistogramIndex {
    pub fn new(measure: NgramMeasure, columns: Sparse, job: &Job) -> Result<Self> {
        let width = columns.width;
        let columns = Columns::new(measure.clone(), profile(&measure, columns, job)?, job)?;
        Ok(Self { measure, columns, width })
    }

    /// Features of `rows` past the columns' width are those that no column has.
    pub fn fill(&self, rows: Option<Sparse>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let Some(rows) = rows else { return self.columns.fill(None, sink, job) };
        let mut rows = profile(&self.measure, rows, job)?;
        let Sparse { offsets, entries, width } = &mut rows.parts[0].counts;
        let (mut start, mut kept) = (0, 0);
        for end in &mut offsets[1..] {
            for at in start..*end {
                entries[kept] = entries[at];
                kept += usize::from((entries[at].index as usize) < self.width);
            }
            start = std::mem::replace(end, kept);
        }
        entries.truncate(kept);
        *width = self.width;
        self.columns.fill(Some(&rows), sink, job)
    }

    pub fn diag(measure: &NgramMeasure, counts: Sparse, job: &Job) -> Result<Vec<f64>> {
        let mut values = profile(measure, counts, job)?.own_values;
        if measure.normalize {
            values.iter_mut().for_each(|value| *value = f64::from(u8::from(*value > 0.0)));
        }
        Ok(values)
    }
}

fn profile(measure: &NgramMeasure, counts: Sparse, job: &Job) -> Result<Profile> {
    let totals = counts.map(job, |s| counts.list(s).iter().map(|e| e.count as usize).sum())?;
    let weights = Arc::new(Weights::One);
    let part = Part::new(measure, measure.orders.low, counts, weights, Some(&totals), job)?;
    Profile::new(&measure.recipe, vec![part], job)
}

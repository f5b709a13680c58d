//! The fitted columns of an n-gram measure.

use std::ops::Range;
use std::sync::Arc;

use super::dictionary::Dictionary;
use super::postings::Bucketed;
use super::profile::{Part, Profile};
use super::recipe::Sides;
use super::{Definition, NgramMeasure, Normalization};
use crate::gram::{Finish, Gram, Layout, Prune, Pruner, Weights};
use crate::sink::{Scaling, Sink};
use crate::sparse::Sparse;
use crate::{Index, Job, Result, Strings, memory, simd};

pub struct NgramIndex {
    dictionary: Dictionary,
    columns: CountIndex,
    /// If no column has any, that warning says all, and short rows need none.
    has_ngrams: bool,
}

/// Counts laid out for the Gram engine.
pub struct CountIndex {
    pub measure: NgramMeasure,
    profile: Profile,
    layouts: Vec<Layout>,
    sides: Vec<Sides>,
    /// Each column's norm and its factor, as [`Normalization`] defines them.
    norms: Vec<f64>,
    pub factors: Vec<f64>,
    pruner: Pruner,
}

impl NgramIndex {
    pub fn new(measure: NgramMeasure, columns: &Strings, job: &Job) -> Result<Self> {
        let (text, alphabet) = measure.text(columns, job)?;
        measure.warn_of_columns(&text, columns, job);
        let has_ngrams = text.longest() >= measure.orders.low;
        if let Some((bucketed, own_sums, postings)) =
            Bucketed::count(&measure, &text, &alphabet, job)?
        {
            drop(text);
            let columns = CountIndex::of_postings(measure, &own_sums, postings, job)?;
            return Ok(Self {
                dictionary: Dictionary::Bucketed(Box::new(bucketed)),
                columns,
                has_ngrams,
            });
        }
        let (dictionary, profile) = measure.columns_of(&text, alphabet, columns, job)?;
        drop(text);
        Ok(Self { dictionary, columns: CountIndex::new(measure, profile, job)?, has_ngrams })
    }
}

impl CountIndex {
    pub fn new(measure: NgramMeasure, profile: Profile, job: &Job) -> Result<Self> {
        let Part { counts, weights, reaches, .. } = &profile.parts[0];
        let is_narrow = match (measure.recipe.term.integer(), &**weights) {
            (Some(term), Weights::One)
                if measure.recipe.definition.is_count_kernel() && reaches.is_none() =>
            {
                let own = |s| counts.list(s).iter().map(|e| term.of(e.count, e.count)).sum();
                Layout::could_be_narrow(&counts.map(job, own)?, &counts.entries)
            }
            _ => false,
        };
        let postings = profile.parts.iter().map(|part| part.counts.transposed(job));
        let postings = postings.collect::<Result<_>>()?;
        Self::laid_out(measure, profile, postings, is_narrow, job)
    }

    fn of_postings(
        measure: NgramMeasure,
        own_sums: &[u64],
        postings: Sparse,
        job: &Job,
    ) -> Result<Self> {
        let is_narrow = Layout::could_be_narrow(own_sums, &postings.entries);
        let counts =
            if is_narrow { Sparse::empty(postings.width)? } else { postings.transposed(job)? };
        let part =
            Part::new(&measure, measure.orders.low, counts, Arc::new(Weights::One), None, job)?;
        let own_values = memory::collect(own_sums.iter().map(|&sum| part.weight * sum as f64))?;
        Self::laid_out(
            measure,
            Profile { parts: vec![part], own_values },
            vec![postings],
            is_narrow,
            job,
        )
    }

    fn laid_out(
        measure: NgramMeasure,
        mut profile: Profile,
        postings: Vec<Sparse>,
        is_narrow: bool,
        job: &Job,
    ) -> Result<Self> {
        let groupable = !matches!(measure.recipe.definition, Definition::Fisher { .. });
        let (mut layouts, mut sides) = (Vec::new(), Vec::new());
        for (part, postings) in profile.parts.iter_mut().zip(postings) {
            if is_narrow {
                part.counts = Sparse::empty(postings.width)?;
            }
            let (term, scales) =
                (measure.recipe.term.clone(), memory::collect(part.scales.iter().copied())?);
            layouts.push(Layout::new(postings, term, scales, groupable, is_narrow, job)?);
            sides.push(Sides::new(part.sides.iter().map(|&(_, column)| column))?);
        }
        let norms = measure.normalization.norms(&profile.own_values)?;
        let factors = memory::collect(norms.iter().map(|&n| measure.normalization.factor(n)))?;
        Ok(Self { measure, profile, layouts, sides, norms, factors, pruner: Pruner::default() })
    }

    /// Without `rows`, the columns are the rows.
    pub fn fill(&self, rows: Option<&Profile>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let (square, rows) = (rows.is_none(), rows.unwrap_or(&self.profile));
        let normalization = self.measure.normalization;
        let finish = Finisher { index: self, rows, norms: normalization.norms(&rows.own_values)? };
        let parts =
            self.layouts.iter().zip(&rows.parts).map(|(layout, part)| (layout, part.rows()));
        let definition = self.measure.recipe.definition;
        let symmetric = definition.is_symmetric() && normalization != Normalization::Containment;
        let complete = rows.parts.iter().all(|part| part.reaches.is_none());
        let prune = (definition.prior().is_none() && complete).then_some(&finish as &dyn Prune);
        let pruner = &self.pruner;
        Gram { parts: parts.collect(), finish: &finish, square, symmetric, prune, pruner }
            .fill(sink, job)
    }
}

impl Index for NgramIndex {
    fn fill(&self, rows: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let Some(rows) = rows else { return self.columns.fill(None, sink, job) };
        if rows.is_empty() || self.columns.profile.own_values.is_empty() {
            return Ok(());
        }
        let (text, alphabet) = self.columns.measure.text(rows, job)?;
        if self.has_ngrams {
            self.columns.measure.warn_of_short_strings(&text, rows, job);
        }
        let profile = self.dictionary.read(&self.columns.measure, &text, &alphabet, rows, job)?;
        drop(text);
        self.columns.fill(Some(&profile), sink, job)
    }

    fn prepare(&self, job: &Job) -> Result<()> {
        match &self.dictionary {
            Dictionary::Tree(_, tree) => tree.prepare(job),
            Dictionary::Bucketed(bucketed) => bucketed.lookup(job).map(drop),
            Dictionary::Hashed(_) => Ok(()),
        }
    }

    fn learned_state(&self, _job: &Job) -> Result<Option<Vec<u8>>> {
        match (&self.dictionary, self.columns.measure.recipe.definition.prior()) {
            (Dictionary::Hashed(lexicon), Some(_)) => lexicon.to_bytes().map(Some),
            _ => Ok(None),
        }
    }
}

pub struct Finisher<'a> {
    pub index: &'a CountIndex,
    pub rows: &'a Profile,
    pub norms: Vec<f64>,
}

impl Finish for Finisher<'_> {
    fn part(&self, part: usize, row: usize, columns: Range<usize>, sums: &mut [f64]) {
        let (recipe, rows) = (&self.index.measure.recipe, &self.rows.parts[part]);
        if let Some(reaches) = &rows.reaches {
            reaches.add(row, columns.clone(), sums);
        }
        recipe.rule.finish(
            rows.weight,
            rows.sides_of(row).0,
            &self.index.sides[part],
            columns.start,
            sums,
        );
    }

    fn whole(&self, row: usize, columns: Range<usize>, values: &mut [f64]) {
        if let Some(&own) = self.norms.get(row) {
            let cells = values.iter_mut().zip(&self.index.norms[columns]);
            let cells = cells.map(|(value, &norm)| (*value, norm, value));
            simd::vectorised(
                #[inline(always)]
                || self.index.measure.normalization.apply_each(own, cells, |v, cell| *cell = v),
            );
        }
    }

    fn scaling(&self) -> Option<Scaling<'_>> {
        let measure = &self.index.measure;
        let scaling = Scaling {
            weight: self.rows.parts[0].weight,
            normalization: measure.normalization,
            rows: &self.norms,
            columns: &self.index.norms,
        };
        let is_plain = self.rows.parts[0].reaches.is_none();
        (measure.recipe.definition.is_count_kernel() && is_plain).then_some(scaling)
    }

    fn diagonal(&self, row: usize) -> f64 {
        self.index.measure.normalization.diagonal(self.rows.own_values[row])
    }

    fn cell(&self, row: usize, column: usize, sums: &mut dyn Iterator<Item = f64>) -> f64 {
        let recipe = &self.index.measure.recipe;
        let share = |((rows, columns), sum): ((&Part, &Part), f64)| {
            recipe.value(rows.weight, rows.sides_of(row).0, columns.sides_of(column).1, sum)
        };
        let value = match recipe.definition.is_count_kernel() {
            true => self.rows.parts[0].weight * sums.sum::<f64>(),
            false => {
                self.rows.parts.iter().zip(&self.index.profile.parts).zip(sums).map(share).sum()
            }
        };
        let normalization = self.index.measure.normalization;
        self.norms
            .get(row)
            .map_or(value, |&own| normalization.apply(value, own, self.index.norms[column]))
    }
}

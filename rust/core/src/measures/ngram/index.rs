//! The fitted columns of an n-gram measure.

use std::borrow::Borrow;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::dictionary::Dictionary;
use super::long::{LongIndex, Rows};
use super::postings::Bucketed;
use super::profile::{Part, Profile};
use super::recipe::Sides;
use super::{Definition, NgramMeasure, Normalization};
use crate::features::text::Text;
use crate::gram::{Finish, Gram, Layout, Prune, Pruner, Weights};
use crate::runtime::cached;
use crate::sink::{Scaling, Sink};
use crate::sparse::Sparse;
use crate::symbols::Alphabet;
use crate::{Index, Job, Result, Strings, memory, routes, simd};

pub struct NgramIndex {
    measure: NgramMeasure,
    width: usize,
    /// The columns' symbols, if their n-grams are long, those of later rows might be, or a join might pay.
    long: Option<LongIndex>,
    /// Long n-grams get this only if rows keep coming a few at a time.
    named: OnceLock<Named>,
    small_batches: AtomicUsize,
    /// If no column has any, that warning says all, and short rows need none.
    has_ngrams: bool,
}

/// Columns with a dictionary of all their n-grams.
struct Named {
    dictionary: Dictionary,
    counts: CountIndex,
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
    rough_factors: Vec<f32>,
    pruner: Pruner,
}

impl Named {
    /// An owned `text` is dropped before the layout takes its memory.
    fn new(
        measure: &NgramMeasure,
        text: impl Borrow<Text>,
        alphabet: Alphabet,
        job: &Job,
    ) -> Result<Self> {
        if let Some((bucketed, own_sums, postings)) =
            Bucketed::count(measure, text.borrow(), &alphabet, job)?
        {
            drop(text);
            let counts = CountIndex::of_postings(measure.clone(), &own_sums, postings, job)?;
            return Ok(Self { dictionary: Dictionary::Bucketed(Box::new(bucketed)), counts });
        }
        let (dictionary, profile) = Dictionary::learn(measure, text.borrow(), alphabet, job)?;
        drop(text);
        Ok(Self { dictionary, counts: CountIndex::new(measure.clone(), profile, job)? })
    }

    fn prepare(&self, job: &Job) -> Result<()> {
        match &self.dictionary {
            Dictionary::Tree(_, tree) => tree.prepare(job),
            Dictionary::Bucketed(bucketed) => bucketed.lookup(job).map(drop),
            Dictionary::Hashed(_) => Ok(()),
        }
    }
}

impl NgramIndex {
    pub fn new(measure: NgramMeasure, columns: &Strings, job: &Job) -> Result<Self> {
        let (text, alphabet) = measure.text(columns, job)?;
        let has_ngrams = measure.warn_of_columns(&text, columns, job);
        let long =
            |kernel, text, alphabet| Some(LongIndex::new(measure.clone(), kernel, text, alphabet));
        let (long, named) = match (measure.if_long(&text, job)?, measure.integer_kernel()) {
            (Some(kernel), _) => (long(kernel, text, alphabet), OnceLock::new()),
            (None, Some(kernel))
                if routes::is_small(text.volume())
                    || measure.can_join() && routes::may_join(text.volume()) =>
            {
                let named = Named::new(&measure, &text, alphabet.clone(), job)?;
                (long(kernel, text, alphabet), named.into())
            }
            _ if measure.learned.is_some() => {
                let (dictionary, profile) = measure.columns_of(&text, alphabet, columns, job)?;
                drop(text);
                (
                    None,
                    Named { dictionary, counts: CountIndex::new(measure.clone(), profile, job)? }
                        .into(),
                )
            }
            _ => (None, Named::new(&measure, text, alphabet, job)?.into()),
        };
        let (width, small_batches) = (columns.len(), AtomicUsize::new(0));
        Ok(Self { measure, width, long, named, small_batches, has_ngrams })
    }

    /// The route without a dictionary, if these rows should take it.
    fn long_for(&self, rows: &Text, job: &Job) -> Result<Option<&LongIndex>> {
        let Some(long) = &self.long else { return Ok(None) };
        let (columns, is_named) = (long.text.volume(), self.named.get().is_some());
        let is_long = match routes::is_lopsided(rows.volume(), columns) {
            false if is_named => self.measure.if_long(rows, job)?.is_some(),
            false => true,
            true if is_named => false,
            true => {
                !routes::needs_dictionary(columns, self.small_batches.fetch_add(1, Relaxed), job)
            }
        };
        Ok(is_long.then_some(long))
    }

    fn join(&self, rows: Option<Rows>, sink: &dyn Sink, job: &Job) -> Result<bool> {
        let postings = self.named.get().map(|named| named.counts.layouts[0].load());
        self.long.as_ref().map_or(Ok(false), |long| long.join(rows, postings, sink, job))
    }

    fn named(&self, job: &Job) -> Result<&Named> {
        cached(&self.named, || {
            let long = self.long.as_ref().expect("columns have symbols or a dictionary");
            Named::new(&self.measure, &long.text, long.alphabet.clone(), job)
        })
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

    pub fn of_postings(
        measure: NgramMeasure,
        own_sums: &[u64],
        postings: Sparse,
        job: &Job,
    ) -> Result<Self> {
        let is_narrow = Layout::could_be_narrow(own_sums, &postings.entries);
        let counts =
            if is_narrow { Sparse::empty(postings.width)? } else { postings.transposed(job)? };
        let profile = Profile::of_counts(&measure, counts, own_sums, job)?;
        Self::laid_out(measure, profile, vec![postings], is_narrow, job)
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
        let rough_factors = memory::collect(factors.iter().map(|&factor| factor as f32))?;
        Ok(Self {
            measure,
            profile,
            layouts,
            sides,
            norms,
            factors,
            rough_factors,
            pruner: Pruner::default(),
        })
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
        if self.width == 0 || rows.is_some_and(Strings::is_empty) {
            return Ok(());
        }
        let Some(rows) = rows else {
            if self.join(None, sink, job)? {
                return Ok(());
            }
            return match (self.named.get(), &self.long) {
                (None, Some(long)) => long.fill_square(sink, job),
                _ => self.named(job)?.counts.fill(None, sink, job),
            };
        };
        let (text, alphabet) = self.measure.text(rows, job)?;
        if self.has_ngrams {
            self.measure.warn_of_short_strings(&text, rows, job);
        }
        let read = Rows { text: &text, alphabet: &alphabet, strings: rows };
        if self.join(Some(read), sink, job)? {
            return Ok(());
        }
        if let Some(long) = self.long_for(&text, job)? {
            return long.fill(read, sink, job);
        }
        let named = self.named(job)?;
        let profile = named.dictionary.read(&self.measure, &text, &alphabet, rows, job)?;
        drop(text);
        named.counts.fill(Some(&profile), sink, job)
    }

    fn prepare(&self, job: &Job) -> Result<()> {
        self.named.get().map_or(Ok(()), |named| named.prepare(job))
    }

    fn learned_state(&self, _job: &Job) -> Result<Option<Vec<u8>>> {
        match (
            self.named.get().map(|named| &named.dictionary),
            self.measure.recipe.definition.prior(),
        ) {
            (Some(Dictionary::Hashed(lexicon)), Some(_)) => lexicon.to_bytes().map(Some),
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
            factors: &self.index.rough_factors,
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

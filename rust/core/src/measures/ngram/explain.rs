//! The share that each n-gram has in `Σ_j weights[j] · k(s, Y[j])`.

use super::dictionary::{Dictionary, Lexicon, own_values};
use super::feature_map::{Speller, check_spelled};
use super::profile::Part;
use super::{Definition, NgramMeasure, Normalization};
use crate::features::count::{assemble, count, count_known};
use crate::sink::Dense;
use crate::sparse::GRAIN;
use crate::symbols::Corpus;
use crate::{Error, Job, Measure, Result, Strings, memory};

pub struct Explanation {
    pub ngrams: Corpus,
    pub shares: Vec<f64>,
    /// With a prior, the share of the cells that pool all n-grams outside the vocabulary.
    pub pooled: Option<f64>,
}

impl NgramMeasure {
    /// Explains one string against `columns`. A prior is learned from `fitted`.
    pub fn explain(
        &self,
        string: &Strings,
        columns: &Strings,
        weights: &[f64],
        fitted: &Strings,
        job: &Job,
    ) -> Result<Explanation> {
        match self.recipe.definition {
            definition
                if definition.is_divergence() || matches!(definition, Definition::Heat { .. }) =>
            {
                Err(Error::Invalid(
                    "only a kernel that is a sum over n-grams can be explained".into(),
                ))
            }
            definition if definition.prior().is_some() => {
                self.explain_cells(string, columns, weights, fitted, job)
            }
            _ => self.explain_shared(string, columns, weights, job),
        }
    }

    /// The weights, with the normalisation of each pair folded in.
    fn factors(
        &self,
        weights: &[f64],
        (string, columns): (&Strings, &Strings),
        job: &Job,
        own_values: impl FnOnce() -> Result<(f64, Vec<f64>)>,
    ) -> Result<Vec<f64>> {
        let mut factors = memory::collect(weights.iter().copied())?;
        if !self.normalizes() {
            return Ok(factors);
        }
        let ((row, own_values), kind) = (own_values()?, self.normalization);
        let mut values = memory::zeroed::<f64>(columns.len())?;
        if kind == Normalization::Jaccard {
            let sink = Dense::new(&mut values, columns.len());
            self.index(columns, job)?.fill(Some(string), &sink, job)?;
        }
        for ((factor, own), jaccard) in factors.iter_mut().zip(own_values).zip(values) {
            *factor = match kind {
                _ if row == 0.0 => 0.0,
                Normalization::Jaccard => *factor * (1.0 + jaccard) / (row + own),
                Normalization::Containment => *factor / row,
                _ => *factor * kind.norm(row) * kind.norm(own),
            };
        }
        Ok(factors)
    }

    /// Order by order, dropping the columns that have nothing left in common with the string.
    fn explain_shared(
        &self,
        string: &Strings,
        columns: &Strings,
        weights: &[f64],
        job: &Job,
    ) -> Result<Explanation> {
        let (recipe, cap) = (&self.recipe, self.recipe.definition.count_cap());
        let ((text, alphabet), (others, other_alphabet)) =
            (self.text(string, job)?, self.text(columns, job)?);
        self.warn_of_short_strings(&text, string, job);
        self.warn_of_columns(&others, columns, job);
        let mut known = others.recoded(&other_alphabet, &alphabet, columns, job)?;
        let factors = self.factors(weights, (string, columns), job, || {
            Ok((
                own_values(self, &text, alphabet.clone(), job)?[0],
                own_values(self, &others, other_alphabet, job)?,
            ))
        })?;
        let mut left: Vec<usize> = (0..columns.len()).filter(|&j| weights[j] != 0.0).collect();
        known = known.select(&left)?;

        let (mut ngrams, mut shares) = (Speller::default(), Vec::new());
        for n in self.orders.up_to(text.longest()) {
            self.orders.check_weight(n)?;
            if left.is_empty() || self.weight(n) == 0.0 {
                break;
            }
            let (vocabulary, tally) = count(&text, n, job)?;
            let mut own = memory::zeroed(vocabulary.len())?;
            assemble(vec![tally], cap, None, job)?
                .entries
                .iter()
                .for_each(|e| own[e.index as usize] = e.count);
            let counts = assemble(vec![count_known(&known, n, &vocabulary, job)?], cap, None, job)?;
            let describe = |total: usize| {
                (recipe.rule.sides(total as f64, &[], 0.0).0, recipe.term.scale(total as f64))
            };
            let (side, scale) = describe(text.windows(0, n));
            let mut sums = memory::filled(vocabulary.len(), None)?;
            for (list, &column) in left.iter().enumerate() {
                let (other_side, other_scale) = describe(others.windows(column, n));
                let factor = factors[column] * recipe.value(self.weight(n), side, other_side, 1.0);
                for entry in counts.list(list) {
                    let term = recipe.term.of(
                        own[entry.index as usize],
                        &scale,
                        entry.count,
                        &other_scale,
                    );
                    *sums[entry.index as usize].get_or_insert(0.0) += factor * term;
                }
                job.check()?;
            }
            for (id, share) in (0..).zip(sums).filter_map(|(id, share)| Some((id, share?))) {
                check_spelled(ngrams.symbols() + n, self)?;
                ngrams.push(&vocabulary, id, n, job)?;
                memory::push(&mut shares, share)?;
            }
            let sharing: Vec<usize> =
                (0..left.len()).filter(|&list| !counts.list(list).is_empty()).collect();
            known = known.select(&sharing)?;
            left = sharing.into_iter().map(|list| left[list]).collect();
        }
        Ok(Explanation { ngrams: ngrams.finish(alphabet), shares, pooled: None })
    }

    /// With a prior the kernel is a dot product in which every cell has a share, shared or not.
    fn explain_cells(
        &self,
        string: &Strings,
        columns: &Strings,
        weights: &[f64],
        fitted: &Strings,
        job: &Job,
    ) -> Result<Explanation> {
        let (dictionary, _) = self.columns(fitted, job)?;
        let read = |strings| {
            let (text, alphabet) = self.text(strings, job)?;
            self.warn_of_short_strings(&text, strings, job);
            dictionary.read(self, &text, &alphabet, strings, job)
        };
        let (row, others) = (read(string)?, read(columns)?);
        let factors = self.factors(weights, (string, columns), job, || {
            Ok((row.own_values[0], others.own_values))
        })?;
        let Dictionary::Hashed(lexicon) = &dictionary else {
            unreachable!("only count kernels use a tree")
        };
        let Lexicon { alphabet, vocabularies, .. } = &**lexicon;

        let (mut ngrams, mut shares, mut pooled) = (Speller::default(), Vec::new(), 0.0);
        for (order, vocabulary) in vocabularies.iter().enumerate() {
            let part = &row.parts[order];
            let own = self.weighted_coordinates(part, &[1.0], job)?;
            let theirs = self.weighted_coordinates(&others.parts[order], &factors, job)?;
            let share = |cell: usize| {
                part.weight * part.weights.of(0, cell as u32) * own[cell] * theirs[cell]
            };
            for cell in 0..vocabulary.len() {
                ngrams.push(vocabulary, cell as u32, self.orders.low + order, job)?;
                memory::push(&mut shares, share(cell))?;
            }
            pooled += share(vocabulary.len());
        }
        Ok(Explanation { ngrams: ngrams.finish(alphabet.clone()), shares, pooled: Some(pooled) })
    }

    /// For each cell, the weighted sum of the strings' coordinates.
    fn weighted_coordinates(&self, part: &Part, weights: &[f64], job: &Job) -> Result<Vec<f64>> {
        let (mut sums, mut all_factors, mut all_weights) =
            (memory::zeroed::<f64>(part.counts.width)?, 0.0, 0.0);
        for (string, weight) in weights.iter().enumerate() {
            let side = part.sides_of(string).1;
            all_factors += weight * side.factor;
            all_weights += if side.total > 0.0 { *weight } else { 0.0 };
            for entries in part.counts.list(string).chunks(GRAIN) {
                for entry in entries {
                    sums[entry.index as usize] +=
                        weight * side.factor * self.recipe.term.coordinate(entry.count);
                }
                job.check()?;
            }
        }
        for (cell, sum) in (0..).zip(&mut sums) {
            *sum += match self.recipe.definition {
                Definition::Fisher { .. } => -all_weights / part.weights.of(0, cell),
                _ => all_factors * self.recipe.rule.floor(),
            };
        }
        Ok(sums)
    }
}

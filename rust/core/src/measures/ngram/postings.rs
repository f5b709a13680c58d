//! Counting the columns of a whole-number kernel straight into postings.

use std::sync::{Arc, OnceLock};

use super::NgramMeasure;
use super::dictionary::Lexicon;
use crate::features::count::buckets::{self, Keys};
use crate::features::text::Text;
use crate::gram::{IntegerTerm, Weights};
use crate::runtime::cached;
use crate::sparse::Sparse;
use crate::symbols::Alphabet;
use crate::{Job, Result, memory};

/// The n-grams of the columns. Only new rows need to look them up.
pub struct Bucketed {
    alphabet: Alphabet,
    keys: Keys,
    lookup: OnceLock<(Lexicon, Vec<u32>)>,
}

impl Bucketed {
    /// With the strings of each feature, if this is the way to count them.
    pub fn count(
        measure: &NgramMeasure,
        text: &Text,
        alphabet: &Alphabet,
        job: &Job,
    ) -> Result<Option<(Self, IntegerTerm, Sparse)>> {
        let (definition, orders) = (measure.recipe.definition, measure.orders);
        // The features come in no fixed order, which only sums of whole numbers can bear.
        let is_exact =
            definition.is_count_kernel() && (orders.decay == 1.0 || orders.low == orders.high);
        let Some(term) = measure.recipe.term.integer().filter(|_| is_exact) else {
            return Ok(None);
        };
        let range = orders.up_to(text.longest());
        if !buckets::is_suited(text, &range, job) {
            return Ok(None);
        }
        orders.check_weight(*range.end())?;
        let (keys, postings) = buckets::postings(text, range, definition.count_cap(), job)?;
        Ok(Some((
            Self { alphabet: alphabet.clone(), keys, lookup: OnceLock::new() },
            term,
            postings,
        )))
    }

    /// Each string's sum with itself.
    pub fn own_sums(
        measure: &NgramMeasure,
        text: &Text,
        term: IntegerTerm,
        postings: &Sparse,
        job: &Job,
    ) -> Result<Vec<u64>> {
        if term == IntegerTerm::Product || measure.recipe.definition.count_cap() < u32::MAX {
            return postings.sums_by_index(job, |count| term.of(count, count));
        }
        let orders = measure.orders.up_to(text.longest());
        let windows = |string| orders.clone().map(|n| text.windows(string, n) as u64).sum();
        memory::collect((0..text.len()).map(windows))
    }

    /// A lexicon, and which feature each of its n-grams is.
    pub fn lookup(&self, job: &Job) -> Result<&(Lexicon, Vec<u32>)> {
        cached(&self.lookup, || {
            let (vocabularies, features) = self.keys.vocabularies(job)?;
            let (alphabet, weights) = (self.alphabet.clone(), vec![Arc::new(Weights::One)]);
            Ok((Lexicon { alphabet, vocabularies, weights }, features))
        })
    }
}

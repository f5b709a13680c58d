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
    /// With each string's own sum and the strings of each feature, if this is the way to count them.
    pub fn count(
        measure: &NgramMeasure,
        text: &Text,
        alphabet: &Alphabet,
        job: &Job,
    ) -> Result<Option<(Self, Vec<u64>, Sparse)>> {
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
        let cap = definition.count_cap();
        let (keys, postings) = buckets::postings(text, range.clone(), cap, job)?;
        // Whole counts add up to the number of windows, which spares a pass over the postings.
        let own_sums = if term == IntegerTerm::Min && cap == u32::MAX {
            let windows = |string| range.clone().map(|n| text.windows(string, n) as u64).sum();
            memory::collect((0..text.len()).map(windows))?
        } else {
            postings.sums_by_index(job, |count| term.of(count, count))?
        };
        let bucketed = Self { alphabet: alphabet.clone(), keys, lookup: OnceLock::new() };
        Ok(Some((bucketed, own_sums, postings)))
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

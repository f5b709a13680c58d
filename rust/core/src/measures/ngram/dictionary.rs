//! The features of the columns, and reading other strings in terms of them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::postings::Bucketed;
use super::profile::{Part, Profile};
use super::{Definition, NgramMeasure};
use crate::features::count::{Tally, Vocabulary, assemble, count, count_known};
use crate::features::shared;
use crate::features::substrings::{self, Lengths, Substrings};
use crate::features::text::Text;
use crate::gram::Weights;
use crate::routes::MOST_HASHED_ORDERS;
use crate::sparse::{GRAIN, Sparse};
use crate::symbols::Alphabet;
use crate::{Error, Job, Result, Strings, memory};

pub enum Dictionary {
    Hashed(Arc<Lexicon>),
    Bucketed(Box<Bucketed>),
    Tree(Alphabet, Box<Substrings>),
}

/// The n-grams of each order, from the lowest up.
#[derive(Serialize, Deserialize)]
pub struct Lexicon {
    pub alphabet: Alphabet,
    pub vocabularies: Vec<Vocabulary>,
    /// For each part: one for all orders of a count kernel, else one for each order.
    pub weights: Vec<Arc<Weights>>,
}

/// The orders for a suffix tree, if that is the way to count them.
fn for_tree(measure: &NgramMeasure, text: &Text) -> Option<Lengths> {
    measure.lengths().filter(|_| {
        measure.orders.high - measure.orders.low >= MOST_HASHED_ORDERS
            && measure.orders.up_to(text.longest()).count() > MOST_HASHED_ORDERS
    })
}

fn tree_part(measure: &NgramMeasure, rows: substrings::Rows, job: &Job) -> Result<Part> {
    let weights = Arc::new(rows.weights);
    let part = Part::new(measure, measure.orders.low, rows.counts, weights, None, job)?;
    Ok(Part { reaches: rows.reaches, ..part })
}

/// The value of each string with itself, before normalising.
pub fn own_values(
    measure: &NgramMeasure,
    text: &Text,
    alphabet: Alphabet,
    job: &Job,
) -> Result<Vec<f64>> {
    if let Some(kernel) = measure.if_long(text, job)? {
        return measure.weighted(&shared::own_sums(text, measure.range(), kernel, job)?);
    }
    match for_tree(measure, text) {
        Some(lengths) => substrings::own_values(&lengths, text, job),
        None => Ok(Lexicon::learn(measure, text, alphabet, job)?.1.own_values),
    }
}

impl Dictionary {
    pub fn learn(
        measure: &NgramMeasure,
        text: &Text,
        alphabet: Alphabet,
        job: &Job,
    ) -> Result<(Self, Profile)> {
        let Some(lengths) = for_tree(measure, text) else {
            let (lexicon, profile) = Lexicon::learn(measure, text, alphabet, job)?;
            return Ok((Self::Hashed(Arc::new(lexicon)), profile));
        };
        let own_values = substrings::own_values(&lengths, text, job)?;
        let (tree, rows) = Substrings::new(&lengths, text, job)?;
        let part = tree_part(measure, rows, job)?;
        Ok((Self::Tree(alphabet, Box::new(tree)), Profile { parts: vec![part], own_values }))
    }

    /// Other strings in these features. Their own values are there if the measure needs them.
    pub fn read(
        &self,
        measure: &NgramMeasure,
        text: &Text,
        alphabet: &Alphabet,
        strings: &Strings,
        job: &Job,
    ) -> Result<Profile> {
        let parts = match self {
            Self::Hashed(lexicon) => lexicon.read(measure, text, alphabet, strings, job)?,
            Self::Bucketed(bucketed) => {
                let (lexicon, features) = bucketed.lookup(job)?;
                let mut parts = lexicon.read(measure, text, alphabet, strings, job)?;
                parts[0].counts.renumber(features, job)?;
                parts
            }
            Self::Tree(own, tree) => {
                let rows = tree.read(
                    &measure.lengths().expect("this measure made the tree"),
                    &text.recoded(alphabet, own, strings, job)?,
                    job,
                )?;
                vec![tree_part(measure, rows, job)?]
            }
        };
        if measure.recipe.definition.prior().is_some() {
            return Profile::new(&measure.recipe, parts, job);
        }
        // These count the n-grams that the columns lack, too.
        let own_values = match measure.normalizes() {
            true => own_values(measure, text, alphabet.clone(), job)?,
            false => Vec::new(),
        };
        Ok(Profile { parts, own_values })
    }
}

impl Lexicon {
    fn learn(
        measure: &NgramMeasure,
        text: &Text,
        alphabet: Alphabet,
        job: &Job,
    ) -> Result<(Self, Profile)> {
        let (definition, orders) = (measure.recipe.definition, measure.orders);
        let range = match definition.is_count_kernel() && orders.low < orders.high {
            true => orders.up_to(text.longest()),
            false => orders.low..=orders.high,
        };
        orders.check_weight(*range.end())?;
        job.begin("counting", (range.clone().count() * text.total()) as u64);
        let (vocabularies, tallies): (Vec<_>, _) =
            range.map(|n| count(text, n, job)).collect::<Result<_>>()?;
        let weights = |_, counts: &Sparse| {
            Ok(Arc::new(match definition {
                Definition::Fisher { smoothing } => {
                    Weights::ByFeature(inverse_frequencies(counts, smoothing, job)?)
                }
                _ if definition.is_count_kernel()
                    && orders.decay != 1.0
                    && vocabularies.len() > 1 =>
                {
                    let mut weights = memory::with_capacity(counts.width)?;
                    for (n, vocabulary) in (orders.low..).zip(&vocabularies) {
                        weights.resize(weights.len() + vocabulary.len(), orders.relative_weight(n));
                    }
                    Weights::ByFeature(weights)
                }
                _ => Weights::One,
            }))
        };
        let parts = parts(measure, text, tallies, weights, job)?;
        let weights = parts.iter().map(|part| Arc::clone(&part.weights)).collect();
        Ok((Self { alphabet, vocabularies, weights }, Profile::new(&measure.recipe, parts, job)?))
    }

    fn read(
        &self,
        measure: &NgramMeasure,
        text: &Text,
        alphabet: &Alphabet,
        strings: &Strings,
        job: &Job,
    ) -> Result<Vec<Part>> {
        let known = text.recoded(alphabet, &self.alphabet, strings, job)?;
        job.begin("counting", (self.vocabularies.len() * text.total()) as u64);
        let orders = (measure.orders.low..=measure.orders.high).zip(&self.vocabularies);
        let tallies = orders.map(|(n, vocabulary)| count_known(&known, n, vocabulary, job));
        let weights = |part: usize, _: &Sparse| Ok(Arc::clone(&self.weights[part]));
        parts(measure, text, tallies.collect::<Result<_>>()?, weights, job)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        memory::ensure_room(
            self.vocabularies.iter().map(|vocabulary| 40 * vocabulary.len()).sum(),
        )?;
        Ok(postcard::to_allocvec(self).expect("every length is known"))
    }

    pub fn from_bytes(learned_state: &[u8]) -> Result<Self> {
        memory::ensure_room(12 * learned_state.len())?;
        postcard::from_bytes(learned_state).map_err(|_| {
            Error::Invalid("the learned state is from another measure or release".into())
        })
    }
}

fn parts(
    measure: &NgramMeasure,
    text: &Text,
    tallies: Vec<Tally>,
    weights: impl Fn(usize, &Sparse) -> Result<Arc<Weights>>,
    job: &Job,
) -> Result<Vec<Part>> {
    let (definition, low) = (measure.recipe.definition, measure.orders.low);
    job.begin("collecting counts", 0);
    if definition.is_count_kernel() {
        let counts = assemble(tallies, definition.count_cap(), None, job)?;
        let weights = weights(0, &counts)?;
        return Ok(vec![Part::new(measure, low, counts, weights, None, job)?]);
    }
    let part = |(part, tally)| {
        let totals =
            memory::collect((0..text.len()).map(|string| text.windows(string, low + part)))?;
        let counts = assemble(vec![tally], u32::MAX, definition.prior().map(|_| &totals[..]), job)?;
        let weights = weights(part, &counts)?;
        Part::new(measure, low + part, counts, weights, Some(&totals), job)
    };
    tallies.into_iter().enumerate().map(part).collect()
}

/// One over each cell's smoothed frequency in all strings together.
fn inverse_frequencies(counts: &Sparse, smoothing: f64, job: &Job) -> Result<Vec<f64>> {
    let (mut totals, mut total) = (memory::zeroed::<f64>(counts.width)?, 0);
    for entries in counts.entries.chunks(GRAIN) {
        for entry in entries {
            totals[entry.index as usize] += f64::from(entry.count);
            total += u64::from(entry.count);
        }
        job.check()?;
    }
    let mass = total as f64 + smoothing * counts.width as f64;
    totals.iter_mut().for_each(|count| *count = mass / (*count + smoothing));
    Ok(totals)
}

//! Measures on n-gram counts: from strings to features, and from the Gram engine's sums to values.

mod definition;
mod dictionary;
mod explain;
mod feature_map;
mod formulas;
mod histograms;
mod index;
mod join;
mod long;
mod postings;
mod profile;
mod pruning;
mod recipe;

pub use crate::features::Orders;
pub use crate::sink::Normalization;
pub use definition::{CountKernel, Definition, Overlap, Weighting};
pub use explain::Explanation;
pub use feature_map::{FeatureMap, Features};
pub(crate) use histograms::{Counted, HistogramIndex};

use std::sync::Arc;

use crate::features::substrings::Lengths;
use crate::features::text::Text;
use crate::symbols::{Alphabet, Corpus, Unit};
use crate::{Error, Index, Job, Kind, Measure, Result, Strings, message, parameter, setting};
use dictionary::{Dictionary, Lexicon};
use profile::Profile;
use recipe::Recipe;

/// The widest range of n for a measure on distributions, each order of which is a matrix of its own.
pub const MAX_DISTRIBUTION_ORDERS: usize = 256;

/// A measure at one order, summed over a range of n.
///
/// ```
/// use gramian_core::measures::ngram::{Definition, NgramMeasure, Orders};
/// use gramian_core::{Job, Measure, Strings, symbols::Unit};
/// let orders = Orders { low: 2, high: 2, decay: 1.0 };
/// let kernel = NgramMeasure::new(Definition::INTERSECTION, orders, Unit::Char, false)?;
/// let names = Strings::from_texts(["lenny leonard", "hans moleman"])?;
/// assert_eq!(kernel.pair(&names, &Job::default())?, 1.0); // "le"
/// # Ok::<(), gramian_core::Error>(())
/// ```
#[derive(Clone)]
pub struct NgramMeasure {
    recipe: Recipe,
    orders: Orders,
    unit: Unit,
    normalization: Normalization,
    /// The vocabulary of a prior, once it has been learned.
    learned: Option<Arc<Lexicon>>,
}

impl NgramMeasure {
    pub fn new(
        definition: Definition,
        orders: Orders,
        unit: Unit,
        normalization: impl Into<Normalization>,
    ) -> Result<Self> {
        let normalization = normalization.into();
        let overlap = definition.count_kernel().map(|kernel| kernel.overlap);
        match (normalization, overlap) {
            (Normalization::Jaccard, None)
            | (Normalization::Containment, None | Some(Overlap::Product | Overlap::ProductOf(_))) =>
            {
                return Err(Error::Invalid("this measure cannot be normalised so".into()));
            }
            _ => {}
        }
        if orders.low == 0 || orders.low > orders.high {
            return Err(Error::Invalid(message![
                setting("n", orders),
                " must have 1 <= low <= high."
            ]));
        }
        if !definition.is_count_kernel() && orders.high - orders.low >= MAX_DISTRIBUTION_ORDERS {
            return Err(Error::Invalid(message![
                setting("n", orders),
                format!(" spans more than {MAX_DISTRIBUTION_ORDERS} orders, "),
                "which only Intersection, Spectrum and Presence can take. Narrow the range."
            ]));
        }
        Ok(Self { recipe: definition.recipe(), orders, unit, normalization, learned: None })
    }

    /// A measure for counts that were made elsewhere, which never sees a string.
    pub fn on_counts(definition: Definition, normalize: bool) -> Self {
        let orders = Orders { low: 1, high: 1, decay: 1.0 };
        let (recipe, normalization) = (definition.recipe(), normalize.into());
        Self { recipe, orders, unit: Unit::Char, normalization, learned: None }
    }

    fn normalizes(&self) -> bool {
        self.normalization != Normalization::None
    }

    fn text(&self, strings: &Strings, job: &Job) -> Result<(Text, Alphabet)> {
        Ok(Text::new(Corpus::new(strings, self.unit, job)?, self.unit))
    }

    /// Strings as the columns see them: in their own features, or in those that were learned.
    fn columns(&self, strings: &Strings, job: &Job) -> Result<(Dictionary, Profile)> {
        let (text, alphabet) = self.text(strings, job)?;
        self.warn_of_columns(&text, strings, job);
        self.columns_of(&text, alphabet, strings, job)
    }

    fn columns_of(
        &self,
        text: &Text,
        alphabet: Alphabet,
        strings: &Strings,
        job: &Job,
    ) -> Result<(Dictionary, Profile)> {
        match &self.learned {
            Some(lexicon) => {
                let dictionary = Dictionary::Hashed(Arc::clone(lexicon));
                let profile = dictionary.read(self, text, &alphabet, strings, job)?;
                Ok((dictionary, profile))
            }
            None => Dictionary::learn(self, text, alphabet, job),
        }
    }

    /// For columns: says if none has an n-gram, or else which are too short. Returns whether any has one.
    fn warn_of_columns(&self, text: &Text, strings: &Strings, job: &Job) -> bool {
        let (longest, n) = (text.longest(), self.orders);
        if self.unit == Unit::Word && strings.kind() != Kind::Tokens && longest == 1 {
            job.warn(message![
                setting("n", n),
                " with ",
                setting("unit", "word"),
                ", but no string has a blank between words: the longest has length 1. Use ",
                setting("unit", "char"),
                ", or pass lists of tokens."
            ]);
        } else if longest < n.low && !strings.is_empty() {
            job.warn(message![
                setting("n", n),
                format!(", but the longest string has length {longest} "),
                format!(
                    "(in {}), so there are no n-grams to compare. ",
                    self.unit.plural(strings.kind())
                ),
                "Lower ",
                parameter("n"),
                "."
            ]);
        } else {
            self.warn_of_short_strings(text, strings, job);
        }
        longest >= self.orders.low
    }

    /// A string without n-grams has defined values, but some of them look like a perfect match.
    fn warn_of_short_strings(&self, text: &Text, strings: &Strings, job: &Job) {
        let mut short = (0..text.len()).filter(|&string| text.longest_in(string) < self.orders.low);
        let Some(first) = short.next() else { return };
        let others = match short.count() {
            0 => String::new(),
            1 => " One more string is too short.".into(),
            count => format!(" {count} more strings are too short."),
        };
        job.warn(message![
            setting("n", self.orders),
            ", but ",
            strings.label(first),
            format!(
                " has length {} (in {}), ",
                text.longest_in(first),
                self.unit.plural(strings.kind())
            ),
            format!(
                "so it has no n-grams and its values are no evidence of likeness.{others} Lower "
            ),
            parameter("n"),
            ", or leave such strings out."
        ]);
    }

    /// The orders as a suffix tree takes them, if one can compute this measure.
    fn lengths(&self) -> Option<Lengths> {
        let growth = self.recipe.definition.count_kernel()?.growth()?;
        Some(Lengths { orders: self.orders, lowest_weight: self.weight(self.orders.low), growth })
    }

    /// The weight of a part whose first order is `n`. Normalising cancels the lowest order's, which
    /// is left out so that it cannot underflow.
    fn weight(&self, n: usize) -> f64 {
        self.orders.decay.powf((n - if self.normalizes() { self.orders.low } else { 0 }) as f64)
    }
}

impl Measure for NgramMeasure {
    fn index(&self, columns: &Strings, job: &Job) -> Result<Box<dyn Index>> {
        Ok(Box::new(index::NgramIndex::new(self.clone(), columns, job)?))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        let (text, alphabet) = self.text(strings, job)?;
        self.warn_of_columns(&text, strings, job);
        if let Some(kernel) = self.if_long(&text, job)? {
            return self.long_pair(&text, kernel, job);
        }
        let (_, profile) = self.columns_of(&text, alphabet, strings, job)?;
        let equal = strings.get(0) == strings.get(1);
        let value =
            if equal { profile.own_values[0] } else { profile.pair_value(&self.recipe, job)? };
        let norm = |string: usize| self.normalization.norm(profile.own_values[string]);
        Ok(self.normalization.apply(value, norm(0), norm(1)))
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        let mut values = match self.learned {
            Some(_) => self.columns(strings, job)?.1.own_values,
            None => {
                let (text, alphabet) = self.text(strings, job)?;
                self.warn_of_columns(&text, strings, job);
                dictionary::own_values(self, &text, alphabet, job)?
            }
        };
        values.iter_mut().for_each(|value| *value = self.normalization.diagonal(*value));
        Ok(values)
    }

    fn with_learned(&self, learned_state: &[u8]) -> Result<Box<dyn Measure>> {
        Ok(Box::new(Self {
            learned: Some(Arc::new(Lexicon::from_bytes(learned_state)?)),
            ..self.clone()
        }))
    }
}

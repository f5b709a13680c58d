//! Kernels that match inexactly: with gaps, mismatches, shifts or alignments.
//!
//! Each is a [`Kernel`](kernel::Kernel) that compares rows with a group of columns, one in each
//! vector lane, and [`matrix`] does all the rest. Only [`GappyPair`] has few enough features to
//! keep an index of them.

mod alignment;
mod blosum;
mod cost;
mod gappy_pair;
mod kernel;
mod masks;
mod matrix;
mod numbers;
pub(crate) mod sequences;
mod subsequence;
mod weighted_degree;
pub(crate) mod window_weights;
mod windows;

pub use alignment::{LocalAlignment, Substitution};
pub use gappy_pair::GappyPair;
pub use subsequence::Subsequence;
pub use weighted_degree::WeightedDegree;
pub use window_weights::{GappedKmer, MAX_WINDOW, Mismatch};
pub use windows::Route;

use crate::pairwise::tiles;
use crate::sink::Sink;
use crate::symbols::{Alphabet, Corpus, Unit};
use crate::{Error, Index, Job, Measure, Result, Strings};
use kernel::Kernel;
use matrix::Matrix;
use sequences::Sequences;
use windows::Windows;

/// A kernel with its own parameters.
#[derive(Debug, Clone)]
pub enum Definition {
    GappedKmer(GappedKmer),
    Mismatch(Mismatch),
    WeightedDegree(WeightedDegree),
    Subsequence(Subsequence),
    LocalAlignment(LocalAlignment),
}

/// A kernel that is computed pair by pair.
///
/// ```
/// use gramian_core::measures::inexact::{Definition, GappedKmer, InexactMeasure};
/// use gramian_core::{Job, Measure, Strings, symbols::Unit};
/// let definition = Definition::GappedKmer(GappedKmer { n: 3, gaps: 1, max_mismatches: None });
/// let kernel = InexactMeasure::new(definition, Unit::Dna, false)?;
/// assert_eq!(kernel.pair(&Strings::from_texts(["ACG", "ATG"])?, &Job::default())?, 1.0); // A.G
/// # Ok::<(), gramian_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct InexactMeasure {
    pub(crate) definition: Definition,
    pub(crate) unit: Unit,
    pub(crate) normalize: bool,
    route: Route,
    /// The size of the fitted strings' alphabet, once it has been learned.
    learned: Option<u64>,
}

impl InexactMeasure {
    pub fn new(definition: Definition, unit: Unit, normalize: bool) -> Result<Self> {
        match &definition {
            Definition::GappedKmer(kernel) => kernel.check()?,
            Definition::Mismatch(kernel) => kernel.check(unit)?,
            Definition::WeightedDegree(kernel) => kernel.check(unit)?,
            Definition::Subsequence(kernel) => kernel.check()?,
            Definition::LocalAlignment(kernel) => kernel.check()?,
        }
        Ok(Self { definition, unit, normalize, route: Route::Cheapest, learned: None })
    }

    /// Makes `GappedKmer` and `Mismatch` take one route whatever it costs, for tests and timings.
    pub fn by_route(self, route: Route) -> Self {
        Self { route, ..self }
    }

    /// For `GappedKmer` and `Mismatch`, what a pair of windows is worth at each distance from 0 to
    /// the last that counts. `columns` is the alphabet of the fitted strings.
    pub(crate) fn window_weights(&self, columns: &Alphabet) -> Result<Option<Vec<u64>>> {
        Ok(match &self.definition {
            Definition::GappedKmer(kernel) => Some(kernel.weights()),
            Definition::Mismatch(kernel) => Some(kernel.weights(match self.learned {
                Some(size) => size,
                None => kernel.alphabet_size(self.unit, columns)?,
            })?),
            _ => None,
        })
    }

    fn kernel(&self, columns: &Alphabet) -> Result<Box<dyn Kernel>> {
        Ok(match &self.definition {
            Definition::GappedKmer(GappedKmer { n, .. })
            | Definition::Mismatch(Mismatch { n, .. }) => {
                let weights = self.window_weights(columns)?.unwrap_or_default();
                let is_psd = !matches!(self.definition, Definition::GappedKmer(k) if k.is_cut());
                Box::new(Windows::new(*n, weights, is_psd, self.route))
            }
            Definition::WeightedDegree(kernel) => Box::new(*kernel),
            Definition::Subsequence(kernel) => Box::new(kernel.scaled(self.normalize)),
            Definition::LocalAlignment(kernel) => Box::new(kernel.factors()),
        })
    }

    /// Reads strings in codes that agree with those of `columns`, or else in their own.
    pub(crate) fn read(
        &self,
        strings: &Strings,
        columns: Option<&Alphabet>,
        job: &Job,
    ) -> Result<(Sequences, Alphabet)> {
        let corpus = Corpus::new(strings, self.unit, job)?;
        let mut codes = sequences::united_codes(&corpus.alphabet, columns, strings)?;
        if let Definition::LocalAlignment(kernel) = &self.definition {
            codes = kernel.substitution.codes(&corpus, strings)?.unwrap_or(codes);
        }
        Ok((Sequences::new(&corpus, &codes, self.unit, job)?, corpus.alphabet))
    }

    fn matrix<'a>(&self, kernel: &'a dyn Kernel, job: &'a Job) -> Matrix<'a> {
        Matrix { kernel, normalize: self.normalize, job }
    }

    fn warn(&self, kernel: &dyn Kernel, read: &Sequences, strings: &Strings, job: &Job) {
        read.warn_of_short(kernel.need(), strings, self.unit, job);
    }
}

impl Measure for InexactMeasure {
    fn index(&self, columns: &Strings, job: &Job) -> Result<Box<dyn Index>> {
        let (sequences, alphabet) = self.read(columns, None, job)?;
        let kernel = self.kernel(&alphabet)?;
        self.warn(&*kernel, &sequences, columns, job);
        let (measure, norms) = (self.clone(), Default::default());
        Ok(Box::new(InexactIndex { measure, kernel, sequences, alphabet, norms }))
    }

    fn pair(&self, strings: &Strings, job: &Job) -> Result<f64> {
        tiles::pair(self, strings, job)
    }

    fn diag(&self, strings: &Strings, job: &Job) -> Result<Vec<f64>> {
        let (sequences, alphabet) = self.read(strings, None, job)?;
        let kernel = self.kernel(&alphabet)?;
        self.warn(&*kernel, &sequences, strings, job);
        let mut values = self.matrix(&*kernel, job).own_values(&sequences)?;
        if self.normalize {
            values.iter_mut().for_each(|value| *value = f64::from(u8::from(*value > 0.0)));
        }
        Ok(values)
    }

    fn with_learned(&self, learned_state: &[u8]) -> Result<Box<dyn Measure>> {
        let size =
            learned_state.try_into().map_err(|_| Error::Invalid("not an alphabet size".into()))?;
        Ok(Box::new(Self { learned: Some(u64::from_le_bytes(size)), ..self.clone() }))
    }
}

struct InexactIndex {
    measure: InexactMeasure,
    kernel: Box<dyn Kernel>,
    sequences: Sequences,
    alphabet: Alphabet,
    /// Left until they are needed, so that a matrix is refused before any of it is computed.
    norms: std::sync::OnceLock<Vec<f64>>,
}

impl InexactIndex {
    /// No lock is held while they are computed, so a fork cannot inherit one.
    fn inverse_norms(&self, job: &Job) -> Result<&[f64]> {
        if let Some(norms) = self.norms.get() {
            return Ok(norms);
        }
        let norms = self.measure.matrix(&*self.kernel, job).inverse_norms(&self.sequences)?;
        Ok(self.norms.get_or_init(|| norms))
    }
}

impl Index for InexactIndex {
    fn fill(&self, rows: Option<&Strings>, sink: &dyn Sink, job: &Job) -> Result<()> {
        let (matrix, columns) = (self.measure.matrix(&*self.kernel, job), &self.sequences);
        let Some(strings) = rows else {
            matrix.check_cost(None, columns)?;
            return matrix.fill(None, (columns, self.inverse_norms(job)?), sink);
        };
        if strings.is_empty() || columns.len() == 0 {
            return Ok(());
        }
        let (rows, _) = self.measure.read(strings, Some(&self.alphabet), job)?;
        self.measure.warn(&*self.kernel, &rows, strings, job);
        matrix.check_cost(Some(&rows), columns)?;
        let norms = matrix.inverse_norms(&rows)?;
        matrix.fill(Some((&rows, &norms)), (columns, self.inverse_norms(job)?), sink)
    }

    fn prepare(&self, job: &Job) -> Result<()> {
        self.inverse_norms(job).map(drop)
    }

    fn learned_state(&self, _job: &Job) -> Result<Option<Vec<u8>>> {
        let InexactMeasure { definition, unit, learned, .. } = &self.measure;
        let Definition::Mismatch(kernel) = definition else { return Ok(None) };
        let size = learned.map_or_else(|| kernel.alphabet_size(*unit, &self.alphabet), Ok)?;
        Ok(Some(size.to_le_bytes().to_vec()))
    }
}

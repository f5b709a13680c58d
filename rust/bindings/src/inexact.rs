//! The kernels that match inexactly. Python has checked the type and sign of each parameter.

use gramian_core::features::Orders;
use gramian_core::measures::inexact::{
    Definition, GappedKmer, GappyPair, InexactMeasure, LocalAlignment, Mismatch, Route,
    Subsequence, Substitution, WeightedDegree,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::job::exception;
use crate::measure::Measure;

/// A kernel that is computed pair by pair.
#[pyclass(frozen, module = "gramian._core")]
pub struct Inexact(pub InexactMeasure);

impl Inexact {
    fn new(definition: Definition, unit: &str, normalize: bool) -> PyResult<Self> {
        let unit = unit.parse().map_err(exception)?;
        InexactMeasure::new(definition, unit, normalize).map(Self).map_err(exception)
    }
}

/// `(match, mismatch)`, or the names of some symbols and their table of scores.
#[derive(FromPyObject)]
enum Scores {
    Identity(f64, f64),
    Table(Vec<Vec<u8>>, Vec<f64>),
}

#[pymethods]
impl Inexact {
    #[staticmethod]
    fn gapped_kmer(
        n: usize,
        gaps: usize,
        max_mismatches: Option<usize>,
        unit: &str,
        normalize: bool,
    ) -> PyResult<Self> {
        Self::new(Definition::GappedKmer(GappedKmer { n, gaps, max_mismatches }), unit, normalize)
    }

    #[staticmethod]
    fn mismatch(
        n: usize,
        mismatches: usize,
        alphabet_size: Option<u64>,
        unit: &str,
        normalize: bool,
    ) -> PyResult<Self> {
        Self::new(Definition::Mismatch(Mismatch { n, mismatches, alphabet_size }), unit, normalize)
    }

    #[staticmethod]
    fn weighted_degree(n: usize, shift: usize, unit: &str, normalize: bool) -> PyResult<Self> {
        Self::new(Definition::WeightedDegree(WeightedDegree { n, shift }), unit, normalize)
    }

    #[staticmethod]
    fn subsequence(
        n: (usize, Option<usize>),
        decay: f64,
        gap_decay: f64,
        unit: &str,
        normalize: bool,
    ) -> PyResult<Self> {
        let orders = Orders { low: n.0, high: n.1.unwrap_or(usize::MAX), decay };
        Self::new(Definition::Subsequence(Subsequence { orders, gap_decay }), unit, normalize)
    }

    /// Without `scores`, BLOSUM62.
    #[staticmethod]
    fn local_alignment(
        beta: f64,
        gap_open: f64,
        gap_extend: f64,
        scores: Option<Scores>,
        unit: &str,
        normalize: bool,
    ) -> PyResult<Self> {
        let substitution = match scores {
            None => Substitution::blosum62(),
            Some(Scores::Identity(matched, mismatched)) => {
                Substitution::Identity { matched, mismatched }
            }
            Some(Scores::Table(names, scores)) => Substitution::Table { names, scores },
        };
        let kernel = LocalAlignment { beta, gap_open, gap_extend, substitution };
        Self::new(Definition::LocalAlignment(kernel), unit, normalize)
    }

    #[pyo3(signature = (route = "cheapest"))]
    fn measure(&self, route: &str) -> PyResult<Measure> {
        let route = match route {
            "cheapest" => Route::Cheapest,
            "diagonals" => Route::Diagonals,
            "masks" => Route::Masks,
            _ => return Err(PyValueError::new_err(format!("{route} is not a route"))),
        };
        Ok(Measure(Box::new(self.0.clone().by_route(route))))
    }
}

#[pyfunction]
fn gappy_pair(n: usize, max_gap: usize, unit: &str, normalize: bool) -> PyResult<Measure> {
    let unit = unit.parse().map_err(exception)?;
    Ok(Measure(Box::new(GappyPair { n, max_gap, unit, normalize })))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Inexact>()?;
    module.add_function(wrap_pyfunction!(gappy_pair, module)?)
}

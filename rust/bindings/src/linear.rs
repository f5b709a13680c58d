//! Feature spaces, the solver, and the models that come of them.

use gramian_core::linear::{self as core, Coordinate, Evidence};
use gramian_core::normalize::Folding;
use gramian_core::symbols::{Alphabet, Unit};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};

use crate::job::{Job, exception, guarded};
use crate::ngram::spelled;
use crate::strings::Strings;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py, T> = Bound<'py, numpy::PyArray2<T>>;

fn matrix<T: numpy::Element>(
    py: Python<'_>,
    cells: Vec<T>,
    width: usize,
) -> PyResult<Matrix<'_, T>> {
    let height = cells.len() / width.max(1);
    cells.into_pyarray(py).reshape([height, width])
}

fn evidence(py: Python<'_>, evidence: Vec<Evidence>) -> PyResult<Matrix<'_, f64>> {
    matrix(py, evidence.into_iter().flat_map(|e| [e.known, e.total]).collect(), 2)
}

#[pyclass(frozen, module = "gramian._core")]
pub struct Family(core::Family);

#[pymethods]
impl Family {
    #[staticmethod]
    fn contiguous(n: (usize, usize), decay: f64, unit: &str, coordinate: &str) -> PyResult<Self> {
        let coordinate = match coordinate {
            "count" => Coordinate::Count,
            "presence" => Coordinate::Presence,
            "levels" => Coordinate::Levels,
            "root of share" => Coordinate::RootOfShare,
            _ => return Err(PyValueError::new_err(format!("{coordinate} is not a coordinate"))),
        };
        let unit = unit.parse().map_err(exception)?;
        Ok(Self(core::Family::contiguous(n.0, n.1, decay, unit, coordinate)))
    }

    #[staticmethod]
    fn gappy_pairs(n: u32, max_gap: u32, unit: &str) -> PyResult<Self> {
        Ok(Self(core::Family::gappy_pairs(n, max_gap, unit.parse().map_err(exception)?)))
    }

    fn scaled(&self, normalize: bool, weight: f64) -> Self {
        Self(core::Family { normalize, weight, ..self.0.clone() })
    }
}

#[pyclass(frozen, module = "gramian._core")]
pub struct Design(core::Design);

#[pyclass(frozen, module = "gramian._core")]
pub struct Pieces(core::Rows);

#[pymethods]
impl Pieces {
    fn evidence<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py, f64>> {
        evidence(py, self.0.evidence().map_err(exception)?)
    }
}

#[derive(FromPyObject)]
struct Problem<'py> {
    targets: PyReadonlyArray2<'py, f32>,
    ridges: PyReadonlyArray1<'py, f64>,
    hinge: bool,
    idf: bool,
    tolerance: f64,
    pieces: Vec<u32>,
}

type Solution<'py> = (Matrix<'py, f32>, Vector<'py, f64>, Matrix<'py, f32>, bool);

#[pymethods]
impl Design {
    #[new]
    fn new(
        py: Python<'_>,
        families: Vec<PyRef<'_, Family>>,
        strings: &Strings,
        privacy: Option<(PyReadonlyArray1<'_, u32>, PyReadonlyArray1<'_, bool>)>,
        idf: [bool; 2],
        job: &Job,
    ) -> PyResult<Self> {
        let families = families.iter().map(|family| family.0.clone()).collect();
        let privacy = match &privacy {
            Some((texts, is_scarce)) => {
                Some(core::Privacy { texts: texts.as_slice()?, is_scarce: is_scarce.as_slice()? })
            }
            None => None,
        };
        job.run(py, |job| core::Design::new(families, &strings.inner, privacy, idf, job)).map(Self)
    }

    #[getter]
    fn entries(&self) -> usize {
        self.0.rows.entries()
    }

    fn evidence<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py, f64>> {
        evidence(py, self.0.rows.evidence().map_err(exception)?)
    }

    fn spread(&self, idf: bool) -> PyResult<f64> {
        self.0.spread(idf).map_err(exception)
    }

    fn read(&self, py: Python<'_>, pieces: &Strings, job: &Job) -> PyResult<Pieces> {
        job.run(py, |job| self.0.read(&pieces.inner, job)).map(Pieces)
    }

    /// Row after row.
    fn gram<'py>(
        &self,
        py: Python<'py>,
        others: Option<&Pieces>,
        as_new: bool,
        idf: bool,
        job: &Job,
    ) -> PyResult<Vector<'py, f64>> {
        Ok(job.run(py, |job| self.0.gram(others.map(|o| &o.0), as_new, idf, job))?.into_pyarray(py))
    }

    /// For each problem: the duals, the intercepts, the scores, and whether it converged.
    fn solve<'py>(
        &self,
        py: Python<'py>,
        pieces: &Pieces,
        problems: Vec<Problem<'py>>,
        seed: u64,
        job: &Job,
    ) -> PyResult<Vec<Solution<'py>>> {
        let mut borrowed = Vec::new();
        for &Problem { ref targets, ref ridges, hinge, idf, tolerance, ref pieces } in &problems {
            let outputs = targets.as_array().ncols();
            let (targets, ridges) = (targets.as_slice()?, ridges.as_slice()?);
            borrowed.push(core::Problem {
                targets,
                outputs,
                ridges,
                hinge,
                idf,
                tolerance,
                pieces,
            });
        }
        let solutions = job.run(py, |job| core::solve(&self.0, &pieces.0, &borrowed, seed, job))?;
        let converted = |core::Solution { duals, intercepts, scores, converged }| {
            let width = intercepts.len();
            let (duals, scores) = (matrix(py, duals, width)?, matrix(py, scores, width)?);
            Ok((duals, intercepts.into_pyarray(py), scores, converged))
        };
        solutions.into_iter().map(converted).collect()
    }

    fn table(
        &self,
        duals: PyReadonlyArray2<'_, f32>,
        idf: bool,
        job: &Job,
    ) -> PyResult<WeightTable> {
        let coefficients = duals.as_slice()?;
        job.run(duals.py(), |job| core::Model::new(&self.0, coefficients, idf, job))
            .map(WeightTable)
    }
}

#[pyclass(frozen, module = "gramian._core")]
pub struct WeightTable(core::Model);

type Shares<'py> = (Bound<'py, PyList>, Vec<u32>, Vec<f64>);

#[pymethods]
impl WeightTable {
    #[new]
    fn new(py: Python<'_>, stored: &[u8]) -> PyResult<Self> {
        py.detach(|| guarded(|| core::Model::from_bytes(stored))).map(Self)
    }

    #[getter]
    fn outputs(&self) -> usize {
        self.0.outputs()
    }

    /// For each part: its unit and, if that is characters or bytes, those that it has learned.
    #[getter]
    fn readings(&self) -> Vec<(&'static str, Vec<u32>)> {
        let name = |unit| match unit {
            Unit::Char => "char",
            Unit::Byte => "byte",
            Unit::Word => "word",
            Unit::Dna => "dna",
            Unit::DnaCanonical => "dna-canonical",
            Unit::Protein => "protein",
        };
        let letters = |alphabet: &Alphabet| match alphabet {
            Alphabet::Chars(values) | Alphabet::Bytes { values, .. } => values.clone(),
            _ => Vec::new(),
        };
        self.0.readings().map(|(unit, alphabet)| (name(unit), letters(alphabet))).collect()
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let bytes = py.detach(|| guarded(|| self.0.to_bytes()))?;
        PyBytes::new_with(py, bytes.len(), |target| {
            target.copy_from_slice(&bytes);
            Ok(())
        })
    }

    /// The scores and the evidence. Without a job, it neither starts threads nor looks for Ctrl-C.
    fn scores<'py>(
        &self,
        py: Python<'py>,
        strings: &Strings,
        job: Option<&Job>,
    ) -> PyResult<(Matrix<'py, f64>, Matrix<'py, f64>)> {
        let (scores, found) = match job {
            Some(job) => job.run(py, |job| self.0.scores(&strings.inner, job))?,
            None => guarded(|| self.0.scores(&strings.inner, &gramian_core::Job::default()))?,
        };
        Ok((matrix(py, scores, self.0.outputs())?, evidence(py, found)?))
    }

    /// For each part: the n-grams of the one string, their gaps and their shares.
    fn explain<'py>(
        &self,
        py: Python<'py>,
        string: &Strings,
        direction: Vec<f64>,
        job: &Job,
    ) -> PyResult<Vec<Shares<'py>>> {
        let parts = job.run(py, |job| self.0.explain(&string.inner, &direction, job))?;
        parts.into_iter().map(|p| Ok((spelled(py, &p.ngrams)?, p.gaps, p.shares))).collect()
    }

    fn pruned(&self, py: Python<'_>, budget: usize, job: &Job) -> PyResult<Self> {
        job.run(py, |job| self.0.pruned(budget, job)).map(Self)
    }
}

/// Level after level.
#[pyfunction]
fn near_copies<'py>(
    py: Python<'py>,
    strings: &Strings,
    unit: &str,
    levels: Vec<f32>,
    job: &Job,
) -> PyResult<Vector<'py, u32>> {
    let unit = unit.parse().map_err(exception)?;
    Ok(job.run(py, |job| core::near_copies(&strings.inner, unit, &levels, job))?.into_pyarray(py))
}

/// Without a job, it neither starts threads nor looks for Ctrl-C.
#[pyfunction]
fn folded_texts(
    py: Python<'_>,
    strings: &Strings,
    aspects: (bool, bool, bool),
    marks_start: bool,
    job: Option<&Job>,
) -> PyResult<Strings> {
    let folding = Folding { case: aspects.0, form: aspects.1, white_space: aspects.2, marks_start };
    let inner = match job {
        Some(job) => job.run(py, |job| folding.apply(&strings.inner, job))?,
        None => guarded(|| folding.apply(&strings.inner, &gramian_core::Job::default()))?,
    };
    let item = |(at, given): (usize, Bound<'_, PyAny>)| {
        if inner.get(at) == strings.inner.get(at) {
            return Ok(given.unbind());
        }
        let bytes = PyBytes::new(py, inner.get(at));
        Ok(match given.is_instance_of::<PyString>() {
            true => {
                let (encoding, errors) = (Some(c"utf-8"), Some(c"surrogatepass"));
                PyString::from_encoded_object(&bytes, encoding, errors)?.into_any().unbind()
            }
            false => bytes.into_any().unbind(),
        })
    };
    let items = strings.items.bind(py).iter().enumerate().map(item);
    let items = PyTuple::new(py, items.collect::<PyResult<Vec<_>>>()?)?.unbind();
    Ok(Strings { inner, items })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(folded_texts, module)?)?;
    module.add_function(wrap_pyfunction!(near_copies, module)?)?;
    module.add_class::<Design>()?;
    module.add_class::<Family>()?;
    module.add_class::<Pieces>()?;
    module.add_class::<WeightTable>()
}

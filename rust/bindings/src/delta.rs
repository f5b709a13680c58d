//! Delta, and the table of z-scores behind it.

use std::sync::Arc;

use gramian_core::measures::delta::{self as core, Choice, Method, Reader, Table};
use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::job::{Job, exception};
use crate::measure::Measure;
use crate::ngram::spelled;
use crate::sink::Sink;
use crate::strings::Strings;

type Matrix<'py> = Bound<'py, PyArray2<f64>>;

#[pyclass(frozen, module = "gramian._core")]
struct Delta(core::Delta);

#[pyclass(frozen, module = "gramian._core")]
struct WordList(Arc<Reader>);

#[pymethods]
impl Delta {
    #[new]
    fn new(
        most_frequent: usize,
        method: &str,
        n: (usize, usize),
        unit: &str,
        culling: f64,
    ) -> PyResult<Self> {
        let method = match method {
            "burrows" => Method::Burrows,
            "cosine" => Method::Cosine,
            "eder" => Method::Eder,
            _ => return Err(PyValueError::new_err(format!("{method} is not a form of Delta"))),
        };
        let unit = unit.parse().map_err(exception)?;
        let choice = Choice { orders: n.0..=n.1, unit, most_frequent, culling };
        Ok(Self(core::Delta::new(choice, method)))
    }

    fn measure(&self) -> Measure {
        Measure(Box::new(self.0.clone()))
    }

    /// The word list of `strings`, and their z-scores.
    fn learn<'py>(
        &self,
        py: Python<'py>,
        strings: &Strings,
        job: &Job,
    ) -> PyResult<(WordList, Matrix<'py>)> {
        let (reader, table) = job.run(py, |job| self.0.read(&strings.inner, job))?;
        Ok((WordList(reader), matrix(py, table)?))
    }

    fn resampled(
        &self,
        py: Python<'_>,
        z_scores: PyReadonlyArray2<'_, f64>,
        ranks: Vec<usize>,
        sink: &Sink,
        job: &Job,
    ) -> PyResult<()> {
        let z_scores = z_scores.as_slice()?;
        sink.fill(py, job, |sink, job| self.0.resampled(z_scores, &ranks, sink, job))
    }

    fn word_list(&self, py: Python<'_>, learned_state: &[u8], job: &Job) -> PyResult<WordList> {
        job.run(py, |job| self.0.reader(learned_state, job)).map(WordList)
    }
}

#[pymethods]
impl WordList {
    fn names<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        spelled(py, &self.0.list.names().map_err(exception)?)
    }

    fn z_scores<'py>(
        &self,
        py: Python<'py>,
        strings: &Strings,
        job: &Job,
    ) -> PyResult<Matrix<'py>> {
        matrix(py, job.run(py, |job| self.0.z_scores(&strings.inner, job))?)
    }
}

/// Lets the job show its progress between rounds that run in Python.
#[pyfunction]
fn pulse(py: Python<'_>, job: &Job) -> PyResult<()> {
    job.run(py, |job| job.check())
}

fn matrix(py: Python<'_>, table: Table) -> PyResult<Matrix<'_>> {
    table.values.into_pyarray(py).reshape([table.rows, table.width])
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(pulse, module)?)?;
    module.add_class::<Delta>()?;
    module.add_class::<WordList>()
}

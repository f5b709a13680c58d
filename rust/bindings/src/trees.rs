//! Neighbour joining, and the sample of n-grams behind a tree's support values.

use gramian_core::{memory, trees};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::job::{Job, exception};
use crate::strings::Strings;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(neighbour_joining, module)?)?;
    module.add_function(wrap_pyfunction!(sampled_ngrams, module)?)
}

#[pyfunction]
fn neighbour_joining(
    distances: PyReadonlyArray2<'_, f64>,
    job: &Job,
) -> PyResult<Vec<([usize; 2], [f64; 2])>> {
    let matrix = distances.as_array();
    let count = matrix.nrows();
    if matrix.ncols() != count {
        return Err(PyValueError::new_err("the distances are not a square matrix"));
    }
    let copy = memory::collect(matrix.iter().copied()).map_err(exception)?;
    let joins = job.run(distances.py(), |job| trees::neighbour_joining(copy, count, job))?;
    Ok(joins.into_iter().map(|join| (join.nodes, join.lengths)).collect())
}

#[pyfunction]
fn sampled_ngrams<'py>(
    py: Python<'py>,
    strings: &Strings,
    n: usize,
    unit: &str,
    share: f64,
    job: &Job,
) -> PyResult<Vec<Bound<'py, PyArray1<u64>>>> {
    let unit = unit.parse().map_err(exception)?;
    let keys = job.run(py, |job| trees::sampled_ngrams(&strings.inner, n, unit, share, job))?;
    Ok(keys.into_iter().map(|keys| keys.into_pyarray(py)).collect())
}

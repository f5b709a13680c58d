//! Scores by position.

use gramian_core::attribution as core;
use gramian_core::measures::inexact::Substitution;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::job::Job;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

/// The codes of some strings, their offsets and their coefficients.
type Weighted<'py> = (PyReadonlyArray1<'py, u8>, Vec<usize>, Vec<f64>);

#[pyfunction]
fn scan_windows<'py>(
    string: PyReadonlyArray1<'py, u8>,
    others: Weighted<'py>,
    n: usize,
    weights: Vec<f64>,
    letters: usize,
    job: &Job,
) -> PyResult<Vector<'py, f64>> {
    let (py, string, scan) =
        (string.py(), string.as_slice()?, core::WindowScan { n, weights: &weights, letters });
    let others = core::Weighted::new(others.0.as_slice()?, &others.1, &others.2);
    Ok(job.run(py, |job| scan.run(string, &others?, job))?.into_pyarray(py))
}

#[pyfunction]
fn scan_alignments<'py>(
    string: PyReadonlyArray1<'py, u8>,
    others: Weighted<'py>,
    beta: f64,
    gap_costs: (f64, f64),
    scores: PyReadonlyArray2<'py, f64>,
    job: &Job,
) -> PyResult<Vector<'py, f64>> {
    let ((gap_open, gap_extend), letters) = (gap_costs, scores.as_array().nrows());
    let (py, string, scores) = (string.py(), string.as_slice()?, scores.as_slice()?);
    let scan = core::AlignmentScan { beta, gap_open, gap_extend, scores, letters };
    let others = core::Weighted::new(others.0.as_slice()?, &others.1, &others.2);
    Ok(job.run(py, |job| scan.run(string, &others?, job))?.into_pyarray(py))
}

/// Row after row, with a last one for all that is not a standard residue.
#[pyfunction]
fn blosum62() -> Vec<f64> {
    match Substitution::blosum62() {
        Substitution::Table { scores, .. } => scores,
        Substitution::Identity { matched, mismatched } => vec![matched, mismatched],
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(blosum62, module)?)?;
    module.add_function(wrap_pyfunction!(scan_alignments, module)?)?;
    module.add_function(wrap_pyfunction!(scan_windows, module)?)
}

//! The steps of record linkage. Python has built and checked every array that comes here.

use gramian_core::linkage::{self as core, CellScores, Edge, Sets};
use gramian_core::{Result, memory};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::job::{Job, cancelled_by, exception};
use crate::strings::Strings;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Given<'py, T> = PyReadonlyArray1<'py, T>;
type GivenSets<'py> = (Given<'py, usize>, Given<'py, u32>);
type GivenEdges<'py> = (Given<'py, u32>, Given<'py, u32>, Given<'py, f64>);

const PAIRS_AT_ONCE: usize = 256;

fn copied<T: Element + Copy>(array: &Given<'_, T>) -> PyResult<Vec<T>> {
    memory::collect(array.as_slice()?.iter().copied()).map_err(exception)
}

fn sets((starts, items): &GivenSets<'_>) -> PyResult<Sets> {
    Ok(Sets { starts: copied(starts)?, items: copied(items)? })
}

fn edges((a, b, scores): &GivenEdges<'_>) -> PyResult<Vec<Edge>> {
    let all = a.as_slice()?.iter().zip(b.as_slice()?).zip(scores.as_slice()?);
    memory::collect(all.map(|((&a, &b), &score)| (a, b, score))).map_err(exception)
}

fn vector<T: Element>(
    py: Python<'_>,
    items: impl ExactSizeIterator<Item = T>,
) -> PyResult<Vector<'_, T>> {
    Ok(memory::collect(items).map_err(exception)?.into_pyarray(py))
}

#[pyfunction]
fn record_terms<'py>(
    py: Python<'py>,
    texts: &Strings,
    cells: Given<'py, u32>,
    weights: Vec<f64>,
    job: &Job,
) -> PyResult<(Vector<'py, usize>, Vector<'py, u32>, Vector<'py, u32>)> {
    let cells = copied(&cells)?;
    let (sets, masses) = job.run(py, |job| core::terms(&texts.inner, &cells, &weights, job))?;
    Ok((sets.starts.into_pyarray(py), sets.items.into_pyarray(py), masses.into_pyarray(py)))
}

#[pyfunction]
fn nearest_records<'py>(
    py: Python<'py>,
    queries: GivenSets<'py>,
    targets: GivenSets<'py>,
    masses: Given<'py, u32>,
    k: usize,
    job: &Job,
) -> PyResult<(Vector<'py, u32>, Vector<'py, u32>, Vector<'py, f64>)> {
    let (queries, targets, masses) = (sets(&queries)?, sets(&targets)?, copied(&masses)?);
    let found = job.run(py, |job| core::nearest(&queries, &targets, &masses, k, job))?;
    Ok((
        vector(py, found.iter().map(|edge| edge.0))?,
        vector(py, found.iter().map(|edge| edge.1))?,
        vector(py, found.iter().map(|edge| edge.2))?,
    ))
}

#[pyfunction]
fn assign_records<'py>(
    py: Python<'py>,
    left: Given<'py, u32>,
    right: Given<'py, u32>,
    pairs: GivenEdges<'py>,
    job: &Job,
) -> PyResult<Vector<'py, u32>> {
    let (left, right, pairs) = (copied(&left)?, copied(&right)?, edges(&pairs)?);
    Ok(job.run(py, |job| core::assign(&left, &right, &pairs, job))?.into_pyarray(py))
}

enum Comparison {
    BuiltIn(CellScores),
    /// A Python function of the numbers of two texts.
    Function(Py<PyAny>),
}

#[pyclass(frozen, module = "gramian._core")]
struct RecordScorer {
    rows: core::Rows,
    comparison: Comparison,
}

impl RecordScorer {
    fn score(&self, a: u32, b: u32, columns: &mut [f64]) -> Result<f64> {
        self.rows.score(a, b, columns, &|s, t| match &self.comparison {
            Comparison::BuiltIn(scores) => Ok(scores.get(s, t)),
            Comparison::Function(function) => {
                Python::attach(|py| function.call1(py, (s, t))?.extract(py)).map_err(cancelled_by)
            }
        })
    }
}

#[pymethods]
impl RecordScorer {
    #[new]
    fn new(
        texts: Bound<'_, Strings>,
        cells: Given<'_, u32>,
        weights: Given<'_, f64>,
        columns: usize,
        enough: f64,
        compare: Option<Py<PyAny>>,
        job: &Job,
    ) -> PyResult<Self> {
        let (py, texts) = (texts.py(), &texts.get().inner);
        let (cells, weights) = (copied(&cells)?, copied(&weights)?);
        let comparison = match compare {
            Some(function) => Comparison::Function(function),
            None => Comparison::BuiltIn(
                job.run(py, |job| CellScores::new(texts, &cells, cells.len() / columns, job))?,
            ),
        };
        Ok(Self { rows: core::Rows { columns, cells, weights, enough }, comparison })
    }

    /// The score of each pair or, if `by_column`, the scores of its columns.
    fn scores<'py>(
        &self,
        py: Python<'py>,
        a: Given<'py, u32>,
        b: Given<'py, u32>,
        by_column: bool,
        job: &Job,
    ) -> PyResult<Vector<'py, f64>> {
        let (a, b) = (copied(&a)?, copied(&b)?);
        let width = if by_column { self.rows.columns } else { 1 };
        // A Python function stays on this thread, where its exception can be raised.
        let at_once = match self.comparison {
            Comparison::BuiltIn(_) => PAIRS_AT_ONCE,
            Comparison::Function(_) => a.len().max(1),
        };
        let scores = job.run(py, |job| {
            let mut scores = memory::zeroed::<f64>(a.len() * width)?;
            job.begin("scoring", a.len() as u64);
            job.map(scores.chunks_mut(at_once * width).enumerate(), |(task, scores)| {
                let mut columns = vec![0.0; self.rows.columns];
                for (pair, out) in (task * at_once..).zip(scores.chunks_mut(width)) {
                    let score = [self.score(a[pair], b[pair], &mut columns)?];
                    out.copy_from_slice(if by_column { &columns } else { &score });
                    job.advance(1)?;
                }
                Ok(())
            })?;
            Ok(scores)
        })?;
        Ok(scores.into_pyarray(py))
    }

    fn groups<'py>(
        &self,
        py: Python<'py>,
        pairs: GivenEdges<'py>,
        threshold: f64,
        job: &Job,
    ) -> PyResult<Vector<'py, u32>> {
        let (pairs, mut columns) = (edges(&pairs)?, vec![0.0; self.rows.columns]);
        let rows = self.rows.cells.len() / self.rows.columns;
        let score = |a, b| self.score(a, b, &mut columns);
        Ok(job.run(py, |job| core::group(rows, &pairs, threshold, score, job))?.into_pyarray(py))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<RecordScorer>()?;
    module.add_function(wrap_pyfunction!(assign_records, module)?)?;
    module.add_function(wrap_pyfunction!(nearest_records, module)?)?;
    module.add_function(wrap_pyfunction!(record_terms, module)?)
}

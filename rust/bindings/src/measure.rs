//! The core's measures and indexes. Each family adds only functions that return a [`Measure`].

use gramian_core as core;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::job::{Job, guarded};
use crate::sink::Sink;
use crate::strings::{Strings, arguments};

#[pyclass(frozen, module = "gramian._core")]
pub struct Measure(pub Box<dyn core::Measure>);

#[pyclass(frozen, module = "gramian._core")]
pub struct Index(pub Box<dyn core::Index>);

/// Below this many bytes a pair takes less time than setting up threads and signals would.
const TINY_PAIR: usize = 512;

#[pymethods]
impl Measure {
    fn index(&self, py: Python<'_>, columns: &Strings, job: &Job) -> PyResult<Index> {
        job.run(py, |job| self.0.index(&columns.inner, job)).map(Index)
    }

    fn pair(&self, s: &Bound<'_, PyAny>, t: &Bound<'_, PyAny>, job: &Job) -> PyResult<f64> {
        let strings = arguments(&["s", "t"], &[s, t])?;
        job.run(s.py(), |job| self.0.pair(&strings, job))
    }

    /// `pair` for two short strings that need no warning, else None.
    fn tiny_pair(&self, s: &Bound<'_, PyAny>, t: &Bound<'_, PyAny>) -> PyResult<Option<f64>> {
        if s.len().unwrap_or(0) + t.len().unwrap_or(0) > TINY_PAIR {
            return Ok(None);
        }
        let (strings, job) = (arguments(&["s", "t"], &[s, t])?, core::Job::default());
        let value = guarded(|| self.0.pair(&strings, &job))?;
        Ok(job.warnings().is_empty().then_some(value))
    }

    fn diag<'py>(
        &self,
        py: Python<'py>,
        strings: &Strings,
        job: &Job,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(job.run(py, |job| self.0.diag(&strings.inner, job))?.into_pyarray(py))
    }

    fn with_learned(&self, py: Python<'_>, learned_state: &[u8]) -> PyResult<Self> {
        py.detach(|| guarded(|| self.0.with_learned(learned_state))).map(Self)
    }
}

#[pymethods]
impl Index {
    fn fill(&self, py: Python<'_>, rows: Option<&Strings>, sink: &Sink, job: &Job) -> PyResult<()> {
        let rows = rows.map(|rows| &rows.inner);
        sink.fill(py, job, |sink, job| self.0.fill(rows, sink, job))
    }

    fn prepare(&self, py: Python<'_>, job: &Job) -> PyResult<()> {
        job.run(py, |job| self.0.prepare(job))
    }

    fn learned_state<'py>(
        &self,
        py: Python<'py>,
        job: &Job,
    ) -> PyResult<Option<Bound<'py, PyBytes>>> {
        Ok(job
            .run(py, |job| self.0.learned_state(job))?
            .map(|learned_state| PyBytes::new(py, &learned_state)))
    }
}

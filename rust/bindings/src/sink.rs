//! Sinks that Python holds, to be filled by an index of the core or block by block from NumPy.

use gramian_core::sink::{self as core, Keep, Tile};
use numpy::{
    Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::job::{Job, exception};

#[pyclass(frozen, module = "gramian._core")]
pub struct Sink {
    target: Target,
    #[pyo3(get)]
    pub shape: (usize, usize),
}

enum Target {
    Dense { array: Py<PyAny>, on_disk: bool },
    Selection(core::Selection),
}

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

#[pymethods]
impl Sink {
    /// Fills a C-contiguous float32 or float64 array.
    #[staticmethod]
    #[pyo3(signature = (array, on_disk = false))]
    fn dense(array: Bound<'_, PyAny>, on_disk: bool) -> PyResult<Self> {
        let shape = array.getattr("shape")?.extract()?;
        Ok(Self { shape, target: Target::Dense { array: array.unbind(), on_disk } })
    }

    /// Keeps the best `k` cells of each row or, without `k`, those within `threshold`.
    #[staticmethod]
    fn select(
        shape: (usize, usize),
        k: Option<usize>,
        threshold: f64,
        largest: bool,
        skip_diagonal: bool,
        float32: bool,
    ) -> PyResult<Self> {
        let keep = k.map_or(Keep::Within(threshold), Keep::Best);
        let selection = core::Selection::new(shape.0, keep, largest, skip_diagonal, float32);
        Ok(Self { shape, target: Target::Selection(selection.map_err(exception)?) })
    }

    /// The array that a dense sink fills, or None.
    #[getter]
    fn array(&self) -> Option<&Py<PyAny>> {
        match &self.target {
            Target::Dense { array, .. } => Some(array),
            Target::Selection(_) => None,
        }
    }

    /// Takes a C-contiguous block whose top left cell is at `row`, `column`, or its transpose.
    #[pyo3(signature = (row, column, block, job, mirrored = false))]
    fn put(
        &self,
        row: usize,
        column: usize,
        block: PyReadonlyArray2<'_, f64>,
        job: &Job,
        mirrored: bool,
    ) -> PyResult<()> {
        let (height, width) = block.as_array().dim();
        if !block.is_c_contiguous() {
            return Err(PyValueError::new_err("block is not C-contiguous"));
        }
        let values = block.as_slice()?;
        self.fill(block.py(), job, |sink, job| {
            let step = ((1 << 18) / width.max(1)).clamp(64, 1 << 12);
            job.map((0..height).step_by(step), |start| {
                let rows = row + start..row + height.min(start + step);
                let tile = Tile::new(rows, column..column + width, &values[start * width..]);
                if mirrored { sink.put_mirrored(&tile) } else { sink.put(&tile) }
            })
            .map(drop)
        })
    }

    /// The kept cells as the values, columns and row offsets of a CSR matrix.
    fn take<'py>(
        &self,
        py: Python<'py>,
        job: &Job,
    ) -> PyResult<(Vector<'py, f64>, Vector<'py, i64>, Vector<'py, i64>)> {
        let Target::Selection(selection) = &self.target else {
            return Err(PyValueError::new_err("a dense sink keeps no selection"));
        };
        let kept = job.run(py, |job| selection.take(job))?;
        let offsets: Vec<i64> = kept.offsets.into_iter().map(|offset| offset as i64).collect();
        Ok((kept.values.into_pyarray(py), kept.columns.into_pyarray(py), offsets.into_pyarray(py)))
    }
}

impl Sink {
    /// Runs `work` on the core's form of this sink, without the GIL.
    pub fn fill(
        &self,
        py: Python<'_>,
        job: &Job,
        work: impl FnOnce(&dyn core::Sink, &gramian_core::Job) -> gramian_core::Result<()> + Send,
    ) -> PyResult<()> {
        match &self.target {
            Target::Selection(selection) => job.run(py, |job| work(selection, job)),
            Target::Dense { array, on_disk } => match array.bind(py).cast::<PyArray2<f32>>() {
                Ok(array) => fill_array(array, *on_disk, job, work),
                Err(_) => fill_array(array.bind(py).cast::<PyArray2<f64>>()?, *on_disk, job, work),
            },
        }
    }
}

fn fill_array<T: Element + core::Float>(
    array: &Bound<'_, PyArray2<T>>,
    on_disk: bool,
    job: &Job,
    work: impl FnOnce(&dyn core::Sink, &gramian_core::Job) -> gramian_core::Result<()> + Send,
) -> PyResult<()> {
    let busy = |_| PyValueError::new_err("out is being filled by another call. Give each its own.");
    let mut borrowed = array.try_readwrite().map_err(busy)?;
    let dense = core::Dense::new(borrowed.as_slice_mut()?, array.shape()[1]).on_disk(on_disk);
    job.run(array.py(), |job| work(&dense, job))
}

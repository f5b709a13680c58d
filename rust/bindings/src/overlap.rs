//! Near-duplicates and shared passages.

use gramian_core::memory;
use gramian_core::overlap::{self as core, Likeness, Role, Texts};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::job::{Job, exception};
use crate::strings::Strings;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Overlap>()?;
    module.add_function(wrap_pyfunction!(characters, module)?)
}

#[pyfunction]
fn characters(py: Python<'_>, strings: &Strings, job: &Job) -> PyResult<Vec<u32>> {
    job.run(py, |job| core::characters(&strings.inner, job))
}

/// Texts, and the rule by which they become units.
#[pyclass(frozen, module = "gramian._core")]
struct Overlap {
    rows: Py<Strings>,
    columns: Option<Py<Strings>>,
    folding: Option<core::Folding>,
}

/// Each character's code, with the role and the bytes of each of its parts.
type Table = Vec<(u32, Vec<(String, Vec<u8>)>)>;

#[pymethods]
impl Overlap {
    #[new]
    fn new(
        rows: Py<Strings>,
        columns: Option<Py<Strings>>,
        table: Option<Table>,
    ) -> PyResult<Self> {
        let part = |(role, bytes): (String, Vec<u8>)| match role.as_str() {
            "gap" => Ok((Role::Gap, Vec::new())),
            "letter" => Ok((Role::Letter, bytes)),
            "solo" => Ok((Role::Solo, bytes)),
            "mark" => Ok((Role::Mark, bytes)),
            _ => Err(PyValueError::new_err(format!("{role} is not a role"))),
        };
        let folding = table.map(|table| {
            let characters = table.into_iter().map(|(code, parts)| {
                Ok((code, parts.into_iter().map(part).collect::<PyResult<_>>()?))
            });
            core::Folding::new(characters.collect::<PyResult<_>>()?).map_err(exception)
        });
        Ok(Self { rows, columns, folding: folding.transpose()? })
    }

    /// Each row's match, score and size.
    fn near_duplicates<'py>(
        &self,
        n: usize,
        by_containment: bool,
        threshold: f64,
        dropped: PyReadonlyArray1<'py, bool>,
        job: &Job,
    ) -> PyResult<(Vector<'py, i64>, Vector<'py, f64>, Vector<'py, u64>)> {
        let likeness = if by_containment { Likeness::Containment } else { Likeness::Jaccard };
        let (py, texts) = (dropped.py(), self.texts());
        let dropped = memory::collect(dropped.as_array().iter().copied()).map_err(exception)?;
        let found =
            job.run(py, |job| core::near_duplicates(texts, n, likeness, threshold, &dropped, job))?;
        let core::Duplicates { matches, scores, sizes } = found;
        Ok((matches.into_pyarray(py), scores.into_pyarray(py), sizes.into_pyarray(py)))
    }

    /// The passages' fields, one array each, and the units of each row.
    fn shared_passages<'py>(
        &self,
        py: Python<'py>,
        n: usize,
        job: &Job,
    ) -> PyResult<(Vec<Vector<'py, i64>>, Vector<'py, u64>)> {
        let texts = self.texts();
        let (fields, lengths) = job.run(py, |job| {
            let found = core::shared_passages(texts, n, job)?;
            let field = |at: usize| {
                memory::collect(found.passages.iter().map(|p| {
                    let ([start, stop], [first, last]) = (p.in_row, p.in_column);
                    i64::from(
                        [p.row, start, stop, p.column, first, last, p.units[0], p.units[1]][at],
                    )
                }))
            };
            Ok(((0..8).map(field).collect::<gramian_core::Result<Vec<_>>>()?, found.lengths))
        })?;
        let arrays = fields.into_iter().map(|field| field.into_pyarray(py)).collect();
        Ok((arrays, lengths.into_pyarray(py)))
    }
}

impl Overlap {
    fn texts(&self) -> Texts<'_> {
        let columns = self.columns.as_ref().map(|columns| &columns.get().inner);
        Texts { rows: &self.rows.get().inner, columns, folding: self.folding.as_ref() }
    }
}

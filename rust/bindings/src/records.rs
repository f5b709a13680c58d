//! The steps of record linkage. Python has built and checked every array that comes here.

use gramian_core::linkage::{self as core, Compared, DIFFERENCES, Edge, Entry, Kind, Vectors};
use gramian_core::{Result, memory};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::job::{Job, cancelled_by, exception};
use crate::strings::Strings;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Given<'py, T> = PyReadonlyArray1<'py, T>;
/// Offsets, and each entry's term and weight in turn.
type GivenVectors<'py> = (Given<'py, usize>, Given<'py, u32>);
type GivenEdges<'py> = (Given<'py, u32>, Given<'py, u32>, Given<'py, f64>);
type GivenRows<'py> = (Bound<'py, RecordTable>, Given<'py, u32>);
/// Texts with their kinds, values and rarities.
type GivenTexts<'py> = (Bound<'py, Strings>, Given<'py, u8>, Given<'py, f64>, Given<'py, f64>);

const PAIRS_AT_ONCE: usize = 256;
/// In the order of `gramian._records.values.TYPES`.
const KINDS: [Kind; 4] = [Kind::Text, Kind::Number, Kind::Date, Kind::Code];

fn copied<T: Element + Copy>(array: &Given<'_, T>) -> PyResult<Vec<T>> {
    memory::collect(array.as_slice()?.iter().copied()).map_err(exception)
}

fn vectors((offsets, entries): &GivenVectors<'_>, width: usize) -> PyResult<Vectors> {
    let entries = entries.as_slice()?.as_chunks().0.iter();
    let entries = memory::collect(entries.map(|&[index, count]| Entry { index, count }));
    Ok(Vectors { offsets: copied(offsets)?, entries: entries.map_err(exception)?, width })
}

fn edges((a, b, scores): &GivenEdges<'_>) -> PyResult<Vec<Edge>> {
    let all = a.as_slice()?.iter().zip(b.as_slice()?).zip(scores.as_slice()?);
    memory::collect(all.map(|((&a, &b), &score)| (a, b, score))).map_err(exception)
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

#[pyclass(frozen, module = "gramian._core")]
struct RecordTable(core::Table);

#[pymethods]
impl RecordTable {
    #[new]
    fn new(
        py: Python<'_>,
        texts: GivenTexts<'_>,
        weights: Vec<f64>,
        numbers: Given<'_, u32>,
        keys: Given<'_, u32>,
        fitted: Option<&Self>,
        job: &Job,
    ) -> PyResult<Self> {
        let (strings, kinds, values, rarities) = &texts;
        let kinds = kinds.as_slice()?.iter().map(|&kind| KINDS[usize::from(kind)]);
        let (texts, offsets) = core::joined(&strings.get().inner).map_err(exception)?;
        let cells = core::Cells {
            texts,
            offsets,
            kinds: memory::collect(kinds).map_err(exception)?,
            values: copied(values)?,
            rarities: copied(rarities)?,
            weights,
            numbers: copied(&numbers)?,
            keys: copied(&keys)?,
        };
        job.run(py, |job| match fitted {
            Some(fitted) => fitted.0.encode(cells, job),
            None => core::Table::fit(cells, job),
        })
        .map(Self)
    }

    fn postings<'py>(&self, rows: Given<'py, u32>, job: &Job) -> PyResult<Vector<'py, u32>> {
        let (py, rows) = (rows.py(), copied(&rows)?);
        Ok(job.run(py, |job| core::postings(self.0.vectors(), &rows, job))?.into_pyarray(py))
    }

    fn vectors<'py>(
        &self,
        rows: Given<'py, u32>,
        postings: Given<'py, u32>,
        budget: u64,
        job: &Job,
    ) -> PyResult<(Vector<'py, usize>, Vector<'py, u32>)> {
        let (py, rows, postings) = (rows.py(), copied(&rows)?, copied(&postings)?);
        let (offsets, entries) = job.run(py, |job| {
            let found = core::rare_terms(self.0.vectors(), &rows, &postings, budget, job)?;
            let entries = found.entries.iter().map(|entry| [entry.index, entry.count]);
            Ok((found.offsets, memory::collect(entries)?.into_flattened()))
        })?;
        Ok((offsets.into_pyarray(py), entries.into_pyarray(py)))
    }

    fn cosines<'py>(
        &self,
        a: Given<'py, u32>,
        other: &Self,
        b: Given<'py, u32>,
        job: &Job,
    ) -> PyResult<Vector<'py, f64>> {
        let (py, a, b) = (a.py(), copied(&a)?, copied(&b)?);
        Ok(job.run(py, |job| self.0.cosines(&a, &other.0, &b, job))?.into_pyarray(py))
    }
}

#[pyclass(frozen, module = "gramian._core")]
struct RecordIndex {
    inner: core::Index,
    terms: usize,
}

#[pymethods]
impl RecordIndex {
    #[new]
    fn new(targets: GivenVectors, terms: usize, keys: Given<u32>, job: &Job) -> PyResult<Self> {
        let (py, targets, keys) = (keys.py(), vectors(&targets, terms)?, copied(&keys)?);
        Ok(Self { inner: job.run(py, |job| core::Index::new(&targets, keys, job))?, terms })
    }

    /// `k` products and targets for each query. A short list is filled with 0 and -1.
    fn shortlists<'py>(
        &self,
        queries: GivenVectors<'py>,
        keys: Given<'py, u32>,
        k: usize,
        job: &Job,
    ) -> PyResult<(Vector<'py, f64>, Vector<'py, i64>)> {
        let (py, queries, keys) = (keys.py(), vectors(&queries, self.terms)?, copied(&keys)?);
        let (values, targets) = job.run(py, |job| {
            let found = self.inner.shortlists(&queries, &keys, k, job)?;
            let mut values = memory::zeroed::<f64>(queries.len() * k)?;
            let mut targets = memory::filled(queries.len() * k, -1)?;
            for (query, ends) in found.offsets.windows(2).enumerate() {
                let (from, to) = (ends[0]..ends[1], query * k..query * k + ends[1] - ends[0]);
                values[to.clone()].copy_from_slice(&found.values[from.clone()]);
                targets[to].copy_from_slice(&found.columns[from]);
            }
            Ok((values, targets))
        })?;
        Ok((values.into_pyarray(py), targets.into_pyarray(py)))
    }
}

#[pyclass(frozen, module = "gramian._core")]
struct RecordScorer {
    inner: core::Scorer,
    /// A Python function of two texts.
    compare: Option<Py<PyAny>>,
}

type Row<'a> = (&'a core::Table, usize);

impl RecordScorer {
    fn score(&self, a: Row, b: Row, found: &mut Compared) -> Result<f64> {
        let Some(function) = &self.compare else { return self.inner.score(a, b, None, found) };
        let custom = |s: &str, t: &str| {
            Python::attach(|py| function.call1(py, (s, t))?.extract(py)).map_err(cancelled_by)
        };
        self.inner.score(a, b, Some(&custom), found)
    }
}

#[pymethods]
impl RecordScorer {
    #[new]
    fn new(
        weights: Vec<f64>,
        spreads: Vec<f64>,
        penalties: Vec<[f64; DIFFERENCES]>,
        swaps: Vec<(usize, usize)>,
        enough: f64,
        compare: Option<Py<PyAny>>,
    ) -> Self {
        Self { inner: core::Scorer { weights, spreads, penalties, swaps, enough }, compare }
    }

    /// The score of each pair. With `reasons`, it is followed by the four cosines and by five
    /// numbers for each column, as `gramian._records.comparison.Reasons` reads them.
    fn scores<'py>(
        &self,
        left: GivenRows<'py>,
        right: GivenRows<'py>,
        reasons: bool,
        job: &Job,
    ) -> PyResult<Vector<'py, f64>> {
        let (py, a, b) = (left.0.py(), copied(&left.1)?, copied(&right.1)?);
        let (left, right) = (&left.0.get().0, &right.0.get().0);
        let width = if reasons { 5 + 5 * self.inner.weights.len() } else { 1 };
        // A Python function stays on this thread, where its exception can be raised.
        let at_once = if self.compare.is_some() { a.len().max(1) } else { PAIRS_AT_ONCE };
        let scores = job.run(py, |job| {
            let mut scores = memory::zeroed::<f64>(a.len() * width)?;
            job.begin("scoring", a.len() as u64);
            job.map(scores.chunks_mut(at_once * width).enumerate(), |(task, scores)| {
                let mut found = Compared::default();
                for (pair, out) in (task * at_once..).zip(scores.chunks_mut(width)) {
                    let (a, b) = (a[pair] as usize, b[pair] as usize);
                    out[0] = self.score((left, a), (right, b), &mut found)?;
                    if reasons {
                        out[1..5].copy_from_slice(&left.class_cosines(a, right, b));
                        for (c, out) in out[5..].as_chunks_mut().0.iter_mut().enumerate() {
                            let (cell, partner) = (found.columns[c], found.partners[c] as f64);
                            let difference = f64::from(cell.difference as u8);
                            *out =
                                [cell.score, cell.nearness, difference, found.rarities[c], partner];
                        }
                    }
                    job.advance(1)?;
                }
                Ok(())
            })?;
            Ok(scores)
        })?;
        Ok(scores.into_pyarray(py))
    }

    fn merges<'py>(
        &self,
        table: &RecordTable,
        pairs: GivenEdges<'py>,
        apart: Vec<(u32, u32)>,
        floor: f64,
        job: &Job,
    ) -> PyResult<(Vector<'py, u32>, Vector<'py, u32>, Vector<'py, f64>)> {
        let (py, pairs, table) = (pairs.0.py(), edges(&pairs)?, &table.0);
        let mut found = Compared::default();
        let score = |a, b| self.score((table, a as usize), (table, b as usize), &mut found);
        let found = job.run(py, |job| core::merges(table, &pairs, &apart, floor, score, job))?;
        let (a, b, heights): (Vec<_>, Vec<_>, Vec<_>) = found.into_iter().collect();
        Ok((a.into_pyarray(py), b.into_pyarray(py), heights.into_pyarray(py)))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<RecordTable>()?;
    module.add_class::<RecordIndex>()?;
    module.add_class::<RecordScorer>()?;
    module.add_function(wrap_pyfunction!(assign_records, module)?)
}

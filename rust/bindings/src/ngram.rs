//! The n-gram measures, their feature maps and their explanations.

use gramian_core::measures::ngram::{self as core, Normalization, Orders, Weighting};
use gramian_core::symbols::{Alphabet, Corpus, Symbol};
use gramian_core::{Kind, memory};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};

use crate::job::{Job, exception};
use crate::measure::Measure;
use crate::strings::{Strings, arguments};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

#[pyclass(frozen, module = "gramian._core")]
pub struct Ngram(core::NgramMeasure);

#[pyclass(frozen, module = "gramian._core")]
pub struct FeatureMap(core::FeatureMap);

/// A measure at one order. Its parameters have been checked in Python.
#[pyclass(frozen, module = "gramian._core")]
pub struct Definition(pub core::Definition);

#[pymethods]
impl Definition {
    #[staticmethod]
    fn count_kernel(name: &str) -> PyResult<Self> {
        let unknown = || PyValueError::new_err(format!("{name} is not a count kernel"));
        core::CountKernel::named(name).map(core::Definition::Counts).map(Self).ok_or_else(unknown)
    }

    #[staticmethod]
    fn jensen_tsallis(q: f64, weighting: &str) -> PyResult<Self> {
        let weighting = match weighting {
            "uniform" => Weighting::Uniform,
            "length" => Weighting::Length,
            "counts" => Weighting::Counts,
            _ => return Err(PyValueError::new_err(format!("{weighting} is not a weighting"))),
        };
        Ok(Self(core::Definition::JensenTsallis { q, weighting }))
    }

    #[staticmethod]
    fn js_divergence() -> Self {
        Self(core::Definition::JsDivergence)
    }

    #[staticmethod]
    fn bhattacharyya(smoothing: f64, posterior: bool) -> Self {
        Self(core::Definition::Bhattacharyya { smoothing, posterior })
    }

    #[staticmethod]
    fn hellinger() -> Self {
        Self(core::Definition::Hellinger)
    }

    #[staticmethod]
    fn heat(t: f64) -> Self {
        Self(core::Definition::Heat { t })
    }

    #[staticmethod]
    fn kl_divergence(smoothing: f64) -> Self {
        Self(core::Definition::KlDivergence { smoothing })
    }

    #[staticmethod]
    fn fisher(smoothing: f64) -> Self {
        Self(core::Definition::Fisher { smoothing })
    }
}

#[pymethods]
impl Ngram {
    #[new]
    fn new(
        definition: &Definition,
        n: (usize, Option<usize>),
        decay: f64,
        unit: &str,
        normalization: &str,
    ) -> PyResult<Self> {
        let orders = Orders { low: n.0, high: n.1.unwrap_or(usize::MAX), decay };
        let (definition, unit) = (definition.0, unit.parse().map_err(exception)?);
        let normalization: Normalization = normalization.parse().map_err(exception)?;
        core::NgramMeasure::new(definition, orders, unit, normalization)
            .map(Self)
            .map_err(exception)
    }

    fn measure(&self) -> Measure {
        Measure(Box::new(self.0.clone()))
    }

    fn feature_map(&self, py: Python<'_>, strings: &Strings, job: &Job) -> PyResult<FeatureMap> {
        job.run(py, |job| core::FeatureMap::new(&self.0, &strings.inner, job)).map(FeatureMap)
    }

    /// The n-grams of one string, and their counts if this is `Spectrum`.
    fn counts<'py>(
        &self,
        s: &Bound<'py, PyAny>,
        job: &Job,
    ) -> PyResult<(Bound<'py, PyList>, Vec<f64>)> {
        let string = arguments(&["s"], &[s])?;
        let (names, counts) = job.run(s.py(), |job| {
            let map = core::FeatureMap::new(&self.0, &string, job)?;
            Ok((map.names(job)?.0, map.features(&string, job)?.values))
        })?;
        Ok((spelled(s.py(), &names)?, counts))
    }

    /// The n-grams, their shares, and the share of the pooled cell.
    fn explain<'py>(
        &self,
        s: &Bound<'py, PyAny>,
        columns: &Strings,
        weights: Vec<f64>,
        fitted: &Strings,
        job: &Job,
    ) -> PyResult<(Bound<'py, PyList>, Vec<f64>, Option<f64>)> {
        let string = arguments(&["s"], &[s])?;
        let found = job.run(s.py(), |job| {
            self.0.explain(&string, &columns.inner, &weights, &fitted.inner, job)
        })?;
        Ok((spelled(s.py(), &found.ngrams)?, found.shares, found.pooled))
    }
}

#[pymethods]
impl FeatureMap {
    #[getter]
    fn width(&self) -> usize {
        self.0.width()
    }

    /// The n-grams in column order, and how many columns each has.
    fn names<'py>(&self, py: Python<'py>, job: &Job) -> PyResult<(Bound<'py, PyList>, Vec<u32>)> {
        let (names, levels) = job.run(py, |job| self.0.names(job))?;
        Ok((spelled(py, &names)?, levels))
    }

    /// The values, columns and row offsets of a CSR matrix.
    fn features<'py>(
        &self,
        py: Python<'py>,
        strings: &Strings,
        job: &Job,
    ) -> PyResult<(Vector<'py, f64>, Vector<'py, i64>, Vec<usize>)> {
        let features = job.run(py, |job| self.0.features(&strings.inner, job))?;
        Ok((features.values.into_pyarray(py), features.columns.into_pyarray(py), features.offsets))
    }
}

/// Each string of `corpus` as a `str`, as `bytes`, or as a tuple of words and tokens.
pub fn spelled<'py>(py: Python<'py>, corpus: &Corpus) -> PyResult<Bound<'py, PyList>> {
    let kind = match corpus.alphabet {
        Alphabet::Chars(_) | Alphabet::Dna | Alphabet::Protein => Kind::Text,
        Alphabet::Bytes { .. } => Kind::Bytes,
        Alphabet::Words { .. } => Kind::Tokens,
    };
    let decoded = |bytes: &[u8], encoding| {
        PyString::from_encoded_object(
            &PyBytes::new(py, bytes),
            Some(encoding),
            Some(c"surrogatepass"),
        )
        .map(Bound::into_any)
    };
    memory::ensure_room(8 * corpus.total() + 64 * corpus.len()).map_err(exception)?;
    let list = PyList::empty(py);
    for string in 0..corpus.len() {
        let (mut bytes, mut tokens) = (Vec::new(), Vec::new());
        for code in corpus.string(string).map_err(exception)? {
            match corpus.alphabet.symbol(code) {
                Symbol::Char(value) => bytes.extend(value.to_le_bytes()),
                Symbol::Byte(value) => bytes.push(value),
                Symbol::Word(word) => tokens.push(decoded(word, c"utf-8")?),
                Symbol::ByteWord(word) => tokens.push(PyBytes::new(py, word).into_any()),
                Symbol::Integer(value) => tokens.push(value.into_pyobject(py)?.into_any()),
            }
        }
        list.append(match kind {
            Kind::Text => decoded(&bytes, c"utf-32-le")?,
            Kind::Bytes => PyBytes::new(py, &bytes).into_any(),
            Kind::Tokens => PyTuple::new(py, tokens)?.into_any(),
        })?;
        py.check_signals()?;
    }
    Ok(list)
}

//! The compression measures, and the functions on suffixes, parses and samples.

use std::sync::Arc;

use gramian_core::measures::compression::{
    self as core, BlockSorting, BlockSortingJs, Choice, Compressor, Estimator, Form, Method, Ncd,
    SampledJs, Sampler, SharedSegments, Zipping, ZivMerhav,
};
use gramian_core::measures::ngram::Weighting;
use gramian_core::suffix::{self, SuffixArray, Text};
use gramian_core::symbols::{Codes, Corpus, Unit};
use gramian_core::with_codes;
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::job::{Job, cancelled_by, exception};
use crate::measure::Measure;
use crate::ngram::spelled;
use crate::strings::{Strings, arguments};

type Vector<'py> = Bound<'py, PyArray1<u32>>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<CompressionJs>()?;
    module.add_function(wrap_pyfunction!(block_sorting, module)?)?;
    module.add_function(wrap_pyfunction!(bwt, module)?)?;
    module.add_function(wrap_pyfunction!(context_kernel, module)?)?;
    module.add_function(wrap_pyfunction!(cross_phrase_ends, module)?)?;
    module.add_function(wrap_pyfunction!(entropy_rate, module)?)?;
    module.add_function(wrap_pyfunction!(lcp_array, module)?)?;
    module.add_function(wrap_pyfunction!(lz78_phrase_ends, module)?)?;
    module.add_function(wrap_pyfunction!(mixture_sample, module)?)?;
    module.add_function(wrap_pyfunction!(ncd, module)?)?;
    module.add_function(wrap_pyfunction!(suffix_array, module)?)?;
    module.add_function(wrap_pyfunction!(zipping, module)?)?;
    module.add_function(wrap_pyfunction!(ziv_merhav, module)?)
}

fn named<T: Clone>(name: &str, options: &[(&str, T)]) -> PyResult<T> {
    let found = options.iter().find(|(known, _)| *known == name).map(|(_, value)| value.clone());
    found.ok_or_else(|| PyValueError::new_err(format!("{name} is not an option")))
}

fn parsed(unit: &str) -> PyResult<Unit> {
    unit.parse().map_err(exception)
}

#[pyfunction]
fn ziv_merhav(
    method: &str,
    dictionary_size: Option<usize>,
    lookahead: Option<usize>,
    unit: &str,
) -> PyResult<Measure> {
    let methods = [
        ("original", Method::Original),
        ("modified", Method::Modified),
        ("match-length", Method::MatchLength),
    ];
    Ok(Measure(Box::new(ZivMerhav {
        method: named(method, &methods)?,
        dictionary_size: dictionary_size.unwrap_or(usize::MAX),
        lookahead: lookahead.unwrap_or(usize::MAX),
        unit: parsed(unit)?,
    })))
}

#[pyfunction]
fn block_sorting(
    segment_length: Option<usize>,
    smoothing: f64,
    alphabet_size: Option<u64>,
    unit: &str,
) -> PyResult<Measure> {
    let unit = parsed(unit)?;
    Ok(Measure(Box::new(BlockSorting { segment_length, smoothing, alphabet_size, unit })))
}

/// A compressor by its name, or a function from `bytes` to a `float`.
fn compressor(given: Bound<'_, PyAny>) -> PyResult<Choice> {
    if let Ok(name) = given.extract::<String>() {
        use Compressor::{Bzip2, Deflate, Xz, Zstd};
        let known = [("deflate", Deflate), ("zstd", Zstd), ("bzip2", Bzip2), ("xz", Xz)];
        return if name == "auto" {
            Ok(Choice::Auto)
        } else {
            named(&name, &known).map(Choice::Named)
        };
    }
    let function = given.unbind();
    Ok(Choice::Named(Compressor::Function(Arc::new(move |bytes| {
        let size = Python::try_attach(|py| {
            let copy = PyBytes::new_with(py, bytes.len(), |copy| {
                copy.copy_from_slice(bytes);
                Ok(())
            })?;
            function.call1(py, (copy,))?.extract(py)
        });
        size.ok_or(gramian_core::Error::Cancelled)?.map_err(cancelled_by)
    }))))
}

#[pyfunction]
fn zipping(given: Bound<'_, PyAny>, probe_length: Option<usize>, unit: &str) -> PyResult<Measure> {
    let (compressor, unit) = (compressor(given)?, parsed(unit)?);
    Ok(Measure(Box::new(Zipping { compressor, probe_length, unit })))
}

#[pyfunction]
fn ncd(given: Bound<'_, PyAny>, unit: &str) -> PyResult<Measure> {
    Ok(Measure(Box::new(Ncd { compressor: compressor(given)?, unit: parsed(unit)? })))
}

#[pyfunction]
fn context_kernel(
    weighting: &str,
    normalize: bool,
    segment_length: Option<usize>,
    unit: &str,
) -> PyResult<Measure> {
    use Weighting::{Counts, Length, Uniform};
    let weighting =
        named(weighting, &[("uniform", Uniform), ("length", Length), ("counts", Counts)])?;
    let kernel = SharedSegments::kernel(weighting, normalize, segment_length, parsed(unit)?);
    Ok(Measure(Box::new(kernel.map_err(exception)?)))
}

#[pyclass(frozen, module = "gramian._core")]
struct CompressionJs(Js);

enum Js {
    BlockSorting(BlockSortingJs),
    SharedSegments(Box<SharedSegments>),
    Sampled(SampledJs),
}

#[pymethods]
impl CompressionJs {
    #[new]
    fn new(
        method: &str,
        segment_length: Option<usize>,
        order: Option<usize>,
        form: &str,
        estimator: &str,
        seed: u64,
        unit: &str,
    ) -> PyResult<Self> {
        let unit = parsed(unit)?;
        let estimators =
            [("block-sorting", Estimator::BlockSorting), ("lempel-ziv", Estimator::LempelZiv)];
        Ok(Self(match method {
            "block-sorting" => Js::BlockSorting(BlockSortingJs { segment_length, unit }),
            "shared-segments" => Js::SharedSegments(Box::new(
                SharedSegments::divergence(segment_length, unit).map_err(exception)?,
            )),
            _ => Js::Sampled(SampledJs {
                sampler: Sampler { order, seed },
                form: named(form, &[("entropy", Form::Entropy), ("kl", Form::Kl)])?,
                estimator: named(estimator, &estimators)?,
                segment_length,
                unit,
            }),
        }))
    }

    fn measure(&self) -> Measure {
        Measure(match &self.0 {
            Js::BlockSorting(measure) => Box::new(*measure),
            Js::SharedSegments(measure) => measure.clone(),
            Js::Sampled(measure) => Box::new(*measure),
        })
    }

    fn among(
        &self,
        py: Python<'_>,
        strings: &Strings,
        weights: Vec<f64>,
        learned_state: Option<&[u8]>,
        job: &Job,
    ) -> PyResult<f64> {
        let strings = &strings.inner;
        job.run(py, |job| match (&self.0, learned_state) {
            (Js::BlockSorting(js), _) => js.among(strings, &weights, job),
            (Js::SharedSegments(js), None) => js.among(strings, &weights, job),
            (Js::SharedSegments(js), Some(learned_state)) => {
                js.with_segmentation(learned_state)?.among(strings, &weights, job)
            }
            (Js::Sampled(js), _) => js.among(strings, &weights, job),
        })
    }
}

#[pyfunction]
fn mixture_sample<'py>(
    strings: &Bound<'py, Strings>,
    weights: Vec<f64>,
    length: usize,
    order: Option<usize>,
    seed: u64,
    job: &Job,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, strings) = (strings.py(), &strings.get().inner);
    let sampler = Sampler { order, seed };
    let sample = job.run(py, |job| sampler.sample(strings, &weights, length, job))?;
    spelled(py, &sample)?.get_item(0)
}

#[pyfunction]
fn entropy_rate(
    s: &Bound<'_, PyAny>,
    method: &str,
    segment_length: Option<usize>,
    job: &Job,
) -> PyResult<f64> {
    let string = arguments(&["s"], &[s])?;
    job.run(s.py(), |job| {
        let corpus = core::read(&string, Unit::Char, job)?;
        job.begin("entropy", 0);
        with_codes!(&corpus.codes, codes => match method {
            "lz78" => core::lz78_entropy(codes, job),
            "lz76" => core::lz76_entropy(codes, job),
            _ => core::block_sorting_entropy(codes, segment_length, job),
        })
    })
}

/// Runs `work` on the given strings, in the symbols that Python indexes them by.
fn on_symbols<T: Send>(
    names: &'static [&'static str],
    items: &[&Bound<'_, PyAny>],
    job: &Job,
    work: impl FnOnce(Corpus, &gramian_core::Job) -> gramian_core::Result<T> + Send,
) -> PyResult<T> {
    let strings = arguments(names, items)?;
    job.run(items[0].py(), |job| work(Corpus::new(&strings, Unit::Char, job)?, job))
}

#[pyfunction]
fn suffix_array<'py>(s: &Bound<'py, PyAny>, job: &Job) -> PyResult<Vector<'py>> {
    let positions = on_symbols(&["s"], &[s], job, |corpus, job| {
        job.begin("sorting suffixes", 0);
        with_codes!(&corpus.codes, codes => suffix::sort(Text { codes, offsets: &corpus.offsets }, job))
    })?;
    Ok(positions.into_pyarray(s.py()))
}

#[pyfunction]
fn lcp_array<'py>(s: &Bound<'py, PyAny>, job: &Job) -> PyResult<Vector<'py>> {
    let lcp = on_symbols(&["s"], &[s], job, |corpus, job| Ok(SuffixArray::new(&corpus, job)?.lcp))?;
    Ok(lcp.into_pyarray(s.py()))
}

#[pyfunction]
fn bwt<'py>(s: &Bound<'py, PyAny>, job: &Job) -> PyResult<(usize, Bound<'py, PyAny>)> {
    let (index, transform) = on_symbols(&["s"], &[s], job, |corpus, job| {
        job.begin("sorting suffixes", 0);
        let (index, codes) =
            with_codes!(&corpus.codes, codes => suffix::burrows_wheeler(codes, job))?;
        Ok((index, Corpus { codes: Codes::Wide(codes), ..corpus }))
    })?;
    Ok((index, spelled(s.py(), &transform)?.get_item(0)?))
}

#[pyfunction]
fn lz78_phrase_ends<'py>(z: &Bound<'py, PyAny>, job: &Job) -> PyResult<Vector<'py>> {
    let ends = on_symbols(
        &["z"],
        &[z],
        job,
        |corpus, job| with_codes!(&corpus.codes, codes => core::lz78_phrase_ends(codes, job)),
    )?;
    Ok(ends.into_pyarray(z.py()))
}

#[pyfunction]
fn cross_phrase_ends<'py>(
    z: &Bound<'py, PyAny>,
    x: &Bound<'py, PyAny>,
    job: &Job,
) -> PyResult<Vector<'py>> {
    let ends =
        on_symbols(&["z", "x"], &[z, x], job, |both, job| core::cross_phrase_ends(&both, job))?;
    Ok(ends.into_pyarray(z.py()))
}

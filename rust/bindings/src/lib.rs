//! The `gramian._core` extension: converts arguments, releases the GIL, calls the core, maps errors.

mod attribution;
mod compression;
mod delta;
mod inexact;
mod job;
mod linear;
mod measure;
mod ngram;
mod overlap;
mod records;
mod sink;
mod strings;
mod trees;

use pyo3::prelude::*;

/// Bytes that this process can still use.
#[pyfunction]
fn available_memory() -> usize {
    gramian_core::memory::available()
}

/// The name of the vector path in use.
#[pyfunction]
fn simd_path() -> &'static str {
    gramian_core::simd::level().name()
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<job::Job>()?;
    delta::register(module)?;
    attribution::register(module)?;
    compression::register(module)?;
    inexact::register(module)?;
    linear::register(module)?;
    overlap::register(module)?;
    records::register(module)?;
    trees::register(module)?;
    module.add_class::<measure::Index>()?;
    module.add_class::<measure::Measure>()?;
    module.add_class::<ngram::Definition>()?;
    module.add_class::<ngram::FeatureMap>()?;
    module.add_class::<ngram::Ngram>()?;
    module.add_class::<sink::Sink>()?;
    module.add_class::<strings::Strings>()?;
    module.add_function(wrap_pyfunction!(available_memory, module)?)?;
    module.add_function(wrap_pyfunction!(simd_path, module)?)?;
    Ok(())
}

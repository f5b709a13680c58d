//! Running the core without the GIL, and turning what goes wrong into Python exceptions.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use gramian_core::{self as core, Error, Message, Part, Value};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// The threads, budget, progress and warnings of one public call.
#[pyclass(frozen, module = "gramian._core")]
pub struct Job {
    pub inner: core::Job,
    /// What a signal handler or the progress callback raised.
    raised: Arc<Mutex<Option<PyErr>>>,
}

#[pymethods]
impl Job {
    #[new]
    pub fn new(threads: usize, working_memory: usize, progress: Option<Py<PyAny>>) -> Self {
        let raised = Arc::new(Mutex::new(None));
        let slot = Arc::clone(&raised);
        let inner = core::Job::new(threads, working_memory).watched(move |now| {
            // There is no interpreter to attach to while it shuts down around a daemon thread.
            let outcome = Python::try_attach(|py| -> PyResult<()> {
                py.check_signals()?;
                if let Some(progress) = &progress {
                    progress.call1(py, (now.phase, now.done, now.total))?;
                }
                Ok(())
            });
            let error = outcome.and_then(Result::err);
            let carry_on = error.is_none();
            *slot.lock().unwrap() = error;
            carry_on
        });
        Self { inner, raised }
    }

    /// A job on one thread that looks for Ctrl-C at every check. For tests.
    #[staticmethod]
    fn polling_always(working_memory: usize, progress: Py<PyAny>) -> Self {
        let Self { inner, raised } = Self::new(1, working_memory, Some(progress));
        Self { inner: inner.polling_always(), raised }
    }

    /// A job that takes the named routes wherever it can. For tests and benchmarks.
    #[staticmethod]
    fn forcing(threads: usize, working_memory: usize, counting: &str, search: &str) -> Self {
        let Self { inner, raised } = Self::new(threads, working_memory, None);
        Self { inner: inner.forcing(core::routes::Forced::named(counting, search)), raised }
    }

    #[getter]
    fn threads(&self) -> usize {
        self.inner.threads()
    }

    #[getter]
    fn working_memory(&self) -> usize {
        self.inner.working_memory()
    }

    fn warnings<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.inner.warnings().into_iter().map(|text| typed(py, "InputWarning", text)).collect()
    }

    /// Seconds spent in each phase so far, and those of them in tasks that threads shared.
    fn timings(&self) -> Vec<(&'static str, f64, f64)> {
        let timings = self.inner.timings().into_iter();
        timings
            .map(|(phase, all, shared)| (phase, all.as_secs_f64(), shared.as_secs_f64()))
            .collect()
    }
}

impl Job {
    /// Runs `work` without the GIL.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&core::Job) -> core::Result<T> + Send,
    ) -> PyResult<T> {
        core::memory::ensure_margin().map_err(exception)?;
        let outcome = py.detach(|| guarded(|| work(&self.inner)));
        self.raised.lock().unwrap().take().map_or(outcome, Err)
    }
}

/// Runs `work`, turning its error or its panic into an ordinary exception.
pub fn guarded<T>(work: impl FnOnce() -> core::Result<T>) -> PyResult<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.map_err(exception),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Err(PyRuntimeError::new_err(format!("a bug in gramian, please report it: {text}")))
        }
    }
}

pub fn exception(error: Error) -> PyErr {
    let (class, message) = match error {
        Error::Invalid(message) => ("InputError", message),
        Error::Mismatch(message) => ("InputTypeError", message),
        Error::OutOfMemory { .. } => ("MemoryLimitError", error.to_string().into()),
        Error::Cancelled => {
            return RAISED.take().unwrap_or_else(|| PyRuntimeError::new_err(error.to_string()));
        }
    };
    let raised = Python::try_attach(|py| typed(py, class, message).map(PyErr::from_value));
    raised
        .unwrap_or_else(|| Err(PyRuntimeError::new_err("Python is shutting down")))
        .unwrap_or_else(|error| error)
}

/// An instance of one of the classes in `gramian._runtime.errors`.
fn typed<'py>(py: Python<'py>, class: &str, message: Message) -> PyResult<Bound<'py, PyAny>> {
    let errors = py.import("gramian._runtime.errors")?;
    let parts = message.0.into_iter().map(|part| match part {
        Part::Words(words) => words.into_bound_py_any(py),
        Part::Item(argument, position) => errors.call_method1("Item", (argument, position)),
        Part::Setting(name, None) => errors.call_method1("Setting", (name,)),
        Part::Setting(name, Some(value)) => {
            let value = match value {
                Value::Count(count) => count.into_bound_py_any(py),
                Value::Number(number) => number.into_bound_py_any(py),
                Value::Flag(flag) => flag.into_bound_py_any(py),
                Value::Name(name) => name.into_bound_py_any(py),
                Value::Range(low, high) => (low, high).into_bound_py_any(py),
            };
            errors.call_method1("Setting", (name, value?))
        }
    });
    errors.call_method1(class, PyTuple::new(py, parts.collect::<PyResult<Vec<_>>>()?)?)
}

thread_local! {
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// Carries what the caller's function raised through the core, back to [`exception`] on this thread.
pub fn cancelled_by(raised: PyErr) -> Error {
    RAISED.set(Some(raised));
    Error::Cancelled
}

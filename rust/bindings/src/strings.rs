//! Copying Python strings, bytes and token lists into the core.

use gramian_core::{self as core, Error, Kind, message};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyList, PySlice, PyString, PyTuple};

use crate::job::exception;

/// A snapshot of the caller's strings: later changes to their list or tokens do not reach it.
#[pyclass(frozen, module = "gramian._core")]
pub struct Strings {
    pub inner: core::Strings,
    /// The strings as immutable objects: `str`, `bytes` or tuples of tokens.
    #[pyo3(get)]
    pub items: Py<PyTuple>,
}

#[pymethods]
impl Strings {
    #[new]
    #[pyo3(signature = (items, name, first = 0))]
    fn new(items: Bound<'_, PyTuple>, name: &str, first: usize) -> PyResult<Self> {
        let name = ["X", "Y"].into_iter().find(|&known| known == name).unwrap_or("strings");
        let kind = items.iter().next().and_then(|item| kind_of(&item)).unwrap_or(Kind::Text);
        let mut inner = core::Strings::new(kind, name).starting_at(first);
        let items = match items.iter().all(|item| is_immutable(&item)) {
            true => items,
            false => {
                PyTuple::new(items.py(), items.iter().map(frozen).collect::<PyResult<Vec<_>>>()?)?
            }
        };
        append_all(&mut inner, items.iter())?;
        Ok(Self { inner, items: items.unbind() })
    }

    fn __len__(&self) -> usize {
        self.inner.len()
    }

    /// Strings `start` to `stop`, which keep their positions in error messages.
    fn slice(&self, py: Python<'_>, start: usize, stop: usize) -> PyResult<Self> {
        let stop = stop.min(self.inner.len());
        let start = start.min(stop);
        let items = self.items.bind(py).as_any().get_item(PySlice::new(
            py,
            start as isize,
            stop as isize,
            1,
        ))?;
        let inner = self.inner.slice(start..stop).map_err(exception)?;
        Ok(Self { inner, items: items.cast_into()?.unbind() })
    }
}

/// Separate arguments, such as `s` and `t`, as one list.
pub fn arguments(
    names: &'static [&'static str],
    items: &[&Bound<'_, PyAny>],
) -> PyResult<core::Strings> {
    let mut strings = core::Strings::arguments(kind_of(items[0]).unwrap_or(Kind::Text), names);
    append_all(&mut strings, items.iter().map(|&item| item.clone()))?;
    Ok(strings)
}

fn kind_of(item: &Bound<'_, PyAny>) -> Option<Kind> {
    if item.is_instance_of::<PyString>() {
        Some(Kind::Text)
    } else if item.is_instance_of::<PyBytes>() || item.is_instance_of::<PyByteArray>() {
        Some(Kind::Bytes)
    } else if item.is_instance_of::<PyList>() || item.is_instance_of::<PyTuple>() {
        Some(Kind::Tokens)
    } else {
        None
    }
}

fn is_immutable(item: &Bound<'_, PyAny>) -> bool {
    item.is_instance_of::<PyString>()
        || !(item.is_instance_of::<PyList>() || item.is_instance_of::<PyByteArray>())
}

fn frozen(item: Bound<'_, PyAny>) -> PyResult<Bound<'_, PyAny>> {
    if let Ok(tokens) = item.cast::<PyList>() {
        Ok(tokens.to_tuple().into_any())
    } else if item.is_instance_of::<PyByteArray>() {
        item.py().get_type::<PyBytes>().call1((item,))
    } else {
        Ok(item)
    }
}

fn append_all<'py>(
    strings: &mut core::Strings,
    items: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
) -> PyResult<()> {
    let items = core::memory::collect(items).map_err(exception)?;
    let size: usize = items.iter().map(|item| item.len().unwrap_or(0)).sum();
    if size <= core::MAX_LENGTH {
        // A guess that suits mostly ASCII text. Larger input first has to pass the length limit.
        strings.reserve(items.len(), size + size / 8).map_err(exception)?;
    }
    let mut unchecked = 0;
    for item in items {
        let before = strings.offsets()[strings.len()];
        append(strings, &item)?;
        unchecked += 64 + strings.offsets()[strings.len()] - before;
        if unchecked > 1 << 24 {
            unchecked = 0;
            item.py().detach(|| ());
            item.py().check_signals()?;
        }
    }
    Ok(())
}

fn append(strings: &mut core::Strings, item: &Bound<'_, PyAny>) -> PyResult<()> {
    let kind = kind_of(item);
    if kind != Some(strings.kind()) {
        return Err(wrong_type(strings, item, kind.is_some())?);
    }
    strings.check_next_length(item.len()?).map_err(exception)?;
    if let Ok(text) = item.cast::<PyString>() {
        strings.push(utf8(text)?.as_bytes()).map_err(exception)
    } else if let Ok(bytes) = item.cast::<PyBytes>() {
        strings.push(bytes.as_bytes()).map_err(exception)
    } else if item.is_instance_of::<PyByteArray>() {
        append(strings, &frozen(item.clone())?)
    } else {
        for (position, token) in item.try_iter()?.enumerate() {
            append_token(strings, position, &token?)?;
            if position % (1 << 18) == (1 << 18) - 1 {
                item.py().check_signals()?;
            }
        }
        strings.end_string().map_err(exception)
    }
}

fn append_token(
    strings: &mut core::Strings,
    position: usize,
    token: &Bound<'_, PyAny>,
) -> PyResult<()> {
    if let Ok(word) = token.cast::<PyString>() {
        return strings.push_word(utf8(word)?.as_bytes()).map_err(exception);
    }
    if let Ok(integer) = token.extract::<i64>().map(i128::from).or_else(|_| token.extract()) {
        return strings.push_integer(integer).map_err(exception);
    }
    let string = strings.label(strings.len());
    Err(exception(match token.is_instance_of::<pyo3::types::PyInt>() {
        true => Error::Invalid(message![
            string,
            format!("[{position}] does not fit in 128 bits. Pass it as a str.")
        ]),
        false => Error::Mismatch(message![
            string,
            format!("[{position}] is {}, ", described(token)?),
            "but a token must be a str or an int. Convert or remove it."
        ]),
    }))
}

/// A temporary copy: borrowing would make Python keep the UTF-8 form as long as the string lives.
fn utf8<'py>(text: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyBytes>> {
    text.encode_utf8()
        .or_else(|_| Ok(text.call_method1("encode", ("utf-8", "surrogatepass"))?.cast_into()?))
}

fn wrong_type(
    strings: &core::Strings,
    item: &Bound<'_, PyAny>,
    is_string: bool,
) -> PyResult<PyErr> {
    let (place, found) = (strings.label(strings.len()), format!(" is {}", described(item)?));
    Ok(exception(Error::Mismatch(if is_string {
        let kind = format!(" is {}. Convert them all to one type.", strings.kind().name());
        message![place, found, ", but ", strings.label(0), kind]
    } else if item.hasattr("tolist")? && item.len().is_ok() {
        message![place, found, ". To use it as a sequence of tokens, call its tolist()."]
    } else {
        let way_out = "Remove it, or replace a missing value with \"\".";
        message![place, found, ", not a str, bytes or list of tokens. ", way_out]
    })))
}

fn described(item: &Bound<'_, PyAny>) -> PyResult<String> {
    if item.is_none() {
        return Ok("None".into());
    }
    let type_name = item.get_type().name()?;
    Ok(match item.len() {
        Ok(_) => format!("of type {type_name}"),
        Err(_) => format!("{:.40} ({type_name})", item.repr()?.to_string()),
    })
}

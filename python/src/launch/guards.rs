//! Whether the names that a kernel uses still mean what they did when it was compiled.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};
use pyo3::{PyTraverseError, PyVisit};

/// A value, or `None` for one that is missing.
type Expected = Option<(Py<PyAny>,)>;

#[derive(FromPyObject)]
pub(crate) enum Guard {
    /// What a dictionary, such as a module's globals, has under a name.
    Entry(Py<PyDict>, Py<PyString>, Expected),
    /// What a chain of attributes leads to. The objects on the way may be made anew each time.
    Attribute(Py<PyAny>, Vec<Py<PyString>>, Expected),
    /// What a list holds.
    Items(Py<PyList>, Vec<Py<PyAny>>),
    /// What a dictionary holds: each key, and then its value.
    Entries(Py<PyDict>, Vec<Py<PyAny>>),
}

impl Guard {
    pub(crate) fn holds(&self, py: Python<'_>) -> bool {
        let (found, expected) = match self {
            Self::Entry(entries, name, expected) => {
                (entries.bind(py).get_item(name).ok().flatten(), expected)
            }
            Self::Attribute(owner, path, expected) => {
                let owner = owner.bind(py).clone();
                (path.iter().try_fold(owner, |owner, name| owner.getattr(name).ok()), expected)
            }
            Self::Items(list, items) => {
                return all_same(list.bind(py).iter(), items.iter().map(|it| it.bind(py).clone()));
            }
            Self::Entries(entries, items) => {
                return all_same(
                    flattened(entries.bind(py)),
                    items.iter().map(|it| it.bind(py).clone()),
                );
            }
        };
        match (found, expected) {
            (Some(found), Some((value,))) => is_same(&found, value.bind(py)),
            (found, expected) => found.is_none() && expected.is_none(),
        }
    }

    pub(crate) fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        let expected = match self {
            Self::Entry(entries, _, expected) => visit.call(entries).map(|()| expected)?,
            Self::Attribute(owner, _, expected) => visit.call(owner).map(|()| expected)?,
            Self::Items(list, items) => {
                visit.call(list)?;
                return items.iter().try_for_each(|item| visit.call(item));
            }
            Self::Entries(entries, items) => {
                visit.call(entries)?;
                return items.iter().try_for_each(|item| visit.call(item));
            }
        };
        expected.iter().try_for_each(|(value,)| visit.call(value))
    }
}

/// Whether a kernel could not tell them apart. A property gives a new object each time.
#[inline]
fn is_same(a: &Bound<'_, PyAny>, b: &Bound<'_, PyAny>) -> bool {
    a.is(b) || a.get_type().is(b.get_type()) && has_same_value(a, b).unwrap_or(false)
}

fn has_same_value(a: &Bound<'_, PyAny>, b: &Bound<'_, PyAny>) -> PyResult<bool> {
    static NUMPY_SCALAR: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    Ok(if let Ok(a) = a.cast_exact::<PyFloat>() {
        a.value().to_bits() == b.extract::<f64>()?.to_bits()
    } else if a.is_exact_instance_of::<PyInt>() || a.is_exact_instance_of::<PyString>() {
        a.eq(b)?
    } else if let Ok(a) = a.cast::<PyTuple>() {
        // A subclass with attributes is more than its items.
        !a.hasattr("__dict__")? && all_same(a.iter(), b.cast::<PyTuple>()?.iter())
    } else if let Ok(a) = a.cast_exact::<PyList>() {
        all_same(a.iter(), b.cast::<PyList>()?.iter())
    } else if let Ok(a) = a.cast_exact::<PyDict>() {
        all_same(flattened(a), flattened(b.cast::<PyDict>()?))
    } else {
        a.is_instance(NUMPY_SCALAR.import(a.py(), "numpy", "generic")?)?
            && a.call_method0("tobytes")?.eq(b.call_method0("tobytes")?)?
    })
}

fn flattened<'py>(entries: &Bound<'py, PyDict>) -> std::vec::IntoIter<Bound<'py, PyAny>> {
    Vec::from_iter(entries.iter().flat_map(<[_; 2]>::from)).into_iter()
}

fn all_same<'py>(
    a: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
    b: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
) -> bool {
    a.len() == b.len() && a.zip(b).all(|(a, b)| is_same(&a, &b))
}

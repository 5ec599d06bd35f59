//! Whether the names that a kernel uses still mean what they did when it was compiled.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

#[derive(FromPyObject)]
pub(crate) enum Guard {
    /// A global has this value, or with `None` is still missing.
    Global(Py<PyDict>, Py<PyString>, Option<(Py<PyAny>,)>),
    /// An attribute, such as a cell's contents, has this value.
    Attribute(Py<PyAny>, Py<PyString>, Py<PyAny>),
    /// A list holds these very items.
    Items(Py<pyo3::types::PyList>, Vec<Py<PyAny>>),
}

impl Guard {
    pub(crate) fn holds(&self, py: Python<'_>) -> bool {
        match self {
            Self::Global(globals, name, value) => match (globals.bind(py).get_item(name), value) {
                (Ok(Some(found)), Some((value,))) => found.is(value),
                (found, value) => matches!((found, value), (Ok(None), None)),
            },
            Self::Attribute(owner, name, value) => {
                owner.bind(py).getattr(name).is_ok_and(|found| found.is(value))
            }
            Self::Items(list, items) => {
                let list = list.bind(py);
                list.len() == items.len()
                    && list.iter().zip(items).all(|(found, item)| found.is(item))
            }
        }
    }
}

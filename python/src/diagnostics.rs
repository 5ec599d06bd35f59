//! The compiler's errors and warnings as Python's.

use oven::Diagnostics;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::launch::errors::CompilationError;

pyo3::import_exception!(oven._errors, KernelWarning);

pub(crate) fn error(error: oven::Error) -> PyErr {
    match error {
        oven::Error::Source(diagnostics) => {
            CompilationError::new_err(diagnostics.to_string().trim_end().to_owned())
        }
        oven::Error::Argument(message) => PyTypeError::new_err(message),
        other => PyValueError::new_err(other.to_string()),
    }
}

pub(crate) fn warn(py: Python<'_>, warnings: &Diagnostics) -> PyResult<()> {
    if !warnings.reports().is_empty() {
        let text = warnings.to_string();
        py.import("warnings")?
            .call_method1("warn", (text.trim_end(), py.get_type::<KernelWarning>()))?;
    }
    Ok(())
}

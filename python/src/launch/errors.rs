//! The runtime's errors as Python's.

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(oven._errors, CompilationError);
pyo3::import_exception!(oven._errors, KernelError);

pub(crate) fn of_runtime(error: oven_runtime::Error) -> PyErr {
    use oven_runtime::Error::*;
    match error {
        Assertion { .. } | Output { .. } => KernelError::new_err(error.to_string()),
        OutOfBounds { .. } => KernelError::new_err((error.to_string(), ["out-of-bounds"])),
        DivergentBarrier(_) => {
            KernelError::new_err(format!("{error}; the kernel's `check` looks for the cause"))
        }
        Mismatch(_) | SharedMemory { .. } => PyValueError::new_err(error.to_string()),
        _ => PyRuntimeError::new_err(error.to_string()),
    }
}

//! Whether PyTorch may be tracing a launch. `oven._torch` then decides what becomes of it.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyInt, PyList, PyTuple};

/// PyTorch has no public way to ask these, and a traced tensor may look like any other.
const QUESTIONS: [&str; 3] =
    ["_len_torch_dispatch_stack", "_is_torch_function_mode_enabled", "_is_tracing"];

/// `torch`, if the program has imported it.
pub(super) fn torch(py: Python<'_>) -> Option<Bound<'_, PyAny>> {
    static MODULES: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
    MODULES.import(py, "sys", "modules").ok()?.get_item(intern!(py, "torch")).ok()?
}

/// Whether a mode or the tracer of TorchScript is active on this thread.
#[pyfunction]
pub(crate) fn is_in_torch_mode(py: Python<'_>) -> PyResult<bool> {
    static FUNCTIONS: PyOnceLock<Vec<Py<PyAny>>> = PyOnceLock::new();
    let functions = match FUNCTIONS.get(py) {
        Some(functions) => functions,
        None => {
            let Some(core) = torch(py).and_then(|it| it.getattr(intern!(py, "_C")).ok()) else {
                return Ok(false);
            };
            let find = || QUESTIONS.iter().map(|name| Ok(core.getattr(name)?.unbind())).collect();
            FUNCTIONS.get_or_try_init::<_, PyErr>(py, find)?
        }
    };
    for function in functions {
        if function.bind(py).call0()?.is_truthy()? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether reading these sizes might fix a symbolic one at its present value.
pub(super) fn may_be_symbolic(sizes: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(!is_plain(sizes, 3) && is_in_torch_mode(sizes.py())?)
}

fn is_plain(sizes: &Bound<'_, PyAny>, depth: usize) -> bool {
    if sizes.is_exact_instance_of::<PyInt>() || sizes.is_none() {
        return true;
    }
    let is_plain = |item| depth > 0 && is_plain(&item, depth - 1);
    match sizes.cast::<PyTuple>() {
        Ok(tuple) => tuple.iter().all(is_plain),
        Err(_) => sizes.cast::<PyList>().is_ok_and(|list| list.iter().all(is_plain)),
    }
}

//! Lets Python handle its signals during a launch on the CPU.

use oven_runtime::Interrupt;
use pyo3::prelude::*;

use super::errors;

/// Does the work without the GIL. If a handler raises, as Ctrl-C's does, that ends the work.
pub(crate) fn interruptible<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&mut Interrupt<'_>) -> oven_runtime::Result<T> + Send,
) -> PyResult<T> {
    let mut raised = None;
    let outcome = py.detach(|| {
        work(&mut || {
            raised = Python::try_attach(|py| py.check_signals().err()).flatten();
            raised.is_some()
        })
    });
    raised.map_or_else(|| outcome.map_err(errors::of_runtime), Err)
}

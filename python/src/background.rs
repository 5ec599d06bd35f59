//! Compiles without the GIL, and a launch's code on another thread, so that the main one can answer
//! signals.

use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::thread::Builder;

use oven_runtime::INTERRUPT_INTERVAL;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::diagnostics;
use crate::launch::host::{Compilation, Visit, detach};

/// On the calling thread, which is a few percent quicker.
pub(crate) fn compile_here<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, oven::Error> + Send,
) -> PyResult<T> {
    let (_visit, compilation) = (Visit::begin(py), Compilation::begin(py));
    detach(py, || compilation.during(work)).map_err(diagnostics::error)
}

/// For a launch. If a signal's handler raises first, the work goes on unheeded.
pub(crate) fn compile<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, oven::Error> + Send + 'static,
) -> PyResult<T> {
    let (_visit, threading) = (Visit::begin(py), py.import("threading")?);
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    if threading.call_method0("get_ident")?.ne(main)? {
        return compile_here(py, work);
    }
    let compilation = Compilation::begin(py);
    let (sender, mut receiver) = sync_channel(1);
    Builder::new()
        .name("oven-compiler".into())
        .spawn(move || _ = sender.send(compilation.during(work)))?;
    loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(INTERRUPT_INTERVAL)) {
            Ok(outcome) => return outcome.map_err(diagnostics::error),
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("internal error in the compiler"));
            }
        }
    }
}

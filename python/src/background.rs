//! Compiles without the GIL, and for the main thread on another, so that it can answer signals.

use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::thread::Builder;
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::diagnostics;
use crate::launch::host::{Compilation, Visit, detach};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The result of the work, unless a signal's handler raises first. The work then goes on unheeded.
pub(crate) fn compile<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, oven::Error> + Send + 'static,
) -> PyResult<T> {
    let (_visit, threading) = (Visit::begin(py), py.import("threading")?);
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    let (is_main, compilation) =
        (threading.call_method0("get_ident")?.eq(main)?, Compilation::begin(py));
    let work = move || {
        let _held = compilation;
        work()
    };
    if !is_main {
        return detach(py, work).map_err(diagnostics::error);
    }
    let (sender, mut receiver) = sync_channel(1);
    Builder::new().name("oven-compiler".into()).spawn(move || _ = sender.send(work()))?;
    loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(SIGNAL_INTERVAL)) {
            Ok(outcome) => return outcome.map_err(diagnostics::error),
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("internal error in the compiler"));
            }
        }
    }
}

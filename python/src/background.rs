//! Compiles on another thread, so that Python's own can go on answering signals.

use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::prelude::*;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Compilations whose callers have left, with the process that they run in. LLVM cannot be stopped.
static ABANDONED: Mutex<Vec<(u32, JoinHandle<()>)>> = Mutex::new(Vec::new());

/// The result of the work, unless a signal's handler raises first.
pub(crate) fn compile<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, oven::Error> + Send + 'static,
) -> PyResult<T> {
    let (sender, mut receiver) = sync_channel(1);
    let thread =
        Builder::new().name("oven-compiler".into()).spawn(move || _ = sender.send(work()))?;
    loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(SIGNAL_INTERVAL)) {
            Ok(outcome) => return outcome.map_err(crate::diagnostics::error),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("internal error in the compiler"));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(raised) = py.check_signals() {
            let mut abandoned = ABANDONED.lock().unwrap_or_else(PoisonError::into_inner);
            abandoned.retain(|(_, thread)| !thread.is_finished());
            abandoned.push((std::process::id(), thread));
            return Err(raised);
        }
    }
}

/// For `atexit`: LLVM's globals must not be destroyed under a compilation. After an uncaught
/// `KeyboardInterrupt` they are not, since Python then ends by the signal.
#[pyfunction]
pub(crate) fn finish_compilations(py: Python<'_>) -> PyResult<()> {
    let uncaught = py.import("sys")?.getattr_opt("last_value")?;
    if uncaught.is_some_and(|error| error.is_instance_of::<PyKeyboardInterrupt>()) {
        return Ok(());
    }
    let abandoned = std::mem::take(&mut *ABANDONED.lock().unwrap_or_else(PoisonError::into_inner));
    let own = abandoned.into_iter().filter(|&(process, _)| process == std::process::id());
    own.for_each(|(_, thread)| _ = thread.join());
    Ok(())
}

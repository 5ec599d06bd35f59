//! What the process that Oven runs in may do meanwhile: get a signal, change its floating-point mode,
//! fork, or exit.
//!
//! Once Python is shutting down, it ends any other thread that asks for the GIL, by unwinding its stack.
//! Through Rust's frames that aborts the process. So daemon threads are parked for good beforehand.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use oven_runtime::{DefaultFloatMode, Interrupt};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::marker::Ungil;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use super::errors;

/// How long an exit waits for threads that are in Python code which Oven has called.
const PATIENCE: Duration = Duration::from_secs(1);

static EXITING_THREAD: OnceLock<ThreadId> = OnceLock::new();
static VISITS: AtomicUsize = AtomicUsize::new(0);
static COMPILATIONS: AtomicUsize = AtomicUsize::new(0);
thread_local!(static OWN_VISITS: Cell<usize> = const { Cell::new(0) });

/// Held by each function of the module that may run Python code or release the GIL.
pub(crate) struct Visit {
    _mode: Option<DefaultFloatMode>,
}

impl Visit {
    pub(crate) fn begin(py: Python<'_>) -> Self {
        let mut visit = Self::without_floats(py);
        visit._mode = Some(DefaultFloatMode::enter());
        visit
    }

    /// For a function that computes with no float, and so can leave the mode as it is.
    pub(crate) fn without_floats(py: Python<'_>) -> Self {
        if is_too_late() {
            py.detach(park_forever);
        }
        VISITS.fetch_add(1, SeqCst);
        OWN_VISITS.set(OWN_VISITS.get() + 1);
        Self { _mode: None }
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        OWN_VISITS.set(OWN_VISITS.get() - 1);
        VISITS.fetch_sub(1, SeqCst);
    }
}

/// Keeps the process from destroying LLVM's globals.
pub(crate) struct Compilation(());

impl Compilation {
    pub(crate) fn begin(py: Python<'_>) -> Self {
        if is_too_late() {
            py.detach(park_forever);
        }
        COMPILATIONS.fetch_add(1, SeqCst);
        Self(())
    }

    /// It ends with the work, before the thread may be parked.
    pub(crate) fn during<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }
}

impl Drop for Compilation {
    fn drop(&mut self) {
        COMPILATIONS.fetch_sub(1, SeqCst);
    }
}

fn is_too_late() -> bool {
    EXITING_THREAD.get().is_some_and(|&exiting| exiting != thread::current().id())
}

/// The thread keeps what it holds, such as a launch's arrays, until the process is gone.
fn park_forever() {
    VISITS.fetch_sub(OWN_VISITS.take(), SeqCst);
    loop {
        thread::park();
    }
}

/// Does the work without the GIL.
pub(crate) fn detach<T: Ungil + Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    py.detach(|| {
        let outcome = work();
        if is_too_late() {
            park_forever();
        }
        outcome
    })
}

/// Likewise. If a signal's handler raises, as Ctrl-C's does, that ends the work.
pub(crate) fn interruptible<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&mut Interrupt<'_>) -> oven_runtime::Result<T> + Send,
) -> PyResult<T> {
    let mut raised = None;
    let outcome = detach(py, || {
        work(&mut || {
            is_too_late() || {
                raised = Python::try_attach(|py| py.check_signals().err()).flatten();
                raised.is_some()
            }
        })
    });
    raised.map_or_else(|| outcome.map_err(errors::of_runtime), Err)
}

/// Calls a function as Oven's own code runs, which is in the default floating-point mode.
#[pyfunction]
pub(crate) fn in_default_mode<'py>(function: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let _visit = Visit::begin(function.py());
    function.call0()
}

pub(crate) fn register_hooks(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let (py, forget) = (module.py(), wrap_pyfunction!(forget_other_threads, module)?);
    py.import("atexit")?.call_method1("register", (LastHook::default(),))?;
    let when = [("after_in_child", forget)].into_py_dict(py)?;
    py.import("os")?.call_method("register_at_fork", (), Some(&when)).map(drop)
}

#[pyfunction]
fn forget_other_threads() {
    VISITS.store(OWN_VISITS.get(), SeqCst);
    COMPILATIONS.store(0, SeqCst);
}

/// `atexit` drops its hooks only after it has called them all. Any of those may still need a thread.
#[pyclass(frozen)]
#[derive(Default)]
struct LastHook {
    is_called: AtomicBool,
    ends_by_signal: AtomicBool,
}

#[pymethods]
impl LastHook {
    fn __call__(&self, py: Python<'_>) -> PyResult<()> {
        self.is_called.store(true, SeqCst);
        let (sys, is_ctrl_c) =
            (py.import("sys")?, PyAnyMethods::is_instance_of::<PyKeyboardInterrupt>);
        let is_uncaught = sys.getattr_opt("last_value")?.is_some_and(|error| is_ctrl_c(&error));
        self.ends_by_signal.store(is_uncaught && !sys.hasattr("ps1")?, SeqCst);
        Ok(())
    }
}

impl Drop for LastHook {
    fn drop(&mut self) {
        if !self.is_called.load(SeqCst) {
            return;
        }
        EXITING_THREAD.get_or_init(|| thread::current().id());
        // A process that ends by a signal destroys no globals, and LLVM cannot be stopped.
        let (waits_for_llvm, start) = (!self.ends_by_signal.load(SeqCst), Instant::now());
        let is_busy = || match COMPILATIONS.load(SeqCst) {
            1.. if waits_for_llvm => true,
            _ => VISITS.load(SeqCst) > OWN_VISITS.get() && start.elapsed() < PATIENCE,
        };
        Python::attach(|py| {
            while is_busy() {
                py.detach(|| thread::sleep(Duration::from_millis(1)));
            }
        });
    }
}

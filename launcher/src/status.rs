//! Failures, as C sees them: a status, and a message for each thread.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{self, AssertUnwindSafe};

use oven_runtime::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum Status {
    Ok = 0,
    Argument = 1,
    NoDevice = 2,
    NoCode = 3,
    Version = 4,
    Kernel = 5,
    System = 6,
    Internal = 7,
}

#[derive(Debug)]
pub struct Failure {
    status: Status,
    message: String,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Status {
    pub fn because(self, message: impl ToString) -> Failure {
        Failure { status: self, message: message.to_string() }
    }
}

impl Failure {
    pub fn in_kernel(self, name: &str) -> Self {
        Self { message: format!("cannot launch '{name}': {}", self.message), ..self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Mismatch(_) | Error::SharedMemory { .. } => Status::Argument,
            Error::Assertion { .. } | Error::DivergentBarrier(_) | Error::OutOfBounds { .. } => {
                Status::Kernel
            }
            _ => Status::System,
        };
        status.because(error)
    }
}

pub fn is_null(name: &str) -> Failure {
    Status::Argument.because(format!("`{name}` is NULL"))
}

thread_local!(static MESSAGE: RefCell<CString> = RefCell::default());

/// Does the work of an exported function, and lets no panic out.
pub fn report(work: impl FnOnce() -> Result<()>) -> Status {
    let panicked = |_| Err(Status::Internal.because("internal error in the launcher"));
    let Err(failure) = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked) else {
        return Status::Ok;
    };
    let text = CString::new(failure.message.replace('\0', "\\0")).unwrap_or_default();
    // A thread that is ending, as in an `atexit` handler, has nowhere to keep it.
    _ = MESSAGE.try_with(|message| message.replace(text));
    failure.status
}

#[unsafe(no_mangle)]
extern "C" fn oven_message() -> *const c_char {
    let lost = c"the thread is ending, and keeps no message";
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(lost.as_ptr())
}

//! Reads the [`amd_report`](oven_abi::amd_report) of a failed assertion or a lost line.

use std::ffi::{c_char, c_void};
use std::sync::{Mutex, PoisonError};

use libloading::Library;
use oven_abi::amd_report::{BLOCK, FAILED_ASSERTION, Header, LOST_LINE, SYMBOL, THREAD};

use super::driver::{self, CAPTURE_STATUS_NONE, Driver, Function, Handle, Status, call, functions};
use super::vendor::Loaded;
use crate::{Error, Result};

static WATCHED: Header = [1, 0, 0, 0, 0, 0, 0, 0, 0];
static UNWATCHED: Header = [0; 9];

functions!(Access {
    variable = hipModuleGetGlobal(*mut u64, *mut usize, Handle, *const c_char);
    write = hipMemcpyHtoDAsync(u64, *const c_void, usize, Handle);
    read = hipMemcpyDtoHAsync(*mut c_void, u64, usize, Handle);
});

impl Access {
    /// # Safety
    /// The library must be `libamdhip64`, and outlive the result.
    pub unsafe fn new(library: &Library) -> Result<Self> {
        // SAFETY: the caller makes the same promises.
        unsafe { Self::find(library, 0) }
    }
}

pub(super) struct Report {
    access: &'static Access,
    address: u64,
    /// The host's copy. The lock gives the variable to one launch at a time.
    copy: Mutex<Vec<u8>>,
}

impl Report {
    /// Only a module that prints or asserts has one.
    pub fn find(driver: &Driver, access: &'static Access, module: &Loaded) -> Result<Option<Self>> {
        if memchr::memmem::find(&module.code, SYMBOL.to_bytes_with_nul()).is_none() {
            return Ok(None);
        }
        let (mut address, mut bytes, name) = (0, 0, SYMBOL.as_ptr());
        // SAFETY: the module is loaded, and both results are writable.
        match unsafe {
            call!(driver, access.variable(&mut address, &mut bytes, module.handle, name))
        } {
            Err(Error::Driver { code: driver::NOT_FOUND, .. }) => return Ok(None),
            outcome => outcome?,
        }
        let report = || Self { access, address, copy: Mutex::new(vec![0; bytes]) };
        Ok((bytes >= size_of::<Header>()).then(report))
    }

    /// Starts a kernel of the module, waits for it, and gives what it reports. HIP waits for such a
    /// kernel anyway, to print its lines. In a graph nobody would read a report, so there it traps.
    ///
    /// # Safety
    /// The module must be loaded, and the stream alive.
    pub unsafe fn watch(
        &self,
        driver: &Driver,
        stream: Handle,
        launch: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut capture = CAPTURE_STATUS_NONE;
        // SAFETY: the stream is alive, and `capture` is writable.
        unsafe { call!(driver, stream_is_capturing(stream, &mut capture)) }?;
        if capture != CAPTURE_STATUS_NONE {
            return launch();
        }
        let (Self { access, address, .. }, bytes) = (self, size_of::<Header>());
        let mut copy = self.copy.lock().unwrap_or_else(PoisonError::into_inner);
        let (host, size) = (copy.as_mut_ptr().cast(), copy.len());
        // SAFETY: the variable has the copy's size, and the headers are static. The copy is not
        // touched until the stream has finished.
        driver.beside_captures(|| unsafe {
            let set = |header: &'static Header| {
                call!(driver, access.write(*address, header.as_ptr().cast(), bytes, stream))
            };
            set(&WATCHED)?;
            let read =
                launch().and_then(|()| call!(driver, access.read(host, *address, size, stream)));
            read.and(set(&UNWATCHED)).and(call!(driver, stream_synchronize(stream)))
        })?;
        failure(&copy).map_or(Ok(()), Err)
    }
}

fn failure(report: &[u8]) -> Option<Error> {
    let word = |position: usize| u32::from_le_bytes(report.as_chunks().0[position]);
    let triple = |first: usize| [first, first + 1, first + 2].map(word);
    let texts_at = |position: usize| {
        let start = Some(word(position) as usize).filter(|&start| start != 0)?;
        let mut texts = report.get(start..).unwrap_or_default().split(|&byte| byte == 0);
        Some([(); 2].map(|()| String::from_utf8_lossy(texts.next().unwrap_or_default()).into()))
    };
    if let Some([place, message]) = texts_at(FAILED_ASSERTION) {
        let (block, thread) = (triple(BLOCK), triple(THREAD));
        return Some(Error::Assertion { place, message, block, thread });
    }
    let [place, _] = texts_at(LOST_LINE)?;
    Some(Error::Output { place, cause: "HIP's buffer is full; print less in one launch".into() })
}

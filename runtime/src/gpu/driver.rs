//! The functions that `cuda.h` and `hip_runtime_api.h` have in common, looked up at run time. The
//! constants here have the same value in both.
//!
//! `cudarc` is not used for this. It panics on a missing symbol, and its status is a Rust enum, for
//! which a code from a newer driver is undefined behaviour.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;

use libloading::Library;

use super::vendor::Api;
use super::{Vendor, cuda, hip};
use crate::{Backend, Error, Result};

pub(super) type Status = c_uint;
pub(super) const INVALID_VALUE: Status = 1;
const NO_DEVICE: Status = 100;
pub(super) const NOT_FOUND: Status = 500;
pub(super) const NOT_READY: Status = 600;

const CAPTURE_MODE_RELAXED: c_int = 2;
const POINTER_DEVICE_ORDINAL: c_int = 9;
pub(super) const CAPTURE_STATUS_NONE: c_int = 0;
pub(super) const FUNCTION_SHARED_SIZE_BYTES: c_int = 1;
pub(super) const STREAM_NON_BLOCKING: c_uint = 1;

/// A context, module, function, stream or event. Only the driver looks behind it, and it accepts
/// calls from any thread.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Handle(pub usize);

impl Handle {
    pub const NULL: Self = Self(0);
}

/// A function of the driver, with the name that its errors carry.
pub(super) struct Function<F> {
    pub name: &'static str,
    pub pointer: F,
}

impl<F: Copy> Function<F> {
    /// # Safety
    /// `F` must be the function's type, and the library must outlive the result.
    pub unsafe fn find(library: &Library, name: &'static str) -> Result<Self> {
        // SAFETY: the caller vouches for the type.
        let pointer = *unsafe { library.get(name.as_bytes()) }.map_err(unusable)?;
        Ok(Self { name: name.trim_end_matches("_v2"), pointer })
    }
}

pub(super) fn unusable(error: libloading::Error) -> Error {
    Error::NoDriver(error.to_string())
}

/// Declares a table of functions. Each has a symbol for each driver that the table serves.
macro_rules! functions {
    ($table:ident { $($field:ident = $($symbol:ident)|+ ($($parameter:ty),*);)* }) => {
        pub(super) struct $table {
            $(pub $field: Function<unsafe extern "C" fn($($parameter),*) -> Status>,)*
        }

        impl $table {
            /// # Safety
            /// The library must be the driver of this column of symbols, and outlive the table.
            unsafe fn find(library: &Library, column: usize) -> Result<Self> {
                // SAFETY: each type is the one in the driver's header.
                unsafe {
                    Ok(Self {
                        $($field: Function::find(library, [$(stringify!($symbol)),+][column])?,)*
                    })
                }
            }
        }
    };
}
pub(super) use functions;

functions!(Common {
    init = cuInit | hipInit(c_uint);
    error_name = cuGetErrorName | hipDrvGetErrorName(Status, *mut *const c_char);
    error_string = cuGetErrorString | hipDrvGetErrorString(Status, *mut *const c_char);
    device_count = cuDeviceGetCount | hipGetDeviceCount(*mut c_int);
    device = cuDeviceGet | hipDeviceGet(*mut c_int, c_int);
    device_name = cuDeviceGetName | hipDeviceGetName(*mut c_char, c_int, c_int);
    synchronize = cuCtxSynchronize | hipDeviceSynchronize();
    exchange_capture_mode =
        cuThreadExchangeStreamCaptureMode | hipThreadExchangeStreamCaptureMode(*mut c_int);

    allocate = cuMemAlloc_v2 | hipMalloc(*mut u64, usize);
    free = cuMemFree_v2 | hipFree(u64);
    write = cuMemcpyHtoD_v2 | hipMemcpyHtoD(u64, *const c_void, usize);
    read = cuMemcpyDtoH_v2 | hipMemcpyDtoH(*mut c_void, u64, usize);
    copy = cuMemcpyDtoDAsync_v2 | hipMemcpyDtoDAsync(u64, u64, usize, Handle);
    pointer_attribute = cuPointerGetAttribute | hipPointerGetAttribute(*mut c_int, c_int, u64);

    unload = cuModuleUnload | hipModuleUnload(Handle);
    function = cuModuleGetFunction | hipModuleGetFunction(*mut Handle, Handle, *const c_char);
    function_attribute = cuFuncGetAttribute | hipFuncGetAttribute(*mut c_int, c_int, Handle);
    // Given the arguments one by one, HIP lays them out by the code object's metadata, and fills
    // in the hidden ones: the grid's shape and the buffer for `printf`.
    launch = cuLaunchKernel | hipModuleLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
        *mut *mut c_void, *mut *mut c_void
    );

    stream_create = cuStreamCreate | hipStreamCreateWithFlags(*mut Handle, c_uint);
    stream_destroy = cuStreamDestroy_v2 | hipStreamDestroy(Handle);
    stream_synchronize = cuStreamSynchronize | hipStreamSynchronize(Handle);
    stream_wait = cuStreamWaitEvent | hipStreamWaitEvent(Handle, Handle, c_uint);
    stream_is_capturing = cuStreamIsCapturing | hipStreamIsCapturing(Handle, *mut c_int);

    event_create = cuEventCreate | hipEventCreateWithFlags(*mut Handle, c_uint);
    event_destroy = cuEventDestroy_v2 | hipEventDestroy(Handle);
    event_record = cuEventRecord | hipEventRecord(Handle, Handle);
    event_query = cuEventQuery | hipEventQuery(Handle);
    event_synchronize = cuEventSynchronize | hipEventSynchronize(Handle);
    // The header's `_v2` is missing from drivers before CUDA 12.8.
    event_elapsed = cuEventElapsedTime | hipEventElapsedTime(*mut f32, Handle, Handle);
});

/// Calls a function of the common table or of a vendor's, and turns its status into a `Result`.
macro_rules! call {
    ($driver:expr, $table:ident.$field:ident($($argument:expr),*)) => {
        $driver.check($table.$field.name, ($table.$field.pointer)($($argument),*))
    };
    ($driver:expr, $field:ident($($argument:expr),*)) => {
        $driver.check($driver.common.$field.name, ($driver.common.$field.pointer)($($argument),*))
    };
}
pub(super) use call;

pub(crate) struct Driver {
    pub(super) common: Common,
    pub(super) vendor: Box<dyn Vendor>,
    _library: Library,
}

impl Driver {
    /// The process's driver, which is never unloaded. A failure is not remembered, since importing
    /// a framework may yet bring a driver in.
    pub(super) fn get(backend: Backend) -> Result<&'static Self> {
        let api = match backend {
            Backend::Cuda => &cuda::API,
            Backend::Hip => &hip::API,
            Backend::Cpu => return Err(Error::NoDriver("the CPU has none".into())),
        };
        let driver = if let Some(driver) = api.driver.get() {
            driver
        } else {
            let driver = Self::new(api, (api.library)()?)?;
            api.driver.get_or_init(|| driver)
        };
        // SAFETY: the call takes no pointer, and may be repeated.
        unsafe { call!(driver, init(0)) }.map(|()| driver)
    }

    fn new(api: &Api, library: Library) -> Result<Self> {
        // SAFETY: the library is this vendor's driver, and is kept beside the tables.
        let (common, vendor) =
            unsafe { (Common::find(&library, api.column)?, (api.vendor)(&library)?) };
        Ok(Self { common, vendor, _library: library })
    }

    pub fn device_count(backend: Backend) -> Result<u32> {
        let mut count = 0;
        // SAFETY: `count` is writable.
        let ask = |driver: &Self| unsafe { call!(driver, device_count(&mut count)) };
        match Self::get(backend).and_then(ask) {
            Err(Error::Driver { code: NO_DEVICE, .. }) => Ok(0),
            outcome => outcome.map(|()| count as u32),
        }
    }

    pub fn index_of_address(backend: Backend, address: u64) -> Result<u32> {
        let (driver, mut index) = (Self::get(backend)?, -1);
        // SAFETY: this attribute is an `int`, and the address is only looked up.
        unsafe { call!(driver, pointer_attribute(&mut index, POINTER_DEVICE_ORDINAL, address)) }?;
        u32::try_from(index).map_err(|_| Error::Mismatch(format!("{address:#x} is on no device")))
    }

    /// Runs `work`, which must put nothing on a captured stream. Otherwise a call that allocates or
    /// waits would be refused while any thread captures a graph, and would ruin that capture.
    pub(super) fn beside_captures<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut mode = CAPTURE_MODE_RELAXED;
        // SAFETY: `mode` is readable and writable.
        let mut exchange = || unsafe { call!(self, exchange_capture_mode(&mut mode)) };
        exchange()?;
        let (outcome, restored) = (work(), exchange());
        outcome.and_then(|value| restored.map(|()| value))
    }

    pub(super) fn check(&self, call: &'static str, code: Status) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        let texts = [&self.common.error_name, &self.common.error_string];
        let [name, description] = texts.map(|look_up| {
            let mut text = ptr::null();
            // SAFETY: `text` is writable, and on success points at a static C string.
            unsafe {
                let known = (look_up.pointer)(code, &mut text) == 0 && !text.is_null();
                if known { CStr::from_ptr(text) } else { c"unknown" }.to_string_lossy().into()
            }
        });
        self.vendor.forget_error();
        Err(Error::Driver { call, code, name, description })
    }
}

/// The text that the driver left in a buffer of zeros.
pub(super) fn text_in(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer).split('\0').next().unwrap_or_default().trim().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_function_is_an_error_that_names_it() {
        for (api, missing) in [(&cuda::API, "cuInit"), (&hip::API, "hipInit")] {
            // SAFETY: this is the system's own library.
            let library = unsafe { Library::new("libm.so.6") }.unwrap();
            let error = Driver::new(api, library).err().unwrap();
            assert!(matches!(&error, Error::NoDriver(why) if why.contains(missing)), "{error}");
        }
    }
}

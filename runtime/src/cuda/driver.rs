//! The part of `cuda.h` that we use, looked up in `libcuda` at run time.
//!
//! `cudarc` is not used for this. It panics on a missing symbol, and its status is a Rust enum, for
//! which a code from a newer driver is undefined behaviour.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::LazyLock;

use libloading::Library;

use crate::{Error, Result};

pub(super) type Status = c_uint;
pub(super) const INVALID_VALUE: Status = 1;
pub(super) const NOT_FOUND: Status = 500;

pub(super) const DEVICE_COMPUTE_CAPABILITY_MAJOR: c_int = 75;
pub(super) const DEVICE_COMPUTE_CAPABILITY_MINOR: c_int = 76;
pub(super) const DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_int = 97;
pub(super) const FUNCTION_SHARED_SIZE_BYTES: c_int = 1;
pub(super) const FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
pub(super) const JIT_ERROR_LOG_BUFFER: c_int = 5;
pub(super) const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;

/// A context, module, function or stream.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Handle(*mut c_void);

impl Handle {
    pub const NULL: Self = Self(ptr::null_mut());
}

// SAFETY: only the driver looks behind a handle, and it accepts calls from any thread.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Driver {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> Status,)*
            /// Since CUDA 12.4.
            pub cuFuncGetParamInfo:
                Option<unsafe extern "C" fn(Handle, usize, *mut usize, *mut usize) -> Status>,
            _library: Library,
        }

        impl Driver {
            fn load(file: &str) -> std::result::Result<Self, libloading::Error> {
                // SAFETY: the driver's initialisers ask nothing of us, each type is the one in
                // `cuda.h`, and the library is kept as long as the pointers into it.
                unsafe {
                    let library = Library::new(file)?;
                    Ok(Self {
                        $($name: *library.get(stringify!($name).as_bytes())?,)*
                        cuFuncGetParamInfo: library.get(b"cuFuncGetParamInfo").ok().map(|f| *f),
                        _library: library,
                    })
                }
            }
        }
    };
}

functions! {
    cuInit(c_uint);
    cuGetErrorName(Status, *mut *const c_char);
    cuGetErrorString(Status, *mut *const c_char);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut c_char, c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuDevicePrimaryCtxRelease_v2(c_int);
    cuCtxPushCurrent_v2(Handle);
    cuCtxPopCurrent_v2(*mut Handle);
    cuCtxSynchronize();
    cuMemAlloc_v2(*mut u64, usize);
    cuMemFree_v2(u64);
    cuMemcpyHtoD_v2(u64, *const c_void, usize);
    cuMemcpyDtoH_v2(*mut c_void, u64, usize);
    cuModuleLoadDataEx(*mut Handle, *const c_void, c_uint, *mut c_int, *mut *mut c_void);
    cuModuleUnload(Handle);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuModuleGetGlobal_v2(*mut u64, *mut usize, Handle, *const c_char);
    cuFuncGetAttribute(*mut c_int, c_int, Handle);
    cuFuncSetAttribute(Handle, c_int, c_int);
    cuLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
        *mut *mut c_void, *mut *mut c_void
    );
}

/// Calls a function of the driver, and turns its status into a `Result`.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),*)) => {
        $driver.check(stringify!($name), ($driver.$name)($($argument),*))
    };
}
pub(super) use call;

impl Driver {
    /// The process's driver, which is never unloaded.
    pub fn get() -> Result<&'static Self> {
        // Without the version, the name belongs to the toolkit's stub, or to nothing.
        static DRIVER: LazyLock<Result<Driver>> = LazyLock::new(|| Driver::open("libcuda.so.1"));
        DRIVER.as_ref().map_err(Error::clone)
    }

    fn open(file: &str) -> Result<Self> {
        Self::load(file).map_err(|error| Error::NoDriver(error.to_string()))
    }

    pub fn check(&self, call: &'static str, code: Status) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        let [name, description] = [self.cuGetErrorName, self.cuGetErrorString].map(|look_up| {
            let mut text = ptr::null();
            // SAFETY: `text` is writable, and on success points at a static C string.
            unsafe {
                let known = look_up(code, &mut text) == 0 && !text.is_null();
                if known { CStr::from_ptr(text) } else { c"unknown" }.to_string_lossy().into()
            }
        });
        Err(Error::Driver { call: call.trim_end_matches("_v2"), code, name, description })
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
    fn a_missing_library_or_function_is_an_error_that_names_it() {
        for (file, missing) in [("libabsent.so.1", "libabsent.so.1"), ("libm.so.6", "cuInit")] {
            let error = Driver::open(file).err().unwrap();
            assert!(matches!(&error, Error::NoDriver(why) if why.contains(missing)), "{error}");
        }
    }
}

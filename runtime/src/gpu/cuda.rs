//! NVIDIA's part: primary contexts, which other CUDA libraries in the process share, and PTX.

use std::ffi::{CString, c_int, c_uint, c_void};
use std::ptr;
use std::sync::OnceLock;

use libloading::Library;
use oven_abi::limits;

use super::driver::{self, Driver, Function, Handle, Status, call, functions, text_in};
use super::ptx;
use super::vendor::{Api, Loaded, Needs, Opened, Vendor};
use crate::{Error, Launch, Result};

const DEVICE_COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const DEVICE_COMPUTE_CAPABILITY_MINOR: c_int = 76;
const DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_int = 97;
const FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
const JIT_ERROR_LOG_BUFFER: c_int = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;

const LOG_BYTES: usize = 16 << 10;

functions!(Functions {
    device_attribute = cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    retain = cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    release = cuDevicePrimaryCtxRelease_v2(c_int);
    push = cuCtxPushCurrent_v2(Handle);
    pop = cuCtxPopCurrent_v2(*mut Handle);
    load = cuModuleLoadDataEx(*mut Handle, *const c_void, c_uint, *mut c_int, *mut *mut c_void);
    set_attribute = cuFuncSetAttribute(Handle, c_int, c_int);
});

type Parameter = unsafe extern "C" fn(Handle, usize, *mut usize, *mut usize) -> Status;

pub(super) static API: Api = Api {
    library,
    column: 0,
    // SAFETY: the caller makes the same promises.
    vendor: |library| Ok(Box::new(unsafe { Cuda::new(library) }?)),
    driver: OnceLock::new(),
};

fn library() -> Result<Library> {
    // SAFETY: the driver's initialisers ask nothing of us. Without the version, the name belongs
    // to the toolkit's stub, or to nothing.
    unsafe { Library::new("libcuda.so.1") }.map_err(driver::unusable)
}

struct Cuda {
    functions: Functions,
    /// Since CUDA 12.4.
    parameter: Option<Function<Parameter>>,
}

impl Cuda {
    /// # Safety
    /// The library must be `libcuda`, and outlive the result.
    pub unsafe fn new(library: &Library) -> Result<Self> {
        // SAFETY: the caller vouches for the library, and the type is the one in `cuda.h`.
        unsafe {
            let parameter = Function::find(library, "cuFuncGetParamInfo").ok();
            Ok(Self { functions: Functions::find(library, 0)?, parameter })
        }
    }

    fn parameter_sizes(&self, driver: &Driver, function: Handle) -> Result<Option<Vec<usize>>> {
        let Some(parameter) = &self.parameter else { return Ok(None) };
        let (mut sizes, mut offset, mut size) = (Vec::new(), 0, 0);
        loop {
            // SAFETY: `offset` and `size` are writable.
            match unsafe { (parameter.pointer)(function, sizes.len(), &mut offset, &mut size) } {
                // The driver tells the count only by refusing the index after the last.
                driver::INVALID_VALUE => return Ok(Some(sizes)),
                status => driver.check(parameter.name, status)?,
            }
            sizes.push(size);
        }
    }
}

impl Vendor for Cuda {
    fn open(&self, driver: &Driver, device: c_int) -> Result<Opened> {
        let (cuda, mut context) = (&self.functions, Handle::NULL);
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: `value` is writable.
            unsafe { call!(driver, cuda.device_attribute(&mut value, which, device)) }?;
            Ok(value)
        };
        let major = attribute(DEVICE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(DEVICE_COMPUTE_CAPABILITY_MINOR)?;
        let shared_bytes = attribute(DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as u64;
        // SAFETY: `context` is writable.
        unsafe { call!(driver, cuda.retain(&mut context, device)) }?;
        Ok(Opened { token: context.0, chip: format!("sm_{major}{minor}"), shared_bytes })
    }

    fn close(&self, device: c_int) {
        // SAFETY: this undoes the retain in `open`.
        unsafe { (self.functions.release.pointer)(device) };
    }

    fn enter(&self, driver: &Driver, token: usize) -> Result<usize> {
        let cuda = &self.functions;
        // SAFETY: the context of an open device is retained.
        unsafe { call!(driver, cuda.push(Handle(token))) }.map(|()| token)
    }

    fn leave(&self, driver: &Driver, _: usize) -> Result<()> {
        let (cuda, mut popped) = (&self.functions, Handle::NULL);
        // SAFETY: `popped` is writable.
        unsafe { call!(driver, cuda.pop(&mut popped)) }
    }

    fn load(&self, driver: &Driver, code: &[u8]) -> Result<Loaded> {
        // The driver would trust the sizes in a binary's header, since it is not told the length.
        let text = std::str::from_utf8(code).ok().map(|text| text.trim_end_matches('\0'));
        let ptx = text
            .and_then(|text| CString::new(text).ok())
            .ok_or_else(|| Error::Mismatch("the code is not PTX text".into()))?;
        let (cuda, mut handle, mut log) = (&self.functions, Handle::NULL, vec![0u8; LOG_BYTES]);
        let mut options = [JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(LOG_BYTES)];
        let (image, options, values) = (ptx.as_ptr(), options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the text ends in a zero, there are two options, and the log has the size given.
        match unsafe { call!(driver, cuda.load(&mut handle, image.cast(), 2, options, values)) } {
            Ok(()) => Ok(Loaded { handle, code: ptx.into_bytes_with_nul() }),
            Err(cause) => Err(Error::Load { cause: cause.into(), log: text_in(&log) }),
        }
    }

    fn prepare(
        &self,
        driver: &Driver,
        module: &Loaded,
        name: &str,
        function: Handle,
        dynamic_bytes: c_int,
    ) -> Result<Needs> {
        // Lifting the default of 48 KiB once, to the device's limit, keeps launches from racing.
        let (cuda, which) = (&self.functions, FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES);
        // SAFETY: the function's module is loaded.
        unsafe { call!(driver, cuda.set_attribute(function, which, dynamic_bytes)) }?;
        let text = String::from_utf8_lossy(&module.code);
        Ok(Needs {
            parameter_sizes: self.parameter_sizes(driver, function)?,
            extra_shared_bytes: ptx::extra_shared_bytes(&text, name),
            block: ptx::required_block(&text, name),
        })
    }

    fn refusal(&self, Launch { block, .. }: &Launch) -> Option<String> {
        let fault = limits::check_block_depth(block[2].into()).err()?;
        Some(format!("on NVIDIA, the block {fault}"))
    }
}

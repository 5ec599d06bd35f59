//! Loaded PTX and its kernels.

use std::ffi::{CString, c_int, c_void};
use std::ptr;
use std::sync::Arc;

use super::Context;
use super::driver::{self, Driver, Handle, call, text_in};
use crate::{Argument, Error, Launch, Result, backend};

const LOG_BYTES: usize = 16 << 10;

pub(super) struct Module {
    context: Arc<Context>,
    handle: Handle,
}

impl Module {
    pub fn load(context: Arc<Context>, ptx: &[u8]) -> Result<Self> {
        // The driver would trust the sizes in a binary's header, since it is not told the length.
        let text = std::str::from_utf8(ptx).ok().map(|text| text.trim_end_matches('\0'));
        let ptx = text
            .and_then(|text| CString::new(text).ok())
            .ok_or_else(|| Error::Mismatch("the code is not PTX text".into()))?;
        let (mut handle, mut log) = (Handle::NULL, vec![0u8; LOG_BYTES]);
        let mut options = [driver::JIT_ERROR_LOG_BUFFER, driver::JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(LOG_BYTES)];
        let (image, options, values) = (ptx.as_ptr(), options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the text ends in a zero, there are two options, and the log has the size given.
        let loaded = context.enter(|driver| unsafe {
            call!(driver, cuModuleLoadDataEx(&mut handle, image.cast(), 2, options, values))
        });
        match loaded {
            Ok(()) => Ok(Self { context, handle }),
            Err(cause) => Err(Error::Load { cause: cause.into(), log: text_in(&log) }),
        }
    }

    fn function(&self, driver: &Driver, name: &str) -> Result<Handle> {
        let missing = || Error::NoKernel(name.into());
        let (symbol, mut function) = (CString::new(name).map_err(|_| missing())?, Handle::NULL);
        // SAFETY: the module is loaded, and `function` is writable.
        match unsafe {
            call!(driver, cuModuleGetFunction(&mut function, self.handle, symbol.as_ptr()))
        } {
            Err(Error::Driver { code: driver::NOT_FOUND, .. }) => Err(missing()),
            outcome => outcome.map(|()| function),
        }
    }

    /// The bytes of static arrays that the compiler moved to the launch-sized region.
    fn extra_shared_bytes(&self, driver: &Driver, kernel: &str) -> Result<u32> {
        let (name, mut address, mut size) = (format!("{kernel}_extra_shared_bytes\0"), 0, 0);
        let (name, mut bytes) = (name.as_ptr().cast(), [0; 4]);
        // SAFETY: the name ends in a zero, and each call writes only the locals that it is given.
        unsafe {
            match call!(driver, cuModuleGetGlobal_v2(&mut address, &mut size, self.handle, name)) {
                Err(Error::Driver { code: driver::NOT_FOUND, .. }) => return Ok(0),
                outcome => outcome?,
            }
            call!(driver, cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), address, bytes.len()))?;
        }
        Ok(u32::from_le_bytes(bytes))
    }
}

impl backend::Module for Module {
    fn kernel(self: Arc<Self>, name: &str) -> Result<Box<dyn backend::Kernel>> {
        let kernel = self.context.enter(|driver| {
            let handle = self.function(driver, name)?;
            Ok(Kernel {
                handle,
                parameter_sizes: parameter_sizes(driver, handle)?,
                static_bytes: allow_all_shared_memory(driver, handle, self.context.shared_bytes)?,
                extra_bytes: self.extra_shared_bytes(driver, name)?.into(),
                module: self.clone(),
            })
        })?;
        Ok(Box::new(kernel))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: each kernel holds its module, so none is left.
        _ = self.context.enter(|driver| unsafe { call!(driver, cuModuleUnload(self.handle)) });
    }
}

fn parameter_sizes(driver: &Driver, function: Handle) -> Result<Option<Vec<usize>>> {
    let Some(parameter) = driver.cuFuncGetParamInfo else { return Ok(None) };
    let (mut sizes, mut offset, mut size) = (Vec::new(), 0, 0);
    loop {
        // SAFETY: `offset` and `size` are writable.
        match unsafe { parameter(function, sizes.len(), &mut offset, &mut size) } {
            // The driver tells the count only by refusing the index after the last.
            driver::INVALID_VALUE => return Ok(Some(sizes)),
            status => driver.check("cuFuncGetParamInfo", status)?,
        }
        sizes.push(size);
    }
}

/// Lifts the default limit of 48 KiB, and returns the size of the function's static arrays.
/// Doing so once, to the device's limit, keeps launches from racing to set it.
fn allow_all_shared_memory(driver: &Driver, function: Handle, limit: u64) -> Result<u64> {
    use driver::{FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES as DYNAMIC, FUNCTION_SHARED_SIZE_BYTES};
    let mut fixed = 0;
    // SAFETY: the function's module is loaded, and `fixed` is writable.
    unsafe {
        call!(driver, cuFuncGetAttribute(&mut fixed, FUNCTION_SHARED_SIZE_BYTES, function))?;
        call!(driver, cuFuncSetAttribute(function, DYNAMIC, limit as c_int - fixed))?;
    }
    Ok(fixed as u64)
}

struct Kernel {
    module: Arc<Module>,
    handle: Handle,
    parameter_sizes: Option<Vec<usize>>,
    static_bytes: u64,
    extra_bytes: u64,
}

impl backend::Kernel for Kernel {
    fn parameter_sizes(&self) -> Option<&[usize]> {
        self.parameter_sizes.as_deref()
    }

    unsafe fn launch(&self, launch: &Launch, arguments: &[Argument<'_>]) -> Result<()> {
        let context = &self.module.context;
        let dynamic = self.extra_bytes + u64::from(launch.shared_bytes);
        let (needed, available) = (self.static_bytes + dynamic, context.shared_bytes);
        if needed > available {
            return Err(Error::SharedMemory { needed, available });
        }
        let mut values: Vec<*mut c_void> =
            arguments.iter().map(|argument| (&raw const argument.bits).cast_mut().cast()).collect();
        let values = if values.is_empty() { ptr::null_mut() } else { values.as_mut_ptr() };
        let (function, [gx, gy, gz], [bx, by, bz]) = (self.handle, launch.grid, launch.block);
        let (shared, stream, extra) = (dynamic as u32, Handle::NULL, ptr::null_mut());
        // SAFETY: the caller vouches for the kernel and its arguments, which the driver only reads,
        // and copies before it returns.
        context.enter(|driver| unsafe {
            call!(
                driver,
                cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, values, extra)
            )
        })
    }
}

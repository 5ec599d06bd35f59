//! Loaded code and its kernels. All of this may happen in a capture.

use std::ffi::{CString, c_int, c_void};
use std::ptr;
use std::sync::Arc;

use oven_abi::limits;

use super::Context;
use super::driver::{self, Driver, FUNCTION_SHARED_SIZE_BYTES, Handle, call};
use super::report::Report;
use super::vendor::{Loaded, Needs};
use crate::{Argument, Error, Interrupt, Launch, Result, backend};

pub(super) struct Module {
    context: Arc<Context>,
    loaded: Loaded,
    report: Option<Report>,
}

impl Module {
    pub fn load(context: Arc<Context>, code: &[u8]) -> Result<Self> {
        let loaded = context.enter_beside_captures(|driver| driver.vendor.load(driver, code))?;
        let (vendor, mut module) = (&context.driver.vendor, Self { context, loaded, report: None });
        let Self { context, loaded, report } = &mut module;
        *report = context.enter_beside_captures(|driver| vendor.report(driver, loaded))?;
        Ok(module)
    }

    fn function(&self, driver: &Driver, name: &str) -> Result<Handle> {
        let missing = || Error::NoKernel(name.into());
        let symbol = CString::new(name).ok().filter(|name| !name.is_empty()).ok_or_else(missing)?;
        let (module, mut function) = (self.loaded.handle, Handle::NULL);
        // SAFETY: the module is loaded, and `function` is writable.
        match unsafe { call!(driver, function(&mut function, module, symbol.as_ptr())) } {
            Err(Error::Driver { code: driver::NOT_FOUND, .. }) => Err(missing()),
            outcome => outcome.map(|()| function),
        }
    }
}

impl backend::Module for Module {
    fn kernel(self: Arc<Self>, name: &str) -> Result<Box<dyn backend::Kernel>> {
        let kernel = self.context.enter_beside_captures(|driver| {
            let (handle, mut fixed) = (self.function(driver, name)?, 0);
            // SAFETY: the function's module is loaded, and `fixed` is writable.
            unsafe {
                call!(driver, function_attribute(&mut fixed, FUNCTION_SHARED_SIZE_BYTES, handle))
            }?;
            let dynamic = (self.context.opened.shared_bytes as c_int).saturating_sub(fixed);
            let needs = driver.vendor.prepare(driver, &self.loaded, name, handle, dynamic)?;
            Ok(Kernel { module: self.clone(), handle, static_bytes: fixed as u64, needs })
        })?;
        Ok(Box::new(kernel))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let Self { context, loaded, .. } = self;
        // SAFETY: each kernel holds its module, so none is left.
        _ = context.enter_beside_captures(|driver| unsafe { call!(driver, unload(loaded.handle)) });
    }
}

struct Kernel {
    module: Arc<Module>,
    handle: Handle,
    static_bytes: u64,
    needs: Needs,
}

impl backend::Kernel for Kernel {
    fn parameter_sizes(&self) -> Option<&[usize]> {
        self.needs.parameter_sizes.as_deref()
    }

    unsafe fn launch(
        &self,
        stream: usize,
        launch: &Launch,
        arguments: &[Argument<'_>],
        _: &mut Interrupt<'_>,
    ) -> Result<()> {
        let Module { context, report, .. } = &*self.module;
        limits::check_launch(launch.grid, launch.block, self.needs.block)
            .map_err(Error::Mismatch)?;
        if let Some(refusal) = context.driver.vendor.refusal(launch) {
            return Err(Error::Mismatch(refusal));
        }
        let dynamic = self.needs.extra_shared_bytes + u64::from(launch.shared_bytes);
        let (needed, available) = (self.static_bytes + dynamic, context.opened.shared_bytes);
        if needed > available {
            return Err(Error::SharedMemory { needed, available });
        }
        let mut values: Vec<*mut c_void> =
            arguments.iter().map(|argument| (&raw const argument.bits).cast_mut().cast()).collect();
        let values = if values.is_empty() { ptr::null_mut() } else { values.as_mut_ptr() };
        let (function, [gx, gy, gz], [bx, by, bz]) = (self.handle, launch.grid, launch.block);
        let (shared, stream, extra) = (dynamic as u32, Handle(stream), ptr::null_mut());
        // SAFETY: the caller vouches for the kernel and its arguments, which the driver only reads,
        // and copies before it returns. The report is of the kernel's module.
        context.enter(|driver| unsafe {
            let start = || {
                call!(
                    driver,
                    launch(function, gx, gy, gz, bx, by, bz, shared, stream, values, extra)
                )
            };
            report.as_ref().map_or_else(start, |report| report.watch(driver, stream, start))
        })
    }
}

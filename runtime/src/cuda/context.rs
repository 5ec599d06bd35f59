//! A device and its primary context, which other CUDA libraries in the process share.

use std::ffi::c_int;
use std::sync::Arc;

use super::driver::{self, Driver, Handle, call, text_in};
use super::memory::Memory;
use super::module::Module;
use crate::{Result, backend};

pub(crate) struct Context {
    driver: &'static Driver,
    device: c_int,
    handle: Handle,
    name: String,
    chip: String,
    /// The most shared memory that a block can ask for.
    pub(super) shared_bytes: u64,
}

impl Context {
    pub fn open(index: u32) -> Result<Self> {
        let driver = Driver::get()?;
        let (mut device, mut name, mut handle) = (0, [0u8; 256], Handle::NULL);
        // SAFETY: each pointer is to a local of the size that the call writes.
        unsafe {
            call!(driver, cuInit(0))?;
            call!(driver, cuDeviceGet(&mut device, index.try_into().unwrap_or(c_int::MAX)))?;
            call!(driver, cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, device))?;
        }
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: `value` is writable.
            unsafe { call!(driver, cuDeviceGetAttribute(&mut value, which, device)) }?;
            Ok(value)
        };
        let major = attribute(driver::DEVICE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(driver::DEVICE_COMPUTE_CAPABILITY_MINOR)?;
        let shared_bytes = attribute(driver::DEVICE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as u64;
        // SAFETY: `handle` is writable.
        unsafe { call!(driver, cuDevicePrimaryCtxRetain(&mut handle, device)) }?;
        let (name, chip) = (text_in(&name), format!("sm_{major}{minor}"));
        Ok(Self { driver, device, handle, name, chip, shared_bytes })
    }

    /// Runs `work` with this context current, then gives the thread its own context back.
    pub(super) fn enter<T>(&self, work: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        // SAFETY: the context is retained until `self` is dropped.
        unsafe { call!(self.driver, cuCtxPushCurrent_v2(self.handle)) }?;
        let (outcome, mut popped) = (work(self.driver), Handle::NULL);
        // SAFETY: `popped` is writable.
        let restored = unsafe { call!(self.driver, cuCtxPopCurrent_v2(&mut popped)) };
        outcome.and_then(|value| restored.map(|()| value))
    }
}

impl backend::Device for Context {
    fn name(&self) -> &str {
        &self.name
    }

    fn chip(&self) -> &str {
        &self.chip
    }

    fn allocate(self: Arc<Self>, bytes: usize) -> Result<Box<dyn backend::Memory>> {
        Ok(Box::new(Memory::allocate(self, bytes)?))
    }

    fn load(self: Arc<Self>, code: &[u8]) -> Result<Arc<dyn backend::Module>> {
        Ok(Arc::new(Module::load(self, code)?))
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the call takes no argument.
        self.enter(|driver| unsafe { call!(driver, cuCtxSynchronize()) })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this undoes the retain in `open`, and all that lived in the context is gone.
        unsafe { (self.driver.cuDevicePrimaryCtxRelease_v2)(self.device) };
    }
}

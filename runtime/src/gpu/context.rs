//! An open GPU. Each call makes it current, and then gives the thread its own device back.

use std::ffi::c_int;
use std::sync::Arc;

use super::driver::{Driver, call, text_in};
use super::memory::Memory;
use super::module::Module;
use super::vendor::Opened;
use crate::{Backend, Result, backend};

pub(crate) struct Context {
    pub(super) driver: &'static Driver,
    device: c_int,
    name: String,
    pub(super) opened: Opened,
}

impl Context {
    pub fn open(backend: Backend, index: u32) -> Result<Self> {
        let driver = Driver::get(backend)?;
        let (mut device, mut name) = (0, [0u8; 256]);
        // SAFETY: each pointer is to a local of the size that the call writes.
        unsafe {
            call!(driver, device(&mut device, index.try_into().unwrap_or(c_int::MAX)))?;
            call!(driver, device_name(name.as_mut_ptr().cast(), name.len() as c_int, device))?;
        }
        let opened = driver.vendor.open(driver, device)?;
        Ok(Self { driver, device, name: text_in(&name), opened })
    }

    /// Runs `work` with this device current.
    pub(super) fn enter<T>(&self, work: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        let driver = self.driver;
        let entered = driver.vendor.enter(driver, self.opened.token)?;
        let (outcome, restored) = (work(driver), driver.vendor.leave(driver, entered));
        outcome.and_then(|value| restored.map(|()| value))
    }

    /// As `enter`, for work that is no part of any graph that is being captured.
    pub(super) fn enter_beside_captures<T>(
        &self,
        work: impl FnOnce(&Driver) -> Result<T>,
    ) -> Result<T> {
        self.enter(|driver| driver.beside_captures(|| work(driver)))
    }
}

impl backend::Device for Context {
    fn name(&self) -> &str {
        &self.name
    }

    fn chip(&self) -> &str {
        &self.opened.chip
    }

    fn allocate(self: Arc<Self>, bytes: usize) -> Result<Box<dyn backend::Memory>> {
        Ok(Box::new(Memory::allocate(self, bytes)?))
    }

    fn load(self: Arc<Self>, code: &[u8]) -> Result<Arc<dyn backend::Module>> {
        Ok(Arc::new(Module::load(self, code)?))
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the call takes no argument.
        self.enter(|driver| unsafe { call!(driver, synchronize()) })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.driver.vendor.close(self.device);
    }
}

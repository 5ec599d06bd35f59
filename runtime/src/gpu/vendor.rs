//! What CUDA and HIP do differently.

use std::ffi::c_int;
use std::sync::OnceLock;

use libloading::Library;

use super::driver::{Driver, Handle};
use super::report::Report;
use crate::{Launch, Result};

/// How to load a vendor's driver.
pub(super) struct Api {
    pub library: fn() -> Result<Library>,
    /// Which of the symbols in each row of the common table is this vendor's.
    pub column: usize,
    /// It must be given that library, which must outlive the result.
    pub vendor: unsafe fn(&Library) -> Result<Box<dyn Vendor>>,
    pub driver: OnceLock<Driver>,
}

/// What opening a device tells.
pub(super) struct Opened {
    /// Stands for the device in [`Vendor::enter`].
    pub token: usize,
    pub chip: String,
    /// The most shared memory that a block can ask for.
    pub shared_bytes: u64,
}

/// A module, and the copy of its code that the driver was given.
pub(super) struct Loaded {
    pub handle: Handle,
    pub code: Vec<u8>,
}

/// What a launch must know of its kernel.
#[derive(Default)]
pub(super) struct Needs {
    pub parameter_sizes: Option<Vec<usize>>,
    /// The bytes of static arrays that the compiler moved to the launch-sized region.
    pub extra_shared_bytes: u64,
    /// The only block shape that it takes.
    pub block: Option<[u32; 3]>,
}

pub(super) trait Vendor: Send + Sync {
    fn open(&self, driver: &Driver, device: c_int) -> Result<Opened>;

    /// Undoes one `open`, once all that lived on the device is gone.
    fn close(&self, _device: c_int) {}

    /// Makes an open device current on this thread, and returns what `leave` needs.
    fn enter(&self, driver: &Driver, token: usize) -> Result<usize>;

    /// Gives the thread back what was current before.
    fn leave(&self, driver: &Driver, entered: usize) -> Result<()>;

    /// Loads code on the current device.
    fn load(&self, driver: &Driver, code: &[u8]) -> Result<Loaded>;

    /// Where the module's kernels report their failures, if not to the driver.
    fn report(&'static self, _driver: &Driver, _module: &Loaded) -> Result<Option<Report>> {
        Ok(None)
    }

    /// Readies a function of the module for launches with up to `dynamic_bytes` of shared memory.
    fn prepare(
        &self,
        driver: &Driver,
        module: &Loaded,
        name: &str,
        function: Handle,
        dynamic_bytes: c_int,
    ) -> Result<Needs>;

    /// Why this vendor cannot take a launch that is within the common limits, if it cannot.
    fn refusal(&self, launch: &Launch) -> Option<String>;

    /// Called after each failure, which the runtime reports itself.
    fn forget_error(&self) {}
}

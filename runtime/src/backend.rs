//! What each kind of device provides. `device.rs` checks the caller's arguments first.

use std::sync::Arc;

use crate::{Argument, Error, Interrupt, Launch, Observer, Result};

pub(crate) trait Device: Send + Sync {
    fn name(&self) -> &str;
    fn chip(&self) -> &str;
    fn allocate(self: Arc<Self>, bytes: usize) -> Result<Box<dyn Memory>>;
    fn load(self: Arc<Self>, code: &[u8]) -> Result<Arc<dyn Module>>;
    fn synchronize(&self) -> Result<()>;
}

pub(crate) trait Memory: Send + Sync {
    fn address(&self) -> u64;
    fn write(&self, bytes: &[u8]) -> Result<()>;
    fn read(&self, bytes: &mut [u8]) -> Result<()>;
}

pub(crate) trait Module: Send + Sync {
    fn kernel(self: Arc<Self>, name: &str) -> Result<Box<dyn Kernel>>;
}

pub(crate) trait Kernel: Send + Sync {
    /// The size of each parameter, where the driver can tell.
    fn parameter_sizes(&self) -> Option<&[usize]>;

    /// # Safety
    /// As for [`crate::Kernel::launch`]. The stream is a handle of the kernel's device, or 0.
    unsafe fn launch(
        &self,
        stream: usize,
        launch: &Launch,
        arguments: &[Argument<'_>],
        interrupt: &mut Interrupt<'_>,
    ) -> Result<()>;

    /// # Safety
    /// As for [`crate::Kernel::launch`].
    unsafe fn observe(
        &self,
        _: &Launch,
        _: &[Argument<'_>],
        _: &mut Observer<'_>,
        _: &mut Interrupt<'_>,
    ) -> Result<()> {
        Err(Error::Mismatch("only a launch on the CPU can be observed".into()))
    }
}

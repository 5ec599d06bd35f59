//! Global memory.

use std::sync::Arc;

use super::Context;
use super::driver::call;
use crate::{Result, backend};

pub(super) struct Memory {
    context: Arc<Context>,
    address: u64,
}

impl Memory {
    pub fn allocate(context: Arc<Context>, bytes: usize) -> Result<Self> {
        // The driver refuses to allocate nothing.
        let (mut address, bytes) = (0, bytes.max(1));
        // SAFETY: `address` is writable.
        context.enter(|driver| unsafe { call!(driver, cuMemAlloc_v2(&mut address, bytes)) })?;
        Ok(Self { context, address })
    }
}

impl backend::Memory for Memory {
    fn address(&self) -> u64 {
        self.address
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        // SAFETY: the driver reads only `bytes`, and has done so when it returns.
        self.context.enter(|driver| unsafe {
            call!(driver, cuMemcpyHtoD_v2(self.address, bytes.as_ptr().cast(), bytes.len()))
        })
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the driver writes only `bytes`, and has done so when it returns.
        self.context.enter(|driver| unsafe {
            call!(driver, cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), self.address, bytes.len()))
        })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the allocation is ours, and is freed once.
        _ = self.context.enter(|driver| unsafe { call!(driver, cuMemFree_v2(self.address)) });
    }
}

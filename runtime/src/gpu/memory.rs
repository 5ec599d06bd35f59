//! Global memory.

use std::sync::Arc;

use super::Context;
use super::driver::{Handle, call};
use crate::{Result, backend};

pub(super) struct Memory {
    context: Arc<Context>,
    address: u64,
}

impl Memory {
    pub fn allocate(context: Arc<Context>, bytes: usize) -> Result<Self> {
        // CUDA refuses to allocate nothing, and HIP gives no address for it.
        let (mut address, bytes) = (0, bytes.max(1));
        // SAFETY: `address` is writable.
        context.enter_beside_captures(|driver| unsafe {
            call!(driver, allocate(&mut address, bytes))
        })?;
        Ok(Self { context, address })
    }
}

/// A copy by itself waits only for the default stream and the blocking ones.
impl backend::Memory for Memory {
    fn address(&self) -> u64 {
        self.address
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        // SAFETY: the driver reads only `bytes`, and has done so when it returns.
        self.context.enter(|driver| unsafe {
            call!(driver, synchronize())?;
            call!(driver, write(self.address, bytes.as_ptr().cast(), bytes.len()))?;
            // The bytes may only have been staged, and a non-blocking stream could overtake them.
            call!(driver, stream_synchronize(Handle::NULL))
        })
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the driver writes only `bytes`, and has done so when it returns.
        self.context.enter(|driver| unsafe {
            call!(driver, synchronize())?;
            call!(driver, read(bytes.as_mut_ptr().cast(), self.address, bytes.len()))
        })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let Self { context, address } = self;
        // SAFETY: the allocation is ours, and is freed once.
        _ = context.enter_beside_captures(|driver| unsafe { call!(driver, free(*address)) });
    }
}

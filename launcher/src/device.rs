//! Devices, which C names by kind and index.

use oven_abi::table;
use oven_runtime::{Backend, Device};

use crate::cache::Cache;
use crate::status::{Result, Status, report};

/// `oven_device`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub struct DeviceId {
    pub kind: u32,
    index: u32,
}

impl DeviceId {
    pub fn open(self) -> Result<&'static Device> {
        static OPEN: Cache<DeviceId, Device> = Cache::new();
        let backend = match self.kind {
            table::CPU => Backend::Cpu,
            table::CUDA => Backend::Cuda,
            table::HIP => Backend::Hip,
            other => {
                let message = format!("{other} is not OVEN_CPU, OVEN_CUDA or OVEN_HIP");
                return Err(Status::Argument.because(message));
            }
        };
        let open = || Device::open(backend, self.index);
        OPEN.get(self, || open().map_err(|error| Status::NoDevice.because(error)))
    }
}

#[unsafe(no_mangle)]
extern "C" fn oven_wait(device: DeviceId) -> Status {
    report(|| Ok(device.open()?.synchronize()?))
}

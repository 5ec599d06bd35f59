//! GPUs. HIP mirrors most of the CUDA driver API, so only what differs is a [`Vendor`]'s.

mod context;
mod cuda;
mod driver;
mod elf;
mod hip;
mod hip_library;
mod memory;
mod module;
mod ptx;
mod report;
mod stream;
mod vendor;

pub(crate) use context::Context;
pub(crate) use driver::Driver;
pub(crate) use stream::{Event, Stream};
use vendor::Vendor;

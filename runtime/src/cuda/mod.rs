//! NVIDIA GPUs, through the CUDA driver API.

mod context;
mod driver;
mod memory;
mod module;

pub(crate) use context::Context;

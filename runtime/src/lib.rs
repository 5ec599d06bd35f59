//! Loads compiled kernels and launches them. It links neither LLVM nor a GPU driver: the driver is
//! opened at run time, so one build serves machines with and without one.
//!
//! ```no_run
//! use oven_runtime::{Backend, Device, Launch};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let device = Device::open(Backend::Cuda, 0)?;
//! let kernel = device.load(&std::fs::read("fill.ptx")?)?.kernel("fill")?;
//! let out = device.allocate(256 * 4)?;
//! // SAFETY: `fill` takes a pointer and an f32, and writes one f32 for each thread.
//! unsafe { kernel.launch(&Launch::new([1, 1, 1], [256, 1, 1]), &[(&out).into(), 1f32.into()])? };
//! let bytes = out.read()?;
//! # Ok(())
//! # }
//! ```

mod backend;
mod cpu;
mod device;
mod error;
mod float_mode;
mod gpu;
mod launch;
mod memrefs;
mod observer;
mod parameters;
mod stream;

pub use cpu::level::{CPU_LEVELS, cpu_level};
pub use cpu::loader::HostLibrary;
pub use device::{Backend, Buffer, Device, Kernel, Module};
pub use error::{Error, Result};
pub use float_mode::DefaultFloatMode;
pub use launch::{Argument, INTERRUPT_INTERVAL, Interrupt, Launch};
pub use observer::{Observer, Probe};
pub use oven_abi::View;
pub use oven_abi::layout::{Element, Layout};
pub use stream::{Event, Stream};

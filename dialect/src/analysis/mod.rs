//! Facts about a module that the builder, the passes and the driver share. Nothing here edits IR.

mod convergence;
mod grid_usage;
mod kernel_code;
mod lockstep;
mod pointer_flow;
mod pointers;
mod references;
mod roles;
mod shared_array;
mod uniformity;
mod waits;

pub use convergence::*;
pub use grid_usage::*;
pub use kernel_code::*;
pub use lockstep::*;
pub use pointers::*;
pub use references::*;
pub use roles::*;
pub use shared_array::*;
pub use uniformity::*;
pub use waits::*;

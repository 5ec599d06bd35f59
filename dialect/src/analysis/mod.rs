//! Facts about a module that passes and the driver share. Nothing here edits IR.

mod attendance;
mod divergence;
mod grid_usage;
mod kernel_code;
mod lockstep;
mod pointer_flow;
mod pointers;
mod references;
mod roles;
mod shared_layout;
mod waits;

pub(crate) use attendance::absences;
pub(crate) use divergence::{Divergence, Spread, conditions, influenced};
pub use grid_usage::GridUsage;
pub(crate) use kernel_code::{KernelCode, barrier_scope};
pub(crate) use lockstep::{SkippedBarrier, Visit, skipped_barrier};
pub use pointers::{
    accessed_element, has_narrow_offsets, is_only_read, is_written, needed_alignment,
};
pub(crate) use pointers::{atomic_on, escape_of_local, is_alignment_test, is_loop};
pub use references::References;
pub use roles::kernels;
pub(crate) use roles::{Roles, is_launch};
pub use shared_layout::{SharedArray, SharedLayout};
pub(crate) use waits::{Poll, Waits};

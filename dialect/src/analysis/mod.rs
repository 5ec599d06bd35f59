//! Facts about a module that passes and the driver share. Nothing here edits IR.

mod attendance;
mod divergence;
mod grid_usage;
mod pointers;
mod references;
mod roles;
mod shared_layout;
mod unanimity;
mod waits;

pub(crate) use attendance::absences;
pub(crate) use divergence::{Divergence, Spread, conditions, influenced};
pub use grid_usage::GridUsage;
pub use pointers::{accessed_element, has_narrow_offsets, is_only_read, needed_alignment};
pub(crate) use pointers::{atomic_on, escape_of_local, is_alignment_test, is_loop};
pub use references::References;
pub use roles::kernels;
pub(crate) use roles::{Roles, is_launch};
pub use shared_layout::{SharedArray, SharedLayout};
pub(crate) use unanimity::is_unanimous;
pub(crate) use waits::{Poll, Waits};

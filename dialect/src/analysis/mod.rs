//! Facts about a module that passes and the driver share. Nothing here edits IR.

mod pointers;
mod references;
mod roles;
mod shared_layout;

pub(crate) use pointers::escape_of_local;
pub use pointers::{accessed_element, is_only_read};
pub use references::References;
pub use roles::kernels;
pub(crate) use roles::{Roles, is_launch};
pub use shared_layout::{SharedArray, SharedLayout};

//! Safe handles to MLIR's IR, and the means to build and rewrite it.
//!
//! Handles are `Copy`, compare by identity, and borrow the [`Context`] or the [`Ir`] that owns the
//! object. Misuse, such as an index out of range, panics; a pass reports that as an error.

mod attribute;
mod block;
mod builder;
mod context;
mod location;
mod memref;
mod module;
mod op;
mod types;
mod value;
mod vector;

pub use attribute::Attribute;
pub use block::{Block, Region};
pub use builder::{Builder, OpBuilder};
pub(crate) use context::Registry;
pub use context::{Context, ContextRef};
pub use location::Location;
pub use memref::{MemRefType, if_static};
pub use module::{Ir, Module};
pub use op::Op;
pub use types::{FloatFormat, Type};
pub use value::Value;

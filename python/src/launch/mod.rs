//! From a Python call to a running kernel. It reaches the compiler only through Python objects, so
//! the GPU bundle can carry it without LLVM.

pub(crate) mod arrays;
pub(crate) mod call;
pub(crate) mod description;
pub(crate) mod dispatch;
pub(crate) mod dlpack;
pub(crate) mod errors;
mod geometry;
mod guards;
pub(crate) mod host;
mod layouts;
pub(crate) mod regions;
mod scalars;
mod shape;
mod signature;
pub(crate) mod tracing;
pub(crate) mod trial;
pub(crate) mod variants;
pub(crate) mod versions;

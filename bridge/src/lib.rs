//! Defines MLIR dialects, types and passes from Rust, and reads and edits their IR.
//!
//! - [`ir`] holds safe handles to IR, and the means to build and rewrite it.
//! - [`define`] declares dialects, ops, types and passes.
//! - [`backend`] takes the result on to LLVM and its linker.
//! - [`export_plugin!`] and [`opt_main`] offer those to `mlir-opt` and to a tool like it.

#[macro_use]
mod handle;

pub mod backend;
pub mod define;
mod diagnostic;
mod ffi;
pub mod ir;
mod tool;

pub use diagnostic::{Diagnostic, Failed, Report, Severity, SourcePosition};
#[doc(hidden)]
pub use tool::plugin;
pub use tool::{Extension, opt_main};

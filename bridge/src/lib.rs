//! Defines MLIR dialects, types and passes from Rust, and reads and edits their IR.
//!
//! - [`ir`] holds safe handles to IR, and the means to build and rewrite it.
//! - [`define`] declares dialects, ops, types and passes.
//! - [`translate_to_llvm`] takes the result on to LLVM.
//! - [`export_plugin!`] offers those to `mlir-opt`. [`opt_main`] and [`lsp_main`] make tools of them.

#[macro_use]
mod handle;

pub mod define;
mod diagnostic;
mod extension;
mod extent;
mod ffi;
pub mod ir;
#[doc(hidden)]
pub mod plugin;
mod tokens;
mod tool;
mod translate;

pub use diagnostic::{Diagnostic, Failed};
pub use extension::Extension;
pub use extent::{MAX_HINTED_COPIES, MAX_SOURCE_BYTES};
pub use oven_report::{Report, Severity, SourcePosition};
pub use tool::{lsp_main, opt_main};
pub use translate::translate_to_llvm;

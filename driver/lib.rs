//! Compiles GPU kernels to PTX and to AMD code objects, with no vendor SDK.
//!
//! ```
//! use oven::{Emit, Options, Source};
//!
//! let source = Source::mlir("fill.mlir", r#"
//!     func.func @fill(%out: !llvm.ptr, %value: f32) {
//!       %i = oven.thread_id x : i32
//!       oven.store %value, %out, %i : (f32, !llvm.ptr, i32)
//!       return
//!     }"#);
//! let compiled = oven::compile(&source, &Options::new(Emit::Ptx).target("sm_90".parse()?))?;
//! assert_eq!(compiled.kernels[0].symbol, "fill");
//! assert!(String::from_utf8(compiled.bytes)?.contains(".entry fill"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod codegen;
mod compile;
mod diagnostics;
mod kernel;
mod options;
mod source;

pub use codegen::LlvmModule;
pub use compile::{Compiled, compile};
pub use diagnostics::{Diagnostics, Error};
pub use kernel::Kernel;
pub use options::{Emit, Options, Target};
pub use oven_bridge::{Report, Severity, SourcePosition};
pub use oven_dialect::Chip;
pub use source::Source;

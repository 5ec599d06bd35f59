//! Compiles GPU kernels to PTX, to AMD code objects and for the CPU, with no vendor SDK.
//!
//! A [`Source`] is Python, MLIR, or a program from the [`builder`].
//!
//! ```
//! use oven::{Emit, Options, Source};
//!
//! let source = Source::python("fill.py", "
//! import oven.language as ol
//!
//! def fill(out: ol.ptr, value: float):
//!     out[ol.get_tid_x()] = value
//! ");
//! let compiled = oven::compile(&source, &Options::new(Emit::Ptx).target("sm_90".parse()?))?;
//! assert_eq!(compiled.kernels[0].symbol, "fill");
//! assert!(String::from_utf8(compiled.bytes)?.contains(".entry fill"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the programs call some of it"))]

mod cache;
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
mod codegen;
mod compile;
mod contexts;
mod diagnostics;
mod emit;
mod indirect;
mod kernel;
#[cfg(feature = "cli")]
mod library;
mod options;
#[cfg(feature = "cli")]
mod program;
mod signature;
mod source;
mod specialise;
mod target;
mod whole_files;
mod workspace;

pub use oven_abi::layout::{Element, Layout};
pub use oven_abi::over::Cover;
pub use oven_bridge::{Report, Severity, SourcePosition};
pub use oven_dialect::builder;
pub use oven_frontend::{
    ArgumentType, ArrayArgument, Define, ElementType, language_names, snapshot,
};
pub use oven_lowering::target::Chip;

pub use cache::Cache;
pub use codegen::LlvmModule;
pub use compile::{Compiled, compile, compile_to_llvm, instrument, kernels};
pub use diagnostics::{Diagnostics, Error};
pub use emit::Emit;
pub use kernel::{Kernel, Parameter};
pub use options::Options;
pub use source::{Source, outline};
pub use target::{InstructionSet, Target};

/// The manual's Rust, as doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/builder.md")]
#[doc = include_str!("../docs/command.md")]
#[doc = include_str!("../docs/runtime.md")]
struct Manual;

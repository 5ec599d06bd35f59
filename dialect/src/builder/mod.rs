//! Builds kernels from Rust, with typed values, mutable variables and structured control flow.
//!
//! A [`Builder`] records one function. Its methods check their operands at once, so misuse is an
//! [`Error`], and nothing is converted unasked: only a Rust literal takes the other operand's type.
//! The operations mean what they do in the kernel language. A [`Program`] of finished functions is
//! plain data, which can be compiled for any chip, any number of times, on any thread.
//!
//! ```
//! use oven_dialect::builder::{Builder, DType, Dimension, Program, Type};
//!
//! let k = Builder::kernel("scale");
//! let data = k.parameter("data", Type::pointer(DType::F32))?;
//! let n = k.parameter("n", DType::I32)?;
//! let i = k.thread_id(Dimension::X);
//! k.if_then(k.less(i, n)?, || k.store(k.mul(k.load(data, i)?, 2.0)?, data, i))?;
//!
//! let mut program = Program::new();
//! program.add(k.finish(&[])?)?;
//! # Ok::<(), oven_dialect::builder::Error>(())
//! ```

mod arithmetic;
mod atomics;
mod bits;
mod calls;
mod collectives;
mod control;
mod convert;
mod copies;
mod dependences;
mod emit;
mod error;
mod exponents;
mod gathers;
mod math;
mod memory;
mod needs;
mod number;
mod output;
mod positions;
mod program;
mod prune;
mod random;
mod recorder;
mod scopes;
mod sharing;
mod statement;
mod structure;
mod tile_reductions;
mod tile_shapes;
mod tiles;
mod types;
mod value;
mod vectors;
mod view_accesses;
mod view_type;
mod views;
mod windows;

pub use oven_abi::DType;

pub use crate::Space;
pub use crate::ops::kinds::{Coordinate, Dimension, Order, Reduction, Route, Scope, Update};
pub use arithmetic::{BinaryOp, Comparison};
pub use control::{Else, Label, Range};
pub use dependences::Dependences;
pub use error::{Error, Result};
pub use gathers::Places;
pub use math::Math;
pub use number::Number;
pub use oven_bridge::MAX_HINTED_COPIES;
pub use program::{Function, Program};
pub use recorder::{Builder, Place};
pub use tile_reductions::Along;
pub use tile_shapes::NO_AXIS;
pub use tiles::Product;
pub use types::{AddressSpace, Shape, Type, dtype_of};
pub use value::{Operand, Value, Variable};
pub use view_type::{Axis, ViewType};
pub use views::Subscript;
pub use windows::Window;

//! MLIR's own ops as Rust types, generated from MLIR's definitions, so that a typo does not compile.
//!
//! `arith::AddI` is a type, for `build`, `op.is`, `op.cast` and `value.defined_by`. As a value it is
//! the op's name, to match on or to choose at run time. [`Stock`] has shorter ways to build the
//! usual ops.

use oven_bridge::ir::{Attribute, Block, Builder, ContextRef, Op, Region, Type, Value};
use oven_bridge::typed_op;

include!(concat!(env!("OUT_DIR"), "/dialects.rs"));

mod shorthand;

pub use shorthand::{Stock, constant_integer, hint_unrolling, indexed_vector};

/// One of an op's groups of operands or results. Without an attribute that gives their sizes, the
/// `variable` ones are equally long.
fn group<'a>(
    op: Op<'a>,
    all: Vec<Value<'a>>,
    attribute: &str,
    variable: &[bool],
    index: usize,
) -> Vec<Value<'a>> {
    let sizes = op.attribute(attribute).and_then(Attribute::as_i32_array).unwrap_or_else(|| {
        let count = variable.iter().filter(|&&it| it).count();
        let each = (all.len() + count - variable.len()) / count;
        variable.iter().map(|&it| if it { each as i32 } else { 1 }).collect()
    });
    let start = sizes[..index].iter().sum::<i32>();
    all[start as usize..][..sizes[index] as usize].to_vec()
}

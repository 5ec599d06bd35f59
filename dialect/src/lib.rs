//! The `oven` dialect: its ops and types, its analyses, and the passes that lower it.

pub mod analysis;
mod array_type;
pub mod attributes;
pub mod builder;
mod chip;
mod function;
pub mod ops;
pub mod passes;
mod print_format;
mod processor;
mod scalar;
pub mod stock;
mod symbols;

use oven_bridge::Extension;
use oven_bridge::define::DialectDefinition;

pub use array_type::{ArrayType, Space, element_bytes};
pub use chip::{Chip, Vendor};
pub use function::Function;
pub use processor::{Processor, Simd};
pub use scalar::approximate::allow_approximations;

/// The dialect.
pub static DIALECT: DialectDefinition = DialectDefinition {
    name: "oven",
    doc: include_str!("overview.md"),
    dependencies: &["arith", "cf", "func", "gpu", "llvm", "math", "memref", "scf", "ub", "vector"],
    constants: "arith",
    ops: &[
        ops::ACCESS_OPS,
        ops::ARRAY_OPS,
        ops::ATOMIC_OPS,
        ops::THREAD_OPS,
        ops::COLLECTIVE_OPS,
        ops::COPY_OPS,
        ops::TILE_OPS,
        ops::MATH_OPS,
        ops::OUTPUT_OPS,
        ops::PROBE_OPS,
    ],
    types: &[&array_type::ARRAY],
    attributes: attributes::ALL,
};

/// The dialect and its passes, for a context, a tool or a plugin.
pub static EXTENSION: Extension = Extension { dialects: &[&DIALECT], passes: passes::ALL };

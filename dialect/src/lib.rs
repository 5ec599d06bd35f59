//! The `oven` dialect: its ops and types, its analyses and its builder.

pub mod analysis;
mod array_type;
pub mod attributes;
pub mod builder;
pub mod fast_math;
mod function;
mod memref_type;
pub mod ops;
pub mod print_format;
pub mod symbols;

use oven_bridge::define::DialectDefinition;

pub use array_type::{ArrayType, Space, element_bytes};
pub use function::Function;
pub use memref_type::{array_like, is_workgroup, memref_type, scalars_of};

/// The dialect.
pub static DIALECT: DialectDefinition = DialectDefinition {
    name: "oven",
    doc: include_str!("overview.md"),
    dependencies: &[
        "arith", "cf", "complex", "func", "gpu", "llvm", "math", "memref", "scf", "ub", "vector",
    ],
    constants: "arith",
    ops: &[
        ops::ACCESS_OPS,
        ops::ARRAY_OPS,
        ops::VIEW_OPS,
        ops::ATOMIC_OPS,
        ops::THREAD_OPS,
        ops::COLLECTIVE_OPS,
        ops::COPY_OPS,
        ops::TILE_OPS,
        ops::TILE_INDEX_OPS,
        ops::MATH_OPS,
        ops::OUTPUT_OPS,
        ops::PROBE_OPS,
    ],
    types: &[&array_type::ARRAY],
    attributes: attributes::ALL,
};

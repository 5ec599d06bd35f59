//! The `series` dialect, as a plugin for `mlir-opt`. `docs/dialects.md` walks through it.

mod lower;
mod ops;
mod patterns;

use oven_bridge::Extension;
use oven_bridge::define::DialectDefinition;

static DIALECT: DialectDefinition = DialectDefinition {
    name: "series",
    doc: "Sums of integer terms.",
    dependencies: &["arith", "scf"],
    constants: "arith",
    ops: &[ops::OPS],
    types: &[],
    attributes: &[],
};

static EXTENSION: Extension =
    Extension { dialects: &[&DIALECT], passes: &[&lower::PASS], wrappers: &[] };

oven_bridge::export_plugin!("series", EXTENSION);

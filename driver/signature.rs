//! Leaves each kernel's [`signature`] note in the code, for the runtime to check arguments against.

use oven_abi::signature::{self, Parameter};
use oven_bridge::ir::{Attribute, Ir};
use oven_dialect::builder::Type;

use crate::Kernel;

/// LLVM puts this into an object's `.comment` section.
const IDENT: &str = "llvm.ident";

pub(crate) fn attach(ir: &Ir, kernels: &[Kernel]) {
    let describe = |parameter: &crate::Parameter| match (parameter.ty?, &parameter.layout) {
        (_, Some(layout)) => Some(Parameter::memref(layout.clone())),
        (Type::Scalar(dtype), _) => Some(Parameter::of_size(dtype.bytes())),
        (ty, _) => Some(Parameter::pointer(ty.dtype(), parameter.has_narrow_offsets)),
    };
    let note = |kernel: &Kernel| {
        let parameters: Option<Vec<_>> = kernel.parameters.iter().map(describe).collect();
        Some(signature::write(&kernel.symbol, &parameters?))
    };
    let notes: Vec<_> = kernels.iter().filter_map(note).collect();
    if !notes.is_empty() {
        ir.root().set_attribute(IDENT, ir.context().string(&notes.join(" ")));
    }
}

/// PTX has no such section.
pub(crate) fn as_ptx_comment(ir: &Ir) -> String {
    let notes = ir.root().attribute(IDENT).and_then(Attribute::as_str).unwrap_or_default();
    notes.lines().map(|line| format!("// {line}\n")).collect()
}

//! Leaves in the code a note of each kernel's parameters, by which `oven-runtime` judges a launch's
//! arguments. `runtime/src/signature.rs` has its form.

use oven_bridge::ir::{Attribute, Ir};
use oven_dialect::builder::Type;

use crate::{Kernel, Parameter};

/// LLVM puts this into an object's `.comment` section.
const IDENT: &str = "llvm.ident";

pub(crate) fn attach(ir: &Ir, kernels: &[Kernel]) {
    let word = |parameter: &Parameter| {
        let bytes = u64::from(parameter.ty?.dtype().bits().div_ceil(8));
        Some(match parameter.ty? {
            Type::Scalar(_) => bytes.to_string(),
            _ if parameter.has_narrow_offsets => format!("8:{}", bytes << 31),
            _ => "8".into(),
        })
    };
    let note = |kernel: &Kernel| {
        let words =
            [Some(kernel.symbol.clone())].into_iter().chain(kernel.parameters.iter().map(word));
        Some(format!("oven.kernel {};", words.collect::<Option<Vec<_>>>()?.join(" ")))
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

//! The types that mean less once everything runs in order, in one memory.

use oven_bridge::ir::{Attribute, Ir, Type};

/// Gives each value and each symbol of the host code its [`simple`] type.
pub(super) fn simplify(ir: &Ir) {
    for op in super::ops(ir) {
        for value in op.defined_values() {
            value.set_type(simple(value.ty()));
        }
        for name in ["function_type", "type"] {
            if let Some(ty) = op.attribute(name).and_then(Attribute::as_type) {
                op.set_attribute(name, simple(ty).into());
            }
        }
    }
}

/// A token or a group becomes an `index` that nothing reads, an `!async.value` what it holds, and a
/// memref of a GPU's global memory a plain one.
fn simple(ty: Type<'_>) -> Type<'_> {
    let context = ty.context();
    if let Some((inputs, results)) = ty.signature() {
        let [inputs, results] =
            [inputs, results].map(|types| Vec::from_iter(types.into_iter().map(simple)));
        return context.function_type(&inputs, &results);
    }
    // MLIR's C API has nothing for these types but their text.
    let text = ty.to_string();
    if let Some(held) = text.strip_prefix("!async.value<").and_then(|it| it.strip_suffix('>')) {
        return simple(context.parse_type(held));
    }
    let global = [", #gpu.address_space<global>>", ", 1>"];
    match global.into_iter().find_map(|ending| text.strip_suffix(ending)) {
        Some(start) if ty.is_memref() => context.parse_type(&format!("{start}>")),
        _ if matches!(&*text, "!async.token" | "!async.group" | "!gpu.async.token") => {
            context.index_type()
        }
        _ => ty,
    }
}

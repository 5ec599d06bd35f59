//! What lowering refuses for every chip, although it verifies.

use oven_bridge::ir::{Ir, Op, Type, Value};
use oven_bridge::{Diagnostic, Failed};
use oven_dialect::analysis::{References, atomic_on, escape_of_local, is_launch};
use oven_dialect::ops::{Local, needs_device};
use oven_dialect::{ArrayType, DIALECT, Function};

use super::device_modules;

pub(crate) fn check_symbol_names(ir: &Ir) -> Result<(), Failed> {
    let mut members = device_modules(ir).into_iter().chain([ir.root()]).flat_map(Op::children);
    match members.find(|op| op.attribute("sym_name").is_some() && op.symbol_name().is_none()) {
        Some(op) => Err(op.location().error("a symbol's name must be UTF-8")),
        None => Ok(()),
    }
}

/// Checks a module whose device code has been outlined.
pub(crate) fn check(ir: &Ir) -> Result<(), Failed> {
    check_placement(ir)?;
    device_modules(ir).into_iter().try_for_each(check_device_code)
}

/// Later passes look for oven ops only where this allows them.
fn check_placement(ir: &Ir) -> Result<(), Failed> {
    let devices = device_modules(ir);
    for op in ir.root().descendants().into_iter().filter(|op| op.dialect() == DIALECT.name) {
        let scope = Function::around(op).and_then(|function| function.parent());
        if scope == Some(ir.root()) && needs_device(op) {
            return Err(op.error("is for device code, but the host reaches it"));
        }
        if !scope.is_some_and(|scope| scope == ir.root() || devices.contains(&scope)) {
            return Err(op.error("can be lowered only in a function of the outermost module"));
        }
    }
    Ok(())
}

fn check_device_code(module: Op<'_>) -> Result<(), Failed> {
    let references = References::of(module);
    if let Some(call) = references.recursive_use(&module.children()) {
        return Err(call.location().error("device code cannot be recursive"));
    }
    for kernel in Function::kernels_in(module) {
        for (position, ty) in kernel.argument_types().into_iter().enumerate() {
            if ArrayType::of(ty).is_some() || matches!(ty.address_space(), Some(2 | 3 | 5..)) {
                let message = format!("a launch cannot pass parameter {position}, of type {ty}");
                return Err(kernel.location().error(message));
            }
        }
    }
    for op in module.descendants() {
        if is_launch(op) {
            return Err(op.location().error("device code cannot launch a kernel"));
        }
        if let Some(ty) = op.defined_values().into_iter().map(Value::ty).find(|&ty| !has_type(ty)) {
            return Err(op.location().error(format!("device code cannot use the type {ty}")));
        }
    }
    for local in module.descendants().into_iter().filter_map(Op::cast::<Local>) {
        if let Some(escape) = escape_of_local(local) {
            let message = "a local array cannot outlive its function or its loop iteration";
            let diagnostic = Diagnostic::new(local.location(), message);
            return Err(diagnostic.note(escape.location(), "it may be carried on here").error());
        }
        if let Some(atomic) = atomic_on(local.array(), &references) {
            let message = "an atomic access needs global or shared memory";
            let diagnostic = Diagnostic::new(atomic.location(), message);
            return Err(diagnostic.note(local.location(), "it may reach this local array").error());
        }
    }
    Ok(())
}

/// Whether GPUs have the type. LLVM's back ends abort on the others.
fn has_type(ty: Type<'_>) -> bool {
    let scalar = ty.scalar();
    !ty.is_scalable()
        && (scalar.float_format().is_some() || !scalar.is_float())
        && scalar.integer_bits().is_none_or(|bits| (1..=128).contains(&bits))
        && scalar.address_space().is_none_or(|space| matches!(space, 0 | 1 | 3..=8))
}

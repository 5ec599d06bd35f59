//! Changes where a kernel finds its arguments, for a framework that keeps them all on the device.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::Function;
use oven_dialect::attributes::ELEMENT;
use oven_dialect::builder::dtype_of;
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::ops::{Advance, BlockId, GridSize, Load};
use oven_lowering::device_modules;
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, cf};

use crate::Options;
use crate::kernel::{outlined, source_parameters};

/// See [`Options::loaded`].
pub(crate) fn load_scalars(ir: &Ir, options: &Options) -> Result<(), Failed> {
    // Host code would launch the kernels as they were.
    for module in device_modules(ir).into_iter().filter(|_| !options.loaded.is_empty()) {
        let beside = module.parent().into_iter().flat_map(Op::children);
        beside.filter(|&op| Function::of(op).is_some()).for_each(|op| ir.erase(op));
    }
    for kernel in outlined(ir) {
        for (name, range) in &options.loaded {
            let suits = |value: Value<'_>| {
                dtype_of(value.ty(), false).is_some_and(|it| range.is_none() || !it.is_float())
            };
            let kind = if range.is_some() { "integer" } else { "scalar" };
            let (b, position, value) = parameter(kernel, name, kind, suits)?;
            let (ty, mut types) = (value.ty(), kernel.argument_types());
            let stored = if range.is_some() { ir.context().integer_type(64) } else { ty };
            types[position] = ir.context().pointer_type(0);
            kernel.set_signature(&types, &[]);
            kernel.edit_argument_attributes(|at, attributes| {
                attributes.extend((at == position).then(|| (ELEMENT.name, stored.into())));
            });
            value.set_type(types[position]);
            redirect(value, || {
                let number = Load::build(b, value, vec![b.i32(0)], stored).value();
                let Some(range) = range else { return number };
                let is_within = b.andi(
                    b.cmpi(CmpIPredicate::Sge, number, b.i64(*range.start())),
                    b.cmpi(CmpIPredicate::Sle, number, b.i64(*range.end())),
                );
                let message = format!("the number for `{name}` does not fit that parameter");
                cf::Assert::build(b, is_within, &message);
                b.resize(number, ty)
            });
        }
    }
    Ok(())
}

/// See [`Options::batched`]. It follows the proofs of bounds, which are about one launch of the batch.
pub(crate) fn stack_launches(ir: &Ir, options: &Options) -> Result<(), Failed> {
    let Some((depth, strides)) = &options.batch else { return Ok(()) };
    let (word, depth) = (ir.context().integer_type(32), depth.cast_signed());
    let is_along_z = |op: &Op<'_>| {
        op.cast().map(BlockId::dimension).or(op.cast().map(GridSize::dimension))
            == Some(Dimension::Z)
    };
    for op in device_modules(ir).into_iter().flat_map(Op::descendants).filter(is_along_z) {
        let b = Builder::before(op);
        let own = match op.is::<BlockId>() {
            true => b.remui(BlockId::build(b, Dimension::Z, word).value(), b.i32(depth)),
            false => b.i32(depth),
        };
        ir.replace(op, vec![own]);
    }
    for kernel in outlined(ir) {
        for (name, bytes) in strides {
            let is_pointer = |value: Value<'_>| value.ty().address_space().is_some();
            let (b, _, pointer) = parameter(kernel, name, "pointer", is_pointer)?;
            redirect(pointer, || {
                let launch = b.divui(BlockId::build(b, Dimension::Z, word).value(), b.i32(depth));
                let stride = b.i64(bytes.cast_signed());
                let offset = b.muli(b.resize(launch, stride.ty()), stride);
                let byte = ir.context().integer_type(8);
                Advance::build(b, pointer, offset, byte, pointer.ty()).pointer()
            });
        }
    }
    Ok(())
}

/// A builder at the kernel's start, and the position and the value of its parameter of this name.
fn parameter<'a>(
    kernel: Function<'a>,
    name: &str,
    kind: &str,
    suits: impl Fn(Value<'a>) -> bool,
) -> Result<(Builder<'a>, usize, Value<'a>), Failed> {
    let found = kernel.body().and_then(|entry| {
        let at =
            source_parameters(kernel).into_iter().find(|&at| kernel.parameter_name(at) == name)?;
        Some((Builder::at_start(entry, kernel.location()), at, entry.arguments()[at]))
    });
    found.filter(|&(.., value)| suits(value)).ok_or_else(|| {
        kernel.location().error(format!("the kernel has no {kind} parameter '{name}'"))
    })
}

/// Gives the value's users another one, which may be made from it.
fn redirect<'a>(value: Value<'a>, make: impl FnOnce() -> Value<'a>) {
    let (uses, replacement) = (value.uses(), make());
    uses.into_iter().for_each(|(user, position)| user.set_operand(position, replacement));
}

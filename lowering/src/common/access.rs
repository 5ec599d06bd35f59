use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op, Type, Value};
use oven_dialect::ops::{
    Address, Advance, Fence, Load, Slice, Store, VLoad, VStore, aligned_as, atomic_element,
};
use oven_dialect::{ArrayType, DIALECT, Function};
use oven_stock::{Stock, gpu};

use super::limits::without_limit;
use super::storage::{from_stored, offset_as, stored_type, to_stored};
use super::{arrays, atomics, device_modules, shared};
use crate::target::{CHIP, CPU, HOST, Processor, Target};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-lower-memory",
    summary: "Give each array its storage, and turn accesses and fences into llvm ops",
    options: &[CHIP, CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, processor) = (pass.ir(), Processor::of(pass)?);
    // An access needs its array's type, so all are read before the first array becomes a pointer.
    let ops = ir.root().descendants().into_iter().filter(|op| op.dialect() == DIALECT.name);
    let accesses: Vec<_> = ops.map(|op| (op, accessed_array(op))).collect();
    for module in device_modules(ir) {
        shared::place(ir, module, processor)?;
        arrays::place(ir, module, processor.target())?;
    }
    replace_array_types(ir.root());
    accesses.into_iter().try_for_each(|(op, array)| lower(ir, op, array, processor.target()))
}

fn accessed_array(op: Op<'_>) -> Option<ArrayType<'_>> {
    op.operands().into_iter().find_map(|operand| ArrayType::of(operand.ty()))
}

fn replace_array_types(root: Op<'_>) {
    let lowered = |ty| ArrayType::of(ty).map_or(ty, |array| array.pointer_type());
    for op in root.descendants() {
        for value in op.defined_values() {
            value.set_type(lowered(value.ty()));
        }
        if let Some(function) = Function::of(op) {
            let [inputs, results] = [function.argument_types(), function.result_types()]
                .map(|types| types.into_iter().map(lowered).collect::<Vec<_>>());
            function.set_signature(&inputs, &results);
        }
    }
}

fn lower<'a>(
    ir: &'a Ir,
    op: Op<'a>,
    array: Option<ArrayType<'a>>,
    target: &dyn Target,
) -> Result<(), Failed> {
    // The ops that made arrays are gone.
    if op.block().is_none() {
        return Ok(());
    }
    let b = Builder::before(op);
    let address = |base, indices: &[Value<'a>], element| match &array {
        Some(array) => index_array(b, base, array, indices),
        None => advance(b, base, stored_type(element), indices[0]),
    };
    let is_on_device = || op.ancestors().any(|outer| outer.is::<gpu::Module>());
    let runs_on = || if is_on_device() { target } else { HOST };
    let promised = |ty| target.alignment(aligned_as(op, ty));
    let load =
        |pointer, ty| from_stored(b, b.llvm_load(pointer, stored_type(ty), promised(ty)), ty);
    let store = |value, pointer| b.llvm_store(to_stored(b, value), pointer, promised(value.ty()));
    let result = if let Some(element) = atomic_element(op) {
        atomics::lower(op, address(op.operand(0), &[op.operand(1)], element), runs_on())
    } else if op.is::<Fence>() {
        atomics::device_fence(b, runs_on());
        None
    } else if let Some(op) = op.cast::<Load>() {
        let ty = op.value().ty();
        Some(load(address(op.base(), &op.indices(), ty), ty))
    } else if let Some(op) = op.cast::<Store>() {
        store(op.value(), address(op.base(), &op.indices(), op.value().ty().scalar()));
        None
    } else if let Some(op) = op.cast::<VLoad>() {
        without_limit(*op, op.limit())?;
        let ty = op.value().ty();
        Some(load(address(op.base(), &[op.offset()], ty.scalar()), ty))
    } else if let Some(op) = op.cast::<VStore>() {
        without_limit(*op, op.limit())?;
        store(op.value(), address(op.base(), &[op.offset()], op.value().ty().scalar()));
        None
    } else if let Some(op) = op.cast::<Advance>() {
        Some(address(op.base(), &[op.offset()], op.element()))
    } else if let Some((op, array)) = op.cast::<Slice>().zip(array.as_ref()) {
        Some(index_array(b, op.array(), array, &op.indices()))
    } else if let Some(op) = op.cast::<Address>() {
        Some(op.array())
    } else {
        return Ok(());
    };
    ir.replace(op, result);
    Ok(())
}

fn advance<'a>(
    b: Builder<'a>,
    pointer: Value<'a>,
    stride: Type<'a>,
    count: Value<'a>,
) -> Value<'a> {
    let is_narrow = count.ty().integer_bits().is_some_and(|bits| bits <= 32);
    b.element_pointer(pointer, stride, offset_as(b, count, if is_narrow { 32 } else { 64 }))
}

fn index_array<'a>(
    b: Builder<'a>,
    base: Value<'a>,
    array: &ArrayType<'a>,
    indices: &[Value<'a>],
) -> Value<'a> {
    let element = stored_type(array.element);
    indices.iter().enumerate().fold(base, |pointer, (dimension, &index)| {
        let stride = match array.slice(dimension + 1).element_count() {
            1 => element,
            count => element.llvm_array(count as u32),
        };
        advance(b, pointer, stride, index)
    })
}

//! Storage for shared memory.

use std::collections::HashMap;

use oven_bridge::ir::{Builder, Ir, Op};
use oven_bridge::{Diagnostic, Failed};
use oven_dialect::analysis::{References, SharedArray};
use oven_dialect::ops::{Smem, array_type};
use oven_dialect::{Function, Space};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, cf};

use super::globals::{GLOBAL_ADDRESS_SPACE, Global, Globals};
use super::shared_layout::SharedLayout;
use super::storage::stored_type;
use crate::target::{Portable, Processor, Target};

/// Replaces each `oven.smem` of a `gpu.module` by a pointer.
pub(crate) fn place<'a>(ir: &'a Ir, module: Op<'a>, processor: Processor) -> Result<(), Failed> {
    let references = References::of(module);
    let mut globals = Globals::new(module);
    let (mut offsets, limit) = (HashMap::new(), processor.target().memory().static_shared);
    for function in Function::all_in(module).filter(|function| function.is_public()) {
        let layout = SharedLayout::of(function, &references, processor)?;
        if !layout.moved.is_empty() {
            offsets.extend(launch_region_offsets(function, &references, &layout, limit)?);
            record_extra_bytes(&mut globals, function, layout.extra_bytes, limit)?;
            require_extra_bytes(function, layout.extra_bytes, processor.target());
        }
    }

    let byte = ir.context().integer_type(8);
    let mut storage = HashMap::new();
    for op in module.descendants().into_iter().filter_map(Op::cast::<Smem>) {
        let (b, offset) = (Builder::before(*op), offsets.get(&*op));
        let array = SharedArray::of(op).filter(|_| offset.is_none());
        let global = storage.entry(array).or_insert_with_key(|array| match array {
            Some(array) => static_array(&mut globals, op, &array.label),
            // `gpu.dynamic_shared_memory` would become a static array of one byte.
            None => globals.add("__oven_launch_region", byte.llvm_array(0), shared(), "external"),
        });
        let start = global.address(b);
        let moved = offset.map(|&offset| b.element_pointer(start, byte, b.i32(offset as i32)));
        ir.replace(*op, [moved.unwrap_or(start)]);
    }
    Ok(())
}

fn shared() -> u32 {
    Space::Shared.address_space()
}

fn static_array<'a>(globals: &mut Globals<'a>, op: Smem<'a>, label: &str) -> Global<'a> {
    let array = array_type(op.memory());
    // LLVM may round a merged load up to the alignment, and a sanitizer would report that.
    let count = SharedLayout::padded_bytes(op.memory()) / (array.bytes() / array.element_count());
    let ty = stored_type(array.element).llvm_array(count as u32);
    globals.add(&Portable.symbol(&format!("__oven_shared_{label}")), ty, shared(), "internal")
}

/// The offset of each of a kernel's ops whose memory lies in the launch-sized region.
fn launch_region_offsets<'a>(
    kernel: Function<'a>,
    references: &References<'a>,
    layout: &SharedLayout<'a>,
    limit: u64,
) -> Result<Vec<(Op<'a>, u64)>, Failed> {
    let mut offsets = Vec::new();
    for op in references.executed_by(*kernel).filter_map(Op::cast::<Smem>) {
        let offset = match SharedArray::of(op) {
            Some(array) => layout.moved.iter().find(|moved| moved.0 == array).map(|moved| moved.1),
            None => Some(layout.extra_bytes),
        };
        if offset.is_some() && !(Function::around(*op) == Some(kernel) && kernel.is_marked_kernel())
        {
            return Err(op.error(format!(
                "must be in a kernel, or in a helper that only kernels call, \
                 when the static arrays exceed {limit} bytes"
            )));
        }
        offsets.extend(offset.map(|offset| (*op, offset)));
    }
    Ok(offsets)
}

fn record_extra_bytes<'a>(
    globals: &mut Globals<'a>,
    kernel: Function<'a>,
    bytes: u64,
    limit: u64,
) -> Result<(), Failed> {
    let (context, name) = (kernel.context(), format!("{}_extra_shared_bytes", kernel.symbol()));
    let record = globals.add(&name, context.integer_type(32), GLOBAL_ADDRESS_SPACE, "external");
    if record.op.symbol_name() != Some(&name) {
        let message =
            format!("the kernel needs the name '{name}' for the size of its shared arrays");
        return Err(kernel.location().error(message));
    }
    record.initialise(context.integer(32, bytes as i64));
    let message = format!(
        "the static shared arrays exceed {limit} bytes, so a launch must add {bytes} bytes of dynamic \
         shared memory; the constant '{name}' records that"
    );
    Diagnostic::new(kernel.location(), message).warning();
    Ok(())
}

/// A loader that knows nothing of the constant gets a failed assertion, before any stray access.
fn require_extra_bytes(kernel: Function<'_>, bytes: u64, target: &dyn Target) -> Option<()> {
    let b = Builder::at_start(kernel.body()?, kernel.location());
    let is_enough = b.cmpi(CmpIPredicate::Uge, target.launch_shared_bytes(b)?, b.i32(bytes as i32));
    let message = format!("the launch must add {bytes} bytes of dynamic shared memory");
    cf::Assert::build(b, is_enough, &message);
    Some(())
}

//! Storage for local arrays and constant tables.

use std::collections::HashMap;

use oven_bridge::Failed;
use oven_bridge::ir::{Attribute, Builder, Ir, Op, Type, Value};

use super::globals::{ALIGNMENT, GLOBAL_ADDRESS_SPACE, Global, Globals};
use super::storage::stored_type;
use crate::analysis::References;
use crate::ops::{Local, Table, array_type};
use crate::stock::Stock;
use crate::{Chip, Function, Processor};

const AMD_PRIVATE_ADDRESS_SPACE: u32 = 5;

/// Replaces each `oven.local` and `oven.table` of a `gpu.module` by a pointer.
pub(super) fn place<'a>(ir: &'a Ir, module: Op<'a>, processor: Processor) -> Result<(), Failed> {
    if let Some(chip) = processor.chip() {
        check_private_memory(module, chip)?;
    }
    let private = |chip: Chip| if chip.is_amd() { AMD_PRIVATE_ADDRESS_SPACE } else { 0 };
    let (address_space, mut tables) =
        (processor.chip().map(private).or(processor.is_cpu().then_some(0)), Tables::new(module));
    for op in module.descendants() {
        let b = Builder::before(op);
        if let Some(local) = op.cast::<Local>() {
            ir.replace(op, [zeroed_storage(local, address_space)?]);
        } else if let Some(table) = op.cast::<Table>() {
            ir.replace(op, [tables.address(b, table)]);
        }
    }
    Ok(())
}

/// Counts every array that a kernel reaches, as inlining may put them all in one frame.
fn check_private_memory(module: Op<'_>, chip: Chip) -> Result<(), Failed> {
    let references = References::of(module);
    for function in Function::all_in(module).filter(|function| function.is_public()) {
        let (mut total, limit) = (0, chip.private_bytes());
        for local in references.executed_by(*function).filter_map(Op::cast::<Local>) {
            total += array_type(local.array()).bytes();
            if total > limit {
                return Err(local.location().error(format!(
                    "this array brings a thread's private memory to {total} bytes; {chip} has {limit}"
                )));
            }
        }
    }
    Ok(())
}

fn zeroed_storage<'a>(local: Local<'a>, address_space: Option<u32>) -> Result<Value<'a>, Failed> {
    let entry = Function::around(*local).and_then(|function| function.body());
    let entry = entry.ok_or_else(|| local.error("must be in a function"))?;
    let array = array_type(local.array());
    // Only an allocation in the entry block is static, and so can live in registers.
    let at_entry = Builder::at_start(entry, local.location());
    let (element, count) = (stored_type(array.element), array.element_count());
    let pointer = match address_space {
        Some(space) => alloca(at_entry, element.llvm_array(count as u32), space),
        None => portable_alloca(at_entry, element, count),
    };
    Builder::before(*local).fill_with_zeros(pointer, array.bytes());
    Ok(pointer)
}

pub(super) fn alloca<'a>(b: Builder<'a>, ty: Type<'a>, address_space: u32) -> Value<'a> {
    let context = b.context();
    let storage = b
        .op("llvm.alloca")
        .attribute("elem_type", ty)
        .attribute("alignment", context.integer(64, ALIGNMENT))
        .operands([b.i32(1)])
        .value(context.pointer_type(address_space));
    b.cast("llvm.addrspacecast", storage, context.pointer_type(0))
}

/// The vendors number the private address space differently, and only `memref` can leave that open.
fn portable_alloca<'a>(b: Builder<'a>, element: Type<'a>, count: u64) -> Value<'a> {
    let context = b.context();
    let memref = |space| context.parse_type(&format!("memref<{count}x{element}{space}>"));
    let storage = b
        .op("memref.alloca")
        .attribute("alignment", context.integer(64, ALIGNMENT))
        .attribute("operandSegmentSizes", context.i32_array(&[0, 0]))
        .value(memref(", #gpu.address_space<private>"));
    let generic = b.cast("memref.memory_space_cast", storage, memref(""));
    let index = b.cast("memref.extract_aligned_pointer_as_index", generic, context.index_type());
    let address = b.cast("arith.index_cast", index, context.integer_type(64));
    b.cast("llvm.inttoptr", address, context.pointer_type(0))
}

/// The constant tables and texts of a module, each stored once.
pub(super) struct Tables<'a> {
    globals: Globals<'a>,
    stored: HashMap<Attribute<'a>, Global<'a>>,
}

impl<'a> Tables<'a> {
    pub(super) fn new(module: Op<'a>) -> Self {
        Self { globals: Globals::new(module), stored: HashMap::new() }
    }

    pub(super) fn address(&mut self, b: Builder<'a>, table: Table<'a>) -> Value<'a> {
        let global = self
            .stored
            .entry(table.values())
            .or_insert_with(|| table_storage(&mut self.globals, table));
        b.cast("llvm.addrspacecast", global.address(b), b.context().pointer_type(0))
    }

    /// A string as C has it.
    pub(super) fn text(&mut self, b: Builder<'a>, text: &str) -> Value<'a> {
        let (context, bytes) = (b.context(), b.context().string(&format!("{text}\0")));
        let global = self.stored.entry(bytes).or_insert_with(|| {
            let ty = context.integer_type(8).llvm_array(text.len() as u32 + 1);
            let global = self.globals.add("__oven_text", ty, GLOBAL_ADDRESS_SPACE, "internal");
            global.initialise(bytes);
            global
        });
        b.cast("llvm.addrspacecast", global.address(b), context.pointer_type(0))
    }
}

fn table_storage<'a>(globals: &mut Globals<'a>, table: Table<'a>) -> Global<'a> {
    let array = array_type(table.array());
    let element = stored_type(array.element);
    let ty = element.llvm_array(array.element_count() as u32);
    let global = globals.add("__oven_table", ty, GLOBAL_ADDRESS_SPACE, "internal");
    global.initialise(table.values().to_array_initialiser(element));
    global
}

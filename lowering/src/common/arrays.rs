//! Storage for local arrays and constant tables.

use std::collections::HashMap;

use oven_bridge::Failed;
use oven_bridge::ir::{Attribute, Builder, Ir, Op, Type, Value};
use oven_dialect::Function;
use oven_dialect::analysis::References;
use oven_dialect::ops::{Local, Table, array_type};
use oven_stock::{Stock, llvm};

use super::globals::{ALIGNMENT, GLOBAL_ADDRESS_SPACE, Global, Globals};
use super::storage::stored_type;
use crate::target::Target;

/// Replaces each `oven.local` and `oven.table` of a `gpu.module` by a pointer.
pub(crate) fn place<'a>(ir: &'a Ir, module: Op<'a>, target: &dyn Target) -> Result<(), Failed> {
    check_private_memory(module, target)?;
    let mut tables = Tables::new(module);
    for op in module.descendants() {
        let b = Builder::before(op);
        if let Some(local) = op.cast::<Local>() {
            ir.replace(op, [zeroed_storage(local, target)?]);
        } else if let Some(table) = op.cast::<Table>() {
            ir.replace(op, [tables.address(b, table)]);
        }
    }
    Ok(())
}

/// Counts every array that a kernel reaches, as inlining may put them all in one frame.
fn check_private_memory(module: Op<'_>, target: &dyn Target) -> Result<(), Failed> {
    let references = References::of(module);
    for function in Function::all_in(module).filter(|function| function.is_public()) {
        let (mut total, limit) = (0, target.memory().private);
        for local in references.executed_by(*function).filter_map(Op::cast::<Local>) {
            total += array_type(local.array()).bytes();
            if total > limit {
                return Err(local.location().error(format!(
                    "this array brings a thread's private memory to {total} bytes; {target} has {limit}"
                )));
            }
        }
    }
    Ok(())
}

fn zeroed_storage<'a>(local: Local<'a>, target: &dyn Target) -> Result<Value<'a>, Failed> {
    let entry = Function::around(*local).and_then(|function| function.body());
    let entry = entry.ok_or_else(|| local.error("must be in a function"))?;
    let array = array_type(local.array());
    // Only an allocation in the entry block is static, and so can live in registers.
    let at_entry = Builder::at_start(entry, local.location());
    let pointer =
        target.allocate_private(at_entry, stored_type(array.element), array.element_count());
    Builder::before(*local).fill_with_zeros(pointer, array.bytes());
    Ok(pointer)
}

pub(crate) fn alloca<'a>(b: Builder<'a>, ty: Type<'a>, address_space: u32) -> Value<'a> {
    let storage = llvm::Alloca::build(b, b.i32(1), ty, b.context().pointer_type(address_space));
    b.cast(
        llvm::AddrSpaceCast,
        storage.with_alignment(ALIGNMENT).result(),
        b.context().pointer_type(0),
    )
}

/// The constant tables and texts of a module, each stored once.
pub(crate) struct Tables<'a> {
    globals: Globals<'a>,
    stored: HashMap<Attribute<'a>, Global<'a>>,
}

impl<'a> Tables<'a> {
    pub(crate) fn new(module: Op<'a>) -> Self {
        Self { globals: Globals::new(module), stored: HashMap::new() }
    }

    pub(crate) fn address(&mut self, b: Builder<'a>, table: Table<'a>) -> Value<'a> {
        let global = self
            .stored
            .entry(table.values())
            .or_insert_with(|| table_storage(&mut self.globals, table));
        b.cast(llvm::AddrSpaceCast, global.address(b), b.context().pointer_type(0))
    }

    /// A string as C has it.
    pub(crate) fn text(&mut self, b: Builder<'a>, text: &str) -> Value<'a> {
        let (context, bytes) = (b.context(), b.context().string(&format!("{text}\0")));
        let global = self.stored.entry(bytes).or_insert_with(|| {
            let ty = context.integer_type(8).llvm_array(text.len() as u32 + 1);
            let global = self.globals.add("__oven_text", ty, GLOBAL_ADDRESS_SPACE, "internal");
            global.initialise(bytes);
            global
        });
        b.cast(llvm::AddrSpaceCast, global.address(b), context.pointer_type(0))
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

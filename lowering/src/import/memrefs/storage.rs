//! The ops that set memory aside.

use std::collections::HashMap;

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, MemRefType, Op, Value};
use oven_dialect::analysis::References;
use oven_dialect::ops::{Local, Smem, Table};
use oven_dialect::{ArrayType, Space, array_like, is_workgroup, scalars_of};
use oven_stock::{Stock, gpu, llvm, memref};

use crate::common::globals::{GLOBAL_ADDRESS_SPACE, Global, Globals};
use crate::common::storage::stored_type;

pub(super) struct Storage<'a> {
    declared: HashMap<&'a str, memref::Global<'a>>,
    globals: Globals<'a>,
    variables: HashMap<&'a str, Global<'a>>,
    shared_arrays: usize,
}

/// An array with room for the memref's elements, if their number is fixed.
fn array_for<'a>(ty: &MemRefType<'a>) -> Option<ArrayType<'a>> {
    array_like(ty).or_else(|| {
        let ((element, count), mut last) =
            (scalars_of(ty.element), ty.offset.filter(|&it| it >= 0)?);
        for (size, stride) in ty.sizes.iter().zip(&ty.strides) {
            let stride = stride.filter(|&stride| stride >= 0)?;
            last = last.saturating_add(((*size)? - 1).max(0).saturating_mul(stride));
        }
        let space = if is_workgroup(ty) { Space::Shared } else { Space::Private };
        Some(ArrayType {
            shape: vec![last.saturating_add(1).saturating_mul(count as i64)],
            element,
            space,
        })
    })
}

impl<'a> Storage<'a> {
    pub(super) fn of(module: Op<'a>) -> Self {
        let named = |op: Op<'a>| op.symbol_name().zip(op.cast());
        let declared = module.children().into_iter().filter_map(named).collect();
        Self {
            declared,
            globals: Globals::new(module),
            variables: HashMap::new(),
            shared_arrays: 0,
        }
    }

    /// The array or the pointer that such an op gives.
    pub(super) fn allocate(
        &mut self,
        op: Op<'a>,
        ty: &MemRefType<'a>,
    ) -> Result<Option<Value<'a>>, Failed> {
        let b = Builder::before(op);
        if op.is::<gpu::DynamicSharedMemory>() {
            let region = b.context().pointer_type(Space::Shared.address_space());
            return Ok(Some(Smem::build(b, None, region).memory()));
        }
        if !matches!(op.name(), memref::Alloc | memref::Alloca | memref::GetGlobal) {
            return Ok(None);
        }
        let array = array_for(ty).ok_or_else(|| op.error("needs a fixed size in device code"))?;
        let name = op.cast().and_then(memref::GetGlobal::name);
        if array.space == Space::Shared {
            self.shared_arrays += 1;
            // No symbol or Python name has a space.
            let label =
                name.map_or(format!("workgroup {}", self.shared_arrays), |it| format!("@{it}"));
            return Ok(Some(Smem::build(b, Some(label), array.to_type(op.location())?).memory()));
        }
        Ok(Some(match name.and_then(|name| self.declared.get(name)) {
            Some(&global) => self.global(b, global, array)?,
            None => Local::build(b, array.to_type(op.location())?).array(),
        }))
    }

    fn global(
        &mut self,
        b: Builder<'a>,
        global: memref::Global<'a>,
        array: ArrayType<'a>,
    ) -> Result<Value<'a>, Failed> {
        let initial = global.initial_value().ok_or_else(|| global.error("needs a definition"))?;
        let (element, count) = (stored_type(array.element), array.element_count());
        let values =
            initial.flattened().filter(|it| it.ty() == Some(array.element.vector(count as usize)));
        if values.is_none() && !initial.is_unit() {
            return Err(global.error("needs dense scalars in device code"));
        }
        if let Some(values) = values.filter(|_| global.constant()) {
            let ty = ArrayType { space: Space::Constant, ..array }.to_type(b.location())?;
            return Ok(Table::build(b, values, ty).array());
        }
        let variable =
            self.variables.entry(global.symbol_name().unwrap_or_default()).or_insert_with(|| {
                let ty = element.llvm_array(count as u32);
                let variable =
                    self.globals.add("__oven_variable", ty, GLOBAL_ADDRESS_SPACE, "internal");
                values.inspect(|values| {
                    _ = variable.op.with_value(values.to_array_initialiser(element))
                });
                variable
            });
        Ok(b.cast(llvm::AddrSpaceCast, variable.address(b), b.context().pointer_type(0)))
    }

    pub(super) fn erase_unused_globals(&self, ir: &'a Ir, module: Op<'a>) {
        let used = References::of(module).referenced();
        self.declared
            .values()
            .filter(|it| !used.contains(it))
            .for_each(|global| ir.erase(**global));
    }
}

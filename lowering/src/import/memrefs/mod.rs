//! Turns each memref of device code into a pointer or an array, with sizes and strides beside it.

mod accesses;
mod atomics;
mod kernels;
mod oven_ops;
mod storage;
mod view;
mod views;

use std::collections::HashMap;

use oven_bridge::Failed;
use oven_bridge::define::{Action, OptionDefinition, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::{DIALECT, Function, memref_type};
use oven_stock::{builtin, memref};

use super::decompose::decompose;
use crate::common::device_modules;
use crate::target::{CHIP, CPU, Processor};
use storage::Storage;
use view::View;

const CHECK_INDICES: OptionDefinition = OptionDefinition {
    name: "check-indices",
    help: "If true, assert that each index is within its dimension",
};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-import-memrefs",
    summary: "Turn the memrefs of device code into pointers and arrays, and a kernel's into their fields",
    options: &[CHIP, CPU, CHECK_INDICES],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn has_memref(values: Vec<Value<'_>>) -> bool {
    values.into_iter().any(|value| value.ty().is_memref())
}

/// Without a chip, the stock conversions take the memrefs that no oven op uses.
fn needs_import(module: Op<'_>, processor: Processor) -> bool {
    module.descendants().into_iter().any(|op| match processor {
        Processor::AnyGpu => op.dialect() == DIALECT.name && has_memref(op.operands()),
        _ => has_memref(op.defined_values()) || op.is::<memref::Global>(),
    })
}

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (processor, checks) = (Processor::of(pass)?, pass.option(CHECK_INDICES)?.unwrap_or(false));
    pass.run_nested("expand-only-views,expand-only-affine", |ir| {
        let is_derived_view = |op: Op<'_>| {
            matches!(op.name(), memref::SubView | memref::CollapseShape | memref::ExpandShape)
        };
        let modules = device_modules(ir).into_iter().filter(|&it| needs_import(it, processor));
        modules.filter(|module| module.descendants().into_iter().any(is_derived_view)).collect()
    })?;

    let ir = pass.ir();
    for module in device_modules(ir).into_iter().filter(|&it| needs_import(it, processor)) {
        for function in Function::all_in(module) {
            kernels::prepare(ir, function);
        }
        module.descendants().into_iter().for_each(|op| accesses::expand_copy(ir, op));
        decompose(ir, module, &|ty| Some(View::field_types(&memref_type(ty)?)));
        let (views, replacements, replaced) = Default::default();
        let storage = Storage::of(module);
        Importer { ir, processor, checks, storage, views, replacements, replaced }
            .import(module)?;
        kernels::pass_fields(ir, module);
    }
    Ok(())
}

struct Importer<'a> {
    ir: &'a Ir,
    processor: Processor,
    checks: bool,
    storage: Storage<'a>,
    views: HashMap<Value<'a>, View<'a>>,
    /// These wait until the end, since a view may hold a value of an op that is visited later.
    replacements: HashMap<Value<'a>, Value<'a>>,
    replaced: Vec<Op<'a>>,
}

impl<'a> Importer<'a> {
    fn import(mut self, module: Op<'a>) -> Result<(), Failed> {
        let is_known = |value: Value<'a>| memref_type(value.ty()).is_some();
        for op in module.descendants() {
            if !op.operands().into_iter().chain(op.results()).any(is_known) {
                continue;
            }
            if let Some(results) = self.lower(op)? {
                self.replacements.extend(op.results().into_iter().zip(results));
                self.replaced.push(op);
                continue;
            }
            let results = op.results().into_iter().filter(|&result| is_known(result));
            let results: Vec<_> = results.collect();
            results.iter().try_for_each(|&result| self.view(result).map(drop))?;
            if results.is_empty() {
                self.leave(op)?;
            }
        }
        for (&old, mut new) in &self.replacements {
            while let Some(next) = self.replacements.get(new) {
                new = next;
            }
            old.replace_uses(*new);
        }
        // With branches, a use may stand before its definition.
        while !self.replaced.is_empty() {
            let count = self.replaced.len();
            self.replaced.reverse();
            self.replaced.retain(|&op| {
                let is_used = op.results().into_iter().any(Value::is_used);
                (!is_used).then(|| self.ir.erase(op)).is_none()
            });
            if self.replaced.len() == count {
                return Err(self.replaced[0].error("gives a memref that cannot be lowered"));
            }
        }
        self.storage.erase_unused_globals(self.ir, module);
        Ok(())
    }

    /// The new results of an op that uses a memref and gives none.
    fn lower(&mut self, op: Op<'a>) -> Result<Option<Vec<Value<'a>>>, Failed> {
        let Some(position) = op.operands().iter().position(|it| memref_type(it.ty()).is_some())
        else {
            return Ok(None);
        };
        let (b, view) = (Builder::before(op), self.view(op.operand(position))?);
        Ok(match op.name() {
            _ if op.dialect() == DIALECT.name => Some(self.oven_op(op)?),
            builtin::UnrealizedConversionCast => {
                let types: Vec<_> = op.results().into_iter().map(Value::ty).collect();
                (types == View::field_types(&view.ty)).then(|| view.fields(b))
            }
            memref::AtomicRMW | memref::GenericAtomicRMW => self.atomic(op, &view),
            _ => self.access(op, &view),
        })
    }

    /// Gives an op that only the stock conversions know the descriptors of its memrefs.
    fn leave(&mut self, op: Op<'a>) -> Result<(), Failed> {
        if matches!(self.processor, Processor::Cpu(_)) {
            return Err(op.error("cannot be lowered for the CPU"));
        }
        for (position, operand) in op.operands().into_iter().enumerate() {
            if memref_type(operand.ty()).is_some() {
                let descriptor = self.view(operand)?.descriptor(Builder::before(op), operand.ty());
                op.set_operand(position, descriptor);
            }
        }
        Ok(())
    }
}

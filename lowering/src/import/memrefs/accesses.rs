//! The stock ops that read or write a memref, or ask about it.

use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::attributes::MEMREF;
use oven_dialect::ops::{Load, Store};
use oven_dialect::{Function, memref_type, scalars_of};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, cf, complex, constant_integer, llvm, memref};

use super::Importer;
use super::view::{View, index};
use crate::instrument::marks;

/// Replaces a `memref.copy` by loops.
pub(super) fn expand_copy<'a>(ir: &'a Ir, op: Op<'a>) {
    fn copy_from<'a>(b: Builder<'a>, op: memref::Copy<'a>, indices: &[Value<'a>]) {
        let Some(ty) = op.source().ty().as_memref() else { return };
        if indices.len() == ty.sizes.len() {
            let element = memref::Load::build(b, op.source(), indices.to_vec(), ty.element);
            memref::Store::build(b, element.result(), op.target(), indices.to_vec());
            return;
        }
        let dimension = index(b, indices.len() as i64);
        let size = memref::Dim::build(b, op.source(), dimension, dimension.ty()).result();
        b.for_loop([index(b, 0), size, index(b, 1)], &[], |b, at, _| {
            copy_from(b, op, &[indices, &[at]].concat());
            Vec::new()
        });
    }
    let is_known =
        |copy: &memref::Copy<'a>| copy.operands().iter().all(|it| memref_type(it.ty()).is_some());
    if let Some(copy) = op.cast().filter(is_known) {
        copy_from(Builder::before(op), copy, &[]);
        ir.erase(op);
    }
}

impl<'a> Importer<'a> {
    pub(super) fn access(&self, op: Op<'a>, view: &View<'a>) -> Option<Vec<Value<'a>>> {
        let (b, operands) = (Builder::before(op), op.operands());
        Some(match op.name() {
            memref::Load => vec![self.load(b, view, &operands[1..])],
            memref::Store => {
                self.store(b, operands[0], view, &operands[2..]);
                Vec::new()
            }
            memref::Dim => vec![dimension(b, view, operands[1])],
            memref::Rank => vec![index(b, view.sizes().len() as i64)],
            memref::ExtractAlignedPointerAsIndex => {
                let address = b.cast(llvm::PtrToInt, view.pointer(b), b.context().integer_type(64));
                vec![b.cast(arith::IndexCast, address, op.result(0).ty())]
            }
            memref::Dealloc | memref::Prefetch => Vec::new(),
            _ => return None,
        })
    }

    /// Asserts that the indices are inside, if the pass is to.
    pub(super) fn check(&self, b: Builder<'a>, view: &View<'a>, indices: &[Value<'a>]) {
        // An array's indices have their own checks, and so has the one offset into a whole allocation.
        if !self.checks || view.array().is_some() {
            return;
        }
        let name = parameter_name(view).map_or("its memref".into(), |name| format!("`{name}`"));
        for (dimension, (&index, &size)) in indices.iter().zip(view.sizes()).enumerate() {
            // As in MLIR's lowering, that is the size of the launch's shared memory.
            if view.ty.sizes[dimension].is_none() && constant_integer(size) == Some(0) {
                continue;
            }
            let is_inside = b.cmpi(CmpIPredicate::Ult, b.resize(index, size.ty()), size);
            cf::Assert::build(b, is_inside, &format!("dimension {dimension} of {name}"))
                .set_attribute(marks::INDEX, b.context().unit());
        }
    }

    /// The memory and the indices of each scalar of an element.
    fn scalars(
        &self,
        b: Builder<'a>,
        view: &View<'a>,
        indices: &[Value<'a>],
    ) -> Vec<(Value<'a>, Vec<Value<'a>>)> {
        self.check(b, view, indices);
        if let Some(array) = view.array() {
            return vec![(array, indices.to_vec())];
        }
        let ([pointer, first], element) = (view.locate(b, indices), view.ty.element);
        let offset = |nth| if nth == 0 { first } else { b.addi(first, b.integer(first.ty(), nth)) };
        let count = element.lanes().unwrap_or(scalars_of(element).1);
        (0..count as i64).map(|nth| (pointer, vec![offset(nth)])).collect()
    }

    pub(super) fn load(&self, b: Builder<'a>, view: &View<'a>, indices: &[Value<'a>]) -> Value<'a> {
        let (ty, scalars) = (view.ty.element, self.scalars(b, view, indices).into_iter());
        let load = |(base, indices)| Load::build(b, base, indices, scalars_of(ty).0).value();
        let parts: Vec<_> = scalars.map(load).collect();
        match (ty.complex_part(), ty.lanes()) {
            (Some(_), _) => complex::Create::build(b, parts[0], parts[1], ty).result(),
            (_, Some(_)) => b.vector_of(&parts),
            _ => parts[0],
        }
    }

    pub(super) fn store(
        &self,
        b: Builder<'a>,
        x: Value<'a>,
        view: &View<'a>,
        indices: &[Value<'a>],
    ) {
        let halves = |part| [complex::Re, complex::Im].map(|name| b.cast(name, x, part)).to_vec();
        let parts = x.ty().complex_part().map_or_else(|| b.lanes_of(x), halves);
        for (part, (base, indices)) in parts.into_iter().zip(self.scalars(b, view, indices)) {
            Store::build(b, part, base, indices);
        }
    }
}

/// The name of the kernel's parameter, if the view has that one's memory and type.
fn parameter_name(view: &View<'_>) -> Option<String> {
    let (block, position) = view.base.as_argument()?;
    let kernel = Function::of(block.parent()?).filter(|it| it.body() == Some(block))?;
    let ty = kernel.argument_attribute(position, MEMREF.name)?.as_type()?.as_memref()?;
    (ty == view.ty).then(|| kernel.parameter_name(position))
}

fn dimension<'a>(b: Builder<'a>, view: &View<'a>, which: Value<'a>) -> Value<'a> {
    let fixed = constant_integer(which).and_then(|at| view.sizes().get(usize::try_from(at).ok()?));
    fixed.copied().unwrap_or_else(|| {
        let pick = |other, (at, &size)| {
            b.select(b.cmpi(CmpIPredicate::Eq, which, index(b, at)), size, other)
        };
        (0..).zip(view.sizes()).fold(index(b, 0), pick)
    })
}

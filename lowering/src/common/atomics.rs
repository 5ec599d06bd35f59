//! Atomic accesses and fences. Each access is relaxed, and fences around it give its order, because
//! NVPTX drops the order of an `atomicrmw`.

use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::Space;
use oven_dialect::ops::kinds::Update;
use oven_dialect::ops::{AtomicCas, AtomicLoad, AtomicUpdate, atomic_order, scalar_bytes};
use oven_stock::arith::CmpIPredicate;
use oven_stock::llvm::AtomicOrdering::Monotonic;
use oven_stock::llvm::{AtomicBinOp, AtomicOrdering};
use oven_stock::{Stock, arith, llvm};

use crate::scalar::narrow;
use crate::target::Target;

pub(crate) fn fence(b: Builder<'_>, ordering: AtomicOrdering, scope: Option<&str>) {
    in_scope(*llvm::Fence::build(b, ordering), scope);
}

fn in_scope(op: Op<'_>, scope: Option<&str>) {
    scope.inspect(|scope| op.set_attribute("syncscope", op.context().string(scope)));
}

pub(super) fn device_fence(b: Builder<'_>, target: &dyn Target) {
    fence(b, AtomicOrdering::SeqCst, target.sync_scopes().map(|[device, _]| device));
    target.after_release(b);
}

fn is_shared(pointer: Value<'_>) -> bool {
    pointer.ty().address_space() == Some(Space::Shared.address_space())
}

/// Lowers an atomic op on the element at `pointer`, and returns its result.
pub(crate) fn lower<'a>(
    op: Op<'a>,
    pointer: Value<'a>,
    target: &'a dyn Target,
) -> Option<Value<'a>> {
    let (b, order, cell) = (Builder::before(op), atomic_order(op), AtomicRef::new(pointer, target));
    if order.releases() {
        fence(b, AtomicOrdering::Release, cell.scope);
        if !is_shared(pointer) {
            target.after_release(b);
        }
    }
    let result = if let Some(op) = op.cast::<AtomicUpdate>() {
        Some(cell.update(b, op))
    } else if let Some(op) = op.cast::<AtomicCas>() {
        Some(cell.compare_and_swap(b, op.expected(), op.value()))
    } else if let Some(op) = op.cast::<AtomicLoad>() {
        Some(cell.load(b, op.value().ty()))
    } else {
        cell.store(b, op.operand(2));
        None
    };
    if order.acquires() {
        fence(b, AtomicOrdering::Acquire, cell.scope);
    }
    result
}

/// Relaxed accesses to one element.
#[derive(Clone, Copy)]
pub(crate) struct AtomicRef<'a> {
    pointer: Value<'a>,
    scope: Option<&'static str>,
    /// Whether nothing can come between two plain accesses.
    is_private: bool,
    target: &'a dyn Target,
}

fn bits_of<'a>(b: Builder<'a>, value: Value<'a>) -> Value<'a> {
    b.cast(arith::Bitcast, value, b.context().integer_type(8 * scalar_bytes(value.ty())))
}

impl<'a> AtomicRef<'a> {
    /// For the threads of the device, or of the block if the memory is shared.
    pub(crate) fn new(pointer: Value<'a>, target: &'a dyn Target) -> Self {
        let scope = target.sync_scopes().map(|scopes| scopes[usize::from(is_shared(pointer))]);
        Self { pointer, scope, is_private: is_shared(pointer) && target.runs_block_alone(), target }
    }

    /// For any thread of the system.
    pub(crate) fn system_wide(self) -> Self {
        Self { scope: None, ..self }
    }

    pub(crate) fn load(self, b: Builder<'a>, ty: Type<'a>) -> Value<'a> {
        let load = llvm::Load::build(b, self.pointer, ty).with_alignment(scalar_bytes(ty).into());
        if !self.is_private {
            in_scope(*load.with_ordering(Monotonic), self.scope);
        }
        load.result()
    }

    pub(crate) fn store(self, b: Builder<'a>, value: Value<'a>) {
        let bytes = scalar_bytes(value.ty());
        let store = llvm::Store::build(b, value, self.pointer).with_alignment(bytes.into());
        if !self.is_private {
            in_scope(*store.with_ordering(Monotonic), self.scope);
        }
    }

    /// Gives the old value.
    pub(crate) fn compare_and_swap(
        self,
        b: Builder<'a>,
        expected: Value<'a>,
        new: Value<'a>,
    ) -> Value<'a> {
        let (ty, context, [expected, new]) =
            (new.ty(), b.context(), [expected, new].map(|x| bits_of(b, x)));
        if self.is_private {
            let old = self.load(b, new.ty());
            self.store(b, b.select(b.cmpi(CmpIPredicate::Eq, old, expected), new, old));
            return b.cast(arith::Bitcast, old, ty);
        }
        let old =
            self.target.compare_and_swap(b, [self.pointer, expected, new]).unwrap_or_else(|| {
                let pair = context.parse_type(&format!("!llvm.struct<({}, i1)>", new.ty()));
                let swap = llvm::AtomicCmpXchg::build(
                    b,
                    self.pointer,
                    expected,
                    new,
                    Monotonic,
                    Monotonic,
                    pair,
                );
                in_scope(*swap, self.scope);
                llvm::ExtractValue::build(b, swap.result(), &[0], new.ty()).result()
            });
        b.cast(arith::Bitcast, old, ty)
    }

    /// Replaces the value by what `change` makes of it, and gives the old one.
    pub(crate) fn modify(
        self,
        b: Builder<'a>,
        ty: Type<'a>,
        change: impl FnOnce(Builder<'a>, Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let first = self.load(b, b.context().integer_type(8 * scalar_bytes(ty)));
        if self.is_private {
            let old = b.cast(arith::Bitcast, first, ty);
            self.store(b, change(b, old));
            return old;
        }
        let attempt = |b: Builder<'a>, state: &[Value<'a>]| {
            let new = change(b, b.cast(arith::Bitcast, state[0], ty));
            let found = self.compare_and_swap(b, state[0], bits_of(b, new));
            vec![found, b.cmpi(CmpIPredicate::Ne, found, state[0])]
        };
        let state = [first, b.integer(b.context().integer_type(1), 1)];
        b.cast(arith::Bitcast, b.while_loop(&state, |_, state| state[1], attempt)[0], ty)
    }

    fn update(self, b: Builder<'a>, op: AtomicUpdate<'a>) -> Value<'a> {
        let (mut x, ty) = (op.value(), op.value().ty());
        // With the op that computes the same.
        let (rmw, name) = match (op.update(), ty.is_float(), op.unsigned()) {
            (Update::Exchange, ..) => (AtomicBinOp::Xchg, None),
            (Update::Add | Update::Sub, true, _) => (AtomicBinOp::Fadd, Some(arith::AddF)),
            (Update::Add | Update::Sub, ..) => (AtomicBinOp::Add, Some(arith::AddI)),
            (Update::And, ..) => (AtomicBinOp::And, Some(arith::AndI)),
            (Update::Or, ..) => (AtomicBinOp::Or, Some(arith::OrI)),
            (Update::Xor, ..) => (AtomicBinOp::Xor, Some(arith::XOrI)),
            (Update::Max, true, _) => (AtomicBinOp::Fmaximum, Some(arith::MaximumF)),
            (Update::Max, _, true) => (AtomicBinOp::Umax, Some(arith::MaxUI)),
            (Update::Max, ..) => (AtomicBinOp::Max, Some(arith::MaxSI)),
            (Update::Min, true, _) => (AtomicBinOp::Fminimum, Some(arith::MinimumF)),
            (Update::Min, _, true) => (AtomicBinOp::Umin, Some(arith::MinUI)),
            (Update::Min, ..) => (AtomicBinOp::Min, Some(arith::MinSI)),
        };
        // A sum is one instruction in more kinds of memory than a difference.
        if op.update() == Update::Sub {
            x = if ty.is_float() { b.negf(x) } else { b.subi(b.zero(ty), x) };
        }
        let hardware = self.target.hardware();
        let lacks_instruction =
            ty.float_format().is_some_and(|it| !self.target.updates_atomically(it));
        if self.is_private || lacks_instruction || !hardware.computes_in(ty) {
            return self.modify(b, ty, |b, old| {
                let wide = [old, x].map(|operand| narrow::widen(b, hardware, operand));
                name.map_or(x, |name| narrow::round(b, hardware, b.apply(name, &wide), ty))
            });
        }
        let update = llvm::AtomicRMW::build(b, rmw, self.pointer, x, Monotonic, ty);
        in_scope(*update, self.scope);
        self.target.annotate_atomic_update(*update);
        update.result()
    }
}

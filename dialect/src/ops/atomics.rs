//! Accesses that other threads may make at the same time.

use oven_bridge::define::Verdict;
use oven_bridge::ir::{Op, Type};
use oven_bridge::{ensure, ops};

use super::kinds::{Atomic, Offset, Order, Update, Writable};

ops! {
    pub static ATOMIC_OPS;

    /// Combines an element of global or shared memory with `value` in one step, and gives what the
    /// element was. Floats have no bit operations, and 16-bit floats have only `add`. A GPU may
    /// flush subnormals in a sum of `f32`. The element is addressed as in `oven.load`, through a pointer
    /// or a memref.
    ///
    /// Without an order, an atomic op is relaxed. Orders reach every thread of the device.
    ///
    /// ```mlir
    /// %old = oven.atomic_update add %p, %i, %x : (!llvm.ptr, i32, f32) -> f32
    /// %top = oven.atomic_update max %p, %i, %j {order = "acq_rel", unsigned}
    ///     : (!llvm.ptr, i32, i32) -> i32
    /// ```
    AtomicUpdate = "oven.atomic_update" {
        operands: { base: Writable, indices: Vec<Offset>, value: Atomic },
        attributes: { update: Update, order: Option<Order>, unsigned: bool },
        results: { old: Atomic },
        syntax: [Keyword("update"), Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| {
            let (ty, update) = (op.value().ty(), op.update());
            let on_bits = matches!(update, Update::And | Update::Or | Update::Xor);
            ensure!(!(on_bits && ty.is_float()), "cannot {} floats", update.name());
            ensure!(!(op.unsigned() && ty.is_float()), "cannot be unsigned on floats");
            verify_access(*op, op.indices().len(), update == Update::Add)
        },
    }

    /// Writes `value` if the element has the bits of `expected`, and gives what the element was.
    ///
    /// ```mlir
    /// %old = oven.atomic_cas %p, %i, %x, %x : (!llvm.ptr, i32, f32, f32) -> f32
    /// ```
    AtomicCas = "oven.atomic_cas" {
        operands: { base: Writable, indices: Vec<Offset>, expected: Atomic, value: Atomic },
        attributes: { order: Option<Order> },
        results: { old: Atomic },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| verify_access(*op, op.indices().len(), false),
    }

    /// Reads an element that other threads may be changing. Its order may only acquire.
    ///
    /// ```mlir
    /// %flag = oven.atomic_load %p, %i {order = "acquire"} : (!llvm.ptr, i32) -> i32
    /// ```
    AtomicLoad = "oven.atomic_load" {
        operands: { base: Writable, indices: Vec<Offset> },
        attributes: { order: Option<Order> },
        results: { value: Atomic },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| {
            ensure!(!op.order().is_some_and(Order::releases), "cannot release");
            verify_access(*op, op.indices().len(), false)
        },
    }

    /// Writes an element that other threads may be accessing. Its order may only release.
    ///
    /// ```mlir
    /// oven.atomic_store %p, %i, %j {order = "release"} : (!llvm.ptr, i32, i32)
    /// ```
    AtomicStore = "oven.atomic_store" {
        operands: { base: Writable, indices: Vec<Offset>, value: Atomic },
        attributes: { order: Option<Order> },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| {
            ensure!(!op.order().is_some_and(Order::acquires), "cannot acquire");
            verify_access(*op, op.indices().len(), false)
        },
    }

    /// Orders the thread's accesses for the whole device. A relaxed atomic op releases if it comes
    /// after a fence, and acquires if it comes before one.
    ///
    /// ```mlir
    /// oven.fence
    /// ```
    Fence = "oven.fence" {
        syntax: [Attributes],
        effects: [Read(Anything), Write(Anything)],
    }
}

/// The type of the element, if the op is an atomic access. Its first operands are then the base
/// and the indices.
pub fn atomic_element(op: Op<'_>) -> Option<Type<'_>> {
    let is_access = ATOMIC_OPS.iter().any(|atomic| atomic.defines(op)) && !op.is::<Fence>();
    is_access.then(|| {
        if op.result_count() > 0 { op.result(0) } else { op.operand(op.operand_count() - 1) }.ty()
    })
}

/// The order of an atomic access.
pub fn atomic_order(op: Op<'_>) -> Order {
    op.attribute("order").and_then(|order| Order::named(order.as_str()?)).unwrap_or(Order::Relaxed)
}

fn verify_access(op: Op<'_>, indices: usize, takes_halves: bool) -> Verdict {
    let values = [&op.operands()[1 + indices..], &op.results()].concat();
    let ty = values[0].ty();
    super::access::verify_element(op.operand(0), indices, ty)?;
    ensure!(values.iter().all(|value| value.ty() == ty), "needs values of one type");
    let is_half = ty.float_format().is_some_and(|format| format.bits() == 16);
    ensure!(takes_halves || !is_half, "cannot access {ty}, which has only an atomic add");
    Ok(())
}

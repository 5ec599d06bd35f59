//! Atomic accesses to global and shared memory, at flat offsets.

use super::error::require;
use super::statement::{Access, Role};
use super::{Builder, DType, Operand, Order, Result, Space, Type, Update, Value};
use crate::ops;

/// The attribute leaves out the default.
pub(super) fn stated(order: Order) -> Option<Order> {
    (order != Order::Relaxed).then_some(order)
}

impl Builder {
    /// Combines an element with `value` in one step, and gives what the element was.
    ///
    /// Elements have 32 or 64 bits, or for [`Update::Add`] may be 16-bit floats.
    ///
    /// ```
    /// # use oven_dialect::builder::*;
    /// let k = Builder::kernel("count");
    /// let total = k.parameter("total", Type::pointer(DType::U32))?;
    /// k.atomic_update(Update::Add, total, 0, 1, Order::Relaxed)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn atomic_update(
        &self,
        update: Update,
        memory: Value,
        offset: impl Into<Operand>,
        value: impl Into<Operand>,
        order: Order,
    ) -> Result<Value> {
        let (pointer, unsigned, access) = self.updated(update, memory)?;
        let value = self.typed(value, memory.dtype().into(), "the value")?;
        self.compute(
            Role::Effect(access),
            [&[pointer, value], &[self.offset(offset)?]],
            value.ty,
            move |b, x, ty| {
                ops::AtomicUpdate::build(
                    b,
                    x[0],
                    vec![x[2]],
                    x[1],
                    update,
                    stated(order),
                    unsigned,
                    ty,
                )
                .old()
            },
        )
    }

    /// Writes `value` if the element has the bits of `expected`, and gives what the element was.
    pub fn atomic_cas(
        &self,
        memory: Value,
        offset: impl Into<Operand>,
        expected: impl Into<Operand>,
        value: impl Into<Operand>,
        order: Order,
    ) -> Result<Value> {
        let (pointer, ty) = (self.atomic_address(memory, "cas")?, memory.dtype().into());
        let operands = [
            pointer,
            self.typed(expected, ty, "the expected value")?,
            self.typed(value, ty, "the value")?,
        ];
        self.compute(
            Role::Effect(Access::Update),
            [&operands, &[self.offset(offset)?]],
            ty,
            move |b, x, ty| {
                ops::AtomicCas::build(b, x[0], vec![x[3]], x[1], x[2], stated(order), ty).old()
            },
        )
    }

    /// Reads an element that other threads may be changing.
    pub fn atomic_load(
        &self,
        memory: Value,
        offset: impl Into<Operand>,
        order: Order,
    ) -> Result<Value> {
        let (pointer, ty) = (self.atomic_address(memory, "load")?, memory.dtype().into());
        require!(order != Order::Release, "a load can acquire, but not release");
        let order = order.acquires().then_some(Order::Acquire);
        self.compute(
            Role::Effect(Access::Read),
            [&[pointer], &[self.offset(offset)?]],
            ty,
            move |b, x, ty| ops::AtomicLoad::build(b, x[0], vec![x[1]], order, ty).value(),
        )
    }

    /// Writes an element that other threads may be accessing.
    pub fn atomic_store(
        &self,
        memory: Value,
        offset: impl Into<Operand>,
        value: impl Into<Operand>,
        order: Order,
    ) -> Result<()> {
        let pointer = self.atomic_address(memory, "store")?;
        require!(order != Order::Acquire, "a store can release, but not acquire");
        let (value, order) = (
            self.typed(value, memory.dtype().into(), "the value")?,
            order.releases().then_some(Order::Release),
        );
        self.effect([&[pointer, value], &[self.offset(offset)?]], move |b, x| {
            ops::AtomicStore::build(b, x[0], vec![x[2]], x[1], order);
        })
    }

    /// Orders the thread's accesses for the whole device.
    pub fn fence(&self) {
        self.signal(|b| _ = ops::Fence::build(b));
    }

    /// The pointer for an update, whether it compares without signs, and what it does to memory.
    pub(super) fn updated(&self, update: Update, memory: Value) -> Result<(Value, bool, Access)> {
        let (dtype, name) = (memory.dtype(), update.name());
        let pointer = self.atomic_address(memory, name)?;
        let on_bits = matches!(update, Update::And | Update::Or | Update::Xor);
        require!(!(on_bits && dtype.is_float()), "an atomic {name} needs integers, not {dtype}");
        let unsigned = dtype.is_unsigned() && matches!(update, Update::Min | Update::Max);
        let access = if update == Update::Exchange { Access::Write } else { Access::Update };
        Ok((pointer, unsigned, access))
    }

    fn atomic_address(&self, memory: Value, name: &str) -> Result<Value> {
        let (pointer, dtype) = (self.writable_address(memory)?, memory.dtype());
        let is_local = matches!(memory.ty, Type::Array(.., Space::Private));
        require!(!is_local, "an atomic access needs global or shared memory");
        let is_half_sum = name == Update::Add.name() && matches!(dtype, DType::F16 | DType::BF16);
        require!(dtype.bits() >= 32 || is_half_sum, "there is no atomic {name} on {dtype}");
        Ok(pointer)
    }
}

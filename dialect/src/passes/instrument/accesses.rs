//! The ops that compute or access an address.

use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_check::plan::{Access, Action, Event, NOWHERE};

use super::{Instrumenter, long};
use crate::ArrayType;
use crate::analysis::is_wait;
use crate::ops::kinds::Update;
use crate::ops::{
    AtomicCas, AtomicLoad, AtomicStore, AtomicUpdate, Load, Store, VLoad, VStore, atomic_element,
    atomic_order,
};
use crate::passes::access::{alignment, offset_as, scalar_bytes};
use crate::passes::cpu::addressing::Addressing;
use crate::stock::{IntPredicate, Stock};

/// In bytes. It is well within a region's window, and well beyond any buffer.
const MAX_OFFSET: i64 = 1 << 44;

/// What such an op was before its addresses became numbers.
pub(super) struct Accessor {
    /// The position of the pointer or the array among the operands. The offsets follow it.
    base: usize,
    /// The bytes that each offset counts in.
    units: Vec<u64>,
    /// The dimensions of the array.
    shape: Vec<i64>,
    access: Option<Access>,
}

impl Accessor {
    pub(super) fn of(op: Op<'_>) -> Option<Self> {
        let is_store = op.is::<Store>() || op.is::<VStore>();
        let (base, atomic) = (usize::from(is_store), atomic_element(op));
        let units = match atomic {
            Some(element) => vec![scalar_bytes(element).into()],
            None => Addressing::of(op)?.offsets.into_iter().map(|(_, unit)| unit).collect(),
        };
        let accessed = match atomic {
            Some(element) if op.is::<AtomicLoad>() => Some((Action::AtomicRead, element)),
            Some(element) if op.is::<AtomicStore>() => Some((Action::AtomicWrite, element)),
            Some(element) if op.cast().map(AtomicUpdate::update) == Some(Update::Exchange) => {
                Some((Action::AtomicExchange, element))
            }
            Some(element) => Some((Action::AtomicUpdate, element)),
            None if is_store => Some((Action::Write, op.operand(0).ty())),
            None => {
                (op.is::<Load>() || op.is::<VLoad>()).then(|| (Action::Read, op.result(0).ty()))
            }
        };
        let describe = |(action, ty): (Action, Type<'_>)| Access {
            action,
            bytes: scalar_bytes(ty) * ty.lanes().unwrap_or(1) as u32,
            element_bytes: scalar_bytes(ty),
            alignment: alignment(ty),
            acquires: atomic_order(op).acquires(),
            releases: atomic_order(op).releases(),
            is_wait: op.result_count() > 0 && is_wait(op, &op.operands()[..=units.len()]),
        };
        let shape =
            ArrayType::of(op.operand(base).ty()).map(|array| array.shape).unwrap_or_default();
        Some(Self { base, access: accessed.map(describe), shape, units })
    }
}

impl<'a> Instrumenter<'a> {
    pub(super) fn access(&mut self, op: Op<'a>, accessor: Accessor) {
        let (b, address) = (Builder::before(op), self.address(op, &accessor));
        let Some(access) = accessor.access else { return self.ir.replace(op, [address]) };
        match access.action {
            Action::Read => {
                let value =
                    self.probe(b, Event::Access(access), address, b.zero(op.result(0).ty()));
                self.ir.replace(op, [value]);
            }
            Action::Write => {
                self.probe(b, Event::Access(access), address, op.operand(0));
                self.ir.erase(op);
            }
            action => {
                let real = self.probe(b, Event::Access(access), address, address);
                op.set_operand(0, b.cast("llvm.inttoptr", real, b.context().pointer_type(0)));
                op.set_operand(1, b.i32(0));
                let b = Builder::after(op);
                let wrote = match op.cast::<AtomicCas>() {
                    Some(cas) => {
                        let bits = b.context().integer_type(8 * access.bytes);
                        let [old, expected] =
                            [cas.old(), cas.expected()].map(|x| b.cast("arith.bitcast", x, bits));
                        b.cast(
                            "arith.extui",
                            b.compare_integers(IntPredicate::Eq, old, expected),
                            address.ty(),
                        )
                    }
                    None => long(b, (action != Action::AtomicRead).into()),
                };
                self.probe(b, Event::AtomicDone, address, wrote);
            }
        }
    }

    /// It is nowhere for a thread whose offset has been found faulty.
    fn address(&mut self, op: Op<'a>, accessor: &Accessor) -> Value<'a> {
        let (b, base) = (Builder::before(op), op.operand(accessor.base));
        let (mut address, mut faults) = (base, Vec::new());
        for (dimension, &unit) in accessor.units.iter().enumerate() {
            let offset = op.operand(accessor.base + 1 + dimension);
            let wide = offset_as(b, offset, 64);
            let overflow = self.overflow(offset);
            if let Some(overflow) = overflow {
                let bits = offset.ty().integer_bits().unwrap_or(64);
                b.if_then(overflow, |b| _ = self.probe(b, Event::Overflow { bits }, base, wide));
                faults.push(overflow);
            }
            if let Some(&length) = accessor.shape.get(dimension) {
                let is_outside = b.compare_integers(IntPredicate::Uge, wide, long(b, length));
                let event = Event::BadIndex {
                    dimension: accessor.shape.len() - 1 - dimension,
                    length: length as u64,
                };
                let is_new = overflow
                    .map_or(is_outside, |known| b.select(known, b.zero(known.ty()), is_outside));
                b.if_then(is_new, |b| _ = self.probe(b, event, base, wide));
                faults.push(is_outside);
            }
            // An offset far beyond any memory must not lead into another region's window.
            let [least, most] = [-MAX_OFFSET, MAX_OFFSET].map(|bound| long(b, bound / unit as i64));
            let is_wide = offset.ty().integer_bits().is_none_or(|bits| bits > 32);
            let steps = if is_wide {
                b.apply("arith.minsi", &[b.apply("arith.maxsi", &[wide, least]), most])
            } else {
                wide
            };
            address = b.apply(
                "arith.addi",
                &[address, b.apply("arith.muli", &[steps, long(b, unit as i64)])],
            );
        }
        faults
            .into_iter()
            .fold(address, |address, fault| b.select(fault, long(b, NOWHERE), address))
    }
}

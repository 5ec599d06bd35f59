//! The ops that compute or access an address.

use oven_abi::plan::{Access, Action, Event, NOWHERE};
use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::ArrayType;
use oven_dialect::analysis::Poll;
use oven_dialect::ops::kinds::Update;
use oven_dialect::ops::{
    AtomicCas, AtomicLoad, AtomicStore, AtomicUpdate, Load, Store, VLoad, VStore, aligned_as,
    alignment, atomic_element, atomic_order, scalar_bytes,
};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, constant_integer, llvm};

use super::marks::{DEFERRED, SMALL, UNMEASURED};
use super::{Instrumenter, nothing};
use crate::common::addressing::Addressing;
use crate::common::storage::offset_as;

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
    pub(super) fn of<'a>(op: Op<'a>) -> Option<Self> {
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
        let describe = |(action, ty): (Action, Type<'a>)| Access {
            action,
            bytes: scalar_bytes(ty) * ty.lanes().unwrap_or(1) as u32,
            element_bytes: scalar_bytes(ty),
            alignment: alignment(aligned_as(op, ty)),
            acquires: atomic_order(op).acquires(),
            releases: atomic_order(op).releases(),
            decides: 0,
            is_wait: false,
            is_deferred: op.attribute(DEFERRED).is_some(),
            is_measured: op.attribute(UNMEASURED).is_none(),
        };
        let shape =
            ArrayType::of(op.operand(base).ty()).map(|array| array.shape).unwrap_or_default();
        Some(Self { base, access: accessed.map(describe), shape, units })
    }
}

impl<'a> Instrumenter<'a> {
    pub(super) fn access(&mut self, op: Op<'a>, accessor: Accessor, poll: Poll) {
        let (b, address) = (Builder::before(op), self.address(op, &accessor));
        let Some(access) = accessor.access else { return self.ir.replace(op, [address]) };
        let access = Access { decides: poll.decides, is_wait: poll.is_wait, ..access };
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
                op.set_operand(0, b.cast(llvm::IntToPtr, real, b.context().pointer_type(0)));
                op.set_operand(1, b.i32(0));
                let b = Builder::after(op);
                let wrote = match op.cast::<AtomicCas>() {
                    Some(cas) => {
                        let bits = b.context().integer_type(8 * access.bytes);
                        let [old, expected] =
                            [cas.old(), cas.expected()].map(|x| b.cast(arith::Bitcast, x, bits));
                        b.cast(arith::ExtUI, b.cmpi(CmpIPredicate::Eq, old, expected), address.ty())
                    }
                    None => b.i64((action != Action::AtomicRead).into()),
                };
                self.probe(b, Event::AtomicDone, address, wrote);
            }
        }
    }

    /// It is nowhere for a thread whose offset has been found faulty.
    fn address(&mut self, op: Op<'a>, accessor: &Accessor) -> Value<'a> {
        let (b, base) = (Builder::before(op), op.operand(accessor.base));
        let (mut address, mut indices, mut overflows, mut strays) = (base, Vec::new(), None, None);
        let either = |known: Option<_>, new| Some(known.map_or(new, |it| b.ori(it, new)));
        for (dimension, &unit) in accessor.units.iter().enumerate() {
            let offset = op.operand(accessor.base + 1 + dimension);
            let wide = offset_as(b, offset, 64);
            if op.attribute(SMALL).is_none()
                && let Some(overflow) = self.overflow(offset)
            {
                let bits = offset.ty().integer_bits().unwrap_or(64);
                self.check(b, overflow, base, [(Event::Overflow { bits }, nothing(b))]);
                overflows = either(overflows, overflow);
            }
            if let Some(&length) = accessor.shape.get(dimension) {
                indices.push(wide);
                if !constant_integer(offset).is_some_and(|index| (0..length).contains(&index)) {
                    strays = either(strays, b.cmpi(CmpIPredicate::Uge, wide, b.i64(length)));
                }
            }
            // An offset far beyond any memory must not lead into another region's window.
            let [least, most] = [-MAX_OFFSET, MAX_OFFSET].map(|bound| b.i64(bound / unit as i64));
            let is_wide = offset.ty().integer_bits().is_none_or(|bits| bits > 32);
            let steps = if is_wide { b.minsi(b.maxsi(wide, least), most) } else { wide };
            address = b.addi(address, b.muli(steps, b.i64(unit as i64)));
        }
        if let Some((strays, last)) = strays.zip(indices.pop()) {
            let is_new =
                overflows.map_or(strays, |known| b.select(known, b.zero(known.ty()), strays));
            let leading = indices.into_iter().map(|index| (Event::Index, index));
            let last = (Event::BadIndex { shape: accessor.shape.clone() }, last);
            self.check(b, is_new, base, leading.chain([last]));
        }
        let faults = overflows.into_iter().chain(strays);
        faults.fold(address, |address, fault| b.select(fault, b.i64(NOWHERE), address))
    }
}

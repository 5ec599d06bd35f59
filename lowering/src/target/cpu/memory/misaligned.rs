//! Atomic accesses to misaligned elements. Across two cache lines, x86 tears a load or a store, and
//! an update locks the bus, for which Linux slows or kills the process. So the access is made to an
//! aligned copy, under a lock of the runtime's.

use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::Space;
use oven_dialect::ops::{Advance, AtomicLoad, atomic_element, scalar_bytes};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, llvm};

use crate::target::cpu::entry::launch::Field;
use crate::target::cpu::gang::Gang;

impl<'a> Gang<'a> {
    /// Runs one lane's copy of any op, which `build` makes from its operands.
    pub(crate) fn at_any_alignment(
        &self,
        b: Builder<'a>,
        op: Op<'a>,
        operands: &[Value<'a>],
        build: impl FnOnce(&[Value<'a>]) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let may_be_argument = |_: &_| {
            op.operand(0).ty().address_space().is_some_and(|it| it != Space::Shared.address_space())
        };
        let element = atomic_element(op).filter(may_be_argument);
        let Some((element, launch)) = element.zip(self.launch.as_ref()) else {
            return build(operands);
        };
        let (bytes, ty) = (scalar_bytes(element) as i32, operands[0].ty());
        let pointer = Advance::build(b, operands[0], operands[1], element, ty).pointer();
        let address = b.cast(llvm::PtrToInt, pointer, b.context().integer_type(32));
        let excess = b.andi(address, b.i32(bytes - 1));
        let is_misaligned = b.unlikely(b.cmpi(CmpIPredicate::Ne, excess, b.i32(0)));
        let room = self.scratch(0, element);
        let copy = b.cast(llvm::AddrSpaceCast, room, ty);

        b.if_then(is_misaligned, |b| {
            launch.call(b, Field::LockAndCopy, &[copy, pointer, b.i32(bytes)]);
        });
        let aligned = [b.select(is_misaligned, copy, pointer), b.i32(0)];
        let results = build(&[&aligned, &operands[2..]].concat());
        b.if_then(is_misaligned, |b| {
            let written = if op.is::<AtomicLoad>() { 0 } else { bytes };
            launch.call(b, Field::CopyAndUnlock, &[pointer, copy, b.i32(written)]);
        });
        results
    }
}

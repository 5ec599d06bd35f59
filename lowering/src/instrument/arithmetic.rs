//! Overflow in offsets, division by zero, and lanes that a vector lacks.

use oven_abi::plan::{Event, NOWHERE};
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::ops::{FloorDivide, Modulo};
use oven_stock::arith::CmpIPredicate::{Eq, Ne, Slt, Uge};
use oven_stock::{Stock, arith, constant_integer, indexed_vector};

use super::{Instrumenter, nothing};
use crate::common::storage::offset_as;
use crate::scalar::DIVISIONS;

impl<'a> Instrumenter<'a> {
    /// Whether the offset has overflowed as a signed number, if it is a sum or a product. Any other
    /// op on the way, a cast too, makes overflow a plain wrap.
    pub(super) fn overflow(&mut self, offset: Value<'a>) -> Option<Value<'a>> {
        if let Some(&known) = self.overflows.get(&offset) {
            return Some(known);
        }
        let (op, bits) = (offset.defining_op()?, offset.ty().integer_bits()?);
        let name =
            Some(op.name()).filter(|&it| matches!(it, arith::AddI | arith::SubI | arith::MulI))?;
        let inherited: Vec<_> =
            op.operands().into_iter().filter_map(|x| self.overflow(x)).collect();

        let (b, [x, y]) = (Builder::after(op), [op.operand(0), op.operand(1)]);
        let differs = |x, y| b.xori(x, y);
        let both_in_sign = |x, y| b.cmpi(Slt, b.andi(x, y), b.zero(x.ty()));
        let own = match name {
            arith::AddI => both_in_sign(differs(x, offset), differs(y, offset)),
            arith::SubI => both_in_sign(differs(x, y), differs(x, offset)),
            _ => {
                let high = arith::MulSIExtended::build(b, x, y, x.ty(), x.ty()).high();
                let sign = b.shrsi(offset, b.integer(x.ty(), i64::from(bits) - 1));
                b.cmpi(Ne, high, sign)
            }
        };
        let any = inherited.into_iter().fold(own, |any, flag| b.ori(any, flag));
        self.overflows.insert(offset, any);
        Some(any)
    }

    pub(super) fn check_division(&mut self, op: Op<'a>) {
        let divides = DIVISIONS.contains(&op.name()) || op.is::<FloorDivide>() || op.is::<Modulo>();
        if !divides || op.operand(1).ty().scalar().is_float() {
            return;
        }
        let (b, divisor) = (Builder::before(op), op.operand(1));
        if constant_integer(divisor).is_some_and(|divisor| divisor != 0) {
            return;
        }
        let is_zero = b.cmpi(Eq, divisor, b.zero(divisor.ty()));
        let any = b.lanes_of(is_zero).into_iter().reduce(|any, lane| b.ori(any, lane));
        self.check(b, any.unwrap_or(is_zero), b.i64(NOWHERE), [(Event::Division, nothing(b))]);
        // Those of `arith` would trap.
        if op.dialect() == "arith" {
            op.set_operand(1, b.select(is_zero, b.integer(divisor.ty(), 1), divisor));
        }
    }

    pub(super) fn check_lane(&mut self, op: Op<'a>) {
        let Some(position) = indexed_vector(op).map(|vector| vector + 1) else { return };
        let Some(lanes) = op.operand(position - 1).ty().lanes() else { return };
        let (b, index) = (Builder::before(op), op.operand(position));
        let wide = offset_as(b, index, 64);
        let is_outside = b.cmpi(Uge, wide, b.i64(lanes as i64));
        let event = Event::BadIndex { shape: vec![lanes as i64] };
        self.check(b, is_outside, b.i64(NOWHERE), [(event, wide)]);
        op.set_operand(position, b.select(is_outside, b.zero(index.ty()), index));
    }
}

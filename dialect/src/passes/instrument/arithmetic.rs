//! Overflow in offsets, division by zero, and lanes that a vector lacks.

use oven_abi::plan::{Event, NOWHERE};
use oven_bridge::ir::{Builder, Op, Value};

use super::{Instrumenter, nothing};
use crate::passes::storage::offset_as;
use crate::stock::IntPredicate::{Eq, Ne, Slt, Uge};
use crate::stock::{Stock, constant_integer, indexed_vector};

const DIVISIONS: [&str; 9] = [
    "oven.floor_divide",
    "oven.modulo",
    "arith.divsi",
    "arith.divui",
    "arith.remsi",
    "arith.remui",
    "arith.ceildivsi",
    "arith.ceildivui",
    "arith.floordivsi",
];

impl<'a> Instrumenter<'a> {
    /// Whether the offset has overflowed as a signed number, if it is a sum or a product. Any other
    /// op on the way, a cast too, makes overflow a plain wrap.
    pub(super) fn overflow(&mut self, offset: Value<'a>) -> Option<Value<'a>> {
        if let Some(&known) = self.overflows.get(&offset) {
            return Some(known);
        }
        let (op, bits) = (offset.defining_op()?, offset.ty().integer_bits()?);
        let name = op
            .name()
            .strip_prefix("arith.")
            .filter(|name| matches!(*name, "addi" | "subi" | "muli"))?;
        let inherited: Vec<_> =
            op.operands().into_iter().filter_map(|x| self.overflow(x)).collect();

        let (b, [x, y]) = (Builder::after(op), [op.operand(0), op.operand(1)]);
        let differs = |x, y| b.apply("arith.xori", &[x, y]);
        let both_in_sign =
            |x, y| b.compare_integers(Slt, b.apply("arith.andi", &[x, y]), b.zero(x.ty()));
        let own = match name {
            "addi" => both_in_sign(differs(x, offset), differs(y, offset)),
            "subi" => both_in_sign(differs(x, y), differs(x, offset)),
            _ => {
                let halves =
                    b.op("arith.mulsi_extended").operands([x, y]).results([x.ty(); 2]).build();
                let sign =
                    b.apply("arith.shrsi", &[offset, b.integer(x.ty(), i64::from(bits) - 1)]);
                b.compare_integers(Ne, halves.result(1), sign)
            }
        };
        let any = inherited.into_iter().fold(own, |any, flag| b.apply("arith.ori", &[any, flag]));
        self.overflows.insert(offset, any);
        Some(any)
    }

    pub(super) fn check_division(&mut self, op: Op<'a>) {
        if !DIVISIONS.contains(&op.name()) || op.operand(1).ty().scalar().is_float() {
            return;
        }
        let (b, divisor) = (Builder::before(op), op.operand(1));
        if constant_integer(divisor).is_some_and(|divisor| divisor != 0) {
            return;
        }
        let is_zero = b.compare_integers(Eq, divisor, b.zero(divisor.ty()));
        let any =
            b.lanes_of(is_zero).into_iter().reduce(|any, lane| b.apply("arith.ori", &[any, lane]));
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
        let is_outside = b.compare_integers(Uge, wide, b.i64(lanes as i64));
        let event = Event::BadIndex { shape: vec![lanes as i64] };
        self.check(b, is_outside, b.i64(NOWHERE), [(event, wide)]);
        op.set_operand(position, b.select(is_outside, b.zero(index.ty()), index));
    }
}

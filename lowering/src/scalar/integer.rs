//! The integer operations that `arith` lacks, or leaves undefined for some operands.

use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::ops::Dot4;
use oven_stock::arith::CmpIPredicate::{Eq, Ne, Slt};
use oven_stock::{Stock, arith, constant_integer, llvm};

use super::Hardware;

/// The divisions of `arith`, which may trap.
pub(crate) const DIVISIONS: [&str; 7] = [
    arith::DivSI,
    arith::DivUI,
    arith::RemSI,
    arith::RemUI,
    arith::CeilDivSI,
    arith::CeilDivUI,
    arith::FloorDivSI,
];

fn is_unsigned(op: Op<'_>) -> bool {
    op.attribute("unsigned").is_some()
}

pub(super) fn absolute<'a>(b: Builder<'a>, op: Op<'a>) -> Value<'a> {
    let x = op.operand(0);
    b.maxsi(x, b.subi(b.zero(x.ty()), x))
}

/// The floored quotient and its remainder. LLVM drops the one that is not used.
pub(super) fn divide<'a>(b: Builder<'a>, op: Op<'a>) -> (Value<'a>, Value<'a>) {
    let (x, y) = (op.operand(0), op.operand(1));
    let [minus_one, zero, one] = [-1, 0, 1].map(|value| b.integer(x.ty(), value));
    if let Some(y) = constant_integer(y).filter(|&y| y > 0 && y.count_ones() == 1) {
        let shift = if is_unsigned(op) { arith::ShRUI } else { arith::ShRSI };
        let (count, mask) =
            (b.integer(x.ty(), y.trailing_zeros().into()), b.integer(x.ty(), y - 1));
        return (b.apply(shift, &[x, count]), b.andi(x, mask));
    }

    // Dividing by 1 instead gives the remainder that both special divisors should have.
    let by_zero = b.cmpi(Eq, y, zero);
    if is_unsigned(op) {
        let safe = b.select(by_zero, one, y);
        let quotient = b.select(by_zero, zero, b.divui(x, safe));
        return (quotient, b.remui(x, safe));
    }
    let special = b.ori(by_zero, b.cmpi(Eq, y, minus_one));
    let safe = b.select(special, one, y);
    let (truncated, rest) = (b.divsi(x, safe), b.remsi(x, safe));
    let signs_differ = b.cmpi(Slt, b.xori(rest, y), zero);
    let rounded_up = b.andi(signs_differ, b.cmpi(Ne, rest, zero));
    let quotient = b.subi(truncated, b.select(rounded_up, one, zero));
    let remainder = b.addi(rest, b.select(rounded_up, y, zero));
    (b.select(special, b.muli(x, y), quotient), remainder)
}

/// By repeated squaring.
pub(super) fn power<'a>(b: Builder<'a>, op: Op<'a>) -> Value<'a> {
    let (base, exponent) = (op.operand(0), op.operand(1));
    let [minus_one, zero, one] = [-1, 0, 1].map(|value| b.integer(base.ty(), value));
    let step = |b: Builder<'a>, state: &[Value<'a>]| {
        let (product, square, bits) = (state[0], state[1], state[2]);
        let is_odd = b.cmpi(Ne, b.andi(bits, one), zero);
        vec![
            b.select(is_odd, b.muli(product, square), product),
            b.muli(square, square),
            b.shrui(bits, one),
        ]
    };
    let has_bits = |b: Builder<'a>, state: &[Value<'a>]| {
        let nonzero = b.cmpi(Ne, state[2], zero);
        let lanes =
            (0..nonzero.ty().lanes().unwrap_or(0)).map(|lane| b.extract_lane(nonzero, lane));
        lanes.reduce(|any, lane| b.ori(any, lane)).unwrap_or(nonzero)
    };
    let product = b.while_loop(&[one, base, exponent], has_bits, step)[0];
    if is_unsigned(op) {
        return product;
    }
    // A negative exponent's bits have its parity, so the product is right for 1 and -1.
    let not_unit = [one, minus_one].map(|unit| b.cmpi(Ne, base, unit));
    let negative = b.cmpi(Slt, exponent, zero);
    let vanishes = b.andi(negative, b.apply(arith::AndI, &not_unit));
    b.select(vanishes, zero, product)
}

pub(super) fn dot4<'a>(b: Builder<'a>, hardware: Hardware, op: Op<'a>) -> Value<'a> {
    let op = op.cast::<Dot4>().expect("this is the op's row");
    let (word, unsigned) = (op.sum().ty(), [op.left_unsigned(), op.right_unsigned()]);
    if let Some(sum) = (hardware.dot4)(b, op) {
        return sum;
    }
    let widened = [0, 1].map(|i| {
        let extension = if unsigned[i] { arith::ExtUI } else { arith::ExtSI };
        b.cast(extension, op.operand(i), word.vector(4))
    });
    let products = b.lanes_of(b.apply(arith::MulI, &widened));
    products.into_iter().fold(op.addend(), |sum, product| b.addi(sum, product))
}

/// The op's operands as words.
pub(crate) fn dot4_operands<'a>(b: Builder<'a>, op: Dot4<'a>) -> [Value<'a>; 3] {
    [op.left(), op.right(), op.addend()].map(|x| b.cast(llvm::Bitcast, x, op.sum().ty()))
}

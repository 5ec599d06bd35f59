//! The integer operations that `arith` lacks, or leaves undefined for some operands.

use oven_bridge::ir::{Builder, Op, Value};

use super::Hardware;
use crate::ops::Dot4;
use crate::stock::IntPredicate::{Eq, Ne, Slt};
use crate::stock::{Stock, constant_integer};

fn is_unsigned(op: Op<'_>) -> bool {
    op.attribute("unsigned").is_some()
}

pub(super) fn absolute<'a>(b: Builder<'a>, op: Op<'a>) -> Value<'a> {
    let x = op.operand(0);
    b.apply("arith.maxsi", &[x, b.apply("arith.subi", &[b.zero(x.ty()), x])])
}

/// The floored quotient and its remainder. LLVM drops the one that is not used.
pub(super) fn divide<'a>(b: Builder<'a>, op: Op<'a>) -> (Value<'a>, Value<'a>) {
    let (x, y) = (op.operand(0), op.operand(1));
    let [minus_one, zero, one] = [-1, 0, 1].map(|value| b.integer(x.ty(), value));
    if let Some(y) = constant_integer(y).filter(|&y| y > 0 && y.count_ones() == 1) {
        let shift = if is_unsigned(op) { "arith.shrui" } else { "arith.shrsi" };
        let (count, mask) =
            (b.integer(x.ty(), y.trailing_zeros().into()), b.integer(x.ty(), y - 1));
        return (b.apply(shift, &[x, count]), b.apply("arith.andi", &[x, mask]));
    }

    // Dividing by 1 instead gives the remainder that both special divisors should have.
    let by_zero = b.compare_integers(Eq, y, zero);
    if is_unsigned(op) {
        let safe = b.select(by_zero, one, y);
        let quotient = b.select(by_zero, zero, b.apply("arith.divui", &[x, safe]));
        return (quotient, b.apply("arith.remui", &[x, safe]));
    }
    let special = b.apply("arith.ori", &[by_zero, b.compare_integers(Eq, y, minus_one)]);
    let safe = b.select(special, one, y);
    let (truncated, rest) =
        (b.apply("arith.divsi", &[x, safe]), b.apply("arith.remsi", &[x, safe]));
    let signs_differ = b.compare_integers(Slt, b.apply("arith.xori", &[rest, y]), zero);
    let rounded_up = b.apply("arith.andi", &[signs_differ, b.compare_integers(Ne, rest, zero)]);
    let quotient = b.apply("arith.subi", &[truncated, b.select(rounded_up, one, zero)]);
    let remainder = b.apply("arith.addi", &[rest, b.select(rounded_up, y, zero)]);
    (b.select(special, b.apply("arith.muli", &[x, y]), quotient), remainder)
}

/// By repeated squaring.
pub(super) fn power<'a>(b: Builder<'a>, op: Op<'a>) -> Value<'a> {
    let (base, exponent) = (op.operand(0), op.operand(1));
    let [minus_one, zero, one] = [-1, 0, 1].map(|value| b.integer(base.ty(), value));
    let step = |b: Builder<'a>, state: &[Value<'a>]| {
        let (product, square, bits) = (state[0], state[1], state[2]);
        let is_odd = b.compare_integers(Ne, b.apply("arith.andi", &[bits, one]), zero);
        vec![
            b.select(is_odd, b.apply("arith.muli", &[product, square]), product),
            b.apply("arith.muli", &[square, square]),
            b.apply("arith.shrui", &[bits, one]),
        ]
    };
    let has_bits = |b: Builder<'a>, state: &[Value<'a>]| {
        let nonzero = b.compare_integers(Ne, state[2], zero);
        let lanes =
            (0..nonzero.ty().lanes().unwrap_or(0)).map(|lane| b.extract_lane(nonzero, lane));
        lanes.reduce(|any, lane| b.apply("arith.ori", &[any, lane])).unwrap_or(nonzero)
    };
    let product = b.while_loop(&[one, base, exponent], has_bits, step)[0];
    if is_unsigned(op) {
        return product;
    }
    // A negative exponent's bits have its parity, so the product is right for 1 and -1.
    let not_unit = [one, minus_one].map(|unit| b.compare_integers(Ne, base, unit));
    let negative = b.compare_integers(Slt, exponent, zero);
    let vanishes = b.apply("arith.andi", &[negative, b.apply("arith.andi", &not_unit)]);
    b.select(vanishes, zero, product)
}

pub(super) fn dot4<'a>(b: Builder<'a>, hardware: Hardware, op: Op<'a>) -> Value<'a> {
    let op = op.cast::<Dot4>().expect("this is the op's row");
    let (word, unsigned) = (op.sum().ty(), [op.left_unsigned(), op.right_unsigned()]);
    if let Some(name) = hardware.dot4[usize::from(unsigned[0])][usize::from(unsigned[1])] {
        let mut operands =
            [op.left(), op.right()].map(|x| b.cast("llvm.bitcast", x, word)).to_vec();
        operands.push(op.addend());
        // AMD's takes whether to saturate.
        operands.extend(name.contains("amdgcn").then(|| b.zero(b.context().integer_type(1))));
        return b.intrinsic(name, &operands, Some(word)).result(0);
    }
    let factors = [0, 1].map(|i| {
        let extension = if unsigned[i] { "arith.extui" } else { "arith.extsi" };
        b.cast(extension, op.operand(i), word.vector(4))
    });
    let products = b.lanes_of(b.apply("arith.muli", &factors));
    products.into_iter().fold(op.addend(), |sum, product| b.apply("arith.addi", &[sum, product]))
}

//! The operations that `arith` and `math` lack, or leave undefined for some operands.

use oven_bridge::define::Verdict;
use oven_bridge::ir::Op;
use oven_bridge::{ensure, ops};

use super::kinds::{Floats, Integers, Numbers};

ops! {
    pub(crate) static MATH_OPS;

    /// The logistic function, 1 / (1 + exp(-x)), of a float or of each lane. It cannot be
    /// lowered for `f64`.
    ///
    /// An older spelling repeats the type, as in `: f32 -> f32`.
    ///
    /// ```mlir
    /// %y = oven.sigmoid %x : f32
    /// ```
    Sigmoid = "oven.sigmoid" {
        operands: { input: Floats },
        results: { output: Floats },
        syntax: [Operands, SameType],
        effects: [],
        verify: |op| verify_one_type(*op, false),
    }

    /// Python's `//`: the quotient, rounded down. For integers, a divisor of 0 gives 0, and the
    /// most negative value divided by -1 wraps.
    ///
    /// ```mlir
    /// %q = oven.floor_divide %i, %j : i32
    /// %u = oven.floor_divide %i, %j {unsigned} : i32
    /// ```
    FloorDivide = "oven.floor_divide" {
        operands: { dividend: Numbers, divisor: Numbers },
        attributes: { unsigned: bool },
        results: { quotient: Numbers },
        syntax: [Operands, SameType],
        effects: [],
        verify: |op| verify_one_type(*op, op.unsigned()),
    }

    /// Python's `%`: the remainder that has the divisor's sign. For integers, a divisor of 0
    /// gives 0.
    ///
    /// ```mlir
    /// %r = oven.modulo %x, %x : f32
    /// ```
    Modulo = "oven.modulo" {
        operands: { dividend: Numbers, divisor: Numbers },
        attributes: { unsigned: bool },
        results: { remainder: Numbers },
        syntax: [Operands, SameType],
        effects: [],
        verify: |op| verify_one_type(*op, op.unsigned()),
    }

    /// An integer to an integer's power, wrapping. A negative power is 0 unless the base is 1 or -1.
    ///
    /// ```mlir
    /// %n = oven.power %i, %j : i32
    /// ```
    Power = "oven.power" {
        operands: { base: Integers, exponent: Integers },
        attributes: { unsigned: bool },
        results: { power: Integers },
        syntax: [Operands, SameType],
        effects: [],
        verify: |op| verify_one_type(*op, op.unsigned()),
    }

    /// Truncates a float to an integer, saturating at the type's limits. NaN gives 0.
    ///
    /// ```mlir
    /// %n = oven.to_integer %x : (f32) -> i32
    /// ```
    ToInteger = "oven.to_integer" {
        operands: { input: Floats },
        attributes: { unsigned: bool },
        results: { output: Integers },
        syntax: [Operands, Signature],
        effects: [],
        verify: |op| {
            let (from, to) = (op.input().ty(), op.output().ty());
            ensure!(from.lanes() == to.lanes(), "must keep the lanes of {from}, not give {to}");
            Ok(())
        },
    }
}

fn verify_one_type(op: Op<'_>, unsigned: bool) -> Verdict {
    let to = op.result(0).ty();
    for from in op.operands().into_iter().map(|operand| operand.ty()) {
        ensure!(from == to, "must give its operand's type {from}, not {to}");
    }
    ensure!(!(unsigned && to.scalar().is_float()), "cannot be unsigned on floats");
    Ok(())
}

//! The operations that `arith` and `math` lack, or leave undefined for some operands.

use oven_bridge::define::Verdict;
use oven_bridge::ir::Op;
use oven_bridge::{ensure, ops};

use super::kinds::{EachFloat, EachInteger, EachNumber, EachSmallFloat, I32, Octets, Words};

ops! {
    pub static MATH_OPS;

    /// The logistic function, 1 / (1 + exp(-x)), of a float or of each lane. `approximate` is
    /// what `fastmath<afn>` is to the ops of `math`.
    ///
    /// An older spelling repeats the type, as in `: f32 -> f32`.
    ///
    /// ```mlir
    /// %y = oven.sigmoid %x : f32
    /// ```
    Sigmoid = "oven.sigmoid" {
        operands: { input: EachFloat },
        attributes: { approximate: bool },
        results: { output: EachFloat },
        syntax: [Operands, SameType],
        effects: [],
        verify: |op| verify_one_type(*op, false),
    }

    /// The natural logarithm of the gamma function's magnitude, of a float or of each lane.
    ///
    /// ```mlir
    /// %y = oven.lgamma %x : f32
    /// ```
    Lgamma = "oven.lgamma" {
        operands: { input: EachFloat },
        results: { output: EachFloat },
        syntax: [Operands, SameType],
        effects: [],
        verify: |op| verify_one_type(*op, false),
    }

    /// The distance of the point (x, y) from the origin. It overflows only if the result does, and
    /// is infinite if either operand is, even beside a NaN.
    ///
    /// ```mlir
    /// %r = oven.hypot %x, %x : f32
    /// ```
    Hypot = "oven.hypot" {
        operands: { x: EachFloat, y: EachFloat },
        results: { distance: EachFloat },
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
        operands: { dividend: EachNumber, divisor: EachNumber },
        attributes: { unsigned: bool },
        results: { quotient: EachNumber },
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
        operands: { dividend: EachNumber, divisor: EachNumber },
        attributes: { unsigned: bool },
        results: { remainder: EachNumber },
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
        operands: { base: EachInteger, exponent: EachInteger },
        attributes: { unsigned: bool },
        results: { power: EachInteger },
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
        operands: { input: EachFloat },
        attributes: { unsigned: bool },
        results: { output: EachInteger },
        syntax: [Operands, Signature],
        effects: [],
        verify: |op| verify_lanes(*op),
    }

    /// Rounds to the nearest 8-bit float, with ties to even. Anything beyond the largest finite
    /// value gives that, infinities too. NaN stays NaN. `arith.extf` is the way back.
    ///
    /// ```mlir
    /// %small = oven.saturate %x : (f32) -> f8E4M3FN
    /// ```
    Saturate = "oven.saturate" {
        operands: { input: EachFloat },
        results: { output: EachSmallFloat },
        syntax: [Operands, Signature],
        effects: [],
        verify: |op| verify_lanes(*op),
    }

    /// `addend` plus the products of the lanes, wrapping. Each vector is signed unless its flag is set.
    ///
    /// ```mlir
    /// %bytes = arith.constant dense<3> : vector<4xi8>
    /// %sum = oven.dot4 %bytes, %bytes, %i {left_unsigned} : (vector<4xi8>, vector<4xi8>, i32) -> i32
    /// ```
    Dot4 = "oven.dot4" {
        operands: { left: Octets, right: Octets, addend: I32 },
        attributes: { left_unsigned: bool, right_unsigned: bool },
        results: { sum: I32 },
        syntax: [Operands, Signature],
        effects: [],
    }

    /// The counter-based generator Threefry-4x32, with 20 rounds.
    ///
    /// ```mlir
    /// %zeros = arith.constant dense<0> : vector<4xi32>
    /// %random = oven.threefry %zeros, %zeros : vector<4xi32>
    /// ```
    Threefry = "oven.threefry" {
        operands: { key: Words, counter: Words },
        results: { words: Words },
        syntax: [Operands, SameType],
        effects: [],
    }
}

fn verify_lanes(op: Op<'_>) -> Verdict {
    let (from, to) = (op.operand(0).ty(), op.result(0).ty());
    ensure!(from.with_scalar(to.scalar()) == to, "must keep the lanes of {from}, not give {to}");
    Ok(())
}

fn verify_one_type(op: Op<'_>, unsigned: bool) -> Verdict {
    let to = op.result(0).ty();
    for from in op.operands().into_iter().map(|operand| operand.ty()) {
        ensure!(from == to, "must give its operand's type {from}, not {to}");
    }
    ensure!(!(unsigned && to.scalar().is_float()), "cannot be unsigned on floats");
    Ok(())
}

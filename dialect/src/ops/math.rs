//! The functions that the `math` dialect lacks.

use oven_bridge::{ensure, ops};

use super::kinds::Floats;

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
        verify: |op| {
            let (from, to) = (op.input().ty(), op.output().ty());
            ensure!(from == to, "must give its operand's type {from}, not {to}");
            Ok(())
        },
    }
}

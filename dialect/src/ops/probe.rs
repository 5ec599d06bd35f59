//! How an instrumented kernel talks to `oven check`.

use oven_bridge::{ensure, ops};

use super::kinds::{I64, Natural, Stored};

ops! {
    pub static PROBE_OPS;

    /// Hands the thread's number and data to whatever observes the launch, and gives the data as
    /// that leaves it. `oven-instrument` adds these, and only the CPU can run them.
    ///
    /// ```mlir
    /// %address = arith.extsi %i : i32 to i64
    /// %loaded = oven.probe %address, %x {site = 3 : i32} : (i64, f32) -> f32
    /// ```
    Probe = "oven.probe" {
        operands: { number: I64, data: Stored },
        attributes: { site: Natural },
        results: { answer: Stored },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| {
            let (from, to) = (op.data().ty(), op.answer().ty());
            ensure!(from == to, "must give its data's type {from}, not {to}");
            Ok(())
        },
    }
}

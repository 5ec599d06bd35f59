//! Drops the schedules that `transform-interpreter` leaves in its output.

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Ir, Op};
use oven_dialect::DIALECT;
use oven_stock::builtin;

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-erase-schedules",
    summary: "Erase the ops of the transform dialect, and the modules that hold nothing else",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

const HAS_SCHEDULES: &str = "transform.with_named_sequence";

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let ir = pass.ir();
    erase_in(ir, ir.root());
    Ok(())
}

fn erase_in<'a>(ir: &'a Ir, module: Op<'a>) {
    module.remove_attribute(HAS_SCHEDULES);
    for op in module.children().into_iter().rev() {
        if op.dialect() == "transform" && op.result_count() == 0 {
            ir.erase(op);
        } else if op.is::<builtin::Module>() && !op.children().is_empty() {
            erase_in(ir, op);
            if op.children().is_empty() {
                ir.erase(op);
            }
        }
    }
}

//! The way out of the dialect.

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Value};
use oven_stock::{Stock, scf};

use crate::ops::{Distance, Sum};

pub static PASS: PassDefinition = PassDefinition {
    name: "series-lower",
    summary: "Replace series ops by loops and arithmetic",
    options: &[],
    dialect: &crate::DIALECT,
    action: Action::Pass(lower),
};

fn lower(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let ir = pass.ir();
    for op in ir.root().descendants() {
        if let Some(sum) = op.cast::<Sum>() {
            ir.replace(op, [sum_as_loop(ir, sum)]);
        } else if let Some(distance) = op.cast::<Distance>() {
            let (b, x, y) = (Builder::before(op), distance.left(), distance.right());
            ir.replace(op, [b.subi(b.maxsi(x, y), b.minsi(x, y))]);
        }
    }
    Ok(())
}

/// The sum's block becomes the loop's, with the total so far as a second argument.
fn sum_as_loop<'a>(ir: &'a Ir, sum: Sum<'a>) -> Value<'a> {
    let (b, body, ty) = (Builder::before(*sum), sum.body(), sum.total().ty());
    let (zero, one) = (b.integer(ty, 0), b.integer(ty, 1));
    let looped = *scf::For::build(b, zero, sum.count(), one, [zero], [ty]);
    ir.move_blocks(*sum, looped);

    let end = body.terminator().expect("the verifier checks the body");
    let b = Builder::before(end);
    scf::Yield::build(b, [b.addi(body.add_argument(ty, b.location()), end.operand(0))]);
    ir.erase(end);
    looped.result(0)
}

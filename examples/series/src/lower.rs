//! The way out of the dialect.

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Attribute, Builder, Ir, Type, Value};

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
            let b = Builder::before(op);
            let [high, low] = ["arith.maxsi", "arith.minsi"]
                .map(|name| binary(b, name, distance.left(), distance.right()));
            ir.replace(op, [binary(b, "arith.subi", high, low)]);
        }
    }
    Ok(())
}

/// The sum's block becomes the loop's, with the total so far as a second argument.
fn sum_as_loop<'a>(ir: &'a Ir, sum: Sum<'a>) -> Value<'a> {
    let (b, body, ty) = (Builder::before(*sum), sum.body(), sum.total().ty());
    let (zero, one) = (constant(b, ty, 0), constant(b, ty, 1));
    let looped = b.op("scf.for").operands([zero, sum.count(), one, zero]).results([ty]);
    let looped = looped.regions(1).build();
    ir.move_blocks(*sum, looped);

    let end = body.terminator().expect("the verifier checks the body");
    let b = Builder::before(end);
    let total = binary(b, "arith.addi", body.add_argument(ty, b.location()), end.operand(0));
    b.op("scf.yield").operands([total]).build();
    ir.erase(end);
    looped.result(0)
}

pub fn constant<'a>(b: Builder<'a>, ty: Type<'a>, value: i64) -> Value<'a> {
    b.op("arith.constant").attribute("value", Attribute::integer(ty, value)).value(ty)
}

pub fn binary<'a>(b: Builder<'a>, name: &str, left: Value<'a>, right: Value<'a>) -> Value<'a> {
    b.op(name).operands([left, right]).value(left.ty())
}

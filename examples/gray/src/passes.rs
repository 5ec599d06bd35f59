//! The ways into the dialect and out of it.

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Value};

use crate::dialect::{DIALECT, Decode, Encode};

pub static IMPORT: PassDefinition = PassDefinition {
    name: "gray-import",
    summary: "Replace calls of gray_encode and gray_decode by ops",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(import),
};

pub static LOWER: PassDefinition = PassDefinition {
    name: "gray-lower",
    summary: "Replace gray ops by arithmetic",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(lower),
};

fn import(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let ir = pass.ir();
    for op in ir.root().descendants() {
        let (b, operands, results) = (Builder::before(op), op.operands(), op.results());
        let callee = op.attribute("callee").and_then(|callee| callee.as_symbol());
        let value = match (callee, &operands[..], &results[..]) {
            (Some("gray_encode"), &[x], &[y]) => Encode::build(b, x, y.ty()).code(),
            (Some("gray_decode"), &[x], &[y]) => Decode::build(b, x, y.ty()).number(),
            _ => continue,
        };
        ir.replace(op, [value]);
    }
    Ok(())
}

fn lower(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let ir = pass.ir();
    for op in ir.root().descendants() {
        let shifts: &[i64] = match op {
            _ if op.is::<Encode>() => &[1],
            _ if op.is::<Decode>() => &[1, 2, 4, 8, 16],
            _ => continue,
        };
        let b = Builder::before(op);
        let value = shifts.iter().fold(op.operand(0), |x, &shift| xor_shifted(b, x, shift));
        ir.replace(op, [value]);
    }
    Ok(())
}

/// `x ^ (x >> shift)`
fn xor_shifted<'a>(b: Builder<'a>, x: Value<'a>, shift: i64) -> Value<'a> {
    let shift = b.op("arith.constant").attribute("value", b.context().integer(32, shift));
    let shifted = b.op("arith.shrui").operands([x, shift.value(x.ty())]).value(x.ty());
    b.op("arith.xori").operands([x, shifted]).value(x.ty())
}

//! A complex number as two values. MLIR's own patterns have expanded the arithmetic by now.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, Op, Type, Value};
use oven_stock::{Stock, complex};

use crate::import::bits::reinterpret;
use crate::import::parts::{Aggregate, dissolve, join, split};

const COMPLEX: Aggregate = Aggregate {
    parts: |ty| Some(vec![ty.complex_part()?; 2]),
    take_apart: |b, z| {
        [complex::Re, complex::Im].map(|name| b.cast(name, z, part(z.ty()))).to_vec()
    },
    put_together: |b, parts, ty| complex::Create::build(b, parts[0], parts[1], ty).result(),
};

fn part(ty: Type<'_>) -> Type<'_> {
    ty.complex_part().unwrap_or(ty)
}

pub(super) fn is_arithmetic(op: Op<'_>) -> bool {
    let others = [complex::Bitcast, complex::Constant, complex::Create, complex::Im, complex::Re];
    op.dialect() == "complex" && !others.contains(&op.name())
}

pub(super) fn import<'a>(ir: &'a Ir, module: Op<'a>) -> Result<(), Failed> {
    let ops = module.descendants();
    if !ops.iter().flat_map(|op| op.defined_values()).any(|it| it.ty().complex_part().is_some()) {
        return Ok(());
    }
    for op in ops.into_iter().filter(|op| op.dialect() == "complex") {
        let value = rewritten(op).ok_or_else(|| op.error("is not supported in device code"))?;
        ir.replace(op, [value]);
    }
    dissolve(ir, module, &COMPLEX);
    Ok(())
}

fn rewritten(op: Op<'_>) -> Option<Value<'_>> {
    let (b, ty) = (Builder::before(op), op.result(0).ty());
    let halves = || Some(split(b, op.operand(0), (COMPLEX.parts)(op.operand(0).ty())?));
    let parts = match op.name() {
        complex::Re => return Some(halves()?[0]),
        complex::Im => return Some(halves()?[1]),
        complex::Create => op.operands(),
        complex::Constant => {
            let numbers = op.cast::<complex::Constant>()?.value()?.as_list()?;
            numbers.into_iter().map(|number| b.constant(part(ty), number)).collect()
        }
        complex::Bitcast => {
            let from = halves().unwrap_or(op.operands());
            let parts = reinterpret(b, &from, part(ty))?;
            if ty.complex_part().is_none() {
                return parts.first().copied();
            }
            parts
        }
        _ => return None,
    };
    Some(join(b, parts, ty))
}

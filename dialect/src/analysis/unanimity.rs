//! Tries a branch or a loop with each thread of a block, where only its position goes into it.

use oven_bridge::ir::{Op, Value};

use super::References;
use crate::ops::{BlockSize, LaneId, ThreadId, WARP_LANES, WarpId};
use crate::stock::constant_integer;

/// How many values one thread may evaluate.
const FUEL: u32 = 256;

/// Whether all threads of such a block are known to take the same arm, or as many rounds.
pub(crate) fn is_unanimous<'a>(op: Op<'a>, shape: [i32; 3], references: &References<'a>) -> bool {
    let shape = shape.map(i64::from);
    let mut decisions = (0..shape.iter().product())
        .map(|number| Thread { number, shape, references, fuel: FUEL }.decision(op));
    let first = decisions.next().flatten();
    first.is_some() && decisions.all(|decision| decision == first)
}

struct Thread<'t, 'a> {
    number: i64,
    shape: [i64; 3],
    references: &'t References<'a>,
    fuel: u32,
}

impl<'a> Thread<'_, 'a> {
    fn decision(&mut self, op: Op<'a>) -> Option<i64> {
        let mut operand = |position| self.value(op.operand(position), &[]);
        match op.name() {
            "scf.if" => operand(0),
            "scf.for" => {
                let (start, end, step) = (operand(0)?, operand(1)?, operand(2)?);
                (step > 0).then(|| ((end - start).max(0) as u64).div_ceil(step as u64) as i64)
            }
            _ => None,
        }
    }

    /// It gives up on whatever is negative or would wrap, so that signedness never matters.
    fn value(&mut self, value: Value<'a>, parameters: &[(Value<'a>, i64)]) -> Option<i64> {
        self.fuel = self.fuel.checked_sub(1)?;
        let Some(op) = value.defining_op() else {
            return parameters.iter().find(|(it, _)| *it == value).map(|&(_, number)| number);
        };
        let result = op.results().iter().position(|&it| it == value)?;
        let bits = value.ty().integer_bits()?;
        let given = |op: Op<'a>, region: usize| {
            op.regions().get(region)?.entry()?.terminator()?.operands().get(result).copied()
        };
        let number = match op.name() {
            "arith.constant" if bits == 1 => constant_integer(value)? & 1,
            "arith.constant" => constant_integer(value)?,
            "scf.if" => {
                let arm = usize::from(self.value(op.operand(0), parameters)? == 0);
                self.value(given(op, arm)?, parameters)?
            }
            _ => {
                let operands = op.operands().into_iter().map(|it| self.value(it, parameters));
                let operands = operands.collect::<Option<Vec<_>>>()?;
                match self.references.callee(op).filter(|_| op.name() == "func.call") {
                    Some(callee) => {
                        let body =
                            callee.body().filter(|_| callee.regions()[0].blocks().len() == 1);
                        let bound: Vec<_> = body?.arguments().into_iter().zip(operands).collect();
                        self.value(given(callee, 0)?, &bound)?
                    }
                    None => self.position(op).or_else(|| computed(op, &operands))?,
                }
            }
        };
        (number >= 0 && number >> bits.saturating_sub(1).clamp(1, 63) == 0).then_some(number)
    }

    fn position(&self, op: Op<'a>) -> Option<i64> {
        let (number, shape, lanes) = (self.number, self.shape, i64::from(WARP_LANES));
        let along = |axis: usize| number / shape[..axis].iter().product::<i64>() % shape[axis];
        (op.cast::<ThreadId>().map(|id| along(id.dimension() as usize)))
            .or_else(|| op.cast::<BlockSize>().map(|size| shape[size.dimension() as usize]))
            .or_else(|| op.is::<LaneId>().then_some(number % lanes))
            .or_else(|| op.is::<WarpId>().then_some(number / lanes))
    }
}

fn computed(op: Op<'_>, operands: &[i64]) -> Option<i64> {
    match (op.name(), operands) {
        ("arith.extui" | "arith.trunci", &[x]) => Some(x),
        ("arith.extsi", &[x]) if op.operand(0).ty().integer_bits() != Some(1) => Some(x),
        ("arith.addi", &[x, y]) => x.checked_add(y),
        ("arith.subi", &[x, y]) => x.checked_sub(y),
        ("arith.muli", &[x, y]) => x.checked_mul(y),
        ("oven.floor_divide" | "arith.divsi" | "arith.divui", &[x, y]) => x.checked_div(y),
        ("oven.modulo" | "arith.remsi" | "arith.remui", &[x, y]) => x.checked_rem(y),
        ("arith.andi", &[x, y]) => Some(x & y),
        ("arith.ori", &[x, y]) => Some(x | y),
        ("arith.xori", &[x, y]) => Some(x ^ y),
        ("arith.shli", &[x, y @ ..63]) => x.checked_mul(1 << y),
        ("arith.shrsi" | "arith.shrui", &[x, y @ ..63]) => Some(x >> y),
        ("arith.select", &[condition, x, y]) => Some(if condition != 0 { x } else { y }),
        ("arith.cmpi", &[x, y]) => {
            // In the order of `IntPredicate`.
            let answers =
                [x == y, x != y].into_iter().chain([x < y, x <= y, x > y, x >= y].repeat(2));
            let predicate = op.attribute("predicate")?.as_integer()?;
            answers.map(i64::from).nth(predicate as usize)
        }
        _ => None,
    }
}

//! A short arm of a divergent branch that only computes runs for every lane, and a select picks the
//! results. That is quicker than the branch around it, both to run and to compile.

use oven_bridge::Failed;
use oven_bridge::ir::{Op, Value};
use oven_stock::{Stock, arith, constant_integer, math, scf};

use super::{Carried, ops_of};
use crate::scalar::DIVISIONS;
use crate::target::Simd;
use crate::target::cpu::calls::sharing::is_scalarised;
use crate::target::cpu::gang::{Gang, MaskedBuilder};
use crate::target::cpu::shapes::{UNIFORM, is_elementwise, passed_on};

/// About what a mispredicted branch costs, in ops.
const MAX_COST: usize = 24;

/// Whether these ops may run when no lane needs them, and are cheap enough for that.
pub(crate) fn can_speculate(ops: &[Op<'_>], simd: Simd) -> bool {
    spend(ops.iter().copied(), MAX_COST, simd).is_some()
}

/// What is left of the budget after these ops.
fn spend<'a>(mut ops: impl Iterator<Item = Op<'a>>, budget: usize, simd: Simd) -> Option<usize> {
    ops.try_fold(budget, |left, op| match op.name() {
        scf::If => {
            spend(op.children().into_iter(), left.checked_sub(op.result_count().max(1))?, simd)
        }
        _ if is_scalarised(op, simd) => None,
        scf::Yield | arith::Constant => Some(left),
        arith::DivF | arith::RemF | math::Sqrt => left.checked_sub(MAX_COST / 2),
        name if DIVISIONS.contains(&name) => {
            constant_integer(op.operand(1)).filter(|&divisor| divisor > 0)?;
            left.checked_sub(MAX_COST / 4)
        }
        _ => left.checked_sub(1).filter(|_| is_elementwise(op)),
    })
}

impl<'a> Gang<'a> {
    /// Runs one arm of an `scf.if` whatever its condition, and gives what that yields.
    pub(crate) fn speculate(
        &mut self,
        at: MaskedBuilder<'a>,
        op: Op<'a>,
        arm: usize,
    ) -> Carried<'a> {
        for inner in ops_of(op, arm) {
            let at = MaskedBuilder { b: at.b.located(inner.location()), ..at };
            if inner.is::<scf::If>() { self.select(at, inner) } else { self.compute(at, inner) }?;
        }
        Ok(self.carry(at.b, &self.all_parts(&passed_on(op, arm)), &op.results()))
    }

    /// Runs an `scf.if` without a branch.
    pub(crate) fn select(&mut self, at: MaskedBuilder<'a>, op: Op<'a>) -> Result<(), Failed> {
        let (first, second) = (self.speculate(at, op, 0)?, self.speculate(at, op, 1)?);
        let condition = self.scalar(op.operand(0));
        let condition = match condition.shape {
            UNIFORM => condition.value,
            _ => self.vector(at.b, condition),
        };
        let pick = |(x, y): (Value<'a>, _)| at.b.select(condition, x, y);
        self.bind(&op.results(), &first.into_iter().zip(second).map(pick).collect::<Vec<_>>());
        Ok(())
    }
}

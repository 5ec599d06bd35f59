//! A gang that has run for long asks the runtime whether to go on, so that any launch can be stopped.
//!
//! Each round of a loop burns fuel, in proportion to its ops. The gang polls when none is left.

use std::collections::HashMap;

use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::analysis::is_loop;
use oven_dialect::ops::{Local, Print, array_type};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, constant_integer, func, scf};

use crate::common::arrays::alloca;
use crate::target::cpu::entry::launch::Field;
use crate::target::cpu::gang::Gang;
use crate::target::cpu::tiles::routine_ops;

/// That many ops take some tens of microseconds, or a tenth of a second if each misses the caches.
const FULL_TANK: u64 = 1 << 17;

pub(crate) struct Fuel<'a> {
    pub(crate) tank: Value<'a>,
    /// What a round burns, for each loop that may run long, and what a run of the function does.
    rounds: HashMap<Op<'a>, u64>,
}

impl<'a> Fuel<'a> {
    pub(crate) fn new(b: Builder<'a>, kernel: Op<'a>) -> Self {
        let tank = alloca(b, b.context().integer_type(32), 0);
        b.llvm_store(b.i32(FULL_TANK as i32), tank, 4);
        Self::in_tank(kernel, tank)
    }

    /// A helper that is out of line burns its caller's fuel.
    pub(crate) fn in_tank(function: Op<'a>, tank: Value<'a>) -> Self {
        let mut fuel = Self { tank, rounds: HashMap::new() };
        let whole = fuel.weigh(function);
        fuel.rounds.insert(function, whole.min(FULL_TANK));
        fuel
    }

    /// What the op costs the code around it. A loop that burns its own fuel costs nothing more.
    fn weigh(&mut self, op: Op<'a>) -> u64 {
        let inside: u64 = op.children().into_iter().map(|inner| self.weigh(inner)).sum();
        if !is_loop(op) {
            return inside + own_weight(op);
        }
        let whole = constant_rounds(op).map(|rounds| rounds.saturating_mul(inside));
        whole.filter(|&whole| whole <= FULL_TANK).unwrap_or_else(|| {
            self.rounds.insert(op, inside.min(FULL_TANK));
            1
        })
    }
}

fn own_weight(op: Op<'_>) -> u64 {
    match op.cast::<Local>() {
        Some(local) => array_type(local.array()).bytes(),
        None if op.is::<Print>() => 1024,
        None if op.is::<func::Call>() => routine_ops(op).unwrap_or(64),
        None => 1,
    }
}

pub(crate) fn constant_rounds(op: Op<'_>) -> Option<u64> {
    if !op.is::<scf::For>() {
        return None;
    }
    let natural = |position| u64::try_from(constant_integer(op.operand(position))?).ok();
    let step = natural(2).filter(|&step| step > 0)?;
    Some(natural(1)?.saturating_sub(natural(0)?).div_ceil(step))
}

impl<'a> Gang<'a> {
    /// Accounts for one round of a loop, or for one run of the function.
    pub(crate) fn burn_fuel(&self, b: Builder<'a>, looped: Op<'a>) {
        let Some(launch) = &self.launch else { return };
        let Some(&round) = launch.fuel.rounds.get(&looped) else { return };
        let (tank, word) = (launch.fuel.tank, b.context().integer_type(32));
        let left = b.subi(b.llvm_load(tank, word, 4), b.i32(round as i32));
        b.llvm_store(left, tank, 4);
        let is_empty = b.cmpi(CmpIPredicate::Slt, left, b.i32(0));

        b.if_then(b.unlikely(is_empty), |b| {
            launch.call(b, Field::Poll, &[]);
            b.llvm_store(b.i32(FULL_TANK as i32), tank, 4);
        });
    }
}

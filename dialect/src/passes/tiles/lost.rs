//! A helper that assigns to its parameter has a tile of its own from then on. What it adds to that
//! never reaches the caller, unless it is returned.

use std::collections::{HashMap, HashSet};

use oven_bridge::Failed;
use oven_bridge::define::Constraint;
use oven_bridge::ir::{Op, Value};

use crate::Function;
use crate::analysis::influenced;
use crate::ops::Mma;
use crate::ops::kinds::Tile;

/// Refuses a product that a function of tiles neither stores, returns nor passes on.
pub(super) fn check(function: Function<'_>) -> Result<(), Failed> {
    if !function.argument_types().into_iter().any(Tile::accepts) {
        return Ok(());
    }
    let ops = function.descendants();
    let live = live_values(&ops);
    match ops.into_iter().filter_map(Op::cast::<Mma>).find(|op| !live.contains(&op.sum())) {
        Some(op) => Err(op.location().error(
            "this product is lost when the helper ends; one that assigns to its parameter, \
             even by `*=`, must return the new tile, as in `acc = step(acc)`",
        )),
        None => Ok(()),
    }
}

/// The values that bear on a call or on an op with no result. Going round a loop is no use.
fn live_values<'a>(ops: &[Op<'a>]) -> HashSet<Value<'a>> {
    let (mut sources, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for &op in ops {
        for (position, operand) in op.operands().into_iter().enumerate() {
            let receivers = influenced(op, position);
            if receivers.is_empty() || op.name() == "func.call" {
                pending.push(operand);
            }
            receivers.into_iter().for_each(|it| sources.entry(it).or_default().push(operand));
        }
    }
    let mut live = HashSet::new();
    while let Some(value) = pending.pop() {
        if live.insert(value) {
            pending.extend(sources.remove(&value).unwrap_or_default());
        }
    }
    live
}

//! Keeps each product that takes a tile through shared memory a barrier for the kernel's own accesses.
//!
//! The barrier after a copy serves for that, unless an access lies between it and the product.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use oven_bridge::ir::Op;
use oven_dialect::Function;
use oven_dialect::analysis::{References, is_only_read};
use oven_dialect::attributes::RESTRICT;
use oven_dialect::ops::{self, Mma};
use oven_stock::{cf, scf};

use super::lookahead::is_pure;
use super::plan::{Copied, Plan, Reader};
use crate::tiles::is_shared_array;
use crate::tiles::origins::Origin;

/// The products for which the barrier of a copy cannot stand in.
pub(super) fn apart_from_copies<'a>(
    plan: &Plan<'a>,
    kernel: Function<'a>,
    references: &References<'a>,
) -> HashSet<Op<'a>> {
    let readers =
        || plan.copied.iter().flat_map(|copy| copy.readers.iter().map(move |it| (copy, it)));
    let redirected: HashSet<_> = readers().map(|(_, it)| (it.0, it.1)).collect();
    let is_replaced = |load: Op<'a>| load.result(0).uses().iter().all(|it| redirected.contains(it));
    let (are_apart, mut known) = (kernel.attribute(RESTRICT.name).is_some(), HashMap::new());
    let mut is_constant = |pointer| {
        Origin::of(pointer).filter(|_| are_apart).is_some_and(|Origin { parameter, .. }| {
            *known.entry(parameter).or_insert_with(|| is_only_read(parameter, references))
        })
    };
    let mut may_race = |op: Op<'a>| match op.name() {
        ops::LoadTile if is_replaced(op) => false,
        ops::LoadTile | ops::Gather | ops::Load | ops::VLoad => !is_constant(op.operand(0)),
        ops::Mma => op.operands().into_iter().any(is_shared_array),
        ops::ReduceRows | ops::Take | ops::ThreefryTile | ops::AssertTile | cf::Assert => false,
        ops::Smem | ops::Slice | ops::Address | ops::Barrier | ops::ThreadId => false,
        scf::For | scf::If | scf::Yield => false,
        _ => !is_pure(op),
    };
    let mut products = HashSet::new();
    for (copy, &Reader(op, _)) in readers() {
        if op.is::<Mma>() && between(copy, op).any(&mut may_race) {
            products.insert(op);
        }
    }
    products
}

/// What may run after the copy's barrier and before the product.
fn between<'a>(copy: &Copied<'a>, product: Op<'a>) -> impl Iterator<Item = Op<'a>> {
    let block = copy.load.block();
    let first = if copy.stages > 1 { block.and_then(|it| it.first_op()) } else { Some(*copy.load) };
    let outer = product.ancestors().find(|it| it.block() == block);
    let earlier =
        successors(first, |op| op.next()).take_while(move |&op| op != outer.unwrap_or(product));
    earlier.chain(outer).flat_map(|op| op.descendants().into_iter().chain([op]))
}

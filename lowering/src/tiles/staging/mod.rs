//! Brings the tiles that products take into shared memory.
//!
//! A tile that is loaded from an argument is copied there without passing through registers, and in a
//! loop some iterations ahead. Any other is stored there just before its product.

mod barriers;
mod lookahead;
mod plan;

use std::collections::HashMap;

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::analysis::References;
use oven_dialect::ops::{
    Address, Barrier, Broadcast, CommitCopies, CopyTile, Gather, Slice, Smem, StoreTile, Take,
    WaitCopies, array_type, matrix_of,
};
use oven_dialect::{ArrayType, Function};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, scf};

use super::TileTarget;
use super::index::sum;
use crate::target::MemoryLimits;
use lookahead::{Lookahead, is_pure};
use plan::{Buffer, Copied, Plan, Reader};

pub(super) fn stage_operands<'a>(
    ir: &'a Ir,
    kernel: Function<'a>,
    references: &References<'a>,
    (target, limits): (&TileTarget, &MemoryLimits),
    threads: i32,
) -> Result<(), Failed> {
    let best = |may_copy| Plan::best(kernel, references, (target, limits), threads, may_copy);
    let mut plan = best(true);
    let mut products = barriers::apart_from_copies(&plan, kernel, references);
    if target.engine.is_checked() && !products.is_empty() {
        // The copies' barriers lie elsewhere on other targets, so they must hide no race.
        plan = best(false);
    } else {
        plan.stored.iter().for_each(|(product, _)| _ = products.remove(product));
        products.into_iter().for_each(|product| _ = Barrier::build(Builder::before(product)));
    }
    let Plan { copied, stored } = plan;
    for (product, operands) in stored {
        store(product, &operands)?;
    }

    let (ahead, in_place): (Vec<_>, Vec<_>) = copied.iter().partition(|it| it.stages > 1);
    copy_in_place(&in_place)?;
    let mut rest = &ahead[..];
    while let Some(first) = rest.first() {
        let (group, later) =
            rest.split_at(rest.partition_point(|it| it.load.block() == first.load.block()));
        pipeline(ir, group)?;
        rest = later;
    }
    let mut loads: Vec<_> = copied.iter().map(|it| it.load).collect();
    loads.dedup_by_key(|load| **load);
    for reader in copied.iter().flat_map(|it| &it.readers).filter(|it| it.0.is::<Take>()) {
        ir.erase(reader.0);
    }
    loads.into_iter().filter(|load| !load.tile().is_used()).for_each(|load| ir.erase(*load));
    Ok(())
}

fn declare<'a>(b: Builder<'a>, buffer: &Buffer<'a>) -> Result<Value<'a>, Failed> {
    let ty = buffer.array.to_type(b.location())?;
    Ok(Smem::build(b, Some(format!("tile operand {}", buffer.number)), ty).memory())
}

fn store<'a>(product: Op<'a>, operands: &[(usize, Buffer<'a>)]) -> Result<(), Failed> {
    let b = Builder::before(product);
    Barrier::build(b);
    for (position, buffer) in operands {
        let (tile, array) = (product.operand(*position), declare(b, buffer)?);
        let [rows, columns] = matrix_of(tile).0.map(|length| b.i32(length));
        let start = Address::build(b, array, buffer.array.pointer_type()).pointer();
        StoreTile::build(b, tile, start, vec![b.i32(0), columns, rows, columns]);
        product.set_operand(*position, array);
    }
    Barrier::build(b);
    Ok(())
}

/// Copies with nothing but arithmetic between them share one wait.
fn copy_in_place<'a>(copies: &[&Copied<'a>]) -> Result<(), Failed> {
    let mut groups: Vec<Vec<&Copied<'a>>> = Vec::new();
    for &copy in copies {
        let follows = |last: &&Copied<'a>| {
            let mut later = std::iter::successors(last.load.next(), |op| op.next());
            *last.load == *copy.load || later.find(|&op| !is_pure(op)) == Some(*copy.load)
        };
        match groups.last_mut().filter(|group| group.last().is_some_and(follows)) {
            Some(group) => group.push(copy),
            None => groups.push(vec![copy]),
        }
    }
    for group in groups {
        Barrier::build(Builder::before(*group[0].load));
        for copy in &group {
            let b = Builder::before(*copy.load);
            let array = declare(b, &copy.buffer)?;
            start_copy(b, copy, array, &HashMap::new());
            redirect(copy, array);
        }
        let b = Builder::before(*group[group.len() - 1].load);
        CommitCopies::build(b);
        WaitCopies::build(b, 0);
        Barrier::build(b);
    }
    Ok(())
}

/// Each iteration reads one stage of the arrays, and starts to refill the one that the last read.
fn pipeline<'a>(ir: &'a Ir, copies: &[&Copied<'a>]) -> Result<(), Failed> {
    let (loads, stages) = (Vec::from_iter(copies.iter().map(|it| it.load)), copies[0].stages);
    let looped = loads[0].parent().expect("a load that is made ahead is in a loop");
    let lookahead = Lookahead::of(looped, &loads).expect("the plan has found these windows");
    let b = Builder::before(looped);
    let arrays: Vec<_> =
        copies.iter().map(|it| declare(b, &it.buffer)).collect::<Result<_, _>>()?;
    let fetch = |b: Builder<'a>, is_inside, distance, stage| {
        lookahead.at(b, is_inside, distance, |b, values| {
            for (copy, &array) in copies.iter().zip(&arrays) {
                start_copy(b.located(copy.load.location()), copy, part(b, array, stage), values);
            }
        });
        // Even an empty group counts, so that the wait stays right.
        CommitCopies::build(b);
    };
    Barrier::build(b);
    (0..stages - 1).for_each(|distance| fetch(b, false, distance, b.i32(distance)));

    let (body, first) = (looped.body().expect("a loop has a body"), b.i32(0));
    let stage = body.add_argument(first.ty(), looped.location());
    let b = Builder::before(body.first_op().expect("it has the loads")).located(b.location());
    let [zero, last] = [b.i32(0), b.i32(stages - 1)];
    let step = |from, to, by| {
        b.select(b.cmpi(CmpIPredicate::Eq, stage, from), to, sum(b, stage, b.i32(by)))
    };
    WaitCopies::build(b, stages - 2);
    Barrier::build(b);
    fetch(b, true, stages - 1, step(zero, last, -1));
    copies.iter().zip(&arrays).for_each(|(copy, &array)| redirect(copy, part(b, array, stage)));

    let end = body.terminator().expect("a loop's body ends in a yield");
    scf::Yield::build(Builder::before(end), [end.operands(), vec![step(last, zero, 1)]].concat());
    ir.erase(end);
    let types = looped.results().into_iter().chain([first]).map(Value::ty);
    let new = ir.remake(looped, looped.operands().into_iter().chain([first]), types);
    ir.replace(looped, new.results().into_iter().take(looped.result_count()));
    Ok(())
}

fn part<'a>(b: Builder<'a>, array: Value<'a>, stage: Value<'a>) -> Value<'a> {
    let ty = ArrayType::to_type(&array_type(array).slice(1), b.location());
    Slice::build(b, array, vec![stage], ty.expect("it is a part of an array")).part()
}

/// `values` stand in for the operands of the load.
fn start_copy<'a>(
    b: Builder<'a>,
    copy: &Copied<'a>,
    array: Value<'a>,
    values: &HashMap<Value<'a>, Value<'a>>,
) {
    let current = |x: Value<'a>| values.get(&x).copied().unwrap_or(x);
    let mut window: Vec<_> = copy.load.window().into_iter().map(current).collect();
    if copy.is_transposed {
        if window.len() == 4 {
            window.push(b.i32(1));
        }
        for [x, y] in [[1, 4], [2, 3], [5, 6]] {
            if y < window.len() {
                window.swap(x, y);
            }
        }
    }
    CopyTile::build(b, array, current(copy.load.base()), window, false);
}

/// Makes the tile's readers take it from the array.
fn redirect<'a>(copy: &Copied<'a>, array: Value<'a>) {
    for &Reader(op, position) in &copy.readers {
        if let Some(take) = op.cast::<Take>() {
            let (b, ty) = (Builder::before(op), take.taken().ty());
            let everywhere = |x: Value<'a>| {
                Broadcast::build(b, x, x.ty().matrix(matrix_of(take.taken()).0.map(i64::from)))
                    .tile()
            };
            let (row, mask) = (b.i32(0), b.integer(b.context().integer_type(1), 1));
            let indices = vec![everywhere(row), take.column()];
            take.taken()
                .replace_uses(Gather::build(b, array, indices, everywhere(mask), ty).tile());
            continue;
        }
        op.set_operand(position, array);
        let flag = if position == 1 { "transpose_left" } else { "transpose_right" };
        match op.attribute(flag) {
            _ if !copy.is_transposed => {}
            Some(_) => op.remove_attribute(flag),
            None => op.set_attribute(flag, op.context().unit()),
        }
    }
}

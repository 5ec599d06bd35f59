//! Reads and writes vectors one element at a time, since only that alignment is promised.

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Attribute, Builder, Op, Type, Value};
use oven_dialect::ops::{VLoad, VStore, kinds};
use oven_dialect::{element_bytes, memref_type};
use oven_stock::arith::CmpIPredicate::Slt;
use oven_stock::{Stock, constant_integer, memref, vector};

use super::Results;
use super::elements::{Elements, assemble, count, flat_index, positions, shape_of};

pub(super) fn index(b: Builder<'_>, number: i64) -> Value<'_> {
    b.integer(b.context().index_type(), number)
}

/// A conjunction that is a constant wherever the tests settle it.
pub(super) fn all_of<'a>(b: Builder<'a>, tests: impl IntoIterator<Item = Value<'a>>) -> Value<'a> {
    let both = |x, y| match (constant_integer(x), constant_integer(y)) {
        (Some(0), _) | (None, Some(..0 | 1..)) => x,
        (Some(_), _) | (_, Some(0)) => y,
        _ => b.andi(x, y),
    };
    tests.into_iter().reduce(both).unwrap_or_else(|| b.integer(b.context().integer_type(1), 1))
}

/// One element of a memref, which is touched only if all the tests hold.
struct Place<'a> {
    indices: Vec<Value<'a>>,
    tests: Vec<Value<'a>>,
}

pub(super) fn access<'a>(
    b: Builder<'a>,
    op: Op<'a>,
    outer_mask: Option<Value<'a>>,
) -> Option<Results<'a>> {
    let operands = op.operands();
    let position = operands.iter().position(|it| it.ty().is_memref())?;
    let (base, memory) = (operands[position], operands[position].ty().as_memref()?);
    let (start, rest) = operands[position + 1..].split_at_checked(memory.sizes.len())?;
    // What is written, or else what stands for an element that is not read.
    let (data, mask) = match (op.name(), rest) {
        (vector::Load, _) => (None, None),
        (vector::Store | vector::TransferWrite, _) => (Some(operands[0]), rest.first()),
        (vector::TransferRead, [padding, mask @ ..]) => (Some(*padding), mask.first()),
        (_, [.., mask, data]) => (Some(*data), Some(mask)),
        _ => return None,
    };
    let read = op.results().first().map(|it| it.ty());
    let ty = read.or(data.map(Value::ty))?;
    if is_aligned(op, base, ty) {
        return Some(match data {
            None => vec![b.lanes_of(VLoad::build(b, base, start.to_vec(), ty).value())],
            Some(data) => VStore::build(b, data, base, start.to_vec())
                .results()
                .into_iter()
                .map(|it| vec![it])
                .collect(),
        });
    }

    // The elements of the memref may be vectors, which are the last dimensions of ours.
    let (inner, mut shape) = (shape_of(memory.element), shape_of(ty));
    shape.truncate(shape.strip_suffix(&inner[..])?.len());
    (memory.element.scalar() == ty.scalar()).then_some(())?;
    let masks = mask.copied().into_iter().chain(outer_mask).map(|it| Elements::of(b, it));
    let places = places(b, op, base, start, &shape, &Vec::from_iter(masks))?;

    let (data, size) = (data.map(|it| Elements::of(b, it).scalars), count(&inner));
    let mut scalars = Vec::new();
    for (nth, Place { indices, tests }) in places.into_iter().enumerate() {
        let own = data
            .as_ref()
            .map(|all| assemble(b, all[nth * size % all.len()..][..size].to_vec(), memory.element));
        let load = |b| vec![memref::Load::build(b, base, indices.clone(), memory.element).result()];
        let store =
            |b| own.into_iter().for_each(|x| _ = memref::Store::build(b, x, base, indices.clone()));
        let test = all_of(b, tests);
        let element = match (read, constant_integer(test)) {
            (Some(_), Some(0)) => own?,
            (Some(_), Some(_)) => load(b)[0],
            (Some(_), None) => b.if_else(test, &[memory.element], load, |_| Vec::from_iter(own))[0],
            (None, known) => {
                match known {
                    Some(0) => {}
                    Some(_) => store(b),
                    None => b.if_then(test, store),
                }
                continue;
            }
        };
        scalars.extend(Elements::of(b, element).scalars);
    }
    Some(Vec::from_iter(read.map(|_| scalars)))
}

/// Whether the op is a plain access that promises the alignment which `oven.vload` needs.
fn is_aligned<'a>(op: Op<'a>, base: Value<'a>, ty: Type<'a>) -> bool {
    let given = op
        .cast()
        .and_then(vector::Load::alignment)
        .or(op.cast().and_then(vector::Store::alignment));
    let bytes = ty
        .lanes()
        .zip(element_bytes(ty.scalar()))
        .map(|(lanes, each)| lanes as i64 * i64::from(each));
    kinds::Elements::accepts(ty)
        && memref_type(base.ty())
            .is_some_and(|it| it.element == ty.scalar() && !it.sizes.is_empty())
        && given
            .zip(bytes)
            .is_some_and(|(given, bytes)| given >= 1 << bytes.trailing_zeros().min(4))
}

fn places<'a>(
    b: Builder<'a>,
    op: Op<'a>,
    base: Value<'a>,
    start: &[Value<'a>],
    shape: &[i64],
    masks: &[Elements<'a>],
) -> Option<Vec<Place<'a>>> {
    let along_last = |offsets: Vec<Value<'a>>| {
        let place = |(nth, offset): (usize, Value<'a>)| {
            let mut indices = start.to_vec();
            indices.last_mut().into_iter().for_each(|last| *last = b.addi(*last, offset));
            Place { indices, tests: masks.iter().map(|mask| mask.scalars[nth]).collect() }
        };
        Some(offsets.into_iter().enumerate().map(place).collect())
    };
    let as_index = |x| b.resize(x, b.context().index_type());
    match op.name() {
        vector::Gather | vector::Scatter => along_last(
            Elements::of(b, op.operand(1 + start.len()))
                .scalars
                .into_iter()
                .map(as_index)
                .collect(),
        ),
        vector::ExpandLoad | vector::CompressStore => {
            let advance = |next: &mut Value<'a>, &is_set: &Value<'a>| {
                Some(std::mem::replace(next, b.addi(*next, as_index(is_set))))
            };
            along_last(masks.first()?.scalars.iter().scan(index(b, 0), advance).collect())
        }
        _ => block(b, op, base, start, shape, masks),
    }
}

/// The places of a transfer, or of an access that lies along the last dimensions.
fn block<'a>(
    b: Builder<'a>,
    op: Op<'a>,
    base: Value<'a>,
    start: &[Value<'a>],
    shape: &[i64],
    masks: &[Elements<'a>],
) -> Option<Vec<Place<'a>>> {
    let (read, write) = (op.cast::<vector::TransferRead>(), op.cast::<vector::TransferWrite>());
    let map =
        read.and_then(|it| it.permutation_map()).or(write.and_then(|it| it.permutation_map()));
    let in_bounds = read.and_then(|it| it.in_bounds()).or(write.and_then(|it| it.in_bounds()));
    let in_bounds = in_bounds.and_then(Attribute::as_list).unwrap_or_default();
    let trailing =
        || (0..shape.len()).map(|axis| (start.len() + axis).checked_sub(shape.len())).collect();
    let map: Vec<_> = map.map_or_else(|| Some(trailing()), Attribute::as_projection)?;

    // A mask has the dimensions that are not broadcast, in the memref's order.
    let mut axes: Vec<_> =
        map.into_iter().enumerate().filter_map(|(axis, it)| Some((it?, axis))).collect();
    axes.sort_unstable();
    let mask_shape: Vec<_> = axes.iter().map(|&(_, axis)| shape[axis]).collect();
    let steps = |&(dimension, axis): &(usize, usize)| {
        let may_leave = in_bounds.get(axis).is_some_and(|it| it.as_integer() == Some(0));
        let size =
            || memref::Dim::build(b, base, index(b, dimension as i64), start[dimension].ty());
        let size = may_leave.then(|| size().result());
        let step = |offset| {
            let at = if offset == 0 {
                start[dimension]
            } else {
                b.addi(start[dimension], index(b, offset))
            };
            (at, size.map(|size| b.cmpi(Slt, at, size)))
        };
        (0..shape[axis]).map(step).collect()
    };
    let steps: Vec<Vec<_>> = axes.iter().map(steps).collect();
    let place = |at: Vec<i64>| {
        let in_mask =
            flat_index(&mask_shape, &Vec::from_iter(axes.iter().map(|&(_, axis)| at[axis])));
        let tests = masks.iter().map(|mask| mask.scalars[in_mask]).collect();
        let mut place = Place { indices: start.to_vec(), tests };
        for (&(dimension, axis), steps) in axes.iter().zip(&steps) {
            let (index, is_inside) = steps[at[axis] as usize];
            place.indices[dimension] = index;
            place.tests.extend(is_inside);
        }
        place
    };
    Some(positions(shape).map(place).collect())
}

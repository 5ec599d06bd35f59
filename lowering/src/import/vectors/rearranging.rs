//! The ops that move elements about, or make masks and steps.

use oven_bridge::ir::{Attribute, Builder, Op, Value, if_static};
use oven_stock::arith::CmpIPredicate::{Eq, Slt};
use oven_stock::{Stock, constant_integer, ub, vector};

use super::Results;
use super::elements::{Elements, count, flat_index, positions, shape_of};
use super::memory::{all_of, index};
use crate::import::bits::reinterpret;

pub(super) fn rearrange<'a>(b: Builder<'a>, op: Op<'a>) -> Option<Results<'a>> {
    let ty = op.results().first()?.ty();
    let (shape, operand) = (shape_of(ty), |at| Elements::of(b, op.operand(at)));
    let each = |element: &dyn Fn(Vec<i64>) -> Value<'a>| positions(&shape).map(element).collect();
    let poison = || ub::Poison::build(b, ty.scalar()).result();
    Some(vec![match op.name() {
        vector::FromElements => op.operands(),
        vector::ToElements => {
            return Some(operand(0).scalars.into_iter().map(|x| vec![x]).collect());
        }
        vector::ShapeCast => operand(0).scalars,
        vector::BitCast => reinterpret(b, &operand(0).scalars, ty.scalar())?,
        vector::Step => each(&|at| index(b, at[0])),
        vector::Broadcast => {
            let source = operand(0);
            each(&|at| {
                let own = at[at.len() - source.shape.len()..].iter().zip(&source.shape);
                source.at(&Vec::from_iter(own.map(|(index, length)| index % length)))
            })
        }
        vector::Transpose => {
            let (source, order) = (operand(0), op.cast::<vector::Transpose>()?.permutation()?);
            each(&|at| {
                let mut own = at.clone();
                order.iter().zip(at).for_each(|(&from, index)| own[from as usize] = index);
                source.at(&own)
            })
        }
        vector::Shuffle => {
            let (both, row) =
                ([operand(0).scalars, operand(1).scalars].concat(), count(&shape[1..]));
            let pick = |from: i64| {
                usize::try_from(from)
                    .map_or_else(|_| vec![poison(); row], |at| both[at * row..][..row].to_vec())
            };
            op.cast::<vector::Shuffle>()?.mask()?.into_iter().flat_map(pick).collect()
        }
        vector::Interleave => operand(0)
            .scalars
            .into_iter()
            .zip(operand(1).scalars)
            .flat_map(<[_; 2]>::from)
            .collect(),
        vector::Deinterleave => {
            let source = operand(0).scalars;
            return Some(
                [0, 1].map(|first| source[first..].iter().copied().step_by(2).collect()).to_vec(),
            );
        }
        vector::ExtractStridedSlice => {
            let offsets = integers(op.cast::<vector::ExtractStridedSlice>()?.offsets()?)?;
            let source = operand(0);
            each(&|mut at| {
                at.iter_mut().zip(&offsets).for_each(|(index, offset)| *index += offset);
                source.at(&at)
            })
        }
        vector::InsertStridedSlice => {
            let offsets = integers(op.cast::<vector::InsertStridedSlice>()?.offsets()?)?;
            let (slice, mut whole) = (operand(0), operand(1));
            for (at, &scalar) in positions(&slice.shape).zip(&slice.scalars) {
                let mut place = offsets.clone();
                place
                    .iter_mut()
                    .rev()
                    .zip(at.iter().rev())
                    .for_each(|(offset, index)| *offset += index);
                *whole.at_mut(&place) = scalar;
            }
            whole.scalars
        }
        vector::Extract => {
            let (op, source) = (op.cast::<vector::Extract>()?, operand(0));
            let places = places(b, &source.shape, op.static_position()?, op.dynamic_position());
            let element = |nth: usize| {
                let choices =
                    places.iter().map(|&(first, test)| (source.scalars[first + nth], test));
                let chosen = choices.fold(None, |old, (new, test)| Some(choose(b, test, new, old)));
                chosen.unwrap_or_else(poison)
            };
            (0..count(&shape)).map(element).collect()
        }
        vector::Insert => {
            let (op, part, mut whole) =
                (op.cast::<vector::Insert>()?, operand(0), operand(1).scalars);
            for (first, test) in places(b, &shape, op.static_position()?, op.dynamic_position()) {
                for (old, &new) in whole[first..].iter_mut().zip(&part.scalars) {
                    *old = choose(b, test, new, Some(*old));
                }
            }
            whole
        }
        vector::CreateMask => mask(b, &shape, &op.operands()),
        vector::ConstantMask => {
            let sizes = op.cast::<vector::ConstantMask>()?.mask_dim_sizes()?;
            mask(b, &shape, &Vec::from_iter(sizes.into_iter().map(|size| index(b, size))))
        }
        _ => return None,
    }])
}

fn integers(list: Attribute<'_>) -> Option<Vec<i64>> {
    list.as_list()?.into_iter().map(Attribute::as_integer).collect()
}

fn choose<'a>(
    b: Builder<'a>,
    test: Option<Value<'a>>,
    new: Value<'a>,
    old: Option<Value<'a>>,
) -> Value<'a> {
    test.zip(old).map_or(new, |(test, old)| b.select(test, new, old))
}

/// The first element of each part that a position may name, and the test of whether it does.
fn places<'a>(
    b: Builder<'a>,
    shape: &[i64],
    fixed: Vec<i64>,
    dynamic: Vec<Value<'a>>,
) -> Vec<(usize, Option<Value<'a>>)> {
    let is_possible = |at: &Vec<i64>| {
        at.iter().zip(&fixed).all(|(&own, &given)| if_static(given).is_none_or(|it| it == own))
    };
    let place = |at: Vec<i64>| {
        let open = at.iter().zip(&fixed).filter(|&(_, &given)| if_static(given).is_none());
        let tests = open.zip(&dynamic).map(|((&own, _), &given)| b.cmpi(Eq, given, index(b, own)));
        (flat_index(shape, &at), tests.reduce(|x, y| b.andi(x, y)))
    };
    positions(&shape[..fixed.len()]).filter(is_possible).map(place).collect()
}

/// True where each index is below its size. A vector without dimensions has one size too.
fn mask<'a>(b: Builder<'a>, shape: &[i64], sizes: &[Value<'a>]) -> Vec<Value<'a>> {
    let is_below = |at: i64, size| match constant_integer(size) {
        Some(size) => b.integer(b.context().integer_type(1), (at < size).into()),
        None => b.cmpi(Slt, index(b, at), size),
    };
    let element = |at: Vec<i64>| {
        all_of(b, at.into_iter().chain([0]).zip(sizes).map(|(at, &size)| is_below(at, size)))
    };
    positions(shape).map(element).collect()
}

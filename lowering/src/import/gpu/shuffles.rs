//! The ops that move a value from one lane to another.

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::ops::kinds::{Element, Route};
use oven_dialect::ops::{Ballot, LaneId, Shuffle, WARP_LANES};
use oven_stock::arith::CmpIPredicate::Ult;
use oven_stock::{Stock, arith, constant_integer, gpu, llvm};

use super::Imported;
use crate::common::collectives::{by_words, source_lane};

const LANES: i32 = WARP_LANES as i32;

pub(super) fn shuffle(op: gpu::Shuffle<'_>) -> Imported<'_> {
    constant_integer(op.width()).map_or(Ok(()), check_width)?;
    let route = match op.mode() {
        Some(gpu::ShuffleMode::XOR) => Route::Xor,
        Some(gpu::ShuffleMode::UP) => Route::Up,
        Some(gpu::ShuffleMode::DOWN) => Route::Down,
        Some(gpu::ShuffleMode::IDX) | None => Route::Lane,
    };
    Ok(among_first(Builder::before(*op), op.width(), op.value(), route, op.offset()))
}

pub(super) fn rotate(op: gpu::Rotate<'_>) -> Imported<'_> {
    let [offset, width] = [op.offset(), op.width()].map(Option::unwrap_or_default);
    check_width(width)?;
    let b = Builder::before(*op);
    let source = b.andi(b.addi(lane(b), b.i32(offset as i32)), b.i32(width as i32 - 1));
    Ok(among_first(b, b.i32(width as i32), op.value(), Route::Lane, source))
}

pub(super) fn broadcast(op: gpu::SubgroupBroadcast<'_>) -> Imported<'_> {
    check_movable(op.src().ty())?;
    let b = Builder::before(*op);
    let source = op.lane().unwrap_or_else(|| {
        let yes = b.integer(b.context().integer_type(1), 1);
        b.cttz(Ballot::build(b, yes, b.context().integer_type(32)).votes())
    });
    Ok(vec![exchange(b, op.src(), Route::Lane, source)])
}

pub(super) fn check_width(width: i64) -> Result<(), String> {
    match width > LANES.into() {
        true => Err(format!("spans {width} lanes, but a subgroup has {LANES}")),
        false => Ok(()),
    }
}

pub(super) fn check_movable(ty: Type<'_>) -> Result<(), String> {
    let scalar = ty.scalar();
    let is_plain =
        Element::accepts(scalar) || scalar.integer_bits().or(scalar.address_space()).is_some();
    match is_plain && (scalar == ty || ty.lanes().is_some()) {
        true => Ok(()),
        false => Err(format!("cannot move the type {ty} between lanes")),
    }
}

pub(super) fn lane(b: Builder<'_>) -> Value<'_> {
    LaneId::build(b, b.context().integer_type(32)).value()
}

/// A shuffle that the whole warp reaches.
pub(super) fn exchange<'a>(
    b: Builder<'a>,
    x: Value<'a>,
    route: Route,
    operand: Value<'a>,
) -> Value<'a> {
    by_elements(b, x, &|x| Shuffle::build(b, x, operand, None, route, false, x.ty()).received())
}

/// The value received, or else the lane's own, and whether it was.
fn among_first<'a>(
    b: Builder<'a>,
    width: Value<'a>,
    x: Value<'a>,
    route: Route,
    operand: Value<'a>,
) -> Vec<Value<'a>> {
    let lane = lane(b);
    let source = source_lane(b, route, lane, operand);
    if constant_integer(width) == Some(LANES.into()) {
        return vec![exchange(b, x, route, operand), b.cmpi(Ult, source, width)];
    }
    // The other lanes may be anywhere, so they take no part even if they are here.
    let width = b.minui(width, b.i32(LANES));
    let takes_part = b.cmpi(Ult, lane, width);
    let is_valid = b.andi(takes_part, b.cmpi(Ult, source, width));
    let source = b.select(is_valid, source, lane);
    let receive = |b: Builder<'a>| {
        let send = |word: Value<'a>| {
            Shuffle::build(b, word, source, Some(width), Route::Lane, true, word.ty()).received()
        };
        vec![by_elements(b, x, &|x| by_words(b, x, send))]
    };
    vec![b.if_else(takes_part, &[x.ty()], receive, |_| vec![x])[0], is_valid]
}

/// Passes a value through a function that moves the scalars that `oven.shuffle` takes.
fn by_elements<'a>(
    b: Builder<'a>,
    x: Value<'a>,
    send: &dyn Fn(Value<'a>) -> Value<'a>,
) -> Value<'a> {
    let (ty, long) = (x.ty(), b.context().integer_type(64));
    match ty.integer_bits() {
        _ if ty.lanes().is_some() => b.lane_by_lane(&[x], |x| by_elements(b, x[0], send)),
        _ if ty.address_space().is_some() => {
            b.cast(llvm::IntToPtr, send(b.cast(llvm::PtrToInt, x, long)), ty)
        }
        _ if Element::accepts(ty) && !ty.is_index() => send(x),
        Some(65..) => {
            let shift = b.integer(ty, 64);
            let [low, high] = [x, b.shrui(x, shift)]
                .map(|half| b.cast(arith::ExtUI, send(b.resize(half, long)), ty));
            b.ori(low, b.shli(high, shift))
        }
        _ => b.resize(send(b.resize(x, long)), ty),
    }
}

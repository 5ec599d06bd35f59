//! `gpu.warp_execute_on_lane_0`: a branch, with shuffles that gather its arguments and deal its results.

use oven_bridge::ir::{Builder, Ir, Type, Value};
use oven_dialect::ops::WARP_LANES;
use oven_dialect::ops::kinds::Route;
use oven_stock::arith::CmpIPredicate::Eq;
use oven_stock::{Stock, gpu, ub};

use super::Imported;
use super::shuffles::{check_movable, exchange};

pub(super) fn import<'a>(ir: &'a Ir, op: gpu::WarpExecuteOnLane0<'a>) -> Imported<'a> {
    let body = op.warp_region().entry().expect("the verifier needs a block");
    let end = body.terminator().expect("a verified block has a terminator");
    let inner = [body.arguments(), end.operands()].concat();
    inner.iter().try_for_each(|x| check_movable(x.ty()))?;
    if !inner.is_empty() && op.warp_size() != Some(WARP_LANES.into()) {
        return Err(format!("can pass values only in a warp of {WARP_LANES}"));
    }

    let b = Builder::before(*op);
    let is_lane = |lane: usize| b.cmpi(Eq, op.laneid(), b.integer(op.laneid().ty(), lane as i64));
    let of_lane = |x, lane: u32| exchange(b, x, Route::Lane, b.i32(lane as i32));
    for (whole, own) in body.arguments().into_iter().zip(op.args()) {
        let parts = || (0..WARP_LANES).flat_map(|lane| b.lanes_of(of_lane(own, lane)));
        whole.replace_uses(if whole.ty() == own.ty() {
            own
        } else {
            b.vector_of(&Vec::from_iter(parts()))
        });
    }
    let types: Vec<_> = end.operands().into_iter().map(Value::ty).collect();
    let run = |b: Builder<'a>| {
        let yielded = end.operands();
        ir.erase(end);
        body.ops().into_iter().for_each(|op| b.move_op(op));
        yielded
    };
    let skip = |b: Builder<'a>| {
        let is_pointer = |ty: Type<'a>| ty.scalar().address_space().is_some();
        let any = |&ty| if is_pointer(ty) { ub::Poison::build(b, ty).result() } else { b.zero(ty) };
        types.iter().map(any).collect()
    };
    let deal = |(whole, own): (Value<'a>, Value<'a>)| {
        let whole = of_lane(whole, 0);
        let Some(count) = own.ty().lanes().filter(|_| whole.ty() != own.ty()) else { return whole };
        let scalars = b.lanes_of(whole);
        let shares = scalars.chunks(count).map(|share| b.vector_of(share)).enumerate();
        let own = shares
            .reduce(|(_, other), (lane, share)| (lane, b.select(is_lane(lane), share, other)));
        own.map_or(whole, |(_, share)| share)
    };
    let wholes = b.if_else(is_lane(0), &types, run, skip);
    Ok(wholes.into_iter().zip(op.results()).map(deal).collect())
}

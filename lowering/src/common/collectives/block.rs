//! Across warps, which leave their totals in shared memory.

use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::ops::kinds::Update;
use oven_dialect::ops::{Address, AtomicUpdate, Barrier, Load, Smem, Store};
use oven_dialect::{ArrayType, Space};
use oven_stock::Stock;
use oven_stock::arith::CmpIPredicate;

use super::combiner::{Combiner, Operator};
use super::warp::{Cluster, Warp};
use super::{LANES, ThreadPosition, has_bit, highest, lowest};

/// Up to this many totals, each thread reading them all is quicker than five shuffles.
const FEW_WARPS: i32 = 8;

#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub(super) warp: Warp<'a>,
    pub(super) position: ThreadPosition<'a>,
    /// Whether all threads of some warp may be missing.
    pub(super) may_lack_warps: bool,
}

/// All operations on one type use the same array. No Python name has a space.
fn shared_array<'a>(b: Builder<'a>, label: &str, element: Type<'a>, length: i32) -> Value<'a> {
    let ty = ArrayType { shape: vec![length.into()], element, space: Space::Shared };
    let ty = ty.to_type(b.location()).expect("this is a small array of a scalar");
    Smem::build(b, Some(label.into()), ty).memory()
}

impl<'a> Block<'a> {
    /// `total` is the warp's.
    pub(super) fn reduce(
        self,
        b: Builder<'a>,
        operator: Operator<'a>,
        total: Value<'a>,
    ) -> Value<'a> {
        if let Operator::Known(combiner) = operator {
            return self.combine_totals(b, combiner, total, b.i32(-1));
        }
        // Nothing can stand for a missing warp, so each thread walks the live ones.
        let totals = shared_array(b, "warp totals", total.ty(), LANES);
        let take_first = |b: Builder<'a>, warps| {
            let first = Load::build(b, totals, vec![b.cttz(warps)], total.ty()).value();
            [first, b.andi(warps, b.subi(warps, b.i32(1)))]
        };
        let state = b.while_loop(
            &take_first(b, self.publish(b, total, totals)),
            |b, state| b.cmpi(CmpIPredicate::Ne, state[1], b.i32(0)),
            |b, state| {
                let [next, rest] = take_first(b, state[1]);
                vec![operator.apply(b, state[0], next), rest]
            },
        );
        Barrier::build(b);
        state[0]
    }

    /// `running` is the warp's scan.
    pub(super) fn scan(self, b: Builder<'a>, combiner: Combiner, running: Value<'a>) -> Value<'a> {
        let own = b.shli(b.i32(1), self.position.warp);
        let earlier = b.subi(own, b.i32(1));
        combiner.apply(b, self.combine_totals(b, combiner, running, earlier), running)
    }

    /// The tree over the live ones among the `wanted` warps. Each gives its last live lane's `x`.
    fn combine_totals(
        self,
        b: Builder<'a>,
        combiner: Combiner,
        x: Value<'a>,
        wanted: Value<'a>,
    ) -> Value<'a> {
        let totals = shared_array(b, "warp totals", x.ty(), LANES);
        let present = b.andi(self.publish(b, x, totals), wanted);
        let total_of = |b: Builder<'a>, warp| {
            let total = Load::build(b, totals, vec![warp], x.ty()).value();
            b.select(has_bit(b, present, warp), total, combiner.identity(b, x.ty()))
        };
        let most = self.position.threads.map_or(LANES, |threads| (threads + LANES - 1) / LANES);
        let alone = |b: Builder<'a>| {
            let mut level: Vec<_> = (0..most).map(|warp| total_of(b, b.i32(warp))).collect();
            while level.len() > 1 {
                let pairs = level.chunks(2).map(|pair| pair.iter().copied());
                level =
                    pairs.filter_map(|pair| pair.reduce(|x, y| combiner.apply(b, x, y))).collect();
            }
            level[0]
        };
        let together = |b, warp: Warp<'a>| {
            warp.reduce(b, Operator::Known(combiner), Cluster::WARP, total_of(b, warp.lane))
        };
        let result =
            if most <= FEW_WARPS { alone(b) } else { self.warp.if_full(b, x, together, alone) };
        // The next operation overwrites the totals.
        Barrier::build(b);
        result
    }

    /// Stores the warp's total, and waits for the others. Returns the mask of the live warps.
    fn publish(self, b: Builder<'a>, x: Value<'a>, totals: Value<'a>) -> Value<'a> {
        let (ThreadPosition { lane, warp, warps, .. }, word) =
            (self.position, self.position.lane.ty());
        let is_last = b.cmpi(CmpIPredicate::Eq, lane, highest(b, self.warp.mask(b)));
        b.if_then(is_last, |b| _ = Store::build(b, x, totals, vec![warp]));
        if !self.may_lack_warps {
            Barrier::build(b);
            return lowest(b, warps);
        }
        // A warp that has gone cannot say so, so those that are left take a roll call.
        let roll = shared_array(b, "live warps", word, 1);
        let address =
            Address::build(b, roll, b.context().pointer_type(Space::Shared.address_space()));
        let own = b.shli(b.i32(1), warp);
        for (update, operand) in [(Update::Exchange, b.i32(0)), (Update::Or, own)] {
            b.if_then(is_last, |b| {
                let (at, first) = (address.pointer(), vec![b.i32(0)]);
                AtomicUpdate::build(b, at, first, operand, update, None, false, word);
            });
            Barrier::build(b);
        }
        Load::build(b, roll, vec![b.i32(0)], word).value()
    }
}

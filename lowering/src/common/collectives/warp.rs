//! Within one warp. A tree of five levels pairs groups of 1, 2, 4, 8 and 16 lanes.

use oven_bridge::ir::{Builder, Value};
use oven_dialect::ops::Shuffle;
use oven_dialect::ops::kinds::Route;
use oven_stock::arith::CmpIPredicate::{Eq, Ne, Ult};
use oven_stock::{Stock, arith, constant_integer};

use super::combiner::{Combiner, Operator};
use super::{LANES, has_bit, highest, lowest};
use crate::common::storage::{from_stored, to_stored};
use crate::target::Warps;

const GROUP_SIZES: [i32; 5] = [1, 2, 4, 8, 16];

/// The lanes that reduce together: so many, this far apart. Both are powers of two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cluster {
    pub(super) size: i32,
    pub(super) stride: i32,
}

impl Cluster {
    pub(super) const WARP: Self = Self { size: LANES, stride: 1 };

    fn span(self) -> i32 {
        self.size * self.stride
    }
}

/// The lanes that take part.
#[derive(Clone, Copy)]
pub(super) enum Live<'a> {
    All,
    /// This many, from lane 0.
    First(Value<'a>),
    /// Those in this mask.
    Any(Value<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Warp<'a> {
    pub(super) lane: Value<'a>,
    pub(super) live: Live<'a>,
    pub(super) instructions: Option<&'static dyn Warps>,
}

impl<'a> Warp<'a> {
    pub(super) fn mask(self, b: Builder<'a>) -> Value<'a> {
        match self.live {
            Live::All => b.i32(-1),
            Live::First(count) => lowest(b, count),
            Live::Any(mask) => mask,
        }
    }

    /// Takes one way if all 32 lanes are live, and another if not.
    pub(super) fn if_full(
        self,
        b: Builder<'a>,
        model: Value<'a>,
        full: impl FnOnce(Builder<'a>, Self) -> Value<'a>,
        partial: impl FnOnce(Builder<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let whole = Self { live: Live::All, ..self };
        let is_full = match self.live {
            Live::All => return full(b, whole),
            Live::First(count) => b.cmpi(Eq, count, b.i32(LANES)),
            Live::Any(mask) => b.cmpi(Eq, mask, b.i32(-1)),
        };
        b.if_else(is_full, &[model.ty()], |b| vec![full(b, whole)], |b| vec![partial(b)])[0]
    }

    /// Moves a scalar word by word. The operand is below 32, and with `Live::Any` names a live lane.
    fn exchange(self, b: Builder<'a>, x: Value<'a>, route: Route, operand: Value<'a>) -> Value<'a> {
        let lanes = if let Live::First(count) = self.live { count } else { b.i32(LANES) };
        by_words(b, x, |x| {
            Shuffle::build(b, x, operand, Some(lanes), route, false, x.ty()).received()
        })
    }

    pub(super) fn shuffle(
        self,
        b: Builder<'a>,
        x: Value<'a>,
        route: Route,
        operand: Value<'a>,
    ) -> Value<'a> {
        let within =
            |number, otherwise| b.select(b.cmpi(Ult, number, b.i32(LANES)), number, otherwise);
        let is_plain = constant_integer(operand).is_some_and(|n| (0..LANES.into()).contains(&n));
        let source = || within(source_lane(b, route, self.lane, operand), self.lane);
        match self.live {
            Live::Any(mask) => {
                let source = source();
                self.exchange(
                    b,
                    x,
                    Route::Lane,
                    b.select(has_bit(b, mask, source), source, self.lane),
                )
            }
            _ if is_plain => self.exchange(b, x, route, operand),
            _ if route == Route::Xor => self.exchange(b, x, route, within(operand, b.i32(0))),
            _ => self.exchange(b, x, Route::Lane, source()),
        }
    }

    pub(super) fn reduce(
        self,
        b: Builder<'a>,
        operator: Operator<'a>,
        cluster: Cluster,
        x: Value<'a>,
    ) -> Value<'a> {
        if let (Operator::Known(combiner), Cluster::WARP) = (operator, cluster)
            && let Some(total) = self.instructions.and_then(|it| it.reduce(b, combiner, x))
        {
            return total;
        }
        let butterfly = |b: Builder<'a>, warp: Self| {
            let level = |x, size| {
                let size = b.i32(size);
                let pair = [x, warp.exchange(b, x, Route::Xor, size)];
                operator.apply_in_order(b, pair, || b.cmpi(Ne, b.andi(self.lane, size), b.i32(0)))
            };
            let sizes = GROUP_SIZES.into_iter();
            sizes.filter(|size| (cluster.stride..cluster.span()).contains(size)).fold(x, level)
        };
        let gapped = |b: Builder<'a>| {
            let mut sources = self.mask(b);
            if cluster.stride > 1 {
                let first =
                    (0..LANES).step_by(cluster.stride as usize).fold(0, |m, at| m | 1 << at);
                let phase = b.andi(self.lane, b.i32(cluster.stride - 1));
                sources = b.andi(sources, b.shli(b.i32(first), phase));
            }
            self.with_gaps(b, operator, cluster, x, sources)
        };
        self.if_full(b, x, butterfly, gapped)
    }

    pub(super) fn scan(self, b: Builder<'a>, combiner: Combiner, x: Value<'a>) -> Value<'a> {
        if let Live::Any(mask) = self.live {
            let gapped = |b: Builder<'a>| {
                let own = b.shli(b.i32(1), self.lane);
                let earlier = b.subi(own, b.i32(1));
                self.with_gaps(
                    b,
                    Operator::Known(combiner),
                    Cluster::WARP,
                    x,
                    b.andi(mask, earlier),
                )
            };
            return self.if_full(b, x, |b, whole| whole.scan(b, combiner, x), gapped);
        }
        // The last lane of the group before is live, and holds that group's sum.
        let level = |x, size: i32| {
            let start = b.andi(self.lane, b.i32(-2 * size));
            let source = b.ori(start, b.i32(size - 1));
            let sum = combiner.apply(b, self.exchange(b, x, Route::Lane, source), x);
            b.select(b.cmpi(Ult, source, self.lane), sum, x)
        };
        GROUP_SIZES.into_iter().fold(x, level)
    }

    /// At each level, takes in the value of the last of the `sources` in the neighbouring group.
    fn with_gaps(
        self,
        b: Builder<'a>,
        operator: Operator<'a>,
        cluster: Cluster,
        x: Value<'a>,
        sources: Value<'a>,
    ) -> Value<'a> {
        let level = |b: Builder<'a>, state: &[Value<'a>]| {
            let (x, size) = (state[0], state[1]);
            let own = b.andi(self.lane, b.subi(b.i32(0), size));
            let group = b.shli(lowest(b, size), b.xori(own, size));
            let found = b.andi(sources, group);
            let is_found = b.cmpi(Ne, found, b.i32(0));
            let other =
                self.exchange(b, x, Route::Lane, b.select(is_found, highest(b, found), self.lane));
            let is_lower = || b.cmpi(Eq, b.andi(self.lane, size), b.i32(0));
            vec![
                b.select(is_found, operator.apply_in_order(b, [other, x], is_lower), x),
                b.addi(size, size),
            ]
        };
        let goes_on =
            |b: Builder<'a>, state: &[Value<'a>]| b.cmpi(Ult, state[1], b.i32(cluster.span()));
        b.while_loop(&[x, b.i32(cluster.stride)], goes_on, level)[0]
    }
}

/// The lane that a shuffle names, which may be outside the warp. It works on vectors too.
pub(crate) fn source_lane<'a>(
    b: Builder<'a>,
    route: Route,
    lane: Value<'a>,
    operand: Value<'a>,
) -> Value<'a> {
    match route {
        Route::Lane => operand,
        Route::Xor => b.xori(lane, operand),
        Route::Up => b.subi(lane, operand),
        Route::Down => b.addi(lane, operand),
    }
}

/// Passes a scalar through a function that moves an `i32`.
pub(crate) fn by_words<'a>(
    b: Builder<'a>,
    x: Value<'a>,
    send: impl Fn(Value<'a>) -> Value<'a>,
) -> Value<'a> {
    let (context, word, stored) = (b.context(), b.context().integer_type(32), to_stored(b, x));
    let width = stored.ty().integer_bits().or(stored.ty().float_format().map(|it| it.bits()));
    let bits = b.cast(arith::Bitcast, stored, context.integer_type(width.unwrap_or(32)));
    let received = if width == Some(64) {
        let shift = b.integer(bits.ty(), 32);
        let [low, high] = [bits, b.shrui(bits, shift)]
            .map(|half| b.cast(arith::ExtUI, send(b.cast(arith::TruncI, half, word)), bits.ty()));
        b.ori(low, b.shli(high, shift))
    } else {
        b.cast(arith::TruncI, send(b.cast(arith::ExtUI, bits, word)), bits.ty())
    };
    from_stored(b, b.cast(arith::Bitcast, received, stored.ty()), x.ty())
}

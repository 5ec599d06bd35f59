//! Tests a gang's accesses against their bounds.

use oven_bridge::ir::{Builder, Op, Value};
use oven_stock::arith::CmpIPredicate::{Eq, Ne, Sgt, Slt, Uge};
use oven_stock::{Stock, arith, constant_integer, math};

use super::Bound;
use crate::common::storage::offset_as;
use crate::target::cpu::entry::launch::Field;
use crate::target::cpu::gang::{Gang, Lanes, MaskedBuilder};
use crate::target::cpu::shapes::UNIFORM;

/// How an index moves from the first round of a loop on. Both are `i64`.
#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a> {
    pub(crate) step: Value<'a>,
    pub(crate) later_rounds: Value<'a>,
}

/// One bound as a gang has found it.
pub(crate) struct Test<'a> {
    bound: Bound<'a>,
    is_outside: Value<'a>,
    finding: Finding<'a>,
}

enum Finding<'a> {
    /// Lane 0's element, and the steps to the next lane's and to the next round's.
    EvenlySpaced([Value<'a>; 3]),
    /// The lanes that are outside.
    Lanes(Value<'a>),
}

impl<'a> Gang<'a> {
    /// Ends the launch if an active lane would leave its memory in the batch that starts at this op.
    pub(crate) fn check_bounds(&self, at: MaskedBuilder<'a>, op: Op<'a>) {
        let bounds = self.launch.iter().filter_map(|launch| launch.bounds.get(&op)).flatten();
        let test = |bound: &Bound<'a>| match bound.stride(&self.shapes) {
            Some(_) => self.test_ends(at, bound, self.scalar(bound.index).value, None),
            None => self.test_lanes(at, bound),
        };
        self.require(at, &bounds.map(test).collect::<Vec<_>>());
    }

    /// Reports the first of the tests that has failed, if any has.
    pub(crate) fn require(&self, at: MaskedBuilder<'a>, tests: &[Test<'a>]) {
        let Some((last, earlier)) = tests.split_last() else { return };
        let either = |any, test: &Test<'a>| at.b.ori(any, test.is_outside);
        at.b.if_then(earlier.iter().fold(last.is_outside, either), |b| {
            let at = MaskedBuilder { b, ..at };
            let first = earlier.iter().rfold(self.report(at, last), |later, test| {
                let own = self.report(at, test);
                std::array::from_fn(|nth| match is_same(own[nth], later[nth]) {
                    true => own[nth],
                    false => b.select(test.is_outside, own[nth], later[nth]),
                })
            });
            let launch = self.launch();
            launch.abandon(b, Field::OutOfBounds, &[&[launch.gang][..], &first].concat());
        });
    }

    /// The arguments of the runtime's `OutOfBounds` after the gang.
    fn report(
        &self,
        at: MaskedBuilder<'a>,
        Test { bound, finding, .. }: &Test<'a>,
    ) -> [Value<'a>; 8] {
        let (b, parts) = (at.b, [bound.name, bound.window.length]);
        let (lanes, [name, length], [element, stride, step]) = match *finding {
            Finding::EvenlySpaced(found) => {
                (self.active(at), parts.map(|it| self.scalar(it).value), found)
            }
            Finding::Lanes(outside) => {
                let lane = self.first_lane(b, outside);
                let read = |value| match self.scalar(value) {
                    Lanes { value, shape: UNIFORM } => value,
                    lanes => b.extract_at(self.vector(b, lanes), lane),
                };
                let element = bound.element(b, offset_as(b, read(bound.index), 64), read);
                (outside, parts.map(read), [element, b.i64(0), b.i64(0)])
            }
        };
        let lanes = b.cast(arith::ExtUI, lanes, b.context().integer_type(32));
        [
            self.launch().place(b, bound.place),
            b.i64(bound.access),
            lanes,
            name,
            length,
            element,
            stride,
            step,
        ]
    }

    /// The first and the last active lane stand for all. `index` is lane 0's.
    pub(crate) fn test_ends(
        &self,
        at: MaskedBuilder<'a>,
        bound: &Bound<'a>,
        index: Value<'a>,
        sweep: Option<Sweep<'a>>,
    ) -> Test<'a> {
        let (b, stride) = (at.b, bound.stride(&self.shapes).unwrap_or_default());
        let (wide, count) = (offset_as(b, index, 64), self.scalar(bound.window.count).value);
        let start = bound.element(b, wide, |first| self.scalar(first).value);
        let leaves = self.span(at, stride, count);
        let mut is_outside = leaves(start);
        if let Some(Sweep { step, later_rounds }) = sweep {
            let rounds = b.minui(later_rounds, b.i64(i64::MAX));
            let shift = saturating(b, "llvm.smul.fix.sat", &[step, rounds, b.i32(0)]);
            let [end, last] = [start, wide].map(|x| saturating(b, "llvm.sadd.sat", &[x, shift]));
            // In a huge array, a narrow index may wrap before it gets to the end.
            let held = offset_as(b, b.cast(arith::TruncI, last, index.ty()), 64);
            let faults = [leaves(end), b.cmpi(Ne, held, last)];
            is_outside = faults.into_iter().fold(is_outside, |x, y| b.ori(x, y));
        }
        let step = sweep.map_or_else(|| b.i64(0), |sweep| sweep.step);
        let finding = Finding::EvenlySpaced([start, b.i64(stride), step]);
        Test { bound: *bound, is_outside, finding }
    }

    /// Says whether any active lane is outside `0..count`, given lane 0's element. Only an addition and
    /// a comparison depend on that, since as an unsigned number an element below 0 is the furthest.
    fn span(
        &self,
        MaskedBuilder { b, mask }: MaskedBuilder<'a>,
        stride: i64,
        count: Value<'a>,
    ) -> impl Fn(Value<'a>) -> Value<'a> + use<'a> {
        let last_lane = self.lanes as i64 - 1;
        let [to_lowest, width] = match mask.filter(|_| stride != 0) {
            None => [stride.min(0), stride.abs()].map(|step| b.i64(step * last_lane)),
            Some(mask) => {
                let [first, above] = [math::CountTrailingZeros, math::CountLeadingZeros]
                    .map(|name| b.cast(arith::ExtUI, b.apply(name, &[mask]), count.ty()));
                let last = b.subi(b.i64(last_lane), above);
                let between = b.subi(last, first);
                [(if stride > 0 { first } else { last }, stride), (between, stride.abs())]
                    .map(|(lanes, step)| b.muli(lanes, b.i64(step)))
            }
        };
        let room = saturating(b, "llvm.usub.sat", &[count, width]);
        move |start| b.cmpi(Uge, b.addi(start, to_lowest), room)
    }

    fn test_lanes(&self, at: MaskedBuilder<'a>, bound: &Bound<'a>) -> Test<'a> {
        let (b, window) = (at.b, bound.window);
        let is_shared = |value| self.scalar(value).shape == UNIFORM;
        let is_narrow = bound.index.ty().integer_bits().is_some_and(|bits| bits <= 32);
        let is_outside =
            if is_narrow && is_shared(window.count) && window.first.is_none_or(is_shared) {
                self.is_narrow_index_outside(b, bound)
            } else {
                let all = |value| self.vector(b, self.scalar(value));
                let elements = bound.element(b, offset_as(b, all(bound.index), 64), all);
                b.cmpi(Uge, elements, self.vector(b, self.scalar(window.count)))
            };
        let outside = self.where_true(at, Lanes::varying(is_outside));
        Test { bound: *bound, is_outside: self.any(b, outside), finding: Finding::Lanes(outside) }
    }

    /// Compares in 32 bits, which takes half as many registers.
    fn is_narrow_index_outside(&self, b: Builder<'a>, bound: &Bound<'a>) -> Value<'a> {
        let first = bound.window.first.map_or(b.i64(0), |first| self.scalar(first).value);
        let (count, word) = (self.scalar(bound.window.count).value, b.context().integer_type(32));
        // A pointer may be very far from its memory, and the window may be the whole address space.
        let [least, most] = [i32::MIN, i32::MAX].map(|limit| b.i64(limit.into()));
        let minus = |x, y| saturating(b, "llvm.ssub.sat", &[x, y]);
        let lowest = b.maxsi(minus(b.i64(0), first), least);
        let highest = minus(b.subi(count, b.i64(1)), first);
        let highest = b.minsi(highest, most);
        let is_empty = b.ori(b.cmpi(Sgt, lowest, highest), b.cmpi(Eq, count, b.i64(0)));
        let indices = offset_as(b, self.vector(b, self.scalar(bound.index)), 32);
        let beyond = |predicate, end, if_empty| {
            let end = b.select(is_empty, b.i32(if_empty), b.cast(arith::TruncI, end, word));
            b.cmpi(predicate, indices, self.vector(b, Lanes::uniform(end)))
        };
        b.ori(beyond(Slt, lowest, 1), beyond(Sgt, highest, 0))
    }
}

fn is_same<'a>(x: Value<'a>, y: Value<'a>) -> bool {
    x == y || constant_integer(x).is_some_and(|x| Some(x) == constant_integer(y))
}

fn saturating<'a>(b: Builder<'a>, intrinsic: &str, operands: &[Value<'a>]) -> Value<'a> {
    b.intrinsic_value(intrinsic, operands, operands[0].ty())
}

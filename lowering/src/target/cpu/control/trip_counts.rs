//! Takes the division out of `for i in range(start, end, step)`, where lanes start at neighbouring indices.
//!
//! Such a loop counts its rounds beforehand, since the index could overflow after the last. Here it tests
//! `start < end - k * step` instead. The right side is uniform, and saturates.

use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_stock::arith::CmpIPredicate::{Slt, Ult};
use oven_stock::{Stock, arith, constant_integer, scf};

use crate::target::cpu::shapes::{Shape, Shapes, UNIFORM, arguments, is_elementwise, passed_on};

/// The number of `k` from 0 on with `low + k * stride < high`, where the stride is unsigned.
struct TripCount<'a> {
    low: Value<'a>,
    high: Value<'a>,
    stride: Value<'a>,
    is_signed: bool,
    /// Where this holds, the count is 0 instead.
    is_void: Option<Value<'a>>,
}

fn operands<'a, const N: usize>(value: Value<'a>, name: &str) -> Option<[Value<'a>; N]> {
    value.defining_op().filter(|op| op.name() == name)?.operands().try_into().ok()
}

impl<'a> TripCount<'a> {
    /// Matches `(high - low - 1) / stride + 1 if low < high else 0`.
    fn of(looped: Op<'a>) -> Option<Self> {
        let is = |value, number| constant_integer(value) == Some(number);
        let counts = looped.cast().is_some_and(scf::For::unsigned_cmp)
            && is(looped.operand(0), 0)
            && is(looped.operand(2), 1)
            && !arguments(looped, 0)[0].is_used();
        let outer = operands(counts.then(|| looped.operand(1))?, arith::Select)?;
        let (is_void, [is_below, count, none]) = match outer {
            [is_void, zero, inner] if is(zero, 0) => {
                (Some(is_void), operands(inner, arith::Select)?)
            }
            _ => (None, outer),
        };
        let [later, one] = operands(count, arith::AddI)?;
        let [distance, stride] = operands(later, arith::DivUI)?;
        let [difference, less] = operands(distance, arith::SubI)?;
        let [high, low] = operands(difference, arith::SubI)?;
        let below = is_below.defined_by::<arith::CmpI>()?.predicate()?;
        let matches = matches!(below, Slt | Ult)
            && operands(is_below, arith::CmpI) == Some([low, high])
            && low.ty().integer_bits().is_some_and(|bits| (2..=64).contains(&bits))
            && is(none, 0)
            && is(one, 1)
            && is(less, 1);
        matches.then_some(Self { low, high, stride, is_signed: below == Slt, is_void })
    }

    /// The start and the end, and whether the index rises, if that depends on the step's sign.
    fn range(&self) -> ([Value<'a>; 2], Option<Value<'a>>) {
        match [self.low, self.high].map(|it| operands(it, arith::Select)) {
            [Some([rises, start, end]), Some(high)] if high == [rises, end, start] => {
                ([start, end], Some(rises))
            }
            _ => ([self.low, self.high], None),
        }
    }

    fn suits(&self, shapes: &Shapes<'a>) -> bool {
        let ([start, end], rises) = self.range();
        let mut shared = [end, self.stride].into_iter().chain(rises).chain(self.is_void);
        matches!(shapes.get(start), Shape::Affine(1..))
            && shared.all(|it| shapes.get(it) == UNIFORM)
    }

    fn goes_on(&self, b: Builder<'a>, limit: Value<'a>) -> Value<'a> {
        let (([start, _], rises), below) = (self.range(), if self.is_signed { Slt } else { Ult });
        let up = b.cmpi(below, start, limit);
        rises.map_or(up, |rises| b.select(rises, up, b.cmpi(below, limit, start)))
    }

    /// The first limit, and a function that writes the step from one to the next.
    fn limits(
        &self,
        b: Builder<'a>,
    ) -> (Value<'a>, impl Fn(Builder<'a>, Value<'a>) -> Value<'a> + use<'a>) {
        let (([_, end], rises), stride) = (self.range(), self.stride);
        let (least, max, min) = match end.ty().integer_bits().filter(|_| self.is_signed) {
            Some(bits) => (-1 << (bits - 1), arith::MaxSI, arith::MinSI),
            None => (0, arith::MaxUI, arith::MinUI),
        };
        let [least, most, zero] = [least, !least, 0].map(|number| b.integer(end.ty(), number));
        let either = |up, down| rises.map_or(up, |rises| b.select(rises, up, down));
        let first = self.is_void.map_or(end, |is_void| b.select(is_void, either(least, most), end));
        let floor = either(b.addi(least, stride), least);
        let ceiling = either(most, b.subi(most, stride));
        let step = either(stride, b.subi(zero, stride));
        let next = move |b: Builder<'a>, limit| {
            b.subi(b.apply(min, &[b.apply(max, &[limit, floor]), ceiling]), step)
        };
        (first, next)
    }

    /// Makes the loop an `scf.while`, which carries the limit in place of the counter.
    fn replace(&self, ir: &'a Ir, looped: Op<'a>) {
        let (b, state) = (Builder::before(looped), arguments(looped, 0));
        let (limit, next_limit) = self.limits(b);
        let first = [&[limit], &looped.operands()[3..]].concat();
        let new = scf::While::build(b, first, state.iter().map(|it| it.ty()));
        if let Some(hints) = looped.attribute("loop_annotation") {
            new.set_attribute("loop_annotation", hints);
        }
        let test = new.regions()[0].add_block();
        let tested: Vec<_> =
            state.iter().map(|it| test.add_argument(it.ty(), b.location())).collect();
        let inside = Builder::at_end(test, b.location());
        scf::Condition::build(inside, self.goes_on(inside, tested[0]), tested);

        let body = looped.body().expect("a loop has a body");
        let end = body.terminator().expect("a body has a terminator");
        let inside = Builder::before(end);
        scf::Yield::build(
            inside,
            [vec![next_limit(inside, state[0])], passed_on(looped, 0)].concat(),
        );
        ir.erase(end);
        ir.move_block(body, *new, 1);
        let mut unused = vec![looped.operand(1)];
        ir.replace(looped, new.results().into_iter().skip(1));
        while let Some(value) = unused.pop() {
            let is_dead = |op: &Op<'a>| {
                is_elementwise(*op)
                    && op.block().is_some()
                    && !op.results().into_iter().any(Value::is_used)
            };
            if let Some(op) = value.defining_op().filter(is_dead) {
                unused.extend(op.operands());
                ir.erase(op);
            }
        }
    }
}

pub(crate) fn remove<'a>(ir: &'a Ir, kernel: Op<'a>, shapes: impl FnOnce() -> Shapes<'a>) {
    let mut loops = kernel.descendants();
    loops.retain(|&op| TripCount::of(op).is_some());
    if loops.is_empty() {
        return;
    }
    let shapes = shapes();
    loops.retain(|&op| TripCount::of(op).is_some_and(|count| count.suits(&shapes)));
    for looped in loops {
        TripCount::of(looped).inspect(|count| count.replace(ir, looped));
    }
}

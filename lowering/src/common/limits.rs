use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::DIALECT;
use oven_dialect::ops::{Load, Store, VLoad, VStore};
use oven_stock::Stock;
use oven_stock::arith::CmpIPredicate;

use super::storage::offset_as;

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-expand-limits",
    summary: "Turn a vector access with a limit into a whole access, or single ones at the end",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let ir = pass.ir();
    for op in ir.root().descendants() {
        if let Some(value) = op.cast().and_then(expand_load) {
            ir.replace(op, [value]);
        } else if op.cast().and_then(expand_store).is_some() {
            ir.erase(op);
        }
    }
    Ok(())
}

/// An offset and a limit in 64 bits, where adding a lane's number cannot overflow.
#[derive(Clone, Copy)]
struct Span<'a> {
    offset: Value<'a>,
    limit: Value<'a>,
}

impl<'a> Span<'a> {
    fn new(b: Builder<'a>, offset: Value<'a>, limit: Value<'a>) -> Self {
        Self { offset: offset_as(b, offset, 64), limit: offset_as(b, limit, 64) }
    }

    /// A lane's offset, and whether that is below the limit.
    fn lane(self, b: Builder<'a>, lane: usize) -> (Value<'a>, Value<'a>) {
        let offset = b.addi(self.offset, b.integer(self.offset.ty(), lane as i64));
        (offset, b.cmpi(CmpIPredicate::Slt, offset, self.limit))
    }
}

fn last_lane(vector: Type<'_>) -> usize {
    vector.lanes().expect("a vector access has lanes") - 1
}

fn expand_load<'a>(op: VLoad<'a>) -> Option<Value<'a>> {
    let (b, ty) = (Builder::before(*op), op.value().ty());
    let (span, last) = (Span::new(b, op.offset(), op.limit()?), last_lane(ty));
    let whole = |b| vec![VLoad::build(b, op.base(), vec![op.offset()], ty).value()];
    let by_lane = |b: Builder<'a>| {
        let zero = b.zero(ty.scalar());
        let load = |lane| {
            let (offset, inside) = span.lane(b, lane);
            let load = |b| vec![Load::build(b, op.base(), vec![offset], ty.scalar()).value()];
            b.if_else(inside, &[ty.scalar()], load, |_| vec![zero])[0]
        };
        vec![b.vector_of(&(0..last).map(load).chain([zero]).collect::<Vec<_>>())]
    };
    Some(b.if_else(span.lane(b, last).1, &[ty], whole, by_lane)[0])
}

fn expand_store(op: VStore<'_>) -> Option<()> {
    let b = Builder::before(*op);
    let (span, last) = (Span::new(b, op.offset(), op.limit()?), last_lane(op.value().ty()));
    let whole = |b| VStore::build(b, op.value(), op.base(), vec![op.offset()]).results();
    let by_lane = |b| {
        for lane in 0..last {
            let (offset, inside) = span.lane(b, lane);
            let value = b.extract_lane(op.value(), lane);
            let store = |b| Store::build(b, value, op.base(), vec![offset]).results();
            b.if_else(inside, &[], store, |_| Vec::new());
        }
        Vec::new()
    };
    b.if_else(span.lane(b, last).1, &[], whole, by_lane);
    Some(())
}

/// For the passes that must come after this one.
pub(crate) fn without_limit(op: Op<'_>, limit: Option<Value<'_>>) -> Result<(), Failed> {
    limit.map_or(Ok(()), |_| Err(op.error("has a limit; run oven-expand-limits first")))
}

//! The atomics of `memref`. MLIR gives them no order, so they are relaxed.

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::ops::kinds::{Atomic, Update};
use oven_dialect::ops::{AtomicCas, AtomicLoad, AtomicUpdate, scalar_bytes};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, memref};

use super::Importer;
use super::view::View;

/// The oven op's operation and whether it is unsigned, or else the op that computes the new value.
fn operation(kind: memref::AtomicRMWKind) -> Result<(Update, bool), &'static str> {
    use memref::AtomicRMWKind::*;
    Ok(match kind {
        Addf | Addi => (Update::Add, false),
        Assign => (Update::Exchange, false),
        Andi => (Update::And, false),
        Ori => (Update::Or, false),
        Xori => (Update::Xor, false),
        Maximumf | Maxs | Maxu => (Update::Max, kind == Maxu),
        Minimumf | Mins | Minu => (Update::Min, kind == Minu),
        Maxnumf => return Err(arith::MaxNumF),
        Minnumf => return Err(arith::MinNumF),
        Mulf => return Err(arith::MulF),
        Muli => return Err(arith::MulI),
    })
}

impl<'a> Importer<'a> {
    /// Of the elements narrower than 32 bits, Oven's atomics have only sums of floats.
    pub(super) fn atomic(&self, op: Op<'a>, view: &View<'a>) -> Option<Vec<Value<'a>>> {
        let (b, ty, kind) =
            (Builder::before(op), view.ty.element, op.cast().and_then(memref::AtomicRMW::kind));
        let stored = if ty.is_index() { b.context().integer_type(64) } else { ty };
        let is_sum = kind == Some(memref::AtomicRMWKind::Addf);
        (Atomic::accepts(stored) && (is_sum || scalar_bytes(stored) >= 4)).then_some(())?;
        let indices = &op.operands()[1 + usize::from(kind.is_some())..];
        self.check(b, view, indices);
        let at @ [pointer, offset] = view.locate(b, indices);
        let old = match kind.map(operation) {
            Some(Ok((update, unsigned))) => {
                let x = b.cast(arith::IndexCast, op.operand(0), stored);
                AtomicUpdate::build(b, pointer, vec![offset], x, update, None, unsigned, stored)
                    .old()
            }
            Some(Err(name)) => retry(b, at, op, |b, old| b.apply(name, &[old, op.operand(0)])),
            None => retry(b, at, op, |b, old| {
                let body = op.body().expect("the op has a block");
                body.arguments()[0].replace_uses(old);
                let mut ops = body.ops();
                let new = ops.pop().expect("the block has a terminator").operand(0);
                ops.into_iter().for_each(|inner| b.move_op(inner));
                new
            }),
        };
        Some(vec![b.cast(arith::IndexCast, old, ty)])
    }
}

/// Swaps in what `change` makes of the element until no other thread comes between. Gives the old value.
fn retry<'a>(
    b: Builder<'a>,
    [pointer, offset]: [Value<'a>; 2],
    op: Op<'a>,
    change: impl FnOnce(Builder<'a>, Value<'a>) -> Value<'a>,
) -> Value<'a> {
    let (ty, context) = (op.result(0).ty(), b.context());
    let word = context.integer_type(8 * scalar_bytes(ty));
    let recast = if ty.is_index() { arith::IndexCast } else { arith::Bitcast };
    let attempt = |b: Builder<'a>, state: &[Value<'a>]| {
        let new = b.cast(recast, change(b, b.cast(recast, state[0], ty)), word);
        let found = AtomicCas::build(b, pointer, vec![offset], state[0], new, None, word).old();
        vec![found, b.cmpi(CmpIPredicate::Ne, found, state[0])]
    };
    let first = AtomicLoad::build(b, pointer, vec![offset], None, word).value();
    let state = [first, b.integer(context.integer_type(1), 1)];
    b.cast(recast, b.while_loop(&state, |_, state| state[1], attempt)[0], ty)
}

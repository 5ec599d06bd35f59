//! Computes indices as `i64`, since the analyses follow only integers and their casts.
//!
//! Parameters, memory and the ops of other dialects keep `index`, with casts where the two meet.

use std::collections::HashSet;

use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::ops::{Store, VStore};
use oven_dialect::{DIALECT, Function};
use oven_stock::{Stock, arith, constant_integer, scf, ub};

pub(super) struct Retyped<'a> {
    /// Those that take or give an integer in place of an index.
    pub(super) ops: HashSet<Op<'a>>,
    /// The operands of oven ops among them, which may be integers of any width.
    pub(super) offsets: HashSet<(Op<'a>, usize)>,
}

pub(super) fn indices_as_integers<'a>(ir: &'a Ir, function: Function<'a>) -> Retyped<'a> {
    let (ops, long) = (function.descendants(), function.context().integer_type(64));
    let is_index = |value: &Value<'a>| value.ty().is_index();
    let uses = ops.iter().flat_map(|&op| {
        let operands = op.operands().into_iter().enumerate();
        operands.filter(|(_, x)| is_index(x)).map(move |(position, _)| (op, position))
    });
    let uses: Vec<_> = uses.collect();
    let mut changed = HashSet::new();
    for &op in ops.iter().filter(|&&op| takes_any_integer(op)) {
        for value in op.defined_values().into_iter().filter(is_index) {
            value.set_type(long);
            changed.insert(op);
        }
    }

    let offsets = uses.iter().copied().filter(|&(op, position)| is_offset(op, position)).collect();
    let mut sources = HashSet::new();
    for &(op, position) in &uses {
        let (b, x) = (Builder::before(op), op.operand(position));
        if !takes_any_integer(op) && !is_offset(op, position) && !is_index_cast(op) {
            op.set_operand(position, b.resize(x, op.context().index_type()));
            continue;
        }
        sources.extend(x.defining_op().filter(|_| is_index(&x)));
        let integer = as_long(b, x);
        changed.extend(integer.defining_op().filter(|_| integer != x));
        op.set_operand(position, integer);
        changed.insert(op);
    }
    for (cast, _) in uses.into_iter().filter(|&(op, _)| is_index_cast(op)) {
        let (x, ty) = (cast.operand(0), cast.result(0).ty());
        let is_wider = ty.integer_bits() > Some(64);
        let name = if is_wider { extension(cast) } else { arith::TruncI };
        let integer = Builder::before(cast).cast(name, x, ty);
        changed.remove(&cast);
        changed.extend(integer.defining_op().filter(|_| integer != x));
        ir.replace(cast, [integer]);
    }
    let is_spent =
        |op: &Op<'a>| (is_index_cast(*op) || op.is::<arith::Constant>()) && !op.result(0).is_used();
    sources.into_iter().filter(is_spent).for_each(|op| ir.erase(op));
    Retyped { ops: changed, offsets }
}

fn is_index_cast(op: Op<'_>) -> bool {
    matches!(op.name(), arith::IndexCast | arith::IndexCastUI)
}

fn extension(cast: Op<'_>) -> &'static str {
    if cast.is::<arith::IndexCast>() { arith::ExtSI } else { arith::ExtUI }
}

fn takes_any_integer(op: Op<'_>) -> bool {
    match op.name() {
        scf::If | scf::For | scf::While | scf::Condition | ub::Poison => true,
        scf::Yield => op.parent().is_some_and(takes_any_integer),
        arith::Constant | arith::IndexCast | arith::IndexCastUI => false,
        _ => matches!(op.dialect(), "arith" | "math"),
    }
}

/// Whether an index that an op takes says where, so that any integer would do.
fn is_offset(op: Op<'_>, position: usize) -> bool {
    op.dialect() == DIALECT.name && (position > 0 || !(op.is::<Store>() || op.is::<VStore>()))
}

fn as_long<'a>(b: Builder<'a>, x: Value<'a>) -> Value<'a> {
    let long = b.context().integer_type(64);
    let cast = x.defining_op().filter(|&op| x.ty().is_index() && is_index_cast(op));
    match (cast, constant_integer(x)) {
        (Some(cast), _) => {
            let is_wider = cast.operand(0).ty().integer_bits() > Some(64);
            let name = if is_wider { arith::TruncI } else { extension(cast) };
            Builder::before(cast).cast(name, cast.operand(0), long)
        }
        (_, Some(number)) => b.i64(number),
        _ => b.resize(x, long),
    }
}

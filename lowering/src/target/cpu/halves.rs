//! LLVM calls a run-time library even to move a 16-bit float on some CPUs, and that library may lack
//! the function. So such values travel as integers, and are floats only where an op needs that.

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::DIALECT;
use oven_stock::{Stock, arith, llvm, vector};

use crate::common::device_modules;

pub(crate) static RETYPE_HALVES: PassDefinition = PassDefinition {
    name: "oven-retype-halves",
    summary: "Hold 16-bit floats as integers wherever they are only moved, for the CPU",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn only_moves(op: Op<'_>) -> bool {
    matches!(op.dialect(), "scf" | "ub")
        || matches!(
            op.name(),
            llvm::MaskedLoad | llvm::MaskedStore | llvm::MaskedGather | llvm::MaskedScatter
        )
        || matches!(
            op.name(),
            arith::Select
                | arith::Bitcast
                | llvm::Bitcast
                | llvm::Freeze
                | llvm::Load
                | llvm::Store
                | vector::Broadcast
                | vector::Extract
                | vector::FromElements
                | vector::Insert
                | vector::Shuffle
        )
}

fn as_integers(value: Value<'_>) -> Option<Type<'_>> {
    let format = crate::scalar::format_of(value).filter(|format| format.bits() == 16)?;
    Some(value.ty().with_scalar(value.ty().context().integer_type(format.bits())))
}

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let ops: Vec<_> = device_modules(pass.ir()).into_iter().flat_map(Op::descendants).collect();
    let (movers, others): (Vec<_>, Vec<_>) = ops.into_iter().partition(|&op| only_moves(op));
    let mut float_operands = Vec::new();
    for &op in &others {
        let halves =
            op.operands().into_iter().enumerate().filter(|&(_, x)| as_integers(x).is_some());
        float_operands.extend(halves.map(|(position, x)| (op, position, x.ty())));
    }

    for value in others.into_iter().flat_map(Op::defined_values) {
        let Some(integers) = as_integers(value) else { continue };
        let at_start = || Some(Builder::at_start(value.as_argument()?.0, value.location()));
        let Some(b) = value.defining_op().map(Builder::after).or_else(at_start) else { continue };
        let uses = value.uses();
        let bits = b.cast(arith::Bitcast, value, integers);
        uses.into_iter().for_each(|(user, position)| user.set_operand(position, bits));
    }
    for value in movers.into_iter().flat_map(Op::defined_values) {
        value.set_type(as_integers(value).unwrap_or(value.ty()));
    }
    for (op, position, ty) in float_operands {
        op.set_operand(
            position,
            Builder::before(op).cast(arith::Bitcast, op.operand(position), ty),
        );
    }
    Ok(())
}

//! The `index` dialect as `arith`. An index has 64 bits on every target.

use oven_bridge::ir::{Builder, Op, Value};
use oven_stock::arith::CmpIPredicate;
use oven_stock::index::IndexCmpPredicate;
use oven_stock::{Stock, arith, index};

pub(super) fn as_arith<'a>(b: Builder<'a>, op: Op<'a>) -> Option<Value<'a>> {
    let ty = op.result(0).ty();
    let name = match op.name() {
        index::Constant | index::BoolConstant => {
            return Some(b.constant(ty, op.attribute("value")?));
        }
        index::SizeOf => return Some(b.integer(ty, 64)),
        index::Cmp => {
            let op = op.cast::<index::Cmp>()?;
            return Some(b.cmpi(predicate(op.pred()?), op.lhs(), op.rhs()));
        }
        index::CastS => arith::IndexCast,
        index::CastU => arith::IndexCastUI,
        index::Add => arith::AddI,
        index::Sub => arith::SubI,
        index::Mul => arith::MulI,
        index::DivS => arith::DivSI,
        index::DivU => arith::DivUI,
        index::CeilDivS => arith::CeilDivSI,
        index::CeilDivU => arith::CeilDivUI,
        index::FloorDivS => arith::FloorDivSI,
        index::RemS => arith::RemSI,
        index::RemU => arith::RemUI,
        index::MaxS => arith::MaxSI,
        index::MaxU => arith::MaxUI,
        index::MinS => arith::MinSI,
        index::MinU => arith::MinUI,
        index::Shl => arith::ShLI,
        index::ShrS => arith::ShRSI,
        index::ShrU => arith::ShRUI,
        index::And => arith::AndI,
        index::Or => arith::OrI,
        index::XOr => arith::XOrI,
        _ => return None,
    };
    // Unlike `arith`, a cast of this dialect may have a signed or an unsigned type.
    let mut types = op.operands().into_iter().map(Value::ty).chain([ty]);
    let is_signless = types.all(|ty| ty.is_index() || ty.integer_bits().is_some());
    is_signless.then(|| b.op(name).operands(op.operands()).value(ty))
}

fn predicate(of_index: IndexCmpPredicate) -> CmpIPredicate {
    match of_index {
        IndexCmpPredicate::EQ => CmpIPredicate::Eq,
        IndexCmpPredicate::NE => CmpIPredicate::Ne,
        IndexCmpPredicate::SLT => CmpIPredicate::Slt,
        IndexCmpPredicate::SLE => CmpIPredicate::Sle,
        IndexCmpPredicate::SGT => CmpIPredicate::Sgt,
        IndexCmpPredicate::SGE => CmpIPredicate::Sge,
        IndexCmpPredicate::ULT => CmpIPredicate::Ult,
        IndexCmpPredicate::ULE => CmpIPredicate::Ule,
        IndexCmpPredicate::UGT => CmpIPredicate::Ugt,
        IndexCmpPredicate::UGE => CmpIPredicate::Uge,
    }
}

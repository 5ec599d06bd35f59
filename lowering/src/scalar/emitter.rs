use std::cell::Cell;

use oven_bridge::ir::{self, Builder, FloatFormat, Value};
use oven_math::{Binary, Comparison, Conversion, Machine, Type, Unary};
use oven_stock::arith::{CmpFPredicate, CmpIPredicate};
use oven_stock::{Stock, arith, math};

/// The machine whose primitives are `arith`, `math` and `scf` ops.
pub(super) struct Emitter<'a> {
    place: Cell<Builder<'a>>,
    /// Its values have as many lanes as this type. With vectors, it cannot branch or repeat.
    model: ir::Type<'a>,
    /// Whether `arith.maximumf` and `arith.minimumf` are one instruction on `f32`.
    pub(super) has_maximum: bool,
}

impl<'a> Emitter<'a> {
    pub(super) fn new(builder: Builder<'a>, model: Value<'a>) -> Self {
        Self { place: Cell::new(builder), model: model.ty(), has_maximum: false }
    }

    fn ty(&self, ty: Type) -> ir::Type<'a> {
        let context = self.model.context();
        self.model.with_scalar(match ty {
            Type::F32 => context.float_type(FloatFormat::F32),
            Type::F64 => context.float_type(FloatFormat::F64),
            Type::Bool | Type::I32 | Type::I64 => context.integer_type(ty.width()),
        })
    }

    fn bound(
        &self,
        name: &str,
        beyond: CmpFPredicate,
        a: Value<'a>,
        bound: Value<'a>,
    ) -> Value<'a> {
        let b = self.place.get();
        if self.has_maximum && a.ty() == self.ty(Type::F32) {
            return b.apply(name, &[a, bound]);
        }
        b.select(b.cmpf(beyond, a, bound), bound, a)
    }

    /// Runs `emit` with the ops going to another place.
    fn within<T>(&self, place: Builder<'a>, emit: impl FnOnce() -> T) -> T {
        let outer = self.place.replace(place);
        let result = emit();
        self.place.set(outer);
        result
    }
}

fn array<'a, const N: usize>(values: &[Value<'a>]) -> [Value<'a>; N] {
    std::array::from_fn(|index| values[index])
}

impl<'a> Machine for Emitter<'a> {
    type Value = Value<'a>;

    fn constant(&self, ty: Type, bits: u64) -> Value<'a> {
        match ty {
            Type::F32 => self.place.get().float(self.ty(ty), f32::from_bits(bits as u32).into()),
            Type::F64 => self.place.get().float(self.ty(ty), f64::from_bits(bits)),
            Type::Bool | Type::I32 | Type::I64 => {
                self.place.get().integer(self.ty(ty), bits as i64)
            }
        }
    }

    fn unary(&self, op: Unary, a: Value<'a>) -> Value<'a> {
        let name = match op {
            Unary::Neg => arith::NegF,
            Unary::Abs => math::AbsF,
            Unary::Sqrt => math::Sqrt,
            Unary::RoundEven => math::RoundEven,
            Unary::LeadingZeros => math::CountLeadingZeros,
        };
        self.place.get().apply(name, &[a])
    }

    fn binary(&self, op: Binary, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        let name = match op {
            Binary::AddF => arith::AddF,
            Binary::SubF => arith::SubF,
            Binary::MulF => arith::MulF,
            Binary::DivF => arith::DivF,
            Binary::CopySign => math::CopySign,
            Binary::AddI => arith::AddI,
            Binary::SubI => arith::SubI,
            Binary::MulI => arith::MulI,
            Binary::And => arith::AndI,
            Binary::Or => arith::OrI,
            Binary::Xor => arith::XOrI,
            Binary::Shl => arith::ShLI,
            Binary::ShrSigned => arith::ShRSI,
            Binary::ShrUnsigned => arith::ShRUI,
        };
        self.place.get().apply(name, &[a, b])
    }

    fn compare(&self, op: Comparison, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        let builder = self.place.get();
        match op {
            Comparison::EqualF => builder.cmpf(CmpFPredicate::OEQ, a, b),
            Comparison::LessF => builder.cmpf(CmpFPredicate::OLT, a, b),
            Comparison::EqualI => builder.cmpi(CmpIPredicate::Eq, a, b),
            Comparison::LessSigned => builder.cmpi(CmpIPredicate::Slt, a, b),
            Comparison::LessUnsigned => builder.cmpi(CmpIPredicate::Ult, a, b),
        }
    }

    fn fma(&self, a: Value<'a>, b: Value<'a>, c: Value<'a>) -> Value<'a> {
        self.place.get().fma(a, b, c)
    }

    fn select(&self, condition: Value<'a>, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        self.place.get().select(condition, a, b)
    }

    fn raise(&self, a: Value<'a>, floor: Value<'a>) -> Value<'a> {
        self.bound(arith::MaximumF, CmpFPredicate::OLT, a, floor)
    }

    fn lower(&self, a: Value<'a>, ceiling: Value<'a>) -> Value<'a> {
        self.bound(arith::MinimumF, CmpFPredicate::OGT, a, ceiling)
    }

    fn convert(&self, op: Conversion, a: Value<'a>, to: Type) -> Value<'a> {
        let name = match op {
            Conversion::Bitcast => arith::Bitcast,
            Conversion::FloatToSigned => arith::FPToSI,
            Conversion::SignedToFloat => arith::SIToFP,
            Conversion::ZeroExtend => arith::ExtUI,
            Conversion::Truncate => arith::TruncI,
        };
        self.place.get().cast(name, a, self.ty(to))
    }

    fn branch<const N: usize>(
        &self,
        condition: Value<'a>,
        rare: impl FnOnce() -> [Value<'a>; N],
        usual: [Value<'a>; N],
    ) -> [Value<'a>; N] {
        let rare = |arm| self.within(arm, rare).to_vec();
        array(&self.place.get().if_else(condition, &usual.map(Value::ty), rare, |_| usual.to_vec()))
    }

    fn repeat<const N: usize>(
        &self,
        state: [Value<'a>; N],
        condition: impl Fn([Value<'a>; N]) -> Value<'a>,
        step: impl Fn([Value<'a>; N]) -> [Value<'a>; N],
    ) -> [Value<'a>; N] {
        array(&self.place.get().while_loop(
            &state,
            |place, state| self.within(place, || condition(array(state))),
            |place, state| self.within(place, || step(array(state))).to_vec(),
        ))
    }
}

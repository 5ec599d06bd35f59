//! The machine that computes on the host.

use crate::expr::Expr;
use crate::machine::{Binary, Comparison, Conversion, Machine, Type, Unary};
use crate::scalar::Scalar;

/// Evaluates each primitive at once. Debug builds panic on an operand of the wrong type, and on
/// one for which LLVM's result would be poison.
#[derive(Clone, Copy, Debug, Default)]
pub struct Native;

/// A value of the [`Native`] machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NativeValue {
    ty: Type,
    bits: u64,
}

impl NativeValue {
    /// Wraps a host value.
    #[inline(always)]
    pub fn of<T: Scalar>(value: T) -> Self {
        Self { ty: T::TYPE, bits: value.to_pattern() }
    }

    /// The value's type.
    #[inline(always)]
    pub fn ty(self) -> Type {
        self.ty
    }

    /// The host value, whose type must be `T`.
    #[inline(always)]
    pub fn get<T: Scalar>(self) -> T {
        debug_assert_eq!(self.ty, T::TYPE);
        T::from_pattern(self.bits)
    }

    #[inline(always)]
    fn wrapping(ty: Type, bits: u64) -> Self {
        Self { ty, bits: bits & (u64::MAX >> (64 - ty.width())) }
    }

    #[inline(always)]
    fn unsigned(self) -> u64 {
        debug_assert!(!matches!(self.ty, Type::F32 | Type::F64), "{self:?} is not an integer");
        self.bits
    }

    #[inline(always)]
    fn signed(self) -> i64 {
        let spare = 64 - self.ty.width();
        (self.unsigned() << spare) as i64 >> spare
    }

    #[inline(always)]
    fn shift_count(self) -> u64 {
        debug_assert!(self.bits < self.ty.width().into(), "shift by {self:?} is poison");
        self.unsigned()
    }

    /// Either kind of float, exactly.
    #[inline(always)]
    fn widened(self) -> f64 {
        match self.ty {
            Type::F32 => self.get::<f32>().into(),
            _ => self.get(),
        }
    }
}

impl<T: Scalar> Expr<'_, Native, T> {
    /// The host value.
    #[inline(always)]
    pub fn get(self) -> T {
        self.value().get()
    }
}

/// Evaluates `$result` with the named values unwrapped as the kind of float that they hold.
macro_rules! on_floats {
    ($first:ident $(, $rest:ident)* => $result:expr) => {
        if $first.ty == Type::F32 {
            let $first = $first.get::<f32>();
            $(let $rest = $rest.get::<f32>();)*
            NativeValue::of($result)
        } else {
            let $first = $first.get::<f64>();
            $(let $rest = $rest.get::<f64>();)*
            NativeValue::of($result)
        }
    };
}

impl Machine for Native {
    type Value = NativeValue;

    #[inline(always)]
    fn constant(&self, ty: Type, bits: u64) -> NativeValue {
        NativeValue::wrapping(ty, bits)
    }

    #[inline(always)]
    fn unary(&self, op: Unary, a: NativeValue) -> NativeValue {
        match op {
            Unary::Neg => on_floats!(a => -a),
            Unary::Abs => on_floats!(a => a.abs()),
            Unary::Sqrt => on_floats!(a => a.sqrt()),
            Unary::RoundEven => on_floats!(a => a.round_ties_even()),
            Unary::LeadingZeros => {
                let count = a.unsigned().leading_zeros() - (64 - a.ty.width());
                NativeValue::wrapping(a.ty, count.into())
            }
        }
    }

    #[inline(always)]
    fn binary(&self, op: Binary, a: NativeValue, b: NativeValue) -> NativeValue {
        debug_assert_eq!(a.ty, b.ty);
        let integer = |bits| NativeValue::wrapping(a.ty, bits);
        match op {
            Binary::AddF => on_floats!(a, b => a + b),
            Binary::SubF => on_floats!(a, b => a - b),
            Binary::MulF => on_floats!(a, b => a * b),
            Binary::DivF => on_floats!(a, b => a / b),
            Binary::CopySign => on_floats!(a, b => a.copysign(b)),
            Binary::AddI => integer(a.unsigned().wrapping_add(b.unsigned())),
            Binary::SubI => integer(a.unsigned().wrapping_sub(b.unsigned())),
            Binary::MulI => integer(a.unsigned().wrapping_mul(b.unsigned())),
            Binary::And => integer(a.unsigned() & b.unsigned()),
            Binary::Or => integer(a.unsigned() | b.unsigned()),
            Binary::Xor => integer(a.unsigned() ^ b.unsigned()),
            Binary::Shl => integer(a.unsigned() << b.shift_count()),
            Binary::ShrSigned => integer((a.signed() >> b.shift_count()) as u64),
            Binary::ShrUnsigned => integer(a.unsigned() >> b.shift_count()),
        }
    }

    #[inline(always)]
    fn compare(&self, op: Comparison, a: NativeValue, b: NativeValue) -> NativeValue {
        debug_assert_eq!(a.ty, b.ty);
        match op {
            Comparison::EqualF => on_floats!(a, b => a == b),
            Comparison::LessF => on_floats!(a, b => a < b),
            Comparison::EqualI => NativeValue::of(a.unsigned() == b.unsigned()),
            Comparison::LessSigned => NativeValue::of(a.signed() < b.signed()),
            Comparison::LessUnsigned => NativeValue::of(a.unsigned() < b.unsigned()),
        }
    }

    #[inline(always)]
    fn fma(&self, a: NativeValue, b: NativeValue, c: NativeValue) -> NativeValue {
        on_floats!(a, b, c => a.mul_add(b, c))
    }

    #[inline(always)]
    fn select(&self, condition: NativeValue, a: NativeValue, b: NativeValue) -> NativeValue {
        debug_assert_eq!(a.ty, b.ty);
        if condition.get() { a } else { b }
    }

    #[inline(always)]
    fn convert(&self, op: Conversion, a: NativeValue, to: Type) -> NativeValue {
        match op {
            Conversion::Bitcast => {
                debug_assert_eq!(a.ty.width(), to.width());
                NativeValue::wrapping(to, a.bits)
            }
            Conversion::FloatToSigned => {
                let limit = (1u64 << (to.width() - 1)) as f64;
                debug_assert!(
                    (-limit..limit).contains(&a.widened().trunc()),
                    "converting {} to {to:?} is poison",
                    a.widened()
                );
                NativeValue::wrapping(to, a.widened() as i64 as u64)
            }
            Conversion::SignedToFloat if to == Type::F32 => NativeValue::of(a.signed() as f32),
            Conversion::SignedToFloat => NativeValue::of(a.signed() as f64),
            Conversion::ZeroExtend | Conversion::Truncate => {
                NativeValue::wrapping(to, a.unsigned())
            }
        }
    }

    #[inline(always)]
    fn branch<const N: usize>(
        &self,
        condition: NativeValue,
        rare: impl FnOnce() -> [NativeValue; N],
        usual: [NativeValue; N],
    ) -> [NativeValue; N] {
        // Vector code runs a rare path on all lanes if one needs it, so debug builds check it on
        // every input.
        if cfg!(debug_assertions) {
            let rare = rare();
            return std::array::from_fn(|i| self.select(condition, rare[i], usual[i]));
        }
        if condition.get() { rare() } else { usual }
    }

    #[inline(always)]
    fn repeat<const N: usize>(
        &self,
        mut state: [NativeValue; N],
        condition: impl Fn([NativeValue; N]) -> NativeValue,
        step: impl Fn([NativeValue; N]) -> [NativeValue; N],
    ) -> [NativeValue; N] {
        while condition(state).get() {
            state = step(state);
        }
        state
    }
}

//! A float as a fraction and a power of two. Both directions are exact, by way of its bits.

use super::error::require;
use super::{Builder, DType, Math, Operand, Result, Value};

/// The fields of an `f32` or an `f64`.
#[derive(Clone, Copy)]
struct Format {
    bits: DType,
    fraction_bits: i32,
    bias: i32,
}

impl Format {
    fn of(dtype: DType) -> Self {
        match dtype {
            DType::F64 => Self { bits: DType::I64, fraction_bits: 52, bias: 1023 },
            _ => Self { bits: DType::I32, fraction_bits: 23, bias: 127 },
        }
    }
}

impl Builder {
    /// `m` and the `i32` `e` for which `x` is m · 2ᵉ, with ½ ≤ |m| < 1. A zero, an infinity or a NaN
    /// gives itself and 0.
    pub fn frexp(&self, x: Value) -> Result<(Value, Value)> {
        let (fraction, exponent) = self.split_float(self.at_least_f32(x, "frexp")?)?;
        Ok((self.convert(fraction, x.dtype())?.with_tag(x.tag), exponent))
    }

    /// `x` · 2ⁿ for any integer `n`, rounded once.
    pub fn ldexp(&self, x: Value, n: Value) -> Result<Value> {
        let is_integer = n.ty.is_numeric() && n.dtype().is_integer();
        require!(is_integer, "ldexp needs an integer exponent, not {}", n.ty);
        let (fraction, own) = self.split_float(self.at_least_f32(x, "ldexp")?)?;
        let Format { bits, fraction_bits, bias } = Format::of(fraction.dtype());
        let n = if n.dtype().bits() < 32 { self.convert(n, DType::I32)? } else { n };
        let n = if n.dtype().is_signed() { self.max(n, -4 * bias)? } else { n };
        let n = self.convert(self.min(n, 4 * bias)?, DType::I32)?;
        // Each half of this is the exponent of a normal float, so only the last product rounds.
        let exponent =
            self.min(self.max(self.add(own, n)?, -bias - fraction_bits - 2)?, bias + 2)?;
        let first = self.shr(exponent, 1)?;
        let mut product = fraction;
        for half in [first, self.sub(exponent, first)?] {
            let field = self.shl(self.convert(self.add(half, bias)?, bits)?, fraction_bits)?;
            product = self.mul(product, self.bitcast(field, fraction.ty)?)?;
        }
        Ok(self.convert(product, x.dtype())?.with_tag(x.tag))
    }

    fn at_least_f32(&self, x: Value, function: &str) -> Result<Value> {
        let [x] = self.numbers([Operand::Value(x)])?;
        require!(x.dtype().is_float(), "{function} needs floats, not {}", x.ty);
        if x.dtype().bits() < 32 { self.convert(x, DType::F32) } else { Ok(x) }
    }

    fn split_float(&self, x: Value) -> Result<(Value, Value)> {
        let Format { bits, fraction_bits, bias } = Format::of(x.dtype());
        let is_subnormal = self.less(self.abs(x)?, 2_f64.powi(1 - bias))?;
        let normal = self.select(is_subnormal, self.mul(x, 2_f64.powi(fraction_bits))?, x)?;
        let pattern = self.bitcast(normal, x.ty.with_dtype(bits))?;
        let mask = i64::from(2 * bias + 1) << fraction_bits;
        let field = self.convert(self.shr(self.and(pattern, mask)?, fraction_bits)?, DType::I32)?;
        let exponent = self.sub(field, bias - 1)?;
        let exponent = self.select(is_subnormal, self.sub(exponent, fraction_bits)?, exponent)?;
        let fraction = self.or(self.and(pattern, !mask)?, i64::from(bias - 1) << fraction_bits)?;
        let is_ordinary = self.and(self.math(Math::IsFinite, [x])?, self.not_equal(x, 0)?)?;
        let fraction = self.select(is_ordinary, self.bitcast(fraction, x.ty)?, x)?;
        Ok((fraction, self.select(is_ordinary, exponent, 0)?))
    }
}

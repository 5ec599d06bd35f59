//! An integer that meets an `f16` or a `bf16`.
//!
//! The result has the float's type, but rounding the integer to that first would make 100000
//! infinite. So the operation happens in `f32`. That has over twice their bits, so with an integer
//! that the narrow type holds, rounding the result again gives the same as rounding once.

use oven_dialect::builder::{self, DType, Math, Operand, Value};

use super::Frame;
use super::arguments::Argument;
use crate::fault::Result;

/// The integer, if a narrow float may be unable to hold it. Either holds any of 8 bits.
fn long_integer(argument: &Argument) -> Option<Value> {
    let Operand::Value(value) = argument.object.as_number()? else { return None };
    (value.dtype().is_integer() && value.dtype().bits() > 8).then_some(value)
}

impl Frame<'_, '_> {
    /// Applies an operation to `values`, which are the arguments in their common type.
    pub(super) fn keeping_integers(
        &self,
        arguments: &[&Argument],
        values: &[Value],
        operation: impl FnOnce(&[Value]) -> builder::Result<Value>,
    ) -> Result<Value> {
        let Some(wide) = self.in_f32(arguments, values)? else { return Ok(operation(values)?) };
        Ok(match operation(&wide)? {
            truth if truth.dtype() == DType::Bool => truth,
            result => self.b.convert(result, values[0].dtype())?,
        })
    }

    /// Applies a function of floats.
    pub(super) fn on_floats(
        &self,
        arguments: &[Argument],
        function: impl FnOnce(&[Value]) -> builder::Result<Value>,
    ) -> Result<Value> {
        self.keeping_integers(&Vec::from_iter(arguments), &self.floats(arguments)?, function)
    }

    /// An `fma` in `f32` would round twice, so that is only for an integer that would be lost.
    pub(super) fn fma(&self, arguments: &[Argument]) -> Result<Value> {
        let (b, values) = (self.b, self.floats(arguments)?);
        let mut result = b.math(Math::Fma, values.clone())?;
        let Some(wide) = self.in_f32(&Vec::from_iter(arguments), &values)? else {
            return Ok(result);
        };
        let rounded_twice = b.convert(b.math(Math::Fma, wide.clone())?, result.dtype())?;
        for position in (0..values.len()).filter(|&at| long_integer(&arguments[at]).is_some()) {
            let is_held = b.equal(b.convert(values[position], DType::F32)?, wide[position])?;
            result = b.select(is_held, result, rounded_twice)?;
        }
        Ok(result)
    }

    /// The operands as `f32`s, if their common type may have lost an integer.
    fn in_f32(&self, arguments: &[&Argument], values: &[Value]) -> Result<Option<Vec<Value>>> {
        let is_narrow = |value: &Value| matches!(value.dtype(), DType::F16 | DType::BF16);
        if !values.iter().any(is_narrow) || arguments.iter().all(|it| long_integer(it).is_none()) {
            return Ok(None);
        }
        let widened = |(argument, &value): (&&Argument, &Value)| {
            self.coerce(
                long_integer(argument).unwrap_or(value).into(),
                value.ty().with_dtype(DType::F32),
            )
        };
        arguments.iter().zip(values).map(widened).collect::<Result<_>>().map(Some)
    }
}

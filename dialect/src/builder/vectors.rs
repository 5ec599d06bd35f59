//! Making vectors, and reaching their lanes.

use oven_bridge::ir;
use oven_stock::{Stock, arith, constant_integer, vector};

use super::error::{refuse, require};
use super::statement::{Access, Role};
use super::{Builder, DType, Number, Operand, Result, Type, Value};

impl Builder {
    /// A vector of 2 to 16 scalars of one type.
    pub fn vector(&self, lanes: impl IntoIterator<Item: Into<Operand>>) -> Result<Value> {
        let lanes = self.alike(&lanes.into_iter().map(Into::into).collect::<Vec<_>>())?;
        let Some(Type::Scalar(dtype)) = lanes.first().map(|lane| lane.ty) else {
            refuse!("a vector is made of scalars");
        };
        self.stock(vector::FromElements, &lanes, Type::Vector(dtype, lanes.len()))
    }

    /// A vector with the scalar in every lane.
    pub fn splat(&self, scalar: Value, lanes: usize) -> Result<Value> {
        let Type::Scalar(dtype) = scalar.ty else { refuse!("a vector is made of scalars") };
        match self.as_constant(scalar) {
            Some(number) => {
                Ok(self.constant(Type::Vector(dtype, lanes), number)?.with_tag(scalar.tag))
            }
            None => self.stock(vector::Broadcast, &[scalar], Type::Vector(dtype, lanes)),
        }
    }

    /// One lane. A run-time index outside the vector is undefined.
    pub fn lane(&self, vector: Value, index: impl Into<Operand>) -> Result<Value> {
        let index = self.lane_index(vector, index)?;
        self.compute(Role::Pure, [&[vector, index], &[]], vector.dtype().into(), |b, x, _| {
            match constant_integer(x[1]) {
                Some(lane) => b.extract_lane(x[0], lane as usize),
                None => b.extract_at(x[0], as_index(b, x[1])),
            }
        })
    }

    /// A copy of the vector with one lane replaced.
    pub fn with_lane(
        &self,
        vector: Value,
        index: impl Into<Operand>,
        value: impl Into<Operand>,
    ) -> Result<Value> {
        let index = self.lane_index(vector, index)?;
        let value = self.typed(value, vector.dtype().into(), "the lane")?;
        self.compute(Role::Pure, [&[value, vector, index], &[]], vector.ty, |b, x, _| {
            match constant_integer(x[2]) {
                Some(lane) => b.insert_lane(x[0], x[1], lane as usize),
                None => b.insert_at(x[0], x[1], as_index(b, x[2])),
            }
        })
    }

    /// Has the CPU and `oven check` report an index that is not below `length`, as they do a lane's.
    /// A GPU does nothing. `name` is what the report says was indexed.
    pub fn check_index(&self, index: Value, length: usize, name: &str) -> Result<()> {
        require!(length > 0, "no index is inside a length of 0");
        let (operands, ty) = ([self.offset(index)?], DType::I32.into());
        let unused =
            self.compute(Role::Effect(Access::None), [&operands, &[]], ty, move |b, x, ty| {
                b.extract_at(b.zero(ty.vector(length)), as_index(b, x[0]))
            })?;
        self.name(unused, name)
    }

    fn lane_index(&self, vector: Value, index: impl Into<Operand>) -> Result<Value> {
        let Some(lanes) = vector.ty.lanes() else { refuse!("a {} has no lanes", vector.ty) };
        let index = self.offset(index)?;
        if let Some(Number::Integer(lane)) = self.as_constant(index) {
            require!((0..lanes as i128).contains(&lane), "a {} has no lane {lane}", vector.ty);
        }
        Ok(index)
    }
}

fn as_index<'a>(b: ir::Builder<'a>, lane: ir::Value<'a>) -> ir::Value<'a> {
    b.cast(arith::IndexCast, lane, b.context().index_type())
}

//! What the threads of a warp or a block compute together. All that are live must take part.

use super::error::require;
use super::statement::{Access, Kind, Role};
use super::{Builder, DType, Operand, Reduction, Result, Route, Scope, Type, Value};
use crate::ops::{self, WARP_LANES};

impl Builder {
    /// The thread's position in its warp of 32, as an `i32`.
    pub fn lane_id(&self) -> Value {
        self.position(|b, ty| ops::LaneId::build(b, ty).value())
    }

    /// The warp's position in its block, as an `i32`.
    pub fn warp_id(&self) -> Value {
        self.position(|b, ty| ops::WarpId::build(b, ty).value())
    }

    /// What [`barrier`](Self::barrier) is to a block, for a warp.
    pub fn warp_barrier(&self) {
        self.push(Kind::Barrier(Scope::Warp));
    }

    /// Another lane's value, or the thread's own if that lane is outside the warp or not live.
    pub fn shuffle(
        &self,
        route: Route,
        value: Value,
        operand: impl Into<Operand>,
    ) -> Result<Value> {
        require!(value.ty.is_one_threads(), "a shuffle moves numbers, not a {}", value.ty);
        let [mut operand] = self.integers([operand.into()])?;
        require!(
            matches!(operand.ty, Type::Scalar(_)),
            "a shuffle needs one lane, not a {}",
            operand.ty
        );
        if operand.dtype().bits() == 64 || operand.dtype() == DType::U32 {
            // Whatever is far outside the warp must stay outside.
            let bound = 2 * WARP_LANES as i32;
            operand = self.min(operand, bound)?;
            operand = self.max(operand, if operand.dtype().is_signed() { -bound } else { 0 })?;
        }
        let operands = [value, self.convert(operand, DType::I32)?];
        self.compute(Role::Effect(Access::None), [&operands, &[]], value.ty, move |b, x, ty| {
            ops::Shuffle::build(b, x[0], x[1], None, route, false, ty).received()
        })
    }

    /// A `u32` with a bit for each live lane in which the condition holds.
    pub fn ballot(&self, condition: impl Into<Operand>) -> Result<Value> {
        let condition = self.typed(condition, DType::Bool.into(), "a condition")?;
        self.compute(
            Role::Effect(Access::None),
            [&[condition], &[]],
            DType::U32.into(),
            |b, x, ty| ops::Ballot::build(b, x[0], ty).votes(),
        )
    }

    /// Whether the condition holds in some live thread.
    pub fn any(&self, scope: Scope, condition: impl Into<Operand>) -> Result<Value> {
        let condition = self.typed(condition, DType::Bool.into(), "a condition")?;
        let votes = match scope {
            Scope::Warp => self.ballot(condition)?,
            Scope::Block => {
                self.reduce(scope, Reduction::Max, self.convert(condition, DType::U32)?)?
            }
        };
        self.not_equal(votes, 0)
    }

    /// Whether the condition holds in every live thread.
    pub fn all(&self, scope: Scope, condition: impl Into<Operand>) -> Result<Value> {
        let condition = self.typed(condition, DType::Bool.into(), "a condition")?;
        self.not(self.any(scope, self.not(condition)?)?)
    }

    /// Combines the live threads' values as a balanced tree, and gives each of them the result.
    ///
    /// ```
    /// # use oven_dialect::builder::*;
    /// let k = Builder::kernel("normalise");
    /// let (data, i) = (k.parameter("data", Type::pointer(DType::F32))?, k.thread_id(Dimension::X));
    /// let x = k.load(data, i)?;
    /// k.store(k.div(x, k.reduce(Scope::Block, Reduction::Sum, x)?)?, data, i)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn reduce(&self, scope: Scope, reduction: Reduction, value: Value) -> Result<Value> {
        let unsigned = value.dtype().is_unsigned() && reduction != Reduction::Sum;
        self.compute(
            Role::Effect(Access::None),
            [&[value], &[]],
            self.combined_type(value)?,
            move |b, x, ty| ops::Reduce::build(b, x[0], scope, reduction, unsigned, ty).combined(),
        )
    }

    /// The sum of the live threads' values, up to and with this one's.
    pub fn scan(&self, scope: Scope, value: Value) -> Result<Value> {
        self.compute(
            Role::Effect(Access::None),
            [&[value], &[]],
            self.combined_type(value)?,
            move |b, x, ty| ops::Scan::build(b, x[0], scope, ty).sum(),
        )
    }

    fn combined_type(&self, value: Value) -> Result<Type> {
        let [value] = self.numbers([value.into()])?;
        require!(value.dtype() != DType::Bool, "arithmetic needs numbers, not {}", value.ty);
        require!(value.ty.is_one_threads(), "a {} can be reduced only along its rows", value.ty);
        Ok(value.ty)
    }
}

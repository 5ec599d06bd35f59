//! The vocabulary of warps and blocks.

use oven_dialect::builder::{DType, Operand, Reduction, Route, Value};

use super::Frame;
use super::arguments::Arguments;
use super::operators::Truth;
use crate::fault::Result;
use crate::names::vocabulary::Collective;
use crate::object::Object;
use crate::typing::in_arithmetic;

impl Frame<'_, '_> {
    pub(super) fn collective(
        &self,
        collective: Collective,
        arguments: Arguments,
    ) -> Result<Object> {
        let b = self.b;
        let value = match collective {
            Collective::LaneId => arguments.exactly([]).map(|[]| b.lane_id())?,
            Collective::WarpId => arguments.exactly([]).map(|[]| b.warp_id())?,
            Collective::WarpBarrier => {
                return arguments.exactly([]).map(|[]| b.warp_barrier()).map(|()| Object::NONE);
            }
            Collective::Shuffle(route) => {
                let name = match route {
                    Route::Lane => "lane",
                    Route::Xor => "mask",
                    Route::Up | Route::Down => "n",
                };
                let [value, operand] = arguments.exactly(["v", name])?;
                let value = value.apply(|value| self.alone(value.number()?))?;
                b.shuffle(
                    route,
                    value,
                    operand.apply(|it| self.integer(it, &format!("`{name}`")))?,
                )?
            }
            Collective::Ballot => b.ballot(self.vote(arguments)?)?,
            Collective::Any(scope) => b.any(scope, self.vote(arguments)?)?,
            Collective::All(scope) => b.all(scope, self.vote(arguments)?)?,
            Collective::Scan(scope) => b.scan(scope, self.contribution(arguments)?.0)?,
            Collective::Reduce(scope, reduction) => {
                let (value, own) = self.contribution(arguments)?;
                let combined = b.reduce(scope, reduction, value)?;
                if reduction == Reduction::Sum { combined } else { b.convert(combined, own)? }
            }
        };
        Ok(value.into())
    }

    fn vote(&self, arguments: Arguments) -> Result<Operand> {
        Ok(match arguments.exactly(["c"])?[0].apply(|condition| self.truth(condition))? {
            Truth::Known(truth) => truth.into(),
            Truth::Runtime(truth) => truth.into(),
        })
    }

    /// The argument as a number, and the type that it had.
    fn contribution(&self, arguments: Arguments) -> Result<(Value, DType)> {
        let value = arguments.exactly(["v"])?[0].apply(|value| self.alone(value.number()?))?;
        Ok((self.b.convert(value, in_arithmetic(value.dtype()))?, value.dtype()))
    }
}

//! The vocabulary of bits and random numbers.

use oven_dialect::builder::{DType, Number, Operand, Value};

use super::Frame;
use super::arguments::{Argument, Arguments};
use crate::fault::Result;
use crate::names::vocabulary::Bits;
use crate::typing::in_arithmetic;

impl Frame<'_, '_> {
    pub(super) fn bits(&self, bits: Bits, arguments: Arguments) -> Result<Value> {
        let b = self.b;
        let value = |argument: &Argument| argument.apply(|it| self.alone(it.number()?));
        Ok(match bits {
            Bits::Popcount => b.popcount(value(&arguments.exactly(["x"])?[0])?)?,
            Bits::Clz => b.leading_zeros(value(&arguments.exactly(["x"])?[0])?)?,
            Bits::Ctz => b.trailing_zeros(value(&arguments.exactly(["x"])?[0])?)?,
            Bits::MulHigh => {
                let factors = self.promoted(&arguments.exactly(["a", "b"])?, in_arithmetic)?;
                b.mul_high(factors[0], factors[1])?
            }
            Bits::Dot4 => {
                let [left, right, addend] = arguments.exactly(["a", "b", "acc"])?;
                b.dot4(value(&left)?, value(&right)?, self.stored(&addend, DType::I32)?)?
            }
            Bits::Threefry => {
                let [key, counter] = arguments.exactly(["key", "counter"])?;
                b.threefry(value(&key)?, value(&counter)?)?
            }
            Bits::Rand | Bits::Randn => {
                let [seed, index] = arguments.exactly(["seed", "i"])?;
                seed.apply(|seed| self.integer(seed, "a seed"))?;
                let (seed, index) =
                    (self.counter(&seed, "a seed")?, self.counter(&index, "an index")?);
                if bits == Bits::Rand { b.uniform(seed, index)? } else { b.normal(seed, index)? }
            }
        })
    }

    /// An integer, or a tile of them. As a literal it may fill all 64 bits.
    fn counter(&self, argument: &Argument, role: &str) -> Result<Value> {
        argument.apply(|object| match self.integers(object, role)? {
            Operand::Literal(Number::Integer(value)) if value >= 0 => {
                Ok(self.b.constant(DType::U64, value)?)
            }
            other => self.alone(other),
        })
    }
}

//! Counter-based random numbers. Their bits never change.

use std::f32::consts::TAU;

use super::error::require;
use super::statement::Role;
use super::{Builder, DType, Math, Operand, Result, Type, Value};
use crate::ops::{Threefry, ThreefryTile};

const WORDS: Type = Type::Vector(DType::U32, 4);

impl Builder {
    /// Threefry-4x32 with 20 rounds, on vectors of four `u32`.
    pub fn threefry(&self, key: Value, counter: Value) -> Result<Value> {
        let operands =
            [self.typed(key, WORDS, "the key")?, self.typed(counter, WORDS, "the counter")?];
        self.compute(Role::Pure, [&operands, &[]], WORDS, |b, x, ty| {
            Threefry::build(b, x[0], x[1], ty).words()
        })
    }

    /// An `f32` in [0, 1) that depends only on the values of two integers. A tile of indices
    /// gives a tile.
    pub fn uniform(&self, seed: impl Into<Operand>, index: impl Into<Operand>) -> Result<Value> {
        self.fraction(self.draw(seed.into(), index.into())?, 0)
    }

    /// Likewise, from the standard normal distribution.
    pub fn normal(&self, seed: impl Into<Operand>, index: impl Into<Operand>) -> Result<Value> {
        let words = self.draw(seed.into(), index.into())?;
        let logarithm = self.math(Math::Log, [self.sub(1.0, self.fraction(words, 0)?)?])?;
        let radius = self.math(Math::Sqrt, [self.mul(logarithm, -2.0)?])?;
        self.mul(radius, self.math(Math::Cos, [self.mul(self.fraction(words, 1)?, TAU)?])?)
    }

    /// A vector of four words, or a tile of the first two.
    fn draw(&self, seed: Operand, index: Operand) -> Result<Value> {
        let words = |number| {
            let [number] = self.integers([number])?;
            require!(
                matches!(number.ty, Type::Scalar(_)),
                "a seed or an index is a scalar, not a {}",
                number.ty
            );
            let wide = self.convert(number, DType::U64)?;
            let (low, high) =
                (self.convert(wide, DType::U32)?, self.convert(self.shr(wide, 32)?, DType::U32)?);
            self.vector([Operand::from(low), high.into(), 0.into(), 0.into()])
        };
        match index {
            Operand::Value(tile) if tile.ty.tile_shape().is_some() => {
                let counters = self.convert(self.integers([index])?[0], DType::U64)?;
                self.compute(
                    Role::Pure,
                    [&[words(seed)?, counters], &[]],
                    counters.ty,
                    |b, x, ty| ThreefryTile::build(b, x[0], x[1], ty).words(),
                )
            }
            _ => self.threefry(words(seed)?, words(index)?),
        }
    }

    /// The top 24 bits of a word, which an `f32` holds exactly, as a fraction.
    fn fraction(&self, words: Value, lane: usize) -> Result<Value> {
        let word = match words.ty {
            WORDS => self.lane(words, lane)?,
            _ => self.convert(self.shr(words, 32 * lane)?, DType::U32)?,
        };
        let top = self.convert(self.shr(word, 8)?, DType::I32)?;
        self.mul(self.convert(top, DType::F32)?, 1.0 / f64::from(1 << 24))
    }
}

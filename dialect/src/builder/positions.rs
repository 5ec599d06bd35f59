//! A thread's coordinates in a launch that has one thread for each element of a shape.

use oven_stock::arith;

use super::error::require;
use super::{Builder, DType, Dimension, Result, Type, Value};

const LONG: Type = Type::Scalar(DType::I64);

impl Builder {
    /// The thread's coordinates in the whole grid, as `i64`s. The last is along x, and there are up to 3.
    pub fn grid_position(&self, rank: usize) -> Result<Vec<Value>> {
        require!(rank <= 3, "a grid has 3 dimensions, not {rank}");
        Dimension::ALL[..rank].iter().rev().map(|&dimension| self.global_id(dimension)).collect()
    }

    /// Ends the threads that lie outside a shape of `i64`s, and gives the coordinates of the others.
    ///
    /// They are those of [`grid_position`](Self::grid_position). If the launch `is_flat`, its threads
    /// all lie along x instead, and take the elements in row-major order.
    pub fn position_within(&self, shape: &[Value], is_flat: bool) -> Result<Vec<Value>> {
        let end_unless_below = |position, length| {
            self.if_then(self.greater_equal(position, length)?, || {
                self.exit();
                Ok(())
            })
            .map(drop)
        };
        if !is_flat {
            let position = self.grid_position(shape.len())?;
            position
                .iter()
                .zip(shape)
                .try_for_each(|(&at, &length)| end_unless_below(at, length))?;
            return Ok(position);
        }
        let mut rest = self.global_id(Dimension::X)?;
        let count = shape.iter().try_fold(self.constant(LONG, 1)?, |all, &it| self.mul(all, it))?;
        end_unless_below(rest, count)?;
        let mut position = Vec::new();
        for &length in shape.iter().rev() {
            position.insert(0, self.stock(arith::RemUI, &[rest, length], LONG)?);
            rest = self.stock(arith::DivUI, &[rest, length], LONG)?;
        }
        Ok(position)
    }

    fn global_id(&self, dimension: Dimension) -> Result<Value> {
        let ids = [self.block_id(dimension), self.block_size(dimension), self.thread_id(dimension)];
        let [block, size, thread] = ids.map(|id| self.convert(id, DType::I64));
        self.add(self.mul(block?, size?)?, thread?)
    }
}

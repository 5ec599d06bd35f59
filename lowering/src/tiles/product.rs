//! Products of tiles. A new instruction is one more [`MatrixInstruction`] in its target's folder.

use oven_bridge::Diagnostic;
use oven_bridge::ir::{Builder, FloatFormat, Type, Value};
use oven_dialect::ops::kinds::Route;
use oven_dialect::ops::{Mma, matrix_of};
use oven_stock::Stock;

use super::fallback;
use super::index::Index;
use super::layout::{Axis, Distribution, LaneLayout};
use super::swizzle::Matrix;

/// A chip's instructions for matrices.
pub(crate) trait MatrixInstruction {
    /// How its sums lie in a wave. Every tile is laid out so, and can be a sum without moving.
    fn pattern(&self) -> LaneLayout;

    /// Why it cannot make this product, if it cannot.
    fn refusal(&self, product: &Product<'_, '_>) -> Option<String>;

    /// The thread's elements of the sum.
    fn multiply<'a>(&self, b: Builder<'a>, product: &Product<'_, 'a>) -> Vec<Value<'a>>;
    /// A shuffle by `Lane` or `Xor`, if its wave is wider than a warp.
    fn wide_shuffle<'a>(
        &self,
        _: Builder<'a>,
        _word: Value<'a>,
        _lane: Value<'a>,
        _: Route,
        _operand: Value<'a>,
    ) -> Option<Value<'a>> {
        None
    }
}

/// A operand in shared memory. `k` counts the terms of a sum, and `outer` is its other index.
#[derive(Clone, Copy)]
pub(crate) struct SharedOperand<'a> {
    pub(crate) matrix: Matrix<'a>,
    pub(crate) has_k_along_rows: bool,
}

impl<'a> SharedOperand<'a> {
    pub(crate) fn load(self, b: Builder<'a>, outer: Index<'a>, k: Index<'a>) -> Value<'a> {
        let (row, column) = if self.has_k_along_rows { (outer, k) } else { (k, outer) };
        self.matrix.load(b, row, column)
    }

    /// The elements from `k` on, which is a multiple of their count.
    pub(crate) fn load_run(
        self,
        b: Builder<'a>,
        outer: Index<'a>,
        k: Index<'a>,
        count: i32,
    ) -> Vec<Value<'a>> {
        if !self.has_k_along_rows {
            return (0..count).map(|nth| self.load(b, outer, k.plus(nth))).collect();
        }
        let width = count.min(self.matrix.chunk());
        let load = |nth| b.lanes_of(self.matrix.load_run(b, outer, k.plus(nth * width), width));
        (0..count / width).flat_map(load).collect()
    }
}

pub(crate) enum LeftOperand<'t, 'a> {
    Shared(SharedOperand<'a>),
    /// The thread's elements of a tile whose rows each lie in one wave.
    Tile(&'t [Value<'a>]),
}

pub(crate) struct Product<'t, 'a> {
    pub(crate) op: Mma<'a>,
    pub(crate) distribution: &'t Distribution<'a>,
    pub(crate) layout: [Axis<'a>; 2],
    pub(crate) addend: &'t [Value<'a>],
    pub(crate) left: LeftOperand<'t, 'a>,
    pub(crate) right: SharedOperand<'a>,
}

impl<'a> Product<'_, 'a> {
    /// Uses the instruction if it can, and says so if it cannot.
    pub(crate) fn multiply(
        &self,
        b: Builder<'a>,
        instruction: Option<&dyn MatrixInstruction>,
    ) -> Vec<Value<'a>> {
        let Some(instruction) = instruction else { return fallback::multiply(b, self) };
        let lanes = instruction.pattern().lanes();
        let refusal = match self.distribution.pattern == instruction.pattern() {
            true => instruction.refusal(self),
            false => Some(format!("need blocks of a multiple of {lanes} threads")),
        };
        let Some(refusal) = refusal else { return instruction.multiply(b, self) };
        let message = format!("this product does without the tensor cores, which {refusal}");
        Diagnostic::new(self.op.location(), message).remark();
        fallback::multiply(b, self)
    }

    pub(crate) fn element(&self) -> Type<'a> {
        self.right.matrix.element
    }

    /// The number of terms in each sum.
    pub(crate) fn depth(&self) -> i32 {
        matrix_of(self.op.right()).0[usize::from(self.right.has_k_along_rows)]
    }

    pub(crate) fn is_half(&self) -> bool {
        matches!(self.element().float_format(), Some(FloatFormat::F16 | FloatFormat::BF16))
    }

    /// What every instruction asks, given the terms that one of its instructions adds.
    pub(crate) fn misfit(&self, terms: i32) -> Option<String> {
        let (depth, sum) = (self.depth(), self.addend[0].ty());
        if sum.float_format() != Some(FloatFormat::F32) {
            Some(format!("add in f32, not {sum}"))
        } else if depth % terms != 0 {
            Some(format!("need an inner size that is a multiple of {terms}, not {depth}"))
        } else {
            (self.layout[1].length == 1).then(|| "need more than one column".into())
        }
    }

    /// The thread's elements in the nth of its rows of a left tile.
    pub(crate) fn row_of<'t>(&self, tile: &'t [Value<'a>], row: usize) -> &'t [Value<'a>] {
        let columns = tile.len() / self.layout[0].count();
        &tile[row * columns..][..columns]
    }
}

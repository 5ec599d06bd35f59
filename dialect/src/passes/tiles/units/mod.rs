//! The ways to multiply tiles. A new instruction is one more [`Unit`].

mod amd;
mod fallback;
mod nvidia;

use oven_bridge::Diagnostic;
use oven_bridge::ir::{Builder, FloatFormat, Type, Value};

use super::index::Index;
use super::layout::{Axis, Pattern, Team};
use super::swizzle::Matrix;
use crate::Chip;
use crate::ops::{Mma, matrix_of};
use crate::stock::Stock;
pub(super) use nvidia::{PATTERN as WARP_PATTERN, TensorCores};

/// A chip's instructions for matrices.
pub(super) trait Unit {
    /// How its sums lie in a wave. Every tile is laid out so, and can be a sum without moving.
    fn pattern(&self) -> Pattern;

    /// Why it cannot make this product, if it cannot.
    fn refusal(&self, product: &Product<'_, '_>) -> Option<String>;

    /// The thread's elements of the sum.
    fn multiply<'a>(&self, b: Builder<'a>, product: &Product<'_, 'a>) -> Vec<Value<'a>>;
}

pub(super) fn unit_of(chip: Chip) -> Option<&'static dyn Unit> {
    match chip.name() {
        "gfx90a" => Some(&amd::MatrixCores::Mfma { flushes: true }),
        "gfx942" => Some(&amd::MatrixCores::Mfma { flushes: false }),
        "gfx1100" => Some(&amd::MatrixCores::Wmma11),
        "gfx1201" => Some(&amd::MatrixCores::Wmma12),
        _ => chip.capability().filter(|&it| it >= 80).map(|_| &TensorCores::REAL as _),
    }
}

/// A factor in shared memory. `k` counts the terms of a sum, and `outer` is its other index.
#[derive(Clone, Copy)]
pub(super) struct Factor<'a> {
    pub(super) matrix: Matrix<'a>,
    pub(super) has_k_along_rows: bool,
}

impl<'a> Factor<'a> {
    fn load(self, b: Builder<'a>, outer: Index<'a>, k: Index<'a>) -> Value<'a> {
        let (row, column) = if self.has_k_along_rows { (outer, k) } else { (k, outer) };
        self.matrix.load(b, row, column)
    }

    /// The elements from `k` on, which is a multiple of their count.
    fn load_run(
        self,
        b: Builder<'a>,
        outer: Index<'a>,
        k: Index<'a>,
        count: i32,
    ) -> Vec<Value<'a>> {
        if !self.has_k_along_rows {
            return (0..count).map(|nth| self.load(b, outer, k.plus(nth))).collect();
        }
        let width = count.min(self.matrix.piece());
        let load = |nth| b.lanes_of(self.matrix.load_run(b, outer, k.plus(nth * width), width));
        (0..count / width).flat_map(load).collect()
    }
}

pub(super) enum Left<'t, 'a> {
    Shared(Factor<'a>),
    /// The thread's elements of a tile whose rows each lie in one wave.
    Tile(&'t [Value<'a>]),
}

pub(super) struct Product<'t, 'a> {
    pub(super) op: Mma<'a>,
    pub(super) team: &'t Team<'a>,
    pub(super) layout: [Axis<'a>; 2],
    pub(super) addend: &'t [Value<'a>],
    pub(super) left: Left<'t, 'a>,
    pub(super) right: Factor<'a>,
}

impl<'a> Product<'_, 'a> {
    /// Uses the unit if it can, and says so if it cannot.
    pub(super) fn multiply(&self, b: Builder<'a>, unit: Option<&dyn Unit>) -> Vec<Value<'a>> {
        let Some(unit) = unit else { return fallback::multiply(b, self) };
        let lanes = unit.pattern().lanes();
        let refusal = match self.team.pattern == unit.pattern() {
            true => unit.refusal(self),
            false => Some(format!("need blocks of a multiple of {lanes} threads")),
        };
        let Some(refusal) = refusal else { return unit.multiply(b, self) };
        let message = format!("this product does without the tensor cores, which {refusal}");
        Diagnostic::new(self.op.location(), message).remark();
        fallback::multiply(b, self)
    }

    fn element(&self) -> Type<'a> {
        self.right.matrix.element
    }

    /// The number of terms in each sum.
    fn depth(&self) -> i32 {
        matrix_of(self.op.right()).0[usize::from(self.right.has_k_along_rows)]
    }

    fn is_half(&self) -> bool {
        matches!(self.element().float_format(), Some(FloatFormat::F16 | FloatFormat::BF16))
    }

    /// What every unit asks, given the terms that one of its instructions adds.
    fn misfit(&self, terms: i32) -> Option<String> {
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
    fn row_of<'t>(&self, tile: &'t [Value<'a>], row: usize) -> &'t [Value<'a>] {
        let columns = tile.len() / self.layout[0].count();
        &tile[row * columns..][..columns]
    }
}

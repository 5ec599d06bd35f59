//! MFMA and WMMA, on 16 by 16 with 16 terms.
//!
//! In their result a lane holds several rows of one column. With the operands swapped, that is a run
//! of columns in one row, which is also what a lane gives of a operand. So a sum can be the next left
//! operand where it lies.

use oven_bridge::ir::{Builder, FloatFormat, Value};
use oven_dialect::fast_math;
use oven_dialect::ops::kinds::Route;
use oven_stock::{Stock, arith};

use super::threads::permute;
use crate::common::collectives::source_lane;
use crate::tiles::index::{Index, divided, is_nonzero, sum, times};
use crate::tiles::layout::LaneLayout;
use crate::tiles::product::{LeftOperand, MatrixInstruction, Product};
use crate::tiles::words::{pack, unpack};

const SIDE: i32 = 16;

/// A generation of matrix instructions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum MatrixCores {
    /// CDNA's, on 64 lanes.
    Mfma {
        /// Whether subnormal operands of 16 bits become zero, as on CDNA 2.
        flushes: bool,
    },
    /// RDNA 3's. Both halves of a wave give all the terms, and their results alternate.
    Wmma11,
    /// RDNA 4's. The manual numbers a lane's terms otherwise, but any order does that both operands share.
    Wmma12,
}

impl MatrixInstruction for MatrixCores {
    fn pattern(&self) -> LaneLayout {
        let column_lanes = if matches!(self, Self::Mfma { .. }) { 4 } else { 2 };
        LaneLayout {
            row_lanes: SIDE,
            column_lanes,
            run: SIDE / column_lanes,
            is_row_major: false,
            least_rows: SIDE,
        }
    }

    fn refusal(&self, product: &Product<'_, '_>) -> Option<String> {
        let element = product.element();
        if product.is_half() {
            product.misfit(SIDE)
        } else {
            Some(format!("are not used for {element}"))
        }
    }

    fn wide_shuffle<'a>(
        &self,
        b: Builder<'a>,
        word: Value<'a>,
        lane: Value<'a>,
        route: Route,
        operand: Value<'a>,
    ) -> Option<Value<'a>> {
        let source = || times(b, source_lane(b, route, lane, operand), 4);
        matches!(self, Self::Mfma { .. }).then(|| permute(b, word, source()))
    }

    fn multiply<'a>(&self, b: Builder<'a>, product: &Product<'_, 'a>) -> Vec<Value<'a>> {
        let ([rows, columns], distribution, run) =
            (&product.layout, product.distribution, self.pattern().run);
        let (own_term, terms, own_column) = match self {
            Self::Wmma11 => {
                let [nth, half] = divided(b, distribution.row_lane, 2);
                (b.i32(0), SIDE, sum(b, times(b, half, run), nth))
            }
            _ => (times(b, distribution.column_lane, run), run, distribution.row_lane),
        };
        let own_column = Index::from(sum(b, columns.start, own_column));
        // An `f16` is subnormal below 0.00006, as small weights and gradients are.
        let widens = *self == Self::Mfma { flushes: true }
            && product.element().float_format() == Some(FloatFormat::F16)
            && !fast_math::is_allowed(*product.op);
        let operands = |terms: &[Value<'a>]| match widens {
            // The instruction for `f32` has the same layout, with one term from each lane.
            true => {
                terms.iter().map(|&it| b.cast(arith::ExtF, it, product.addend[0].ty())).collect()
            }
            false => vec![operand(b, terms)],
        };
        let mut sums: Vec<_> =
            product.addend.chunks(run as usize).map(|run| b.vector_of(run)).collect();
        for step in 0..product.depth() / SIDE {
            let k = Index::from(own_term).plus(step * SIDE);
            let left = rows.indices().enumerate().map(|(nth, row)| match product.left {
                LeftOperand::Shared(left) => left.load_run(b, rows.readable(b, row, 1), k, terms),
                LeftOperand::Tile(tile) => {
                    let own = &product.row_of(tile, nth)[(step * run) as usize..][..run as usize];
                    if terms == run { own.to_vec() } else { with_other_half(b, product, own) }
                }
            });
            let left: Vec<_> = left.map(|terms| operands(&terms)).collect();
            let groups = columns.count() / run as usize;
            for across in 0..groups {
                let outer = columns.readable(b, own_column.plus(across as i32 * SIDE), 1);
                let right = operands(&product.right.load_run(b, outer, k, terms));
                for (down, left) in left.iter().enumerate() {
                    let sum = &mut sums[down * groups + across];
                    for (&right, &left) in right.iter().zip(left) {
                        *sum = self.instruction(b, [right, left, *sum]);
                    }
                }
            }
        }
        sums.into_iter().flat_map(|sum| b.lanes_of(sum)).collect()
    }
}

impl MatrixCores {
    fn instruction<'a>(self, b: Builder<'a>, operands: [Value<'a>; 3]) -> Value<'a> {
        let (name, modifiers) = match (self, operands[0].ty().scalar().float_format()) {
            (Self::Mfma { .. }, Some(FloatFormat::F32)) => ("mfma.f32.16x16x4f32", 3),
            (Self::Mfma { .. }, Some(_)) => ("mfma.f32.16x16x16f16", 3),
            (Self::Mfma { .. }, None) => ("mfma.f32.16x16x16bf16.1k", 3),
            (_, Some(_)) => ("wmma.f32.16x16x16.f16", 0),
            (_, None) => ("wmma.f32.16x16x16.bf16", 0),
        };
        let all: Vec<_> = operands.into_iter().chain((0..modifiers).map(|_| b.i32(0))).collect();
        b.intrinsic_value(&format!("llvm.amdgcn.{name}"), &all, operands[2].ty())
    }
}

/// The intrinsics take `bf16` as integers.
fn operand<'a>(b: Builder<'a>, terms: &[Value<'a>]) -> Value<'a> {
    let vector = b.vector_of(terms);
    match terms[0].ty().float_format() {
        Some(FloatFormat::BF16) => {
            b.cast(arith::Bitcast, vector, b.context().integer_type(16).vector(terms.len()))
        }
        _ => vector,
    }
}

/// All the terms of a row, given those that this half of the wave holds.
fn with_other_half<'a>(
    b: Builder<'a>,
    product: &Product<'_, 'a>,
    own: &[Value<'a>],
) -> Vec<Value<'a>> {
    let (own, is_second) = (pack(b, own), is_nonzero(b, product.distribution.column_lane));
    let other: Vec<_> = own
        .iter()
        .map(|&word| product.distribution.exchange(b, word, Route::Xor, b.i32(SIDE)))
        .collect();
    let pairs = other.iter().zip(&own).chain(own.iter().zip(&other));
    let words: Vec<_> =
        pairs.map(|(&if_second, &if_first)| b.select(is_second, if_second, if_first)).collect();
    unpack(b, &words, product.element())
}

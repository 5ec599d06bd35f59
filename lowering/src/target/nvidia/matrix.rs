//! `mma.sync`, from sm_80 on. The PTX manual gives its fragments and those of `ldmatrix`.

use oven_bridge::ir::{Builder, FloatFormat, Op, Type, Value};
use oven_dialect::ops::Load;
use oven_stock::{Stock, arith, llvm};

use crate::instrument::marks::UNMEASURED;
use crate::tiles::fallback;
use crate::tiles::index::{Index, by, divided, sum, times};
use crate::tiles::layout::{Axis, LaneLayout};
use crate::tiles::product::{LeftOperand, MatrixInstruction, Product, SharedOperand};
use crate::tiles::words::pack;

pub(super) struct TensorCores {
    is_emulated: bool,
}

impl TensorCores {
    pub(super) const REAL: Self = Self { is_emulated: false };
    /// For the checker: it reads what the instructions would, and multiplies without them.
    pub(super) const EMULATED: Self = Self { is_emulated: true };
}

/// The words that a lane gives to one instruction, for each 16 rows and for each 8 columns.
type Fragments<'a> = [Vec<Vec<Value<'a>>>; 2];

impl MatrixInstruction for TensorCores {
    fn pattern(&self) -> LaneLayout {
        LaneLayout::WARP
    }

    fn refusal(&self, product: &Product<'_, '_>) -> Option<String> {
        let element = product.element();
        if element.float_format() == Some(FloatFormat::F32) {
            let rounds = || "take f32 only with `tf32`, which rounds it to 11 bits".into();
            return product.misfit(8).or_else(|| (!product.op.tf32()).then(rounds));
        }
        if !product.is_half() {
            return Some(format!("are not used for {element}"));
        }
        let left = if let LeftOperand::Shared(left) = product.left { Some(left) } else { None };
        let mut lengths =
            left.into_iter().chain([product.right]).map(|operand| operand.matrix.columns);
        let ragged = |length| format!("need arrays with a multiple of 8 columns, not {length}");
        product.misfit(16).or(lengths.find(|length| length % 8 != 0).map(ragged))
    }

    fn multiply<'a>(&self, b: Builder<'a>, product: &Product<'_, 'a>) -> Vec<Value<'a>> {
        let (mut sums, columns) = (product.addend.to_vec(), product.layout[1].count());
        for k in (0..product.depth()).step_by(if product.is_half() { 16 } else { 8 }) {
            let [left, right] = match product.is_half() {
                true => self.halves(b, product, k),
                false => self.singles(b, product, k),
            };
            for (down, left) in left.iter().enumerate().filter(|_| !self.is_emulated) {
                for (across, right) in right.iter().enumerate() {
                    let places =
                        [0, 1, columns, columns + 1].map(|at| 2 * (down * columns + across) + at);
                    let results =
                        instruction(b, product.element(), [left, right], places.map(|at| sums[at]));
                    places.into_iter().zip(results).for_each(|(at, sum)| sums[at] = sum);
                }
            }
        }
        if self.is_emulated { unmeasured(b, |b| fallback::multiply(b, product)) } else { sums }
    }
}

impl TensorCores {
    fn halves<'a>(&self, b: Builder<'a>, product: &Product<'_, 'a>, k: i32) -> Fragments<'a> {
        let ([rows, columns], lane) = (&product.layout, product.distribution.lane);
        // Each 8 lanes give the rows of one of four matrices of 8 by 8.
        let [matrix, row] = divided(b, lane, 8);
        let [major, minor] = divided(b, matrix, 2).map(|half| times(b, half, 8));
        let left = (0..rows.count() / 2).map(|down| match product.left {
            LeftOperand::Shared(left) => {
                let outer = Index::from(sum(b, rows.start, minor)).plus(16 * down as i32);
                self.load_matrices(b, left, rows, [outer, Index::from(major).plus(k)], row)
            }
            LeftOperand::Tile(tile) => {
                let [upper, lower] = [0, 1].map(|nth| {
                    pack(b, &product.row_of(tile, 2 * down + nth)[k as usize / 4..][..4])
                });
                vec![upper[0], lower[0], upper[1], lower[1]]
            }
        });
        let groups = columns.count() as i32 / 2;
        let right = (0..groups).step_by(2).flat_map(|across| {
            let first =
                if across + 1 < groups { sum(b, columns.start, major) } else { columns.start };
            let corner = [Index::from(first).plus(8 * across), Index::from(minor).plus(k)];
            let words = self.load_matrices(b, product.right, columns, corner, row);
            words.chunks(2).map(<[_]>::to_vec).collect::<Vec<_>>()
        });
        [left.collect(), right.take(groups as usize).collect()]
    }

    /// The lane names one row of the matrix that has this corner.
    fn load_matrices<'a>(
        &self,
        b: Builder<'a>,
        operand: SharedOperand<'a>,
        axis: &Axis<'a>,
        [outer, k]: [Index<'a>; 2],
        row: Value<'a>,
    ) -> Vec<Value<'a>> {
        let down = |corner: Index<'a>| Index { varying: sum(b, corner.varying, row), ..corner };
        let (row, column, form) = match operand.has_k_along_rows {
            true => (axis.readable(b, down(outer), 1), k, "x4"),
            false => (down(k), axis.readable(b, outer, 8), "x4.trans"),
        };
        if self.is_emulated {
            operand.matrix.load_run(b, row, column, 8);
            return Vec::new();
        }
        let name = format!("llvm.nvvm.ldmatrix.sync.aligned.m8n8.{form}.b16");
        four_results(
            b,
            &name,
            &[operand.matrix.pointer(b, row, column)],
            b.context().integer_type(32),
        )
    }

    fn singles<'a>(&self, b: Builder<'a>, product: &Product<'_, 'a>, k: i32) -> Fragments<'a> {
        let ([rows, columns], distribution) = (&product.layout, product.distribution);
        // The terms may come in any order that both operands share, so a tile keeps its own.
        let (first, step) = match product.left {
            LeftOperand::Shared(_) => (distribution.column_lane, 4),
            LeftOperand::Tile(_) => (by(b, arith::ShLI, distribution.column_lane, 1), 1),
        };
        let terms = [0, step].map(|offset| Index::from(first).plus(k + offset));
        let rounded = |x| match self.is_emulated {
            true => x,
            false => b.intrinsic_value("llvm.nvvm.f2tf32.rna", &[x], first.ty()),
        };
        let outers: Vec<_> = rows.indices().map(|row| rows.readable(b, row, 1)).collect();
        let left_at = |row: usize, term: usize| match product.left {
            LeftOperand::Shared(left) => left.load(b, outers[row], terms[term]),
            LeftOperand::Tile(tile) => product.row_of(tile, row)[k as usize / 4 + term],
        };
        let left = (0..rows.count() / 2)
            .map(|down| (0..4).map(|nth| rounded(left_at(2 * down + nth % 2, nth / 2))).collect());
        let right = (0..columns.count() as i32 / 2).map(|across| {
            let outer = Index::from(sum(b, columns.start, distribution.row_lane)).plus(8 * across);
            terms.map(|k| rounded(product.right.load(b, columns.readable(b, outer, 1), k))).to_vec()
        });
        [left.collect(), right.collect()]
    }
}

fn instruction<'a>(
    b: Builder<'a>,
    element: Type<'a>,
    operands: [&[Value<'a>]; 2],
    sums: [Value<'a>; 4],
) -> Vec<Value<'a>> {
    let (form, ty) = match element.float_format() {
        Some(FloatFormat::F16) => ("m16n8k16.row.col.f32.f32", element.vector(2)),
        Some(FloatFormat::BF16) => ("m16n8k16.row.col.bf16", operands[0][0].ty()),
        _ => ("m16n8k8.row.col.tf32", operands[0][0].ty()),
    };
    let words = operands.concat().into_iter().map(|word| b.cast(llvm::Bitcast, word, ty));
    four_results(
        b,
        &format!("llvm.nvvm.mma.{form}"),
        &words.chain(sums).collect::<Vec<_>>(),
        sums[0].ty(),
    )
}

fn four_results<'a>(
    b: Builder<'a>,
    name: &str,
    operands: &[Value<'a>],
    ty: Type<'a>,
) -> Vec<Value<'a>> {
    let four = b.context().parse_type(&format!("!llvm.struct<({ty}, {ty}, {ty}, {ty})>"));
    let all = b.intrinsic_value(name, operands, four);
    let field = |at| llvm::ExtractValue::build(b, all, &[at], ty).result();
    (0..4).map(field).collect()
}

/// Builds ops whose loads would not be there on a GPU.
fn unmeasured<'a>(
    b: Builder<'a>,
    build: impl FnOnce(Builder<'a>) -> Vec<Value<'a>>,
) -> Vec<Value<'a>> {
    let mark = b.i32(0).defining_op();
    let results = build(b);
    let end = b.i32(0).defining_op();
    let built = std::iter::successors(mark, |op| op.next()).take_while(|&op| Some(op) != end);
    for load in built
        .flat_map(|op| op.descendants().into_iter().chain([op]))
        .filter(|op: &Op<'a>| op.is::<Load>())
    {
        load.set_attribute(UNMEASURED, b.context().unit());
    }
    results
}

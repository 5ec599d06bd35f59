//! `mma.sync`, from sm_80 on. The PTX manual gives its fragments and those of `ldmatrix`.

use oven_bridge::ir::{Builder, FloatFormat, Op, Type, Value};

use super::{Factor, Left, Product, Unit, fallback};
use crate::ops::Load;
use crate::passes::instrument::marks::UNMEASURED;
use crate::passes::tiles::index::{Index, by, divided, sum, times};
use crate::passes::tiles::layout::{Axis, Pattern};
use crate::passes::tiles::words::pack;
use crate::stock::Stock;

/// An instruction adds to 16 rows and 8 columns, of which a lane holds 2 and 2.
pub(in crate::passes::tiles) const PATTERN: Pattern =
    Pattern { row_lanes: 8, column_lanes: 4, run: 2, is_row_major: true, least_rows: 16 };

pub(in crate::passes::tiles) struct TensorCores {
    is_emulated: bool,
}

impl TensorCores {
    pub(super) const REAL: Self = Self { is_emulated: false };
    /// For the checker: it reads what the instructions would, and multiplies without them.
    pub(in crate::passes::tiles) const EMULATED: Self = Self { is_emulated: true };
}

/// The words that a lane gives to one instruction, for each 16 rows and for each 8 columns.
type Fragments<'a> = [Vec<Vec<Value<'a>>>; 2];

impl Unit for TensorCores {
    fn pattern(&self) -> Pattern {
        PATTERN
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
        let left = if let Left::Shared(left) = product.left { Some(left) } else { None };
        let mut lengths =
            left.into_iter().chain([product.right]).map(|factor| factor.matrix.columns);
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
        let ([rows, columns], lane) = (&product.layout, product.team.lane);
        // Each 8 lanes give the rows of one of four matrices of 8 by 8.
        let [matrix, row] = divided(b, lane, 8);
        let [major, minor] = divided(b, matrix, 2).map(|half| times(b, half, 8));
        let left = (0..rows.count() / 2).map(|down| match product.left {
            Left::Shared(left) => {
                let outer = Index::from(sum(b, rows.start, minor)).plus(16 * down as i32);
                self.load_matrices(b, left, rows, [outer, Index::from(major).plus(k)], row)
            }
            Left::Tile(tile) => {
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
        factor: Factor<'a>,
        axis: &Axis<'a>,
        [outer, k]: [Index<'a>; 2],
        row: Value<'a>,
    ) -> Vec<Value<'a>> {
        let down = |corner: Index<'a>| Index { varying: sum(b, corner.varying, row), ..corner };
        let (row, column, form) = match factor.has_k_along_rows {
            true => (axis.readable(b, down(outer), 1), k, "x4"),
            false => (down(k), axis.readable(b, outer, 8), "x4.trans"),
        };
        if self.is_emulated {
            factor.matrix.load_run(b, row, column, 8);
            return Vec::new();
        }
        let name = format!("llvm.nvvm.ldmatrix.sync.aligned.m8n8.{form}.b16");
        four_results(
            b,
            &name,
            &[factor.matrix.pointer(b, row, column)],
            b.context().integer_type(32),
        )
    }

    fn singles<'a>(&self, b: Builder<'a>, product: &Product<'_, 'a>, k: i32) -> Fragments<'a> {
        let ([rows, columns], team) = (&product.layout, product.team);
        // The terms may come in any order that both factors share, so a tile keeps its own.
        let (first, step) = match product.left {
            Left::Shared(_) => (team.column_lane, 4),
            Left::Tile(_) => (by(b, "arith.shli", team.column_lane, 1), 1),
        };
        let terms = [0, step].map(|offset| Index::from(first).plus(k + offset));
        let rounded = |x| match self.is_emulated {
            true => x,
            false => b.intrinsic("llvm.nvvm.f2tf32.rna", &[x], Some(first.ty())).result(0),
        };
        let outers: Vec<_> = rows.indices().map(|row| rows.readable(b, row, 1)).collect();
        let left_at = |row: usize, term: usize| match product.left {
            Left::Shared(left) => left.load(b, outers[row], terms[term]),
            Left::Tile(tile) => product.row_of(tile, row)[k as usize / 4 + term],
        };
        let left = (0..rows.count() / 2)
            .map(|down| (0..4).map(|nth| rounded(left_at(2 * down + nth % 2, nth / 2))).collect());
        let right = (0..columns.count() as i32 / 2).map(|across| {
            let outer = Index::from(sum(b, columns.start, team.row_lane)).plus(8 * across);
            terms.map(|k| rounded(product.right.load(b, columns.readable(b, outer, 1), k))).to_vec()
        });
        [left.collect(), right.collect()]
    }
}

fn instruction<'a>(
    b: Builder<'a>,
    element: Type<'a>,
    factors: [&[Value<'a>]; 2],
    sums: [Value<'a>; 4],
) -> Vec<Value<'a>> {
    let (form, ty) = match element.float_format() {
        Some(FloatFormat::F16) => ("m16n8k16.row.col.f32.f32", element.vector(2)),
        Some(FloatFormat::BF16) => ("m16n8k16.row.col.bf16", factors[0][0].ty()),
        _ => ("m16n8k8.row.col.tf32", factors[0][0].ty()),
    };
    let words = factors.concat().into_iter().map(|word| b.cast("llvm.bitcast", word, ty));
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
    let all = b.intrinsic(name, operands, Some(four)).result(0);
    let field = |at| {
        b.op("llvm.extractvalue")
            .operands([all])
            .attribute("position", b.context().i64_array(&[at]))
            .value(ty)
    };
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

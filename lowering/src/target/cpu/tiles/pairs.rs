//! Products by AVX-512's `vdpbf16ps`, which adds two terms to each sum. It takes the second first and
//! flushes subnormals, so it is only for products that may be approximated.

use oven_bridge::ir::{Builder, FloatFormat, Op, Value};
use oven_dialect::fast_math::is_allowed;
use oven_dialect::ops::{Mma, matrix_of};
use oven_stock::{Stock, constant_integer, llvm};

use super::lower::Lowering;
use super::matrix::Matrix;
use super::routines::{load, repeat, store};
use crate::target::cpu::gang::shuffle;

/// On a product that may use the instruction.
const PAIRED: &str = "paired";
const PAIR_LANES: usize = 16;

/// Lets the products that may be approximated use `vdpbf16ps`. The processor must have that.
pub fn allow_bf16_dot_products(scope: Op<'_>) {
    let products = scope.descendants().into_iter().filter(|&op| op.is::<Mma>() && is_allowed(op));
    products.for_each(|op| op.set_attribute(PAIRED, op.context().unit()));
}

/// Whether the product goes by pairs of `bf16`, if its factors can be read so.
pub(super) fn is_paired(op: Mma<'_>) -> bool {
    let (shape, element) = matrix_of(op.right());
    op.attribute(PAIRED).is_some()
        && element.float_format() == Some(FloatFormat::BF16)
        && op.sum().ty().scalar().float_format() == Some(FloatFormat::F32)
        && shape[usize::from(op.transpose_right())] % 2 == 0
}

pub(super) fn add_pairs<'a>(
    b: Builder<'a>,
    x: Value<'a>,
    y: Value<'a>,
    sum: Value<'a>,
) -> Value<'a> {
    let halves = b.context().float_type(FloatFormat::BF16).vector(2 * PAIR_LANES);
    let [x, y] = [x, y].map(|it| b.cast(llvm::Bitcast, it, halves));
    b.intrinsic_value("llvm.x86.avx512bf16.dpbf16ps.512", &[sum, x, y], sum.ty())
}

impl<'a> Lowering<'_, 'a> {
    /// A matrix of half as many rows, whose every `i32` holds the elements of two.
    pub(super) fn pairs(&mut self, b: Builder<'a>, from: Matrix<'a>) -> Matrix<'a> {
        let (shape, element) = ([from.shape[0] / 2, from.shape[1]], b.context().integer_type(32));
        if let Some(stride) = pitch_in_pairs(from) {
            let strides = [from.strides[0], b.i64(stride)];
            return Matrix { shape, element, strides, is_padded: false, ..from };
        }
        let packed = self.temporary(b, shape, element);
        let values = [from.values(), packed.values()].concat();
        self.routines.call(b, (format!("pair_{}", from.kind()), from.size()), &values, |b, x| {
            let (from, packed) = (from.with_values(x), packed.with_values(&x[3..]));
            let halves = b.context().integer_type(16).vector(PAIR_LANES);
            repeat(b, b.i64(shape[0].into()), 1, |b, row| {
                let bounds = [0, shape[1].into(), PAIR_LANES as i64].map(|it| b.i64(it));
                b.for_loop(bounds, &[], |b, column, _| {
                    let first = from.at(b, [b.addi(row, row), column]);
                    let rows = [0, 1].map(|nth| load(b, first.plus(b, [nth, 0]).start, halves));
                    let picks = (0..2 * PAIR_LANES).map(|lane| lane % 2 * PAIR_LANES + lane / 2);
                    store(b, shuffle(b, rows, picks), packed.at(b, [row, column]).start);
                    Vec::new()
                });
            });
        });
        packed
    }
}

/// The distance between two columns in pairs, if each two rows lie in pairs already.
fn pitch_in_pairs(matrix: Matrix<'_>) -> Option<i64> {
    constant_integer(matrix.strides[1])
        .filter(|it| it % 2 == 0 && matrix.is_dense(0))
        .map(|it| it / 2)
}

pub(super) fn has_pairs(matrix: Matrix<'_>) -> bool {
    pitch_in_pairs(matrix).is_some() || matrix.has_vectors(PAIR_LANES)
}

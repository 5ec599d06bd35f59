//! Products as in a BLAS: the factors are packed as the micro-kernel reads them, unless they lie so
//! already.

use oven_bridge::ir::{Builder, Type};
use oven_dialect::ops::{Mma, matrix_of};

use super::lower::Lowering;
use super::matrix::{Matrix, is_column};
use super::microkernel::{Product, Step};
use super::moves::Move;
use super::pairs::{has_pairs, is_paired};
use super::plan::is_filled;
use super::prefetch::Prefetcher;
use crate::target::Simd;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn multiply(&mut self, b: Builder<'a>, op: Mma<'a>) {
        let mut left = self.matrix(b, op.left()).transposed_if(op.transpose_left());
        let mut right = self.matrix(b, op.right()).transposed_if(op.transpose_right());
        let mut sum = self.matrix(b, op.sum());
        if is_column(sum.shape) {
            (left, right, sum) = (right.transposed(), left.transposed(), sum.transposed());
        }
        let simd = self.routines.simd;
        let mut step = Step::of(simd, matrix_of(op.left()).1, sum.element);
        if simd == Simd::Avx512
            && is_paired(op)
            && [left.transposed(), right].into_iter().all(has_pairs)
        {
            (left, right) = (self.pairs(b, left.transposed()).transposed(), self.pairs(b, right));
            step = Step::Paired;
        }

        let element = step.factor(sum.element);
        let lanes = self.routines.lanes(element);
        if left.element != element {
            // Its elements are read one by one, so it may stay in the order of its memory.
            let turns = !left.is_dense(1);
            left = self.pack(b, left.transposed_if(turns), element, op).transposed_if(turns);
        }
        if right.element != element || !right.has_vectors(lanes) {
            right = self.pack(b, right, element, op);
        }
        let addend = match is_filled(op.addend()) {
            true => self.filling(b, op.addend()),
            false => self.matrix(b, op.addend()).start,
        };

        let name = format!("multiply_{}_into_{}_{step:?}", left.kind(), sum.kind()).to_lowercase();
        let (streams, states) = (self.streams.during(*op), self.streams.states);
        let name = streams.iter().fold(name, |name, stream| name + &stream.kind());
        let values = [&left.values()[..], &right.values(), &sum.values(), &[addend, states]];
        let ops = left.size() * sum.shape[1] as u64 / lanes as u64;
        self.routines.call(b, (name, ops), &values.concat(), |b, x| {
            let [left, right, sum] =
                [(left, 0), (right, 3), (sum, 6)].map(|(it, at)| it.with_values(&x[at..]));
            let prefetcher = Prefetcher { streams: &streams, states: x[10] };
            Product { left, right, sum, addend: x[9], step, lanes, prefetcher }.build(b, simd);
        });
    }

    fn pack(&mut self, b: Builder<'a>, from: Matrix<'a>, ty: Type<'a>, op: Mma<'a>) -> Matrix<'a> {
        let packed = self.temporary(b, from.shape, ty);
        Move { is_unsigned: op.unsigned(), ..Move::whole(b, from, packed) }
            .call(b, &mut self.routines);
        packed
    }
}

//! What a gang has to do one lane at a time.

use oven_bridge::ir::{Builder, Type, Value};
use oven_stock::{Stock, arith, math};

use super::gang::{Gang, Lanes, MaskedBuilder};
use super::shapes::{Shape, UNIFORM};
use crate::common::arrays::alloca;

/// With all lanes unrolled, LLVM would extract each from its register, which is slower.
const UNROLLED_LANES: u32 = 4;

/// A type whose vectors LLVM keeps in memory as it does arrays. It packs those of bools into bits.
pub(super) fn addressable(ty: Type<'_>) -> Type<'_> {
    match ty.scalar().integer_bits() {
        Some(bits) => ty.with_scalar(ty.context().integer_type(bits.next_power_of_two().max(8))),
        None if ty.scalar().is_index() => ty.with_scalar(ty.context().integer_type(64)),
        None if ty.scalar().float_format().is_some_and(|format| format.bits() == 8) => {
            ty.with_scalar(ty.context().integer_type(8))
        }
        None => ty,
    }
}

/// To or from an [`addressable`] type.
pub(super) fn recast<'a>(b: Builder<'a>, value: Value<'a>, to: Type<'a>) -> Value<'a> {
    let name = match [value.ty(), to].map(|ty| ty.scalar().integer_bits()) {
        [Some(from), Some(to)] if from < to => arith::ExtUI,
        [Some(_), Some(_)] => arith::TruncI,
        _ if value.ty().scalar().is_index() || to.scalar().is_index() => arith::IndexCast,
        _ => arith::Bitcast,
    };
    b.cast(name, value, to)
}

impl<'a> Gang<'a> {
    /// Room on the stack for a value. Each position and type has its own, which all uses share.
    pub(super) fn scratch(&self, position: usize, ty: Type<'a>) -> Value<'a> {
        *self.scratch.borrow_mut().entry((position, ty)).or_insert_with(|| {
            alloca(Builder::at_start(self.entry, self.entry.arguments()[0].location()), ty, 0)
        })
    }

    /// A copy of the vector in memory, until the next use of this position.
    pub(super) fn spill(&self, b: Builder<'a>, position: usize, vector: Value<'a>) -> Value<'a> {
        let vector = recast(b, vector, addressable(vector.ty()));
        let room = self.scratch(position, vector.ty());
        b.llvm_store(vector, room, 1);
        room
    }

    /// Runs `body` for each active lane in order, on that lane's share of the inputs. An input
    /// or an output may be packed, and the share is then a vector.
    pub(super) fn each_lane(
        &self,
        at: MaskedBuilder<'a>,
        inputs: &[Lanes<'a>],
        outputs: &[Type<'a>],
        body: impl FnOnce(Builder<'a>, &[Value<'a>]) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let (b, context) = (at.b, at.b.context());
        let whole =
            |share: Type<'a>| share.scalar().vector(self.lanes * share.lanes().unwrap_or(1));
        let share_at = |b: Builder<'a>, room, share: Type<'a>, lane| {
            let stride = addressable(share).scalar().llvm_array(share.lanes().unwrap_or(1) as u32);
            b.wrapping_offset(room, stride, lane)
        };
        let spill = |(position, input): (usize, &Lanes<'a>)| {
            (input.shape == Shape::Varying).then(|| self.spill(b, position, input.value))
        };
        let spilled: Vec<_> = inputs.iter().enumerate().map(spill).collect();
        let rooms: Vec<_> = (inputs.len()..)
            .zip(outputs)
            .map(|(position, &ty)| self.scratch(position, addressable(whole(ty))))
            .collect();

        let step = |b: Builder<'a>, lane: Value<'a>| {
            let share = |(input, room): (&Lanes<'a>, &Option<Value<'a>>)| match (*room, input.shape)
            {
                (Some(room), _) => {
                    let (ty, count) = (
                        input.value.ty().scalar(),
                        input.value.ty().lanes().unwrap_or(0) / self.lanes,
                    );
                    let ty = if count == 1 { ty } else { ty.vector(count) };
                    recast(b, b.llvm_load(share_at(b, room, ty, lane), addressable(ty), 1), ty)
                }
                (_, Shape::Affine(stride)) if input.shape != UNIFORM => {
                    let (distance, ty) =
                        (b.muli(lane, b.integer(lane.ty(), stride)), input.value.ty());
                    match ty.address_space() {
                        Some(_) => b.byte_offset(input.value, distance),
                        None => b.addi(input.value, recast(b, distance, ty)),
                    }
                }
                _ => input.value,
            };
            let shares: Vec<_> = inputs.iter().zip(&spilled).map(share).collect();
            for (value, &room) in body(b, &shares).into_iter().zip(&rooms) {
                b.llvm_store(
                    recast(b, value, addressable(value.ty())),
                    share_at(b, room, value.ty(), lane),
                    1,
                );
            }
        };
        if at.mask.is_none() && self.is_small {
            let bounds = [0, self.lanes as i64, 1].map(|number| b.i64(number));
            b.unrolled_loop(Some(UNROLLED_LANES), bounds, &[], |b, lane, _| {
                step(b, lane);
                Vec::new()
            });
        } else {
            b.while_loop(
                &[self.active(at)],
                |b, left| self.any(b, left[0]),
                |b, left| {
                    let lane = b.apply(math::CountTrailingZeros, left);
                    step(b, b.cast(arith::ExtUI, lane, context.integer_type(64)));
                    vec![b.andi(left[0], b.subi(left[0], b.integer(left[0].ty(), 1)))]
                },
            );
        }
        let gathered =
            |(&ty, room)| recast(b, b.llvm_load(room, addressable(whole(ty)), 1), whole(ty));
        outputs.iter().zip(rooms).map(gathered).collect()
    }
}

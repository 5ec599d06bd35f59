//! Gathers from scalar loads, which take about the same time on every processor. A loop over the lanes
//! would mispredict on the mask, and stall where it reads its scalar stores as a vector.

use oven_bridge::ir::{Builder, Type, Value};
use oven_stock::{Stock, llvm};

use crate::target::cpu::gang::{Gang, Lanes, MaskedBuilder};
use crate::target::cpu::simd::CPU_ALIGNMENT;

impl<'a> Gang<'a> {
    /// Loads a scalar for each lane, `step` bytes apart.
    pub(crate) fn gather_evenly(
        &self,
        b: Builder<'a>,
        start: Value<'a>,
        step: i64,
        ty: Type<'a>,
    ) -> Value<'a> {
        self.load_each(b, ty, |lane| b.byte_offset(start, b.i64(step.wrapping_mul(lane))))
    }

    /// Loads a scalar for each lane, from the pointer that `locate` makes of its element of `places`. An
    /// inactive lane repeats the first active one's load.
    pub(crate) fn gather(
        &self,
        at: MaskedBuilder<'a>,
        mut places: Value<'a>,
        ty: Type<'a>,
        locate: impl Fn(Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let (b, place) = (at.b, places.ty().scalar());
        if let Some(mask) = at.mask {
            let first = Lanes::uniform(b.extract_at(places, self.first_lane(b, mask)));
            places = b.select(self.bools(b, mask), places, self.vector(b, first));
        }
        let room = self.spill(b, 0, places);
        // Unless the loads are volatile, LLVM extracts the places from registers, which is slower.
        self.load_each(b, ty, |lane| {
            let own = llvm::Load::build(b, b.wrapping_offset(room, place, b.i64(lane)), place);
            locate(own.with_alignment(1).with_volatile().result())
        })
    }

    fn load_each(
        &self,
        b: Builder<'a>,
        ty: Type<'a>,
        pointer: impl Fn(i64) -> Value<'a>,
    ) -> Value<'a> {
        let load = |lane| b.llvm_load(pointer(lane), ty, CPU_ALIGNMENT);
        b.vector_of(&(0..self.lanes as i64).map(load).collect::<Vec<_>>())
    }
}

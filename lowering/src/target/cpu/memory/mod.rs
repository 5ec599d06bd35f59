//! Addresses, loads and stores. An inactive lane touches no memory.
//!
//! An access moves one packed vector, which holds each lane's components together.

pub(super) mod accesses;
pub(super) mod arguments;
pub(super) mod block_steps;
pub(super) mod gathers;
pub(super) mod lines;
pub(super) mod misaligned;
pub(super) mod packed;
pub(super) mod streams;
pub(super) mod updates;

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::ops::{Load, Local, Store, VLoad, VStore, scalar_bytes};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, constant_integer, llvm};

use super::gang::{Gang, Lanes, MaskedBuilder, Parts, frozen};
use super::shapes::{Shape, UNIFORM};
use super::simd::CPU_ALIGNMENT;
use crate::common::addressing::{Addressing, local_stride};
use crate::common::limits::without_limit;
use crate::common::storage::{from_stored, offset_as, stored_type, to_stored};
use crate::target::Simd;
use lines::{STREAMED_BYTES, load_in_order, prefetch, store_in_order, stream_in_order};
use streams::{NEAR_DISTANCE, Stream};

/// Each lane's address: `start`, and then a number of units that differs from lane to lane.
#[derive(Clone, Copy)]
pub(super) struct Address<'a> {
    start: Lanes<'a>,
    index: Option<(Value<'a>, u64)>,
    /// Whether it is in an array that only this gang uses, whose every lane is there to be touched.
    is_private: bool,
}

/// Where the lanes' elements are.
#[derive(Clone, Copy)]
enum Layout<'a> {
    /// One after another from this pointer.
    Contiguous(Value<'a>),
    /// At this vector of pointers.
    Scattered(Value<'a>),
    /// At these pointers, which the processor has no one instruction for.
    OneByOne(Lanes<'a>),
}

fn components(ty: Type<'_>) -> usize {
    ty.lanes().unwrap_or(1)
}

/// A masked intrinsic.
fn masked<'a>(
    b: Builder<'a>,
    name: &str,
    operands: [Value<'a>; 3],
    result: Option<Type<'a>>,
) -> Op<'a> {
    let alignment = b.context().integer(32, CPU_ALIGNMENT.into());
    b.op(name).operands(operands).attribute("alignment", alignment).results(result).build()
}

impl<'a> Gang<'a> {
    pub(super) fn address(&self, b: Builder<'a>, addressing: &Addressing<'a>) -> Address<'a> {
        let start = self.scalar(addressing.base);
        let mut address = Address { start, index: None, is_private: addressing.is_interleaved };
        let step = |&(offset, unit): &(Value<'a>, u64)| {
            self.scalar(offset).shape.as_offset(offset.ty(), unit)
        };
        let (varying, exact): (Vec<_>, Vec<_>) =
            addressing.offsets.iter().copied().partition(|offset| step(offset) == Shape::Varying);
        for offset in exact {
            let (count, unit) = (offset_as(b, self.scalar(offset.0).value, 64), offset.1 as i64);
            let (mut count, shape) = (
                Lanes { value: count, shape: self.scalar(offset.0).shape },
                address.start.shape.plus(step(&offset)),
            );
            if shape == Shape::Varying {
                count.value = self.vector(b, count);
            }
            let bytes = b.muli(count.value, b.integer(count.value.ty(), unit));
            address.start = Lanes { value: b.byte_offset(address.start.value, bytes), shape };
        }
        for (offset, unit) in varying {
            let bits =
                if offset.ty().integer_bits().is_some_and(|bits| bits <= 32) { 32 } else { 64 };
            let index = offset_as(b, self.vector(b, self.scalar(offset)), bits);
            address =
                Address { start: self.pointers(b, address), index: Some((index, unit)), ..address };
        }
        address
    }

    pub(super) fn pointers(
        &self,
        b: Builder<'a>,
        Address { start, index, .. }: Address<'a>,
    ) -> Lanes<'a> {
        let Some((index, unit)) = index else { return start };
        let unit = b.context().integer_type(8).llvm_array(unit as u32);
        Lanes::varying(b.wrapping_offset(self.vector(b, start), unit, index))
    }

    /// Zeroes the arrays of all lanes: an inactive lane's is not in use, since none outlives its
    /// loop iteration.
    pub(super) fn clear_local(&self, b: Builder<'a>, op: Op<'a>, arrays: Lanes<'a>) {
        if let Some(local) = op.cast::<Local>() {
            b.fill_with_zeros(arrays.value, local_stride(local) * self.lanes as u64);
        }
    }

    pub(super) fn access(
        &mut self,
        at: MaskedBuilder<'a>,
        op: Op<'a>,
        address: Address<'a>,
    ) -> Result<Vec<Parts<'a>>, Failed> {
        without_limit(op, op.cast().and_then(VLoad::limit).or(op.cast().and_then(VStore::limit)))?;
        let stream = self.launch.as_ref().and_then(|launch| launch.streams.get(&op).copied());
        let stream = stream.filter(|_| at.mask.is_none()).unwrap_or_default();
        if op.is::<Load>() || op.is::<VLoad>() {
            self.prefetch(at.b, address, stream);
            return Ok(vec![self.load(at, address, op.result(0))?]);
        }
        if op.is::<Store>() || op.is::<VStore>() {
            let b =
                stream.is_streamed.map_or(at.b, |it| self.stream(at.b, it, address, op.operand(0)));
            self.prefetch(b, address, stream);
            return self
                .store(MaskedBuilder { b, ..at }, address, op.operand(0))
                .map(|()| Vec::new());
        }
        Ok(vec![vec![self.pointers(at.b, address)]])
    }

    fn prefetch(&self, b: Builder<'a>, Address { start, .. }: Address<'a>, stream: Stream<'a>) {
        if let Some((ahead, stride)) = stream.ahead.zip(start.shape.stride()) {
            let cache =
                if constant_integer(ahead).is_some_and(|it| it <= NEAR_DISTANCE) { 1 } else { 2 };
            prefetch(b, b.byte_offset(start.value, ahead), stride as usize * self.lanes, cache);
        }
    }

    /// Makes a contiguous store past the caches if it is `wanted` and aligned. Returns the place for an
    /// ordinary one.
    fn stream(
        &self,
        b: Builder<'a>,
        wanted: Value<'a>,
        address: Address<'a>,
        value: Value<'a>,
    ) -> Builder<'a> {
        let number = b.cast(llvm::PtrToInt, address.start.value, b.context().integer_type(32));
        let excess = b.andi(number, b.i32(STREAMED_BYTES as i32 - 1));
        let is_aligned = b.cmpi(CmpIPredicate::Eq, excess, b.i32(0));
        let [streamed, cached] = b.if_arms(b.andi(wanted, is_aligned));
        stream_in_order(
            streamed,
            to_stored(streamed, self.pack(streamed, value)),
            address.start.value,
        );
        cached
    }

    fn load(
        &mut self,
        at: MaskedBuilder<'a>,
        address: Address<'a>,
        result: Value<'a>,
    ) -> Result<Parts<'a>, Failed> {
        let (b, ty) = (at.b, result.ty());
        let (stored, size) = (stored_type(ty), scalar_bytes(ty));
        if address.start.shape == UNIFORM && address.index.is_none() {
            let value = from_stored(b, b.llvm_load(address.start.value, stored, CPU_ALIGNMENT), ty);
            return Ok(Lanes::of_uniform(b, value));
        }
        let whole = stored.scalar().vector(self.lanes * components(ty));
        let is_written_out = self.is_small && ty.lanes().is_none();
        let step = address.start.shape.stride().filter(|&step| step != i64::from(size));
        if let Some(step) =
            step.filter(|_| address.index.is_none() && at.mask.is_none() && is_written_out)
        {
            let all = self.gather_evenly(b, address.start.value, step, stored);
            return Ok(vec![Lanes::varying(from_stored(b, all, whole.with_scalar(ty)))]);
        }
        let packed = self.by_layout(at, address, ty, &[whole], |gang, at, layout| {
            let b = at.b;
            let read = |name, from| {
                let operands = [from, gang.element_mask(at, components(ty)), b.zero(whole)];
                masked(b, name, operands, Some(whole)).results()
            };
            match layout {
                Layout::Contiguous(start) if address.is_private => {
                    vec![b.llvm_load(start, whole, size)]
                }
                Layout::Contiguous(start) if at.mask.is_none() => {
                    vec![load_in_order(b, start, whole)]
                }
                Layout::Contiguous(start) => read(llvm::MaskedLoad, start),
                Layout::Scattered(pointers) => read(llvm::MaskedGather, pointers),
                Layout::OneByOne(Lanes { value: pointers, shape: Shape::Varying })
                    if is_written_out =>
                {
                    vec![match address.index.filter(|_| address.start.shape == UNIFORM) {
                        Some((indices, unit)) => {
                            let unit = b.context().integer_type(8).llvm_array(unit as u32);
                            let locate =
                                |index| b.wrapping_offset(address.start.value, unit, index);
                            gang.gather(at, indices, stored, locate)
                        }
                        None => gang.gather(at, pointers, stored, |pointer| pointer),
                    }]
                }
                Layout::OneByOne(pointers) => gang.each_lane(at, &[pointers], &[stored], |b, x| {
                    vec![b.llvm_load(x[0], stored, CPU_ALIGNMENT)]
                }),
            }
        })?[0];
        Ok(self.unpack(b, result, from_stored(b, packed, whole.with_scalar(ty.scalar()))))
    }

    fn store(
        &mut self,
        at: MaskedBuilder<'a>,
        address: Address<'a>,
        value: Value<'a>,
    ) -> Result<(), Failed> {
        let (b, ty, size) = (at.b, value.ty(), scalar_bytes(value.ty()));
        let is_uniform = self.parts(value).iter().all(|part| part.shape == UNIFORM);
        if address.start.shape == UNIFORM && address.index.is_none() && is_uniform {
            b.llvm_store(
                to_stored(b, self.of_uniform(b, value)),
                address.start.value,
                CPU_ALIGNMENT,
            );
            return Ok(());
        }
        let packed = to_stored(b, self.pack(b, value));
        self.by_layout(at, address, ty, &[], |gang, at, layout| {
            let (b, mask) = (at.b, || gang.element_mask(at, components(ty)));
            let write = |name, to| {
                masked(b, name, [packed, to, mask()], None);
            };
            match layout {
                // LLVM keeps an array in registers only if no access to it is masked.
                Layout::Contiguous(start) if address.is_private => {
                    b.llvm_store(
                        b.select(mask(), packed, b.llvm_load(start, packed.ty(), size)),
                        start,
                        size,
                    );
                }
                Layout::Contiguous(start) if at.mask.is_none() => store_in_order(b, packed, start),
                Layout::Contiguous(start) => write(llvm::MaskedStore, start),
                Layout::Scattered(pointers) => write(llvm::MaskedScatter, pointers),
                Layout::OneByOne(pointers) => {
                    gang.each_lane(at, &[Lanes::varying(packed), pointers], &[], |b, x| {
                        b.llvm_store(x[0], x[1], CPU_ALIGNMENT);
                        Vec::new()
                    });
                }
            }
            Vec::new()
        })?;
        Ok(())
    }

    /// Where the shape does not tell the layout, a test at run time does: it costs far less than a
    /// gather, and addresses that come through a conversion or a `%` are often contiguous.
    fn by_layout(
        &mut self,
        at: MaskedBuilder<'a>,
        address: Address<'a>,
        accessed: Type<'a>,
        results: &[Type<'a>],
        access: impl Fn(&Self, MaskedBuilder<'a>, Layout<'a>) -> Vec<Value<'a>>,
    ) -> Result<Vec<Value<'a>>, Failed> {
        let (b, size, count) = (at.b, scalar_bytes(accessed), components(accessed));
        let (pointers, stride) = (self.pointers(b, address), i64::from(size) * count as i64);
        let (has_masks, has_gathers) = match self.simd {
            Simd::Avx512 => (true, size >= 4 && count == 1),
            Simd::Avx2 => (size >= 4, false),
            Simd::Neon | Simd::Portable => (false, false),
        };
        if pointers.shape == Shape::Affine(stride)
            && (has_masks || at.mask.is_none() || address.is_private)
        {
            return Ok(access(self, at, Layout::Contiguous(pointers.value)));
        }
        let apart = |gang: &Self, b| match has_gathers {
            true => {
                access(gang, MaskedBuilder { b, ..at }, Layout::Scattered(gang.vector(b, pointers)))
            }
            false => access(gang, MaskedBuilder { b, ..at }, Layout::OneByOne(pointers)),
        };
        if pointers.shape != Shape::Varying || at.mask.is_some() {
            return Ok(apart(self, b));
        }
        let (numbers, step) = match address.index {
            Some((index, unit)) if address.start.shape == UNIFORM && unit == u64::from(size) => {
                (index, count as i64)
            }
            _ => (
                b.cast(
                    llvm::PtrToInt,
                    pointers.value,
                    b.context().integer_type(64).vector(self.lanes),
                ),
                stride,
            ),
        };
        let numbers = frozen(b, numbers);
        let expected =
            self.vector(b, Lanes { value: b.extract_lane(numbers, 0), shape: Shape::Affine(step) });
        let agree =
            self.where_true(at, Lanes::varying(b.cmpi(CmpIPredicate::Eq, numbers, expected)));
        self.choose(b, self.all(b, agree), results, |gang, b, all| {
            let together = || Layout::Contiguous(b.extract_lane(pointers.value, 0));
            Ok(if all {
                access(gang, MaskedBuilder { b, ..at }, together())
            } else {
                apart(gang, b)
            })
        })
    }

    /// Whether each lane is active, once for each of its `count` components.
    fn element_mask(&self, at: MaskedBuilder<'a>, count: usize) -> Value<'a> {
        self.repeated_bools(at.b, self.active(at), count)
    }
}

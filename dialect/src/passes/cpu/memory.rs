//! Addresses, loads and stores. An inactive lane touches no memory.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Op, Type, Value};

use super::gang::{Gang, Lanes, Parts, Site, frozen};
use super::shapes::{Shape, UNIFORM, local_stride};
use crate::element_bytes;
use crate::ops::{Load, Local, Store, VLoad, VStore};
use crate::passes::access::{from_stored, offset_as, stored_type, to_stored, without_limit};
use crate::stock::{IntPredicate, Stock};

/// Where the lanes' elements are.
#[derive(Clone, Copy)]
enum Layout<'a> {
    /// One after another from this pointer, each lane's components together.
    Contiguous(Value<'a>),
    /// At this vector of pointers.
    Scattered(Value<'a>),
}

fn size_of(ty: Type<'_>) -> i64 {
    element_bytes(ty.scalar()).expect("the verifier admits only what memory can hold").into()
}

fn shuffle<'a>(
    b: Builder<'a>,
    pair: [Value<'a>; 2],
    picks: impl Iterator<Item = usize>,
) -> Value<'a> {
    let picks: Vec<_> = picks.map(|pick| pick as i32).collect();
    let op =
        b.op("llvm.shufflevector").operands(pair).attribute("mask", b.context().i32_array(&picks));
    op.value(pair[0].ty().scalar().vector(picks.len()))
}

impl<'a> Gang<'a> {
    pub(super) fn address(
        &self,
        b: Builder<'a>,
        base: Value<'a>,
        offsets: &[(Value<'a>, u64)],
    ) -> Lanes<'a> {
        offsets.iter().fold(self.scalar(base), |pointer, &(offset, unit)| {
            let (ty, offset) = (offset.ty(), self.scalar(offset));
            let shape = pointer.shape.plus(offset.shape.as_offset(ty, unit));
            let held = |lanes: Lanes<'a>| {
                if shape == Shape::Varying { self.vector(b, lanes) } else { lanes.value }
            };
            let count = offset_as(b, held(offset), 64);
            let bytes = b.apply("arith.muli", &[count, b.integer(count.ty(), unit as i64)]);
            Lanes { value: b.byte_offset(held(pointer), bytes), shape }
        })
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
        site: Site<'a>,
        op: Op<'a>,
        address: Lanes<'a>,
    ) -> Result<Vec<Parts<'a>>, Failed> {
        without_limit(op, op.cast().and_then(VLoad::limit).or(op.cast().and_then(VStore::limit)))?;
        if op.is::<Load>() || op.is::<VLoad>() {
            return Ok(vec![self.load(site, address, op.result(0).ty())?]);
        }
        if op.is::<Store>() || op.is::<VStore>() {
            return self.store(site, address, op.operand(0)).map(|()| Vec::new());
        }
        Ok(vec![vec![address]])
    }

    fn load(
        &mut self,
        site: Site<'a>,
        address: Lanes<'a>,
        ty: Type<'a>,
    ) -> Result<Parts<'a>, Failed> {
        let (b, count, size) = (site.b, ty.lanes().unwrap_or(1), size_of(ty));
        let (stored, lanes) = (stored_type(ty.scalar()), self.lanes);
        if address.shape == UNIFORM {
            let load = |i| b.llvm_load(component(b, address.value, i, size), stored, size as u32);
            return Ok((0..count)
                .map(|i| Lanes::uniform(from_stored(b, load(i), ty.scalar())))
                .collect());
        }
        let vectors = self.by_layout(
            site,
            address,
            ty,
            &vec![stored.vector(lanes); count],
            |gang, b, layout| {
                let read = |name, pointer, mask, ty: Type<'a>| {
                    let op = b.op(name).operands([pointer, mask, b.zero(ty)]);
                    op.attribute("alignment", b.context().integer(32, size)).value(ty)
                };
                match layout {
                    Layout::Contiguous(start) => {
                        let whole = stored.vector(lanes * count);
                        let all = match site.mask {
                            None => b.llvm_load(start, whole, size as u32),
                            Some(mask) => read(
                                "llvm.intr.masked.load",
                                start,
                                gang.spread(b, mask, count),
                                whole,
                            ),
                        };
                        (0..count)
                            .map(|i| {
                                shuffle(b, [all, all], (0..lanes).map(|lane| lane * count + i))
                            })
                            .collect()
                    }
                    Layout::Scattered(pointers) => {
                        let mask = gang.bools(b, gang.active(Site { b, ..site }));
                        let gather = |i| {
                            read(
                                "llvm.intr.masked.gather",
                                component(b, pointers, i, size),
                                mask,
                                stored.vector(lanes),
                            )
                        };
                        (0..count).map(gather).collect()
                    }
                }
            },
        )?;
        Ok(vectors
            .into_iter()
            .map(|vector| Lanes::varying(from_stored(b, vector, ty.scalar().vector(lanes))))
            .collect())
    }

    fn store(
        &mut self,
        site: Site<'a>,
        address: Lanes<'a>,
        value: Value<'a>,
    ) -> Result<(), Failed> {
        let (b, parts, size, lanes) = (site.b, self.parts(value), size_of(value.ty()), self.lanes);
        if address.shape == UNIFORM && parts.iter().all(|part| part.shape == UNIFORM) {
            for (i, part) in parts.into_iter().enumerate() {
                b.llvm_store(
                    to_stored(b, part.value),
                    component(b, address.value, i, size),
                    size as u32,
                );
            }
            return Ok(());
        }
        let vectors: Vec<_> =
            parts.into_iter().map(|part| to_stored(b, self.vector(b, part))).collect();
        self.by_layout(site, address, value.ty(), &[], |gang, b, layout| {
            let write = |name, operands: [Value<'a>; 3]| {
                b.op(name)
                    .operands(operands)
                    .attribute("alignment", b.context().integer(32, size))
                    .build();
            };
            match (layout, site.mask) {
                (Layout::Contiguous(start), None) => {
                    b.llvm_store(interleaved(b, &vectors, lanes), start, size as u32)
                }
                (Layout::Contiguous(start), Some(mask)) => {
                    let mask = gang.spread(b, mask, vectors.len());
                    write("llvm.intr.masked.store", [interleaved(b, &vectors, lanes), start, mask]);
                }
                (Layout::Scattered(pointers), _) => {
                    let mask = gang.bools(b, gang.active(Site { b, ..site }));
                    for (i, &vector) in vectors.iter().enumerate() {
                        write(
                            "llvm.intr.masked.scatter",
                            [vector, component(b, pointers, i, size), mask],
                        );
                    }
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
        site: Site<'a>,
        address: Lanes<'a>,
        accessed: Type<'a>,
        results: &[Type<'a>],
        access: impl Fn(&Self, Builder<'a>, Layout<'a>) -> Vec<Value<'a>>,
    ) -> Result<Vec<Value<'a>>, Failed> {
        let (b, stride) = (site.b, size_of(accessed) * accessed.lanes().unwrap_or(1) as i64);
        if address.shape == Shape::Affine(stride) {
            return Ok(access(self, b, Layout::Contiguous(address.value)));
        }
        let pointers = self.vector(b, address);
        if address.shape != Shape::Varying || site.mask.is_some() {
            return Ok(access(self, b, Layout::Scattered(pointers)));
        }
        let (pointers, numbers) =
            (frozen(b, pointers), b.context().integer_type(64).vector(self.lanes));
        let start = b.extract_lane(pointers, 0);
        let expected = self.vector(b, Lanes { value: start, shape: Shape::Affine(stride) });
        let [found, expected] =
            [pointers, expected].map(|pointers| b.cast("llvm.ptrtoint", pointers, numbers));
        let agree = self.where_true(
            site,
            Lanes::varying(b.compare_integers(IntPredicate::Eq, found, expected)),
        );
        self.choose(b, self.all(b, agree), results, |gang, b, all| {
            Ok(access(
                gang,
                b,
                if all { Layout::Contiguous(start) } else { Layout::Scattered(pointers) },
            ))
        })
    }

    /// A bool for each of the `count` components of each lane.
    fn spread(&self, b: Builder<'a>, mask: Value<'a>, count: usize) -> Value<'a> {
        let bools = self.bools(b, mask);
        shuffle(b, [bools, bools], (0..self.lanes * count).map(|element| element / count))
    }
}

/// The address of a component, given a pointer or a vector of pointers to the first.
fn component<'a>(b: Builder<'a>, first: Value<'a>, index: usize, size: i64) -> Value<'a> {
    b.byte_offset(first, b.integer(b.context().integer_type(64), index as i64 * size))
}

/// One vector that holds the components of each lane together.
fn interleaved<'a>(b: Builder<'a>, components: &[Value<'a>], lanes: usize) -> Value<'a> {
    let (count, mut joined) = (components.len(), components.to_vec());
    while joined.len() > 1 {
        let concatenate = |pair: &[Value<'a>]| {
            shuffle(b, [pair[0], pair[pair.len() - 1]], 0..2 * pair[0].ty().lanes().unwrap_or(1))
        };
        joined = joined.chunks(2).map(concatenate).collect();
    }
    shuffle(
        b,
        [joined[0]; 2],
        (0..lanes * count).map(|element| element % count * lanes + element / count),
    )
}

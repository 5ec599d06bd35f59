//! A memref as the values that stand for it.

use oven_abi::layout::row_major_strides;
use oven_bridge::ir::{Builder, MemRefType, Type, Value};
use oven_dialect::ops::{Address, Advance};
use oven_dialect::{ArrayType, Space, is_workgroup, scalars_of};
use oven_stock::{Stock, arith, builtin, constant_integer, llvm, memref};

#[derive(Clone)]
pub(super) struct View<'a> {
    pub(super) ty: MemRefType<'a>,
    /// The aligned pointer, or an array that starts there.
    pub(super) base: Value<'a>,
    /// The offset, the sizes and the strides, each an `index`.
    numbers: Vec<Value<'a>>,
}

pub(super) fn index(b: Builder<'_>, number: i64) -> Value<'_> {
    b.integer(b.context().index_type(), number)
}

fn pointer_type<'a>(ty: &MemRefType<'a>) -> Type<'a> {
    let space = if is_workgroup(ty) { Space::Shared.address_space() } else { 0 };
    ty.element.context().pointer_type(space)
}

/// A product that is left out where one factor settles it.
pub(super) fn product<'a>(b: Builder<'a>, x: Value<'a>, y: Value<'a>) -> Value<'a> {
    match (constant_integer(x), constant_integer(y)) {
        (Some(first), Some(second)) => b.integer(x.ty(), first.wrapping_mul(second)),
        (Some(1), _) => y,
        (_, Some(1)) => x,
        _ => arith::MulI::build(b, x, y).with_overflow_flags(b.no_signed_wrap()).result(),
    }
}

impl<'a> View<'a> {
    /// Whatever the type says of the numbers is taken from there.
    pub(super) fn new(
        b: Builder<'a>,
        ty: MemRefType<'a>,
        base: Value<'a>,
        given: &[Value<'a>],
    ) -> Self {
        let known = [ty.offset].into_iter().chain(ty.sizes.clone()).chain(ty.strides.clone());
        let pick = |(known, &given): (Option<i64>, _)| known.map_or(given, |it| index(b, it));
        let mut this = Self { numbers: known.zip(given).map(pick).collect(), ty, base };
        if this.ty.is_row_major {
            let rank = this.ty.sizes.len();
            for at in (1..rank).rev().filter(|&at| this.ty.strides[at - 1].is_none()) {
                this.numbers[rank + at] =
                    product(b, this.numbers[1 + at], this.numbers[1 + rank + at]);
            }
        }
        this
    }

    /// A row-major one, given its dynamic sizes.
    pub(super) fn whole(
        b: Builder<'a>,
        ty: MemRefType<'a>,
        base: Value<'a>,
        sizes: &[Value<'a>],
    ) -> Self {
        let (mut dynamic, zero) = (sizes.iter().copied(), index(b, 0));
        let sizes = ty.sizes.iter().map(|size| if size.is_some() { None } else { dynamic.next() });
        let sizes: Vec<_> = sizes.map(|size| size.unwrap_or(zero)).collect();
        let strides = row_major_strides(&Vec::from_iter(ty.sizes.iter().map(|it| it.unwrap_or(1))));
        let strides = strides.into_iter().map(|stride| index(b, stride)).collect();
        Self::new(b, ty, base, &[vec![zero], sizes, strides].concat())
    }

    /// The fields of a descriptor, as [`oven_abi::layout`] has them.
    pub(super) fn field_types(ty: &MemRefType<'a>) -> Vec<Type<'a>> {
        let context = ty.element.context();
        let numbers = vec![context.index_type(); 1 + 2 * ty.sizes.len()];
        [vec![context.integer_type(64), pointer_type(ty)], numbers].concat()
    }

    pub(super) fn fields(&self, b: Builder<'a>) -> Vec<Value<'a>> {
        [&[b.i64(0), self.pointer(b)], &self.numbers[..]].concat()
    }

    /// The view of a memref that stays one.
    pub(super) fn of_stock(b: Builder<'a>, value: Value<'a>, ty: MemRefType<'a>) -> Self {
        let (context, index, rank) = (b.context(), b.context().index_type(), ty.sizes.len());
        let space = ty.space.map(|space| format!(", {space}")).unwrap_or_default();
        let buffer = context.parse_type(&format!("memref<{}{space}>", ty.element));
        let (sizes, strides) = (vec![index; rank], vec![index; rank]);
        let numbers =
            memref::ExtractStridedMetadata::build(b, value, buffer, index, sizes, strides);
        let address = b.cast(memref::ExtractAlignedPointerAsIndex, value, index);
        let address = b.cast(arith::IndexCast, address, context.integer_type(64));
        let base = b.cast(llvm::IntToPtr, address, pointer_type(&ty));
        Self::new(b, ty, base, &numbers.results()[1..])
    }

    /// A memref again, which the stock conversions turn back into this descriptor.
    pub(super) fn descriptor(&self, b: Builder<'a>, memref: Type<'a>) -> Value<'a> {
        let (context, rank) = (b.context(), self.ty.sizes.len());
        let is_global = |it: &_| *it == context.parse_attribute("#gpu.address_space<global>");
        let space = self.ty.space.and_then(|it| it.as_integer().or(is_global(&it).then_some(1)));
        let ty = space.map_or(pointer_type(&self.ty), |space| context.pointer_type(space as u32));
        let lists =
            if rank > 0 { format!(", array<{rank} x i64>").repeat(2) } else { String::new() };
        let whole = context.parse_type(&format!("!llvm.struct<({ty}, {ty}, i64{lists})>"));
        let pointer = b.cast(llvm::AddrSpaceCast, self.pointer(b), ty);
        let numbers =
            self.numbers.iter().map(|&it| b.cast(arith::IndexCast, it, context.integer_type(64)));
        let in_lists =
            [3, 4].into_iter().flat_map(|list| (0..rank as i64).map(move |at| vec![list, at]));
        let fields =
            [pointer; 2].into_iter().chain(numbers).zip((0..3).map(|at| vec![at]).chain(in_lists));
        let insert = |all, (field, at): (_, Vec<_>)| {
            llvm::InsertValue::build(b, all, field, &at, whole).result()
        };
        let filled = fields.fold(llvm::Poison::build(b, whole).result(), insert);
        b.cast(builtin::UnrealizedConversionCast, filled, memref)
    }

    pub(super) fn numbers(&self) -> &[Value<'a>] {
        &self.numbers
    }

    pub(super) fn sizes(&self) -> &[Value<'a>] {
        &self.numbers[1..][..self.ty.sizes.len()]
    }

    pub(super) fn strides(&self) -> &[Value<'a>] {
        &self.numbers[1 + self.ty.sizes.len()..]
    }

    /// The array, if the view is all of it with the same indices.
    pub(super) fn array(&self) -> Option<Value<'a>> {
        let array = ArrayType::of(self.base.ty())?;
        let strides = row_major_strides(&array.shape);
        let own = [0].into_iter().chain(array.shape).chain(strides).map(Some);
        let is_same = own.eq(self.numbers.iter().copied().map(constant_integer));
        (is_same && array.element == self.ty.element).then_some(self.base)
    }

    /// The aligned pointer. An array's is taken anew for each use, so that one which is only indexed
    /// keeps its freedom of layout.
    pub(super) fn pointer(&self, b: Builder<'a>) -> Value<'a> {
        let flat =
            |array: ArrayType<'a>| Address::build(b, self.base, array.pointer_type()).pointer();
        let pointer = ArrayType::of(self.base.ty()).map_or(self.base, flat);
        b.cast(llvm::AddrSpaceCast, pointer, pointer_type(&self.ty))
    }

    /// A pointer, and the scalars from there to an element. Missing indices are 0.
    pub(super) fn locate(&self, b: Builder<'a>, indices: &[Value<'a>]) -> [Value<'a>; 2] {
        let (scalar, count) = scalars_of(self.ty.element);
        // GPUs compute in 32 bits twice as fast, and the CPU has twice as many lanes.
        let is_narrow = self.reach().is_some_and(|reach| reach * count as u128 <= i32::MAX as u128);
        let word = b.context().integer_type(if is_narrow { 32 } else { 64 });
        let scaled = |x, ty| product(b, b.resize(x, ty), b.integer(ty, count as i64));
        let terms = indices.iter().zip(self.strides());
        let terms =
            terms.map(|(&index, &stride)| product(b, b.resize(index, word), scaled(stride, word)));
        let sum =
            |x, y| arith::AddI::build(b, x, y).with_overflow_flags(b.no_signed_wrap()).result();
        let (mut pointer, offset) = (self.pointer(b), self.numbers[0]);
        if constant_integer(offset) != Some(0) {
            let offset = scaled(offset, b.context().integer_type(64));
            pointer = Advance::build(b, pointer, offset, scalar, pointer.ty()).pointer();
        }
        [pointer, terms.reduce(sum).unwrap_or_else(|| b.zero(word))]
    }

    /// No element is this many from the first, if that is known.
    fn reach(&self) -> Option<u128> {
        let known = |&number| constant_integer(number).map(|it| u128::from(it.unsigned_abs()));
        let spans = self.sizes().iter().zip(self.strides());
        spans.map(|(size, stride)| Some((known(size)? * known(stride)?).min(1 << 64))).sum()
    }
}

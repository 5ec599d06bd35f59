//! Strided views: their lengths and strides, and the views that slices and transposes make of them.

use oven_stock::{Stock, memref};

use super::error::{counted, refuse, require};
use super::statement::Role;
use super::{
    AddressSpace, Axis, BinaryOp, Builder, DType, Number, Operand, Result, Type, Value, ViewType,
};
use crate::ops;

const LONG: Type = Type::Scalar(DType::I64);

/// What a [`subview`](Builder::subview) takes of a dimension.
#[derive(Debug, Clone, Copy)]
pub enum Subscript {
    /// One position, which must be inside. The dimension goes.
    Index(Operand),
    /// Python's `start:stop:step`.
    Slice([Option<Operand>; 3]),
    /// A new dimension of length 1, as NumPy's `None` makes.
    NewAxis,
}

impl Subscript {
    /// Python's `:`.
    pub const ALL: Self = Self::Slice([None; 3]);
}

/// The length and the stride of a dimension.
#[derive(Clone, Copy)]
struct Extent {
    length: Value,
    stride: Value,
}

pub(super) fn view_type(memory: Value) -> Result<ViewType> {
    let Some(ty) = ViewType::of(memory.ty) else { refuse!("expected an array, not {}", memory.ty) };
    Ok(ty)
}

impl Builder {
    /// The length of a dimension of a view, or of a shared or local array, as an `i64`.
    pub fn length(&self, array: Value, axis: usize) -> Result<Value> {
        if let Some(length) = self.axis(array, axis)?.length {
            return self.constant(LONG, length);
        }
        self.compute(Role::Pure, [&[array], &[]], LONG, move |b, x, ty| {
            let index = b.context().index_type();
            b.resize(memref::Dim::build(b, x[0], b.integer(index, axis as i64), index).result(), ty)
        })
    }

    /// The elements between two neighbours along a dimension, as an `i64`.
    pub fn stride(&self, array: Value, axis: usize) -> Result<Value> {
        let (own, view) = (self.axis(array, axis)?, view_type(array)?);
        if let Type::Array(_, shape, _) = array.ty {
            return self.constant(LONG, shape[axis + 1..].iter().product::<u32>());
        }
        if own.has_unit_stride {
            return self.constant(LONG, 1);
        }
        self.compute(Role::Pure, [&[array], &[]], LONG, move |b, x, ty| {
            let (context, memref) = (b.context(), x[0].ty().as_memref().expect("it is a view"));
            let space = memref.space.map(|space| format!(", {space}")).unwrap_or_default();
            let buffer = context.parse_type(&format!("memref<{}{space}>", memref.element));
            let (index, each) = (context.index_type(), vec![context.index_type(); view.rank()]);
            let all =
                memref::ExtractStridedMetadata::build(b, x[0], buffer, index, each.clone(), each);
            b.resize(all.result(2 + view.rank() + axis), ty)
        })
    }

    /// A pointer to the element whose indices are 0. On a GPU, nothing checks its accesses.
    pub fn start(&self, array: Value) -> Result<Value> {
        let Type::View(dtype, view) = array.ty else { return self.address(array) };
        self.compute(Role::Pure, [&[array], &[]], Type::Pointer(dtype, view.space), |b, x, ty| {
            ops::Address::build(b, x[0], ty).pointer()
        })
    }

    /// The view that NumPy gives for these subscripts. Dimensions without one are taken whole.
    ///
    /// ```
    /// # use oven_dialect::builder::*;
    /// let k = Builder::kernel("clear_first_column");
    /// let matrix = k.parameter("matrix", Type::View(DType::F32, ViewType::of_rank(2)?))?;
    /// let column = k.subview(matrix, &[Subscript::ALL, Subscript::Index(0.into())])?;
    /// k.for_each(Range::new(0, k.length(column, 0)?), |i| k.store_element(0.0, column, [i]))?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn subview(&self, array: Value, subscripts: &[Subscript]) -> Result<Value> {
        let (ty, zero) = (view_type(array)?, self.constant(LONG, 0)?);
        let given = subscripts.iter().filter(|it| !matches!(it, Subscript::NewAxis)).count();
        let too_many = counted(given, "index", "indices");
        require!(given <= ty.rank(), "an {} cannot take {too_many}", array.ty);
        let rest = vec![Subscript::ALL; ty.rank() - given];

        let (mut axis, mut offset, mut kept, mut checked) = (0, zero, Vec::new(), Vec::new());
        let mut keeps_rows = false;
        for subscript in subscripts.iter().chain(&rest) {
            keeps_rows = matches!(subscript, Subscript::Slice([None, _, None]));
            if matches!(subscript, Subscript::NewAxis) {
                kept.push(Extent { length: self.constant(LONG, 1)?, stride: zero });
                continue;
            }
            let whole = self.extent(array, axis)?;
            let first = match *subscript {
                Subscript::Index(index) => {
                    let index = self.long(index)?;
                    checked.push([index, whole.length]);
                    index
                }
                Subscript::Slice(bounds) => {
                    let (first, part) = self.slice_of(whole, bounds)?;
                    kept.push(part);
                    first
                }
                Subscript::NewAxis => zero,
            };
            let skipped = self.folded(BinaryOp::Mul, first, whole.stride)?;
            (axis, offset) = (axis + 1, self.folded(BinaryOp::Add, offset, skipped)?);
        }
        self.check_bounds(array, &checked)?;
        let new = ViewType { is_aligned: ty.is_aligned && keeps_rows, ..self.type_of(&kept, ty)? };
        self.restrided(array, offset, &kept, new)
    }

    /// The same elements, with the dimensions in reverse order.
    pub fn transposed_view(&self, array: Value) -> Result<Value> {
        let mut extents = self.extents(array)?;
        extents.reverse();
        let ty = self.type_of(&extents, view_type(array)?)?;
        let view = self.restrided(array, self.constant(LONG, 0)?, &extents, ty)?;
        Ok(self.note_transpose(view, array))
    }

    /// The same elements, with the dimensions in this order.
    pub fn permuted_view(&self, array: Value, order: &[usize]) -> Result<Value> {
        let ty = view_type(array)?;
        let is_complete =
            order.len() == ty.rank() && (0..ty.rank()).all(|axis| order.contains(&axis));
        require!(is_complete, "the order must name each dimension of an {} once", array.ty);
        let extents =
            order.iter().map(|&axis| self.extent(array, axis)).collect::<Result<Vec<_>>>()?;
        self.restrided(array, self.constant(LONG, 0)?, &extents, self.type_of(&extents, ty)?)
    }

    /// Takes each row for a record, and gives the view of the field that is `offset` bytes into it.
    /// The field must be aligned, and no wider than the row's elements.
    pub fn field_view(&self, rows: Value, offset: u32, dtype: DType) -> Result<Value> {
        let (ty, mut extents) = (view_type(rows)?, self.extents(rows)?);
        let (unit, bytes) = (rows.dtype().bytes() as u32, dtype.bytes() as u32);
        let row = extents.pop().and_then(|row| self.fixed(row.length).zip(self.fixed(row.stride)));
        let is_inside = matches!(row, Some((length, 1)) if i64::from(offset / unit) < length);
        require!(
            is_inside && bytes <= unit && offset.is_multiple_of(bytes),
            "the rows of an {} have no {dtype} at byte {offset}",
            rows.ty
        );
        for extent in &mut extents {
            extent.stride =
                self.folded(BinaryOp::Mul, extent.stride, self.constant(LONG, unit / bytes)?)?;
        }
        let start = self.note_part(self.reinterpret(self.start(rows)?, dtype)?, rows);
        self.restrided(
            start,
            self.constant(LONG, offset / bytes)?,
            &extents,
            self.type_of(&extents, ty)?,
        )
    }

    /// The same elements as a view of a type that says no more of them than their own.
    pub fn as_view(&self, array: Value, ty: ViewType) -> Result<Value> {
        let fits = view_type(array)?.common(ty) == Some(ty);
        require!(fits, "a {} cannot be seen as an {}", array.ty, Type::View(array.dtype(), ty));
        if array.ty == Type::View(array.dtype(), ty) {
            return Ok(array);
        }
        self.restrided(array, self.constant(LONG, 0)?, &self.extents(array)?, ty)
    }

    /// An aligned view again, with strides that show LLVM their low bits.
    pub(super) fn with_aligned_strides(&self, array: Value) -> Result<Value> {
        let (mut extents, mask) = (self.extents(array)?, -16 / array.dtype().bytes() as i64);
        for extent in extents.iter_mut().rev().skip(1) {
            extent.stride = self.and(extent.stride, mask)?;
        }
        self.restrided(array, self.constant(LONG, 0)?, &extents, view_type(array)?)
    }

    fn axis(&self, array: Value, axis: usize) -> Result<Axis> {
        let Some(&found) = view_type(array)?.axes().get(axis) else {
            refuse!("an {} has no dimension {axis}", array.ty)
        };
        Ok(found)
    }

    fn extent(&self, array: Value, axis: usize) -> Result<Extent> {
        Ok(Extent { length: self.length(array, axis)?, stride: self.stride(array, axis)? })
    }

    fn extents(&self, array: Value) -> Result<Vec<Extent>> {
        (0..view_type(array)?.rank()).map(|axis| self.extent(array, axis)).collect()
    }

    fn type_of(&self, extents: &[Extent], source: ViewType) -> Result<ViewType> {
        let axis = |extent: &Extent| Axis {
            length: self.fixed(extent.length).and_then(|length| length.try_into().ok()),
            has_unit_stride: self.fixed(extent.stride) == Some(1),
        };
        let ty = ViewType::new(&Vec::from_iter(extents.iter().map(axis)))?;
        Ok(ViewType { space: source.space, ..ty })
    }

    fn restrided(
        &self,
        array: Value,
        offset: Value,
        all: &[Extent],
        ty: ViewType,
    ) -> Result<Value> {
        let mut start = self.start(array)?;
        if self.fixed(offset) != Some(0) {
            start = self.advance(start, offset)?;
        }
        if ty.space == AddressSpace::Generic {
            start = self.generic_pointer(start)?;
        }
        let numbers = all.iter().map(|it| it.length).chain(all.iter().map(|it| it.stride));
        let operands: Vec<_> = [start].into_iter().chain(numbers).collect();
        let ty = Type::View(array.dtype(), ty);
        let view = self.compute(Role::Pure, [&operands, &[]], ty, |b, x, ty| {
            ops::View::build(b, x[0], x[1..].to_vec(), ty).view()
        });
        Ok(self.note_part(view?, array))
    }

    pub(super) fn note_part(&self, part: Value, whole: Value) -> Value {
        let base = self.base_of(whole);
        self.state.borrow_mut().bases.insert(part.id.index, base);
        part
    }

    /// The array that slices, transposes and fields have made this of, or else itself.
    pub fn base_of(&self, array: Value) -> Value {
        let base = self.slot(array).ok().and_then(|it| self.state.borrow().bases.get(&it).copied());
        base.unwrap_or(array)
    }

    /// The first position, the count and the step of a slice of so many, if all are constant.
    pub(super) fn fixed_slice(
        &self,
        length: u32,
        bounds: [Option<Operand>; 3],
    ) -> Result<Option<[i64; 3]>> {
        let whole =
            Extent { length: self.constant(LONG, length)?, stride: self.constant(LONG, 1)? };
        let (first, part) = self.slice_of(whole, bounds)?;
        let numbers = [first, part.length, part.stride].map(|number| self.fixed(number));
        Ok(numbers.iter().all(Option::is_some).then(|| numbers.map(Option::unwrap_or_default)))
    }

    /// The first position of a slice, and its extent, by the rules of Python's `slice.indices`.
    fn slice_of(&self, whole: Extent, bounds: [Option<Operand>; 3]) -> Result<(Value, Extent)> {
        use BinaryOp::*;
        let [start, stop, step] = bounds.map(|bound| bound.map(|it| self.long(it)).transpose());
        let [zero, one, before] =
            [self.constant(LONG, 0)?, self.constant(LONG, 1)?, self.constant(LONG, -1)?];
        let (start, stop, step, length) = (start?, stop?, step?.unwrap_or(one), whole.length);
        match self.fixed(step) {
            Some(0) => refuse!("a slice's step cannot be 0"),
            Some(1) if start.or(stop).is_none() => return Ok((zero, whole)),
            Some(_) => {}
            None => self.assert(self.not_equal(step, 0)?, "a slice's step is 0")?,
        }
        let lowest = self.by_sign(step, before, zero)?;
        let highest = self.folded(Add, length, lowest)?;
        let clipped = |given: Option<Value>, backwards, forwards| match given {
            None => self.by_sign(step, backwards, forwards),
            Some(given) => {
                let from_end = self.folded(Max, self.folded(Add, given, length)?, lowest)?;
                self.by_sign(given, from_end, self.folded(Min, given, highest)?)
            }
        };
        let (start, stop) = (clipped(start, highest, lowest)?, clipped(stop, lowest, highest)?);
        let distance = self.folded(Sub, stop, start)?;
        let count = if self.fixed(step) == Some(1) {
            distance
        } else {
            let short = self.folded(Sub, distance, self.by_sign(step, before, one)?)?;
            self.folded(Add, self.folded(FloorDiv, short, step)?, one)?
        };
        let stride = self.folded(Mul, whole.stride, step)?;
        Ok((start, Extent { length: self.folded(Max, count, zero)?, stride }))
    }

    fn by_sign(&self, x: Value, negative: Value, otherwise: Value) -> Result<Value> {
        match self.fixed(x) {
            Some(x) => Ok(if x < 0 { negative } else { otherwise }),
            None => self.select(self.less(x, 0)?, negative, otherwise),
        }
    }

    /// An operation on `i64`s that keeps constants, which make lengths and strides part of a type.
    fn folded(&self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        use BinaryOp::*;
        let constant = match (op, self.fixed(a), self.fixed(b)) {
            (Add, Some(a), Some(b)) => a.wrapping_add(b),
            (Sub, Some(a), Some(b)) => a.wrapping_sub(b),
            (Mul, Some(a), Some(b)) => a.wrapping_mul(b),
            (Min, Some(a), Some(b)) => a.min(b),
            (Max, Some(a), Some(b)) => a.max(b),
            (FloorDiv, Some(a), Some(b)) => {
                (i128::from(a) * i128::from(b.signum())).div_euclid(b.unsigned_abs().into()) as i64
            }
            (Add | Sub, _, Some(0)) | (Mul, _, Some(1)) | (Mul, Some(0), _) => return Ok(a),
            (Add, Some(0), _) | (Mul, Some(1), _) => return Ok(b),
            _ => return self.binary(op, a, b),
        };
        self.constant(LONG, constant)
    }

    pub(super) fn fixed(&self, value: Value) -> Option<i64> {
        let Number::Integer(number) = self.as_constant(value)? else { return None };
        number.try_into().ok()
    }

    /// An integer as an `i64`.
    pub(super) fn long(&self, operand: Operand) -> Result<Value> {
        let value = self.offset(operand)?;
        match self.fixed(value) {
            Some(number) => self.constant(LONG, number),
            None if value.ty == LONG => Ok(value),
            None => self.convert(value, DType::I64),
        }
    }
}

//! The vocabulary of memory and arrays.

use oven_dialect::builder::{DType, Operand, Subscript, Type, Value, ViewType};
use ruff_text_size::TextRange;

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::views::{as_array, is_view};
use crate::fault::{Result, refuse};
use crate::object::Object;
use crate::typing::own_type;

const DEFAULT_WIDTH: usize = 4;

pub(super) fn given(argument: Option<Argument>) -> Option<Argument> {
    argument.filter(|argument| argument.object != Object::NONE)
}

fn shape_and_dtype(
    frame: &Frame<'_, '_>,
    shape: &Argument,
    dtype: Option<Argument>,
) -> Result<(Vec<u32>, DType)> {
    let lengths = shape.apply(|shape| {
        shape.items().iter().map(|length| frame.fixed(length, "an array's size")).collect()
    })?;
    Ok((lengths, element_type(dtype)?))
}

pub(super) fn element_type(dtype: Option<Argument>) -> Result<DType> {
    dtype.map_or(Ok(DType::F32), |dtype| dtype.apply(Object::dtype_argument))
}

impl Frame<'_, '_> {
    /// Memory and a flat offset, for an access that is sure to reach `count` elements from there.
    pub(super) fn address(
        &self,
        pointer: &Argument,
        offset: &Argument,
        count: usize,
    ) -> Result<(Value, Operand)> {
        if let Some((array, indices)) = self.array_and_coordinates(pointer, offset)? {
            if count > 1 {
                refuse!("this takes a pointer and a flat offset, not an array"; "use `a.ptr`, or `ol.copy_tile`");
            }
            return Ok((self.b.element_address(array, indices)?, 0.into()));
        }
        let memory = pointer.apply(Object::memory)?;
        let flat =
            |offset: &Object| self.flat_offset(memory, self.integer(offset, "an offset")?, count);
        Ok((memory, offset.apply(flat)?))
    }

    /// A view and its indices, or a shared or local array with a tuple of them in place of a flat offset.
    fn array_and_coordinates(
        &self,
        memory: &Argument,
        index: &Argument,
    ) -> Result<Option<(Value, Vec<Operand>)>> {
        let by_coordinates = is_view(&memory.object) || index.object.as_sequence().is_some();
        let Some((array, _)) = as_array(&memory.object).filter(|_| by_coordinates) else {
            return Ok(None);
        };
        self.name_view(memory)?;
        Ok(Some((array, index.apply(|index| self.coordinates(array, index))?)))
    }

    fn limit(&self, limit: Option<Argument>) -> Result<Option<Value>> {
        given(limit)
            .map(|limit| limit.apply(|limit| self.alone(self.integer(limit, "a limit")?)))
            .transpose()
    }

    /// The array with its rows cut off at a limit.
    fn limited(&self, array: Value, limit: Option<Value>) -> Result<Value> {
        let Some((limit, ty)) = limit.zip(ViewType::of(array.ty())) else { return Ok(array) };
        let mut subscripts = vec![Subscript::ALL; ty.rank().saturating_sub(1)];
        subscripts.push(Subscript::Slice([None, Some(self.b.max(limit, 0)?.into()), None]));
        Ok(self.b.subview(array, &subscripts)?)
    }

    pub(super) fn load(&self, arguments: Arguments) -> Result<Value> {
        let [pointer, offset] = arguments.exactly(["p", "i"])?;
        let (pointer, offset) = self.address(&pointer, &offset, 1)?;
        Ok(self.b.load(pointer, offset)?)
    }

    pub(super) fn load_vector(&self, arguments: Arguments) -> Result<Value> {
        let ([pointer, offset], [width, limit]) = arguments.take(["p", "i"], ["width", "limit"])?;
        let width = width
            .map_or(Ok(DEFAULT_WIDTH), |width| width.apply(|width| self.fixed(width, "a width")))?;
        let limit = self.limit(limit)?;
        if let Some((array, indices)) = self.array_and_coordinates(&pointer, &offset)? {
            return Ok(self.b.load_lanes(self.limited(array, limit)?, indices, width)?);
        }
        let (pointer, offset) = self.address(&pointer, &offset, limit.map_or(width, |_| 0))?;
        Ok(self.b.load_vector(pointer, offset, width, limit)?)
    }

    pub(super) fn store_vector(&self, arguments: Arguments) -> Result<()> {
        let ([value, pointer, offset], [limit]) = arguments.take(["v", "p", "i"], ["limit"])?;
        value.apply(|value| {
            own_type(value.number()?).lanes().ok_or_else(|| value.is_not("a vector"))
        })?;
        self.store_lanes(&value, [&pointer, &offset], self.limit(limit)?)
    }

    pub(super) fn store_lanes(
        &self,
        value: &Argument,
        [pointer, offset]: [&Argument; 2],
        limit: Option<Value>,
    ) -> Result<()> {
        let lanes = own_type(value.apply(Object::number)?).lanes();
        if let Some(lanes) = lanes
            && let Some((array, indices)) = self.array_and_coordinates(pointer, offset)?
        {
            let vector = self.stored(value, Type::Vector(array.dtype(), lanes))?;
            return Ok(self.b.store_lanes(vector, self.limited(array, limit)?, indices)?);
        }
        let count = limit.map_or(lanes.unwrap_or(1), |_| 0);
        let (pointer, offset) = self.address(pointer, offset, count)?;
        let ty = lanes.map_or(pointer.dtype().into(), |lanes| Type::Vector(pointer.dtype(), lanes));
        let value = self.stored(value, ty)?;
        match lanes {
            Some(_) => Ok(self.b.store_vector(value, pointer, offset, limit)?),
            None => Ok(self.b.store(value, pointer, offset)?),
        }
    }

    pub(super) fn shared_array(&self, arguments: Arguments) -> Result<Value> {
        let [shape, dtype] = arguments.optional(["shape", "dtype"])?;
        let Some(shape) = given(shape) else {
            return Ok(self.b.launch_shared(element_type(dtype)?)?);
        };
        if shape.object.as_dtype().is_some() {
            refuse!("the first argument is the shape"; "name the type, as in `ol.smem(dtype=ol.i32)`");
        }
        let (shape, dtype) = shape_and_dtype(self, &shape, dtype)?;
        Ok(self.b.shared(&self.name_of_place(self.current), dtype, &shape)?)
    }

    /// Only arrays from one place in the source may take over each other's memory.
    fn name_of_place(&self, range: TextRange) -> String {
        let file = self.session.files.get(self.file);
        let (line, column) = file.line_and_column(range.start());
        let module =
            if file.module.is_empty() { String::new() } else { format!("{}_", file.module) };
        format!("{module}line{line}_{column}")
    }

    pub(super) fn local_array(&self, arguments: Arguments) -> Result<Value> {
        let ([shape], [dtype]) = arguments.take(["shape"], ["dtype"])?;
        let (shape, dtype) = shape_and_dtype(self, &shape, dtype)?;
        Ok(self.b.local(dtype, &shape)?)
    }
}

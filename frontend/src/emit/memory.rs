//! The vocabulary of memory and arrays.

use oven_dialect::builder::{DType, Operand, Type, Value};
use ruff_text_size::TextRange;

use super::Frame;
use super::arguments::{Argument, Arguments};
use crate::fault::{Result, Span, refuse};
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
    pub(super) fn address(
        &self,
        pointer: &Argument,
        offset: &Argument,
    ) -> Result<(Value, Operand)> {
        Ok((
            pointer.apply(Object::memory)?,
            offset.apply(|offset| self.integer(offset, "an offset"))?,
        ))
    }

    fn limit(&self, limit: Option<Argument>) -> Result<Option<Value>> {
        given(limit)
            .map(|limit| limit.apply(|limit| self.alone(self.integer(limit, "a limit")?)))
            .transpose()
    }

    pub(super) fn load(&self, arguments: Arguments) -> Result<Value> {
        let [pointer, offset] = arguments.exactly(["p", "i"])?;
        let (pointer, offset) = self.address(&pointer, &offset)?;
        Ok(self.b.load(pointer, offset)?)
    }

    pub(super) fn load_vector(&self, arguments: Arguments) -> Result<Value> {
        let ([pointer, offset], [width, limit]) = arguments.take(["p", "i"], ["width", "limit"])?;
        let (pointer, offset) = self.address(&pointer, &offset)?;
        let width = width
            .map_or(Ok(DEFAULT_WIDTH), |width| width.apply(|width| self.fixed(width, "a width")))?;
        Ok(self.b.load_vector(pointer, offset, width, self.limit(limit)?)?)
    }

    /// Like `oven-language`, this takes a vector too.
    pub(super) fn store(&self, arguments: Arguments) -> Result<()> {
        let [value, pointer, offset] = arguments.exactly(["v", "p", "i"])?;
        self.store_lanes(&value, self.address(&pointer, &offset)?, None)
    }

    pub(super) fn store_vector(&self, arguments: Arguments) -> Result<()> {
        let ([value, pointer, offset], [limit]) = arguments.take(["v", "p", "i"], ["limit"])?;
        value.apply(|value| {
            own_type(value.number()?).lanes().ok_or_else(|| value.is_not("a vector"))
        })?;
        self.store_lanes(&value, self.address(&pointer, &offset)?, self.limit(limit)?)
    }

    fn store_lanes(
        &self,
        value: &Argument,
        (pointer, offset): (Value, Operand),
        limit: Option<Value>,
    ) -> Result<()> {
        let lanes = own_type(value.apply(Object::number)?).lanes();
        let ty = lanes.map_or(pointer.dtype().into(), |lanes| Type::Vector(pointer.dtype(), lanes));
        let value = self.stored(value, ty)?;
        match lanes {
            Some(_) => Ok(self.b.store_vector(value, pointer, offset, limit)?),
            None => Ok(self.b.store(value, pointer, offset)?),
        }
    }

    pub(super) fn shared_array(&mut self, arguments: Arguments) -> Result<Value> {
        let [shape, dtype] = arguments.optional(["shape", "dtype"])?;
        let Some(shape) = given(shape) else {
            self.note_launch_region(self.span(self.current));
            return Ok(self.b.launch_shared(element_type(dtype)?)?);
        };
        if shape.object.as_dtype().is_some() {
            refuse!("the first argument is the shape"; "name the type, as in `ol.smem(dtype=ol.i32)`");
        }
        let (shape, dtype) = shape_and_dtype(self, &shape, dtype)?;
        Ok(self.b.shared(&self.name_of_place(self.current), dtype, &shape)?)
    }

    /// There is one shared array for each place in the source.
    fn name_of_place(&self, range: TextRange) -> String {
        let file = self.session.files.get(self.file);
        let (line, column) = file.line_and_column(range.start());
        let module =
            if file.module.is_empty() { String::new() } else { format!("{}_", file.module) };
        format!("{module}line{line}_{column}")
    }

    pub(super) fn note_launch_region(&mut self, call: Span) {
        if !self.launch_regions.contains(&call) {
            self.launch_regions.push(call);
        }
    }

    pub(super) fn local_array(&self, arguments: Arguments) -> Result<Value> {
        let ([shape], [dtype]) = arguments.take(["shape"], ["dtype"])?;
        let (shape, dtype) = shape_and_dtype(self, &shape, dtype)?;
        Ok(self.b.local(dtype, &shape)?)
    }
}

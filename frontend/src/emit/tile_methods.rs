//! What a tile has in common with a NumPy array: attributes, methods and the functions that make one.

use std::ops::ControlFlow;

use oven_dialect::builder::{Along, BinaryOp, Coordinate, DType, NO_AXIS, Reduction, Type, Value};
use ruff_python_ast::ExprCall;

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::host::Query;
use super::memory::given;
use super::tiles::{shape_from, tile};
use crate::fault::{Fault, Result, refuse};
use crate::names::vocabulary::{Maker, Method, Summary, tile_method};
use crate::object::Object;
use crate::precision::Typed;
use crate::sequence::{Kind, Sequence};
use crate::typing::{in_arithmetic, own_type};

fn lengths(tile: Value) -> Vec<u32> {
    tile.ty().tile_lengths().unwrap_or_default()
}

impl Frame<'_, '_> {
    pub(super) fn tile_attribute(&self, tile: Value, name: &str) -> Result<Object> {
        let lengths = lengths(tile);
        Ok(match name {
            "T" => self.b.transposed_tile(tile)?.into(),
            "shape" => Sequence::new(Kind::Tuple, lengths.into_iter().map(Object::integer)).into(),
            "ndim" => Object::integer(lengths.len()),
            "size" => Object::integer(lengths.iter().product::<u32>()),
            _ if tile_method(name).is_some() => refuse!("a tile's `{name}` can only be called"),
            _ => refuse!("a tile has no attribute `{name}`"),
        })
    }

    /// Gives the result if the callee is a method of a tile or a number, and else the callee.
    pub(super) fn call_tile_method(
        &mut self,
        call: &ExprCall,
    ) -> Result<ControlFlow<Object, Argument>> {
        let syntax = call.func.as_attribute_expr();
        let Some((syntax, method)) = syntax.and_then(|it| Some((it, tile_method(&it.attr)?)))
        else {
            return self.argument(&call.func).map(ControlFlow::Continue);
        };
        let span = self.span(syntax);
        if let Some(object) =
            self.located(syntax, |frame| frame.resolve(Query::Attribute(&call.func)))?
        {
            return Ok(ControlFlow::Continue(Argument { object, span }));
        }
        let owner = self.argument(&syntax.value)?;
        if owner.object.as_number().is_none() {
            let object =
                self.located(syntax, |frame| frame.attribute(owner.object, &syntax.attr.id))?;
            return Ok(ControlFlow::Continue(Argument { object, span }));
        }
        let mut arguments = self.arguments(&call.arguments)?;
        arguments.positional.insert(0, owner);
        self.tile_method(method, arguments).map(ControlFlow::Break)
    }

    /// The tile is the first argument.
    pub(super) fn tile_method(&mut self, method: Method, arguments: Arguments) -> Result<Object> {
        Ok(match method {
            Method::Summarise(summary) => self.summary(summary, arguments)?.into(),
            Method::AsType => {
                let [number, dtype] = arguments.exactly(["x", "dtype"])?;
                match dtype.apply(Object::dtype_argument)? {
                    to if dtype.object.is_plain_float() => {
                        self.convert_to_float(&number.object, to.into())?
                    }
                    to => self.convert(&number.object, to.into())?,
                }
            }
            Method::Transpose => {
                self.b.transposed_tile(arguments.exactly(["t"])?[0].apply(tile)?.0)?.into()
            }
            Method::Reshape => {
                let arguments = arguments.unnamed()?;
                let Some((own, shape)) = arguments.split_first() else {
                    refuse!("`reshape` takes a tile and a shape")
                };
                let (own, items) =
                    (own.apply(tile)?.0, shape.iter().flat_map(|it| it.object.items()));
                let given: Vec<i32> =
                    items.map(|it| self.fixed(it, "a tile's size")).collect::<Result<_>>()?;
                let size = lengths(own).iter().product::<u32>();
                let others =
                    given.iter().fold(1_u32, |all, it| all.saturating_mul(it.unsigned_abs()));
                let length = |&it: &i32| match it {
                    -1 => Ok(size / others.max(1)),
                    _ => u32::try_from(it)
                        .map_err(|_| Fault::new(format!("a tile's size cannot be {it}"))),
                };
                let shape = shape_from(&given.iter().map(length).collect::<Result<Vec<_>>>()?)?;
                self.b.reshaped_tile(own, shape)?.into()
            }
            Method::Dot => self.dot(arguments)?,
        })
    }

    fn summary(&self, summary: Summary, mut arguments: Arguments) -> Result<Value> {
        let keepdims =
            arguments.take_keyword("keepdims").or_else(|| arguments.take_keyword("keep_dims"));
        let ([source], [axis]) = arguments.take(["t"], ["axis"])?;
        let (value, _) = source.apply(tile)?;
        let (b, lengths, own) = (self.b, lengths(value), value.dtype());
        let axis =
            given(axis).map(|it| it.apply(|axis| self.axis_of(axis, lengths.len()))).transpose()?;
        let along = Along { axis: axis.flatten(), keeps_dimensions: self.is_set(keepdims)? };
        let converted = |to| if to == own { Ok(value) } else { b.convert(value, to) };
        Ok(match summary {
            Summary::Reduce(Reduction::Sum) | Summary::Mean => {
                let wide = match own.bits() {
                    _ if summary == Summary::Mean && !own.is_float() => self.floats(&[source])?[0],
                    32.. => value,
                    _ if own.is_float() => converted(DType::F32)?,
                    _ => converted(if own.is_unsigned() { DType::U32 } else { DType::I32 })?,
                };
                let mut sum = b.reduce_tile(Reduction::Sum, wide, along)?;
                if summary == Summary::Mean {
                    let count = along.axis.map_or(lengths.iter().product(), |axis| lengths[axis]);
                    sum = b.binary(BinaryOp::Div, sum, f64::from(count))?;
                }
                if own.is_float() { b.convert(sum, own)? } else { sum }
            }
            Summary::Reduce(extreme) => {
                b.convert(b.reduce_tile(extreme, converted(in_arithmetic(own))?, along)?, own)?
            }
            Summary::Locate(extreme) => {
                b.locate_extreme(extreme, converted(in_arithmetic(own))?, along)?
            }
            Summary::Truth(extreme) => {
                let truths = b.convert(converted(DType::Bool)?, DType::I32)?;
                b.convert(b.reduce_tile(extreme, truths, along)?, DType::Bool)?
            }
        })
    }

    /// The axis as counted from the start, unless a tuple names them all.
    fn axis_of(&self, axis: &Object, rank: usize) -> Result<Option<usize>> {
        let one = |axis| match self.fixed::<i64>(axis, "an axis")? {
            at if (-(rank as i64)..rank as i64).contains(&at) => {
                Ok(at.rem_euclid(rank as i64) as usize)
            }
            at => refuse!("this tile has no axis {at}"),
        };
        match axis.items().iter().map(one).collect::<Result<Vec<_>>>()?[..] {
            [axis] => Ok(Some(axis)),
            [0, 1] | [1, 0] => Ok(None),
            _ => refuse!("name one axis, or each once"),
        }
    }

    pub(super) fn make_tile(&self, maker: Maker, arguments: Arguments) -> Result<Value> {
        let plain = |number: i32| Argument {
            object: Object::integer(number),
            span: self.span(self.current),
        };
        let (shape, fill, dtype) = match maker {
            Maker::Range => return self.tile_range(arguments),
            Maker::Constant(number) => {
                let ([shape], [dtype]) = arguments.take(["shape"], ["dtype"])?;
                let float = Argument { object: Object::FLOAT, ..shape.clone() };
                (
                    self.tile_shape(&shape)?,
                    plain(number.into()),
                    Some(given(dtype).unwrap_or(float)),
                )
            }
            Maker::Full => {
                let ([shape, fill], [dtype]) =
                    arguments.take(["shape", "fill_value"], ["dtype"])?;
                (self.tile_shape(&shape)?, fill, given(dtype))
            }
            Maker::ZerosLike => {
                let ([model], [dtype]) = arguments.take(["t"], ["dtype"])?;
                let (value, shape) = model.apply(tile)?;
                let own = Argument { object: Typed::of(value).dtype_object(), ..model };
                (shape, plain(0), Some(given(dtype).unwrap_or(own)))
            }
        };
        let number = fill.apply(Object::number)?;
        let ty = match dtype {
            Some(dtype) if !dtype.object.is_plain_float() => {
                Type::Tile(dtype.apply(Object::dtype_argument)?, shape).into()
            }
            Some(_) => self.typed(&[number], Type::Tile(DType::F32, shape)),
            None => self.typed(&[number], Type::Tile(own_type(number).dtype(), shape)),
        };
        // Equal constants are one value, but each new tile is one of its own.
        Ok(ty.tag(self.b.get(self.b.variable(self.stored(&fill, ty)?)?)?))
    }

    fn tile_range(&self, mut arguments: Arguments) -> Result<Value> {
        let dtype = given(arguments.take_keyword("dtype"));
        let fixed = |bound: &Argument| {
            let help = "for a start that is not, write `start + ol.arange(count)`";
            bound.apply(|it| {
                self.fixed::<i32>(it, "a bound of `arange`").map_err(|fault| fault.help(help))
            })
        };
        let (start, stop, step) =
            match arguments.unnamed()?.iter().map(fixed).collect::<Result<Vec<_>>>()?[..] {
                [stop] => (0, stop, 1),
                [start, stop] => (start, stop, 1),
                [_, _, 0] => refuse!("the step of `arange` cannot be 0"),
                [start, stop, step] => (start, stop, step),
                _ => refuse!("`arange` takes 1 to 3 bounds"),
            };
        let count = (i64::from(stop) - i64::from(start) + i64::from(step - step.signum()))
            / i64::from(step);
        let shape = [NO_AXIS, count.clamp(0, i32::MAX.into()) as u32];
        let places = self.b.coordinates(shape, Coordinate::Column)?;
        let numbers = self.b.add(self.b.mul(places, step)?, start)?;
        let to = dtype.map_or(Ok(DType::I32), |it| it.apply(Object::dtype_argument))?;
        Ok(self.b.convert(numbers, to)?)
    }
}

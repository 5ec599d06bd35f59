//! Calls of built-ins, of `math`, and of the vocabulary apart from memory.

use oven_dialect::builder::{BinaryOp, DType, Math, Operand, Type, Value};

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::decorators::kernel_options;
use super::operators::numbers;
use super::views::is_view;
use crate::constant::{self, Constant};
use crate::fault::{Result, refuse};
use crate::names::vocabulary::{self, Atomic, Builtin, Position};
use crate::object::Object;
use crate::precision::Typed;
use crate::sequence::{Kind, MAX_ITEMS, Sequence};
use crate::typing::{common_form, common_type, own_type};

impl Frame<'_, '_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: Arguments) -> Result<Object> {
        Ok(match builtin {
            Builtin::Position(position, dimension) => {
                arguments.exactly([]).map(|[]| match position {
                    Position::Thread => self.b.thread_id(dimension).into(),
                    Position::Block => self.b.block_id(dimension).into(),
                    Position::BlockSize => self.b.block_size(dimension).into(),
                    Position::GridSize => self.b.grid_size(dimension).into(),
                })?
            }
            Builtin::Coordinates => self.thread_position(arguments)?,
            Builtin::Barrier => {
                arguments.exactly([])?;
                self.b.barrier();
                Object::NONE
            }
            Builtin::Load if arguments.hold_tile() => self.load_each(arguments)?.into(),
            Builtin::Store if arguments.hold_tile() => {
                self.store_each(arguments).map(|()| Object::NONE)?
            }
            Builtin::Atomic(Atomic::Update(update)) if arguments.hold_tile() => {
                self.update_each(update, arguments)?.into()
            }
            Builtin::Load => self.load(arguments)?.into(),
            Builtin::VLoad => self.load_vector(arguments)?.into(),
            Builtin::Store => self.store(arguments).map(|()| Object::NONE)?,
            Builtin::VStore => self.store_vector(arguments).map(|()| Object::NONE)?,
            Builtin::Smem => self.shared_array(arguments)?.into(),
            Builtin::Local => self.local_array(arguments)?.into(),

            Builtin::StaticRange => static_range(self, &arguments.unnamed()?)?,
            Builtin::Vector => {
                self.b.vector(self.promoted(&arguments.unnamed()?, |dtype| dtype)?)?.into()
            }
            Builtin::Where => self.choose_lanes(arguments)?.into(),
            Builtin::Bitcast => self.bitcast(arguments)?.into(),
            Builtin::Math(Math::Fma) => self.fma(&arguments.unnamed()?)?.into(),
            Builtin::Math(function) => {
                self.on_floats(&arguments.unnamed()?, |x| self.b.math(function, x.to_vec()))?.into()
            }
            Builtin::FastMath(function) => {
                self.b.fast_math(function, self.floats(&arguments.unnamed()?)?)?.into()
            }
            Builtin::FastDiv => {
                let operands = arguments.exactly(["a", "b"])?;
                self.on_floats(&operands, |x| self.b.fast_div(x[0], x[1]))?.into()
            }
            Builtin::Frexp => {
                let (fraction, exponent) =
                    self.b.frexp(self.floats(&arguments.exactly(["x"])?)?[0])?;
                Sequence::new(Kind::Tuple, [fraction.into(), exponent.into()]).into()
            }
            Builtin::Ldexp => self.ldexp(arguments)?.into(),
            Builtin::Atomic(atomic) => self.atomic(atomic, arguments)?,
            Builtin::Collective(collective) => self.collective(collective, arguments)?,
            Builtin::Bits(bits) => self.bits(bits, arguments)?.into(),
            Builtin::Tiled(tiled) => self.tiled(tiled, arguments)?,
            Builtin::Intrinsic => self.intrinsic(&arguments.unnamed()?)?,
            Builtin::Target => {
                match arguments.exactly([]).map(|[]| self.session.options.platform)? {
                    Some(platform) => Constant::Str(platform.into()).into(),
                    None => {
                        refuse!("`ol.target()` has no value without a target"; "name one with `--target`")
                    }
                }
            }
            Builtin::RealPower => {
                self.on_floats(&arguments.exactly(["x", "y"])?, |x| self.b.pow(x[0], x[1]))?.into()
            }
            Builtin::Complex(dtype) => self.make_complex(dtype, arguments)?,
            Builtin::Cmath(name) => self.cmath(name, &arguments.unnamed()?)?,
            Builtin::OnRecords(function) => self.on_records(function, arguments)?,
            Builtin::HostMath(name) => self.host_math(name, arguments)?,

            Builtin::Abs | Builtin::Magnitude => {
                arguments.exactly(["x"])?[0].apply(|x| match x {
                    Object::Constant(x) if builtin == Builtin::Abs => {
                        x.magnitude().map(Object::from)
                    }
                    _ => Ok(self.b.abs(self.alone(x.number()?)?)?.into()),
                })?
            }
            Builtin::Convert(dtype) => arguments.exactly(["x"])?[0].apply(|x| match x {
                Object::Constant(x) => fold_conversion(x, dtype).map(Object::from),
                _ if dtype == DType::F32 => self.convert_to_float(x, dtype.into()),
                _ => self.convert(x, dtype.into()),
            })?,
            Builtin::Round => arguments.exactly(["x"])?[0].apply(|x| match x {
                Object::Constant(x) => x.to_integer(f64::round_ties_even).map(Object::from),
                _ => self.rounded(Math::Rint, x),
            })?,
            Builtin::Min => self.choose_extreme(BinaryOp::Min, arguments)?,
            Builtin::Max => self.choose_extreme(BinaryOp::Max, arguments)?,
            Builtin::Divmod => {
                let [a, b] = arguments.exactly(["a", "b"])?;
                let pair =
                    [self.binary(BinaryOp::FloorDiv, &a, &b)?, self.binary(BinaryOp::Mod, &a, &b)?];
                Sequence::new(Kind::Tuple, pair).into()
            }
            Builtin::Pow => {
                let [base, exponent] = arguments.exactly(["base", "exp"])?;
                self.binary(BinaryOp::Pow, &base, &exponent)?
            }
            Builtin::Len => arguments.exactly(["x"])?[0].apply(|x| match x.as_memory() {
                Some(view) if is_view(x) => self.view_length(view),
                _ if x.form().is_some() => self.compound_length(x),
                _ => length(x),
            })?,

            Builtin::Range => self.range_object(arguments)?,
            Builtin::Iteration(which) => self.iteration_builtin(which, arguments)?,
            Builtin::Operation(operation) => self.operation(operation, arguments)?,
            Builtin::VectorType => {
                refuse!("`ol.vec` needs a type and a width, as in `ol.vec[ol.f32, 4]`")
            }
            Builtin::Kernel => Object::KernelMark(kernel_options(self, arguments)?),
            Builtin::Device => arguments.exactly([]).map(|[]| Object::Builtin(builtin))?,
            Builtin::Constexpr | Builtin::Autotune | Builtin::Print | Builtin::Mma => {
                refuse!("a kernel cannot call this")
            }
        })
    }

    /// Calling a type.
    pub(super) fn convert(&self, object: &Object, ty: Type) -> Result<Object> {
        if !ty.is_numeric() {
            return Ok(self.b.reinterpret(object.memory()?, ty.dtype())?.into());
        }
        // Only the low bits of an integer matter to another, and only those fit a literal.
        let wrapped =
            object.as_constant().and_then(Constant::as_integer).filter(|_| ty.dtype().is_integer());
        let number = wrapped
            .map_or(object.clone(), |value| {
                Object::integer(value & num_bigint::BigInt::from(u64::MAX))
            })
            .number()?;
        let number = match number {
            // An unspelled float has the width that this use of it needs.
            Operand::Value(_) if ty.dtype().is_integer() => self.alone(number)?.into(),
            _ => number,
        };
        self.convert_number(number, ty.into())
    }

    /// Calling `float`, or a vector type of it.
    pub(super) fn convert_to_float(&self, object: &Object, ty: Type) -> Result<Object> {
        let number = object.number()?;
        self.convert_number(number, self.typed(&[number], ty))
    }

    pub(super) fn convert_number(&self, number: Operand, to: Typed) -> Result<Object> {
        self.note_conversion(number, to)?;
        let value = self.b.convert(number, to.held().dtype())?;
        let value = to.tag(self.traced(number, value, to)?);
        Ok(if to.ty.lanes().is_some() { self.coerce(value.into(), to)? } else { value }.into())
    }

    /// The arguments in their common type, as `adjust` changes it.
    pub(super) fn promoted(
        &self,
        arguments: &[Argument],
        adjust: fn(DType) -> DType,
    ) -> Result<Vec<Value>> {
        let numbers = arguments
            .iter()
            .map(|argument| argument.apply(Object::number))
            .collect::<Result<Vec<Operand>>>()?;
        let ty = common_type(&numbers)?;
        let ty = self.typed(&numbers, ty.with_dtype(adjust(ty.dtype())));
        let coerce =
            |(argument, number): (&Argument, _)| argument.apply(|_| self.coerce(number, ty));
        arguments.iter().zip(numbers).map(coerce).collect()
    }

    pub(super) fn floats(&self, arguments: &[Argument]) -> Result<Vec<Value>> {
        self.promoted(arguments, |dtype| if dtype.is_float() { dtype } else { DType::F32 })
    }

    fn choose_lanes(&self, arguments: Arguments) -> Result<Value> {
        let [condition, a, b] = arguments.exactly(["c", "a", "b"])?;
        let all = numbers([&condition, &a, &b])?;
        let ty = common_form(&all)?.with_dtype(common_type(&all[1..])?.dtype());
        let to = self.typed(&all[1..], ty);
        let (a, b) = (a.apply(|_| self.coerce(all[1], to))?, b.apply(|_| self.coerce(all[2], to))?);
        let mut condition = self.b.convert(all[0], DType::Bool)?;
        if condition.ty().tile_shape().is_some() {
            condition = self.coerce(condition.into(), ty.with_dtype(DType::Bool))?;
        }
        Ok(self.b.select(condition, a, b)?)
    }

    fn ldexp(&self, arguments: Arguments) -> Result<Value> {
        let [x, n] = arguments.exactly(["x", "i"])?;
        let pair = numbers([&x, &n])?;
        let (form, x) = (common_form(&pair)?, self.floats(&[x])?[0]);
        let ty = Typed::of(x);
        let x = self.coerce(x.into(), Typed { ty: form.with_dtype(ty.ty.dtype()), ..ty })?;
        let exponent = self.coerce(pair[1], form.with_dtype(own_type(pair[1]).dtype()))?;
        n.apply(|_| Ok(self.b.ldexp(x, exponent)?))
    }

    fn bitcast(&self, arguments: Arguments) -> Result<Value> {
        let [value, to] = arguments.exactly(["x", "T"])?;
        let value = value.apply(|value| self.spelled(value.number()?))?;
        let ty = match to.object.as_type() {
            Some(ty @ Type::Vector(..)) => ty,
            _ => match to.apply(Object::dtype_argument)? {
                dtype if dtype.bits() == value.dtype().bits() => value.ty().with_dtype(dtype),
                dtype => dtype.into(),
            },
        };
        Ok(self.b.bitcast(value, ty)?)
    }

    fn intrinsic(&self, arguments: &[Argument]) -> Result<Object> {
        let [name, result, operands @ ..] = arguments else {
            refuse!("`intrinsic` takes a name, the result's type or `None`, and the operands");
        };
        let name = name.apply(|name| name.text("the name of an LLVM intrinsic"))?;
        let result = result.apply(|result| match result {
            _ if let Some(ty) = result.as_type() => Ok(Some(ty)),
            _ if *result == Object::NONE => Ok(None),
            _ => Ok(Some(result.dtype_argument()?.into())),
        })?;
        let operand = |object: &Object| match object.as_memory() {
            Some(_) => Ok(self.b.address(object.memory()?)?),
            None => self.spelled(object.number()?),
        };
        let operands = operands.iter().map(|it| it.apply(operand)).collect::<Result<Vec<_>>>()?;
        Ok(self.b.call_intrinsic(&name, &operands, result)?.map_or(Object::NONE, Object::from))
    }

    /// `round`, `math.floor` and their kin, which give integers.
    fn rounded(&self, rounding: Math, object: &Object) -> Result<Object> {
        let number = object.number()?;
        if !own_type(number).dtype().is_float() {
            return Ok(object.clone());
        }
        Ok(self.b.convert(self.b.math(rounding, [self.alone(number)?])?, DType::I32)?.into())
    }

    fn host_math(&mut self, name: &str, arguments: Arguments) -> Result<Object> {
        let positional = arguments.unnamed()?;
        let constants: Option<Vec<_>> =
            positional.iter().map(|argument| argument.object.as_constant()).collect();
        if let Some(folded) =
            constants.and_then(|constants| constant::math_function(name, &constants))
        {
            return folded.map(Object::from);
        }
        let builtin = match (vocabulary::language(name), &positional[..]) {
            (
                Some(Object::Builtin(Builtin::Math(
                    rounding @ (Math::Floor | Math::Ceil | Math::Trunc),
                ))),
                [x],
            ) => {
                return x.apply(|x| self.rounded(rounding, x));
            }
            (_, [_, _]) if name == "log" => refuse!(
                "`math.log` takes a base only with constants";
                "use `math.log2(x)`, or `math.log(x) / math.log(base)`"
            ),
            (_, [x])
                if name == "frexp"
                    && let Some(x) = x.object.as_constant() =>
            {
                let parts = constant::fraction_and_exponent(x.to_float()?).map(Object::from);
                return Ok(Sequence::new(Kind::Tuple, parts).into());
            }
            (_, [_] | [_, _, _, ..]) if name == "hypot" => {
                let values = self.floats(&positional)?;
                let longer = |length, &x| self.b.math(Math::Hypot, [length, x]);
                return Ok(values[1..].iter().try_fold(self.b.abs(values[0])?, longer)?.into());
            }
            (_, [_]) if matches!(name, "degrees" | "radians") => {
                let factor =
                    if name == "degrees" { 1_f64.to_degrees() } else { 1_f64.to_radians() };
                return Ok(self.b.mul(self.floats(&positional)?[0], factor)?.into());
            }
            (Some(Object::Builtin(builtin)), _) => builtin,
            (_, [_]) => return Ok(self.b.abs(self.floats(&positional)?[0])?.into()),
            _ => refuse!("`math.{name}` takes one argument"),
        };
        self.builtin(builtin, Arguments { positional, keywords: Vec::new() })
    }

    pub(super) fn extreme(&self, op: BinaryOp, mut arguments: Vec<Argument>) -> Result<Object> {
        if let [sequence] = &arguments[..] {
            let (items, span) = (sequence.apply(|sequence| self.iterate(sequence))?, sequence.span);
            arguments = items.into_iter().map(|object| Argument { object, span }).collect();
        }
        if !arguments.iter().all(|argument| argument.object.is_compile_time()) {
            // Even two literals among them are compared as values, so that a NaN propagates.
            let mut values = self.promoted(&arguments, |dtype| dtype)?.into_iter();
            let first = values.next().expect("one argument is a value");
            return Ok(values.try_fold(first, |a, b| self.b.binary(op, a, b))?.into());
        }
        let mut arguments = arguments.into_iter();
        let Some(first) = arguments.next() else { refuse!("there is nothing to choose from") };
        let pick = |a: Argument, b| self.binary(op, &a, &b).map(|object| Argument { object, ..a });
        Ok(arguments.try_fold(first, pick)?.object)
    }
}

/// `int`, `float` and `bool` keep a literal a literal.
fn fold_conversion(constant: &Constant, dtype: DType) -> Result<Constant> {
    match (dtype, constant) {
        (DType::Bool, _) => Ok(Constant::Bool(constant.is_true())),
        (DType::F32, Constant::Str(text)) if let Ok(value) = text.trim().parse() => {
            Ok(Constant::float(value))
        }
        (DType::F32, _) => constant.to_float().map(Constant::float),
        _ => constant.to_integer(f64::trunc),
    }
}

fn length(object: &Object) -> Result<Object> {
    match (object, object.as_memory().map(Value::ty)) {
        (Object::Tuple(items), _) => Ok(Object::integer(items.len())),
        (Object::Value(value), _) if let Some(lanes) = value.ty().lanes() => {
            Ok(Object::integer(lanes))
        }
        _ if let Some(lengths) = object.as_tile().and_then(|it| it.ty().tile_lengths()) => {
            Ok(Object::integer(lengths[0]))
        }
        (_, Some(Type::Array(_, shape, _))) => Ok(Object::integer(shape[0])),
        (_, Some(_)) => refuse!("a pointer has no length"; "pass the length as a parameter"),
        _ => Err(object.is_not("a tuple, a vector or an array")),
    }
}

fn static_range(frame: &Frame<'_, '_>, bounds: &[Argument]) -> Result<Object> {
    let fixed = |bound: &Argument| {
        bound.apply(|bound| frame.fixed::<i64>(bound, "a bound of `static_range`").map(i128::from))
    };
    let (start, end, step) = match bounds.iter().map(fixed).collect::<Result<Vec<_>>>()?[..] {
        [end] => (0, end, 1),
        [start, end] => (start, end, 1),
        [start, end, step] => (start, end, step),
        _ => refuse!("`static_range` takes 1 to 3 arguments"),
    };
    let count = if step == 0 { 0 } else { (end - start + step - step.signum()) / step };
    if count > MAX_ITEMS as i128 {
        refuse!("unrolling {count} iterations is over the limit of {MAX_ITEMS}"; "use `range`");
    }
    frame.charge_items(count.max(0) as usize);
    let items = (0..count).map(|iteration| Object::integer(start + iteration * step));
    Ok(Sequence::new(Kind::Other, items).into())
}

//! Complex numbers and `cmath`. A complex number is two constants, or two floats of one type.

use oven_dialect::builder::{BinaryOp, DType, Math, Number, Operand, Type};

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::operators::Truth;
use crate::complex::{Complex, Real};
use crate::compound::Form;
use crate::constant::Constant;
use crate::fault::{Result, refuse};
use crate::names::vocabulary::Builtin;
use crate::object::Object;
use crate::precision::Typed;
use crate::sequence::{Kind, Sequence};
use crate::typing::{common_type, literal};

impl Object {
    pub(crate) fn complex(parts: [Self; 2]) -> Self {
        Sequence::new(Kind::Compound(Form::Complex), parts).into()
    }

    pub(crate) fn complex_constant(re: f64, im: f64) -> Self {
        Self::complex([re, im].map(|part| Constant::float(part).into()))
    }

    pub(crate) fn is_complex(&self) -> bool {
        self.form() == Some(Form::Complex)
    }

    /// The real and the imaginary part of a complex number, or of anything else taken for a real.
    pub(crate) fn complex_parts(&self) -> [Self; 2] {
        match self.parts().filter(|_| self.is_complex()) {
            Some(parts) => [parts[0].clone(), parts[1].clone()],
            None => [self.clone(), Constant::float(0.0).into()],
        }
    }
}

/// The operands of one operation, in their common type.
struct Operands<'b> {
    numbers: Vec<Complex<'b>>,
    /// `None` if all are constants.
    ty: Option<Typed>,
    is_finite: bool,
}

impl<'s> Frame<'s, '_> {
    fn complex_operands(&self, objects: &[&Object]) -> Result<Operands<'s>> {
        let parts = objects.iter().flat_map(|object| object.complex_parts());
        let parts = parts.map(|part| match part {
            Object::Constant(constant) => Ok(constant.to_float()?.into()),
            _ => part.number(),
        });
        let parts: Vec<Operand> = parts.collect::<Result<_>>()?;
        let Type::Scalar(dtype) = common_type(&parts)? else {
            refuse!("the parts of a complex number must be scalars")
        };
        let ty = self.typed(&parts, if dtype == DType::F64 { dtype } else { DType::F32 }.into());
        let mut reals = Vec::new();
        let is_constant = parts.iter().all(|&part| literal(part).is_some());
        for part in parts {
            // A literal must fit the type, but stays one so that a constant exponent is seen.
            let held = if is_constant { part } else { self.coerce(part, ty)?.into() };
            let is_exact =
                matches!(literal(part), Some(Number::Float(x)) if f64::from(x as f32) == x);
            reals.push(Real::new(self.b, ty.held().dtype(), if is_exact { part } else { held }));
        }
        Ok(Operands {
            is_finite: reals.iter().all(|part| part.known().is_some_and(f64::is_finite)),
            numbers: reals.chunks(2).map(|pair| Complex { re: pair[0], im: pair[1] }).collect(),
            ty: (!is_constant).then_some(ty),
        })
    }

    fn real_result(&self, operands: &Operands<'_>, x: Real<'_>) -> Result<Object> {
        let Some(operand) = x.operand else { refuse!("this complex operation cannot be compiled") };
        Ok(match (operand, operands.ty) {
            (Operand::Literal(Number::Bool(truth)), _) => Object::bool(truth),
            (Operand::Value(truth), _) if truth.dtype() == DType::Bool => truth.into(),
            (Operand::Value(value), Some(ty)) => ty.tag(value).into(),
            (_, Some(ty)) => self.coerce(operand, ty)?.into(),
            (_, None) => match x.known().filter(|x| x.is_finite() || !operands.is_finite) {
                Some(x) => Constant::float(x).into(),
                None => refuse!("this constant expression has no finite value"),
            },
        })
    }

    fn complex_result(&self, operands: &Operands<'_>, z: Complex<'_>) -> Result<Object> {
        Ok(Object::complex([self.real_result(operands, z.re)?, self.real_result(operands, z.im)?]))
    }

    pub(super) fn on_complex(
        &self,
        objects: &[&Object],
        formula: impl FnOnce(&[Complex<'s>]) -> Complex<'s>,
    ) -> Result<Object> {
        let operands = self.complex_operands(objects)?;
        self.complex_result(&operands, formula(&operands.numbers))
    }

    pub(super) fn of_complex(
        &self,
        objects: &[&Object],
        formula: impl FnOnce(&[Complex<'s>]) -> Real<'s>,
    ) -> Result<Object> {
        let operands = self.complex_operands(objects)?;
        self.real_result(&operands, formula(&operands.numbers))
    }

    pub(super) fn complex_binary(&self, op: BinaryOp, pair: [&Object; 2]) -> Result<Object> {
        let formula = match op {
            BinaryOp::Add => std::ops::Add::add,
            BinaryOp::Sub => std::ops::Sub::sub,
            BinaryOp::Mul => std::ops::Mul::mul,
            BinaryOp::Div => std::ops::Div::div,
            BinaryOp::Pow => Complex::pow,
            _ => refuse!("complex numbers have only `+`, `-`, `*`, `/` and `**`"),
        };
        self.on_complex(&pair, |z| formula(z[0], z[1]))
    }

    pub(super) fn complex_equality(&self, pair: [&Object; 2]) -> Result<Truth> {
        self.truth(&self.of_complex(&pair, |z| z[0].equals(z[1]))?)
    }

    /// Calling `complex`, or the type whose parts have `dtype`.
    pub(super) fn make_complex(
        &self,
        dtype: Option<DType>,
        arguments: Arguments,
    ) -> Result<Object> {
        let zero = || Object::from(Constant::float(0.0));
        let parts = match arguments.optional(["real", "imag"])? {
            [Some(number), None] => number.object.complex_parts(),
            parts => parts.map(|part| part.map_or_else(zero, |part| part.object)),
        };
        let [re, im] = parts.map(|part| match dtype {
            Some(dtype) => self.convert(&part, dtype.into()),
            None => Ok(part),
        });
        self.on_complex(&[&Object::complex([re?, im?])], |z| z[0])
    }

    /// The number as a name holds it whose annotation is `complex`, or has parts of `dtype`.
    pub(super) fn annotated_complex(
        &mut self,
        number: &Object,
        dtype: Option<DType>,
    ) -> Result<Object> {
        let (number, kind) = match dtype {
            Some(dtype) => (number.clone(), Object::Type(dtype.into())),
            None => (self.on_complex(&[number], |z| z[0])?, Object::FLOAT),
        };
        let [re, im] = number.complex_parts();
        if [&re, &im]
            .iter()
            .any(|part| matches!(part, Object::Value(x) if x.ty() != x.dtype().into()))
        {
            return Err(number.is_not("a complex number"));
        }
        Ok(Object::complex([self.annotated(re, &kind)?, self.annotated(im, &kind)?]))
    }

    /// `real`, `imag` and `conjugate`, which every number has, and a complex number's `dtype`.
    pub(super) fn number_attribute(&self, number: &Object, name: &str) -> Result<Option<Object>> {
        let [re, im] = number.complex_parts();
        let Some(real) = re.as_number() else { return Ok(None) };
        Ok(Some(match (name, real) {
            ("real", _) => re,
            ("imag", Operand::Value(x)) if !number.is_complex() => {
                self.coerce(0.into(), Typed::of(x))?.into()
            }
            ("imag", Operand::Literal(Number::Integer(_) | Number::Bool(_))) => Object::integer(0),
            ("imag", _) => im,
            ("conjugate" | "conj", _) => {
                Object::method(Object::Builtin(Builtin::Cmath("conjugate")), number)
            }
            ("dtype", _) if number.is_complex() => Object::Builtin(Builtin::Complex(match real {
                Operand::Value(x) if let Object::Type(ty) = Typed::of(x).dtype_object() => {
                    Some(ty.dtype())
                }
                _ => None,
            })),
            _ => return Ok(None),
        }))
    }

    pub(super) fn cmath(&self, name: &str, arguments: &[Argument]) -> Result<Object> {
        let z: Vec<_> = arguments.iter().map(|argument| &argument.object).collect();
        let test = |test, join: fn(Real<'s>, Real<'s>) -> Real<'s>| {
            self.of_complex(&z, |z| join(z[0].re.is(test), z[0].im.is(test)))
        };
        let function: fn(Complex<'s>) -> Complex<'s> = match (name, &z[..]) {
            ("conjugate", [real]) if !real.is_complex() => return Ok((*real).clone()),
            ("conjugate", [_]) => Complex::conjugate,
            ("exp", [_]) => Complex::exp,
            ("log", [_]) => Complex::log,
            ("log10", [_]) => Complex::log10,
            ("sqrt", [_]) => Complex::sqrt,
            ("sinh", [_]) => Complex::sinh,
            ("cosh", [_]) => Complex::cosh,
            ("tanh", [_]) => Complex::tanh,
            ("sin", [_]) => |z| z.times_i().sinh().over_i(),
            ("cos", [_]) => |z| z.times_i().cosh(),
            ("tan", [_]) => |z| z.times_i().tanh().over_i(),
            ("log", [_, _]) => return self.on_complex(&z, |z| z[0].log() / z[1].log()),
            ("rect", [_, _]) => {
                arguments.iter().try_for_each(|real| real.apply(Object::number).map(drop))?;
                return self.on_complex(&z, |z| Complex::rect(z[0].re, z[1].re));
            }
            ("phase", [_]) => return self.of_complex(&z, |z| z[0].phase()),
            ("polar", [_]) => {
                let pair = [self.of_complex(&z, |z| z[0].abs())?, self.cmath("phase", arguments)?];
                return Ok(Sequence::new(Kind::Tuple, pair).into());
            }
            ("isnan", [_]) => return test(Math::IsNan, Real::or),
            ("isinf", [_]) => return test(Math::IsInf, Real::or),
            ("isfinite", [_]) => return test(Math::IsFinite, Real::and),
            _ => refuse!("`{name}` cannot take {} arguments", z.len()),
        };
        self.on_complex(&z, |z| function(z[0]))
    }
}

//! Finds whether a number that nobody gave a width meets one of 64 bits.
//!
//! A kernel is first compiled with every `f32` taken as spelled. Only if that widens an `f32` is it
//! compiled again, with [`Origin`]s, and only if one that nobody spelled is widened then does the
//! second version count. Likewise only if `int` cuts a 64-bit number is it compiled with such
//! integers left whole, which counts only if one is widened again.

use oven_dialect::builder::{DType, Function, Operand, Type, Value};

use super::{Frame, Session};
use crate::fault::{Fault, Result, Span};
use crate::object::Object;
use crate::precision::{Origin, Typed};
use crate::typing::own_type;

/// What the conversions of a function and its helpers have shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Meetings {
    /// An `f32` that may be unspelled has met an `f64`.
    widens: bool,
    /// The first place where a parameter of this number has cut an unspelled float to 32 bits.
    narrows: Option<(Span, u32)>,
    /// The annotation `float` has been given an `f64`.
    annotates_f64: bool,
    /// `int` or its kin has been given a 64-bit number.
    cuts_integer: bool,
    /// What came of that has met a 64-bit type, or it was an annotation.
    widens_integer: bool,
}

impl Session<'_> {
    /// Compiles a kernel or an exported function, with its unspelled numbers in 32 or in 64 bits.
    pub(super) fn in_needed_width(
        &mut self,
        compile: impl Fn(&mut Self) -> Result<(Function, Meetings)>,
    ) -> Result<Function> {
        let (narrow, meetings) = self.with_needed_floats(&compile)?;
        if !meetings.cuts_integer {
            return Ok(narrow);
        }
        self.has_wide_integers = true;
        let wide = self.again(|session| session.with_needed_floats(&compile));
        self.has_wide_integers = false;
        wide.map(|(wide, meetings)| if meetings.widens_integer { wide } else { narrow })
    }

    /// Only the longer of a kernel's compilations is charged.
    fn again<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let steps = self.budget.refund();
        let outcome = compile(self);
        let later_steps = self.budget.refund();
        self.budget.charge(steps.max(later_steps));
        outcome
    }

    fn with_needed_floats(
        &mut self,
        compile: &impl Fn(&mut Self) -> Result<(Function, Meetings)>,
    ) -> Result<(Function, Meetings)> {
        let mark = self.reports.len();
        let narrow = compile(self);
        // An error, such as a literal too large for an `f32`, may come of the width.
        if matches!(&narrow, Ok((_, Meetings { widens: false, annotates_f64: false, .. })))
            || self.budget.overrun.is_some()
        {
            return narrow;
        }
        let errors = self.reports.split_off(mark);
        self.float = Origin::Python;
        let wide = self.again(compile);
        self.float = Origin::Spelled;
        match wide {
            Ok((_, Meetings { widens: true, narrows: Some((span, number)), .. })) => {
                let other = "a float that this kernel computes in f64";
                Err(self.parameter_meets(number, other).at(span))
            }
            Ok((_, meetings)) if meetings.widens || meetings.annotates_f64 => wide,
            Err(fault) if narrow.is_ok() => Err(fault),
            _ => {
                self.reports.splice(mark.., errors);
                narrow
            }
        }
    }

    fn parameter_meets(&self, number: u32, other: &str) -> Fault {
        let span = self.float_parameters[number as usize];
        let name = self.files.get(span.file).text_at(span.range);
        Fault::new(format!(
            "the `float` parameter `{name}` has only 32 bits, but meets {other} here"
        ))
        .note(span, format!("`{name}` is declared here"))
        .help(format!("annotate `{name}` as `ol.f64`, or as `ol.f32` if 24 bits of it are enough"))
    }
}

impl Frame<'_, '_> {
    /// The type in which these operands are combined, with the origin that they give it.
    pub(super) fn typed(&self, operands: &[Operand], ty: Type) -> Typed {
        self.session.float.among(operands, ty)
    }

    /// The type that `int` or its kin gives the number, which an `i32` is to show.
    pub(super) fn plain_integer(&self, number: Operand, ty: Type) -> Typed {
        let Operand::Value(value) = number else { return ty.into() };
        let is_cut = value.dtype().bits() == 64;
        self.note_meetings(Meetings { cuts_integer: is_cut, ..Meetings::default() });
        let origin = match Typed::of(value).origin {
            _ if !(is_cut && self.session.has_wide_integers) => Origin::Spelled,
            Origin::Rounded => Origin::Rounded,
            _ if value.dtype().is_float() => Origin::Rounded,
            _ => Origin::Integer,
        };
        Typed { ty, origin }
    }

    /// The type that the annotation `kind` gives the number. `int` and `float` never narrow it.
    pub(super) fn annotated_type(&self, number: Operand, ty: Type, kind: &Object) -> Typed {
        let (given, mut meetings) = (own_type(number).dtype(), Meetings::default());
        let ty = if *kind == Object::INT {
            meetings.widens_integer = matches!(number, Operand::Value(_)) && given.bits() == 64;
            self.plain_integer(number, ty)
        } else if kind.is_plain_float() {
            meetings.annotates_f64 = given == DType::F64;
            self.typed(&[number], ty)
        } else {
            ty.into()
        };
        self.note_meetings(meetings);
        ty
    }

    /// The number in the very type that it shows, for where its bits matter.
    pub(super) fn spelled(&self, number: Operand) -> Result<Value> {
        self.coerce(number, own_type(number))
    }

    pub(super) fn float_parameter(&mut self, ty: Type, name: Span) -> Typed {
        if self.session.float == Origin::Spelled {
            return ty.into();
        }
        let number = self.session.float_parameters.len() as u32;
        self.session.float_parameters.push(name);
        Typed { ty, origin: Origin::Parameter(number) }
    }

    /// The value, or each lane, in the type that holds `to`.
    pub(super) fn converted(&self, mut value: Value, to: Typed) -> Result<Value> {
        let dtype = to.held().dtype();
        if Typed::of(value).origin == Origin::Rounded && dtype == DType::I32 {
            value = self.b.min(self.b.max(value, i32::MIN)?, i32::MAX)?;
        }
        Ok(self.b.convert(value, dtype)?)
    }

    /// Every conversion of a number passes here.
    pub(super) fn meet(&self, number: Operand, to: Typed) -> Result<()> {
        let Operand::Value(value) = number else { return Ok(()) };
        let (Typed { ty, origin }, mut meetings) = (Typed::of(value), Meetings::default());
        match (origin, to.ty.dtype(), to.origin) {
            _ if origin.is_integer() => {
                meetings.widens_integer = !to.origin.is_integer() && to.held().dtype().bits() == 64;
            }
            _ if ty.dtype() != DType::F32 => {}
            (Origin::Parameter(number), DType::F64, _) => {
                return Err(self.session.parameter_meets(number, "an f64"));
            }
            (_, DType::F64, _) => meetings.widens = origin == self.session.float,
            (Origin::Python, _, Origin::Parameter(number)) => {
                meetings.narrows = Some((self.span(self.current), number));
            }
            _ => {}
        }
        self.note_meetings(meetings);
        Ok(())
    }

    pub(super) fn note_meetings(&self, new: Meetings) {
        self.meetings.update(|old| Meetings {
            widens: old.widens | new.widens,
            narrows: old.narrows.or(new.narrows),
            annotates_f64: old.annotates_f64 | new.annotates_f64,
            cuts_integer: old.cuts_integer | new.cuts_integer,
            widens_integer: old.widens_integer | new.widens_integer,
        });
    }
}

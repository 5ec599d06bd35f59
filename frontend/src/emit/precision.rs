//! Finds whether a float that nobody gave a width meets an `f64`.
//!
//! A kernel is first compiled with every `f32` taken as spelled. Only if that widens an `f32` is it
//! compiled again, with [`Origin`]s, and only if one that nobody spelled is widened then does the
//! second version count.

use oven_dialect::builder::{DType, Function, Operand, Type, Value};

use super::{Frame, Session};
use crate::fault::{Fault, Result, Span};
use crate::precision::{Origin, Typed};
use crate::typing::own_type;

/// What the conversions of a function and its helpers have shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Meetings {
    /// An `f32` that may be unspelled has met an `f64`.
    widens: bool,
    /// The first place where a parameter of this number has cut an unspelled float to 32 bits.
    narrows: Option<(Span, u32)>,
}

impl Session<'_> {
    /// Compiles a kernel or an exported function, with its unspelled floats in 32 or in 64 bits.
    pub(super) fn in_needed_width(
        &mut self,
        compile: impl Fn(&mut Self) -> Result<(Function, Meetings)>,
    ) -> Result<Function> {
        let mark = self.reports.len();
        let narrow = compile(self);
        // An error, such as a literal too large for an `f32`, may come of the width.
        if matches!(&narrow, Ok((_, meetings)) if !meetings.widens) || self.budget.overrun.is_some()
        {
            return Ok(narrow?.0);
        }
        let (errors, steps) = (self.reports.split_off(mark), self.budget.refund());
        self.float = Origin::Python;
        let wide = compile(self);
        self.float = Origin::Spelled;
        let wide_steps = self.budget.refund();
        self.budget.charge(steps.max(wide_steps));
        match wide {
            Ok((function, Meetings { widens: true, narrows: None })) => Ok(function),
            Ok((_, Meetings { widens: true, narrows: Some((span, number)) })) => {
                let other = "a float that this kernel computes in f64";
                Err(self.parameter_meets(number, other).at(span))
            }
            Err(fault) if narrow.is_ok() => Err(fault),
            _ => {
                self.reports.splice(mark.., errors);
                Ok(narrow?.0)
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

    /// Every conversion of a number passes here.
    pub(super) fn meet(&self, number: Operand, to: Typed) -> Result<()> {
        let Operand::Value(value) = number else { return Ok(()) };
        let Some(origin) = Typed::of(value).f32_origin() else { return Ok(()) };
        let mut meetings = Meetings::default();
        match (origin, to.ty.dtype(), to.origin) {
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
        let Meetings { widens, narrows } = self.meetings.get();
        self.meetings
            .set(Meetings { widens: widens | new.widens, narrows: narrows.or(new.narrows) });
    }
}

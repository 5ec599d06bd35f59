//! Finds whether a number that nobody gave a width meets one of 64 bits.
//!
//! A kernel is first compiled with every `f32` taken as spelled. Only if it has one, and converts
//! something to an `f64`, is it traced. Only if that finds floats which need 64 bits is it compiled a
//! third time, with those. Likewise only if `int` cuts a 64-bit number is it compiled with such
//! integers left whole, which counts only if one is widened again.

use oven_dialect::builder::{DType, Function, Operand, Type, Value};

use super::{Frame, Session};
use crate::fault::{Fault, Result, Span, refuse};
use crate::object::Object;
use crate::precision::{Origin, Typed};
use crate::typing::own_type;
use crate::widths::{self, Failure, MAX_SIZE, Trace};

/// How the unspelled floats of a function are compiled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Widths {
    AsSpelled,
    /// All have 64 bits, and leave a [`Trace`].
    Traced,
    /// The sites of the plan with this number have 64 bits.
    Planned(Option<usize>),
}

impl Widths {
    /// The origin of an unspelled float that may be needed in 64 bits.
    pub(super) fn widest(self) -> Origin {
        if self == Self::AsSpelled { Origin::Spelled } else { Origin::Python }
    }
}

/// One compilation of a kernel or an exported function.
pub(super) struct Version {
    pub(super) function: Function,
    pub(super) meetings: Meetings,
    pub(super) trace: Trace,
}

/// What the conversions of a function and its helpers have shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Meetings {
    has_f32: bool,
    /// Another type has been converted to `f64`, or the annotation `float` has been given one.
    meets_f64: bool,
    /// `int` or its kin has been given a 64-bit number.
    cuts_integer: bool,
    /// What came of that has met a 64-bit type, or it was an annotation.
    widens_integer: bool,
}

impl Session<'_> {
    /// Compiles a kernel or an exported function, with its unspelled numbers in 32 or in 64 bits.
    pub(super) fn in_needed_width(
        &mut self,
        compile: impl Fn(&mut Self) -> Result<Version>,
    ) -> Result<Function> {
        let version = self.with_needed_floats(&compile).and_then(|narrow| {
            if !narrow.meetings.cuts_integer {
                return Ok(narrow);
            }
            self.has_wide_integers = true;
            let wide = self.again(compile)?;
            Ok(if wide.meetings.widens_integer { wide } else { narrow })
        });
        (self.widths, self.has_wide_integers) = (Widths::AsSpelled, false);
        Ok(version?.function)
    }

    /// Only the longer of a kernel's compilations is charged.
    fn again<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let steps = self.budget.refund();
        let outcome = compile(self);
        let later_steps = self.budget.refund();
        self.budget.charge(steps.max(later_steps));
        outcome
    }

    /// Leaves `widths` as the version needs it.
    fn with_needed_floats(
        &mut self,
        compile: &impl Fn(&mut Self) -> Result<Version>,
    ) -> Result<Version> {
        let mark = self.reports.len();
        let narrow = compile(self);
        // An error, such as a literal too large for an `f32`, may come of the width.
        if narrow.as_ref().is_ok_and(|it| !(it.meetings.has_f32 && it.meetings.meets_f64))
            || self.budget.overrun.is_some()
        {
            return narrow;
        }
        let errors = self.reports.split_off(mark);
        self.widths = Widths::Traced;
        match self.again(compile).and_then(|traced| self.plan(&traced.trace)) {
            Ok(plan @ Some(_)) => {
                self.widths = Widths::Planned(plan);
                self.again(compile)
            }
            Err(fault) if narrow.is_ok() => Err(fault),
            _ => {
                self.widths = Widths::AsSpelled;
                self.reports.splice(mark.., errors);
                narrow
            }
        }
    }

    fn plan(&mut self, kernel: &Trace) -> Result<Option<usize>> {
        match widths::plan(kernel, &mut self.plans) {
            Ok(plan) => Ok(plan),
            Err(Failure::TooLarge) => {
                refuse!(
                    "finding the floats that meet an f64 takes over the limit of {MAX_SIZE} steps"
                )
            }
            Err(Failure::Parameter { number, place, callers, meeting }) => {
                let fault = self.parameter_meets(number, "a float that is computed in f64");
                let fault =
                    fault.at(place).note(meeting, "that float comes of one that meets an f64 here");
                if let Some(mut report) = self.describe(fault) {
                    report.positions.extend(callers.iter().map(|&call| self.files.position(call)));
                    self.reports.push(report);
                }
                Err(Fault::REPORTED)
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
        self.float(None).among(operands, ty)
    }

    /// The origin of an unspelled float that the current node computes, or gives a variable of its join.
    pub(super) fn float(&self, variable: Option<usize>) -> Origin {
        let is_wide = |plan: usize| {
            self.session.plans[plan].sites.contains(&self.site(self.current, variable))
        };
        match self.session.widths {
            // A constant of the top level is shared by all its uses.
            Widths::Planned(plan)
                if self.session.top_level.moment.is_none() && !plan.is_some_and(is_wide) =>
            {
                Origin::Narrow
            }
            widths => widths.widest(),
        }
    }

    /// For the function that the current node calls.
    pub(super) fn callee_widths(&self) -> Widths {
        let Widths::Planned(Some(plan)) = self.session.widths else { return self.session.widths };
        Widths::Planned(self.session.plans[plan].calls.get(&self.site(self.current, None)).copied())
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
            meetings.meets_f64 = given == DType::F64;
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
        if self.session.widths == Widths::AsSpelled {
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
        let dtype = to.ty.dtype();
        let mut meetings = Meetings { has_f32: dtype == DType::F32, ..Meetings::default() };
        if let Operand::Value(value) = number {
            let Typed { ty, origin } = Typed::of(value);
            if let (Origin::Parameter(number), DType::F64) = (origin, dtype) {
                return Err(self.session.parameter_meets(number, "an f64"));
            }
            meetings.has_f32 |= ty.dtype() == DType::F32;
            meetings.meets_f64 = dtype == DType::F64 && ty.dtype() != DType::F64;
            meetings.widens_integer =
                origin.is_integer() && !to.origin.is_integer() && to.held().dtype().bits() == 64;
        }
        self.note_meetings(meetings);
        Ok(())
    }

    pub(super) fn note_meetings(&self, new: Meetings) {
        self.meetings.update(|old| Meetings {
            has_f32: old.has_f32 | new.has_f32,
            meets_f64: old.meets_f64 | new.meets_f64,
            cuts_integer: old.cuts_integer | new.cuts_integer,
            widens_integer: old.widens_integer | new.widens_integer,
        });
    }
}

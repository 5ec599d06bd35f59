//! Compiles a kernel again if a float that nobody gave a width may meet an `f64`.
//!
//! A kernel is first compiled with every `f32` taken as spelled. Only if it has one, and converts
//! something to an `f64`, is it traced. Only if that finds floats which need 64 bits is it compiled a
//! third time, with those.

use oven_dialect::builder::{DType, Function, Operand, Type, Value};

use super::{Frame, Session};
use crate::fault::{Fault, Result, Span, refuse};
use crate::precision::{Origin, Typed};
use crate::typing::own_type;
use crate::widths::{self, Failure, MAX_SIZE, Trace};

/// How the unspelled floats of a function are compiled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Widths {
    AsSpelled,
    /// All have 64 bits, and leave a [`Trace`].
    Traced,
    /// The points of the plan with this number have 64 bits.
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
    pub(super) conversions: Conversions,
    pub(super) trace: Trace,
}

/// What the conversions of a function and its helpers have shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Conversions {
    has_f32: bool,
    /// Another type has been converted to `f64`, or the annotation `float` has been given one.
    meets_f64: bool,
}

impl Session<'_> {
    /// Compiles a kernel or an exported function, with its unspelled floats in 32 or in 64 bits.
    pub(super) fn in_needed_width(
        &mut self,
        compile: impl Fn(&mut Self) -> Result<Version>,
    ) -> Result<Function> {
        let mark = self.reports.len();
        let narrow = compile(self);
        // An error, such as a literal too large for an `f32`, may come of the width.
        if narrow.as_ref().is_ok_and(|it| !(it.conversions.has_f32 && it.conversions.meets_f64))
            || self.budget.overrun.is_some()
        {
            return Ok(narrow?.function);
        }
        let errors = self.reports.split_off(mark);
        let traced = self.again(Widths::Traced, &compile);
        let version = match traced.and_then(|traced| self.plan(&traced.trace)) {
            Ok(plan @ Some(_)) => self.again(Widths::Planned(plan), &compile),
            Err(fault) if narrow.is_ok() => Err(fault),
            _ => {
                self.reports.splice(mark.., errors);
                narrow
            }
        };
        Ok(version?.function)
    }

    /// Only the longest of a kernel's compilations is charged.
    fn again<T>(&mut self, widths: Widths, compile: impl FnOnce(&mut Self) -> T) -> T {
        let steps = self.budget.refund();
        self.widths = widths;
        let outcome = compile(self);
        self.widths = Widths::AsSpelled;
        let later_steps = self.budget.refund();
        self.budget.charge(steps.max(later_steps));
        outcome
    }

    fn plan(&mut self, kernel: &Trace) -> Result<Option<usize>> {
        match widths::plan(kernel, &mut self.plans) {
            Ok(plan) => Ok(plan),
            Err(Failure::TooLarge) => {
                refuse!(
                    "finding the floats that meet an f64 takes over the limit of {MAX_SIZE} steps"
                )
            }
            Err(Failure::Parameter { number, place, callers, promotion }) => {
                let fault = self.parameter_meets(number, "a float that is computed in f64");
                let fault = fault
                    .at(place)
                    .note(promotion, "that float comes of one that meets an f64 here");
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
            self.session.plans[plan].points.contains(&self.point(self.current, variable))
        };
        match self.session.widths {
            // A constant of the top level is shared by all its uses.
            Widths::Planned(plan)
                if self.session.top_level.statement.is_none() && !plan.is_some_and(is_wide) =>
            {
                Origin::Narrow
            }
            widths => widths.widest(),
        }
    }

    /// For the function that the current node calls.
    pub(super) fn callee_widths(&self) -> Widths {
        let Widths::Planned(Some(plan)) = self.session.widths else { return self.session.widths };
        Widths::Planned(
            self.session.plans[plan].calls.get(&self.point(self.current, None)).copied(),
        )
    }

    /// The type that the annotation `float` gives the number, which it never narrows.
    pub(super) fn annotated_float(&self, number: Operand, ty: Type) -> Typed {
        let meets_f64 = own_type(number).dtype() == DType::F64;
        self.note_conversions(Conversions { has_f32: false, meets_f64 });
        self.typed(&[number], ty)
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

    /// Every conversion of a number passes here.
    pub(super) fn note_conversion(&self, number: Operand, to: Typed) -> Result<()> {
        let dtype = to.ty.dtype();
        let mut conversions = Conversions { has_f32: dtype == DType::F32, meets_f64: false };
        if let Operand::Value(value) = number {
            let Typed { ty, origin } = Typed::of(value);
            if let (Origin::Parameter(number), DType::F64) = (origin, dtype) {
                return Err(self.session.parameter_meets(number, "an f64"));
            }
            conversions.has_f32 |= ty.dtype() == DType::F32;
            conversions.meets_f64 = dtype == DType::F64 && ty.dtype() != DType::F64;
        }
        self.note_conversions(conversions);
        Ok(())
    }

    pub(super) fn note_conversions(&self, new: Conversions) {
        self.conversions.update(|old| Conversions {
            has_f32: old.has_f32 | new.has_f32,
            meets_f64: old.meets_f64 | new.meets_f64,
        });
    }
}

//! Marks the values of a kernel that is compiled only so that `widths` can follow its floats.

use std::rc::Rc;

use oven_dialect::builder::{DType, Function, Operand, Value};
use ruff_text_size::TextRange;

use super::precision::Widths;
use super::{Frame, Session};
use crate::fault::Result;
use crate::object::Object;
use crate::precision::{Origin, Typed};
use crate::typing::own_type;
use crate::widths::{Call, Mark, ProgramPoint, Trace};

impl Session<'_> {
    fn is_tracing(&self) -> bool {
        self.widths == Widths::Traced && self.top_level.statement.is_none()
    }

    pub(super) fn finish_trace(&self, trace: Trace, function: &Function) -> Trace {
        if self.is_tracing() {
            Trace { dependences: function.dependences(), ..trace }
        } else {
            trace
        }
    }
}

impl Frame<'_, '_> {
    pub(super) fn point(&self, range: TextRange, variable: Option<usize>) -> ProgramPoint {
        ProgramPoint {
            range: [range.start(), range.end()],
            iterations: self.iterations.clone(),
            variable,
        }
    }

    pub(super) fn mark(&self, value: Value, mark: impl FnOnce() -> Mark) {
        if self.session.is_tracing() && value.dtype().is_float() {
            self.trace.borrow_mut().marks.push((value, mark()));
        }
    }

    /// The value has the width of the current node.
    pub(super) fn mark_unspelled(&self, value: Value) {
        self.mark(value, || Mark::Unspelled(self.point(self.current, None)));
    }

    /// An annotation has made `held` of `given`.
    pub(super) fn mark_annotated(&self, given: Operand, held: &Object) {
        if let &Object::Value(held) = held
            && Typed::of(held).origin == Origin::Python
            && own_type(given).dtype() == DType::F64
        {
            self.mark(held, || Mark::Annotated);
        }
    }

    /// `value` is `number` in a new type. If that bears on a width, this gives a marked copy of it.
    pub(super) fn traced(&self, number: Operand, value: Value, to: Typed) -> Result<Value> {
        if !self.session.is_tracing() || !value.dtype().is_float() {
            return Ok(value);
        }
        let (b, span) = (self.b, self.span(self.current));
        let (from, is_constant) =
            (self.typed(&[number], own_type(number)), b.as_constant(value).is_some());
        let has_own_width = from.ty.dtype().is_float() && from.origin != Origin::Python;
        let mark = match (from.origin, to.origin) {
            (_, Origin::Python) => Mark::Unspelled(self.point(self.current, None)),
            _ if is_constant => return Ok(value),
            _ if to.ty.dtype() == DType::F64 && !has_own_width => Mark::Promotion(span),
            (Origin::Python, Origin::Parameter(number)) => Mark::BesideParameter(span, number),
            (Origin::Python | Origin::Parameter(_), Origin::Spelled) => Mark::Rounded,
            _ => return Ok(value),
        };
        // Equal constants are one value, so only a variable makes a copy of one.
        let copy = self.uncharged(|| match is_constant {
            true => b.get(b.variable(value)?),
            false => b.convert(value, value.dtype()),
        })?;
        self.mark(copy, || mark);
        Ok(copy)
    }

    pub(super) fn trace_call(&self, callee: &Rc<Trace>, arguments: &[Value], results: &[Value]) {
        if self.session.is_tracing() {
            self.trace.borrow_mut().calls.push(Call {
                point: self.point(self.current, None),
                span: self.span(self.current),
                callee: callee.clone(),
                arguments: arguments.to_vec(),
                results: results.to_vec(),
            });
        }
    }

    pub(super) fn trace_length(&self) -> [usize; 2] {
        let trace = self.trace.borrow();
        [trace.marks.len(), trace.calls.len()]
    }

    /// Forgets a pass over a loop.
    pub(super) fn truncate_trace(&mut self, [marks, calls]: [usize; 2]) {
        let trace = self.trace.get_mut();
        trace.marks.truncate(marks);
        trace.calls.truncate(calls);
    }
}

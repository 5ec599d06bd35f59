use std::pin::Pin;

use super::{Arity, AttributeField, Effect, Parser, Piece, Printer, ValueField, Verdict, syntax};
use crate::ensure;
use crate::ffi::contain_panic;
use crate::ffi::dialect::{RawFolded, RawParser, RawPrinter};
use crate::ir::{Attribute, Op, Value};

/// An op. [`ops!`](crate::ops) writes these.
pub struct OpDefinition {
    /// Its name, with the dialect's prefix.
    pub name: &'static str,
    /// Its doc comment.
    pub doc: &'static str,
    /// Its operands.
    pub operands: &'static [ValueField],
    /// Its attributes.
    pub attributes: &'static [AttributeField],
    /// Its results.
    pub results: &'static [ValueField],
    /// Its text after the name.
    pub syntax: &'static [Piece],
    /// Its effects on memory. An op without any may be hoisted, merged and dropped.
    pub effects: &'static [Effect],
    /// Checks what the fields' kinds cannot. It sees only ops whose fields are of their kinds.
    pub verify: fn(Op<'_>) -> Verdict,
    /// Finds an existing value or a constant that equals its one result.
    pub fold: for<'a> fn(Op<'a>) -> Option<Folded<'a>>,
}

/// What an op's result is known to equal.
pub enum Folded<'a> {
    /// An existing value.
    Value(Value<'a>),
    /// A constant.
    Constant(Attribute<'a>),
}

/// A handle to an op of one kind, with its accessors. [`ops!`](crate::ops) implements this.
pub trait TypedOp<'a>: Copy {
    /// The typed handle, if the op is of this kind.
    fn cast(op: Op<'a>) -> Option<Self>;
}

impl<'a> Op<'a> {
    /// The typed handle, if the op is of that kind.
    pub fn cast<T: TypedOp<'a>>(self) -> Option<T> {
        T::cast(self)
    }

    /// Whether the op is of that kind.
    pub fn is<T: TypedOp<'a>>(self) -> bool {
        T::cast(self).is_some()
    }
}

impl<'a> Value<'a> {
    /// The op that defines the value, if it is of that kind.
    pub fn defined_by<T: TypedOp<'a>>(self) -> Option<T> {
        self.defining_op()?.cast()
    }
}

impl OpDefinition {
    /// Whether the op is one of these.
    pub fn defines(&'static self, op: Op<'_>) -> bool {
        live!(mlirOperationGetTypeID(op.0)).ptr == (&raw const *self).cast()
    }

    fn verify_fields(&self, op: Op<'_>) -> Verdict {
        ensure!(op.regions().is_empty(), "takes no regions");
        ensure!(op.successors().is_empty(), "takes no successors");
        verify_values("operand", self.operands, &op.operands())?;
        verify_values("result", self.results, &op.results())?;
        for &AttributeField { name, summary, accepts } in self.attributes {
            match op.attribute(name) {
                value if accepts(value) => {}
                Some(value) => return Err(format!("'{name}' must be {summary}, not {value}")),
                None => return Err(format!("needs the attribute '{name}': {summary}")),
            }
        }
        Ok(())
    }
}

fn verify_values(role: &str, fields: &[ValueField], values: &[Value<'_>]) -> Verdict {
    let (most, found) = (fields.len(), values.len());
    let (fits, wanted) = match fields.last().map(|field| field.arity) {
        None | Some(Arity::One) => (found == most, most.to_string()),
        Some(Arity::Optional) => {
            ((most - 1..=most).contains(&found), format!("{} or {most}", most - 1))
        }
        Some(Arity::Many) => (found + 1 >= most, format!("{} or more", most - 1)),
    };
    let plural = if wanted == "1" { "" } else { "s" };
    ensure!(fits, "needs {wanted} {role}{plural}, but has {found}");
    for (position, value) in values.iter().enumerate() {
        let (field, ty) = (&fields[position.min(most - 1)], value.ty());
        ensure!((field.accepts)(ty), "{role} '{}' must be {}, not {ty}", field.name, field.summary);
    }
    Ok(())
}

/// Called from C++, with indices below the counts.
impl OpDefinition {
    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn attribute_count(&self) -> usize {
        self.attributes.len()
    }

    pub(crate) fn attribute_name(&self, index: usize) -> &'static str {
        self.attributes[index].name
    }

    pub(crate) fn effects(&self) -> &'static [Effect] {
        self.effects
    }

    pub(crate) fn verify_hook(&self, op: Op<'_>) -> bool {
        contain_panic(|| self.verify_fields(op).and_then(|()| (self.verify)(op)))
            .flatten()
            .map_err(|fault| op.error(fault))
            .is_ok()
    }

    pub(crate) fn parse_hook(&self, parser: Pin<&mut RawParser>) -> bool {
        Parser::run(parser, |parser| syntax::parse(self.syntax, parser))
    }

    pub(crate) fn print_hook(&self, op: Op<'_>, printer: Pin<&mut RawPrinter>) {
        Printer::run(printer, |printer| syntax::print(self.syntax, op, printer));
    }

    pub(crate) fn fold_hook<'a>(&self, op: Op<'a>) -> RawFolded<'a> {
        let unchanged = RawFolded { value: Value::null(), constant: Attribute::null() };
        match contain_panic(|| (self.fold)(op).filter(|_| op.result_count() == 1)) {
            Ok(Some(Folded::Value(value))) => RawFolded { value, ..unchanged },
            Ok(Some(Folded::Constant(constant))) => RawFolded { constant, ..unchanged },
            Ok(None) | Err(_) => unchanged,
        }
    }
}

use std::pin::Pin;

use super::{
    Arity, AttributeField, Directive, Effect, Parser, Pattern, Printer, RegionField, Rewriter,
    Trait, ValueField, Verdict, syntax,
};
use crate::ensure;
use crate::ffi::contain_panic;
use crate::ffi::dialect::{RawFolded, RawParser, RawPrinter, RawRewriter, Stage};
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
    /// Its regions.
    pub regions: &'static [RegionField],
    /// The names of the blocks that it may branch to. They take no arguments.
    pub successors: &'static [&'static str],
    /// Its traits.
    pub traits: &'static [Trait],
    /// The ops that may hold it, as in MLIR's `HasParent`. If there are none, any op may.
    pub parents: &'static [&'static str],
    /// Its text after the name.
    pub syntax: &'static [Directive],
    /// Its effects on memory. An op without any may be hoisted, merged and dropped.
    pub effects: &'static [Effect],
    /// Checks what the fields' kinds cannot. It sees only ops whose fields are of their kinds.
    pub verify: fn(Op<'_>) -> Verdict,
    /// Checks the ops inside it, after their own verifiers.
    pub verify_regions: fn(Op<'_>) -> Verdict,
    /// Finds an existing value or a constant that equals its one result.
    pub fold: for<'a> fn(Op<'a>) -> Option<Folded<'a>>,
    /// Its canonicalisation patterns.
    pub patterns: &'static [Pattern],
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
        let (regions, successors) = (op.regions(), op.successors());
        verify_count("region", self.regions.len(), regions.len())?;
        verify_count("successor", self.successors.len(), successors.len())?;
        verify_values("operand", self.operands, &op.operands())?;
        verify_values("result", self.results, &op.results())?;
        for &AttributeField { name, summary, accepts } in self.attributes {
            match op.attribute(name) {
                value if accepts(value) => {}
                Some(value) => return Err(format!("'{name}' must be {summary}, not {value}")),
                None => return Err(format!("needs the attribute '{name}': {summary}")),
            }
        }
        for (RegionField { name, arguments }, region) in self.regions.iter().zip(regions) {
            let entry = region.entry().ok_or_else(|| format!("region '{name}' needs a block"))?;
            verify_values("argument", arguments, &entry.arguments())
                .map_err(|fault| format!("region '{name}' {fault}"))?;
        }
        for (name, block) in self.successors.iter().zip(successors) {
            ensure!(block.arguments().is_empty(), "successor '{name}' must take no arguments");
        }
        let is_allowed = |parent: Op<'_>| self.parents.contains(&parent.name());
        ensure!(
            self.parents.is_empty() || op.parent().is_some_and(is_allowed),
            "expects parent op '{}'",
            self.parents.join("' or '")
        );
        Ok(())
    }
}

fn verify_count(role: &str, wanted: usize, found: usize) -> Verdict {
    ensure!(wanted > 0 || found == 0, "takes no {role}s");
    let plural = if wanted == 1 { "" } else { "s" };
    ensure!(found == wanted, "needs {wanted} {role}{plural}, but has {found}");
    Ok(())
}

fn verify_values(role: &str, fields: &[ValueField], values: &[Value<'_>]) -> Verdict {
    let (most, found) = (fields.len(), values.len());
    let (fits, wanted) = match fields.iter().map(|field| field.arity).find(|&it| it != Arity::One) {
        None | Some(Arity::One) => (found == most, most.to_string()),
        Some(Arity::Optional) => {
            ((most - 1..=most).contains(&found), format!("{} or {most}", most - 1))
        }
        Some(Arity::Many) => (found + 1 >= most, format!("{} or more", most - 1)),
    };
    let plural = if wanted == "1" { "" } else { "s" };
    ensure!(fits, "needs {wanted} {role}{plural}, but has {found}");
    for (index, ValueField { name, summary, accepts, .. }) in fields.iter().enumerate() {
        for ty in values[ValueField::span(fields, found, index)].iter().map(|value| value.ty()) {
            ensure!(accepts(ty), "{role} '{name}' must be {summary}, not {ty}");
        }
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

    pub(crate) fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    pub(crate) fn parents(&self) -> &'static [&'static str] {
        self.parents
    }

    pub(crate) fn pattern_count(&self) -> usize {
        self.patterns.len()
    }

    pub(crate) fn verify_hook(&self, op: Op<'_>, stage: Stage) -> bool {
        let verify = || match stage {
            Stage::Fields => self.verify_fields(op),
            Stage::Op => (self.verify)(op),
            _ => (self.verify_regions)(op),
        };
        contain_panic(verify).flatten().map_err(|fault| op.error(fault)).is_ok()
    }

    pub(crate) fn parse_hook(&self, parser: Pin<&mut RawParser>) -> bool {
        Parser::run(parser, |parser| syntax::parse(self.syntax, parser))
    }

    pub(crate) fn print_hook(&self, op: Op<'_>, printer: Pin<&mut RawPrinter>) {
        Printer::run(printer, |printer| syntax::print(self.syntax, op, printer));
    }

    pub(crate) fn fold_hook<'a>(&self, op: Op<'a>) -> RawFolded<'a> {
        let unchanged = RawFolded { value: Value::null(), constant: Attribute::null() };
        let folded = contain_panic(|| (self.fold)(op).filter(|_| op.result_count() == 1));
        match folded.map_err(|panic| op.error(panic)) {
            Ok(Some(Folded::Value(value))) => RawFolded { value, ..unchanged },
            Ok(Some(Folded::Constant(constant))) => RawFolded { constant, ..unchanged },
            Ok(None) | Err(_) => unchanged,
        }
    }

    pub(crate) fn pattern_hook(&self, index: usize, op: Op<'_>, raw: Pin<&mut RawRewriter>) {
        if let Err(panic) = contain_panic(|| self.patterns[index](op, &mut Rewriter { raw })) {
            op.error(panic);
        }
    }
}

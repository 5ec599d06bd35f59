use std::pin::Pin;

use crate::ffi::contain_panic;
use crate::ffi::dialect::{self as ffi, RawPrinter};
use crate::ir::{Attribute, Block, Op, Region, Type, Value};

/// Writes the text of one op or one type.
pub struct Printer<'p> {
    raw: Pin<&'p mut RawPrinter>,
}

impl<'p> Printer<'p> {
    pub(crate) fn run(raw: Pin<&'p mut RawPrinter>, print: impl FnOnce(&mut Self)) {
        let mut printer = Self { raw };
        if let Err(panic) = contain_panic(|| print(&mut printer)) {
            printer.text(&format!(" <<{panic}>>"));
        }
    }

    /// Writes text as it is.
    pub fn text(&mut self, text: &str) -> &mut Self {
        ffi::print_text(self.raw.as_mut(), text);
        self
    }

    /// Writes a type.
    pub fn ty(&mut self, ty: Type<'_>) -> &mut Self {
        ffi::print_type(self.raw.as_mut(), ty);
        self
    }

    /// Writes an attribute.
    pub fn attribute(&mut self, attribute: Attribute<'_>) -> &mut Self {
        ffi::print_attribute(self.raw.as_mut(), attribute);
        self
    }

    /// Writes the names of values, with a space before them and commas between.
    pub fn operands(&mut self, values: &[Value<'_>]) -> &mut Self {
        for (position, &value) in values.iter().enumerate() {
            self.text(if position == 0 { " " } else { ", " });
            ffi::print_operand(self.raw.as_mut(), value);
        }
        self
    }

    /// Writes the types of values, with commas between them.
    pub fn types_of(&mut self, values: &[Value<'_>]) -> &mut Self {
        for (position, value) in values.iter().enumerate() {
            self.text(if position == 0 { "" } else { ", " }).ty(value.ty());
        }
        self
    }

    /// Writes a space, and what [`Parser::region`](super::Parser::region) reads.
    pub fn region(&mut self, region: Region<'_>) -> &mut Self {
        ffi::print_region(self.text(" ").raw.as_mut(), region);
        self
    }

    /// Writes a space, and the name of a block.
    pub fn successor(&mut self, block: Block<'_>) -> &mut Self {
        ffi::print_successor(self.text(" ").raw.as_mut(), block);
        self
    }

    /// Writes the op's attributes in `{ }`, if there are any besides the elided ones.
    pub fn attribute_dictionary(&mut self, op: Op<'_>, elided: &[&str]) -> &mut Self {
        ffi::print_attribute_dictionary(self.raw.as_mut(), op, elided);
        self
    }

    /// Writes what [`Parser::signature`](super::Parser::signature) reads.
    pub fn signature(&mut self, op: Op<'_>) -> &mut Self {
        self.text(" : (").types_of(&op.operands()).text(")");
        match &op.results()[..] {
            [] => self,
            [one] if one.ty().signature().is_none() => self.text(" -> ").ty(one.ty()),
            results => self.text(" -> (").types_of(results).text(")"),
        }
    }
}

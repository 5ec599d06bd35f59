//! Text from a running kernel.

use oven_bridge::define::CustomSyntax;
use oven_bridge::ops;

use super::kinds::Printed;
use crate::print_format::{self, Operand};

ops! {
    pub static OUTPUT_OPS;

    /// Writes text to the host's standard output, with up to 32 values in place of the format's
    /// conversions. Those are C's, without lengths: `%`, any of the flags `-`, `+`, space, `0` and
    /// `#`, a width, a precision, and a letter. The order of different threads' texts is open.
    ///
    /// | Letter | Operand |
    /// |---|---|
    /// | `d` | A signed integer. An `i1` is 0 or 1. |
    /// | `u`, `o`, `x`, `X` | An unsigned integer |
    /// | `e`, `E`, `f`, `F`, `g`, `G` | A float |
    /// | `c` | An integer, whose low byte is the character |
    /// | `b` | An `i1`, as `True` or `False` |
    /// | `%` | None: it is a percent sign. |
    ///
    /// ```mlir
    /// oven.print "thread %d has %.3f\n" %i, %x : (i32, f32)
    /// ```
    Print = "oven.print" {
        operands: { values: Vec<Printed> },
        attributes: { format: String },
        syntax: [Custom(&CustomSyntax {
            grammar: "\"format\" (%values, ...)? attr-dict : (types)",
            parse: |parser| {
                let format = parser.accept_string().ok_or_else(|| parser.error("expected a format"))?;
                parser.add_attribute("format", format);
                if parser.accept_operand() {
                    while parser.accept(",") {
                        parser.operand()?;
                    }
                }
                parser.attribute_dictionary()?;
                parser.signature().map(drop)
            },
            print: |op, printer| {
                if let Some(format) = op.attribute("format") {
                    printer.text(" ").attribute(format);
                }
                printer.operands(&op.operands()).attribute_dictionary(op, &["format"]).signature(op);
            },
        })],
        effects: [Write(Anything)],
        verify: |op| {
            let kinds = op.values().into_iter().map(|value| match value.ty().integer_bits() {
                Some(1) => Operand::Bool,
                Some(_) => Operand::Integer,
                None => Operand::Float,
            });
            print_format::check(&op.format(), &kinds.collect::<Vec<_>>())
        },
    }
}

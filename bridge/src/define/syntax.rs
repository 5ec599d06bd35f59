//! The text of an op, declared once for both reading and writing.

use super::{Parser, Printer};
use crate::Failed;
use crate::ir::Op;

/// One part of an op's text. Exactly one directive must hold `attr-dict`.
#[derive(Clone, Copy)]
pub enum Directive {
    /// This punctuation or keyword.
    Token(&'static str),
    /// All operands, with commas between them.
    Operands,
    /// A string attribute, without quotes.
    Keyword(&'static str),
    /// A string attribute that may be absent.
    OptionalString(&'static str),
    /// An attribute in its own syntax.
    Attribute(&'static str),
    /// The next region, after its arguments if it has any: `(%name: type) { ... }`.
    Region,
    /// The next successor: `^name`.
    Successor,
    /// `attr-dict`
    Attributes,
    /// `attr-dict : (operand types) -> result types`
    Signature,
    /// `attr-dict : result type`, for an op without operands.
    ResultType,
    /// `attr-dict : type`, where the operands and the result share the type. A repetition of it
    /// after `->` is read too.
    SameType,
    /// `attr-dict operands : types`, or `attr-dict` alone if there is no operand, as in a return.
    TypedOperands,
    /// Text that the other directives cannot describe.
    Custom(&'static CustomSyntax),
}

/// A [`Directive`] with a parser and a printer of its own.
pub struct CustomSyntax {
    /// How the reference shows it.
    pub grammar: &'static str,
    /// Reads it.
    pub parse: fn(&mut Parser<'_>) -> Result<(), Failed>,
    /// Writes it.
    pub print: fn(Op<'_>, &mut Printer<'_>),
}

impl Directive {
    fn attribute_name(&self) -> Option<&'static str> {
        match *self {
            Self::Keyword(name) | Self::OptionalString(name) | Self::Attribute(name) => Some(name),
            _ => None,
        }
    }

    fn starts_with_attributes(self) -> bool {
        matches!(
            self,
            Self::Attributes
                | Self::Signature
                | Self::ResultType
                | Self::SameType
                | Self::TypedOperands
        )
    }
}

pub(crate) fn parse(directives: &[Directive], parser: &mut Parser<'_>) -> Result<(), Failed> {
    for &directive in directives {
        if directive.starts_with_attributes() {
            parser.attribute_dictionary()?;
        }
        match directive {
            Directive::Token(token) => parser.expect(token)?,
            Directive::Operands => drop(parser.separated(Parser::operand)?),
            Directive::Keyword(name) => {
                let keyword = parser.keyword(&format!("the {name}"))?;
                parser.add_attribute(name, parser.context().string(&keyword));
            }
            Directive::OptionalString(name) => {
                if let Some(text) = parser.accept_string() {
                    parser.add_attribute(name, text);
                }
            }
            Directive::Attribute(name) => {
                let attribute = parser.attribute()?;
                parser.add_attribute(name, attribute);
            }
            Directive::Region => parser.region()?,
            Directive::Successor => parser.successor()?,
            Directive::Attributes => {}
            Directive::Signature => drop(parser.signature()?),
            Directive::ResultType | Directive::SameType => {
                parser.expect(":")?;
                let mut ty = parser.ty()?;
                parser.set_operand_types(&vec![ty; parser.operand_count()])?;
                if matches!(directive, Directive::SameType) && parser.accept("->") {
                    ty = parser.ty()?;
                }
                parser.add_result(ty);
            }
            Directive::TypedOperands if parser.accept_operand() => {
                if parser.accept(",") {
                    parser.separated(Parser::operand)?;
                }
                parser.expect(":")?;
                let types = parser.separated(Parser::ty)?;
                parser.set_operand_types(&types)?;
            }
            // This fails if an operand was there, but malformed.
            Directive::TypedOperands => parser.set_operand_types(&[])?,
            Directive::Custom(custom) => (custom.parse)(parser)?,
        }
    }
    Ok(())
}

pub(crate) fn print(directives: &[Directive], op: Op<'_>, printer: &mut Printer<'_>) {
    let (mut regions, mut successors) = (op.regions().into_iter(), op.successors().into_iter());
    for &directive in directives {
        if directive.starts_with_attributes() {
            let printed: Vec<_> = directives.iter().filter_map(Directive::attribute_name).collect();
            printer.attribute_dictionary(op, &printed);
        }
        match directive {
            Directive::Token(token) => _ = printer.text(" ").text(token),
            Directive::Operands => _ = printer.operands(&op.operands()),
            Directive::Keyword(name) => {
                let keyword = op.attribute(name).and_then(|keyword| keyword.as_str());
                printer.text(" ").text(keyword.unwrap_or_default());
            }
            Directive::OptionalString(name) | Directive::Attribute(name) => {
                if let Some(attribute) = op.attribute(name) {
                    printer.text(" ").attribute(attribute);
                }
            }
            Directive::Region => _ = printer.region(regions.next().expect("the op has the region")),
            Directive::Successor => {
                printer.successor(successors.next().expect("the op has the successor"));
            }
            Directive::Attributes => {}
            Directive::Signature => _ = printer.signature(op),
            Directive::ResultType | Directive::SameType => {
                _ = printer.text(" : ").ty(op.result(0).ty())
            }
            Directive::TypedOperands if op.operand_count() == 0 => {}
            Directive::TypedOperands => {
                printer.operands(&op.operands()).text(" : ").types_of(&op.operands());
            }
            Directive::Custom(custom) => (custom.print)(op, printer),
        }
    }
}

//! The text of an op, declared once for both reading and writing.

use super::{Parser, Printer};
use crate::Failed;
use crate::ir::Op;

/// One part of an op's text. Exactly one piece must hold `attr-dict`.
#[derive(Clone, Copy)]
pub enum Piece {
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
    /// Text that the other pieces cannot describe.
    Custom(&'static CustomSyntax),
}

/// A [`Piece`] with a parser and a printer of its own.
pub struct CustomSyntax {
    /// How the reference shows it.
    pub grammar: &'static str,
    /// Reads it.
    pub parse: fn(&mut Parser<'_>) -> Result<(), Failed>,
    /// Writes it.
    pub print: fn(Op<'_>, &mut Printer<'_>),
}

impl Piece {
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

pub(crate) fn parse(pieces: &[Piece], parser: &mut Parser<'_>) -> Result<(), Failed> {
    for &piece in pieces {
        if piece.starts_with_attributes() {
            parser.attribute_dictionary()?;
        }
        match piece {
            Piece::Token(token) => parser.expect(token)?,
            Piece::Operands => drop(parser.separated(Parser::operand)?),
            Piece::Keyword(name) => {
                let keyword = parser.keyword(&format!("the {name}"))?;
                parser.add_attribute(name, parser.context().string(&keyword));
            }
            Piece::OptionalString(name) => {
                if let Some(text) = parser.accept_string() {
                    parser.add_attribute(name, text);
                }
            }
            Piece::Attribute(name) => {
                let attribute = parser.attribute()?;
                parser.add_attribute(name, attribute);
            }
            Piece::Region => parser.region()?,
            Piece::Successor => parser.successor()?,
            Piece::Attributes => {}
            Piece::Signature => drop(parser.signature()?),
            Piece::ResultType | Piece::SameType => {
                parser.expect(":")?;
                let mut ty = parser.ty()?;
                parser.set_operand_types(&vec![ty; parser.operand_count()])?;
                if matches!(piece, Piece::SameType) && parser.accept("->") {
                    ty = parser.ty()?;
                }
                parser.add_result(ty);
            }
            Piece::TypedOperands if parser.accept_operand() => {
                if parser.accept(",") {
                    parser.separated(Parser::operand)?;
                }
                parser.expect(":")?;
                let types = parser.separated(Parser::ty)?;
                parser.set_operand_types(&types)?;
            }
            // This fails if an operand was there, but malformed.
            Piece::TypedOperands => parser.set_operand_types(&[])?,
            Piece::Custom(custom) => (custom.parse)(parser)?,
        }
    }
    Ok(())
}

pub(crate) fn print(pieces: &[Piece], op: Op<'_>, printer: &mut Printer<'_>) {
    let (mut regions, mut successors) = (op.regions().into_iter(), op.successors().into_iter());
    for &piece in pieces {
        if piece.starts_with_attributes() {
            let printed: Vec<_> = pieces.iter().filter_map(Piece::attribute_name).collect();
            printer.attribute_dictionary(op, &printed);
        }
        match piece {
            Piece::Token(token) => _ = printer.text(" ").text(token),
            Piece::Operands => _ = printer.operands(&op.operands()),
            Piece::Keyword(name) => {
                let keyword = op.attribute(name).and_then(|keyword| keyword.as_str());
                printer.text(" ").text(keyword.unwrap_or_default());
            }
            Piece::OptionalString(name) | Piece::Attribute(name) => {
                if let Some(attribute) = op.attribute(name) {
                    printer.text(" ").attribute(attribute);
                }
            }
            Piece::Region => _ = printer.region(regions.next().expect("the op has the region")),
            Piece::Successor => {
                printer.successor(successors.next().expect("the op has the successor"));
            }
            Piece::Attributes => {}
            Piece::Signature => _ = printer.signature(op),
            Piece::ResultType | Piece::SameType => _ = printer.text(" : ").ty(op.result(0).ty()),
            Piece::TypedOperands if op.operand_count() == 0 => {}
            Piece::TypedOperands => {
                printer.operands(&op.operands()).text(" : ").types_of(&op.operands());
            }
            Piece::Custom(custom) => (custom.print)(op, printer),
        }
    }
}

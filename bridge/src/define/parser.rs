use std::pin::Pin;

use crate::Failed;
use crate::ffi::contain_panic;
use crate::ffi::dialect::{self as ffi, RawParser};
use crate::ir::{Attribute, ContextRef, Type};

/// Reads the text of one op or one type, and gathers its parts.
///
/// An `accept` method takes its input only if it is next. The others report an error if it is not.
pub struct Parser<'a> {
    raw: Pin<&'a mut RawParser>,
    operands: usize,
}

fn checked(succeeded: bool) -> Result<(), Failed> {
    succeeded.then_some(()).ok_or(Failed)
}

impl<'a> Parser<'a> {
    pub(crate) fn run(
        raw: Pin<&'a mut RawParser>,
        parse: impl FnOnce(&mut Self) -> Result<(), Failed>,
    ) -> bool {
        let mut parser = Self { raw, operands: 0 };
        let outcome = contain_panic(|| parse(&mut parser));
        outcome.unwrap_or_else(|panic| Err(parser.error(&panic))).is_ok()
    }

    /// The context that is being read into.
    pub fn context(&self) -> ContextRef<'a> {
        ffi::parser_context(&self.raw)
    }

    /// Reports an error at the next token.
    pub fn error(&mut self, message: &str) -> Failed {
        ffi::report_at_token(self.raw.as_mut(), message);
        Failed
    }

    /// Reports an error at the name of the op or the type.
    pub fn error_at_name(&mut self, message: &str) -> Failed {
        ffi::report_at_name(self.raw.as_mut(), message);
        Failed
    }

    /// Takes this keyword or punctuation.
    pub fn accept(&mut self, token: &str) -> bool {
        ffi::accept_token(self.raw.as_mut(), token)
    }

    /// Reads this keyword or punctuation.
    pub fn expect(&mut self, token: &str) -> Result<(), Failed> {
        if self.accept(token) { Ok(()) } else { Err(self.error(&format!("expected '{token}'"))) }
    }

    /// Reads any keyword. `what` names it in the error.
    pub fn keyword(&mut self, what: &str) -> Result<String, Failed> {
        let mut keyword = String::new();
        let found = ffi::accept_keyword(self.raw.as_mut(), &mut keyword);
        if found { Ok(keyword) } else { Err(self.error(&format!("expected {what}"))) }
    }

    /// Takes a quoted string.
    pub fn accept_string(&mut self) -> Option<Attribute<'a>> {
        ffi::accept_string(self.raw.as_mut()).non_null()
    }

    /// Reads an integer.
    pub fn integer(&mut self) -> Result<i64, Failed> {
        let mut value = 0;
        checked(ffi::parse_integer(self.raw.as_mut(), &mut value)).map(|()| value)
    }

    /// Reads static dimensions, each followed by an `x`.
    pub fn dimensions(&mut self) -> Result<Vec<i64>, Failed> {
        let mut dimensions = Vec::new();
        checked(ffi::parse_dimensions(self.raw.as_mut(), &mut dimensions)).map(|()| dimensions)
    }

    /// Reads a type.
    pub fn ty(&mut self) -> Result<Type<'a>, Failed> {
        ffi::parse_type(self.raw.as_mut()).non_null().ok_or(Failed)
    }

    /// Reads an attribute.
    pub fn attribute(&mut self) -> Result<Attribute<'a>, Failed> {
        ffi::parse_attribute(self.raw.as_mut()).non_null().ok_or(Failed)
    }

    /// Takes `%name` as the op's next operand.
    pub fn accept_operand(&mut self) -> bool {
        let found = ffi::accept_operand(self.raw.as_mut());
        self.operands += usize::from(found);
        found
    }

    /// Reads `%name` as the op's next operand.
    pub fn operand(&mut self) -> Result<(), Failed> {
        if self.accept_operand() { Ok(()) } else { Err(self.error("expected an operand")) }
    }

    /// Reads the op's remaining attributes in `{ }`, if there are any.
    pub fn attribute_dictionary(&mut self) -> Result<(), Failed> {
        checked(ffi::parse_attribute_dictionary(self.raw.as_mut()))
    }

    /// Reads the op's next region, after its arguments in `( )` if it has any.
    pub fn region(&mut self) -> Result<(), Failed> {
        checked(ffi::parse_region(self.raw.as_mut()))
    }

    /// Reads `^name` as the op's next successor.
    pub fn successor(&mut self) -> Result<(), Failed> {
        checked(ffi::parse_successor(self.raw.as_mut()))
    }

    /// Reads one item or more, with commas between them.
    pub fn separated<T>(
        &mut self,
        item: impl Fn(&mut Self) -> Result<T, Failed>,
    ) -> Result<Vec<T>, Failed> {
        let mut items = vec![item(self)?];
        while self.accept(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads `: (operand types) -> result type`. The arrow is absent if there is no result, and
    /// several are in `( )`. Returns the operands' types followed by the results'.
    pub fn signature(&mut self) -> Result<Vec<Type<'a>>, Failed> {
        self.expect(":")?;
        self.expect("(")?;
        let mut types = self.types_to_parenthesis()?;
        self.set_operand_types(&types)?;
        if self.accept("->") {
            let results =
                if self.accept("(") { self.types_to_parenthesis()? } else { vec![self.ty()?] };
            results.iter().for_each(|&result| self.add_result(result));
            types.extend(results);
        }
        Ok(types)
    }

    fn types_to_parenthesis(&mut self) -> Result<Vec<Type<'a>>, Failed> {
        let mut types = Vec::new();
        while !self.accept(")") {
            if !types.is_empty() {
                self.expect(",")?;
            }
            types.push(self.ty()?);
        }
        Ok(types)
    }

    /// The number of operands read so far.
    pub fn operand_count(&self) -> usize {
        self.operands
    }

    /// Gives the operands that were read their types.
    pub fn set_operand_types(&mut self, types: &[Type<'a>]) -> Result<(), Failed> {
        checked(ffi::resolve_operands(self.raw.as_mut(), types))
    }

    /// Gives the op a result.
    pub fn add_result(&mut self, ty: Type<'a>) {
        ffi::add_result(self.raw.as_mut(), ty);
    }

    /// Gives the op an attribute.
    pub fn add_attribute(&mut self, name: &str, value: Attribute<'a>) {
        ffi::add_attribute(self.raw.as_mut(), name, value);
    }

    /// Gives the type its next parameter.
    pub fn add_parameter(&mut self, value: Attribute<'a>) {
        ffi::add_parameter(self.raw.as_mut(), value);
    }
}

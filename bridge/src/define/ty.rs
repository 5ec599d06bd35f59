use std::pin::Pin;

use super::{Parser, Printer, Verdict};
use crate::Failed;
use crate::ffi::contain_panic;
use crate::ffi::dialect::{self as ffi, RawParser, RawPrinter};
use crate::ir::{Attribute, Location, Type};

/// A family of types, each of which is a list of attributes: its parameters.
pub struct TypeDefinition {
    /// The namespace of its dialect.
    pub dialect: &'static str,
    /// Its name in the dialect.
    pub mnemonic: &'static str,
    /// What it means, in Markdown.
    pub doc: &'static str,
    /// Checks the parameters.
    pub verify: fn(&[Attribute<'_>]) -> Verdict,
    /// Reads the text after the name, and adds the parameters.
    pub parse: fn(&mut Parser<'_>) -> Result<(), Failed>,
    /// Writes the text after the name.
    pub print: fn(&[Attribute<'_>], &mut Printer<'_>),
}

impl TypeDefinition {
    /// The type with these parameters. If they do not verify, the error is at `location`.
    pub fn get<'a>(
        &self,
        location: Location<'a>,
        parameters: &[Attribute<'a>],
    ) -> Result<Type<'a>, Failed> {
        ffi::get_type(location, self, parameters).non_null().ok_or(Failed)
    }

    /// The parameters of a type, if it is of this family.
    pub fn parameters<'a>(&self, ty: Type<'a>) -> Option<Vec<Attribute<'a>>> {
        let parameters = (0..).map_while(|index| ffi::type_parameter(ty, index).non_null());
        ffi::is_type(ty, self).then(|| parameters.collect())
    }
}

/// Called from C++.
impl TypeDefinition {
    pub(crate) fn dialect(&self) -> &'static str {
        self.dialect
    }

    pub(crate) fn mnemonic(&self) -> &'static str {
        self.mnemonic
    }

    /// The fault, or nothing.
    pub(crate) fn verify_hook(&self, parameters: &[Attribute<'_>]) -> String {
        let fault = contain_panic(|| (self.verify)(parameters)).flatten().err();
        fault.map_or_else(String::new, |fault| {
            format!("'!{}.{}' {fault}", self.dialect, self.mnemonic)
        })
    }

    pub(crate) fn parse_hook(&self, parser: Pin<&mut RawParser>) -> bool {
        Parser::run(parser, self.parse)
    }

    pub(crate) fn print_hook(&self, parameters: &[Attribute<'_>], printer: Pin<&mut RawPrinter>) {
        Printer::run(printer, |printer| (self.print)(parameters, printer));
    }
}

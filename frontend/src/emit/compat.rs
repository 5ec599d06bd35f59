//! What is accepted only because `oven-language` accepts it.

use super::Frame;
use super::arguments::Arguments;
use crate::fault::Result;
use crate::names::vocabulary::LANGUAGE;

/// The module that a name means if nothing binds it. A file may leave out the import of `ol`.
pub(crate) fn implicit_import(name: &str) -> Option<&'static str> {
    (name == "ol").then_some(LANGUAGE)
}

impl Frame<'_, '_> {
    /// `ol.store` takes a vector too, as `ol.vstore` does.
    pub(super) fn store(&self, arguments: Arguments) -> Result<()> {
        let [value, pointer, offset] = arguments.exactly(["v", "p", "i"])?;
        self.store_lanes(&value, [&pointer, &offset], None)
    }
}

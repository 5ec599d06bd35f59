use std::ptr;

use super::ContextRef;
use crate::handle::{bytes, string_ref};
use crate::{Diagnostic, Failed, SourcePosition};

handle! {
    /// Where in the source a piece of IR came from.
    Location, MlirLocation, "MlirLocation"
}
printed_by!(Location, mlirLocationPrint);

impl<'a> ContextRef<'a> {
    /// The location of IR that has no source.
    pub fn unknown_location(self) -> Location<'a> {
        Location::new(live!(mlirLocationUnknownGet(self.0)))
    }

    /// A place in a file. Lines and columns count from 1.
    pub fn location(self, file: &str, line: u32, column: u32) -> Location<'a> {
        Location::new(live!(mlirLocationFileLineColGet(self.0, string_ref(file), line, column)))
    }
}

impl<'a> Location<'a> {
    /// The context that owns it.
    pub fn context(self) -> ContextRef<'a> {
        ContextRef::new(live!(mlirLocationGetContext(self.0)))
    }

    /// The same place, as reached through a call.
    pub fn called_from(self, call: Self) -> Self {
        Self::new(live!(mlirLocationCallSiteGet(self.0, call.0)))
    }

    /// The same place, with the name that the source gives to what is made there.
    pub fn named(self, name: &str) -> Self {
        Self::new(live!(mlirLocationNameGet(self.context().0, string_ref(name), self.0)))
    }

    /// The name that [`named`](Self::named) gave it.
    pub fn name(self) -> Option<String> {
        use mlir_sys::*;
        // SAFETY: each accessor is called on a location of its own kind, and a name lives as long
        // as the context.
        unsafe {
            if mlirLocationIsACallSite(self.0) {
                return Self::new(mlirLocationCallSiteGetCallee(self.0)).name();
            }
            let name = mlirLocationIsAName(self.0).then(|| mlirLocationNameGetName(self.0))?;
            Some(String::from_utf8_lossy(bytes(mlirIdentifierStr(name))).into_owned())
        }
    }

    /// Reports an error here.
    pub fn error(self, message: impl Into<String>) -> Failed {
        Diagnostic::new(self, message).error()
    }

    /// The place in a file, followed by the calls that were inlined on the way there.
    pub fn positions(self) -> Vec<SourcePosition> {
        use mlir_sys::*;
        let of = |raw| Self::new(raw).positions();
        // SAFETY: each accessor is called on a location of its own kind. A fused location writes
        // as many parts as it says it has, and file names live as long as the context.
        unsafe {
            if mlirLocationIsAFileLineColRange(self.0) {
                let file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(self.0));
                vec![SourcePosition {
                    file: String::from_utf8_lossy(bytes(file)).into_owned(),
                    line: mlirLocationFileLineColRangeGetStartLine(self.0) as u32,
                    column: mlirLocationFileLineColRangeGetStartColumn(self.0) as u32,
                    length: 0,
                }]
            } else if mlirLocationIsACallSite(self.0) {
                let callee = of(mlirLocationCallSiteGetCallee(self.0));
                [callee, of(mlirLocationCallSiteGetCaller(self.0))].concat()
            } else if mlirLocationIsAName(self.0) {
                of(mlirLocationNameGetChildLoc(self.0))
            } else if mlirLocationIsAFused(self.0) {
                let count = mlirLocationFusedGetNumLocations(self.0) as usize;
                let mut parts = vec![MlirLocation { ptr: ptr::null() }; count];
                mlirLocationFusedGetLocations(self.0, parts.as_mut_ptr());
                let mut known = parts.into_iter().map(of).filter(|part| !part.is_empty());
                known.next().unwrap_or_default()
            } else {
                Vec::new()
            }
        }
    }
}

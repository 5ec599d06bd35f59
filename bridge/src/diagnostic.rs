//! Errors and warnings: as passes emit them, and as a program collects them.

use mlir_sys::MlirDiagnostic;

pub use crate::ffi::ir::Severity;
use crate::ffi::ir::{Note, emit_diagnostic};
use crate::handle::collect_text;
use crate::ir::Location;

/// Says that an error has been reported through the context's diagnostics.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Failed;

/// A diagnostic on its way to the context's handler.
#[must_use = "a diagnostic does nothing until it is emitted"]
pub struct Diagnostic<'a> {
    location: Location<'a>,
    message: String,
    notes: Vec<Note<'a>>,
}

impl<'a> Diagnostic<'a> {
    /// Starts a diagnostic.
    pub fn new(location: Location<'a>, message: impl Into<String>) -> Self {
        let (message, notes) = (message.into(), Vec::new());
        Self { location, message, notes }
    }

    /// Points at a related place.
    pub fn note(mut self, location: Location<'a>, message: impl Into<String>) -> Self {
        let message = message.into();
        self.notes.push(Note { location, message });
        self
    }

    /// Emits it as an error.
    pub fn error(self) -> Failed {
        emit_diagnostic(Severity::Error, self.location, &self.message, &self.notes);
        Failed
    }

    /// Emits it as a warning.
    pub fn warning(self) {
        emit_diagnostic(Severity::Warning, self.location, &self.message, &self.notes);
    }

    /// Emits it for information only.
    pub fn remark(self) {
        emit_diagnostic(Severity::Remark, self.location, &self.message, &self.notes);
    }
}

/// A place in a source file. Lines and columns count from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourcePosition {
    /// The file's name, as it was given to the parser.
    pub file: String,
    /// The line.
    pub line: u32,
    /// The column, in bytes.
    pub column: u32,
    /// How many bytes from there on are meant; 0 if that is not known.
    pub length: u32,
}

/// An emitted diagnostic, which no longer depends on its context.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    /// How serious it is.
    pub severity: Severity,
    /// Where it points, followed by the calls that led there. Empty if that is unknown.
    pub positions: Vec<SourcePosition>,
    /// What it says.
    pub message: String,
    /// How to put it right.
    pub help: Option<String>,
    /// Related places.
    pub notes: Vec<Report>,
}

impl Report {
    /// An error that belongs to no place in the source.
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            positions: Vec::new(),
            message: message.into(),
            help: None,
            notes: Vec::new(),
        }
    }

    pub(crate) fn copy_of(raw: MlirDiagnostic) -> Self {
        let severity = match live!(mlirDiagnosticGetSeverity(raw)) {
            mlir_sys::MlirDiagnosticSeverity_MlirDiagnosticError => Severity::Error,
            mlir_sys::MlirDiagnosticSeverity_MlirDiagnosticWarning => Severity::Warning,
            _ => Severity::Remark,
        };
        let notes = (0..live!(mlirDiagnosticGetNumNotes(raw)))
            // SAFETY: the index is below the count.
            .map(|i| Self::copy_of(unsafe { mlir_sys::mlirDiagnosticGetNote(raw, i) }));
        Self {
            severity,
            positions: Location::new(live!(mlirDiagnosticGetLocation(raw))).positions(),
            message: collect_text(|sink, data| live!(mlirDiagnosticPrint(raw, sink, data))),
            help: None,
            notes: notes.collect(),
        }
    }
}

//! Errors and warnings: as passes emit them, and as a program collects them.

use mlir_sys::MlirDiagnostic;
use oven_report::Report;

use crate::ffi::ir::{Note, Severity, emit_diagnostic};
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

/// Makes a diagnostic independent of its context.
pub(crate) fn report_of(raw: MlirDiagnostic) -> Report {
    let severity = match live!(mlirDiagnosticGetSeverity(raw)) {
        mlir_sys::MlirDiagnosticSeverity_MlirDiagnosticError => oven_report::Severity::Error,
        mlir_sys::MlirDiagnosticSeverity_MlirDiagnosticWarning => oven_report::Severity::Warning,
        _ => oven_report::Severity::Remark,
    };
    let notes = (0..live!(mlirDiagnosticGetNumNotes(raw)))
        // SAFETY: the index is below the count.
        .map(|i| report_of(unsafe { mlir_sys::mlirDiagnosticGetNote(raw, i) }));
    Report {
        severity,
        positions: Location::new(live!(mlirDiagnosticGetLocation(raw))).positions(),
        message: collect_text(|sink, data| live!(mlirDiagnosticPrint(raw, sink, data))),
        help: None,
        notes: notes.collect(),
    }
}

//! Errors and warnings as plain data, which a front end can make without knowing MLIR.

/// How serious a diagnostic is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The input is refused.
    Error,
    /// The input is accepted, but is probably not what its author meant.
    Warning,
    /// For information only.
    Remark,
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

/// An error or a warning.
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
}

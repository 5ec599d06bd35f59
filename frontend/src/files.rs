//! The parsed source: a file and those that it imports, or the functions of a snapshot.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use oven_report::{Report, SourcePosition};
use ruff_python_ast::{Expr, ExprStringLiteral, Stmt, StmtFunctionDef};
use ruff_source_file::LineIndex;
use ruff_text_size::{TextRange, TextSize};

use crate::extent;
use crate::fault::{Fault, Result, Span};
use crate::modules::globals::Globals;
use crate::modules::top_level::{self, TopLevel};
use crate::names::nested::{Scope, Scopes, definition_of};
use crate::object::FunctionId;
use crate::snapshot::Excerpt;

const MAX_BYTES: usize = 16 << 20;

/// A Python file.
#[derive(Debug, Clone)]
pub struct SourceFile {
    /// What diagnostics and locations call it.
    pub name: String,
    /// Its text in UTF-8, without a byte order mark.
    pub bytes: Vec<u8>,
}

pub(crate) struct File {
    pub(crate) name: Arc<str>,
    /// Its dotted name; empty for the file being compiled.
    pub(crate) module: String,
    /// What relative imports start from: the same, but with `.__init__` for a package.
    pub(crate) path: String,
    pub(crate) body: Vec<TopLevel>,
    pub(crate) globals: Globals,
    scopes: Scopes,
    /// Why it could not be read. That matters only if something in it is used.
    pub(crate) fault: Option<Fault>,
    source: SourceFile,
    lines: LineIndex,
    /// What to add to its line numbers, if it is an excerpt of the file with that name.
    line_shift: i32,
}

pub(crate) struct Files(pub(crate) Vec<File>);

impl Files {
    pub(crate) const MAIN: usize = 0;

    /// One file for each function of a running program.
    pub(crate) fn of_functions<'e>(
        excerpts: impl IntoIterator<Item = &'e Excerpt>,
    ) -> std::result::Result<Self, Vec<Report>> {
        let files =
            Self((0..).zip(excerpts).map(|(index, it)| File::of_function(index, it)).collect());
        let faults = files.0.iter().filter_map(|file| files.describe(file.fault.clone()?));
        let reports: Vec<_> = faults.collect();
        if reports.is_empty() { Ok(files) } else { Err(reports) }
    }

    pub(crate) fn get(&self, file: usize) -> &File {
        &self.0[file]
    }

    pub(crate) fn function(&self, id: FunctionId) -> &StmtFunctionDef {
        if let Some(nested) = self.scope(id).and_then(Scope::function) {
            return nested;
        }
        let statement = &self.0[id.file].body[id.statement].syntax;
        statement.as_function_def_stmt().expect("a FunctionId names a definition")
    }

    /// The nested scope with this number, unless the number is a top-level statement's.
    pub(crate) fn scope(&self, id: FunctionId) -> Option<&Scope> {
        let file = &self.0[id.file];
        file.scopes.get(id.statement.checked_sub(file.body.len())?)
    }

    /// The top-level statement that evaluates a function's header, unless another function does.
    pub(crate) fn statement_of(&self, id: FunctionId) -> Option<usize> {
        self.scope(id).map_or(Some(id.statement), |scope| scope.class_statement)
    }

    /// How many top-level statements its defaults, annotations and decorators see.
    pub(crate) fn scope_of_header(&self, id: FunctionId) -> usize {
        self.statement_of(id).unwrap_or(id.statement)
    }

    pub(crate) fn scope_at(
        &self,
        span: Span,
        study: impl FnOnce() -> Scope,
    ) -> Option<(FunctionId, &Scope)> {
        let file = &self.0[span.file];
        let statement = file.body.len() + file.scopes.find(span.range, study)?;
        let id = FunctionId { file: span.file, statement };
        Some((id, self.scope(id)?))
    }

    pub(crate) fn position(&self, span: Span) -> SourcePosition {
        let file = &self.0[span.file];
        let (line, column) = file.line_and_column(span.range.start());
        SourcePosition {
            file: file.name.to_string(),
            line,
            column,
            length: span.range.len().into(),
        }
    }

    pub(crate) fn describe(&self, fault: Fault) -> Option<Report> {
        let details = fault.0?;
        let at = |span, message| Report {
            positions: vec![self.position(span)],
            ..Report::error(message)
        };
        Some(Report {
            positions: details.span.map(|span| self.position(span)).into_iter().collect(),
            help: details.help,
            notes: details.notes.into_iter().map(|(span, note)| at(span, note)).collect(),
            ..Report::error(details.message)
        })
    }

    pub(crate) fn into_sources(self) -> Vec<SourceFile> {
        self.0.into_iter().map(|file| file.source).collect()
    }
}

impl File {
    pub(crate) fn parse(index: usize, module: String, source: SourceFile) -> Self {
        let at = |offset: usize| Span {
            file: index,
            range: TextRange::empty(TextSize::new(offset as u32)),
        };
        let (text, fault) = match str::from_utf8(&source.bytes) {
            _ if source.bytes.len() > MAX_BYTES => {
                ("", Some(Fault::new("the file is over the limit of 16 MiB").at(at(0))))
            }
            Ok(text) => {
                let fault = |(message, offset)| Fault::new(message).at(at(offset));
                (text, extent::check(text).err().map(fault))
            }
            Err(error) => {
                let valid = source.bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                let fault = Fault::new("this is not UTF-8").help("save the file as UTF-8");
                (valid, Some(fault.at(at(error.valid_up_to()))))
            }
        };
        let parsed = fault.map_or(Ok(()), Err).and_then(|()| {
            ruff_python_parser::parse_module(text).map_err(|error| {
                let span = Span { file: index, range: error.location };
                Fault::new(format!("invalid syntax: {}", error.error)).at(span)
            })
        });
        let (body, fault): (Vec<_>, _) = match parsed {
            Ok(parsed) => (top_level::flatten(parsed.into_suite()), None),
            Err(fault) => (Vec::new(), Some(fault)),
        };
        let (name, lines) = (source.name.as_str().into(), LineIndex::from_source_text(text));
        let is_package = source.name.ends_with("__init__.py") && !module.is_empty();
        let path = if is_package { format!("{module}.__init__") } else { module.clone() };
        let globals = Globals::of(&body, &path);
        let scopes = Scopes::of(body.iter().map(|statement| &statement.syntax));
        Self { name, globals, scopes, module, path, body, fault, source, lines, line_shift: 0 }
    }

    /// A file whose one statement is the excerpt's function. It has a fault if there is none.
    fn of_function(index: usize, excerpt: &Excerpt) -> Self {
        // An indented `def` parses only in a block, a lambda's lines only in brackets, and their
        // columns must stay.
        let (opening, closing) = match &excerpt.text {
            text if text.trim_start().starts_with("lambda") => ("(", ")"),
            text if text.starts_with(char::is_whitespace) => ("if True:", ""),
            _ => ("", ""),
        };
        let bytes = format!("{opening}\n{}{closing}", excerpt.text).into();
        let source = SourceFile { name: excerpt.file.clone(), bytes };
        let mut file = Self::parse(index, String::new(), source);
        file.line_shift = excerpt.line as i32 - 2;
        let function = file.body.pop().and_then(|last| match last.syntax {
            Stmt::Expr(statement) => statement.value.as_lambda_expr().map(definition_of),
            other => other.function_def_stmt(),
        });
        let Some(function) = function else {
            let range = TextRange::empty(TextSize::new(opening.len() as u32 + 1));
            let fault = Fault::new("this is not a function that `def` has made");
            file.fault.get_or_insert(fault.at(Span { file: index, range }));
            return file;
        };
        if index != Files::MAIN {
            file.module = format!("_oven_{index}_{}", function.name);
        }
        file.body = top_level::flatten([function.into()]);
        file
    }

    pub(crate) fn text_at(&self, range: TextRange) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.source.bytes[Range::<usize>::from(range)])
    }

    /// Both count from 1, and the column in bytes.
    pub(crate) fn line_and_column(&self, offset: TextSize) -> (u32, u32) {
        let line = self.lines.line_index(offset);
        let start = self.lines.line_starts()[line.to_zero_indexed()];
        ((line.get() as u32).saturating_add_signed(self.line_shift), u32::from(offset - start) + 1)
    }
}

/// The expression in a quoted annotation.
pub(crate) fn unquoted(quoted: &ExprStringLiteral) -> Result<Expr> {
    expression_in(quoted.value.to_str().trim(), quoted.range)
}

/// The expression that a text spells, with all its parts at one place.
pub(crate) fn expression_in(text: &str, place: TextRange) -> Result<Expr> {
    extent::check(text).map_err(|(message, _)| Fault::new(message))?;
    let parsed = ruff_python_parser::parse_expression(text);
    let parsed = parsed.map_err(|error| Fault::new(format!("invalid syntax: {}", error.error)))?;
    let mut inner = parsed.into_expr();
    ruff_python_ast::relocate::relocate_expr(&mut inner, place);
    Ok(inner)
}

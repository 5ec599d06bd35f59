//! The parsed source, with the files that it imports.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use oven_bridge::SourcePosition;
use ruff_python_ast::StmtFunctionDef;
use ruff_source_file::LineIndex;
use ruff_text_size::{TextRange, TextSize};

use crate::extent;
use crate::fault::{Fault, Span};
use crate::names::changes::Changes;
use crate::names::globals::Globals;
use crate::names::marks::Marks;
use crate::names::top_level::{self, TopLevel};
use crate::names::{self, vocabulary};
use crate::object::FunctionId;

const MAX_BYTES: usize = 16 << 20;

/// A Python file.
#[derive(Debug, Clone)]
pub struct SourceFile {
    /// What diagnostics and locations call it.
    pub name: String,
    /// Its text in UTF-8, without a byte order mark.
    pub bytes: Vec<u8>,
    /// What to add to its line numbers, if it is an excerpt of the file with that name.
    pub line_shift: i32,
}

pub(crate) struct File {
    pub(crate) name: Arc<str>,
    /// Its dotted name; empty for the file being compiled.
    pub(crate) module: String,
    /// What relative imports start from: the same, but with `.__init__` for a package.
    pub(crate) path: String,
    pub(crate) body: Vec<TopLevel>,
    pub(crate) globals: Globals,
    /// Why it could not be read. That matters only if something in it is used.
    pub(crate) fault: Option<Fault>,
    source: SourceFile,
    lines: LineIndex,
}

/// The file of each dotted name that is imported, if it is one of the user's.
pub(crate) type Modules = HashMap<String, Option<usize>>;

pub(crate) struct Files {
    files: Vec<File>,
    modules: Modules,
    pub(crate) changes: Changes,
    pub(crate) marks: Marks,
}

impl Files {
    pub(crate) const MAIN: usize = 0;

    pub(crate) fn load(main: SourceFile, import: &dyn Fn(&str) -> Option<SourceFile>) -> Self {
        let mut files = vec![File::parse(Self::MAIN, String::new(), main)];
        let (mut modules, mut next) = (HashMap::new(), 0);
        while let Some(file) = files.get(next) {
            for module in file.globals.imports.clone() {
                modules.entry(module).or_insert_with_key(|module| {
                    let source = (!vocabulary::is_built_in(module)).then(|| import(module))??;
                    files.push(File::parse(files.len(), module.clone(), source));
                    Some(files.len() - 1)
                });
            }
            next += 1;
        }
        let (changes, marks) = names::study_host_code(&files, &modules);
        Self { files, modules, changes, marks }
    }

    pub(crate) fn get(&self, file: usize) -> &File {
        &self.files[file]
    }

    pub(crate) fn module(&self, name: &str) -> Option<usize> {
        *self.modules.get(name)?
    }

    pub(crate) fn function(&self, id: FunctionId) -> &StmtFunctionDef {
        let statement = &self.files[id.file].body[id.statement].syntax;
        statement.as_function_def_stmt().expect("a FunctionId names a definition")
    }

    pub(crate) fn position(&self, span: Span) -> SourcePosition {
        let file = &self.files[span.file];
        let (line, column) = file.line_and_column(span.range.start());
        SourcePosition {
            file: file.name.to_string(),
            line,
            column,
            length: span.range.len().into(),
        }
    }

    pub(crate) fn into_sources(self) -> Vec<SourceFile> {
        self.files.into_iter().map(|file| file.source).collect()
    }
}

impl File {
    fn parse(index: usize, module: String, source: SourceFile) -> Self {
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
        Self { name, globals: Globals::of(&body, &path), module, path, body, fault, source, lines }
    }

    pub(crate) fn text_at(&self, range: TextRange) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.source.bytes[Range::<usize>::from(range)])
    }

    /// Both count from 1, and the column in bytes.
    pub(crate) fn line_and_column(&self, offset: TextSize) -> (u32, u32) {
        let line = self.lines.line_index(offset);
        let start = self.lines.line_starts()[line.to_zero_indexed()];
        (
            (line.get() as u32).saturating_add_signed(self.source.line_shift),
            u32::from(offset - start) + 1,
        )
    }
}

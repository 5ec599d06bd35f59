use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oven_dialect::builder::Program;
use oven_frontend::SourceFile;

/// A program to compile.
#[derive(Debug, Clone)]
pub struct Source(pub(crate) Kind);

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Mlir(SourceFile),
    Python(SourceFile, Imports),
    Built(Program),
}

/// Where the modules that Python imports come from.
#[derive(Debug, Clone)]
pub(crate) enum Imports {
    None,
    Folder(PathBuf),
    Excerpts(Arc<[Excerpt]>),
}

/// A module that has been made from part of a file, such as one function of a running program.
#[derive(Debug, Clone)]
pub struct Excerpt {
    /// The name that other excerpts import it by.
    pub module: String,
    /// Its Python.
    pub text: String,
    /// The file's name, for diagnostics.
    pub file: String,
    /// The file's text, likewise.
    pub file_text: Arc<str>,
    /// What to add to the number of one of its lines for that line's number in the file.
    pub line_shift: i32,
}

impl Excerpt {
    fn to_file(&self) -> SourceFile {
        SourceFile { line_shift: self.line_shift, ..file(&self.file, self.text.as_str()) }
    }
}

impl Imports {
    pub(crate) fn find(&self, module: &str) -> Option<SourceFile> {
        match self {
            Self::None => None,
            // `from . import` and `from .. import` in the main file.
            Self::Folder(folder) if module.is_empty() => {
                read_file(&folder.join("__init__.py")).ok()
            }
            Self::Folder(_) if module.split('.').any(str::is_empty) => None,
            Self::Folder(folder) => {
                let stem = module.split('.').fold(folder.to_owned(), |path, part| path.join(part));
                read_file(&stem.join("__init__.py"))
                    .or_else(|_| read_file(&stem.with_extension("py")))
                    .ok()
            }
            Self::Excerpts(all) => all.iter().find(|it| it.module == module).map(Excerpt::to_file),
        }
    }

    /// The files that diagnostics show, given those that were compiled.
    pub(crate) fn shown(&self, compiled: Vec<SourceFile>) -> Vec<SourceFile> {
        let Self::Excerpts(all) = self else { return compiled };
        let texts: HashMap<_, _> = all.iter().map(|it| (&it.file, &it.file_text)).collect();
        texts.into_iter().map(|(name, text)| file(name, text.as_bytes())).collect()
    }
}

fn file(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> SourceFile {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let bytes = bytes.into();
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).map(Vec::from).unwrap_or(bytes);
    SourceFile { name: name.into(), bytes, line_shift: 0 }
}

pub(crate) fn read_file(path: &Path) -> io::Result<SourceFile> {
    Ok(file(path.display().to_string(), read_bounded(File::open(path)?)?))
}

/// Stops a little past the largest limit, so that an endless input gets to its refusal.
pub(crate) fn read_bounded(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(oven_bridge::MAX_SOURCE_BYTES as u64 + 16).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Source {
    /// MLIR, as text or bytecode. Diagnostics call it `name`.
    pub fn mlir(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self(Kind::Mlir(file(name, bytes)))
    }

    /// Python that imports no file of the user's. Diagnostics call it `name`.
    pub fn python(name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        Self(Kind::Python(file(name, text), Imports::None))
    }

    /// Python whose main module is `first`, and which may import that and the `others`.
    pub fn excerpts(first: Excerpt, others: impl IntoIterator<Item = Excerpt>) -> Self {
        Self(Kind::Python(
            first.to_file(),
            Imports::Excerpts([first].into_iter().chain(others).collect()),
        ))
    }

    /// Python or MLIR, whichever the bytes are. Python imports files from `folder`.
    ///
    /// It is MLIR if it is bytecode, or if its first word is one that only MLIR can start with.
    pub fn detect(name: impl Into<String>, bytes: impl Into<Vec<u8>>, folder: &Path) -> Self {
        const MLIR_OPENINGS: [&[u8]; 10] = [
            b"ML\xefR",
            b"//",
            b"!",
            b"module {",
            b"module @",
            b"module attributes",
            b"func.func",
            b"gpu.module",
            b"llvm.",
            b"\"builtin.module\"",
        ];
        let file = file(name, bytes);
        // `#` starts a comment in Python, and in MLIR an alias, after which something else follows.
        let lines = file.bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let first =
            { lines }.find(|line| !line.is_empty() && !line.starts_with(b"#")).unwrap_or_default();
        let is_mlir = MLIR_OPENINGS.iter().any(|opening| first.starts_with(opening));
        Self(if is_mlir {
            Kind::Mlir(file)
        } else {
            Kind::Python(file, Imports::Folder(folder.into()))
        })
    }

    /// Reads a file: Python if its name ends in `.py`, MLIR for `.mlir`, and else as it looks.
    pub fn read(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        // Python imports from beside the file that a link leads to.
        let linked = path.is_symlink().then(|| path.canonicalize().ok()).flatten();
        let real = linked.as_deref().unwrap_or(path);
        let (file, folder) = (read_file(path)?, real.parent().unwrap_or(real));
        Ok(match path.extension().and_then(|extension| extension.to_str()) {
            Some("py") => Self(Kind::Python(file, Imports::Folder(folder.into()))),
            Some("mlir") => Self(Kind::Mlir(file)),
            _ => Self::detect(file.name, file.bytes, folder),
        })
    }
}

impl From<Program> for Source {
    fn from(program: Program) -> Self {
        Self(Kind::Built(program))
    }
}

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oven_dialect::builder::Program;
use oven_frontend::snapshot::{Excerpt, Outline, Snapshot};
use oven_frontend::{Declaration, Outcome, SourceFile};

use crate::{Diagnostics, Error, workspace};

/// A program to compile.
#[derive(Debug, Clone)]
pub struct Source(pub(crate) Kind);

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Mlir(SourceFile),
    Python(Python),
    Built(Program),
}

#[derive(Debug, Clone)]
pub(crate) enum Python {
    /// With the folder that it imports from.
    File(SourceFile, Option<PathBuf>),
    Snapshot(Arc<Snapshot>),
}

impl Python {
    pub(crate) fn compile(&self, options: &oven_frontend::Options) -> Outcome {
        match self {
            Self::File(file, folder) => {
                oven_frontend::compile(file.clone(), &|it| import(folder.as_ref()?, it), options)
            }
            Self::Snapshot(snapshot) => oven_frontend::compile_snapshot(snapshot, options),
        }
    }
}

fn import(folder: &Path, module: &str) -> Option<SourceFile> {
    match module {
        // `from . import` and `from .. import` in the main file.
        "" => read_file(&folder.join("__init__.py")).ok(),
        _ if module.split('.').any(str::is_empty) => None,
        _ => {
            let stem = module.split('.').fold(folder.to_owned(), |path, part| path.join(part));
            read_file(&stem.join("__init__.py"))
                .or_else(|_| read_file(&stem.with_extension("py")))
                .ok()
        }
    }
}

/// Finds what a [`Snapshot`] must hold for a function of a running Python program.
pub fn outline(function: &Excerpt) -> Result<Outline, Error> {
    let outline = workspace::with(|| oven_frontend::outline(function));
    outline.map_err(|reports| Error::Source(Diagnostics::new(reports, Vec::new())))
}

fn file(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> SourceFile {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let bytes = bytes.into();
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).map(Vec::from).unwrap_or(bytes);
    SourceFile { name: name.into(), bytes }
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

    /// The kernels of a Python file, unless an error hides them.
    pub(crate) fn declarations(&self) -> Option<Vec<Declaration>> {
        let Kind::Python(Python::File(file, folder)) = &self.0 else { return None };
        let import = |module: &str| import(folder.as_ref()?, module);
        workspace::with(|| oven_frontend::declarations(file.clone(), &import))
    }

    pub(crate) fn is_mlir(&self) -> bool {
        matches!(self.0, Kind::Mlir(_))
    }

    /// Python that imports no file of the user's. Diagnostics call it `name`.
    pub fn python(name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        Self(Kind::Python(Python::File(file(name, text), None)))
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
            Kind::Python(Python::File(file, Some(folder.into())))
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
            Some("py") => Self(Kind::Python(Python::File(file, Some(folder.into())))),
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

impl From<Snapshot> for Source {
    fn from(snapshot: Snapshot) -> Self {
        Self(Kind::Python(Python::Snapshot(snapshot.into())))
    }
}

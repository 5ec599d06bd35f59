use std::path::{Path, PathBuf};
use std::{fs, io};

use oven_dialect::builder::Program;
use oven_frontend::SourceFile;

/// A program to compile.
#[derive(Debug, Clone)]
pub struct Source(pub(crate) Kind);

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Mlir(SourceFile),
    /// With the folder that holds the files which it may import.
    Python(SourceFile, Option<PathBuf>),
    Built(Program),
}

fn file(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> SourceFile {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let bytes = bytes.into();
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).map(Vec::from).unwrap_or(bytes);
    SourceFile { name: name.into(), bytes }
}

pub(crate) fn read_file(path: &Path) -> io::Result<SourceFile> {
    Ok(file(path.display().to_string(), fs::read(path)?))
}

/// The file of a Python module in a folder.
pub(crate) fn find_module(folder: &Path, module: &str) -> Option<SourceFile> {
    let stem = module.split('.').fold(folder.to_owned(), |path, part| path.join(part));
    read_file(&stem.join("__init__.py")).or_else(|_| read_file(&stem.with_extension("py"))).ok()
}

impl Source {
    /// MLIR, as text or bytecode. Diagnostics call it `name`.
    pub fn mlir(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self(Kind::Mlir(file(name, bytes)))
    }

    /// Python that imports no file of the user's. Diagnostics call it `name`.
    pub fn python(name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        Self(Kind::Python(file(name, text), None))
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
        Self(if is_mlir { Kind::Mlir(file) } else { Kind::Python(file, Some(folder.into())) })
    }

    /// Reads a file: Python if its name ends in `.py`, MLIR for `.mlir`, and else as it looks.
    pub fn read(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        // Python imports from beside the file that a link leads to.
        let linked = path.is_symlink().then(|| path.canonicalize().ok()).flatten();
        let real = linked.as_deref().unwrap_or(path);
        let (file, folder) = (read_file(path)?, real.parent().unwrap_or(real));
        Ok(match path.extension().and_then(|extension| extension.to_str()) {
            Some("py") => Self(Kind::Python(file, Some(folder.into()))),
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

use std::path::Path;
use std::{fs, io};

/// A program to compile.
#[derive(Debug, Clone)]
pub struct Source {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

impl Source {
    /// MLIR, as text or bytecode. Diagnostics call it `name`.
    pub fn mlir(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        let bytes = bytes.into();
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).map(Vec::from).unwrap_or(bytes);
        Self { name: name.into(), bytes }
    }

    /// Reads a file.
    pub fn read(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self::mlir(path.as_ref().display().to_string(), fs::read(path)?))
    }
}

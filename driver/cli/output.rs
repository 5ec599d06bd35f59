//! Writes the output whole or not at all, and not over a source.

use std::fs;
use std::io::{self, Write};
use std::path::{self, Path};

use crate::cli::arguments::Stream;
use crate::whole_files;

pub fn write(destination: &Stream, bytes: &[u8]) -> io::Result<()> {
    let Stream::File(path) = destination else {
        let mut stdout = io::stdout();
        return match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            // A reader such as `head` has all that it wants.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome,
        };
    };
    match fs::metadata(path) {
        // A device or a pipe cannot be replaced.
        Ok(existing) if !existing.is_file() => fs::write(path, bytes),
        Ok(_) => whole_files::write(&[(&path.canonicalize()?, bytes)]),
        Err(_) => {
            let path = path::absolute(path)?;
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            whole_files::write(&[(&path, bytes)])
        }
    }
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Refuses a file that a source may import, under this name or the one that it links to.
pub fn spare_python(path: &Path) -> Result<(), String> {
    let is_python = |path: &Path| path.extension().is_some_and(|extension| extension == "py");
    if path.canonicalize().is_ok_and(|real| is_python(path) || is_python(&real)) {
        return Err(format!("the output would replace {}, which is Python", path.display()));
    }
    Ok(())
}

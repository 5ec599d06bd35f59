//! The steps after LLVM, which work on files.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use oven_bridge::backend::link_elf;
use oven_dialect::Chip;

use crate::Target;

pub(crate) fn no_temporary_file(error: io::Error) -> String {
    format!("cannot use a temporary file in {}: {error}", env::temp_dir().display())
}

/// Lets `tool` turn an input file into an output file, in a folder that is removed afterwards.
pub(crate) fn through_files(
    input: &[u8],
    tool: impl FnOnce(&Path, &Path) -> Result<(), String>,
) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().map_err(no_temporary_file)?;
    let (from, to) = (folder.path().join("input"), folder.path().join("output"));
    fs::write(&from, input).map_err(no_temporary_file)?;
    tool(&from, &to).map_err(|message| message.replace(&*from.to_string_lossy(), "the code"))?;
    fs::read(to).map_err(no_temporary_file)
}

/// Links an object into a shared one. Only on the CPU is there a loader that finds other symbols.
pub(super) fn link(object: &[u8], target: Target) -> Result<Vec<u8>, String> {
    through_files(object, |from, to| {
        let symbols =
            if matches!(target, Target::Cpu(_)) { "-Bsymbolic" } else { "--no-undefined" };
        let options = ["-shared", symbols, "--no-demangle", "-o"].map(AsRef::as_ref);
        link_elf(&[&options[..], &[to.as_os_str(), from.as_os_str()]].concat())
    })
}

/// Assembles PTX with NVIDIA's `ptxas`.
pub(super) fn ptxas(ptx: &[u8], chip: Chip) -> Result<Vec<u8>, String> {
    through_files(ptx, |from, to| {
        let mut command = Command::new("ptxas");
        let run = command.args(["--gpu-name", chip.name(), "-o"]).args([to, from]).output();
        let run = run.map_err(|error| {
            format!("a cubin needs ptxas on PATH, from CUDA or PyPI's nvidia-cuda-nvcc: {error}")
        })?;
        let messages = || String::from_utf8_lossy(&run.stderr).into_owned();
        if run.status.success() { Ok(()) } else { Err(messages()) }
    })
}

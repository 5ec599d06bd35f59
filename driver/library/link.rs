//! From a library's LLVM text to its file, with the LLVM and lld in this process.

use std::{fs, io};

use oven_bridge::backend::link_elf;

use super::{LAUNCHER, LAUNCHER_FILE};
use crate::LlvmModule;

const OPTIONS: [&str; 8] = [
    "-shared",
    "--no-undefined",
    "--strip-all",
    "--eh-frame-hdr",
    // The launcher lies beside it, wherever the two are moved.
    "-rpath",
    "$ORIGIN",
    // The launcher knows a loaded kernel by its address in the table.
    "-z",
    "nodelete",
];

pub(super) fn link(text: &str, soname: &str) -> Result<Vec<u8>, String> {
    let describe = |error: io::Error| format!("cannot use a temporary file: {error}");
    let folder = tempfile::tempdir().map_err(describe)?;
    let [output, object, launcher] =
        ["output", "table.o", LAUNCHER_FILE].map(|name| folder.path().join(name));
    fs::write(&object, LlvmModule::portable_object(text)?).map_err(describe)?;
    fs::write(&launcher, LAUNCHER).map_err(describe)?;
    let options = OPTIONS.into_iter().chain(["-soname", soname, "-o"]).map(AsRef::as_ref);
    let files = [&output, &object, &launcher].map(|path| path.as_os_str());
    link_elf(&options.chain(files).collect::<Vec<_>>())?;
    fs::read(output).map_err(describe)
}

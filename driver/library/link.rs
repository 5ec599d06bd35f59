//! From a library's LLVM text to its file, with the LLVM and lld in this process.

use std::fs;
use std::path::Path;

use oven_bridge::backend::link_elf;

use super::{LAUNCHER, LAUNCHER_FILE};
use crate::LlvmModule;
use crate::codegen::tools::{no_temporary_file, through_files};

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
    through_files(&LlvmModule::portable_object(text)?, |object, output| {
        let launcher = object.with_file_name(LAUNCHER_FILE);
        fs::write(&launcher, LAUNCHER).map_err(no_temporary_file)?;
        let options = OPTIONS.into_iter().chain(["-soname", soname, "-o"]).map(AsRef::as_ref);
        let files = [output, object, &launcher].map(Path::as_os_str);
        link_elf(&options.chain(files).collect::<Vec<_>>())
    })
}

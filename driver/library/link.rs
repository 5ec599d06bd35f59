//! From a library's LLVM text to its file, with the LLVM and lld in this process.

use super::LAUNCHER;
use crate::LlvmModule;
use crate::codegen::tools::lld;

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
    let options = [&OPTIONS[..], &["-soname", soname]].concat();
    lld(&options, &[&LlvmModule::portable_object(text)?, LAUNCHER])
}

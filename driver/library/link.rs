//! From a library's LLVM text to its file, with the LLVM and lld in this process.

use super::LAUNCHER_FILE;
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

/// All that a library needs of the launcher. The real one may be a user's file, and lld ends the process
/// if it cannot read an input.
const LAUNCHER_STUB: &str = "define void @oven_launch() { unreachable }";

pub(super) fn link(text: &str, soname: &str, architecture: &str) -> Result<Vec<u8>, String> {
    let object = |text| LlvmModule::portable_object(text, architecture);
    let launcher = lld(&["-shared", "-soname", LAUNCHER_FILE], &[&object(LAUNCHER_STUB)?])?;
    let options = [&OPTIONS[..], &["-soname", soname]].concat();
    lld(&options, &[&object(text)?, &launcher])
}

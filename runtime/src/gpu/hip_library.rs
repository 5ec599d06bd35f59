//! Finds `libamdhip64`.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libloading::Library;

use super::driver::unusable;
use crate::{Error, Result};

/// The last comes only with ROCm's development files.
const NAMES: [&str; 3] = ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"];

/// ROCm installs itself outside the loader's path.
const DEFAULT_FOLDER: &str = "/opt/rocm/lib";

/// PyTorch brings its own copy, whose streams and memory mean nothing to another. So if the process
/// has loaded one, no other will do.
pub(super) fn open() -> Result<Library> {
    // SAFETY: the driver's initialisers ask nothing of us.
    let load = |file: &Path| unsafe { Library::new(file) };
    if let Some(file) = loaded_copy() {
        return load(&file).map_err(unusable);
    }
    let chosen = std::env::var_os("ROCM_PATH").filter(|path| !path.is_empty());
    let chosen = chosen.map(|path| Path::new(&path).join("lib"));
    let folders = chosen.into_iter().chain([PathBuf::new(), DEFAULT_FOLDER.into()]);
    // A file that is there and does not load says more than those that are not there.
    let mut telling = None;
    for file in folders.flat_map(|folder| NAMES.map(|name| folder.join(name))) {
        let refusal = match load(&file) {
            Ok(library) => return Ok(library),
            Err(error) => error.to_string(),
        };
        if !refusal.starts_with(&format!("{}: cannot open", file.display())) {
            telling.get_or_insert(refusal);
        }
    }
    Err(Error::NoDriver(telling.unwrap_or_else(|| {
        let names = NAMES.join(", ");
        format!("found none of {names} in $ROCM_PATH/lib, the loader's path or {DEFAULT_FOLDER}")
    })))
}

/// The loader's own name for it, which stays good when the file is replaced or removed.
fn loaded_copy() -> Option<PathBuf> {
    extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> c_int {
        // SAFETY: the loader describes a loaded object, and `found` is the variable below.
        let (name, found) =
            unsafe { (CStr::from_ptr((*object).dlpi_name), &mut *found.cast::<Option<PathBuf>>()) };
        let path = Path::new(OsStr::from_bytes(name.to_bytes()));
        let is_hip = path.file_name().is_some_and(|f| f.as_bytes().starts_with(b"libamdhip64"));
        *found = is_hip.then(|| path.into());
        is_hip.into()
    }
    let mut found: Option<PathBuf> = None;
    // SAFETY: `visit` gets the variable that it expects, and stops at the first copy.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
}

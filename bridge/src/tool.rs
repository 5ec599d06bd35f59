//! Offers dialects and passes to a host: `mlir-opt`, a tool like it, or a `Context`.

use std::ffi::{CStr, CString, OsString, c_char, c_int};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::sync::Mutex;
use std::{ptr, slice};

use crate::define::{DialectDefinition, PassDefinition};
use crate::extent::{self, Excess};
use crate::ffi;
use crate::ir::Registry;

/// The dialects and passes that a project adds to MLIR.
pub struct Extension {
    /// Its dialects.
    pub dialects: &'static [&'static DialectDefinition],
    /// Its passes and pipelines.
    pub passes: &'static [&'static PassDefinition],
}

impl Extension {
    pub(crate) fn register_dialects(&self, registry: Registry<'_>) {
        for dialect in self.dialects {
            ffi::dialect::register_dialect(registry, dialect);
        }
    }

    pub(crate) fn register_passes(&self) {
        // MLIR's pass registry is global, has no lock, and aborts on a second pipeline of one name.
        static REGISTERED: Mutex<Vec<&str>> = Mutex::new(Vec::new());
        let mut registered = REGISTERED.lock().unwrap_or_else(|error| error.into_inner());
        ffi::pass::register_branch_pass();
        for pass in self.passes {
            if !registered.contains(&pass.name) {
                registered.push(pass.name);
                ffi::pass::register_pass(pass);
            }
        }
    }
}

/// Runs `mlir-opt`, with all of MLIR and the extension, on a command line whose first word is its name.
// Inlined so that only the program that calls it refers to all of MLIR.
#[inline]
pub fn opt_main(
    overview: &CStr,
    extension: &Extension,
    arguments: impl IntoIterator<Item = OsString>,
) -> u8 {
    unsafe extern "C" {
        fn bridge_opt_main(
            count: c_int,
            arguments: *mut *mut c_char,
            overview: *const c_char,
            registry: Registry<'_>,
            accepts: unsafe extern "C" fn(*const c_char, *const u8, usize) -> bool,
        ) -> c_int;
    }

    extension.register_passes();
    run_tool(extension, arguments, |count, arguments, registry| {
        // SAFETY: `run_tool` gives the arguments as `main` would receive them.
        unsafe { bridge_opt_main(count, arguments, overview.as_ptr(), registry, accepts) }
    })
}

/// Likewise runs `mlir-lsp-server`, which serves an editor on standard input and output.
#[inline]
pub fn lsp_main(extension: &Extension, arguments: impl IntoIterator<Item = OsString>) -> u8 {
    unsafe extern "C" {
        fn bridge_lsp_main(
            count: c_int,
            arguments: *mut *mut c_char,
            registry: Registry<'_>,
        ) -> c_int;
    }

    run_tool(extension, arguments, |count, arguments, registry| {
        // SAFETY: `run_tool` gives the arguments as `main` would receive them.
        unsafe { bridge_lsp_main(count, arguments, registry) }
    })
}

/// Calls `main` with `argc`, `argv` and the extension's dialects.
fn run_tool(
    extension: &Extension,
    arguments: impl IntoIterator<Item = OsString>,
    main: impl FnOnce(c_int, *mut *mut c_char, Registry<'_>) -> c_int,
) -> u8 {
    // MLIR keeps pointers to the arguments until the process ends.
    let mut arguments: Vec<_> = arguments
        .into_iter()
        .filter_map(|argument| CString::new(argument.into_vec()).ok())
        .map(CString::into_raw)
        .collect();
    let count = arguments.len() as c_int;
    arguments.push(ptr::null_mut());

    Registry::with_new(|registry| {
        extension.register_dialects(registry);
        main(count, arguments.leak().as_mut_ptr(), registry) as u8
    })
}

/// Whether the input of `opt_main` is within the limits on text. If not, it says why.
///
/// # Safety
/// `name` must be a C string, and `text` must be `length` bytes.
unsafe extern "C" fn accepts(name: *const c_char, text: *const u8, length: usize) -> bool {
    // SAFETY: the caller vouches for both.
    let (name, text) = unsafe { (CStr::from_ptr(name), slice::from_raw_parts(text, length)) };
    let tell = |Excess { message, line, column }| {
        writeln!(io::stderr(), "{}:{line}:{column}: error: {message}", name.to_string_lossy())
    };
    extent::check_text(text).map_err(tell).is_ok()
}

/// Makes a `cdylib` a dialect plugin and a pass plugin for `mlir-opt`.
///
/// The arguments are the plugin's name and the path of a static [`Extension`]. The library must be
/// linked against the shared MLIR: see `dialect/plugin/build.rs`.
#[macro_export]
macro_rules! export_plugin {
    ($name:literal, $extension:path) => {
        const _: () = {
            use $crate::plugin::{self, Info, RegisterDialects, RegisterPasses};

            const NAME: &str = concat!($name, "\0");
            const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "\0");

            // SAFETY: this is the name and the signature that MLIR's plugin loader looks up.
            #[unsafe(no_mangle)]
            extern "C" fn mlirGetDialectPluginInfo() -> Info<RegisterDialects> {
                extern "C" fn register(registry: plugin::Registry<'_>) {
                    plugin::register_dialects(&$extension, registry);
                }
                Info::new(NAME, VERSION, register)
            }

            // SAFETY: as above.
            #[unsafe(no_mangle)]
            extern "C" fn mlirGetPassPluginInfo() -> Info<RegisterPasses> {
                extern "C" fn register() {
                    plugin::register_passes(&$extension);
                }
                Info::new(NAME, VERSION, register)
            }
        };
    };
}

/// What [`export_plugin!`] expands to.
#[doc(hidden)]
pub mod plugin {
    use super::Extension;

    /// A `DialectRegistry *`.
    #[repr(transparent)]
    pub struct Registry<'a>(crate::ir::Registry<'a>);

    pub type RegisterDialects = extern "C" fn(Registry<'_>);
    pub type RegisterPasses = extern "C" fn();

    /// MLIR's `DialectPluginLibraryInfo` or `PassPluginLibraryInfo`.
    #[repr(C)]
    pub struct Info<Register> {
        api_version: u32,
        name: *const u8,
        version: *const u8,
        register: Register,
    }

    impl<Register> Info<Register> {
        pub fn new(name: &'static str, version: &'static str, register: Register) -> Self {
            let (name, version) = (name.as_ptr(), version.as_ptr());
            Self { api_version: 1, name, version, register }
        }
    }

    pub fn register_dialects(extension: &Extension, registry: Registry<'_>) {
        extension.register_dialects(registry.0);
    }

    pub fn register_passes(extension: &Extension) {
        extension.register_passes();
    }
}

//! [`export_plugin!`](crate::export_plugin), and what it expands to.

use crate::Extension;

/// Makes a `cdylib` a dialect plugin and a pass plugin for `mlir-opt`.
///
/// The arguments are the plugin's name and the path of a static [`Extension`]. The library must be
/// linked against the shared MLIR: see `driver/plugin/build.rs`.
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

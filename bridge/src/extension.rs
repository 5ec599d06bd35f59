use std::sync::Mutex;

use crate::define::{DialectDefinition, PassDefinition, PassWrapper};
use crate::ffi;
use crate::ir::Registry;

/// The dialects and passes that a project adds to MLIR.
pub struct Extension {
    /// Its dialects.
    pub dialects: &'static [&'static DialectDefinition],
    /// Its passes and pipelines.
    pub passes: &'static [&'static PassDefinition],
    /// What it does around MLIR's own passes.
    pub wrappers: &'static [&'static PassWrapper],
}

impl Extension {
    pub(crate) fn register_dialects(&self, registry: Registry<'_>) {
        for dialect in self.dialects {
            ffi::dialect::register_dialect(registry, dialect);
        }
        for wrapper in self.wrappers {
            wrapper.register();
            ffi::pass::enable_pass_wrappers(registry);
        }
    }

    pub(crate) fn register_passes(&self) {
        // MLIR's pass registry is global, has no lock, and aborts on a second pipeline of one name.
        static REGISTERED: Mutex<Vec<&str>> = Mutex::new(Vec::new());
        let mut registered = REGISTERED.lock().unwrap_or_else(|error| error.into_inner());
        ffi::pass::register_branch_pass();
        ffi::pass::register_expansion_passes();
        for pass in self.passes {
            if !registered.contains(&pass.name) {
                registered.push(pass.name);
                ffi::pass::register_pass(pass);
            }
        }
    }
}

pub(crate) use bridge::*;

use crate::define::{PassDefinition, wrap_pass_hook};

#[cxx::bridge(namespace = "bridge")]
pub(crate) mod bridge {
    #[namespace = ""]
    extern "C++" {
        include!("pass.h");

        #[cxx_name = "MlirDialectRegistry"]
        type Registry<'a> = crate::ir::Registry<'a>;
        #[cxx_name = "MlirOperation"]
        type Op<'a> = crate::ir::Op<'a>;
    }

    unsafe extern "C++" {
        type RawPass;
        fn register_pass(definition: &'static PassDefinition);
        fn enable_pass_wrappers(registry: Registry);
        fn register_branch_pass();
        fn register_expansion_passes();
        /// The op must be the pass's or lie inside it. Handles into the op do not survive.
        unsafe fn run_nested_pipeline(pass: Pin<&mut RawPass>, pipeline: &str, op: Op) -> bool;

        fn register_kernel_dialects(registry: Registry);
        fn register_kernel_passes();
        fn register_host_dialects(registry: Registry);
        fn register_host_passes();
    }

    extern "Rust" {
        fn wrap_pass_hook(pass: &str, op: Op, has_run: bool);

        type PassDefinition;
        fn name(self: &PassDefinition) -> &'static str;
        fn summary(self: &PassDefinition) -> &'static str;
        fn is_pipeline(self: &PassDefinition) -> bool;
        fn option_count(self: &PassDefinition) -> usize;
        fn option_name(self: &PassDefinition, index: usize) -> &'static str;
        fn option_help(self: &PassDefinition, index: usize) -> &'static str;
        fn register_dialect_hook(self: &PassDefinition, registry: Registry);
        fn expand_hook(self: &PassDefinition, options: Vec<String>, output: &mut String) -> bool;
        fn run_hook(
            self: &PassDefinition,
            pass: Pin<&mut RawPass>,
            module: Op,
            options: Vec<String>,
        ) -> bool;
    }
}

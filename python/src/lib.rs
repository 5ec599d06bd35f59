//! `oven._native`: compiling, and all of a launch that must be quick. `oven/_native.pyi` describes it.

mod background;
mod checking;
mod compiling;
mod diagnostics;
mod instance;
mod launch;
mod snapshot;
mod xla;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        checking::{checker, checker_over},
        compiling::{Source, cache_get, cache_put, describe},
        instance::Instance,
        launch::{
            call::Launcher, dispatch::Dispatcher, dlpack::read_dlpack, host::in_default_mode,
            tracing::is_in_torch_mode,
        },
        snapshot::outline,
        xla::{
            handler::xla_handlers,
            plan::{Plan, cpu_level, gpu_chip},
            program::xla_program,
        },
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::launch::host::register_hooks(module)
    }

    #[pyfunction]
    fn language_names() -> Vec<String> {
        oven::language_names()
    }

    #[pyfunction]
    fn write_file(path: std::path::PathBuf, contents: &[u8]) -> std::io::Result<()> {
        oven::cli::write_file(path, contents)
    }

    #[pyfunction]
    fn main(arguments: Vec<OsString>) -> u8 {
        oven::cli::main(arguments)
    }

    #[pyfunction]
    fn opt_main(arguments: Vec<OsString>) -> u8 {
        oven::cli::opt_main(arguments)
    }

    #[pyfunction]
    fn lsp_main(arguments: Vec<OsString>) -> u8 {
        oven::cli::lsp_main(arguments)
    }
}

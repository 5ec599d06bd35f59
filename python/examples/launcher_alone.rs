//! `oven._native` without the compiler, which is too large for the GPU bundle.

#[allow(dead_code, reason = "`check` is not here")]
#[path = "../src/launch/mod.rs"]
mod launch;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::launch::{
        call::Launcher, dispatch::Dispatcher, dlpack::read_dlpack, host::in_default_mode,
    };
}

//! Links the plugin against the shared MLIR, so that it and its host have the same one.

use std::env;

fn main() -> Result<(), env::VarError> {
    for argument in ["DEP_OVEN_BRIDGE_SHARED_MLIR", "DEP_OVEN_BRIDGE_RPATH"] {
        println!("cargo::rustc-link-arg={}", env::var(argument)?);
    }
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

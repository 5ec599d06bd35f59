//! Links `oven-opt` against the shared MLIR, which the plugins that it loads also use.

use std::env;

fn main() -> Result<(), env::VarError> {
    for argument in ["DEP_OVEN_BRIDGE_SHARED_MLIR", "DEP_OVEN_BRIDGE_RPATH"] {
        println!("cargo::rustc-link-arg-bin=oven-opt={}", env::var(argument)?);
    }
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

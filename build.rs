//! Builds the launcher that `oven build` writes out, and links the tools that hold every dialect
//! against the shared MLIR, which the plugins that `oven-opt` loads also use.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    for program in ["oven-opt", "oven-lsp-server"] {
        for argument in ["DEP_OVEN_BRIDGE_SHARED_MLIR", "DEP_OVEN_BRIDGE_RPATH"] {
            println!("cargo::rustc-link-arg-bin={program}={}", env::var(argument)?);
        }
    }
    // A movable program would spend a tenth of a short run on relocating LLVM's tables.
    println!("cargo::rustc-link-arg-bin=oven=-no-pie");
    // Clippy runs nothing and only the programs hold the launcher, so otherwise any file serves.
    let is_unused = cfg!(clippy) || !cfg!(feature = "cli");
    let launcher = if is_unused { "/dev/null".into() } else { build_launcher()? };
    println!("cargo::rustc-env=OVEN_LAUNCHER={}", launcher.display());
    for input in [
        "abi/Cargo.toml",
        "abi/src",
        "build.rs",
        "Cargo.lock",
        "Cargo.toml",
        "launcher/Cargo.toml",
        "launcher/build.rs",
        "launcher/src",
        "runtime/Cargo.toml",
        "runtime/src",
    ] {
        println!("cargo::rerun-if-changed={input}");
    }
    Ok(())
}

/// Stable Cargo cannot depend on another package's `cdylib`, so a second Cargo builds it.
fn build_launcher() -> Result<PathBuf, Box<dyn Error>> {
    let target = env::var("TARGET")?;
    // The first Cargo holds the lock on its own folders.
    let folder = PathBuf::from(env::var("OUT_DIR")?).join("launcher");
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "--package", "oven-launcher", "--profile", "launcher"])
        .args(["--target", &target])
        .env("CARGO_TARGET_DIR", &folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        // It runs on other machines, so `target-cpu=native` must not reach it. Nor must a
        // fuzzer's instruments.
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err(format!("building the launcher failed with {status}").into());
    }
    Ok(folder.join(target).join("launcher/liboven_launcher.so"))
}

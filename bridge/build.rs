//! Builds the C++ half of the bridge: `cxx` writes the glue, `cc` compiles it, and CMake compiles
//! the files that need MLIR's C++ headers.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, process};

const PREFIX_VARIABLE: &str = "MLIR_SYS_220_PREFIX";
const SHARED_VARIABLE: &str = "MLIR_SYS_LINK_SHARED";
const BRIDGES: [&str; 3] = ["src/ffi/ir.rs", "src/ffi/dialect.rs", "src/ffi/pass.rs"];

fn main() -> Result<(), Box<dyn Error>> {
    // Without this, mlir-sys puts a copy of MLIR ahead of the one that cmake/Linking.cmake chooses.
    // Only a build inside the checkout gets it from .cargo/config.toml.
    println!("cargo::rerun-if-env-changed={SHARED_VARIABLE}");
    if env::var_os(SHARED_VARIABLE).is_none_or(|value| value != "1") {
        println!("cargo::error=set {SHARED_VARIABLE}=1 to build Oven; see its docs/install.md");
        // Its build script does not watch the variable.
        println!("cargo::error=in a project of your own, then run `cargo clean -p mlir-sys`");
        return Ok(());
    }

    let prefix = mlir_prefix()?;
    let built = PathBuf::from(env::var("OUT_DIR")?);
    // Clippy links nothing, and has a folder of its own in which all the C++ would be built again.
    if !cfg!(clippy) {
        compile(&prefix, &built)?;
    }

    let (built, prefix) = (built.display(), prefix.display());
    println!("cargo::rustc-link-search=native={built}/lib");
    println!("cargo::rustc-link-lib=static=oven_bridge");
    println!("cargo::rustc-link-lib=dylib=oven-mlir");
    // The two linker arguments with which a program or a plugin chooses the shared MLIR.
    println!("cargo::metadata=shared_mlir=-L{built}/shared");
    println!("cargo::metadata=rpath=-Wl,-rpath,{prefix}/lib");
    println!("cargo::metadata=prefix={prefix}");

    println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
    for input in ["cpp", "../cmake", "src/ffi"] {
        println!("cargo::rerun-if-changed={input}");
    }
    Ok(())
}

/// Leaves the libraries under `out`.
fn compile(prefix: &Path, out: &Path) -> Result<(), Box<dyn Error>> {
    let here = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);

    let mut glue: cc::Build = cxx_build::bridges(BRIDGES);
    glue.std("c++17")
        .include(here.join("cpp"))
        .include(prefix.join("include"))
        .compile("oven_glue");

    cmake::Config::new(here.join("../cmake"))
        .generator("Ninja")
        .profile("Release")
        .out_dir(out)
        .define("OVEN_MLIR_PREFIX", prefix)
        .define("OVEN_BRIDGE_DIR", &here)
        .define("OVEN_CXX_INCLUDE_DIR", out.join("cxxbridge/include"))
        .build();
    Ok(())
}

/// The installation that mlir-sys reads, found by the same rule.
fn mlir_prefix() -> Result<PathBuf, Box<dyn Error>> {
    if let Some(prefix) = env::var_os(PREFIX_VARIABLE) {
        return Ok(prefix.into());
    }
    let output = process::Command::new("llvm-config")
        .arg("--prefix")
        .output()
        .map_err(|_| format!("name the prefix of MLIR 22 in {PREFIX_VARIABLE}"))?;
    Ok(String::from_utf8(output.stdout)?.trim().into())
}

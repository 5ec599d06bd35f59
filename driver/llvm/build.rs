//! Builds `cpp/` as one unit, since reading LLVM's headers takes most of the time.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=cpp");
    println!("cargo::rerun-if-changed=src/lib.rs");
    // Clippy links nothing.
    if cfg!(clippy) {
        return Ok(());
    }
    let (prefix, out) = (env::var("DEP_OVEN_BRIDGE_PREFIX")?, env::var("OUT_DIR")?);
    let unit = Path::new(&out).join("unit.cpp");
    let files =
        "boundary constructs module pipeline split_blocks step_pointers unrolling".split(' ');
    fs::write(&unit, String::from_iter(files.map(|file| format!("#include \"{file}.cpp\"\n"))))?;

    let flags = Command::new(format!("{prefix}/bin/llvm-config")).arg("--cxxflags").output()?;
    cxx_build::bridge("src/lib.rs")
        .file(unit)
        .include("cpp")
        .flags(["-isystem", &format!("{prefix}/include")])
        .flags(String::from_utf8(flags.stdout)?.split_whitespace())
        // An exception is how cxx returns an error. None passes through LLVM.
        .flag("-fexceptions")
        .define("NDEBUG", None)
        .opt_level(1)
        .compile("oven_llvm");
    Ok(())
}

//! Writes a Rust type for each op of some dialects, from the definitions that MLIR installs.

mod attribute;
mod op;
mod records;

use std::collections::BTreeMap;
use std::error::Error;
use std::process::Command;
use std::{env, fs};

use records::Record;

/// Under `include/mlir`. Each is read alone, since the dialects use the same names.
const FILES: &[&str] = &[
    "IR/BuiltinOps",
    "Dialect/Affine/IR/AffineOps",
    "Dialect/Arith/IR/ArithOps",
    "Dialect/Async/IR/AsyncOps",
    "Dialect/Complex/IR/ComplexOps",
    "Dialect/ControlFlow/IR/ControlFlowOps",
    "Dialect/Func/IR/FuncOps",
    "Dialect/GPU/IR/GPUOps",
    "Dialect/Index/IR/IndexOps",
    "Dialect/LLVMIR/LLVMIntrinsicOps",
    "Dialect/LLVMIR/LLVMOps",
    "Dialect/LLVMIR/NVVMOps",
    "Dialect/Math/IR/MathOps",
    "Dialect/MemRef/IR/MemRefOps",
    "Dialect/SCF/IR/SCFOps",
    "Dialect/UB/IR/UBOps",
    "Dialect/Vector/IR/VectorOps",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build");
    let prefix = env::var("DEP_OVEN_BRIDGE_PREFIX")?;
    let (mut dialects, mut methods) = (BTreeMap::<_, BTreeMap<_, _>>::new(), String::new());
    for file in FILES {
        let include = format!("{prefix}/include");
        let run = Command::new(format!("{prefix}/bin/llvm-tblgen"))
            .args(["--dump-json", "-I", &include, &format!("{include}/mlir/{file}.td")])
            .output()?;
        if !run.status.success() {
            return Err(String::from_utf8_lossy(&run.stderr).into());
        }
        for op in Record::all(&serde_json::from_slice(&run.stdout)?, "Op").map(op::Op::of) {
            let items = dialects.entry(op.dialect.to_owned()).or_default();
            items.extend(op.enums());
            items.insert(op.name.clone(), op.definition());
            methods.extend(op.shorthand());
        }
    }
    let mut code = format!("macro_rules! elementwise_ops {{ () => {{ {methods} }} }}\n");
    for (dialect, items) in dialects {
        let items: String = items.into_values().collect();
        code += &format!(
            "/// The `{dialect}` dialect.
            #[allow(non_upper_case_globals, unused, clippy::all)]
            pub mod r#{dialect} {{ use super::*; {items} }}\n"
        );
    }
    Ok(fs::write(format!("{}/dialects.rs", env::var("OUT_DIR")?), code)?)
}

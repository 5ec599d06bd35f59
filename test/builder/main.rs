//! The public builder: what its programs compile to, and how it refuses misuse.

mod calls;
mod control;
mod on_the_cpu;
mod outputs;
mod scope;
mod signatures;
mod types;

use std::fmt::Debug;
use std::fs;
use std::process::Command;

use llvm_sys::core::LLVMGetNamedFunction;
use oven::builder::{
    AddressSpace, Builder, DType, Dimension, Function, Math, Number, Program, Range, Result, Type,
    Value,
};
use oven::{Emit, Options, Source};

/// A kernel `k(out: ptr[i32], n: i32)` under construction.
fn start() -> (Builder, Value, Value) {
    let k = Builder::kernel("k");
    let out = k.parameter("out", Type::pointer(DType::I32)).unwrap();
    let n = k.parameter("n", DType::I32).unwrap();
    (k, out, n)
}

fn kernel(body: impl FnOnce(&Builder, Value, Value) -> Result<()>) -> Result<Function> {
    let (k, out, n) = start();
    body(&k, out, n)?;
    k.finish(&[])
}

fn source(body: impl FnOnce(&Builder, Value, Value) -> Result<()>) -> Source {
    Program::from(kernel(body).unwrap()).into()
}

fn options(emit: Emit, chip: &str) -> Options {
    Options::new(emit).target(chip.parse().unwrap())
}

fn text(source: &Source, emit: Emit, chip: &str) -> String {
    String::from_utf8(oven::compile(source, &options(emit, chip)).unwrap().bytes).unwrap()
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}

/// Runs one thread in LLVM's interpreter. The answer is an exit status, so it must fit a byte.
#[track_caller]
fn assert_computes(expected: u8, body: impl FnOnce(&Builder) -> Result<Value>) {
    const MAIN: &str = "define i32 @main() {
        %out = alloca i32
        call ptx_kernel void @k(ptr %out, i32 0)
        %answer = load i32, ptr %out
        ret i32 %answer
    }";
    let source = source(|k, out, _| k.store(body(k)?, out, 0));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text(&source, Emit::Llvm, "sm_90") + MAIN).unwrap();
    let mut lli = Command::new(concat!(env!("MLIR_SYS_220_PREFIX"), "/bin/lli"));
    let run =
        lli.args(["--jit-kind=mcjit", "--force-interpreter"]).arg(file.path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&run.stderr), "");
    assert_eq!(run.status.code(), Some(expected.into()));
}

#[track_caller]
fn assert_refused(outcome: Result<impl Debug>, message: &str) {
    assert_has(&outcome.unwrap_err().message, message);
}

#[track_caller]
fn assert_does_not_compile(source: &Source, chip: &str, message: &str) {
    let target: oven::Target = chip.parse().unwrap();
    let error = oven::compile(source, &options(target.loadable(), chip)).unwrap_err();
    assert_has(&error.to_string(), message);
}

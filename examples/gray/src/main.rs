//! Builds a kernel that uses a dialect of this project's own, lowers that dialect, and has Oven
//! compile the rest for the CPU and for two GPUs.

mod dialect;
mod passes;

use std::error::Error;

use oven::builder::{Builder, DType, Dimension, Program, Type};
use oven::{Emit, Options, Source, Target};
use oven_bridge::ir::{Context, Module};
use oven_bridge::{Extension, Failed};
use oven_runtime::{Backend, Device, Launch};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

static EXTENSION: Extension = Extension {
    dialects: &[&oven_dialect::DIALECT, &dialect::DIALECT],
    passes: &[&passes::IMPORT, &passes::LOWER],
    wrappers: &[],
};

/// Each thread steps a code on by two. The builder knows no `gray` op, so it calls functions.
fn kernel() -> Result<Program> {
    let k = Builder::kernel("advance");
    let codes = k.parameter("codes", Type::pointer(DType::U32))?;
    let call = |name, x| -> Result<_> {
        Ok(k.call_external(name, &[x], Some(DType::U32.into()))?.ok_or("no result")?)
    };
    let next = |code| call("gray_encode", k.add(call("gray_decode", code)?, 1)?);
    let i = k.thread_id(Dimension::X);
    k.store(next(next(k.load(codes, i)?)?)?, codes, i)?;
    Ok(k.finish(&[])?.into())
}

/// Runs passes, of this project's and of MLIR's, on a module's text.
fn transform(mlir: &[u8], pipeline: &str) -> Result<String> {
    let context = Context::new(&EXTENSION);
    let describe = |Failed| format!("{:#?}", context.take_reports());
    let mut module = Module::parse(&context, mlir, "advance.mlir").map_err(describe)?;
    module.run(pipeline).map_err(describe)?;
    Ok(module.root().to_string())
}

fn compile(source: &Source, target: &str) -> Result<Vec<u8>> {
    let target: Target = target.parse()?;
    Ok(oven::compile(source, &Options::new(target.loadable()).target(target))?.bytes)
}

fn run_on_cpu(source: &Source, codes: [u32; 4]) -> Result<Vec<u32>> {
    let device = Device::open(Backend::Cpu, 0)?;
    let kernel = device.load(&compile(source, "cpu")?)?.kernel("advance")?;
    let buffer = device.upload(codes.map(u32::to_ne_bytes).as_flattened())?;
    // SAFETY: the kernel takes one pointer, and the buffer has a code for each thread.
    unsafe { kernel.launch(&Launch::new([1; 3], [4, 1, 1]), &[(&buffer).into()])? };
    Ok(buffer.read()?.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect())
}

fn main() -> Result<()> {
    let built = oven::compile(&kernel()?.into(), &Options::new(Emit::Mlir))?.bytes;
    let folded = transform(&built, "gray-import,canonicalize,symbol-dce")?;
    println!("{folded}");
    assert_eq!(folded.matches("gray.").count(), 2, "the conversions between the steps cancel");

    let source = Source::mlir("advance.mlir", transform(folded.as_bytes(), "gray-lower")?);
    for gpu in ["sm_90", "gfx942"] {
        println!("{gpu}: {} bytes", compile(&source, gpu)?.len());
    }
    let codes = run_on_cpu(&source, [0b000, 0b001, 0b011, 1 << 31])?;
    println!("cpu: {codes:?}");
    assert_eq!(codes, [0b011, 0b010, 0b110, 0b001]);
    Ok(())
}

#[test]
fn the_example_runs() -> Result<()> {
    main()
}

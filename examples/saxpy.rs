//! Builds `y = a * x + y` from Rust, and prints its assembly for a chip.
//!
//! ```sh
//! cargo run --release --example saxpy -- sm_90     # PTX, which is the default
//! cargo run --release --example saxpy -- gfx942    # AMD assembly
//! ```

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use oven::builder::{self, Builder, DType, Dimension::X, Function, Math, Program, Range, Type};
use oven::{Chip, Emit, Options, Source, Target};

/// Each thread strides over the arrays by the size of the grid, so any launch covers them.
fn saxpy() -> builder::Result<Function> {
    let k = Builder::kernel("saxpy");
    let a = k.parameter("a", DType::F32)?;
    let x = k.parameter("x", Type::pointer(DType::F32))?;
    let y = k.parameter("y", Type::pointer(DType::F32))?;
    let n = k.parameter("n", DType::I32)?;
    k.restrict()?;

    let first = k.add(k.mul(k.block_id(X), k.block_size(X))?, k.thread_id(X))?;
    let stride = k.mul(k.grid_size(X), k.block_size(X))?;
    k.for_each(Range::new(first, n).step(stride), |i| {
        let sum = k.math(Math::Fma, [a, k.load(x, i)?, k.load(y, i)?])?;
        k.store(sum, y, i)
    })?;
    k.finish(&[])
}

fn print_assembly(chip: &str) -> Result<(), Box<dyn Error>> {
    let chip: Chip = chip.parse()?;
    let emit = if chip.is_nvidia() { Emit::Ptx } else { Emit::Amdgcn };
    let source = Source::from(Program::from(saxpy()?));
    let compiled = oven::compile(&source, &Options::new(emit).target(Target::Gpu(chip)))?;
    Ok(io::stdout().write_all(&compiled.bytes)?)
}

fn main() -> ExitCode {
    match print_assembly(std::env::args().nth(1).as_deref().unwrap_or("sm_90")) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

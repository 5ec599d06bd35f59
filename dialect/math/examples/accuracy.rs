//! Prints each function's worst error over every `f32` input, and fails if one is over its limit.
//!
//! `accuracy [--stride N] [FUNCTION...]` tries every Nth magnitude, or only some functions.

#[path = "../tests/reference/mod.rs"]
mod reference;

use std::process::ExitCode;

use oven_math::Function;

fn main() -> ExitCode {
    let Some((stride, functions)) = parse_arguments() else {
        eprintln!("usage: accuracy [--stride N] [FUNCTION...]");
        return ExitCode::from(2);
    };
    let mut status = ExitCode::SUCCESS;
    println!("| Function | Limit (ulp) | Worst error (ulp) | At |\n|---|---|---|---|");
    for function in functions {
        let magnitudes = (0..1 << 31).step_by(stride).map(f32::from_bits);
        let (error, x) = reference::worst_error(function, magnitudes);
        let limit = reference::allowed_error(function);
        println!("| `{}` | {limit} | {error:.3} | {x:e} |", function.name());
        if error > limit {
            status = ExitCode::FAILURE;
        }
    }
    status
}

fn parse_arguments() -> Option<(usize, Vec<Function>)> {
    let (mut stride, mut functions) = (1, Vec::new());
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        if argument == "--stride" {
            stride = arguments.next()?.parse().ok().filter(|&n| n > 0)?;
        } else {
            functions.push(Function::ALL.into_iter().find(|f| f.name() == argument)?);
        }
    }
    if functions.is_empty() {
        functions.extend(Function::ALL);
    }
    Some((stride, functions))
}

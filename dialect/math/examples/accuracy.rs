//! Prints each function's worst error, and fails if one is over its limit.
//!
//! It tries every `f32` input of the one-argument functions, and a seeded sample of the rest.

#[path = "../tests/reference/mod.rs"]
mod reference;
#[path = "../tests/samples/mod.rs"]
mod samples;

use std::process::ExitCode;

use oven_math::Function;
use reference::{Measured, binary, unary};

const USAGE: &str = "usage: accuracy [--stride N] [--samples N] [f32|f64] [FUNCTION...]";
const SEED: u64 = 100;

struct Options {
    /// A sweep tries every Nth magnitude.
    stride: usize,
    samples: usize,
    types: Vec<String>,
    functions: Vec<String>,
}

fn main() -> ExitCode {
    let Some(options) = Options::parse() else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    println!("| Function | Type | Inputs | Limit (ulp) | Worst error (ulp) | At |");
    println!("|---|---|---|---|---|---|");
    let swept = match options.stride {
        1 => "all".to_owned(),
        stride => format!("1 in {stride}"),
    };
    let sweep = || (0..1 << 31).step_by(options.stride).map(f32::from_bits);
    // Each magnitude is tried with both signs.
    let sample = || unary::magnitudes::<f64>(SEED).take(options.samples.div_ceil(2));
    let passed = report(&options, &swept, sweep) & report(&options, &options.sampled(), sample);
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Prints the rows of one type, and says whether all are within their limits.
fn report<F: Measured, I: Iterator<Item = F>>(
    options: &Options,
    inputs: &str,
    magnitudes: impl Fn() -> I,
) -> bool {
    let mut passed = true;
    let mut row = |name: &str, inputs: &str, limit: f64, error: f64, at: String| {
        println!("| `{name}` | `{}` | {inputs} | {limit} | {error:.3} | {at} |", F::NAME);
        passed &= error <= limit;
    };
    for function in Function::ALL.into_iter().filter(|f| options.wants(F::NAME, f.name())) {
        let (error, x) = unary::worst_error(function, magnitudes());
        row(function.name(), inputs, unary::allowed_error(function), error, format!("{x:e}"));
    }
    for function in binary::Function::ALL.into_iter().filter(|f| options.wants(F::NAME, f.name())) {
        let arguments = function.arguments::<F>(SEED).take(options.samples);
        let (error, [a, b]) = function.worst_error(arguments);
        let at = format!("{a:e}, {b:e}");
        row(function.name(), &options.sampled(), binary::ALLOWED_ERROR, error, at);
    }
    passed
}

impl Options {
    fn parse() -> Option<Self> {
        let mut options = Self { stride: 1, samples: 10_000_000, types: vec![], functions: vec![] };
        let mut arguments = std::env::args().skip(1);
        while let Some(argument) = arguments.next() {
            let mut count = || arguments.next()?.parse().ok().filter(|&n| n > 0);
            match argument.as_str() {
                "--stride" => options.stride = count()?,
                "--samples" => options.samples = count()?,
                "f32" | "f64" => options.types.push(argument),
                name if is_function(name) => options.functions.push(argument),
                _ => return None,
            }
        }
        Some(options)
    }

    fn wants(&self, ty: &str, function: &str) -> bool {
        let allows =
            |chosen: &[String], name| chosen.is_empty() || chosen.iter().any(|c| c == name);
        allows(&self.types, ty) && allows(&self.functions, function)
    }

    fn sampled(&self) -> String {
        format!("{} sampled", self.samples)
    }
}

fn is_function(name: &str) -> bool {
    Function::ALL.map(Function::name).contains(&name)
        || binary::Function::ALL.map(binary::Function::name).contains(&name)
}

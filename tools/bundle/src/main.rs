//! Runs the GPU bundle: execution and conformance tests, compiled beforehand. See docs/testing.md.

mod compare;
mod manifest;
mod supervisor;
mod worker;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use oven_runtime::{Backend, Device};

use manifest::Manifest;
use worker::Verdict;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs Oven's execution tests on an NVIDIA or AMD GPU.
#[derive(Parser)]
struct Options {
    /// Run only the tests whose names contain this
    filter: Option<String>,
    /// The driver to use. The default is the first that has a GPU
    #[arg(long)]
    backend: Option<Driver>,
    /// The index of the GPU
    #[arg(long, default_value_t = 0)]
    device: u32,
    /// Run the code for every chip up to the GPU's own, not only the newest
    #[arg(long)]
    all_chips: bool,
    /// How long one test may take
    #[arg(long, default_value_t = 60, value_name = "SECONDS")]
    timeout: u64,
    /// Be the worker process, and start at this test
    #[arg(long, hide = true)]
    worker_from: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Driver {
    Cuda,
    Hip,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let mut tally = supervisor::Tally::default();
    let outcome = run(&options, &mut tally);
    if options.worker_from.is_some() {
        outcome.unwrap_or_else(|error| worker::report(&Verdict::Broken(error.to_string())));
        return ExitCode::SUCCESS;
    }
    // What kept the tests from running counts as a failure, so the last line never looks clean.
    if let Err(error) = outcome {
        tally.record("setup", Verdict::Broken(error.to_string()));
    }
    println!("{} passed, {} failed", tally.passed, tally.failed);
    if tally.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn open(options: &Options) -> Result<Device> {
    let backends: &[_] = match options.backend {
        Some(Driver::Cuda) => &[Backend::Cuda],
        Some(Driver::Hip) => &[Backend::Hip],
        None => &[Backend::Cuda, Backend::Hip],
    };
    let mut refusals = Vec::new();
    for &backend in backends {
        match Device::open(backend, options.device) {
            Ok(device) => return Ok(device),
            Err(error) => refusals.push(error.to_string()),
        }
    }
    Err(refusals.join("; ").into())
}

fn run(options: &Options, tally: &mut supervisor::Tally) -> Result<()> {
    let folder = std::env::current_exe()?.with_file_name("data");
    let manifest = Manifest::read(&folder)?;
    let device = open(options)?;
    let mut tests = manifest.tests_for(device.chip(), options.all_chips)?;
    tests.retain(|test| test.name.contains(options.filter.as_deref().unwrap_or_default()));
    if tests.is_empty() {
        return Err("no test matches".into());
    }
    if let Some(first) = options.worker_from {
        return worker::run(&device, &folder, tests.get(first..).unwrap_or_default());
    }
    println!("{} ({}): {} tests", device.name(), device.chip(), tests.len());
    // A GPU in exclusive mode admits one process at a time.
    drop(device);
    supervisor::run(&tests, std::time::Duration::from_secs(options.timeout), tally)
}

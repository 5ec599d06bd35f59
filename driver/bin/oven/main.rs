//! The `oven` command.

mod arguments;
mod output;

use std::io::{self, Read, Write};
use std::panic;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use oven::{Diagnostics, Emit, Error, Source};

use arguments::{Arguments, Stream};

enum Failure {
    CommandLine(String),
    Source(Diagnostics),
    System(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Source(diagnostics) => Self::Source(diagnostics),
            other => Self::CommandLine(other.to_string()),
        }
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    oven_bridge::backend::exit_on_crash();
    let panicked = |_| Err(Failure::System("internal compiler error".into()));
    let (message, status) = match panic::catch_unwind(|| run(&arguments)).unwrap_or_else(panicked) {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Source(diagnostics)) => (format!("{diagnostics:#}"), 1),
        Err(Failure::System(message)) => (format!("error: {message}\n"), 1),
        Err(Failure::CommandLine(message)) => (format!("error: {message}\n"), 2),
    };
    tell(&message);
    ExitCode::from(status)
}

/// Writes to standard error, with colour only on a terminal. There is nowhere to report a failure.
fn tell(message: &str) {
    let _ = anstream::stderr().write_all(message.as_bytes());
}

fn run(arguments: &Arguments) -> Result<(), Failure> {
    let destination = arguments.destination().map_err(Failure::CommandLine)?;
    let source = read(&arguments.input).map_err(|error| {
        Failure::CommandLine(format!("cannot read {}: {error}", arguments.input))
    })?;
    let compiled = oven::compile(&source, &arguments.options())?;
    tell(&format!("{:#}", compiled.warnings));
    if arguments.debug {
        let mlir = oven::compile(&source, &arguments.options_for(Emit::Mlir))?;
        tell(&String::from_utf8_lossy(&mlir.bytes));
    }
    output::write(&destination, &compiled.bytes)
        .map_err(|error| Failure::System(format!("cannot write {destination}: {error}")))
}

fn read(input: &Stream) -> io::Result<Source> {
    match input {
        Stream::File(path) => Source::read(path),
        Stream::Standard => {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes)?;
            Ok(Source::detect("<stdin>", bytes, Path::new("")))
        }
    }
}

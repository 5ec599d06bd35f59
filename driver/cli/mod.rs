//! The `oven` command.

mod arguments;
mod build;
mod completions;
mod examples;
mod info;
mod launch;
mod output;
mod stages;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::Write;
use std::panic;

use oven_abi::over::is_always_flat;

use crate::workspace;
use crate::{Diagnostics, Emit, Error, Options};

use arguments::{Command, CommandLine, Input, Output};

pub(crate) enum Failure {
    CommandLine(String),
    Source(Diagnostics),
    System(String),
    /// What is wrong with the kernel has been shown.
    Reported,
    /// A program has given this to `exit`.
    Status(u8),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Source(diagnostics) => Self::Source(diagnostics),
            other => Self::CommandLine(other.to_string()),
        }
    }
}

/// Runs the command, whose name comes first, and gives its exit status. It takes over the process: it
/// handles signals, and exits if the command line is wrong.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = CommandLine::read(&Vec::from_iter(arguments));
    oven_llvm::exit_on_crash(
        "error: internal compiler error: MLIR or LLVM crashed on this input\n",
    );
    let panicked = |_| Err(Failure::System("internal compiler error".into()));
    let (message, status) =
        match panic::catch_unwind(|| execute(&arguments)).unwrap_or_else(panicked) {
            Ok(()) => return 0,
            Err(Failure::Source(diagnostics)) => (format!("{diagnostics:#}"), 1),
            Err(Failure::Reported) => (String::new(), 1),
            Err(Failure::Status(status)) => (String::new(), status),
            Err(Failure::System(message)) => (format!("error: {message}\n"), 1),
            Err(Failure::CommandLine(message)) => (format!("error: {message}\n"), 2),
        };
    tell(&message);
    status
}

/// Likewise for `oven-opt`, which is `mlir-opt` with the `oven` dialect and its passes.
// Inlined so that only the program that calls it refers to all of MLIR.
#[inline]
pub fn opt_main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let overview = c"MLIR's optimizer driver, with Oven\n";
    workspace::with(|| oven_bridge::opt_main(overview, &oven_lowering::EXTENSION, arguments))
}

/// Likewise for `oven-lsp-server`, which is `mlir-lsp-server` with the `oven` dialect.
#[inline]
pub fn lsp_main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    workspace::with(|| oven_bridge::lsp_main(&oven_lowering::EXTENSION, arguments))
}

/// Writes a file as the command does: whole or not at all, and never over Python.
pub fn write_file(path: std::path::PathBuf, bytes: &[u8]) -> std::io::Result<()> {
    output::spare_python(&path).map_err(std::io::Error::other)?;
    output::write(&arguments::Stream::File(path), bytes)
}

/// Writes to standard error, with colour only on a terminal. There is nowhere to report a failure.
pub(crate) fn tell(message: &str) {
    let _ = anstream::stderr().write_all(message.as_bytes());
}

fn execute(arguments: &CommandLine) -> Result<(), Failure> {
    match (&arguments.command, &arguments.input) {
        (Some(Command::Build(build)), _) => build.execute(),
        (Some(Command::Run(run)), _) => run.execute(),
        (Some(Command::Check(check)), _) => check.execute(),
        (Some(Command::Info), _) => info::print_info(),
        (Some(Command::Completions(completions)), _) => completions.execute(),
        (None, _) if arguments.print_plugin_path => info::print_plugin_path(),
        (None, Some(input)) => compile(input, &arguments.output),
        (None, None) => Err(Failure::CommandLine("name a file to compile".into())),
    }
}

fn compile(input: &Input, output: &Output) -> Result<(), Failure> {
    let source = input.read()?;
    let destination = output.destination(&input.file).map_err(Failure::CommandLine)?;
    let over = |options: Options, rank: usize| options.over(rank, is_always_flat(rank));
    let options = input.options(output.emit(), output.target);
    let options = output.over_rank.map(usize::from).into_iter().fold(options, over);
    if output.save_temps {
        stages::save(&source, &options, &input.file, &destination)?;
    }
    let compiled = crate::compile(&source, &options)?;
    tell(&format!("{:#}", compiled.warnings));
    if output.debug {
        let mlir = crate::compile(&source, &options.emit(Emit::Mlir))?;
        tell(&String::from_utf8_lossy(&mlir.bytes));
    }
    write(&destination, &compiled.bytes)
}

fn write(destination: &arguments::Stream, bytes: &[u8]) -> Result<(), Failure> {
    let name: &dyn Display = if let arguments::Stream::Standard = destination {
        &"standard output"
    } else {
        destination
    };
    output::write(destination, bytes)
        .map_err(|error| Failure::System(format!("cannot write {name}: {error}")))
}

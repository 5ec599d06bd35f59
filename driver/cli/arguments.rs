//! The command line, and what follows from it.

use std::ffi::OsString;
use std::fmt;
use std::io;
use std::path::{self, Path, PathBuf};

use crate::{ArgumentType, Define, Emit, Options, Source, Target};
use clap::error::ContextKind;
use clap::{Args, Parser, Subcommand};

use crate::cli::build::Build;
use crate::cli::completions::Completions;
use crate::cli::launch::{Check, Run};
use crate::cli::output::{is_same_file, spare_python};
use crate::cli::{Failure, examples};

/// Compiles GPU kernels to PTX and to AMD code objects, and runs and checks them on the CPU
#[derive(Parser)]
#[command(
    name = "oven",
    version,
    after_help = examples::COMPILE,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Option<Command>,

    #[command(flatten)]
    pub input: Option<Input>,

    #[command(flatten)]
    pub output: Output,

    /// Print where the plugin for mlir-opt is
    #[arg(long, exclusive = true)]
    pub print_plugin_path: bool,
}

impl CommandLine {
    /// Exits if it is wrong. A mistyped command reads as a file, with the blame on the next word.
    pub fn read(words: &[OsString]) -> Self {
        Self::try_parse_from(words).unwrap_or_else(|error| {
            let is_file = |word| Path::new(word).exists() || Path::new(word).extension().is_some();
            let commands = Command::augment_subcommands(clap::Command::new("oven"));
            let mistyped = commands.try_get_matches_from(words).err().filter(|error| {
                error.get(ContextKind::SuggestedSubcommand).is_some()
                    && !words.get(1).is_some_and(is_file)
            });
            mistyped.unwrap_or(error).exit()
        })
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile a kernel and launch it, or run a whole MLIR program
    #[command(after_help = examples::RUN)]
    Run(Run),
    /// Run a kernel or a program on the CPU, and find its races and bad accesses
    #[command(after_help = examples::CHECK)]
    Check(Check),
    /// Write a library of kernels and its C header, which need no compiler to run
    #[command(after_help = examples::BUILD)]
    Build(Build),
    /// List the targets, and the devices and tools on this machine
    Info,
    /// Print a script that completes this program's arguments in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(Completions),
}

/// What to compile.
#[derive(Args)]
pub struct Input {
    /// A Python or MLIR file, or - for standard input
    #[arg(value_name = "FILE")]
    pub file: Stream,

    /// Compile only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// Give a constexpr parameter its value: a number, true, false, a type such as f64, a function, a quoted string or a tuple
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    defines: Vec<Define>,

    /// Give the type of an argument where its annotation leaves that open, as in x=f32[:,::1] or bias=None
    #[arg(long = "type", value_name = "NAME=TYPE", value_parser = named_type)]
    types: Vec<(String, ArgumentType)>,

    /// Fuse no product with a sum
    #[arg(long)]
    no_fma: bool,

    /// Use a GPU's approximations of f32 division, square roots and other functions
    #[arg(long)]
    fast_math: bool,

    /// Record each instruction's source line, for a profiler
    #[arg(long)]
    line_info: bool,
}

fn named_type(text: &str) -> Result<(String, ArgumentType), String> {
    let (name, ty) = text.split_once('=').ok_or("expected NAME=TYPE")?;
    Ok((name.into(), ty.parse()?))
}

/// What to make of it.
#[derive(Args)]
pub struct Output {
    /// Where to write, or - for standard output [default: beside the source]
    #[arg(short, long, value_name = "FILE")]
    output: Option<Stream>,

    /// A chip such as sm_90 or gfx942, or cpu; `oven info` lists them
    #[arg(long, value_name = "CHIP")]
    pub target: Option<Target>,

    /// What to write [default: from the output's ending, else what the target loads, else mlir]
    #[arg(long, value_name = "KIND")]
    emit: Option<Emit>,

    /// Compile for launches over a shape of N dimensions, whose lengths become the last parameters
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=8))]
    pub over_rank: Option<u8>,

    /// Also print the kernels' MLIR to standard error
    #[arg(long)]
    pub debug: bool,

    /// Keep every stage, in a folder named like the output and ending in .temps
    #[arg(long)]
    pub save_temps: bool,

    /// Optimise, as the compiler always does
    #[arg(long)]
    optimize: bool,
}

/// A file, or for `-` the standard stream.
#[derive(Clone)]
pub enum Stream {
    Standard,
    File(PathBuf),
}

impl From<OsString> for Stream {
    fn from(name: OsString) -> Self {
        if name == "-" { Self::Standard } else { Self::File(name.into()) }
    }
}

impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Standard => f.write_str("-"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

impl Input {
    pub fn read(&self) -> Result<Source, Failure> {
        let source = match &self.file {
            // A profiler runs in another folder.
            Stream::File(path) if self.line_info => path::absolute(path).and_then(Source::read),
            Stream::File(path) => Source::read(path),
            Stream::Standard => crate::source::read_bounded(io::stdin())
                .map(|bytes| Source::detect("<stdin>", bytes, Path::new(""))),
        };
        source.map_err(|error| Failure::CommandLine(format!("cannot read {}: {error}", self.file)))
    }

    pub fn options(&self, emit: Emit, target: Option<Target>) -> Options {
        let options = Options::new(emit).fma(!self.no_fma).fast_math(self.fast_math);
        let options = options.line_info(self.line_info);
        let options = self.defines.iter().cloned().fold(options, Options::define);
        let options =
            self.types.iter().fold(options, |it, (name, ty)| it.argument_type(name, ty.clone()));
        let options = target.into_iter().fold(options, Options::target);
        self.kernel.iter().fold(options, Options::kernel)
    }
}

impl Output {
    pub fn emit(&self) -> Emit {
        let by_ending = || {
            let name = self.output.as_ref()?.to_string();
            let has = |extension: &&str| name.ends_with(&format!(".{extension}"));
            // From the back, so that `.gpu.mlir` is tried before `.mlir`.
            Emit::ALL.into_iter().rfind(|emit| emit.extensions().iter().any(has))
        };
        self.emit.or_else(by_ending).or(self.target.map(Target::loadable)).unwrap_or(Emit::Mlir)
    }

    pub fn destination(&self, source: &Stream) -> Result<Stream, String> {
        if let Some(Stream::File(output)) = &self.output {
            spare_python(output)?;
        }
        let Stream::File(input) = source else {
            return Ok(self.output.clone().unwrap_or(Stream::Standard));
        };
        let beside = || Stream::File(input.with_extension(self.emit().extensions()[0]));
        let destination = self.output.clone().unwrap_or_else(beside);
        if let Stream::File(output) = &destination
            && is_same_file(output, input)
        {
            return Err(format!("the output would replace {source}; give --target or another -o"));
        }
        Ok(destination)
    }
}

//! The command line, and what follows from it.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use oven::{Define, Emit, Options, Target};

/// Compiles GPU kernels to PTX and to AMD code objects
#[derive(Parser)]
#[command(name = "oven", version)]
pub struct Arguments {
    /// A Python or MLIR file, or - for standard input
    #[arg(value_name = "FILE")]
    pub input: Stream,

    /// Where to write, or - for standard output [default: beside the source]
    #[arg(short, long, value_name = "FILE")]
    output: Option<Stream>,

    /// The GPU: sm_75 or later, gfx90a, gfx942, gfx1100 or gfx1201
    #[arg(long, value_name = "CHIP")]
    target: Option<Target>,

    /// What to write [default: from the output's ending, else what the target loads, else mlir]
    #[arg(long, value_name = "KIND")]
    emit: Option<Emit>,

    /// Compile only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// Give a constexpr parameter its value: a number, true, false, or a type such as f64
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    defines: Vec<Define>,

    /// Fuse no product with a sum
    #[arg(long)]
    no_fma: bool,

    /// Allow approximate math. No function has an approximate form yet
    #[arg(long)]
    fast_math: bool,

    /// Also print the kernels' MLIR to standard error
    #[arg(long)]
    pub debug: bool,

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

impl Arguments {
    pub fn options(&self) -> Options {
        self.options_for(self.emit())
    }

    pub fn options_for(&self, emit: Emit) -> Options {
        let options = Options::new(emit).fma(!self.no_fma);
        let mut options = self.defines.iter().cloned().fold(options, Options::define);
        if let Some(target) = self.target {
            options = options.target(target);
        }
        if let Some(name) = &self.kernel {
            options = options.kernel(name);
        }
        options
    }

    fn emit(&self) -> Emit {
        let by_ending = || {
            let name = self.output.as_ref()?.to_string();
            let has = |extension: &&str| name.ends_with(&format!(".{extension}"));
            // From the back, so that `.gpu.mlir` is tried before `.mlir`.
            Emit::value_variants()
                .iter()
                .rev()
                .copied()
                .find(|emit| emit.extensions().iter().any(has))
        };
        self.emit.or_else(by_ending).or(self.target.map(Target::loadable)).unwrap_or(Emit::Mlir)
    }

    pub fn destination(&self) -> Result<Stream, String> {
        let Stream::File(input) = &self.input else {
            return Ok(self.output.clone().unwrap_or(Stream::Standard));
        };
        let beside = || Stream::File(input.with_extension(self.emit().extensions()[0]));
        let destination = self.output.clone().unwrap_or_else(beside);
        if let Stream::File(output) = &destination
            && output
                .canonicalize()
                .is_ok_and(|output| input.canonicalize().is_ok_and(|i| i == output))
        {
            return Err(format!(
                "the output would replace {}; give --target or another -o",
                self.input
            ));
        }
        Ok(destination)
    }
}

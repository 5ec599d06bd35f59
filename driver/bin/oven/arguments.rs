//! The command line, and what follows from it.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use oven::{Emit, Options, Target};

/// Compiles GPU kernels to PTX and to AMD code objects
#[derive(Parser)]
#[command(name = "oven", version)]
pub struct Arguments {
    /// The source file, or - for standard input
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

    /// Fuse no product with a sum. In MLIR only math.fma is fused, with or without this
    #[arg(long)]
    no_fma: bool,

    /// Allow approximate math. No function has an approximate form yet
    #[arg(long)]
    fast_math: bool,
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
        let mut options = Options::new(self.emit());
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

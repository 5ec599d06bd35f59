use std::fmt;
use std::str::FromStr;

use oven_dialect::Chip;
use oven_frontend::Define;

/// What to compile for, parsed from a name such as `sm_90` or `gfx942`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// An NVIDIA or AMD GPU.
    Gpu(Chip),
}

impl Target {
    /// The output that a loader for this target takes.
    pub fn loadable(self) -> Emit {
        let Self::Gpu(chip) = self;
        if chip.is_nvidia() { Emit::Ptx } else { Emit::Hsaco }
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        name.parse().map(Self::Gpu)
    }
}

/// What to produce.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
#[non_exhaustive]
pub enum Emit {
    /// MLIR in the oven dialect
    Mlir,
    /// MLIR with a gpu.module of stock ops, as from `oven-opt --lower-oven`
    Gpu,
    /// Optimised LLVM IR
    Llvm,
    /// NVIDIA PTX
    Ptx,
    /// NVIDIA machine code; needs `ptxas` on PATH
    Cubin,
    /// AMD assembly
    Amdgcn,
    /// An AMD code object
    Hsaco,
}

impl Emit {
    /// The endings of such a file, the usual one first.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Mlir => &["mlir"],
            Self::Gpu => &["gpu.mlir"],
            Self::Llvm => &["ll"],
            Self::Ptx => &["ptx"],
            Self::Cubin => &["cubin"],
            Self::Amdgcn => &["s", "amdgcn"],
            Self::Hsaco => &["hsaco", "co"],
        }
    }
}

impl fmt::Display for Emit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = clap::ValueEnum::to_possible_value(self).ok_or(fmt::Error)?;
        f.write_str(value.get_name())
    }
}

/// How to compile.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Options {
    pub(crate) emit: Emit,
    pub(crate) target: Option<Target>,
    pub(crate) frontend: oven_frontend::Options,
}

impl Options {
    /// Options for this output. Every output but MLIR needs a [`target`](Self::target) too.
    pub fn new(emit: Emit) -> Self {
        Self { emit, target: None, frontend: oven_frontend::Options::default() }
    }

    /// Compiles for this target.
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Compiles only this kernel, and what it uses.
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.frontend.kernel = Some(name.into());
        self
    }

    /// Gives a `constexpr` parameter its value.
    pub fn define(mut self, define: Define) -> Self {
        self.frontend.defines.push(define);
        self
    }

    /// Whether a product written in a sum becomes one fma. It does unless this turns it off.
    pub fn fma(mut self, fuses: bool) -> Self {
        self.frontend.no_fma = !fuses;
        self
    }

    pub(crate) fn chip(&self) -> Option<Chip> {
        self.target.map(|Target::Gpu(chip)| chip)
    }

    /// Whether the target can give the output.
    pub(crate) fn check(&self) -> Result<(), String> {
        let (emit, chip) = (self.emit, self.chip());
        let (fits, wanted) = match emit {
            Emit::Mlir | Emit::Gpu => return Ok(()),
            Emit::Llvm => (chip.is_some(), "a target, such as sm_90 or gfx942"),
            Emit::Ptx | Emit::Cubin => {
                (chip.is_some_and(Chip::is_nvidia), "an NVIDIA target, such as sm_90")
            }
            Emit::Amdgcn | Emit::Hsaco => {
                (chip.is_some_and(Chip::is_amd), "an AMD target, such as gfx942")
            }
        };
        if fits { Ok(()) } else { Err(format!("{emit} output needs {wanted}")) }
    }
}

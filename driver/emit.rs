use std::fmt;
use std::str::FromStr;

/// What to produce.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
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
    /// A shared library for the CPU
    So,
}

impl Emit {
    pub(crate) const ALL: [Self; 8] = {
        use Emit::*;
        [Mlir, Gpu, Llvm, Ptx, Cubin, Amdgcn, Hsaco, So]
    };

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
            Self::So => &["so"],
        }
    }
}

impl FromStr for Emit {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|emit| emit.to_string() == name);
        found.ok_or_else(|| format!("no output is called '{name}'"))
    }
}

impl fmt::Display for Emit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

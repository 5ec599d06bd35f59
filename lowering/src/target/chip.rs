use std::fmt;
use std::str::FromStr;

use super::{Gpu, amd, nvidia};

/// A GPU architecture, parsed from a name such as `sm_90` or `gfx942`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Chip {
    /// One of NVIDIA's.
    Nvidia(&'static nvidia::Chip),
    /// One of AMD's.
    Amd(&'static amd::Chip),
}

impl Chip {
    /// Every chip.
    pub fn all() -> impl Iterator<Item = Self> {
        nvidia::CHIPS.iter().map(Self::Nvidia).chain(amd::CHIPS.iter().map(Self::Amd))
    }

    pub(crate) fn gpu(self) -> &'static dyn Gpu {
        match self {
            Self::Nvidia(chip) => chip,
            Self::Amd(chip) => chip,
        }
    }

    /// Its name, which LLVM knows it by too.
    pub fn name(self) -> &'static str {
        self.gpu().name()
    }

    /// Whether NVIDIA makes it.
    pub fn is_nvidia(self) -> bool {
        matches!(self, Self::Nvidia(_))
    }
}

impl FromStr for Chip {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all().find(|chip| chip.name() == name).ok_or_else(|| {
            let known: Vec<_> = Self::all().map(Self::name).collect();
            format!("unknown chip '{name}'; the known ones are {}", known.join(", "))
        })
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

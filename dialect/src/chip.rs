//! The GPUs that Oven compiles for, and how they differ.

use std::fmt;
use std::str::FromStr;

/// Who makes a chip, with the facts that only that maker's chips have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Vendor {
    /// NVIDIA.
    Nvidia {
        /// The first PTX version that knows the chip, as ten times its number.
        ptx_version: u32,
    },
    /// AMD.
    Amd {
        /// The lanes in a wave: 64 on CDNA, 32 on RDNA.
        wave_lanes: u32,
    },
}

/// A GPU architecture, parsed from a name such as `sm_90` or `gfx942`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Chip {
    name: &'static str,
    vendor: Vendor,
    shared_kib: u64,
}

const fn nvidia(name: &'static str, ptx_version: u32, shared_kib: u64) -> Chip {
    Chip { name, vendor: Vendor::Nvidia { ptx_version }, shared_kib }
}

const fn amd(name: &'static str, wave_lanes: u32) -> Chip {
    Chip { name, vendor: Vendor::Amd { wave_lanes }, shared_kib: 64 }
}

impl Chip {
    /// The most static shared memory that `ptxas` accepts in a kernel. Every chip has this much.
    pub const PORTABLE_STATIC_SHARED_BYTES: u64 = 48 << 10;

    /// The oldest NVIDIA chip. Drivers compile its PTX for every later one.
    pub const OLDEST_NVIDIA: Self = nvidia("sm_75", 63, 64);

    /// The chip whose limits on memory the CPU has too, so that it runs whatever some GPU does.
    pub const MOST_SHARED_MEMORY: Self = nvidia("sm_90", 78, 227);

    /// The version of AMD's code objects, as a hundred times its number. The next needs ROCm 6.3.
    pub const CODE_OBJECT_VERSION: u32 = 500;

    /// Every chip.
    pub const ALL: &[Self] = &[
        Self::OLDEST_NVIDIA,
        nvidia("sm_80", 70, 163),
        nvidia("sm_86", 71, 99),
        nvidia("sm_87", 74, 163),
        nvidia("sm_88", 90, 99),
        nvidia("sm_89", 78, 99),
        Self::MOST_SHARED_MEMORY,
        nvidia("sm_90a", 80, 227),
        nvidia("sm_100", 86, 227),
        nvidia("sm_100a", 86, 227),
        nvidia("sm_100f", 88, 227),
        nvidia("sm_103", 88, 227),
        nvidia("sm_103a", 88, 227),
        nvidia("sm_103f", 88, 227),
        nvidia("sm_110", 90, 227),
        nvidia("sm_110a", 90, 227),
        nvidia("sm_110f", 90, 227),
        nvidia("sm_120", 87, 99),
        nvidia("sm_120a", 87, 99),
        nvidia("sm_120f", 88, 99),
        nvidia("sm_121", 88, 99),
        nvidia("sm_121a", 88, 99),
        nvidia("sm_121f", 88, 99),
        amd("gfx90a", 64),
        amd("gfx942", 64),
        amd("gfx1100", 32),
        amd("gfx1201", 32),
    ];

    /// The newest chip whose PTX runs on an NVIDIA GPU, given ten times its compute capability.
    pub fn newest_for(capability: u32) -> Option<Self> {
        let runs = |chip: &Self| {
            !chip.name.ends_with(['a', 'f'])
                && chip.capability().is_some_and(|own| own <= capability)
        };
        Self::ALL.iter().copied().filter(runs).max_by_key(|chip| chip.capability())
    }

    /// Its name, which LLVM knows it by too.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Who makes it.
    pub fn vendor(self) -> Vendor {
        self.vendor
    }

    /// Whether NVIDIA makes it.
    pub fn is_nvidia(self) -> bool {
        matches!(self.vendor, Vendor::Nvidia { .. })
    }

    /// Whether AMD makes it.
    pub fn is_amd(self) -> bool {
        matches!(self.vendor, Vendor::Amd { .. })
    }

    /// Ten times the compute capability of an NVIDIA chip.
    pub fn capability(self) -> Option<u32> {
        self.name.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse().ok()
    }

    /// The most shared memory that one block can have, static and launch-sized together.
    pub fn shared_bytes(self) -> u64 {
        self.shared_kib << 10
    }

    /// The most shared memory that a kernel can declare statically.
    pub fn static_shared_bytes(self) -> u64 {
        if self.is_nvidia() { Self::PORTABLE_STATIC_SHARED_BYTES } else { self.shared_bytes() }
    }

    /// The most private memory that one thread can have.
    pub fn private_bytes(self) -> u64 {
        match self.vendor {
            Vendor::Nvidia { .. } => 512 << 10,
            // A wave has just under 8 MiB of scratch memory, or 64 on gfx12; spills need some.
            Vendor::Amd { .. } if self.name.starts_with("gfx12") => (64 << 20) / 32 - 1024,
            Vendor::Amd { wave_lanes } => (8 << 20) / u64::from(wave_lanes) - 1024,
        }
    }

    /// LLVM's target triple.
    pub fn triple(self) -> &'static str {
        if self.is_nvidia() { "nvptx64-nvidia-cuda" } else { "amdgcn-amd-amdhsa" }
    }

    /// LLVM's target features.
    pub fn features(self) -> String {
        match self.vendor {
            Vendor::Nvidia { ptx_version } => format!("+ptx{ptx_version}"),
            Vendor::Amd { wave_lanes: 64 } => "+wavefrontsize64".into(),
            // CU mode keeps a block on one compute unit, as CDNA does.
            Vendor::Amd { .. } => "+wavefrontsize32,+cumode".into(),
        }
    }
}

impl FromStr for Chip {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|chip| chip.name == name).ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|chip| chip.name).collect();
            format!("unknown chip '{name}'; the known ones are {}", known.join(", "))
        })
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

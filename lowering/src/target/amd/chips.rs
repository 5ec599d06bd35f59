use super::matrix::MatrixCores::{self, Mfma, Wmma11, Wmma12};

/// One of AMD's architectures.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Chip {
    /// Its name, such as `gfx942`.
    pub name: &'static str,
    /// 64 on CDNA, and 32 on RDNA.
    pub wave_lanes: u32,
    /// The most shared memory that one block can have.
    pub(super) shared_kib: u64,
    /// A wave has just under this much scratch memory.
    pub(super) scratch_mib: u64,
    /// Its instructions for products of tiles.
    pub matrix: MatrixCores,
    /// Whether LLVM 22 can drop the wait for the second cache to be written back after a release.
    pub(super) loses_write_back_wait: bool,
}

const CDNA: Chip = Chip {
    name: "",
    wave_lanes: 64,
    shared_kib: 64,
    scratch_mib: 8,
    matrix: Mfma { flushes: false },
    loses_write_back_wait: false,
};

const RDNA: Chip = Chip { wave_lanes: 32, matrix: Wmma11, ..CDNA };

/// Every one.
pub const CHIPS: &[Chip] = &[
    Chip { name: "gfx90a", matrix: Mfma { flushes: true }, ..CDNA },
    Chip { name: "gfx942", loses_write_back_wait: true, ..CDNA },
    Chip { name: "gfx1100", ..RDNA },
    Chip { name: "gfx1201", matrix: Wmma12, scratch_mib: 64, ..RDNA },
];

impl Chip {
    /// LLVM's target features. CU mode keeps a block on one compute unit, as CDNA does.
    pub fn features(&self) -> &'static str {
        if self.wave_lanes == 64 { "+wavefrontsize64" } else { "+wavefrontsize32,+cumode" }
    }
}

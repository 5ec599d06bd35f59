/// One of NVIDIA's architectures.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Chip {
    /// Its name, such as `sm_90`.
    pub name: &'static str,
    /// The first PTX version that knows it, as ten times its number.
    pub ptx_version: u32,
    /// The most shared memory that one block can have.
    pub(super) shared_kib: u64,
}

const fn chip(name: &'static str, ptx_version: u32, shared_kib: u64) -> Chip {
    Chip { name, ptx_version, shared_kib }
}

/// The oldest comes first. Drivers compile its PTX for every later one.
pub const CHIPS: &[Chip] = &[
    chip("sm_75", 63, 64),
    chip("sm_80", 70, 163),
    chip("sm_86", 71, 99),
    chip("sm_87", 74, 163),
    chip("sm_88", 90, 99),
    chip("sm_89", 78, 99),
    chip("sm_90", 78, 227),
    chip("sm_90a", 80, 227),
    chip("sm_100", 86, 227),
    chip("sm_100a", 86, 227),
    chip("sm_100f", 88, 227),
    chip("sm_103", 88, 227),
    chip("sm_103a", 88, 227),
    chip("sm_103f", 88, 227),
    chip("sm_110", 90, 227),
    chip("sm_110a", 90, 227),
    chip("sm_110f", 90, 227),
    chip("sm_120", 87, 99),
    chip("sm_120a", 87, 99),
    chip("sm_120f", 88, 99),
    chip("sm_121", 88, 99),
    chip("sm_121a", 88, 99),
    chip("sm_121f", 88, 99),
];

impl Chip {
    /// The newest chip whose PTX runs on a GPU, given ten times its compute capability.
    pub fn newest_for(capability: u32) -> Option<&'static Self> {
        let plain = CHIPS.iter().filter(|chip| !chip.name.ends_with(['a', 'f']));
        plain.filter(|chip| chip.capability() <= capability).max_by_key(|chip| chip.capability())
    }

    /// Ten times its compute capability.
    pub fn capability(&self) -> u32 {
        self.name.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or_default()
    }
}

//! The `liboven_launcher.so` that goes with a library, which decides the library's architecture.

use std::borrow::Cow;
use std::env::consts::ARCH;
use std::path::Path;
use std::{fs, io};

use crate::{InstructionSet, Target};

pub(crate) struct Launcher {
    pub(super) bytes: Cow<'static, [u8]>,
    pub(super) architecture: &'static str,
}

impl Launcher {
    pub const OWN: Self =
        Self { bytes: Cow::Borrowed(include_bytes!(env!("OVEN_LAUNCHER"))), architecture: ARCH };

    pub fn read(path: &Path) -> io::Result<Self> {
        let bytes = if fs::metadata(path)?.is_file() { fs::read(path)? } else { Vec::new() };
        // ELF's `e_type` and `e_machine`.
        let architecture = match bytes.get(16..20).filter(|_| bytes.starts_with(b"\x7fELF")) {
            Some([3, 0, 62, 0]) => "x86_64",
            Some([3, 0, 183, 0]) => "aarch64",
            _ => return Err(io::Error::other("it is no shared library for x86-64 or AArch64")),
        };
        // `e_shoff` and `e_shnum`, of the table that ends the file.
        let field = |at: usize, size| {
            let field = bytes.iter().skip(at).take(size);
            field.rfold(0, |number, &byte| number << 8 | u128::from(byte))
        };
        if field(40, 8) + 64 * field(60, 2) > bytes.len() as u128 {
            return Err(io::Error::other("its end is missing"));
        }
        if !bytes.split(|&byte| byte == 0).any(|name| name == b"oven_launch") {
            return Err(io::Error::other("it has no function oven_launch"));
        }
        Ok(Self { bytes: bytes.into(), architecture })
    }

    /// The targets that a library holds for these. It runs on other machines, so `cpu` stands for every
    /// level of the architecture, not for this machine's.
    pub fn shipped(&self, targets: &[Target]) -> Result<Vec<Target>, String> {
        let is_level = |target: &Target| {
            matches!(target, Target::Cpu(set)
                if *set != InstructionSet::Host && set.architecture() == self.architecture)
        };
        let mut all = Vec::new();
        for &target in targets {
            let meant = match target {
                Target::Cpu(InstructionSet::Host) => Target::all().filter(is_level).collect(),
                Target::Cpu(set) if !is_level(&target) => {
                    return Err(format!(
                        "{target} is for {}, and the launcher for {}; give --launcher another",
                        set.architecture(),
                        self.architecture
                    ));
                }
                _ => vec![target],
            };
            for target in meant {
                if !all.contains(&target) {
                    all.push(target);
                }
            }
        }
        Ok(all)
    }
}

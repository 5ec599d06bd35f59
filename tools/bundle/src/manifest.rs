//! What tools/bundle/export.py and the modules beside it write.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::Result;

#[derive(Deserialize)]
pub struct Manifest {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
pub struct Case {
    name: String,
    kernel: String,
    /// The kernel's symbol for each chip, where that may not be its name.
    #[serde(default)]
    symbols: BTreeMap<String, String>,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub arguments: Vec<Argument>,
    /// Lines that must be printed, in any order.
    #[serde(default)]
    pub prints: Vec<String>,
    /// Whether the launch must end in a failed assertion. Its buffers are then not judged.
    #[serde(default)]
    pub fails_assert: bool,
    /// The file of PTX or the code object, for each route and each chip.
    code: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Argument {
    Bits8(u8),
    Bits16(u16),
    Bits32(u32),
    Bits64(u64),
    Buffer(Buffer),
}

/// A buffer's files hold its bytes before the launch and as they must be after it.
#[derive(Deserialize)]
pub struct Buffer {
    pub before: String,
    pub after: String,
    pub element_bytes: usize,
    /// Without one, the bits must be equal.
    pub tolerance: Option<Tolerance>,
    /// Whether the elements may stand in any order, as the results of atomics do.
    pub any_order: bool,
}

/// What a float may differ by, and its type.
#[derive(Deserialize)]
pub struct Tolerance {
    pub ulps: u64,
    pub absolute: f64,
    pub fraction_bits: u32,
    /// That of the smallest subnormal.
    pub least_exponent: i32,
    /// The bits of two magnitudes. Those above both are NaN.
    pub largest_finite: u64,
    pub infinity: Option<u64>,
}

/// A case with one of its code files.
pub struct Test<'a> {
    pub name: String,
    pub case: &'a Case,
    pub code: &'a str,
    pub symbol: &'a str,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        Ok(serde_json::from_slice(&read_plain(folder, "manifest.json")?)?)
    }

    pub fn tests_for(&self, chip: &str, all_chips: bool) -> Result<Vec<Test<'_>>> {
        let mut tests = Vec::new();
        for case in &self.cases {
            let count_before = tests.len();
            for (route, files) in &case.code {
                let mut usable: Vec<_> = files.iter().filter(|(to, _)| runs(chip, to)).collect();
                usable.sort_by_key(|(target, _)| Reverse(nvidia_number(target)));
                for (target, code) in
                    usable.into_iter().take(if all_chips { usize::MAX } else { 1 })
                {
                    let name = format!("{} {route} {target}", case.name);
                    let symbol = case.symbols.get(target).unwrap_or(&case.kernel);
                    tests.push(Test { name, case, code, symbol });
                }
            }
            if tests.len() == count_before {
                return Err(format!("{} has no code for {chip}", case.name).into());
            }
        }
        Ok(tests)
    }
}

/// NVIDIA's driver compiles the PTX of its own chip and of any older one. AMD's compiles nothing.
fn runs(chip: &str, target: &str) -> bool {
    nvidia_number(chip).zip(nvidia_number(target)).map_or(chip == target, |(own, to)| to <= own)
}

fn nvidia_number(chip: &str) -> Option<u32> {
    chip.strip_prefix("sm_")?.parse().ok()
}

/// Code or a buffer, which zlib has compressed.
pub fn read(folder: &Path, file: &str) -> Result<Vec<u8>> {
    let inflated = miniz_oxide::inflate::decompress_to_vec_zlib(&read_plain(folder, file)?);
    inflated.map_err(|error| format!("{file}: {error}").into())
}

fn read_plain(folder: &Path, file: &str) -> Result<Vec<u8>> {
    let path = folder.join(file);
    std::fs::read(&path).map_err(|error| format!("{}: {error}", path.display()).into())
}

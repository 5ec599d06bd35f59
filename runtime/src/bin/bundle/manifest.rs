//! What test/execution/bundle.py writes.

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
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub arguments: Vec<Argument>,
    /// The PTX file for each route and each chip's number.
    code: BTreeMap<String, BTreeMap<u32, String>>,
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
}

/// Describes a float type by the bits of two magnitudes. Those above both are NaN.
#[derive(Deserialize)]
pub struct Tolerance {
    pub ulps: u64,
    pub largest_finite: u64,
    pub infinity: Option<u64>,
}

/// A case with one of its PTX files.
pub struct Test<'a> {
    pub name: String,
    pub case: &'a Case,
    pub code: &'a str,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        Ok(serde_json::from_slice(&read(folder, "manifest.json")?)?)
    }

    /// A driver compiles the PTX of its own chip and of any older one.
    pub fn tests_for(&self, chip: &str, all_chips: bool) -> Result<Vec<Test<'_>>> {
        let number: u32 = chip.trim_start_matches("sm_").parse()?;
        let mut tests = Vec::new();
        for case in &self.cases {
            for (route, files) in &case.code {
                let mut usable = files.range(..=number).rev().peekable();
                usable.peek().ok_or_else(|| format!("{} has no code for {chip}", case.name))?;
                for (target, code) in usable.take(if all_chips { usize::MAX } else { 1 }) {
                    let name = format!("{} {route} sm_{target}", case.name);
                    tests.push(Test { name, case, code });
                }
            }
        }
        Ok(tests)
    }
}

pub fn read(folder: &Path, file: &str) -> Result<Vec<u8>> {
    let path = folder.join(file);
    std::fs::read(&path).map_err(|error| format!("{}: {error}", path.display()).into())
}

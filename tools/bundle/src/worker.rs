//! Runs tests on the device, and prints a line for each. It stops at the first error, since a
//! fault leaves CUDA unusable in its process.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use oven_runtime::{Buffer, Device, Error, Launch, Module};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::compare::mismatch;
use crate::manifest::{Argument, Test, read};

/// Starts a line that holds a verdict, in JSON. Kernels print to the same stream.
pub const VERDICT: &str = "\u{1e}verdict ";

#[derive(Serialize, Deserialize)]
pub enum Verdict {
    Passed,
    /// The kernel ran, and left a buffer wrong.
    Wrong(String),
    /// The kernel failed an assertion, and its worker is finished.
    Trapped(String),
    /// The test did not get that far, and its worker is finished.
    Broken(String),
}

/// Follows each buffer, because a GPU lets a small overrun pass.
const GUARD: [u8; 256] = [0x5a; 256];

const CUDA_ERROR_ASSERT: u32 = 710;

pub fn run(device: &Device, folder: &Path, tests: &[Test<'_>]) -> Result<()> {
    let mut modules = HashMap::new();
    for test in tests {
        let module = match modules.entry(test.code) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(device.load(&read(folder, test.code)?)?),
        };
        let verdict = check(device, folder, module, test)?;
        report(&verdict);
        if let Verdict::Trapped(_) = verdict {
            break;
        }
    }
    Ok(())
}

pub fn report(verdict: &Verdict) {
    // SAFETY: a null stream stands for all of them. A driver prints through C's buffers.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    println!("{VERDICT}{}", serde_json::json!(verdict));
}

fn check(device: &Device, folder: &Path, module: &Module, test: &Test<'_>) -> Result<Verdict> {
    let case = test.case;
    let mut buffers: HashMap<usize, Buffer> = HashMap::new();
    for (position, argument) in case.arguments.iter().enumerate() {
        if let Argument::Buffer(buffer) = argument {
            let bytes = [&read(folder, &buffer.before)?[..], &GUARD].concat();
            buffers.insert(position, device.upload(&bytes)?);
        }
    }
    let arguments: Vec<_> = (case.arguments.iter().enumerate())
        .map(|(position, argument)| match *argument {
            Argument::Bits8(bits) => bits.into(),
            Argument::Bits16(bits) => bits.into(),
            Argument::Bits32(bits) => bits.into(),
            Argument::Bits64(bits) => bits.into(),
            Argument::Buffer(_) => (&buffers[&position]).into(),
        })
        .collect();

    let kernel = module.kernel(test.symbol)?;
    let stream = device.stream()?;
    let launch = Launch::new(case.grid, case.block).with_shared_bytes(case.shared_bytes);
    // SAFETY: the simulator checks these same arguments and accesses in the execution tests, and
    // this process exists to be lost if a kernel misbehaves all the same.
    let started = unsafe { kernel.launch_on(&stream, &launch, &arguments) };
    match started.and_then(|()| stream.synchronize()) {
        Err(error @ (Error::Assertion { .. } | Error::Driver { code: CUDA_ERROR_ASSERT, .. })) => {
            return Ok(Verdict::Trapped(error.to_string()));
        }
        outcome => outcome?,
    }

    for (position, argument) in case.arguments.iter().enumerate() {
        let Argument::Buffer(buffer) = argument else { continue };
        let (bytes, expected) = (buffers[&position].read()?, read(folder, &buffer.after)?);
        let problem = match bytes.strip_suffix(&GUARD) {
            None => Some("the kernel wrote past its end".into()),
            Some(actual) if actual.len() != expected.len() => Some("its files are damaged".into()),
            Some(actual) => mismatch(buffer, actual, &expected),
        };
        if let Some(problem) = problem {
            return Ok(Verdict::Wrong(format!("argument {position}: {problem}")));
        }
    }
    Ok(Verdict::Passed)
}

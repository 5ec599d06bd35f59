//! What XLA calls, on its own threads and without the GIL.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use oven_runtime::{Backend, Device, Error, Kernel, Result, Stream, cpu_level};
use pyo3::prelude::*;

use super::ffi::{self, Failure, Frame};
use super::program::{Numbers, Program, Source, Variant};
use super::tuning;
use crate::launch::arrays::Place;
use crate::launch::dispatch::Few;
use crate::launch::variants::device_at;
use crate::launch::versions::lock;

const BACKENDS: [(&str, Backend); 3] =
    [("cpu", Backend::Cpu), ("CUDA", Backend::Cuda), ("ROCM", Backend::Hip)];

/// For each of XLA's platforms, the addresses of a handler whose work XLA may record in a graph, and
/// of one that may wait for the stream. On AMD an assertion is only reported outside a graph.
#[pyfunction]
pub(crate) fn xla_handlers() -> Vec<(&'static str, usize, usize)> {
    let handlers: [[extern "C" fn(&Frame) -> ffi::Error; 2]; 3] = [
        [handle::<0, false>, handle::<0, false>],
        [handle::<1, true>, handle::<1, false>],
        [handle::<2, false>, handle::<2, false>],
    ];
    let row = |((name, _), [plain, waiting]): (_, [_; 2])| (name, plain as usize, waiting as usize);
    BACKENDS.into_iter().zip(handlers).map(row).collect()
}

extern "C" fn handle<const PLATFORM: usize, const MAY_BE_CAPTURED: bool>(
    frame: &Frame,
) -> ffi::Error {
    frame.answer(MAY_BE_CAPTURED, || run(frame, BACKENDS[PLATFORM].1))
}

fn unreadable() -> Error {
    Error::Mismatch("the launch was lowered by a newer version of Oven, or is damaged".into())
}

fn run(frame: &Frame, backend: Backend) -> std::result::Result<(), Failure> {
    let program = frame.bytes("program").and_then(Program::read).ok_or_else(unreadable)?;
    if program.cpu_level > cpu_level() as u64 {
        return Err("the kernel was compiled for vector instructions that this CPU lacks".into());
    }
    let is_cpu = backend == Backend::Cpu;
    let ordinal = if is_cpu { 0 } else { frame.device_ordinal()? };
    let device = device_at(Place(backend, ordinal));
    if !frame.is_execution() {
        // Loading may wait for the device, which later on may be waiting for another in a collective.
        // What cannot be loaded is reported if it is launched.
        let Ok(device) = device else { return Ok(()) };
        let variants = program.candidates.iter().flatten().filter_map(|it| Variant::read(it));
        variants.for_each(|variant| _ = load(&device, &variant));
        return Ok(());
    }
    let device = device?;
    // SAFETY: XLA's stream is of its device, and outlives the call.
    let stream = unsafe { device.borrow_stream(if is_cpu { 0 } else { frame.stream()? }) };
    let addresses = addresses(frame, &program)?;
    let execution = Execution { program: &program, device, stream };
    let variant = match program.candidates[..] {
        [[only, _]] => only,
        _ => program.candidates[tuning::winner(&execution, &addresses)?][0],
    };
    Ok(execution.launch(variant, &addresses)?)
}

/// That of each operand. A written one is its result, and shares its memory with no other.
fn addresses(frame: &Frame, program: &Program<'_>) -> Result<Few<u64>> {
    let (buffers, results) = (Few::from_iter(frame.operands()), Few::from_iter(frame.results()));
    let all = || buffers.iter().zip(&program.operands).enumerate();
    let is_expected = buffers.len() == program.operands.len()
        && all().all(|(_, (buffer, operand))| buffer.elements == operand.elements);
    if !is_expected {
        return Err(Error::Mismatch(
            "the arrays are not those that the launch was traced with".into(),
        ));
    }
    for (position, (buffer, operand)) in all().filter(|(_, (_, operand))| operand.bytes > 0) {
        let Some(result) = operand.result else { continue };
        let is_shared = all().any(|(at, (other, its))| {
            let end = (buffer.address + operand.bytes).min(other.address + its.bytes);
            at != position && buffer.address.max(other.address) < end
        });
        if is_shared || results.get(result as usize).is_none_or(|it| it.address != buffer.address) {
            return Err(Error::Mismatch(
                "XLA has not given a written array memory of its own".into(),
            ));
        }
    }
    Ok(buffers.iter().map(|buffer| buffer.address).collect())
}

/// Code is never unloaded, since XLA does not tell when an executable or a graph has gone.
fn load(device: &Device, variant: &Variant<'_>) -> Result<Arc<Kernel>> {
    type Loaded = HashMap<(Place, [u8; 32]), Arc<Kernel>>;
    static LOADED: LazyLock<Mutex<Loaded>> = LazyLock::new(Mutex::default);
    let digest = variant.digest.try_into().map_err(|_| unreadable())?;
    let key = (Place(device.backend(), device.index()), digest);
    if let Some(known) = lock(&LOADED).get(&key) {
        return Ok(known.clone());
    }
    let kernel = Arc::new(device.load(variant.code)?.kernel(variant.symbol)?);
    Ok(lock(&LOADED).entry(key).or_insert_with(|| kernel.clone()).clone())
}

/// One run of a program.
pub(super) struct Execution<'a> {
    pub(super) program: &'a Program<'a>,
    pub(super) device: Device,
    pub(super) stream: Stream,
}

impl Execution<'_> {
    /// Starts the whole batch, on operands at these addresses.
    pub(super) fn launch(&self, variant: &[u8], addresses: &[u64]) -> Result<()> {
        let Program { batch, operands, .. } = self.program;
        let variant = Variant::read(variant).ok_or_else(unreadable)?;
        let kernel = load(&self.device, &variant)?;
        for source in &variant.arguments {
            if let &Source::Memory { operand, bytes: 1.., alignment, .. } = source
                && !addresses[operand].is_multiple_of(alignment)
            {
                let fault = format!("an array does not start at a multiple of {alignment} bytes");
                return Err(Error::Mismatch(fault));
            }
        }
        // The last dimension is taken in stacks.
        let (&length, outer) = batch.split_last().unwrap_or((&1, &[]));
        let stacks = length.div_ceil(variant.stacked);
        let describe = |number: u64| {
            let (first, mut rest) = (number % stacks * variant.stacked, number / stacks);
            let mut index = Numbers::from_elem(first, batch.len());
            for (at, length) in index.iter_mut().zip(outer).rev() {
                (*at, rest) = (rest % length, rest / length);
            }
            let address = |operand: usize| {
                let steps = index.iter().zip(&operands[operand].strides);
                addresses[operand] + steps.map(|(at, stride)| at * stride).sum::<u64>()
            };
            let mut launch = variant.launch.clone();
            launch.grid[2] *= (length - first).min(variant.stacked) as u32;
            (launch, variant.arguments.iter().map(|it| it.argument(address)).collect())
        };
        // SAFETY: the arguments were checked against the kernel for operands of these sizes, and XLA
        // keeps those until the stream has passed this call. Each launch writes its own parts.
        unsafe {
            kernel.launch_each(&self.stream, stacks * outer.iter().product::<u64>(), describe)
        }
    }
}

//! What autotuning asks about a launch: where it would run, and how long it would take.

use std::ops::Range;
use std::time::{Duration, Instant};

use oven_runtime::{Argument, Buffer, Device, Result, Stream};
use pyo3::prelude::*;

use super::call::Call;
use super::errors::of_runtime;
use super::host::interruptible;
use super::regions::regions;
use super::variants::Variant;

const BUDGET: Duration = Duration::from_millis(50);
const ROUNDS: Range<usize> = 3..50;
/// A copy keeps its address up to this multiple, which covers every vector and cache line.
const ALIGNMENT: u64 = 256;

/// The device, its model, the parameter whose array decides those, and all that take arrays.
pub(crate) type Placement = (String, String, Option<String>, Vec<String>);

pub(crate) fn placement(call: &Call<'_>, device: &Device, deciding: Option<String>) -> Placement {
    let name = |&(position, _): &(usize, _)| call.instance.parameters()[position].name.clone();
    let model = format!("{} {}", device.name(), device.chip());
    (call.place.to_string(), model, deciding, call.arrays.iter().map(name).collect())
}

/// Room on the device for a copy of some of its memory.
struct Copy {
    original: Range<u64>,
    bytes: usize,
    buffer: Buffer,
}

impl Copy {
    fn new(original: Range<u64>, device: &Device) -> Result<Self> {
        let bytes = original.end - original.start;
        let buffer = device.allocate((bytes.next_multiple_of(ALIGNMENT) + ALIGNMENT) as usize)?;
        Ok(Self { original, bytes: bytes as usize, buffer })
    }

    /// Where it holds what the original has at this address.
    fn translate(&self, address: u64) -> u64 {
        let (room, start) = (self.buffer.address(), self.original.start);
        room + start.wrapping_sub(room) % ALIGNMENT + (address - start)
    }
}

/// The median time in seconds, unless the stream is being captured or memory is short. The kernel
/// writes only copies, and each round starts from the arrays' own contents.
pub(crate) fn time(py: Python<'_>, call: &Call<'_>, variant: &Variant) -> PyResult<Option<f64>> {
    let stream = call.stream(&variant.device).map_err(of_runtime)?;
    if stream.is_capturing().map_err(of_runtime)? {
        return Ok(None);
    }
    let written = regions(call).into_iter().filter(|region| region.is_written);
    let copies = written.map(|region| Copy::new(region.range, &variant.device));
    let Ok(copies) = copies.collect::<Result<Vec<_>>>() else { return Ok(None) };
    let (launch, mut arguments) = (&call.launch, call.arguments.clone());
    for (position, array) in &call.arrays {
        if let Some(copy) = copies.iter().find(|copy| copy.original.contains(&array.address)) {
            arguments[*position] = Argument::memory(copy.translate(array.address), array.bytes);
        }
    }
    let arguments = call.with_views(&arguments);
    interruptible(py, |interrupt| {
        // SAFETY: both are memory of this device and of this size.
        let restore = |copy @ Copy { original, bytes, .. }: &Copy| unsafe {
            stream.copy(copy.translate(original.start), original.start, *bytes)
        };
        // SAFETY: as for the launch itself. The copies live until the stream has finished.
        let run = || unsafe { variant.kernel.launch_until(&stream, launch, &arguments, interrupt) };
        let time = median_time(&stream, || copies.iter().try_for_each(restore), run)?;
        Ok(Some(time.as_secs_f64()))
    })
}

/// Over some rounds of `prepare` and `run`, of which only the second is timed. Each waits for the stream.
pub(crate) fn median_time(
    stream: &Stream,
    prepare: impl Fn() -> Result<()>,
    mut run: impl FnMut() -> Result<()>,
) -> Result<Duration> {
    let mut round = || {
        prepare()?;
        let before = stream.record()?;
        run()?;
        stream.record()?.since(&before)
    };
    let (mut times, began) = (Vec::new(), Instant::now());
    while times.len() < ROUNDS.start || times.len() < ROUNDS.end && began.elapsed() < BUDGET {
        let time = round();
        stream.synchronize()?;
        times.push(time?);
    }
    times.sort();
    Ok(times[times.len() / 2])
}

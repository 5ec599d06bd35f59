//! `kernel.check[grid, block](...)`, which runs on copies of the arrays.

use std::cmp::Reverse;
use std::ops::Range;

use oven::check::{Buffer, Value};
use oven_runtime::Device;
use pyo3::prelude::*;

use crate::instance::Instance;
use crate::launch::arrays::Place;
use crate::launch::call::{Call, Extent, Launcher};
use crate::launch::dispatch::Dispatcher;
use crate::launch::errors::{self, KernelError};
use crate::launch::host::interruptible;
use crate::launch::regions::regions;
use crate::launch::variants::open;
use crate::{background, diagnostics};

/// The checker's findings depend on an address up to this multiple.
const ALIGNMENT: u64 = 16;

/// The host's copy of some of a device's memory.
struct Copy {
    range: Range<u64>,
    /// The bytes of `words` that come before it.
    skipped: u64,
    words: Vec<u128>,
}

impl Copy {
    fn of(range: Range<u64>, device: &Device, call: &Call<'_>) -> oven_runtime::Result<Self> {
        // The CPU takes an array at any address, so only the offsets from its start are judged.
        let inside =
            call.arrays.iter().filter(|(_, it)| it.bytes > 0 && range.contains(&it.address));
        let strictest = inside.max_by_key(|(position, array)| {
            (call.instance.parameters()[*position].alignment, Reverse(array.address))
        });
        let origin = strictest.filter(|_| call.place == Place::CPU).map_or(0, |it| it.1.address);
        let skipped = range.start.wrapping_sub(origin) % ALIGNMENT;
        let (bytes, stream) = ((range.end - range.start) as usize, call.stream(device)?);
        let staged = device.allocate(bytes)?;
        // SAFETY: the range is made of arrays on this device.
        unsafe { stream.copy(staged.address(), range.start, bytes) }
            .and_then(|()| stream.synchronize())?;
        let words = vec![0; bytes.div_ceil(size_of::<u128>()) + 1];
        let mut copy = Self { range, skipped, words };
        // SAFETY: there is a word to spare for the offset.
        unsafe { copy.pointer(copy.range.start).copy_from(staged.read()?.as_ptr(), bytes) };
        Ok(copy)
    }

    fn pointer(&mut self, address: u64) -> *mut u8 {
        let offset = address - self.range.start + self.skipped;
        self.words.as_mut_ptr().cast::<u8>().wrapping_add(offset as usize)
    }
}

#[pyfunction]
pub(crate) fn checker(
    kernel: &Bound<'_, Dispatcher>,
    shape: &Bound<'_, PyAny>,
) -> PyResult<Launcher> {
    Ok(Launcher::new(kernel, Extent::of_subscript(shape)?, check))
}

#[pyfunction]
#[pyo3(signature = (kernel, shape, *, block = None, shared_bytes = None))]
pub(crate) fn checker_over(
    kernel: &Bound<'_, Dispatcher>,
    shape: &Bound<'_, PyAny>,
    block: Option<&Bound<'_, PyAny>>,
    shared_bytes: Option<&Bound<'_, PyAny>>,
) -> PyResult<Launcher> {
    Ok(Launcher::new(kernel, Extent::of_shape(shape, block, shared_bytes)?, check))
}

fn check(py: Python<'_>, call: &Call<'_>) -> PyResult<()> {
    let device = open(call.place)?;
    let copies = regions(call).into_iter().map(|region| Copy::of(region.range, &device, call));
    let mut copies = copies.collect::<Result<Vec<_>, _>>().map_err(errors::of_runtime)?;

    let mut values: Vec<_> =
        call.arguments.iter().map(|&argument| Value::Scalar(argument)).collect();
    for (position, array) in &call.arrays {
        let holds = |copy: &&mut Copy| {
            copy.range.start <= array.address && array.range().end <= copy.range.end
        };
        let start = copies
            .iter_mut()
            .find(holds)
            .map_or(std::ptr::null_mut(), |copy| copy.pointer(array.address));
        let buffer = Buffer { start, bytes: array.bytes };
        values[*position] =
            array.view().map_or(Value::Memory(buffer), |view| Value::Memref(buffer, view));
    }

    let (instance, launch) =
        (call.instance.compiler.bind(py).cast::<Instance>()?.get(), &call.launch);
    let options = instance.options(call.is_flat).block(launch.block);
    let source = instance.source.get().0.clone();
    let mut instrumented = background::compile(py, move || oven::instrument(&source, &options))?;
    instrumented.warnings.retain_for_launch();
    diagnostics::warn(py, &instrumented.warnings)?;
    // SAFETY: the values point into the copies, which nothing else uses.
    let findings = interruptible(py, |interrupt| unsafe {
        instrumented.check_until(launch, &values, false, interrupt)
    })?;
    if findings.is_empty() {
        return Ok(());
    }
    let kinds: Vec<_> = findings.iter().map(|finding| finding.kind.name()).collect();
    Err(KernelError::new_err((
        instrumented.diagnostics(&findings).to_string().trim_end().to_owned(),
        kinds,
    )))
}

//! Times a launch for autotuning.

use std::time::{Duration, Instant};

use oven_runtime::Result;
use pyo3::prelude::*;

use super::call::Call;
use super::errors::of_runtime;
use super::host::interruptible;
use super::variants::Variant;

const BUDGET: Duration = Duration::from_millis(50);
const ROUNDS: std::ops::Range<usize> = 3..50;

/// The median time in seconds, unless the stream is being captured. Each round starts from the
/// arrays' own contents, and they have those again afterwards, even after a failure.
pub(crate) fn time(py: Python<'_>, call: &Call<'_>, variant: &Variant) -> PyResult<Option<f64>> {
    let stream = call.stream(&variant.device).map_err(of_runtime)?;
    if stream.is_capturing().map_err(of_runtime)? {
        return Ok(None);
    }
    let written = call.arrays.iter().filter(|(_, array)| array.is_written && array.bytes > 0);
    let copies =
        written.map(|(_, array)| Ok((array.address, variant.device.allocate(array.bytes)?)));
    let (copies, start) =
        (copies.collect::<Result<Vec<_>>>().map_err(of_runtime)?, call.starter(variant, &stream));
    interruptible(py, |interrupt| {
        for (address, copy) in &copies {
            // SAFETY: both are memory of this device and of this size.
            unsafe { stream.copy(copy.address(), *address, copy.size()) }?;
        }
        let restore = || {
            // SAFETY: as above.
            copies.iter().try_for_each(|(address, copy)| unsafe {
                stream.copy(*address, copy.address(), copy.size())
            })?;
            stream.synchronize()
        };
        let (mut times, began) = (Vec::new(), Instant::now());
        while times.len() < ROUNDS.start || times.len() < ROUNDS.end && began.elapsed() < BUDGET {
            let before = stream.record()?;
            let after = start(interrupt).and_then(|()| stream.record());
            restore()?;
            times.push(after?.since(&before)?);
        }
        times.sort();
        Ok(Some(times[times.len() / 2].as_secs_f64()))
    })
}

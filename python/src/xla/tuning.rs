//! Times a program's candidates when it first runs, since only then are there arrays to time them on.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use oven::Cache;
use oven_runtime::{Buffer, Error, Result};

use super::handler::Execution;
use crate::launch::arrays::Place;
use crate::launch::trial::median_time;
use crate::launch::versions::lock;

/// Its lock makes other threads wait for the trials.
type Winner = Arc<Mutex<Option<usize>>>;

/// The position of the candidate to launch.
pub(super) fn winner(execution: &Execution<'_>, addresses: &[u64]) -> Result<usize> {
    type Winners = HashMap<(Place, Vec<u8>), Winner>;
    static WINNERS: LazyLock<Mutex<Winners>> = LazyLock::new(Mutex::default);
    let Execution { program, device, .. } = execution;
    let key = (Place(device.backend(), device.index()), program.tuning_key.to_vec());
    let winner = lock(&WINNERS).entry(key).or_default().clone();
    let mut winner = lock(&winner);
    if let Some(known) = *winner {
        return Ok(known);
    }
    let cache = Cache::of_user().filter(|_| program.stores_winner);
    let record = [b"autotune in XLA", program.tuning_key, device.name().as_bytes()].concat();
    let stored =
        cache.as_ref().and_then(|it| String::from_utf8(it.get(&record)?).ok()?.parse().ok());
    *winner = stored.filter(|&position| position < program.candidates.len());
    if winner.is_none() {
        *winner = quickest(execution, addresses)?;
        cache.zip(*winner).inspect(|(cache, it)| cache.put(&record, it.to_string().as_bytes()));
    }
    Ok(winner.unwrap_or(0))
}

/// `None` if there is no memory for copies of the written operands.
fn quickest(execution: &Execution<'_>, originals: &[u64]) -> Result<Option<usize>> {
    let Execution { program, device, stream } = execution;
    let written = program.operands.iter().enumerate().filter(|(_, it)| it.result.is_some());
    let copies = written.map(|(at, it)| Ok((at, device.allocate(it.bytes as usize)?)));
    let Ok(copies) = copies.collect::<Result<Vec<(usize, Buffer)>>>() else { return Ok(None) };
    let mut addresses = originals.to_vec();
    copies.iter().for_each(|(at, copy)| addresses[*at] = copy.address());

    let time = |variant: &[u8]| -> Result<Duration> {
        let restore = || {
            // SAFETY: both are memory of this device and of this size, until the stream has finished.
            let copy = |(at, it): &(usize, Buffer)| unsafe {
                stream.copy(it.address(), originals[*at], it.size())
            };
            copies.iter().try_for_each(copy)
        };
        median_time(stream, restore, || execution.launch(variant, &addresses))
    };
    let (mut times, mut refusal) = (Vec::new(), None);
    for (position, &[variant, silent]) in program.candidates.iter().enumerate() {
        match time(if silent.is_empty() { variant } else { silent }) {
            Ok(time) => times.push((time, position)),
            Err(error @ (Error::Mismatch(_) | Error::SharedMemory { .. })) => {
                refusal.get_or_insert(error);
            }
            Err(error) => return Err(error),
        }
    }
    match (times.into_iter().min(), refusal) {
        (None, Some(refusal)) => Err(refusal),
        (best, _) => Ok(best.map(|(_, position)| position)),
    }
}

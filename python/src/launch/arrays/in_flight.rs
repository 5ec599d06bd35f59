//! DLPack's capsules that a launch on a GPU may still need. Once one is released, its library may
//! reuse the memory on a stream that waits for none of ours.

use std::collections::VecDeque;
use std::sync::Mutex;

use oven_runtime::{Event, Result, Stream};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::{Array, KeepAlive};
use crate::launch::versions::lock;

static HELD: Mutex<VecDeque<(Event, Vec<Py<PyAny>>)>> = Mutex::new(VecDeque::new());

/// Keeps the capsules of the launch that is last on the stream, and releases those of finished ones.
pub(crate) fn hold_capsules(arrays: &[(usize, Array<'_>)], stream: &Stream) -> Result<()> {
    let capsule = |(_, array): &(usize, Array<'_>)| match &array.keep_alive {
        KeepAlive::Object(owner) if owner.is_instance_of::<PyCapsule>() => {
            Some(owner.clone().unbind())
        }
        _ => None,
    };
    let capsules: Vec<_> = arrays.iter().filter_map(capsule).collect();
    // Releasing one may run Python, so the lock must be free by then.
    let _finished: Vec<_> = {
        let mut held = lock(&HELD);
        let count = held.iter().take_while(|(event, _)| event.is_done().unwrap_or(true)).count();
        held.drain(..count).collect()
    };
    if !capsules.is_empty() && !stream.is_capturing()? {
        let event = stream.record()?;
        lock(&HELD).push_back((event, capsules));
    }
    Ok(())
}

//! Ordering and timing work. The CPU has no queue: it does the work before the call returns.

use std::ptr;
use std::time::{Duration, Instant};

use crate::{Backend, Error, Result, gpu};

/// A queue of work on a device, which runs in order. Dropping it does not cancel that work.
pub struct Stream {
    pub(crate) gpu: Option<gpu::Stream>,
    pub(crate) device: (Backend, u32),
}

impl Stream {
    /// Waits for its work so far, and reports a fault in it.
    pub fn synchronize(&self) -> Result<()> {
        self.gpu.as_ref().map_or(Ok(()), gpu::Stream::synchronize)
    }

    /// Marks the end of its work so far.
    pub fn record(&self) -> Result<Event> {
        let marker = match &self.gpu {
            Some(stream) => Marker::Gpu(stream.record()?),
            None => Marker::Cpu(Instant::now()),
        };
        Ok(Event { marker, device: self.device })
    }

    /// Holds its later work back until the event is done. The caller itself waits only for an event
    /// of another back end.
    pub fn wait(&self, event: &Event) -> Result<()> {
        match (&self.gpu, &event.marker) {
            (Some(stream), Marker::Gpu(mark)) if self.device.0 == event.device.0 => {
                stream.wait(mark)
            }
            _ => event.synchronize(),
        }
    }

    /// Whether its work goes into a graph instead of running. Nothing may wait for it then.
    pub fn is_capturing(&self) -> Result<bool> {
        self.gpu.as_ref().map_or(Ok(false), gpu::Stream::is_capturing)
    }

    /// Copies bytes within the device, after its earlier work.
    ///
    /// # Safety
    /// Both ranges must be memory of this device until the copy ends, and must not overlap.
    pub unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe {
            match &self.gpu {
                _ if bytes == 0 => {}
                Some(stream) => stream.copy(to, from, bytes)?,
                None => ptr::copy(from as *const u8, to as *mut u8, bytes),
            }
        }
        Ok(())
    }
}

/// A point in a stream's work.
pub struct Event {
    marker: Marker,
    device: (Backend, u32),
}

enum Marker {
    Cpu(Instant),
    Gpu(gpu::Event),
}

impl Event {
    /// Waits for the work before it.
    pub fn synchronize(&self) -> Result<()> {
        match &self.marker {
            Marker::Cpu(_) => Ok(()),
            Marker::Gpu(event) => event.synchronize(),
        }
    }

    /// Whether the work before it has ended.
    pub fn is_done(&self) -> Result<bool> {
        match &self.marker {
            Marker::Cpu(_) => Ok(true),
            Marker::Gpu(event) => event.is_done(),
        }
    }

    /// Waits for both events, which must be of one device, and gives the time between them there.
    /// That is zero if `earlier` is in fact the later one.
    pub fn since(&self, earlier: &Event) -> Result<Duration> {
        match (&self.marker, &earlier.marker) {
            (Marker::Cpu(end), Marker::Cpu(start)) => Ok(end.saturating_duration_since(*start)),
            (Marker::Gpu(end), Marker::Gpu(start)) if self.device == earlier.device => {
                start.synchronize()?;
                end.synchronize()?;
                end.since(start)
            }
            _ => Err(Error::Mismatch("the events are on different devices".into())),
        }
    }
}

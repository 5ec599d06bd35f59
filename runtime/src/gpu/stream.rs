//! A GPU's streams and events.

use std::sync::Arc;
use std::time::Duration;

use super::Context;
use super::driver::{self, Handle, call};
use crate::{Error, Result};

pub(crate) struct Stream {
    context: Arc<Context>,
    handle: Handle,
    is_ours: bool,
}

impl Stream {
    pub fn create(context: Arc<Context>) -> Result<Self> {
        let mut handle = Handle::NULL;
        // SAFETY: `handle` is writable.
        context.enter_beside_captures(|driver| unsafe {
            call!(driver, stream_create(&mut handle, driver::STREAM_NON_BLOCKING))
        })?;
        Ok(Self { context, handle, is_ours: true })
    }

    /// # Safety
    /// As for [`crate::Device::borrow_stream`].
    pub unsafe fn borrow(context: Arc<Context>, raw: usize) -> Self {
        Self { context, handle: Handle(raw), is_ours: false }
    }

    pub fn raw(&self) -> usize {
        self.handle.0
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.context.enter(|driver| unsafe { call!(driver, stream_synchronize(self.handle)) })
    }

    pub fn record(&self) -> Result<Event> {
        self.context.enter(|driver| {
            let mut handle = Handle::NULL;
            // SAFETY: `handle` is writable. With no flags, an event keeps its time.
            unsafe { call!(driver, event_create(&mut handle, 0)) }?;
            let event = Event { context: self.context.clone(), handle };
            // SAFETY: both are alive, and of this device.
            unsafe { call!(driver, event_record(handle, self.handle)) }.map(|()| event)
        })
    }

    /// The event must be of the same driver.
    pub fn wait(&self, event: &Event) -> Result<()> {
        let (stream, event) = (self.handle, event.handle);
        // SAFETY: both are alive, and the driver lets the event be destroyed before the wait ends.
        self.context.enter(|driver| unsafe { call!(driver, stream_wait(stream, event, 0)) })
    }

    pub fn is_capturing(&self) -> Result<bool> {
        let (stream, mut status) = (self.handle, driver::CAPTURE_STATUS_NONE);
        self.context.enter(|driver| {
            // SAFETY: the stream is alive, and `status` is writable.
            unsafe { call!(driver, stream_is_capturing(stream, &mut status)) }
        })?;
        Ok(status != driver::CAPTURE_STATUS_NONE)
    }

    /// # Safety
    /// As for [`crate::Stream::copy`].
    pub unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        self.context.enter(|driver| unsafe { call!(driver, copy(to, from, bytes, self.handle)) })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let Self { context, handle, is_ours: true } = self else { return };
        // SAFETY: the stream is ours, and the driver finishes its work before it frees it.
        _ = context
            .enter_beside_captures(|driver| unsafe { call!(driver, stream_destroy(*handle)) });
    }
}

pub(crate) struct Event {
    context: Arc<Context>,
    handle: Handle,
}

impl Event {
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.context.enter_beside_captures(|driver| unsafe {
            call!(driver, event_synchronize(self.handle))
        })
    }

    pub fn is_done(&self) -> Result<bool> {
        let Self { context, handle } = self;
        // SAFETY: the event is alive.
        match context.enter_beside_captures(|driver| unsafe { call!(driver, event_query(*handle)) })
        {
            Err(Error::Driver { code: driver::NOT_READY, .. }) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// Both must be done, and of the same device.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: both are alive, and `milliseconds` is writable.
        self.context.enter_beside_captures(|driver| unsafe {
            call!(driver, event_elapsed(&mut milliseconds, earlier.handle, self.handle))
        })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours, and the driver keeps it for as long as a stream needs it.
        _ = self.context.enter(|driver| unsafe { call!(driver, event_destroy(self.handle)) });
    }
}

//! Memory for programs that have no vendor's SDK.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{ptr, slice};

use oven_runtime::{Argument, Buffer};

use crate::device::DeviceId;
use crate::status::{Failure, Result, Status, is_null, report};

/// By their devices and addresses.
type Buffers = BTreeMap<(DeviceId, usize), Arc<Buffer>>;

fn buffers() -> MutexGuard<'static, Buffers> {
    static BUFFERS: Mutex<Buffers> = Mutex::new(BTreeMap::new());
    BUFFERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unknown(memory: *const c_void) -> Failure {
    Status::Argument.because(format!("{memory:p} is not from oven_allocate on this device"))
}

/// A pointer as an argument, with the size of its memory if that is from `oven_allocate`.
pub fn pointer(device: DeviceId, address: u64) -> Argument<'static> {
    let buffers = buffers();
    let before = buffers.range((device, 0)..=(device, address as usize)).next_back();
    let within = before.and_then(|(&(_, start), buffer)| {
        let offset = address as usize - start;
        (offset < buffer.size().max(1))
            .then(|| Argument::memory(start as u64, buffer.size()).advanced(offset))
    });
    within.unwrap_or(address.into())
}

/// Checks a copy, and gives its buffer unless there is nothing to copy.
fn for_copy(
    device: DeviceId,
    memory: *const c_void,
    host: *const u8,
    bytes: usize,
) -> Result<Option<Arc<Buffer>>> {
    let buffer = buffers().get(&(device, memory.addr())).cloned().ok_or_else(|| unknown(memory))?;
    if bytes != buffer.size() {
        let message = format!("cannot copy {bytes} bytes, as the memory has {}", buffer.size());
        return Err(Status::Argument.because(message));
    }
    if bytes > 0 && host.is_null() {
        return Err(is_null("host"));
    }
    Ok((bytes > 0).then_some(buffer))
}

#[unsafe(no_mangle)]
extern "C" fn oven_allocate(
    device: DeviceId,
    bytes: usize,
    memory: Option<&mut MaybeUninit<*mut c_void>>,
) -> Status {
    report(|| {
        let memory = memory.ok_or_else(|| is_null("memory"))?.write(ptr::null_mut());
        let buffer = device.open()?.allocate(bytes)?;
        *memory = ptr::with_exposed_provenance_mut(buffer.address() as usize);
        buffers().insert((device, memory.addr()), Arc::new(buffer));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn oven_free(device: DeviceId, memory: *mut c_void) -> Status {
    report(|| {
        if memory.is_null() {
            return Ok(());
        }
        // It lives until the kernels that use it have ended.
        let _buffer = buffers().remove(&(device, memory.addr())).ok_or_else(|| unknown(memory))?;
        Ok(device.open()?.synchronize()?)
    })
}

/// # Safety
/// `host` must be null, or have this many bytes, apart from `memory`.
#[unsafe(no_mangle)]
unsafe extern "C" fn oven_upload(
    device: DeviceId,
    memory: *mut c_void,
    host: *const u8,
    bytes: usize,
) -> Status {
    report(|| {
        let Some(buffer) = for_copy(device, memory, host, bytes)? else { return Ok(()) };
        // SAFETY: the caller vouches for the bytes.
        Ok(buffer.write(unsafe { slice::from_raw_parts(host, bytes) })?)
    })
}

/// # Safety
/// `host` must be null, or have room for this many bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn oven_download(
    device: DeviceId,
    host: *mut u8,
    memory: *const c_void,
    bytes: usize,
) -> Status {
    report(|| {
        let Some(buffer) = for_copy(device, memory, host, bytes)? else { return Ok(()) };
        let contents = buffer.read()?;
        // SAFETY: the caller vouches for the room, and the buffer has as many bytes.
        unsafe { host.copy_from_nonoverlapping(contents.as_ptr(), bytes) };
        Ok(())
    })
}

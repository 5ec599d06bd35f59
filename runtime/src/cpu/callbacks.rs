//! The functions of the runtime that a kernel calls. Each starts on its gang's stack.

use std::ffi::{CStr, c_char};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use corosensei::Yielder;
use oven_abi::cpu::{Access, Context};

use super::block::Pause;
use super::faults::BadAccess;
use super::misaligned::{copy_and_unlock, lock_and_copy};
use super::pool::Pool;
use super::work::Work;
use crate::{Error, Observer, Probe};

/// A context that still lacks its block and its gang. `observer` must point to a `&mut Observer`.
pub(super) fn context(work: &Work<'_>, shared: *mut u8, observer: *mut ()) -> Context {
    Context {
        block_id: [0; 3],
        block_size: work.block_size,
        grid_size: work.grid_size,
        workers: Pool::get().threads() as u32,
        shared,
        barrier: wait,
        fail,
        is_stopped: &work.is_stopped,
        probe,
        out_of_bounds,
        poll,
        lost_line,
        lock_and_copy,
        copy_and_unlock,
        waiter: std::ptr::null(),
        observer,
        work: std::ptr::from_ref(work).cast(),
    }
}

/// # Safety
/// The context must be the one that the running gang was given.
unsafe fn yielder<'y>(context: *const Context) -> &'y Yielder<(), Pause> {
    // SAFETY: such a context's waiter is its gang's yielder.
    unsafe { &*(*context).waiter.cast() }
}

/// # Safety
/// As for [`yielder`].
unsafe fn pause(context: *const Context, reason: Pause) {
    // SAFETY: the caller makes the same promise.
    unsafe { yielder(context) }.suspend(reason);
}

/// A call for the stack that has resumed the gang.
struct OnThisThread<F>(F);

// SAFETY: it stays on its thread. `on_parent_stack` asks for `Send` only to keep the yielder out.
unsafe impl<F> Send for OnThisThread<F> {}

impl<T, F: FnOnce() -> T> OnThisThread<F> {
    fn run(self) -> T {
        self.0()
    }
}

/// Ends the block, and never returns.
///
/// # Safety
/// As for [`pause`].
unsafe fn end(context: *const Context, error: impl FnOnce(&Work<'_>, [u32; 3]) -> Error) {
    // SAFETY: such a context's work outlives its gang.
    unsafe {
        let error = error(&*(*context).work.cast(), (*context).block_id);
        pause(context, Pause::Failure(Some(Box::new(error))));
    }
}

unsafe extern "C" fn wait(context: *const Context, barrier: u32, lanes: u32) {
    // SAFETY: a kernel passes the context that it was given.
    unsafe { pause(context, Pause::Barrier { barrier, lanes }) }
}

unsafe extern "C" fn poll(context: *const Context) {
    // SAFETY: a kernel passes the context that it was given.
    unsafe { pause(context, Pause::Poll) }
}

unsafe extern "C" fn fail(
    context: *const Context,
    place: *const c_char,
    message: *const c_char,
    x: u32,
    y: u32,
    z: u32,
) {
    // SAFETY: a kernel passes the context that it was given, and two C strings or none.
    unsafe {
        if place.is_null() {
            return pause(context, Pause::Failure(None));
        }
        let text = |text| CStr::from_ptr(text).to_string_lossy().into_owned();
        end(context, |_, block| Error::Assertion {
            place: text(place),
            message: text(message),
            block,
            thread: [x, y, z],
        });
    }
}

unsafe extern "C" fn out_of_bounds(
    context: *const Context,
    gang: u32,
    place: u32,
    access: Access,
    lanes: u32,
    name: u32,
    length: i64,
    element: i64,
    stride: i64,
    step: i64,
) {
    let bad = BadAccess { place, access, gang, lanes, name, length, element, stride, step };
    // SAFETY: a kernel passes the context that it was given.
    unsafe { end(context, |work, block| bad.error(work, block)) }
}

unsafe extern "C" fn lost_line(context: *const Context, place: u32) {
    let cause = std::io::Error::last_os_error();
    // SAFETY: a kernel passes the context that it was given.
    unsafe {
        end(context, |work, _| Error::Output { place: work.text(place), cause: cause.to_string() })
    }
}

unsafe extern "C" fn probe(
    context: *const Context,
    site: u32,
    warp: u32,
    lanes: u32,
    numbers: *const [i64; 32],
    data: *mut u8,
) {
    // SAFETY: a kernel passes the context that it was given, and its lanes' numbers. Only the one
    // running gang uses the context's observer.
    unsafe {
        let observer = &mut *(*context).observer.cast::<&mut Observer<'_>>();
        let seen =
            Probe { site, block: (*context).block_id, warp, lanes, numbers: &*numbers, data };
        // The kernel's frames cannot be unwound, and a gang's stack is small.
        let call = OnThisThread(|| catch_unwind(AssertUnwindSafe(|| observer(seen))).map_err(drop));
        let error = match yielder(context).on_parent_stack(|| call.run()) {
            Ok(ControlFlow::Continue(())) => return,
            Ok(ControlFlow::Break(())) => None,
            Err(()) => Some(Box::new(Error::System("the observer panicked".into()))),
        };
        pause(context, Pause::Failure(error));
    }
}

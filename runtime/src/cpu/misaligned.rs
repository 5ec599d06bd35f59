//! The lock under which all kernels of the process make their atomic accesses to misaligned elements.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use oven_abi::cpu::Context;

static IS_LOCKED: AtomicBool = AtomicBool::new(false);

extern "C" fn unlock() {
    IS_LOCKED.store(false, Ordering::Release);
}

pub(super) unsafe extern "C" fn lock_and_copy(
    _: *const Context,
    to: *mut u8,
    from: *const u8,
    bytes: u32,
) {
    // A forked child lacks the thread that may hold it.
    static FREE_IN_CHILD: Once = Once::new();
    // SAFETY: the handler only stores to an atomic.
    FREE_IN_CHILD.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(unlock)) });
    while IS_LOCKED.swap(true, Ordering::Acquire) {
        std::thread::yield_now();
    }
    // SAFETY: a kernel passes an element that it may access, and room for it on its stack.
    unsafe { to.copy_from_nonoverlapping(from, bytes as usize) }
}

pub(super) unsafe extern "C" fn copy_and_unlock(
    _: *const Context,
    to: *mut u8,
    from: *const u8,
    bytes: u32,
) {
    // SAFETY: as above.
    unsafe { to.copy_from_nonoverlapping(from, bytes as usize) };
    unlock();
}

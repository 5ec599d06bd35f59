//! What a compilation needs of its thread: a large stack, and the default floating-point mode.

use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{process, thread};

use oven_runtime::DefaultFloatMode;

/// The parsers, MLIR and LLVM all recurse on nested code. Only the pages used cost memory.
const STACK_BYTES: usize = 512 << 20;

/// So that a short compilation need not wait for a few long ones.
const MIN_STACKS: usize = 4;

/// The stacks in use, and the process whose they are. A forked child has none of its parent's.
static IN_USE: Mutex<(u32, usize)> = Mutex::new((0, 0));
static RETURNED: Condvar = Condvar::new();

/// Does the work once a stack is free. It must not call this again.
pub(crate) fn with<T>(work: impl FnOnce() -> T) -> T {
    let (_turn, _mode) = (Turn::wait(), DefaultFloatMode::enter());
    stacker::grow(STACK_BYTES, work)
}

/// One for each core, within a quarter of the address space that the process may have.
fn most_stacks() -> usize {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current;
    let fitting = limit.map_or(usize::MAX, |bytes| bytes as usize / 4 / STACK_BYTES);
    cores.max(MIN_STACKS).min(fitting)
}

fn in_use() -> MutexGuard<'static, (u32, usize)> {
    let mut stacks = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
    if stacks.0 != process::id() {
        *stacks = (process::id(), 0);
    }
    stacks
}

struct Turn;

impl Turn {
    fn wait() -> Self {
        let is_full = |&mut (_, count): &mut (u32, usize)| count > 0 && count >= most_stacks();
        RETURNED.wait_while(in_use(), is_full).unwrap_or_else(PoisonError::into_inner).1 += 1;
        Self
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        in_use().1 -= 1;
        RETURNED.notify_one();
    }
}

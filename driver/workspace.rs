//! What a compilation needs of its thread: a large stack, and the default floating-point mode.

use std::cell::{Cell, RefCell};
use std::hint::black_box;
use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::{iter, thread};

use oven_runtime::DefaultFloatMode;
use rustix::process::{Resource, getrlimit};

/// The parsers, MLIR and LLVM all recurse on nested code. Only the pages used cost memory.
const STACK_BYTES: usize = 512 << 20;
/// Enough for any ordinary kernel.
const MIN_STACK_BYTES: usize = 8 << 20;

/// So that a short compilation need not wait for a few long ones.
const MIN_STACKS: usize = 4;

struct Turns {
    running: usize,
    forking: usize,
}

static TURNS: Mutex<Turns> = Mutex::new(Turns { running: 0, forking: 0 });
static CHANGED: Condvar = Condvar::new();

thread_local! {
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
    static HELD_FOR_FORK: RefCell<Option<MutexGuard<'static, Turns>>> = const { RefCell::new(None) };
}

/// Does the work once a stack is free. It must not call this again.
pub(crate) fn with<T>(work: impl FnOnce() -> T) -> T {
    let (_turn, _mode) = (Turn::wait(), DefaultFloatMode::enter());
    stacker::grow(stack_bytes(), work)
}

/// Where address space is short, a stack leaves at least as much for the heap.
fn stack_bytes() -> usize {
    if getrlimit(Resource::As).current.is_none() {
        return STACK_BYTES;
    }
    let fits = |&bytes: &usize| black_box(&mut Vec::<u8>::new()).try_reserve(2 * bytes).is_ok();
    let sizes = iter::successors(Some(STACK_BYTES), |bytes| Some(bytes / 2));
    sizes.take_while(|&bytes| bytes > MIN_STACK_BYTES).find(fits).unwrap_or(MIN_STACK_BYTES)
}

/// One for each core, within an eighth of the address space that the process may have.
fn most_stacks() -> usize {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let limit = getrlimit(Resource::As).current;
    cores.max(MIN_STACKS).min(limit.map_or(usize::MAX, |bytes| bytes as usize / 8 / STACK_BYTES))
}

fn turns() -> MutexGuard<'static, Turns> {
    TURNS.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Turn;

impl Turn {
    fn wait() -> Self {
        static REGISTERED: Once = Once::new();
        // SAFETY: the handlers are this library's, and the C library drops them if it is unloaded.
        REGISTERED.call_once(|| unsafe {
            libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child));
        });
        let must_wait = |&mut Turns { running, forking }: &mut Turns| {
            forking > 0 || running > 0 && running >= most_stacks()
        };
        CHANGED.wait_while(turns(), must_wait).unwrap_or_else(PoisonError::into_inner).running += 1;
        HAS_TURN.set(true);
        Self
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        HAS_TURN.set(false);
        turns().running -= 1;
        CHANGED.notify_all();
    }
}

/// A child would find LLVM's locks held by threads that it lacks, so a fork waits for them. A
/// compilation's own is only to run `ptxas`.
extern "C" fn before_fork() {
    _ = HELD_FOR_FORK.try_with(|held| {
        if !HAS_TURN.get() {
            let mut turns = turns();
            turns.forking += 1;
            let idle = CHANGED.wait_while(turns, |turns| turns.running > 0);
            held.replace(Some(idle.unwrap_or_else(PoisonError::into_inner)));
        }
    });
}

extern "C" fn in_parent() {
    if let Ok(Some(mut turns)) = HELD_FOR_FORK.try_with(RefCell::take) {
        turns.forking -= 1;
        CHANGED.notify_all();
    }
}

extern "C" fn in_child() {
    if let Ok(Some(mut turns)) = HELD_FOR_FORK.try_with(RefCell::take) {
        turns.forking = 0;
    }
}

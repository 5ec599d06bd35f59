//! Runs one block on one thread. Each gang has a stack of its own, so that it can wait at a barrier.

use std::ffi::{CStr, c_char};
use std::ops::{ControlFlow, Range};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::abi::{Context, Entry, Record};
use super::memory::Guarded;
use crate::{Error, Observer, Probe, Result};

/// For a kernel's spills and the functions that it calls. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 8 << 20;

/// Why a gang has stopped.
enum Pause {
    Barrier {
        barrier: u32,
        lanes: u32,
    },
    /// For good: with an error, or because another block has one or the observer says so.
    Failure(Option<Box<Error>>),
}

type Gang = Coroutine<(), Pause, (), DefaultStack>;

/// A kernel with its arguments.
pub(super) struct Work {
    pub(super) entry: Entry,
    pub(super) record: Record,
    pub(super) arguments: Vec<u64>,
    pub(super) gangs: u32,
    pub(super) block_size: [u32; 3],
    pub(super) grid_size: [u32; 3],
    pub(super) shared_bytes: usize,
    pub(super) has_failed: AtomicBool,
}

/// What a thread needs to run blocks. It is kept from one launch to the next.
#[derive(Default)]
pub(super) struct Scratch {
    shared: Option<(usize, Guarded)>,
    stacks: Vec<DefaultStack>,
    stack_bytes: usize,
}

/// # Safety
/// The context must be the one that the running gang was given.
unsafe fn pause(context: *const Context, reason: Pause) {
    // SAFETY: such a context's waiter is its gang's yielder.
    unsafe { &*(*context).waiter.cast::<Yielder<(), Pause>>() }.suspend(reason);
}

unsafe extern "C" fn wait(context: *const Context, barrier: u32, lanes: u32) {
    // SAFETY: a kernel passes the context that it was given.
    unsafe { pause(context, Pause::Barrier { barrier, lanes }) }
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
        let text = |text| CStr::from_ptr(text).to_string_lossy().into_owned();
        let error = (!place.is_null()).then(|| Error::Assertion {
            place: text(place),
            message: text(message),
            block: (*context).block_id,
            thread: [x, y, z],
        });
        pause(context, Pause::Failure(error.map(Box::new)));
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
    // SAFETY: a kernel passes the context that it was given, and its lanes' numbers. The context's
    // observer is the one that `run` borrows, which only the one running gang uses.
    unsafe {
        let observer = &mut *(*context).observer.cast::<&mut Observer<'_>>();
        let seen =
            Probe { site, block: (*context).block_id, warp, lanes, numbers: &*numbers, data };
        // The kernel's frames cannot be unwound.
        let error = match catch_unwind(AssertUnwindSafe(|| observer(seen))).map_err(drop) {
            Ok(ControlFlow::Continue(())) => return,
            Ok(ControlFlow::Break(())) => None,
            Err(()) => Some(Box::new(Error::System("the observer panicked".into()))),
        };
        pause(context, Pause::Failure(error));
    }
}

impl Scratch {
    /// Runs the blocks at these positions, in order.
    ///
    /// # Safety
    /// The arguments must suit the kernel.
    pub(super) unsafe fn run(
        &mut self,
        work: &Work,
        blocks: impl Iterator<Item = [u32; 3]>,
        mut observer: &mut Observer<'_>,
    ) -> Result<()> {
        let context = Context {
            block_id: [0; 3],
            block_size: work.block_size,
            grid_size: work.grid_size,
            shared: self.prepare(work)?,
            barrier: wait,
            fail,
            has_failed: &work.has_failed,
            probe,
            waiter: std::ptr::null(),
            observer: (&raw mut observer).cast(),
        };
        let mut gangs = Vec::new();
        if work.record.barriers == 0 {
            // Nothing waits, so one stack does for all gangs of all blocks.
            // SAFETY: the caller vouches for the arguments, and `finish` ends the gang.
            gangs.push((unsafe { self.start(work, context, blocks, 0..work.gangs) }, 0));
            return self.finish(&mut gangs, context.block_id).map(drop);
        }
        for block in blocks {
            for gang in 0..work.gangs {
                // SAFETY: as above.
                gangs.push((unsafe { self.start(work, context, [block], gang..gang + 1) }, 0));
            }
            if !self.finish(&mut gangs, block)? {
                break;
            }
        }
        Ok(())
    }

    /// Runs the gangs and takes back their stacks. Returns whether to go on with other blocks.
    fn finish(&mut self, gangs: &mut Vec<(Gang, u32)>, block: [u32; 3]) -> Result<bool> {
        let outcome = run_together(gangs, block);
        self.stacks.extend(gangs.drain(..).map(|(gang, _)| abandon(gang)));
        outcome
    }

    /// Makes sure of the stacks, and returns the shared memory.
    fn prepare(&mut self, work: &Work) -> Result<*mut u8> {
        let stack_bytes = STACK_BYTES + work.record.private_bytes as usize;
        if self.stack_bytes < stack_bytes {
            (self.stacks, self.stack_bytes) = (Vec::new(), stack_bytes);
        }
        while self.stacks.len() < if work.record.barriers == 0 { 1 } else { work.gangs as usize } {
            let stack = DefaultStack::new(self.stack_bytes);
            self.stacks.push(
                stack
                    .map_err(|error| Error::System(format!("cannot allocate a stack: {error}")))?,
            );
        }
        let kept = self.shared.take().filter(|(bytes, _)| *bytes == work.shared_bytes);
        let shared =
            kept.map_or_else(|| Guarded::new(work.shared_bytes), |(_, shared)| Ok(shared))?;
        Ok(self.shared.insert((work.shared_bytes, shared)).1.start())
    }

    /// # Safety
    /// The arguments must suit the kernel. They and `blocks` must outlive the gang.
    unsafe fn start(
        &mut self,
        work: &Work,
        context: Context,
        blocks: impl IntoIterator<Item = [u32; 3]>,
        gangs: Range<u32>,
    ) -> Gang {
        let (entry, arguments) = (work.entry, work.arguments.as_ptr());
        let stack = self.stacks.pop().expect("there is a stack for each gang");
        let body = move |yielder: &Yielder<(), Pause>, ()| {
            let mut context = Context { waiter: std::ptr::from_ref(yielder).cast(), ..context };
            for block in blocks {
                context.block_id = block;
                // SAFETY: the caller vouches for the arguments.
                unsafe { entry(arguments, &context, gangs.start, gangs.end) }
            }
        };
        // SAFETY: the caller vouches for what the body borrows.
        unsafe { Coroutine::with_stack_unchecked(stack, body) }
    }
}

/// Takes the gangs from barrier to barrier. Beside each are its lanes that have missed one, which
/// is right only for threads that return before any other. Returns whether they ran to their end.
fn run_together(gangs: &mut [(Gang, u32)], block: [u32; 3]) -> Result<bool> {
    loop {
        let mut meeting = None;
        for (gang, absent) in gangs.iter_mut().filter(|(gang, _)| !gang.done()) {
            match gang.resume(()) {
                CoroutineResult::Yield(Pause::Barrier { barrier, lanes }) => {
                    if *meeting.get_or_insert(barrier) != barrier || lanes & *absent != 0 {
                        return Err(Error::DivergentBarrier(block));
                    }
                    *absent |= !lanes;
                }
                CoroutineResult::Yield(Pause::Failure(error)) => {
                    return error.map_or(Ok(false), |error| Err(*error));
                }
                CoroutineResult::Return(()) => {}
            }
        }
        if meeting.is_none() {
            return Ok(true);
        }
    }
}

fn abandon(mut gang: Gang) -> DefaultStack {
    // SAFETY: nothing on a gang's stack has a destructor.
    unsafe { gang.force_reset() };
    gang.into_stack()
}

//! Runs one block on one thread. Each gang has a stack of its own, so that it can wait at a barrier.

use std::num::NonZero;
use std::ops::Range;
use std::sync::{LazyLock, Mutex};
use std::thread;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use oven_abi::cpu::Context;

use super::memory::Guarded;
use super::work::Work;
use super::{MAX_SHARED_BYTES, callbacks};
use crate::{Error, Observer, Result};

/// Why a gang has stopped.
pub(super) enum Pause {
    Barrier {
        barrier: u32,
        lanes: u32,
    },
    /// To learn whether it may go on.
    Poll,
    /// For good: with an error, or because the launch is stopped or the observer says so.
    Failure(Option<Box<Error>>),
}

type Gang = Coroutine<(), Pause, (), DefaultStack>;

/// What a thread needs to run blocks.
#[derive(Default)]
pub(super) struct Scratch {
    shared: Option<Guarded>,
    stacks: Vec<DefaultStack>,
    stack_bytes: usize,
}

impl Scratch {
    /// Lends one. The process keeps enough for its cores, however many threads have launched.
    pub(super) fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        static IDLE: Mutex<Vec<Scratch>> = Mutex::new(Vec::new());
        static MOST_IDLE: LazyLock<usize> =
            LazyLock::new(|| 2 * thread::available_parallelism().map_or(1, NonZero::get));
        // A forked child may find the lock held for good, so nobody waits long for it.
        let idle =
            || (0..100).find_map(|_| IDLE.try_lock().inspect_err(|_| thread::yield_now()).ok());
        let mut scratch = idle().and_then(|mut idle| idle.pop()).unwrap_or_default();
        let (outcome, most) = (work(&mut scratch), *MOST_IDLE);
        if let Some(mut idle) = idle().filter(|idle| idle.len() < most) {
            idle.push(scratch);
        }
        outcome
    }

    /// Runs the blocks at these positions, in order. `on_poll` is called now and then, between two
    /// blocks or within one.
    ///
    /// # Safety
    /// The arguments must suit the kernel.
    pub(super) unsafe fn run(
        &mut self,
        work: &Work<'_>,
        blocks: impl Iterator<Item = [u32; 3]>,
        mut observer: &mut Observer<'_>,
        mut on_poll: Option<&mut dyn FnMut()>,
    ) -> Result<()> {
        let context = callbacks::context(work, self.prepare(work)?, (&raw mut observer).cast());
        let (mut gangs, is_watched) = (Vec::new(), on_poll.is_some());
        let mut goes_on = || {
            on_poll.iter_mut().for_each(|on_poll| on_poll());
            !work.is_stopped()
        };
        if work.kernel.record.barriers == 0 {
            // Nothing waits, so one stack does for all gangs of all blocks.
            // SAFETY: the caller vouches for the arguments, and `finish` ends the gang.
            let gang = unsafe { self.start(work, context, blocks, 0..work.gangs, is_watched) };
            gangs.push((gang, 0));
            return self.finish(&mut gangs, context.block_id, &mut goes_on).map(drop);
        }
        for (done, block) in (1..).zip(blocks) {
            for gang in 0..work.gangs {
                // SAFETY: as above.
                let gang = unsafe { self.start(work, context, [block], gang..gang + 1, false) };
                gangs.push((gang, 0));
            }
            if !self.finish(&mut gangs, block, &mut goes_on)? || is_poll_due(done) && !goes_on() {
                break;
            }
        }
        Ok(())
    }

    /// Runs the gangs and takes back their stacks. Returns whether to go on with other blocks.
    fn finish(
        &mut self,
        gangs: &mut Vec<(Gang, u32)>,
        block: [u32; 3],
        goes_on: &mut dyn FnMut() -> bool,
    ) -> Result<bool> {
        let outcome = run_together(gangs, block, goes_on);
        // A kernel's streaming stores are in no order with other stores until this fence.
        // SAFETY: every x86-64 processor has the instruction.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
        self.stacks.extend(gangs.drain(..).map(|(gang, _)| abandon(gang)));
        outcome
    }

    /// Makes sure of the stacks, and returns the shared memory.
    fn prepare(&mut self, work: &Work<'_>) -> Result<*mut u8> {
        if self.stack_bytes < work.kernel.stack_bytes {
            (self.stacks, self.stack_bytes) = (Vec::new(), work.kernel.stack_bytes);
        }
        let needed = if work.kernel.record.barriers == 0 { 1 } else { work.gangs as usize };
        let refusal = |error| Error::System(format!("cannot allocate a stack: {error}"));
        while self.stacks.len() < needed {
            self.stacks.push(DefaultStack::new(self.stack_bytes).map_err(refusal)?);
        }
        let shared =
            self.shared.take().map_or_else(|| Guarded::new(MAX_SHARED_BYTES as usize), Ok)?;
        Ok(self.shared.insert(shared).start())
    }

    /// # Safety
    /// The arguments must suit the kernel. They and `blocks` must outlive the gang.
    unsafe fn start(
        &mut self,
        work: &Work<'_>,
        context: Context,
        blocks: impl IntoIterator<Item = [u32; 3]>,
        gangs: Range<u32>,
        polls_between_blocks: bool,
    ) -> Gang {
        let (entry, words) = (work.kernel.entry, work.words.as_ptr());
        let stack = self.stacks.pop().expect("there is a stack for each gang");
        let body = move |yielder: &Yielder<(), Pause>, ()| {
            let mut context = Context { waiter: std::ptr::from_ref(yielder).cast(), ..context };
            for (count, block) in blocks.into_iter().enumerate() {
                if polls_between_blocks && is_poll_due(count) {
                    yielder.suspend(Pause::Poll);
                }
                context.block_id = block;
                // SAFETY: the caller vouches for the arguments.
                unsafe { entry(words, &raw mut context, gangs.start, gangs.end) }
            }
        };
        // SAFETY: the caller vouches for what the body borrows.
        unsafe { Coroutine::with_stack_unchecked(stack, body) }
    }
}

/// Whether to poll after so many blocks. A poll takes longer than a small block.
fn is_poll_due(blocks: usize) -> bool {
    matches!(blocks, 1 | 4) || blocks % 32 == 16
}

/// Runs the gangs from barrier to barrier, and returns whether they ran to their end. Each gang comes
/// with its lanes that have skipped a barrier. Those count as ended, and must not reach a later one.
fn run_together(
    gangs: &mut [(Gang, u32)],
    block: [u32; 3],
    goes_on: &mut dyn FnMut() -> bool,
) -> Result<bool> {
    loop {
        let mut reached = None;
        for (gang, inactive) in gangs.iter_mut().filter(|(gang, _)| !gang.done()) {
            while let CoroutineResult::Yield(pause) = gang.resume(()) {
                match pause {
                    Pause::Barrier { barrier, lanes } => {
                        if *reached.get_or_insert(barrier) != barrier || lanes & *inactive != 0 {
                            return Err(Error::DivergentBarrier(block));
                        }
                        *inactive |= !lanes;
                        break;
                    }
                    Pause::Poll if goes_on() => {}
                    Pause::Poll | Pause::Failure(None) => return Ok(false),
                    Pause::Failure(Some(error)) => return Err(*error),
                }
            }
        }
        if reached.is_none() {
            return Ok(true);
        }
    }
}

fn abandon(mut gang: Gang) -> DefaultStack {
    // SAFETY: nothing on a gang's stack has a destructor.
    unsafe { gang.force_reset() };
    gang.into_stack()
}

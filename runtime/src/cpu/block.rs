//! Runs one block on one thread. Each gang has a stack of its own, so that it can wait at a barrier.

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::abi::{Context, Entry, Record};
use super::memory::Guarded;
use crate::{Error, Result};

/// For a kernel's spills and the functions that it calls. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 8 << 20;

/// A gang at a barrier.
struct Arrival {
    barrier: u32,
    lanes: u32,
}

type Gang = Coroutine<(), Arrival, (), DefaultStack>;

/// A kernel with its arguments.
pub(super) struct Work<'w> {
    pub(super) entry: Entry,
    pub(super) record: Record,
    pub(super) arguments: &'w [u64],
    pub(super) gangs: u32,
    pub(super) block_size: [u32; 3],
    pub(super) grid_size: [u32; 3],
    pub(super) shared_bytes: usize,
}

/// What a thread needs to run blocks. It is kept from one launch to the next.
#[derive(Default)]
pub(super) struct Scratch {
    shared: Option<(usize, Guarded)>,
    stacks: Vec<DefaultStack>,
    stack_bytes: usize,
}

unsafe extern "C" fn wait(context: *const Context, barrier: u32, lanes: u32) {
    // SAFETY: a kernel passes the context that it was given, whose waiter is its gang's yielder.
    unsafe { &*(*context).waiter.cast::<Yielder<(), Arrival>>() }
        .suspend(Arrival { barrier, lanes });
}

impl Scratch {
    /// Runs the blocks at these positions, in order.
    ///
    /// # Safety
    /// The arguments must suit the kernel.
    pub(super) unsafe fn run(
        &mut self,
        work: &Work<'_>,
        blocks: impl Iterator<Item = [u32; 3]>,
    ) -> Result<()> {
        let mut context = Context {
            block_id: [0; 3],
            block_size: work.block_size,
            grid_size: work.grid_size,
            shared: self.prepare(work)?,
            barrier: wait,
            waiter: std::ptr::null(),
        };
        if work.record.barriers == 0 {
            corosensei::on_stack(&mut self.stacks[0], || {
                for block_id in blocks {
                    context.block_id = block_id;
                    // SAFETY: the caller vouches for the arguments, and the kernel never waits.
                    unsafe { (work.entry)(work.arguments.as_ptr(), &context, 0, work.gangs) };
                }
            });
            return Ok(());
        }
        let mut gangs = Vec::new();
        for block_id in blocks {
            for gang in 0..work.gangs {
                // SAFETY: the caller vouches for the arguments.
                gangs.push((unsafe { self.start(work, Context { block_id, ..context }, gang) }, 0));
            }
            let agreed = run_together(&mut gangs);
            self.stacks.extend(gangs.drain(..).map(|(gang, _)| abandon(gang)));
            if !agreed {
                return Err(Error::DivergentBarrier(block_id));
            }
        }
        Ok(())
    }

    /// Makes sure of the stacks, and returns the shared memory.
    fn prepare(&mut self, work: &Work<'_>) -> Result<*mut u8> {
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
    /// The arguments must suit the kernel, and outlive the gang.
    unsafe fn start(&mut self, work: &Work<'_>, context: Context, gang: u32) -> Gang {
        let (entry, arguments) = (work.entry, work.arguments.as_ptr());
        let stack = self.stacks.pop().expect("there is a stack for each gang");
        Coroutine::with_stack(stack, move |yielder: &Yielder<(), Arrival>, ()| {
            let context = Context { waiter: std::ptr::from_ref(yielder).cast(), ..context };
            // SAFETY: the caller vouches for the arguments.
            unsafe { entry(arguments, &context, gang, gang + 1) }
        })
    }
}

/// Takes the gangs from barrier to barrier. Beside each are its lanes that have missed one, which
/// is right only for threads that return before any other. Returns whether all agreed.
fn run_together(gangs: &mut [(Gang, u32)]) -> bool {
    loop {
        let mut meeting = None;
        for (gang, absent) in gangs.iter_mut().filter(|(gang, _)| !gang.done()) {
            if let CoroutineResult::Yield(Arrival { barrier, lanes }) = gang.resume(()) {
                if *meeting.get_or_insert(barrier) != barrier || lanes & *absent != 0 {
                    return false;
                }
                *absent |= !lanes;
            }
        }
        if meeting.is_none() {
            return true;
        }
    }
}

fn abandon(mut gang: Gang) -> DefaultStack {
    // SAFETY: nothing on a gang's stack has a destructor.
    unsafe { gang.force_reset() };
    gang.into_stack()
}

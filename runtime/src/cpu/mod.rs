//! The CPU as a device. A launch ends before it returns.

mod block;
mod callbacks;
mod faults;
mod job;
pub(crate) mod level;
pub(crate) mod loader;
mod memory;
mod misaligned;
mod openmp;
mod order;
mod pool;
mod watch;
mod work;
pub(crate) mod workers;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use oven_abi::cpu::{BlockOrder, Entry, FORMAT_VERSION, Record};
use oven_abi::limits;

use crate::{
    Argument, DefaultFloatMode, Error, Interrupt, Launch, Observer, Probe, Result, backend,
};
use block::Scratch;
use order::Queue;
use watch::Watch;
use work::Work;
use workers::History;

/// The limit of the GPU that has the most.
const MAX_SHARED_BYTES: u64 = 227 << 10;

/// The stack for the functions of the runtime and of the C library.
const CALLEE_BYTES: usize = 128 << 10;
/// A slot in a frame has at most 64 bytes, and the code that fills it at least 6.
const FRAME_BYTES_PER_CODE_BYTE: usize = 11;
/// Long code uses its slots again.
const MAX_SPILLED_BYTES: usize = 8 << 20;

pub(crate) struct Processor {
    /// Portable code calls it for `fma` and for rounding.
    _math: Library,
}

fn system(error: impl std::fmt::Display) -> Error {
    Error::System(format!("cannot load code for the CPU: {error}"))
}

impl Processor {
    pub(crate) fn open(index: u32) -> Result<Self> {
        if index != 0 {
            return Err(Error::Mismatch(format!("the CPU is device 0, not {index}")));
        }
        // SAFETY: this is the system's own library.
        let math = unsafe { Library::open(Some("libm.so.6"), RTLD_NOW | RTLD_GLOBAL) };
        Ok(Self { _math: math.map_err(system)? })
    }
}

impl backend::Device for Processor {
    fn name(&self) -> &str {
        "CPU"
    }

    fn chip(&self) -> &str {
        "cpu"
    }

    fn allocate(self: Arc<Self>, bytes: usize) -> Result<Box<dyn backend::Memory>> {
        Ok(Box::new(memory::Guarded::new(bytes)?))
    }

    fn load(self: Arc<Self>, code: &[u8]) -> Result<Arc<dyn backend::Module>> {
        let library = loader::load(code).map_err(system)?;
        Ok(Arc::new(Module { library, code_bytes: code.len(), _device: self }))
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

struct Module {
    library: Library,
    code_bytes: usize,
    _device: Arc<Processor>,
}

impl backend::Module for Module {
    fn kernel(self: Arc<Self>, name: &str) -> Result<Box<dyn backend::Kernel>> {
        let symbol = |kind: &str| {
            // SAFETY: any symbol has an address.
            let found = unsafe { self.library.get(format!("oven_{kind}_{name}").as_bytes()) };
            found.map(|symbol| *symbol).map_err(|_| Error::NoKernel(name.into()))
        };
        let record: *const u8 = symbol("record")?;
        // SAFETY: the compiler gives these symbols the types that `oven_abi::cpu` says for their version.
        let (entry, record, texts) = unsafe {
            let record = record.cast::<Record>();
            let texts = match (*record).version {
                1 => &[][..],
                FORMAT_VERSION => {
                    std::slice::from_raw_parts(symbol("texts")?, *record.add(1).cast::<usize>())
                }
                other => {
                    return Err(system(format!(
                        "it has format {other}, and this runtime reads up to {FORMAT_VERSION}"
                    )));
                }
            };
            (std::mem::transmute::<*const u8, Entry>(symbol("kernel")?), *record, texts)
        };
        let texts = String::from_utf8_lossy(texts).split('\0').map(String::from).collect();
        let spilled = (FRAME_BYTES_PER_CODE_BYTE * self.code_bytes).min(MAX_SPILLED_BYTES);
        let frames = record.private_bytes as usize + spilled;
        let stack_bytes = (frames + CALLEE_BYTES).next_multiple_of(CALLEE_BYTES);
        // SAFETY: as above.
        let order = symbol("order").map_or(BlockOrder::ASCENDING, |it| unsafe { *it.cast() });
        let history = History::default();
        Ok(Box::new(Kernel { entry, record, texts, stack_bytes, order, history, _module: self }))
    }
}

struct Kernel {
    entry: Entry,
    record: Record,
    texts: Vec<String>,
    /// For each gang. Only the pages that it touches cost memory.
    stack_bytes: usize,
    order: BlockOrder,
    history: History,
    _module: Arc<Module>,
}

impl Kernel {
    fn work<'k>(&'k self, launch: &Launch, arguments: &'k [Argument<'k>]) -> Result<Work<'k>> {
        self.check(launch, arguments.len()).map(|()| Work::new(self, launch, arguments))
    }

    fn check(&self, launch: &Launch, arguments: usize) -> Result<()> {
        let record = self.record;
        if arguments as u64 != record.parameters {
            let fault = format!("expected {} arguments, got {arguments}", record.parameters);
            return Err(Error::Mismatch(fault));
        }
        limits::check_launch(launch.grid, launch.block, record.fixed_block())
            .map_err(Error::Mismatch)?;
        let needed = record.static_shared_bytes + u64::from(launch.shared_bytes);
        if needed > MAX_SHARED_BYTES {
            return Err(Error::SharedMemory { needed, available: MAX_SHARED_BYTES });
        }
        Ok(())
    }
}

impl backend::Kernel for Kernel {
    fn parameter_sizes(&self) -> Option<&[usize]> {
        None
    }

    unsafe fn observe(
        &self,
        launch: &Launch,
        arguments: &[Argument<'_>],
        observer: &mut Observer<'_>,
        interrupt: &mut Interrupt<'_>,
    ) -> Result<()> {
        let work = self.work(launch, arguments)?;
        // SAFETY: the caller vouches for the arguments.
        unsafe { run_here(&work, observer, interrupt) }
    }

    unsafe fn launch(
        &self,
        _: usize,
        launch: &Launch,
        arguments: &[Argument<'_>],
        interrupt: &mut Interrupt<'_>,
    ) -> Result<()> {
        let unobserved = |_: Probe<'_>| ControlFlow::Continue(());
        let work = self.work(launch, arguments)?;
        if launch.grid == [1; 3] {
            // SAFETY: the caller vouches for the arguments.
            return unsafe { run_here(&work, &mut { unobserved }, interrupt) };
        }
        let estimate = self.history.estimate(launch.grid.map(u64::from).iter().product());
        let queue = Queue::new(launch.grid, self.order, estimate.threads());
        // SAFETY: as above.
        let help =
            |thread| unsafe { run(&work, queue.blocks(thread, drop), &mut { unobserved }, None) };
        let own = |on_poll: &mut dyn FnMut()| {
            let start = Instant::now();
            let blocks = queue.blocks(0, |count| self.history.record(count, start.elapsed()));
            // SAFETY: as above.
            unsafe { run(&work, blocks, &mut { unobserved }, Some(on_poll)) }
        };
        let mut watch = Watch::new(&work, interrupt);
        let outcome = workers::share(&help, estimate, own, || watch.ask_if_due());
        watch.finish(outcome)
    }
}

/// Runs all the blocks on this thread.
///
/// # Safety
/// The arguments must suit the kernel.
unsafe fn run_here(
    work: &Work<'_>,
    observer: &mut Observer<'_>,
    interrupt: &mut Interrupt<'_>,
) -> Result<()> {
    let mut watch = Watch::new(work, interrupt);
    let queue = Queue::new(work.grid_size, BlockOrder::ASCENDING, 1);
    let blocks = queue.blocks(0, drop);
    // SAFETY: the caller makes the same promise.
    let outcome = unsafe { run(work, blocks, observer, Some(&mut || watch.ask_if_due())) };
    watch.finish(outcome)
}

/// Runs this thread's share of the blocks.
///
/// # Safety
/// The arguments must suit the kernel.
unsafe fn run(
    work: &Work<'_>,
    blocks: impl Iterator<Item = [u32; 3]>,
    observer: &mut Observer<'_>,
    on_poll: Option<&mut dyn FnMut()>,
) -> Result<()> {
    let _mode = DefaultFloatMode::enter();
    let blocks = blocks.take_while(|_| !work.is_stopped());
    // SAFETY: the caller makes the same promise.
    let outcome = Scratch::with(|scratch| unsafe { scratch.run(work, blocks, observer, on_poll) });
    outcome.inspect_err(|_| work.stop())
}

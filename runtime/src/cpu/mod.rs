//! The CPU as a device. A launch ends before it returns.

mod abi;
mod block;
pub(crate) mod level;
mod memory;
mod workers;

use std::cell::RefCell;
use std::io::Write;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LOCAL, RTLD_NOW};

use crate::{Argument, Error, Launch, Observer, Probe, Result, backend};
use abi::{Entry, FORMAT_VERSION, Record};
use block::{Scratch, Work};

/// The limits of the GPU that has the most.
const MAX_BLOCK_THREADS: u64 = 1024;
const MAX_SHARED_BYTES: u64 = 227 << 10;
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

/// A thread takes this many blocks at most at a time, so that it streams through memory.
const MAX_BATCH: u64 = 1024;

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
        let mut file = tempfile::NamedTempFile::new().map_err(system)?;
        file.write_all(code).map_err(system)?;
        // SAFETY: the compiler's libraries have no initialisers, so loading one runs none of it.
        let library = unsafe { Library::open(Some(file.path()), RTLD_NOW | RTLD_LOCAL) };
        let path = format!("{}: ", file.path().display());
        let library = library.map_err(|error| system(error.to_string().replace(&path, "")))?;
        Ok(Arc::new(Module { library, _device: self }))
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

struct Module {
    library: Library,
    _device: Arc<Processor>,
}

impl backend::Module for Module {
    fn kernel(self: Arc<Self>, name: &str) -> Result<Box<dyn backend::Kernel>> {
        let missing = |_| Error::NoKernel(name.into());
        // SAFETY: the compiler gives these symbols these types. Of a record in another version,
        // only the first word is read.
        let (entry, record) = unsafe {
            let record = *self
                .library
                .get::<*const Record>(format!("oven_record_{name}").as_bytes())
                .map_err(missing)?;
            if (*record).version != FORMAT_VERSION {
                return Err(system(format!(
                    "it has format {}, and this runtime reads {FORMAT_VERSION}",
                    (*record).version
                )));
            }
            (
                *self
                    .library
                    .get::<Entry>(format!("oven_kernel_{name}").as_bytes())
                    .map_err(missing)?,
                *record,
            )
        };
        Ok(Box::new(Kernel { entry, record, _module: self }))
    }
}

struct Kernel {
    entry: Entry,
    record: Record,
    _module: Arc<Module>,
}

impl Kernel {
    fn work(&self, launch: &Launch, arguments: &[Argument<'_>]) -> Result<Work> {
        self.check(launch, arguments.len())?;
        Ok(Work {
            entry: self.entry,
            record: self.record,
            arguments: arguments.iter().map(|argument| argument.bits).collect(),
            gangs: self.record.gangs_in(launch.block),
            block_size: launch.block,
            grid_size: launch.grid,
            shared_bytes: self.record.static_shared_bytes as usize + launch.shared_bytes as usize,
            has_failed: AtomicBool::new(false),
        })
    }

    fn check(&self, Launch { grid, block, shared_bytes }: &Launch, arguments: usize) -> Result<()> {
        let (record, sizes) = (self.record, block.map(u64::from));
        let needed = record.static_shared_bytes + u64::from(*shared_bytes);
        let threads = sizes.into_iter().fold(1, u64::saturating_mul);
        let fault = if arguments as u64 != record.parameters {
            format!("expected {} arguments, got {arguments}", record.parameters)
        } else if !(1..=MAX_BLOCK_THREADS).contains(&threads) {
            format!("a block has 1 to {MAX_BLOCK_THREADS} threads, not {threads}")
        } else if record.block != [0; 3] && record.block != sizes {
            format!("the kernel was compiled for blocks of {:?}, not {block:?}", record.block)
        } else if grid.iter().zip(MAX_GRID).any(|(length, most)| !(1..=most).contains(length)) {
            format!("a grid is from [1, 1, 1] to {MAX_GRID:?}, not {grid:?}")
        } else if needed > MAX_SHARED_BYTES {
            return Err(Error::SharedMemory { needed, available: MAX_SHARED_BYTES });
        } else {
            return Ok(());
        };
        Err(Error::Mismatch(fault))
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
    ) -> Result<()> {
        let (work, queue) = (self.work(launch, arguments)?, Queue::new(launch.grid));
        // SAFETY: the caller vouches for the arguments.
        unsafe { Scratch::default().run(&work, queue.blocks(1), observer) }
    }

    unsafe fn launch(&self, _: usize, launch: &Launch, arguments: &[Argument<'_>]) -> Result<()> {
        thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());
        let (work, queue) = (self.work(launch, arguments)?, Queue::new(launch.grid));
        let drain = |workers| {
            let unobserved = &mut |_: Probe<'_>| ControlFlow::Continue(());
            // SAFETY: the caller vouches for the arguments.
            let outcome = SCRATCH.with_borrow_mut(|scratch| unsafe {
                scratch.run(&work, queue.blocks(workers), unobserved)
            });
            outcome.inspect_err(|_| {
                queue.close();
                work.has_failed.store(true, Ordering::Relaxed);
            })
        };
        if queue.count() == 1 {
            drain(1)
        } else {
            workers::pool()?.broadcast(|pool| drain(pool.num_threads())).into_iter().collect()
        }
    }
}

/// Hands out the blocks of a grid in order, so that a block may wait for any earlier one.
struct Queue {
    grid: [u32; 3],
    next: AtomicU64,
}

impl Queue {
    fn new(grid: [u32; 3]) -> Self {
        Self { grid, next: AtomicU64::new(0) }
    }

    fn count(&self) -> u64 {
        self.grid.map(u64::from).iter().product()
    }

    fn close(&self) {
        self.next.fetch_max(self.count(), Ordering::Relaxed);
    }

    /// The blocks that fall to one of these workers.
    fn blocks(&self, workers: usize) -> impl Iterator<Item = [u32; 3]> {
        let (count, [width, height, _]) = (self.count(), self.grid);
        let batch = (count / (16 * workers as u64)).clamp(1, MAX_BATCH);
        let firsts = std::iter::repeat_with(move || self.next.fetch_add(batch, Ordering::Relaxed));
        firsts.take_while(move |&first| first < count).flat_map(move |first| {
            let (row, x) = (first / u64::from(width), (first % u64::from(width)) as u32);
            let following = move |&[x, y, z]: &[u32; 3]| match (x + 1 < width, y + 1 < height) {
                (true, _) => Some([x + 1, y, z]),
                (false, true) => Some([0, y + 1, z]),
                (false, false) => Some([0, 0, z + 1]),
            };
            let start = [x, (row % u64::from(height)) as u32, (row / u64::from(height)) as u32];
            std::iter::successors(Some(start), following).take(batch.min(count - first) as usize)
        })
    }
}

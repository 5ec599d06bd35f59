//! Devices and what lives on them, whichever driver is behind. Each handle keeps alive what it
//! depends on, so they may be dropped in any order and used from any thread.

use std::sync::Arc;

use crate::{Argument, Error, Launch, Observer, Result, backend, cpu, cuda};

/// A kind of device.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// An NVIDIA GPU, through `libcuda`.
    Cuda,
    /// This machine's processors, as one device. `RAYON_NUM_THREADS` limits how many are used.
    Cpu,
}

/// An open device.
#[derive(Clone)]
pub struct Device {
    inner: Arc<dyn backend::Device>,
    id: (Backend, u32),
}

impl Device {
    /// Opens the device with this index, counted from 0.
    pub fn open(backend: Backend, index: u32) -> Result<Self> {
        let inner: Arc<dyn backend::Device> = match backend {
            Backend::Cpu => Arc::new(cpu::Processor::open(index)?),
            Backend::Cuda => Arc::new(cuda::Context::open(index)?),
        };
        Ok(Self { inner, id: (backend, index) })
    }

    /// The maker's name for it.
    pub fn name(&self) -> &str {
        self.inner.name()
    }

    /// Its architecture as the compiler spells it, such as `sm_90`.
    pub fn chip(&self) -> &str {
        self.inner.chip()
    }

    /// Allocates a buffer whose contents are unspecified.
    pub fn allocate(&self, bytes: usize) -> Result<Buffer> {
        Ok(Buffer { memory: self.inner.clone().allocate(bytes)?, bytes, device: self.id })
    }

    /// Allocates a buffer that holds a copy of `bytes`.
    pub fn upload(&self, bytes: &[u8]) -> Result<Buffer> {
        let buffer = self.allocate(bytes.len())?;
        buffer.write(bytes)?;
        Ok(buffer)
    }

    /// Loads the compiler's output, which for CUDA is PTX and for the CPU a shared library.
    pub fn load(&self, code: &[u8]) -> Result<Module> {
        Ok(Module { inner: self.inner.clone().load(code)?, device: self.id })
    }

    /// Waits for every launch so far, and reports a fault in any of them.
    /// After a fault, CUDA refuses all further work in this process.
    pub fn synchronize(&self) -> Result<()> {
        self.inner.synchronize()
    }
}

/// Memory on a device.
pub struct Buffer {
    memory: Box<dyn backend::Memory>,
    bytes: usize,
    device: (Backend, u32),
}

impl Buffer {
    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.bytes
    }

    /// Its address on the device.
    pub fn address(&self) -> u64 {
        self.memory.address()
    }

    /// Replaces all of its contents, once earlier launches have ended.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        if bytes.len() != self.bytes {
            let (given, size) = (bytes.len(), self.bytes);
            return Err(Error::Mismatch(format!("cannot fill {size} bytes with {given}")));
        }
        self.memory.write(bytes)
    }

    /// Its contents, once earlier launches have ended.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.bytes];
        self.memory.read(&mut bytes)?;
        Ok(bytes)
    }
}

/// Code that is loaded on a device.
pub struct Module {
    inner: Arc<dyn backend::Module>,
    device: (Backend, u32),
}

impl Module {
    /// The kernel with this symbol.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let inner = self.inner.clone().kernel(name)?;
        Ok(Kernel { inner, name: name.into(), device: self.device })
    }
}

/// A kernel that is ready to launch.
pub struct Kernel {
    inner: Box<dyn backend::Kernel>,
    name: String,
    device: (Backend, u32),
}

impl Kernel {
    /// Starts the kernel after earlier launches, and may return before it ends.
    ///
    /// # Safety
    /// A kernel is foreign code. The arguments must match its parameters, it must stay inside the
    /// buffers that it is given, and they must live until it ends. The number and sizes of the
    /// arguments are checked only where the driver can tell them (CUDA 12.4 and later).
    pub unsafe fn launch(&self, launch: &Launch, arguments: &[Argument<'_>]) -> Result<()> {
        if let Some(problem) = self.mismatch(arguments) {
            return Err(Error::Mismatch(format!("kernel '{}': {problem}", self.name)));
        }
        // SAFETY: the caller makes the same promises.
        unsafe { self.inner.launch(launch, arguments) }
    }

    /// Runs an instrumented kernel on this thread, block after block, and shows its probes to the
    /// observer. Only the CPU can.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    pub unsafe fn observe(
        &self,
        launch: &Launch,
        arguments: &[Argument<'_>],
        observer: &mut Observer<'_>,
    ) -> Result<()> {
        // SAFETY: the caller makes the same promises.
        unsafe { self.inner.observe(launch, arguments, observer) }
    }

    fn mismatch(&self, arguments: &[Argument<'_>]) -> Option<String> {
        let elsewhere = |a: &Argument<'_>| a.buffer.is_some_and(|b| b.device != self.device);
        if let Some(position) = arguments.iter().position(elsewhere) {
            return Some(format!("argument {position} is on another device"));
        }
        let sizes = self.inner.parameter_sizes()?;
        if sizes.len() != arguments.len() {
            return Some(format!("expected {} arguments, got {}", sizes.len(), arguments.len()));
        }
        let position = arguments.iter().zip(sizes).position(|(given, &size)| given.size != size)?;
        let (given, size) = (arguments[position].size, sizes[position]);
        Some(format!("argument {position} has {given} bytes, but its parameter has {size}"))
    }
}

//! Devices and what lives on them, whichever driver is behind. Each handle keeps alive what it
//! depends on, so they may be dropped in any order and used from any thread.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use oven_abi::Assumption;
use oven_abi::signature::{self, Parameter};

use crate::{
    Argument, Error, Interrupt, Launch, Layout, Observer, Result, Stream, backend, cpu, gpu,
    parameters,
};

/// A kind of device.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// An NVIDIA GPU, through `libcuda`.
    Cuda,
    /// An AMD GPU, through `libamdhip64` of ROCm 6 or 7.
    Hip,
    /// This machine's processors, as one device. `RAYON_NUM_THREADS` limits how many are used.
    Cpu,
}

/// An open device.
#[derive(Clone)]
pub struct Device {
    inner: Arc<dyn backend::Device>,
    /// The same device, if it has streams.
    gpu: Option<Arc<gpu::Context>>,
    id: (Backend, u32),
}

impl Device {
    /// Opens the device with this index, counted from 0.
    pub fn open(backend: Backend, index: u32) -> Result<Self> {
        let id = (backend, index);
        if backend == Backend::Cpu {
            return Ok(Self { inner: Arc::new(cpu::Processor::open(index)?), gpu: None, id });
        }
        let context = Arc::new(gpu::Context::open(backend, index)?);
        Ok(Self { inner: context.clone(), gpu: Some(context), id })
    }

    /// How many devices there are of this kind. Without a driver, that is an error.
    pub fn count(backend: Backend) -> Result<u32> {
        if backend == Backend::Cpu { Ok(1) } else { gpu::Driver::device_count(backend) }
    }

    /// The index of the device that holds this address, which any library may have allocated.
    pub fn index_of_address(backend: Backend, address: u64) -> Result<u32> {
        if backend == Backend::Cpu {
            Ok(0)
        } else {
            gpu::Driver::index_of_address(backend, address)
        }
    }

    /// Its kind.
    pub fn backend(&self) -> Backend {
        self.id.0
    }

    /// Its index among the devices of its kind.
    pub fn index(&self) -> u32 {
        self.id.1
    }

    /// The maker's name for it.
    pub fn name(&self) -> &str {
        self.inner.name()
    }

    /// Its architecture, such as `sm_90` or `gfx942`, which parses as the best target for it.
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

    /// Loads the compiler's output: PTX, an AMD code object, or for the CPU a shared library.
    pub fn load(&self, code: &[u8]) -> Result<Module> {
        let inner = self.inner.clone().load(code)?;
        let notes = memchr::memmem::find_iter(code, signature::MARK);
        let signatures = notes.filter_map(|start| signature::read(&code[start..])).collect();
        Ok(Module { inner, signatures, device: self.id })
    }

    /// Makes a stream that does not wait for the default one, nor that one for it.
    pub fn stream(&self) -> Result<Stream> {
        Ok(Stream { gpu: self.gpu.clone().map(gpu::Stream::create).transpose()?, device: self.id })
    }

    /// The stream that [`Kernel::launch`] uses.
    pub fn default_stream(&self) -> Stream {
        // SAFETY: the null handle always stands for the default stream.
        unsafe { self.borrow_stream(0) }
    }

    /// Another library's `CUstream` or `hipStream_t`, which is not destroyed with the result.
    /// This calls no driver. The CPU ignores the handle.
    ///
    /// # Safety
    /// The handle must be a stream of this device for as long as the result is used.
    pub unsafe fn borrow_stream(&self, raw: usize) -> Stream {
        // SAFETY: the caller makes the same promise.
        let gpu = self.gpu.clone().map(|context| unsafe { gpu::Stream::borrow(context, raw) });
        Stream { gpu, device: self.id }
    }

    /// Waits for the work so far on every stream, and reports a fault in any of it.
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

    /// Replaces all of its contents, once earlier work on every stream has ended.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        if bytes.len() != self.bytes {
            let (given, size) = (bytes.len(), self.bytes);
            return Err(Error::Mismatch(format!("cannot fill {size} bytes with {given}")));
        }
        self.memory.write(bytes)
    }

    /// Its contents, once earlier work on every stream has ended.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.bytes];
        self.memory.read(&mut bytes)?;
        Ok(bytes)
    }
}

/// Code that is loaded on a device.
pub struct Module {
    inner: Arc<dyn backend::Module>,
    signatures: HashMap<String, Vec<Parameter>>,
    device: (Backend, u32),
}

impl Module {
    /// The kernel with this symbol.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let inner = self.inner.clone().kernel(name)?;
        let of_sizes = |sizes: &[usize]| sizes.iter().copied().map(Parameter::of_size).collect();
        let noted = self.signatures.get(name).cloned();
        let parameters = noted.or_else(|| inner.parameter_sizes().map(of_sizes));
        Ok(Kernel { inner, name: name.into(), parameters, device: self.device })
    }
}

/// A kernel that is ready to launch.
pub struct Kernel {
    inner: Box<dyn backend::Kernel>,
    name: String,
    /// By the compiler's note, or else by the driver.
    parameters: Option<Vec<Parameter>>,
    device: (Backend, u32),
}

impl Kernel {
    /// The type of the parameter at this position, if it is a memref.
    pub fn layout(&self, position: usize) -> Option<&Layout> {
        self.parameters.as_ref()?.get(position)?.layout()
    }

    /// Whether a launch meets the assumptions that the kernel was compiled under.
    pub fn satisfies(
        &self,
        assumptions: &[Assumption],
        launch: &Launch,
        arguments: &[Argument<'_>],
    ) -> Result<bool> {
        let fields = self.accept(self.device, arguments)?;
        let bits = |position: usize| fields.get(position).map_or(0, |field| field.bits);
        Ok(assumptions.iter().all(|it| it.holds(bits, launch.grid, launch.block)))
    }

    /// Starts the kernel on the default stream, and may return before it ends.
    ///
    /// # Safety
    /// A kernel is foreign code. The arguments must have its parameters' types, and their memory must
    /// live until it ends. It must stay inside that memory, which is checked only on the CPU, and
    /// not for a raw pointer.
    pub unsafe fn launch(&self, launch: &Launch, arguments: &[Argument<'_>]) -> Result<()> {
        // SAFETY: the caller makes the same promises.
        unsafe { self.launch_on(&Stream { gpu: None, device: self.device }, launch, arguments) }
    }

    /// Starts the kernel after the stream's earlier work. On a GPU this does not wait for either,
    /// except on AMD for a module that prints or asserts.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch). If the stream is being captured, the kernel and its buffers
    /// must outlive the graph.
    pub unsafe fn launch_on(
        &self,
        stream: &Stream,
        launch: &Launch,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        // SAFETY: the caller makes the same promises.
        unsafe { self.launch_until(stream, launch, arguments, &mut || false) }
    }

    /// Like [`launch_on`](Self::launch_on), but on the CPU it ends with [`Error::Interrupted`] once
    /// `interrupt` says so. The kernel has then done only some of its writes.
    ///
    /// # Safety
    /// As for [`launch_on`](Self::launch_on).
    pub unsafe fn launch_until(
        &self,
        stream: &Stream,
        launch: &Launch,
        arguments: &[Argument<'_>],
        interrupt: &mut Interrupt<'_>,
    ) -> Result<()> {
        let arguments = &self.accept(stream.device, arguments)?;
        let stream = stream.gpu.as_ref().map_or(0, gpu::Stream::raw);
        // SAFETY: the caller makes the same promises, and the stream is of this device.
        unsafe { self.inner.launch(stream, launch, arguments, interrupt) }
    }

    /// Starts `count` launches that do not depend on each other. `describe` gives each by its number.
    /// The CPU shares out many of them whole, which saves waking its threads for each.
    ///
    /// # Safety
    /// As for [`launch_on`](Self::launch_on).
    pub unsafe fn launch_each<'a>(
        &self,
        stream: &Stream,
        count: u64,
        describe: impl Fn(u64) -> (Launch, Vec<Argument<'a>>) + Sync,
    ) -> Result<()> {
        if self.device.0 == Backend::Cpu && cpu::workers::are_many(count) {
            return cpu::workers::for_each(count, |number| {
                let (launch, arguments) = describe(number);
                // SAFETY: the caller makes the same promises.
                unsafe { self.observe(&launch, &arguments, &mut |_| ControlFlow::Continue(())) }
            });
        }
        // SAFETY: as above.
        (0..count).map(describe).try_for_each(|it| unsafe { self.launch_on(stream, &it.0, &it.1) })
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
        unsafe { self.observe_until(launch, arguments, observer, &mut || false) }
    }

    /// Like [`observe`](Self::observe), but it ends once `interrupt` says so.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    pub unsafe fn observe_until(
        &self,
        launch: &Launch,
        arguments: &[Argument<'_>],
        observer: &mut Observer<'_>,
        interrupt: &mut Interrupt<'_>,
    ) -> Result<()> {
        let arguments = &self.accept(self.device, arguments)?;
        // SAFETY: the caller makes the same promises.
        unsafe { self.inner.observe(launch, arguments, observer, interrupt) }
    }

    /// The arguments as the code takes them.
    fn accept<'a>(
        &'a self,
        device: (Backend, u32),
        arguments: &'a [Argument<'a>],
    ) -> Result<Cow<'a, [Argument<'a>]>> {
        let refusal = |problem| Error::Mismatch(format!("kernel '{}': {problem}", self.name));
        if device != self.device {
            return Err(refusal("the stream is on another device".into()));
        }
        let elsewhere = |a: &Argument<'_>| a.buffer.is_some_and(|b| b.device != self.device);
        if let Some(position) = arguments.iter().position(elsewhere) {
            return Err(refusal(format!("argument {position} is on another device")));
        }
        parameters::fit(self.parameters.as_deref(), arguments).map_err(refusal)
    }
}

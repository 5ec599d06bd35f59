//! Runs the host code as a coroutine, which gives way for each thing that it asks of the runtime. So no
//! panic meets its frames, and a failure can abandon them.

use std::cell::Cell;
use std::fmt::Display;
use std::ops::{ControlFlow, Range};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use oven_abi::layout::Layout;
use oven_abi::{DType, View};
use oven_dialect::builder::Type;
use oven_runtime::{Argument, HostLibrary, Launch};

use super::imports::Action;
use super::library::read_fields;
use super::{Host, Memory, Returned, Site, printing};
use crate::{Parameter, Report};

/// Only the pages that are used cost memory.
const STACK_BYTES: usize = 256 << 20;

/// The number of an import, and its words.
type Call = (usize, *mut u64);

thread_local! {
    static RUNTIME: Cell<*const Yielder<(), Call>> = const { Cell::new(std::ptr::null()) };
}

/// What each import of the host code calls.
pub(super) extern "C" fn call_out(import: usize, words: *mut u64) {
    // SAFETY: it is set only while the coroutine is there, which is all that runs host code on this thread.
    let Some(runtime) = (unsafe { RUNTIME.get().as_ref() }) else {
        crate::cli::tell("error: only a program's entry and what that calls may use the runtime\n");
        // SAFETY: this only ends the process.
        unsafe { libc::_exit(1) }
    };
    runtime.suspend((import, words));
}

/// A launch that the host code asks for.
pub(crate) struct Request<'r> {
    /// Its position in [`Host::kernels`].
    pub(crate) kernel: usize,
    pub(crate) launch: Launch,
    pub(crate) arguments: Vec<HostArgument>,
    pub(crate) memory: &'r mut Memory,
}

pub(crate) enum HostArgument {
    Scalar(Argument<'static>),
    Memory(Region),
    /// A pointer into no allocation that is known.
    Address(u64),
}

/// A memref, or a pointer into an allocation.
pub(crate) struct Region {
    pub(crate) pointer: u64,
    /// What the kernel may access.
    pub(crate) span: Range<u64>,
    /// A memref's, which counts from the pointer.
    pub(crate) view: Option<View>,
}

impl Region {
    /// The bytes from the pointer to the end of the span.
    pub(crate) fn room(&self) -> usize {
        self.span.end.saturating_sub(self.pointer) as usize
    }

    /// The argument for the same memory at a distance.
    pub(crate) fn argument(&self, distance: u64) -> Argument<'_> {
        let Self { pointer, span, view } = self;
        let memory = |start: u64, bytes| Argument::memory(start.wrapping_add(distance), bytes);
        match view {
            Some(view) => Argument::memref(memory(*pointer, self.room()), view),
            None => memory(span.start, (span.end - span.start) as usize)
                .advanced((pointer - span.start) as usize),
        }
    }
}

/// How a program has ended.
pub(crate) enum Ending {
    /// With the status that it gave to `exit`, or else 0.
    Status(u8),
    Failure(Report),
    /// A launch has said so.
    Stopped,
}

fn failure(message: impl Display) -> Ending {
    Ending::Failure(Report::error(message.to_string()))
}

fn lost_output(error: std::io::Error) -> Ending {
    failure(format!("cannot print: {error}"))
}

impl Site {
    fn failure(&self, message: String) -> Ending {
        Ending::Failure(Report { positions: self.positions.clone(), ..Report::error(message) })
    }
}

/// Performs a launch to its end. It may end the program, with a reason or without.
type Launcher<'l> = dyn FnMut(Request<'_>) -> Result<ControlFlow<()>, String> + 'l;

impl Host {
    /// Runs the program. It is foreign code, and may do anything to the process.
    pub(crate) fn execute(&self, launcher: &mut Launcher<'_>) -> Ending {
        oven_llvm::exit_on_crash(
            "error: the program has crashed, probably by reading or writing outside its memory\n",
        );
        let ending = self.run(launcher).err().unwrap_or(Ending::Status(0));
        match (printing::flush(), ending) {
            (Err(error), Ending::Status(_)) => lost_output(error),
            (_, ending) => ending,
        }
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Result<(), Ending> {
        let library = HostLibrary::load(&self.code).map_err(failure)?;
        let (entry, result) = (library.address_of(&self.entry).map_err(failure)?, self.result);
        let stack = DefaultStack::new(STACK_BYTES).or_else(|_| DefaultStack::new(8 << 20));
        let mut program = Coroutine::with_stack(stack.map_err(failure)?, move |runtime, ()| {
            RUNTIME.set(runtime);
            // SAFETY: the compiler has checked the entry's type, and the library outlives the coroutine.
            unsafe { call_entry(entry, result) }
        });
        let mut memory = Memory::default();
        let outcome = loop {
            let (import, words) = match program.resume(()) {
                CoroutineResult::Yield(call) => call,
                CoroutineResult::Return(text) => {
                    break printing::write(text.as_bytes()).map_err(lost_output);
                }
            };
            // SAFETY: each import passes its own arguments, in at least one word.
            match unsafe { self.serve(self.imports[import], words, &mut memory, launcher) } {
                // SAFETY: as above.
                Ok(result) => unsafe { words.write(result) },
                Err(ending) => break Err(ending),
            }
        };
        RUNTIME.set(std::ptr::null());
        // SAFETY: nothing on its stack has a destructor.
        unsafe { program.force_reset() };
        outcome
    }

    /// # Safety
    /// The words must be valid arguments of the action, and at least one.
    unsafe fn serve(
        &self,
        action: Action,
        words: *const u64,
        memory: &mut Memory,
        launcher: &mut Launcher<'_>,
    ) -> Result<u64, Ending> {
        // SAFETY: the caller makes that promise.
        unsafe {
            let first = *words;
            match action {
                Action::Launch => {
                    self.launch(&self.sites[first as usize], *words.add(1) as _, memory, launcher)?;
                }
                Action::Allocated => memory.leave_to_device(first),
                Action::Accesses if memory.is_freed(first) => {
                    return Err(failure("a gpu.memcpy or a gpu.memset uses memory that is freed"));
                }
                Action::Accesses => memory.fetch(first).map_err(failure)?,
                Action::Assertion => {
                    let site = &self.sites[first as usize];
                    return Err(site.failure(format!("assertion failed: {}", site.text)));
                }
                Action::Malloc => {
                    let refusal = || failure(format!("cannot allocate {first} bytes"));
                    return memory.allocate(first).ok_or_else(refusal);
                }
                Action::Free => memory.free(first).map_err(failure)?,
                Action::Exit => return Err(Ending::Status(first as u8)),
                Action::Library(function) => return function.call(words).map_err(lost_output),
            }
        }
        Ok(0)
    }

    /// # Safety
    /// The words must be the launch's shape, its shared bytes, and the kernel's arguments.
    unsafe fn launch(
        &self,
        site: &Site,
        words: *const u64,
        memory: &mut Memory,
        launcher: &mut Launcher<'_>,
    ) -> Result<(), Ending> {
        let refusal =
            |cause| site.failure(format!("the launch of '{}' failed: {cause}", site.text));
        let kernel = self.kernels.iter().position(|kernel| kernel.name == site.text);
        let kernel = kernel.ok_or_else(|| refusal("it has not been compiled".into()))?;
        // SAFETY: the caller makes that promise.
        let (sizes, mut next) = unsafe { (words.cast::<[u64; 7]>().read(), words.add(7)) };
        if let Some(&size) = sizes.iter().find(|&&size| size > i32::MAX as u64) {
            return Err(refusal(format!("{} is no size", size as i64)));
        }
        let [grid, block] = [0, 3].map(|start| [0, 1, 2].map(|at| sizes[start + at] as u32));
        let launch = Launch::new(grid, block).with_shared_bytes(sizes[6] as u32);

        let mut arguments = Vec::new();
        for parameter in &self.kernels[kernel].parameters {
            // SAFETY: as above.
            let argument = unsafe { read_argument(parameter, next, memory) };
            let fault = || refusal(format!("'{}' is larger than any memory", parameter.name));
            let argument = argument.ok_or_else(fault)?;
            if matches!(&argument, HostArgument::Memory(it) if memory.is_freed(it.span.start)) {
                return Err(refusal(format!("'{}' has been freed", parameter.name)));
            }
            arguments.push(argument);
            next = next.wrapping_add(parameter.layout.as_ref().map_or(1, Layout::words));
        }
        // Kernels print without the host's buffer, and a GPU's driver through it.
        printing::flush().map_err(lost_output)?;
        let flow = launcher(Request { kernel, launch, arguments, memory }).map_err(refusal)?;
        printing::flush().map_err(lost_output)?;
        flow.continue_value().ok_or(Ending::Stopped)
    }
}

/// # Safety
/// The words must start with an argument for the parameter.
unsafe fn read_argument(
    parameter: &Parameter,
    words: *const u64,
    memory: &mut Memory,
) -> Option<HostArgument> {
    if let Some(layout) = &parameter.layout {
        // SAFETY: the caller makes that promise.
        let (aligned, mut view) = unsafe { read_fields(words, layout.sizes.len()) };
        let Range { start, end } = view.span(layout.element)?;
        // A launch takes no element before its pointer.
        view.offset -= start.min(0) / layout.element.bytes() as i64;
        let [pointer, start, end] =
            [start.min(0), start, end].map(|it| aligned.checked_add_signed(it));
        return Some(HostArgument::Memory(Region {
            pointer: pointer?,
            span: start?..end?,
            view: Some(view),
        }));
    }
    // SAFETY: as above.
    let bits = unsafe { *words };
    Some(match parameter.ty {
        Some(Type::Scalar(dtype)) => HostArgument::Scalar(Argument::from_bits(bits, dtype)),
        None => HostArgument::Scalar(Argument::from_bits(bits, DType::I64)),
        Some(_) => match memory.span_around(bits).or((bits == 0).then_some(0..0)) {
            Some(span) => HostArgument::Memory(Region { pointer: bits, span, view: None }),
            None => HostArgument::Address(bits),
        },
    })
}

/// Gives the line that `mlir-runner` prints for the result.
///
/// # Safety
/// The address must be that of a function without parameters, which has this result.
unsafe fn call_entry(entry: *const (), result: Returned) -> String {
    unsafe fn call<T>(entry: *const ()) -> T {
        // SAFETY: `call_entry` has that promise.
        unsafe { std::mem::transmute::<*const (), extern "C" fn() -> T>(entry)() }
    }
    // SAFETY: the caller makes that promise.
    let text = unsafe {
        match result {
            Returned::Nothing => {
                call::<()>(entry);
                return String::new();
            }
            Returned::I32 => call::<i32>(entry).to_string(),
            Returned::I64 => call::<i64>(entry).to_string(),
            Returned::F32 => printing::float(c"%e", call::<f32>(entry).into()),
            Returned::F64 => printing::float(c"%e", call::<f64>(entry)),
        }
    };
    text + "\n"
}

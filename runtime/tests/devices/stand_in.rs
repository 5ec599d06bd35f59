//! Builds the stand-ins, and plays another library on them. control.py describes each function.

use std::ffi::{CStr, c_char};
use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use libloading::Library;
use oven_runtime::{Backend, Device, Kernel, Launch, Result, Stream};

const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/stand-in");
pub const PTX: &[u8] = include_bytes!("kernels.ptx");

/// For `gfx942`, the first device of the HIP stand-in.
pub static CODE_OBJECT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let tool = |name| format!("{}/bin/{name}", env!("MLIR_SYS_220_PREFIX"));
    let [object, linked] = ["o", "hsaco"].map(|ending| format!("{FOLDER}/kernels.{ending}"));
    run(
        &tool("llc"),
        &["tests/devices/kernels.ll", "-mcpu=gfx942", "-filetype=obj", "-o", &object],
    );
    run(&tool("ld.lld"), &["-shared", &object, "-o", &linked]);
    std::fs::read(linked).unwrap()
});

fn run(program: &str, arguments: &[&str]) {
    let status = Command::new(program).args(arguments).status();
    assert!(status.unwrap_or_else(|_| panic!("`make setup` installs {program}")).success());
}

/// Calls `stand_in_NAME`, given the types of its parameters and its result.
macro_rules! control {
    ($driver:expr, $name:ident($($argument:ident: $ty:ty),*) -> $result:ty) => {{
        let library = &$driver.libraries[usize::from($driver.backend == Backend::Hip)];
        let symbol = concat!("stand_in_", stringify!($name)).as_bytes();
        // SAFETY: the types are those in the stand-in's source, and the handles are its own.
        let function = unsafe { library.get::<extern "C" fn($($ty),*) -> $result>(symbol) };
        function.unwrap()($($argument),*)
    }};
}

/// One test has the stand-ins at a time, and must leave nothing behind.
pub struct StandIn {
    pub backend: Backend,
    libraries: MutexGuard<'static, [Library; 2]>,
}

/// Runs a test on each stand-in.
pub fn on_both(test: impl Fn(&StandIn)) {
    for backend in [Backend::Cuda, Backend::Hip] {
        println!("on {backend:?}");
        test(&StandIn::of(backend));
    }
}

impl StandIn {
    /// Once they are loaded, the runtime finds the stand-ins, even beside real drivers.
    pub fn of(backend: Backend) -> Self {
        static LIBRARIES: LazyLock<Mutex<[Library; 2]>> = LazyLock::new(|| {
            let python = concat!(env!("CARGO_MANIFEST_DIR"), "/../.venv/bin/python");
            run(python, &["../tools/stand_in/build.py", FOLDER]);
            // SAFETY: the stand-ins have no initialisers.
            let load = |file| unsafe { Library::new(format!("{FOLDER}/{file}")) }.unwrap();
            Mutex::new(["libcuda.so.1", "libamdhip64.so.7"].map(load))
        });
        Self { backend, libraries: LIBRARIES.lock().unwrap_or_else(PoisonError::into_inner) }
    }

    pub fn open(&self, index: u32) -> Device {
        Device::open(self.backend, index).unwrap()
    }

    pub fn kernel(&self, device: &Device, name: &str) -> Kernel {
        let code = if self.backend == Backend::Hip { &CODE_OBJECT } else { PTX };
        device.load(code).unwrap().kernel(name).unwrap()
    }

    pub fn allocate(&self, device: u32, bytes: usize) -> u64 {
        control!(self, allocate(device: u32, bytes: usize) -> u64)
    }

    /// The first byte at this address, without waiting for anything.
    pub fn peek(&self, address: u64) -> u8 {
        let host = control!(self, host(address: u64) -> *const u8);
        // SAFETY: all of the stand-in's memory is mapped.
        unsafe { host.read_volatile() }
    }

    /// Another library's stream, as its handle and as the runtime borrows it.
    pub fn foreign_stream(&self, device: &Device) -> (usize, Stream) {
        let index = device.index();
        let raw = control!(self, stream(index: u32) -> usize);
        // SAFETY: the stand-in never destroys this stream.
        (raw, unsafe { device.borrow_stream(raw) })
    }

    pub fn begin_capture(&self, stream: usize) {
        control!(self, begin_capture(stream: usize) -> ());
    }

    /// The number of nodes, unless the capture was ruined.
    pub fn end_capture(&self, stream: usize) -> Option<u32> {
        control!(self, end_capture(stream: usize) -> i32).try_into().ok()
    }

    pub fn replay(&self, stream: usize) {
        control!(self, replay(stream: usize) -> ());
    }

    /// The name, device, stream, grid, block, shared bytes and arguments.
    pub fn last_launch(&self) -> String {
        let last = control!(self, launch_count() -> i32) - 1;
        let line = control!(self, launch(last: i32) -> *const c_char);
        // SAFETY: the line is a C string, which stays until many more launches have been made.
        unsafe { CStr::from_ptr(line) }.to_string_lossy().into()
    }

    pub fn forget_hip_faults(&self) {
        control!(self, forget_faults() -> ());
    }

    pub fn take_hip_error(&self) -> u32 {
        // SAFETY: that is the function's type.
        unsafe { self.libraries[1].get::<extern "C" fn() -> u32>(b"hipGetLastError").unwrap()() }
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        for device in 0..2 {
            assert_eq!(control!(self, resources(device: u32) -> i32), 0, "a leak");
        }
        let own_device = if self.backend == Backend::Hip { 0 } else { -1 };
        assert_eq!(control!(self, current_device() -> i32), own_device);
        assert_eq!(control!(self, capture_mode() -> i32), 0);
    }
}

/// Launches `record`, which on CUDA sets the first of 16 bytes to 1.
pub fn record_on(stream: &Stream, kernel: &Kernel, out: u64) -> Result<()> {
    let arguments = [true.into(), out.into(), 2i16.into(), 0f32.into(), 3i64.into()];
    // SAFETY: a stand-in runs no kernel in this process.
    unsafe { kernel.launch_on(stream, &Launch::new([1; 3], [1; 3]), &arguments) }
}

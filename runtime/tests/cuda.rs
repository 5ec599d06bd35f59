//! The CUDA back end, against the stand-in driver, which also aborts on a leak.

use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use libloading::Library;
use oven_runtime::{Argument, Backend, Device, Error, Kernel, Launch, Result};

const PTX: &[u8] = include_bytes!("kernels.ptx");
const SM_90: u32 = 0;
const SM_75: u32 = 1;

/// Once it is loaded, the stand-in answers to the name `libcuda.so.1`, even beside a real driver.
fn stand_in() -> MutexGuard<'static, Library> {
    static LIBRARY: LazyLock<Mutex<Library>> = LazyLock::new(|| {
        let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/stand-in");
        let python = concat!(env!("CARGO_MANIFEST_DIR"), "/../.venv/bin/python");
        let built = Command::new(python).args(["tests/stand_in/build.py", folder]).status();
        assert!(built.expect("`make setup` installs .venv").success());
        // SAFETY: the stand-in has no initialisers.
        Mutex::new(unsafe { Library::new(format!("{folder}/libcuda.so.1")) }.unwrap())
    });
    LIBRARY.lock().unwrap_or_else(PoisonError::into_inner)
}

fn open(index: u32) -> Device {
    Device::open(Backend::Cuda, index).unwrap()
}

fn kernel(device: &Device, name: &str) -> Kernel {
    device.load(PTX).unwrap().kernel(name).unwrap()
}

fn launch(kernel: &Kernel, shared_bytes: u32, arguments: &[Argument<'_>]) -> Result<()> {
    let launch = Launch::new([1; 3], [1; 3]).with_shared_bytes(shared_bytes);
    // SAFETY: the stand-in tells the parameters, and simulates the kernel in another process.
    unsafe { kernel.launch(&launch, arguments) }
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, part: &str) {
    let message = outcome.err().expect("the call should fail").to_string();
    assert!(message.contains(part), "{message}");
}

#[test]
fn a_device_tells_its_name_and_chip() {
    let _driver = stand_in();
    let device = open(2);
    assert_eq!((device.name(), device.chip()), ("Stand-in 2", "sm_86"));
}

#[test]
fn a_driver_error_names_the_call_and_the_status() {
    let _driver = stand_in();
    let absent = Device::open(Backend::Cuda, u32::MAX);
    assert_fails(absent, "cuDeviceGet failed with CUDA_ERROR_INVALID_DEVICE (101)");
    assert_fails(open(SM_90).allocate(1 << 40), "cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY");
}

#[test]
fn a_buffer_keeps_its_bytes_on_another_thread_and_after_its_device_is_dropped() {
    let _driver = stand_in();
    for bytes in [&[1, 2, 3][..], &[]] {
        let buffer = open(SM_90).upload(bytes).unwrap();
        assert_fails(buffer.write(&[0; 4]), "bytes with 4");
        assert_eq!(std::thread::spawn(move || buffer.read()).join().unwrap().unwrap(), bytes);
    }
}

#[test]
fn refused_code_comes_with_the_log() {
    let _driver = stand_in();
    let device = open(SM_75);
    let newer = String::from_utf8_lossy(PTX).replace("sm_75", "sm_90");
    assert_fails(device.load(newer.as_bytes()), "CUDA_ERROR_INVALID_PTX");
    assert_fails(device.load(newer.as_bytes()), "\nthe target does not suit sm_75");
    assert_fails(device.load(b"\x7fELF\0\x01"), "not PTX text");
}

#[test]
fn a_missing_kernel_is_named() {
    let _driver = stand_in();
    let missing = open(SM_90).load(PTX).unwrap().kernel("absent");
    assert_eq!(missing.err(), Some(Error::NoKernel("absent".into())));
}

#[test]
fn arguments_of_every_size_reach_the_kernel() {
    let _driver = stand_in();
    let device = open(SM_90);
    let out = device.upload(&[0; 16]).unwrap();
    let arguments = [true.into(), (&out).into(), (-2i16).into(), 1f32.into(), (-3i64).into()];
    launch(&kernel(&device, "record"), 0, &arguments).unwrap();
    let expected = [&[1, 0, 0xfe, 0xff][..], &1f32.to_le_bytes(), &(-3i64).to_le_bytes()];
    assert_eq!(out.read().unwrap(), expected.concat());
}

#[test]
fn arguments_that_do_not_fit_are_refused() {
    let _driver = stand_in();
    let kernel = kernel(&open(SM_90), "touch_shared");
    let foreign = open(SM_75).allocate(1).unwrap();
    assert_fails(launch(&kernel, 0, &[]), "expected 1 arguments, got 0");
    assert_fails(launch(&kernel, 0, &[0i32.into()]), "has 4 bytes, but its parameter has 8");
    assert_fails(launch(&kernel, 0, &[(&foreign).into()]), "argument 0 is on another device");
}

#[test]
fn static_moved_and_launch_sized_shared_memory_count_together() {
    let _driver = stand_in();
    let device = open(SM_75);
    let kernel = kernel(&device, "touch_shared");
    let last_byte = [((24u64 << 10) - 1).into()];
    launch(&kernel, 16 << 10, &last_byte).unwrap();
    device.synchronize().unwrap();
    let too_much = launch(&kernel, (16 << 10) + 1, &last_byte);
    assert_eq!(too_much, Err(Error::SharedMemory { needed: 65537, available: 65536 }));
}

#[test]
fn a_fault_is_reported_by_the_next_wait() {
    let _driver = stand_in();
    let device = open(SM_90);
    launch(&kernel(&device, "touch_shared"), 0, &[8192u64.into()]).unwrap();
    assert_fails(device.synchronize(), "cuCtxSynchronize failed with CUDA_ERROR_ILLEGAL_ADDRESS");
}

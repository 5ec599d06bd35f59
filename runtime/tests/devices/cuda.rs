//! What only CUDA does.

use oven_runtime::{Backend, Device, Error};

use crate::stand_in::{PTX, StandIn};
use crate::{assert_fails, launch};

const SM_90: u32 = 0;
const SM_75: u32 = 1;

#[test]
fn a_driver_error_names_the_call_and_the_status() {
    let driver = StandIn::of(Backend::Cuda);
    let absent = Device::open(Backend::Cuda, u32::MAX);
    assert_fails(absent, "cuDeviceGet failed with CUDA_ERROR_INVALID_DEVICE (101)");
    assert_fails(
        driver.open(SM_90).allocate(1 << 40),
        "cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY",
    );
}

#[test]
fn refused_code_comes_with_the_log() {
    let driver = StandIn::of(Backend::Cuda);
    let device = driver.open(SM_75);
    let newer = String::from_utf8_lossy(PTX).replace("sm_75", "sm_90");
    assert_fails(device.load(newer.as_bytes()), "CUDA_ERROR_INVALID_PTX");
    assert_fails(device.load(newer.as_bytes()), "\nthe target does not suit sm_75");
    assert_fails(device.load(b"\x7fELF\0\x01"), "not PTX text");
}

#[test]
fn arguments_of_every_size_reach_the_kernel() {
    let driver = StandIn::of(Backend::Cuda);
    let device = driver.open(SM_90);
    let out = device.upload(&[0; 16]).unwrap();
    let arguments = [true.into(), (&out).into(), (-2i16).into(), 1f32.into(), (-3i64).into()];
    launch(&driver.kernel(&device, "record"), 0, &arguments).unwrap();
    let expected = [&[1, 0, 0xfe, 0xff][..], &1f32.to_le_bytes(), &(-3i64).to_le_bytes()];
    assert_eq!(out.read().unwrap(), expected.concat());
}

#[test]
fn arguments_that_do_not_fit_are_refused() {
    let driver = StandIn::of(Backend::Cuda);
    let kernel = driver.kernel(&driver.open(SM_90), "touch_shared");
    assert_fails(launch(&kernel, 0, &[]), "expected 1 arguments, got 0");
    assert_fails(launch(&kernel, 0, &[0i32.into()]), "has 4 bytes, but its parameter has 8");
}

#[test]
fn static_moved_and_launch_sized_shared_memory_count_together() {
    let driver = StandIn::of(Backend::Cuda);
    let device = driver.open(SM_75);
    let kernel = driver.kernel(&device, "touch_shared");
    let last_byte = [((24u64 << 10) - 1).into()];
    launch(&kernel, 16 << 10, &last_byte).unwrap();
    device.synchronize().unwrap();
    let too_much = launch(&kernel, (16 << 10) + 1, &last_byte);
    assert_eq!(too_much, Err(Error::SharedMemory { needed: 65537, available: 65536 }));
}

#[test]
fn a_fault_is_reported_by_the_next_wait() {
    let driver = StandIn::of(Backend::Cuda);
    let device = driver.open(SM_90);
    let kernel = driver.kernel(&device, "touch_shared");
    launch(&kernel, 0, &[8192u64.into()]).unwrap();
    assert_fails(device.synchronize(), "cuCtxSynchronize failed with CUDA_ERROR_ILLEGAL_ADDRESS");
}

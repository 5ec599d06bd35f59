//! What only HIP does.

use oven_runtime::{Backend, Device, Error};

use crate::stand_in::{CODE_OBJECT, PTX, StandIn};
use crate::{assert_fails, launch};

#[test]
fn a_driver_error_is_named_and_not_left_for_another_library() {
    let driver = StandIn::of(Backend::Hip);
    let absent = Device::open(Backend::Hip, u32::MAX);
    assert_fails(absent, "hipDeviceGet failed with hipErrorInvalidDevice (101)");
    assert_fails(driver.open(0).allocate(1 << 40), "hipMalloc failed with hipErrorOutOfMemory");
    let other_chip = driver.open(1).load(&CODE_OBJECT);
    assert_fails(other_chip, "hipModuleLoadData failed with hipErrorNoBinaryForGpu");
    assert_eq!(driver.take_hip_error(), 0);
}

#[test]
fn only_a_whole_code_object_reaches_the_driver() {
    let driver = StandIn::of(Backend::Hip);
    let device = driver.open(0);
    assert_fails(device.load(PTX), "no 64-bit ELF header");
    assert_fails(device.load(&std::fs::read("/bin/sh").unwrap()), "for another machine");
    for length in 0..CODE_OBJECT.len() {
        assert_fails(device.load(&CODE_OBJECT[..length]), "not an AMD code object");
    }
    let at = |offset: usize| usize::from_le_bytes(CODE_OBJECT[offset..][..8].try_into().unwrap());
    let (segment, section) = (at(32), at(40) + 64);
    let header = [39, 47, 54, 57, 58, 61, 63];
    for offset in header.into_iter().chain([segment + 15, segment + 39, section + 31, section + 39])
    {
        let mut damaged = CODE_OBJECT.clone();
        damaged[offset] = 0xff;
        assert_fails(device.load(&damaged), "cut short or damaged");
    }
}

#[test]
fn the_code_need_not_be_aligned_or_kept() {
    let driver = StandIn::of(Backend::Hip);
    let mut shifted = [&[0], &CODE_OBJECT[..]].concat();
    let module = driver.open(0).load(&shifted[1..]).unwrap();
    shifted.fill(0);
    module.kernel("record").unwrap();
}

#[test]
fn static_and_launch_sized_shared_memory_count_together() {
    let driver = StandIn::of(Backend::Hip);
    let kernel = driver.kernel(&driver.open(0), "touch_shared");
    launch(&kernel, 24 << 10, &[0u64.into()]).unwrap();
    let too_much = launch(&kernel, (24 << 10) + 1, &[0u64.into()]);
    assert_eq!(too_much, Err(Error::SharedMemory { needed: 65537, available: 65536 }));
}

#[test]
fn a_fault_is_reported_by_the_next_wait() {
    let driver = StandIn::of(Backend::Hip);
    let device = driver.open(0);
    let kernel = driver.kernel(&device, "trap");
    launch(&kernel, 0, &[]).unwrap();
    let outcome = device.default_stream().synchronize();
    driver.forget_hip_faults();
    assert_fails(outcome, "hipStreamSynchronize failed with hipErrorLaunchFailure");
}

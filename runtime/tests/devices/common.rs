//! Devices, memory and modules, where CUDA and HIP behave alike.

use oven_runtime::{Argument, Backend, Device, Error, Launch};

use crate::stand_in::{CODE_OBJECT, PTX, on_both};
use crate::{assert_fails, launch};

#[test]
fn devices_are_counted_and_know_who_they_are() {
    on_both(|driver| {
        let (count, chips) = match driver.backend {
            Backend::Hip => (2, ["gfx942", "gfx1100"]),
            _ => (4, ["sm_90", "sm_75"]),
        };
        assert_eq!(Device::count(driver.backend), Ok(count));
        for (index, chip) in (0..).zip(chips) {
            let device = driver.open(index);
            assert_eq!((device.backend(), device.index()), (driver.backend, index));
            assert_eq!((device.name(), device.chip()), (&*format!("Stand-in {index}"), chip));
        }
    });
}

#[test]
fn an_address_tells_its_device() {
    on_both(|driver| {
        for index in 0..2 {
            let inside = driver.allocate(index, 16) + 15;
            assert_eq!(Device::index_of_address(driver.backend, inside), Ok(index));
        }
        assert_fails(Device::index_of_address(driver.backend, 8), "PointerGetAttribute failed");
    });
}

#[test]
fn a_buffer_keeps_its_bytes_on_another_thread_and_after_its_device_is_dropped() {
    on_both(|driver| {
        for (index, bytes) in [(0, &[1, 2, 3][..]), (1, &[4]), (0, &[])] {
            let buffer = driver.open(index).upload(bytes).unwrap();
            assert_eq!(Device::index_of_address(driver.backend, buffer.address()), Ok(index));
            assert_fails(buffer.write(&[0; 4]), "bytes with 4");
            assert_eq!(std::thread::spawn(move || buffer.read()).join().unwrap().unwrap(), bytes);
        }
    });
}

#[test]
fn a_missing_kernel_is_named() {
    on_both(|driver| {
        let code = if driver.backend == Backend::Hip { &CODE_OBJECT } else { PTX };
        let module = driver.open(0).load(code).unwrap();
        for name in ["absent", "", "record\0"] {
            assert_eq!(module.kernel(name).err(), Some(Error::NoKernel(name.into())));
        }
    });
}

#[test]
fn a_launch_reaches_the_driver_whole() {
    on_both(|driver| {
        let device = driver.open(0);
        let (kernel, out) = (driver.kernel(&device, "record"), device.allocate(32).unwrap());
        let (raw, stream) = driver.foreign_stream(&device);
        let pointer = Argument::within(&out, 16);
        let arguments = [true.into(), pointer, (-2i16).into(), 1f32.into(), u64::MAX.into()];
        let shape = Launch::new([1, 2, 3], [4, 5, 6]).with_shared_bytes(7);
        // SAFETY: a stand-in runs no kernel in this process.
        unsafe { kernel.launch_on(&stream, &shape, &arguments) }.unwrap();
        let values = format!("1 {} 65534 {} {}", out.address() + 16, 1f32.to_bits(), u64::MAX);
        assert_eq!(driver.last_launch(), format!("record 0 {raw} 1,2,3 4,5,6 7 {values}"));
    });
}

#[test]
fn a_buffer_of_another_device_is_refused() {
    on_both(|driver| {
        let kernel = driver.kernel(&driver.open(0), "touch_shared");
        for other in [driver.open(1), Device::open(Backend::Cpu, 0).unwrap()] {
            let foreign = other.allocate(1).unwrap();
            assert_fails(launch(&kernel, 0, &[(&foreign).into()]), "0 is on another device");
        }
    });
}

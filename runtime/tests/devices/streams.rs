//! Streams and events. A stand-in does no work until something waits for it.

use std::time::Duration;

use oven_runtime::{Backend, Buffer, Device, Event, Stream};

use crate::assert_fails;
use crate::stand_in::{StandIn, on_both, record_on};

fn copy(stream: &Stream, to: &Buffer, from: &Buffer) {
    // SAFETY: the buffers have one size, and freeing one waits for the copy.
    unsafe { stream.copy(to.address(), from.address(), from.size()) }.unwrap();
}

fn bytes<const N: usize>(device: &Device, values: [u8; N]) -> [Buffer; N] {
    values.map(|value| device.upload(&[value]).unwrap())
}

#[test]
fn streams_and_events_may_be_shared_between_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(Stream, Event)>();
}

#[test]
fn a_launch_waits_for_nothing_and_a_stream_only_for_its_own_work() {
    let driver = StandIn::of(Backend::Cuda);
    let device = driver.open(0);
    let (kernel, out) = (driver.kernel(&device, "record"), device.upload(&[0; 16]).unwrap());
    let (stream, other) = (device.stream().unwrap(), device.stream().unwrap());
    record_on(&stream, &kernel, out.address()).unwrap();
    other.synchronize().unwrap();
    device.default_stream().synchronize().unwrap();
    assert_eq!(driver.peek(out.address()), 0);
    stream.synchronize().unwrap();
    assert_eq!(driver.peek(out.address()), 1);
}

#[test]
fn reads_and_writes_are_ordered_with_a_non_blocking_stream() {
    on_both(|driver| {
        let device = driver.open(1);
        let (stream, [from, to]) = (device.stream().unwrap(), bytes(&device, [1, 0]));
        copy(&stream, &to, &from);
        assert_eq!(to.read().unwrap(), [1]);

        from.write(&[2]).unwrap();
        copy(&stream, &to, &from);
        stream.synchronize().unwrap();
        assert_eq!(driver.peek(to.address()), 2, "the copy overtook the write");

        copy(&stream, &to, &from);
        from.write(&[3]).unwrap();
        assert_eq!(to.read().unwrap(), [2], "the write overtook the copy");
    });
}

#[test]
fn a_stream_waits_for_an_event_without_holding_up_the_caller() {
    on_both(|driver| {
        let device = driver.open(0);
        let [first, second, elsewhere] = [0, 0, 1].map(|i| driver.open(i).stream().unwrap());
        let [a, b, c] = bytes(&device, [1, 0, 0]);
        copy(&first, &b, &a);
        second.wait(&first.record().unwrap()).unwrap();
        copy(&second, &c, &b);
        elsewhere.wait(&second.record().unwrap()).unwrap();
        drop((first, second));
        assert_eq!(driver.peek(b.address()), 0);
        elsewhere.synchronize().unwrap();
        assert_eq!(driver.peek(c.address()), 1);
    });
}

#[test]
fn an_event_of_another_back_end_is_waited_for_at_once() {
    on_both(|driver| {
        let cpu = Device::open(Backend::Cpu, 0).unwrap().default_stream();
        let gpu = driver.open(0).stream().unwrap();
        gpu.wait(&cpu.record().unwrap()).unwrap();
        let event = gpu.record().unwrap();
        cpu.wait(&event).unwrap();
        assert_eq!(event.is_done(), Ok(true));
    });
}

#[test]
fn events_tell_progress_and_time() {
    on_both(|driver| {
        let device = driver.open(0);
        let (kernel, stream) = (driver.kernel(&device, "record"), device.stream().unwrap());
        let (out, start) = (driver.allocate(0, 16), stream.record().unwrap());
        (0..2).for_each(|_| record_on(&stream, &kernel, out).unwrap());
        let end = stream.record().unwrap();
        start.synchronize().unwrap();
        assert_eq!((start.is_done(), end.is_done()), (Ok(true), Ok(false)));
        assert_eq!(end.since(&start), Ok(Duration::from_millis(2)));
        assert_eq!(start.since(&end), Ok(Duration::ZERO));
    });
}

#[test]
fn streams_and_events_of_another_device_are_refused() {
    on_both(|driver| {
        let device = driver.open(0);
        let (kernel, event) = (driver.kernel(&device, "record"), device.default_stream().record());
        for other in [driver.open(1), Device::open(Backend::Cpu, 0).unwrap()] {
            let stream = other.stream().unwrap();
            assert_fails(record_on(&stream, &kernel, 0), "the stream is on another device");
            let foreign = stream.record().unwrap();
            assert_fails(foreign.since(event.as_ref().unwrap()), "on different devices");
        }
    });
}

#[test]
fn a_borrowed_stream_is_not_destroyed() {
    on_both(|driver| {
        let device = driver.open(1);
        let (raw, _) = driver.foreign_stream(&device);
        // SAFETY: the stream is still the stand-in's.
        unsafe { device.borrow_stream(raw) }.synchronize().unwrap();
    });
}

#[test]
fn the_cpu_finishes_each_call_before_it_returns() {
    let device = Device::open(Backend::Cpu, 0).unwrap();
    let (stream, [from, to]) = (device.stream().unwrap(), bytes(&device, [1, 0]));
    assert_eq!(Device::count(Backend::Cpu), Ok(1));
    assert_eq!(Device::index_of_address(Backend::Cpu, to.address()), Ok(0));
    let start = stream.record().unwrap();
    copy(&stream, &to, &from);
    std::thread::sleep(Duration::from_millis(1));
    let end = stream.record().unwrap();
    assert_eq!(to.read().unwrap(), [1]);
    assert_eq!((end.is_done(), stream.is_capturing()), (Ok(true), Ok(false)));
    assert!(end.since(&start).unwrap() >= Duration::from_millis(1));
}

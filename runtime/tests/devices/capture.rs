//! Working while another library captures a stream into a graph.

use oven_runtime::Backend;

use crate::assert_fails;
use crate::stand_in::{on_both, record_on};

#[test]
fn a_kernel_is_loaded_and_launched_inside_a_capture() {
    on_both(|driver| {
        let device = driver.open(0);
        let ((raw, stream), out) = (driver.foreign_stream(&device), driver.allocate(0, 16));
        assert_eq!(stream.is_capturing(), Ok(false));
        driver.begin_capture(raw);
        assert_eq!(stream.is_capturing(), Ok(true));
        let kernel = driver.kernel(&driver.open(0), "record");
        record_on(&stream, &kernel, out).unwrap();
        // SAFETY: both bytes are in the allocation, which is never freed.
        unsafe { stream.copy(out + 1, out, 1) }.unwrap();
        assert_eq!(driver.end_capture(raw), Some(2));

        device.synchronize().unwrap();
        assert_eq!(driver.peek(out), 0);
        driver.replay(raw);
        stream.synchronize().unwrap();
        assert_eq!(driver.peek(out + 1), u8::from(driver.backend == Backend::Cuda));
    });
}

#[test]
fn work_beside_a_capture_leaves_it_whole() {
    on_both(|driver| {
        let device = driver.open(0);
        let (raw, _) = driver.foreign_stream(&device);
        driver.begin_capture(raw);
        // On CUDA, this kernel has arrays that were moved to the launch-sized region.
        drop((driver.kernel(&device, "touch_shared"), device.allocate(1).unwrap()));
        let event = device.stream().unwrap().record().unwrap();
        event.since(&event).unwrap();
        assert_eq!(event.is_done(), Ok(true));
        assert_eq!(driver.end_capture(raw), Some(0));
    });
}

#[test]
fn waiting_for_a_captured_stream_is_an_error() {
    on_both(|driver| {
        let (raw, stream) = driver.foreign_stream(&driver.open(0));
        driver.begin_capture(raw);
        let (outcome, is_still_capturing) = (stream.synchronize(), stream.is_capturing());
        assert_eq!((driver.end_capture(raw), is_still_capturing), (None, Ok(true)));
        assert_fails(outcome, "(900)");
    });
}

//! Launches on the CPU, as a Rust program makes them.

use oven::{Options, Source, Target};
use oven_runtime::{Argument, Backend, Device, Error, Kernel, Launch, Result};

const KERNELS: &str = "\
import oven.language as ol
def mark(bytes: ol.ptr[ol.u8], first: int):
    bytes[first + ol.get_tid_x()] = 1
def mark_far(bytes: ol.ptr[ol.u8], first: ol.i64):
    bytes[first] = 1
def wait(flag: ol.ptr[int]):
    while ol.atomic_load(flag, 0) == 0:
        pass
";

fn cpu() -> Device {
    Device::open(Backend::Cpu, 0).unwrap()
}

fn kernel(name: &str) -> Kernel {
    let target: Target = "cpu".parse().unwrap();
    let options = Options::new(target.loadable()).target(target);
    let code = oven::compile(&Source::python("k.py", KERNELS), &options).unwrap().bytes;
    cpu().load(&code).unwrap().kernel(name).unwrap()
}

fn launch(kernel: &Kernel, arguments: &[Argument<'_>]) -> Result<()> {
    // SAFETY: the launch checks each argument that has a size, and the tests keep the others inside.
    unsafe { kernel.launch(&Launch::new([1; 3], [4, 1, 1]), arguments) }
}

#[test]
fn a_stray_access_is_an_error_that_names_it() {
    let buffer = cpu().upload(&[0; 8]).unwrap();
    let outcome = launch(&kernel("mark"), &[(&buffer).into(), 6.into()]);
    let Err(Error::OutOfBounds { place, array, index, thread, .. }) = outcome else {
        panic!("{outcome:?}")
    };
    assert_eq!((&*place, &*array, index, thread), ("k.py:3:5", "bytes", 8, [2, 0, 0]));
}

#[test]
fn a_pointer_into_a_buffer_may_reach_all_of_it() {
    let (mark, buffer) = (kernel("mark"), cpu().upload(&[0; 8]).unwrap());
    launch(&mark, &[Argument::within(&buffer, 5), (-5).into()]).unwrap();
    assert_eq!(buffer.read().unwrap(), [1, 1, 1, 1, 0, 0, 0, 0]);
    let error = launch(&mark, &[Argument::within(&buffer, 5), (-6).into()]).unwrap_err();
    let words = "it writes `bytes[-6]`, but `bytes` is at element 5 of a buffer of 8 elements";
    assert!(error.to_string().ends_with(words), "{error}");
}

#[test]
fn a_raw_pointer_may_reach_anything() {
    let mut bytes = [0_u8; 6];
    let last = bytes.as_mut_ptr().expose_provenance() as u64 + 5;
    launch(&kernel("mark"), &[last.into(), (-4).into()]).unwrap();
    assert_eq!(bytes, [0, 1, 1, 1, 1, 0]);
}

#[test]
fn a_buffer_beyond_the_kernels_offsets_is_refused() {
    let (mark, buffer) = (kernel("mark"), cpu().allocate((1 << 31) + 1).unwrap());
    let error = launch(&mark, &[(&buffer).into(), 0.into()]).unwrap_err();
    assert!(error.to_string().contains("argument 0 has 2147483649 elements"), "{error}");
    launch(&mark, &[Argument::within(&buffer, 1), 0.into()]).unwrap();
    launch(&kernel("mark_far"), &[(&buffer).into(), (1_i64 << 31).into()]).unwrap();
}

#[test]
fn a_number_of_the_wrong_size_is_refused() {
    let buffer = cpu().allocate(8).unwrap();
    let error = launch(&kernel("mark_far"), &[(&buffer).into(), 1.into()]).unwrap_err();
    let words = "kernel 'mark_far': argument 1 has 4 bytes, but its parameter has 8";
    assert_eq!(error, Error::Mismatch(words.into()));
}

#[test]
fn the_caller_can_interrupt_a_launch() {
    let (wait, flag) = (kernel("wait"), cpu().upload(&[0; 4]).unwrap());
    for blocks in [1, 5] {
        let (launch, mut answers) =
            (Launch::new([blocks, 1, 1], [1; 3]), [false, true].into_iter());
        let (stream, interrupt) = (cpu().default_stream(), &mut || answers.next().unwrap());
        // SAFETY: the kernel takes one pointer.
        let outcome = unsafe { wait.launch_until(&stream, &launch, &[(&flag).into()], interrupt) };
        assert_eq!(outcome, Err(Error::Interrupted));
    }
}

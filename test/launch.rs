//! Launches on the CPU, as a Rust program makes them.

use oven::check::{self, Value};
use oven::{Options, Source, Target};
use oven_runtime::{Argument, Backend, Device, Error, Kernel, Launch, Result, View};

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

const MEMREFS: &str = include_str!("execution/memref_arguments.mlir");
const ROWS: [[u32; 3]; 2] = [[2, 1, 1], [3, 1, 1]];

fn memref_options(name: &str) -> Options {
    let target: Target = "cpu".parse().unwrap();
    Options::new(target.loadable()).target(target).kernel(name)
}

fn with_memrefs(options: &Options) -> impl Fn(&[Argument<'_>]) -> Result<()> + use<> {
    let compiled = oven::compile(&Source::mlir("k.mlir", MEMREFS), options).unwrap();
    let kernel = cpu().load(&compiled.bytes).unwrap().kernel(&compiled.kernels[0].symbol).unwrap();
    // SAFETY: the launch checks each argument against its type and its buffer.
    move |arguments| unsafe { kernel.launch(&Launch::new(ROWS[0], ROWS[1]), arguments) }
}

fn floats(values: [u8; 6]) -> Vec<u8> {
    values.into_iter().flat_map(|value| f32::from(value).to_ne_bytes()).collect()
}

#[test]
fn a_memref_takes_any_view_that_its_type_admits() {
    // `arg2` would also be the name of the third field, were those counted.
    let options = memref_options("laid_out").argument("arg2", 2_f32.to_bits().into());
    let laid_out = with_memrefs(&options.aligned("arg1").restrict(true));
    let x = cpu().upload(&floats([1, 2, 3, 4, 5, 6])).unwrap();
    let (y, factor) = (cpu().upload(&[0; 52]).unwrap(), cpu().upload(&floats([5; 6])).unwrap());
    let (backwards, fixed) = (View::new(4, &[2, 3], &[1, -2]), View::new(0, &[2, 3], &[8, 2]));
    let (x, out) = (Argument::memref(&x, &backwards), Argument::memref(&y, &fixed));
    laid_out(&[x, out, 0_f32.into(), (&factor).into()]).unwrap();
    let bytes = y.read().unwrap();
    let written = [0, 2, 4, 8, 10, 12].map(|at| &bytes[4 * at..][..4]).concat();
    assert_eq!(written, floats([15, 13, 11, 16, 14, 12]));
}

#[test]
fn a_view_must_suit_its_type_and_its_buffer() {
    let transpose = with_memrefs(&memref_options("transpose"));
    let (x, y) = (cpu().allocate(24).unwrap(), cpu().allocate(24).unwrap());
    let refusal = |arguments: &[Argument<'_>]| transpose(arguments).unwrap_err().to_string();
    for (view, fault) in [
        (View::row_major(&[6]), "has the shape [6], but needs [?, ?]"),
        (View::row_major(&[-2, 3]), "has the shape [-2, 3], but needs [?, ?]"),
        (View::row_major(&[3, 2]).transposed(), "has the strides [1, 2], but needs [3, 1]"),
        (View::new(0, &[2, 3], &[3]), "has 2 sizes, but 1 strides"),
        (View::new(1, &[2, 3], &[3, 1]), "takes the bytes 4..28 of a buffer of 24"),
        (View::new(-1, &[2, 3], &[3, 1]), "takes the bytes -4..20 of a buffer of 24"),
        (View::row_major(&[i64::MAX, 3]), "is larger than any memory"),
    ] {
        let refusal = refusal(&[Argument::memref(&x, &view), (&y).into()]);
        assert!(refusal.contains("argument 0 ") && refusal.ends_with(fault), "{refusal}");
    }
    assert!(refusal(&[(&x).into(), (&y).into()]).contains("argument 0 needs a view"));
    assert!(refusal(&[(&x).into()]).ends_with("expected 2 arguments, got 1"));
    let view = View::row_major(&[8]);
    let error = launch(&kernel("mark"), &[Argument::memref(&x, &view), 0.into()]).unwrap_err();
    assert!(error.to_string().ends_with("argument 0 has a view, but is for no memref"), "{error}");
}

#[test]
fn the_checker_takes_a_view() {
    let racy = oven::instrument(&Source::mlir("k.mlir", MEMREFS), &memref_options("racy")).unwrap();
    let (mut memory, view) = ([0_i32; 6], View::new(5, &[2, 3], &[-1, -2]));
    let buffer = check::Buffer { start: memory.as_mut_ptr().cast(), bytes: 24 };
    let launch = Launch::new([1; 3], [2, 1, 1]);
    // SAFETY: the buffer is `memory`, which nothing else uses meanwhile.
    let findings = unsafe { racy.check(&launch, &[Value::Memref(buffer, &view)], false) }.unwrap();
    assert_eq!((findings[0].kind, &findings[0].index[..]), (check::Kind::Race, &[1, 2][..]));
    assert_eq!(memory, [1, 0, 0, 0, 0, 0]);
}

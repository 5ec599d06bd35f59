//! `client KIND`: uses the library of examples/c with no crate, and prints `y` and then its sum.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

#[derive(Clone, Copy)]
#[repr(C)]
struct Device(u32, u32);

#[repr(C)]
struct Config {
    size: u32,
    device: Device,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: *mut c_void,
}

type Memory = *mut c_void;

#[link(name = "kernels")]
#[link(name = "oven_launcher")]
unsafe extern "C" {
    fn kernels_table() -> *const c_void;
    fn kernels_launch_saxpy(config: &Config, a: f32, x: Memory, y: Memory, n: i32) -> i32;
    fn oven_find(table: *const c_void, name: *const c_char) -> *const c_void;
    fn oven_launch(kernel: *const c_void, config: &Config, words: *const u64, count: usize) -> i32;
    fn oven_allocate(device: Device, bytes: usize, memory: &mut Memory) -> i32;
    fn oven_upload(device: Device, memory: Memory, host: *const c_void, bytes: usize) -> i32;
    fn oven_download(device: Device, host: *mut c_void, memory: Memory, bytes: usize) -> i32;
    fn oven_message() -> *const c_char;
}

fn check(status: i32) {
    // SAFETY: the message is always a string.
    assert_eq!(status, 0, "{:?}", unsafe { CStr::from_ptr(oven_message()) });
}

fn main() {
    let device = Device(std::env::args().nth(1).unwrap().parse().unwrap(), 0);
    let config = |blocks, threads| Config {
        size: size_of::<Config>() as u32,
        device,
        grid: [blocks, 1, 1],
        block: [threads, 1, 1],
        shared_bytes: 0,
        stream: ptr::null_mut(),
    };
    let mut host: [f32; 100] = std::array::from_fn(|i| i as f32);
    let (mut sum, [mut x, mut y, mut out]) = (0f64, [ptr::null_mut(); 3]);
    // SAFETY: each buffer has the size that the calls and the kernels are told.
    unsafe {
        for memory in [&mut x, &mut y] {
            check(oven_allocate(device, 400, memory));
            check(oven_upload(device, *memory, host.as_ptr().cast(), 400));
        }
        check(oven_allocate(device, 8, &mut out));
        check(kernels_launch_saxpy(&config(4, 32), -2.25, x, y, 100));
        let total = oven_find(kernels_table(), c"total_f32".as_ptr());
        check(oven_launch(total, &config(1, 64), [y as u64, out as u64, 100].as_ptr(), 3));
        check(oven_download(device, host.as_mut_ptr().cast(), y, 400));
        check(oven_download(device, (&raw mut sum).cast(), out, 8));
    }
    host.iter().for_each(|value| println!("{value}"));
    println!("{sum}");
}

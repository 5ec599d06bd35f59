//! Programs that run on the CPU.

use oven::builder::{Reduction, Scope};
use oven_runtime::{Backend, Device, Launch};

use super::*;

fn library(source: &Source) -> Vec<u8> {
    oven::compile(source, &options(Emit::So, "cpu")).unwrap().bytes
}

#[test]
fn a_kernel_takes_blocks_of_any_shape() {
    let code = library(&source(|k, out, n| {
        let row = k.mul(k.thread_id(Dimension::Y), k.block_size(Dimension::X))?;
        let t = k.add(row, k.thread_id(Dimension::X))?;
        let tile = k.shared("tile", DType::I32, &[1024])?;
        k.store(t, tile, t)?;
        k.barrier();
        k.store(k.load(tile, k.sub(n, t)?)?, out, t)
    }));
    let device = Device::open(Backend::Cpu, 0).unwrap();
    let kernel = device.load(&code).unwrap().kernel("k").unwrap();
    for [x, y] in [[1, 1], [33, 3], [32, 32], [5, 7]] {
        let (out, last) = (device.allocate(4 * (x * y) as usize).unwrap(), (x * y) as i32 - 1);
        let launch = Launch::new([1; 3], [x, y, 1]);
        // SAFETY: the buffer has an element for each thread.
        unsafe { kernel.launch(&launch, &[(&out).into(), last.into()]) }.unwrap();
        let expected: Vec<_> = (0..=last).rev().flat_map(i32::to_le_bytes).collect();
        assert_eq!(out.read().unwrap(), expected);
    }
}

#[test]
fn warps_span_the_rows_of_a_block_of_any_shape() {
    let code = library(&source(|k, out, _| {
        let t = k.add(k.mul(k.warp_id(), 32)?, k.lane_id())?;
        let total = k.reduce(Scope::Block, Reduction::Sum, k.thread_id(Dimension::Y))?;
        k.store(k.add(total, k.scan(Scope::Warp, k.constant(DType::I32, 1)?)?)?, out, t)
    }));
    let device = Device::open(Backend::Cpu, 0).unwrap();
    let kernel = device.load(&code).unwrap().kernel("k").unwrap();
    for [x, y] in [[1, 1], [33, 3], [32, 32], [5, 7]] {
        let out = device.allocate(4 * (x * y) as usize).unwrap();
        let launch = Launch::new([1; 3], [x, y, 1]);
        // SAFETY: the buffer has an element for each thread.
        unsafe { kernel.launch(&launch, &[(&out).into(), 0.into()]) }.unwrap();
        let expected = (0..x * y).map(|t| x * y * (y - 1) / 2 + t % 32 + 1);
        assert_eq!(out.read().unwrap(), expected.flat_map(u32::to_le_bytes).collect::<Vec<_>>());
    }
}

#[test]
fn a_device_function_is_a_c_function() {
    let f = Builder::function("scaled_exp2");
    let (x, n) = (f.parameter("x", DType::F32).unwrap(), f.parameter("n", DType::I32).unwrap());
    let y = f.mul(f.math(Math::Exp2, [x]).unwrap(), f.convert(n, DType::F32).unwrap()).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, library(&Program::from(f.finish(&[y]).unwrap()).into())).unwrap();
    // SAFETY: the library is ours, and the function has this type.
    let result = unsafe {
        let library = libloading::Library::new(file.path()).unwrap();
        library.get::<extern "C" fn(f32, i32) -> f32>(b"scaled_exp2").unwrap()(3.0, -5)
    };
    assert_eq!(result, -40.0);
}

#[test]
fn shared_arrays_of_one_name_stay_apart() {
    let f = Builder::function("staged");
    let value = f.parameter("value", DType::I32).unwrap();
    let tile = f.shared("tile", DType::I32, &[1]).unwrap();
    f.store(value, tile, 0).unwrap();
    let staged = f.finish(&[tile]).unwrap();
    let code = library(&source(|k, out, n| {
        let own = k.shared("tile", DType::I32, &[1])?;
        k.store(1, own, 0)?;
        let arrays = [own, k.call(&staged, &[n])?[0], k.call(&staged, &[k.neg(n)?])?[0]];
        (0..).zip(arrays).try_for_each(|(i, array)| k.store(k.load(array, 0)?, out, i))
    }));
    let device = Device::open(Backend::Cpu, 0).unwrap();
    let (kernel, out) =
        (device.load(&code).unwrap().kernel("k").unwrap(), device.allocate(12).unwrap());
    // SAFETY: the buffer has room for the three elements.
    unsafe { kernel.launch(&Launch::new([1; 3], [1; 3]), &[(&out).into(), 5.into()]) }.unwrap();
    assert_eq!(out.read().unwrap(), [1, 5, -5].map(i32::to_le_bytes).concat());
}

//! The limits of a launch on every device. A GPU's vendor may add one.
//!
//! Each check but [`check_launch`] words its fault without a subject, which the caller supplies.

/// The most threads in a block.
pub const MAX_BLOCK_THREADS: u32 = 1024;

/// The most blocks in a grid, along x, y and z.
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

/// The most elements that signed offsets of 32 bits reach.
pub const MAX_NARROW_ELEMENTS: u64 = 1 << 31;

const MAX_BLOCK_DEPTH: i64 = 64;

/// Checks a block shape that is compiled into a kernel, and so must suit every chip.
pub fn check_block_shape(shape: [i64; 3]) -> Result<(), String> {
    check_threads(shape).and_then(|()| check_block_depth(shape[2]))
}

/// Checks a block's size along z. Of the devices, only NVIDIA's have this limit.
pub fn check_block_depth(z: i64) -> Result<(), String> {
    if z > MAX_BLOCK_DEPTH {
        return Err(format!("has {z} threads in z, over the limit of {MAX_BLOCK_DEPTH}"));
    }
    Ok(())
}

fn check_threads(shape: [i64; 3]) -> Result<(), String> {
    if shape.iter().any(|&size| size <= 0) {
        return Err("must have positive sizes".into());
    }
    let threads = shape.map(i128::from).into_iter().fold(1, i128::saturating_mul);
    if threads > MAX_BLOCK_THREADS.into() {
        return Err(format!("has {threads} threads, over the limit of {MAX_BLOCK_THREADS}"));
    }
    Ok(())
}

/// Checks that a kernel that takes only blocks of the shape `fixed` is given those.
pub fn check_fixed_block(block: [u32; 3], fixed: Option<[u32; 3]>) -> Result<(), String> {
    match fixed {
        Some(fixed) if fixed != block => Err(format!("fixes blocks of {fixed:?}, not {block:?}")),
        _ => Ok(()),
    }
}

/// Checks the grid and the block of a launch.
pub fn check_launch(
    grid: [u32; 3],
    block: [u32; 3],
    fixed: Option<[u32; 3]>,
) -> Result<(), String> {
    check_fixed_block(block, fixed).map_err(|fault| format!("the kernel {fault}"))?;
    check_threads(block.map(i64::from)).map_err(|fault| format!("the block {fault}"))?;
    if grid.iter().zip(MAX_GRID).any(|(length, most)| !(1..=most).contains(length)) {
        return Err(format!("a grid is from [1, 1, 1] to {MAX_GRID:?}, not {grid:?}"));
    }
    Ok(())
}

/// Checks the length of an array that its kernel indexes with 32 bits.
pub fn check_narrow_offsets(elements: u64) -> Result<(), String> {
    if elements > MAX_NARROW_ELEMENTS {
        return Err(format!(
            "has {elements} elements, but the kernel indexes it with 32 bits, which reach 2^31; \
             compute the offset in `ol.i64`"
        ));
    }
    Ok(())
}

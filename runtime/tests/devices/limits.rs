//! A shape that the driver would refuse, or run wrongly, never reaches it.

use oven_runtime::{Backend, Error, Launch};

use crate::stand_in::{StandIn, on_both};

/// The launch's outcome, in a graph so that nothing runs.
fn attempt(driver: &StandIn, name: &str, grid: [u32; 3], block: [u32; 3]) -> Result<(), String> {
    let device = driver.open(0);
    let (kernel, (raw, stream)) = (driver.kernel(&device, name), driver.foreign_stream(&device));
    let arguments = [0u64.into()];
    let arguments = &arguments[..usize::from(name == "touch_shared")];
    driver.begin_capture(raw);
    // SAFETY: the graph is never replayed.
    let outcome = unsafe { kernel.launch_on(&stream, &Launch::new(grid, block), arguments) };
    assert_eq!(driver.end_capture(raw), Some(outcome.is_ok().into()));
    outcome.map_err(|error| match error {
        Error::Mismatch(message) => message,
        other => panic!("{other}"),
    })
}

#[test]
fn the_limits_of_the_cpu_hold() {
    on_both(|driver| {
        let any = |grid, block| attempt(driver, "touch_shared", grid, block);
        assert_eq!(any([i32::MAX as u32, 65535, 65535], [2, 8, 64]), Ok(()));
        for grid in [[0, 1, 1], [1 << 31, 1, 1], [1, 65536, 1], [1, 1, 65536]] {
            assert!(any(grid, [1; 3]).unwrap_err().starts_with("a grid is from"));
        }
        for block in [[1, 0, 1], [1025, 1, 1], [32, 32, 2], [1 << 16, 1 << 16, 1]] {
            assert!(any([1; 3], block).unwrap_err().starts_with("the block "));
        }
    });
}

#[test]
fn each_vendor_has_one_more() {
    on_both(|driver| {
        let any = |grid, block| attempt(driver, "touch_shared", grid, block);
        let is_hip = driver.backend == Backend::Hip;
        assert_eq!(any([(1 << 22) - 1, 1, 1], [1024, 1, 1]), Ok(()));
        assert_eq!(any([1 << 22, 1, 1], [1024, 1, 1]).is_err(), is_hip);
        assert_eq!(any([1; 3], [1, 1, 65]).is_ok(), is_hip);
    });
}

#[test]
fn a_kernel_that_fixes_its_block_takes_no_other() {
    on_both(|driver| {
        assert_eq!(attempt(driver, "fixed_block", [1; 3], [8, 4, 1]), Ok(()));
        for block in [[4, 8, 1], [8, 2, 1], [8, 4, 2]] {
            let refusal = format!("the kernel fixes blocks of [8, 4, 1], not {block:?}");
            assert_eq!(attempt(driver, "fixed_block", [1; 3], block), Err(refusal));
        }
    });
}

//! Names, parameters and results.

use super::*;

#[test]
fn kernel_is_something_that_a_launch_can_start() {
    let (k, _, n) = start();
    let shared = Type::Pointer(DType::F32, AddressSpace::Shared);
    assert_refused(k.parameter("p", shared), "a launch cannot pass");
    assert_refused(k.fix_block([64, 64, 1]), "the block");
    assert_refused(k.finish(&[n]), "a kernel returns nothing");
}

#[test]
fn device_function_makes_no_promise_about_a_launch() {
    let f = Builder::function("f");
    assert_refused(f.fix_block([1; 3]), "only a kernel");
    assert_refused(f.restrict(), "only a kernel");
}

#[test]
fn names_are_present_and_distinct() -> Result<()> {
    let empty = kernel(|_, _, _| Ok(()))?;
    assert_refused(Program::from(empty.clone()).add(empty), "'k' is defined twice");
    assert_refused(start().0.parameter("n", DType::I32), "a name of its own");
    assert_refused(Builder::kernel("").finish(&[]), "needs a name");
    Ok(())
}

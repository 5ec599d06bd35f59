//! The native machine's primitives that no function's tests reach, and its checks for poison.

use oven_math::{Expr, Native};

#[test]
fn leading_zeros_count_within_the_width() {
    assert_eq!(Expr::constant(&Native, 0_i32).leading_zeros().get(), 32);
    assert_eq!(Expr::constant(&Native, -1_i32).leading_zeros().get(), 0);
    assert_eq!(Expr::constant(&Native, 1_i64).leading_zeros().get(), 63);
}

#[cfg(debug_assertions)]
mod poison {
    use super::*;

    #[test]
    #[should_panic(expected = "poison")]
    fn shift_by_the_width() {
        let _ = Expr::constant(&Native, 1_i32) << 32;
    }

    #[test]
    #[should_panic(expected = "poison")]
    fn float_too_large_for_the_integer() {
        Expr::constant(&Native, 2_147_483_648_f32).to_integer::<i32>();
    }

    #[test]
    #[should_panic(expected = "poison")]
    fn nan_to_integer_on_a_branch_not_taken() {
        let nan = Expr::constant(&Native, f32::NAN);
        nan.lift(false).branch(|| nan.to_integer(), nan.lift(0_i32));
    }
}

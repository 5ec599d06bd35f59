//! What `--canonicalize` does to the ops.

use oven_bridge::define::Rewriter;
use oven_bridge::ir::Builder;

use crate::lower::{binary, constant};
use crate::ops::Sum;

/// A sum whose body only yields a value from outside is a product.
pub fn multiply_constant_term<'a>(sum: Sum<'a>, rewriter: &mut Rewriter<'a>) -> Option<()> {
    let term = sum.term().filter(|&term| term != sum.index() && sum.body().ops().len() == 1)?;
    let b = Builder::before(*sum);
    let count = binary(b, "arith.maxsi", sum.count(), constant(b, term.ty(), 0));
    rewriter.replace(*sum, [binary(b, "arith.muli", count, term)]);
    Some(())
}

//! What `--canonicalize` does to the ops.

use oven_bridge::define::Rewriter;
use oven_bridge::ir::Builder;
use oven_stock::Stock;

use crate::ops::Sum;

/// A sum whose body only yields a value from outside is a product.
pub fn multiply_constant_term<'a>(sum: Sum<'a>, rewriter: &mut Rewriter<'a>) -> Option<()> {
    let term = sum.term().filter(|&term| term != sum.index() && sum.body().ops().len() == 1)?;
    let b = Builder::before(*sum);
    let count = b.maxsi(sum.count(), b.zero(term.ty()));
    rewriter.replace(*sum, [b.muli(count, term)]);
    Some(())
}

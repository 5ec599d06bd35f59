use std::pin::Pin;

use crate::ffi::dialect::{self as ffi, RawRewriter};
use crate::ir::{Op, Value};

/// Rewrites an op for `--canonicalize`, or leaves the IR alone.
///
/// It edits through the usual handles and builders, and MLIR hears of each edit. It has matched if
/// it has edited anything. The `Option` is only there so that `?` can give up.
pub type Pattern = for<'a> fn(Op<'a>, &mut Rewriter<'a>) -> Option<()>;

/// Replaces and erases ops for a [`Pattern`].
pub struct Rewriter<'a> {
    pub(super) raw: Pin<&'a mut RawRewriter>,
}

impl<'a> Rewriter<'a> {
    /// Replaces an op's results by other values, and erases it.
    pub fn replace(&mut self, op: Op<'a>, values: impl IntoIterator<Item = Value<'a>>) {
        let values: Vec<_> = values.into_iter().collect();
        assert!(values.len() == op.result_count(), "{} needs a value for each result", op.name());
        self.erase(op);
        // SAFETY: the values were just counted.
        unsafe { ffi::replace_results(self.raw.as_mut(), op, &values) }
    }

    /// Erases an op once the pattern has returned, so that no handle dangles. Ops go in the order
    /// of these calls, and each must be unused by its turn.
    pub fn erase(&mut self, op: Op<'a>) {
        let in_reach = ffi::erase_later(self.raw.as_mut(), op);
        assert!(in_reach, "{} is not inside the op that is being rewritten", op.name());
    }
}

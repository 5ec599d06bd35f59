use std::sync::{PoisonError, RwLock};

use crate::ffi::contain_panic;
use crate::ir::Op;

/// Edits the IR before and after some of MLIR's own passes, which would misread a dialect.
///
/// MLIR verifies the IR only after both edits. A context has one handler for actions, so no wrapper
/// runs under the flags that trace them, such as `--log-actions-to`.
pub struct PassWrapper {
    /// The flags of the passes.
    pub passes: &'static [&'static str],
    /// Gets the op that the pass is about to run on.
    pub before: fn(Op<'_>),
    /// Gets that op again, even if the pass has failed.
    pub after: fn(Op<'_>),
}

/// Global, as MLIR's passes are.
static REGISTERED: RwLock<Vec<&PassWrapper>> = RwLock::new(Vec::new());

impl PassWrapper {
    pub(crate) fn register(&'static self) {
        let mut all = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
        if !all.iter().any(|&other| std::ptr::eq(other, self)) {
            all.push(self);
        }
    }
}

pub(crate) fn wrap_pass_hook(pass: &str, op: Op<'_>, has_run: bool) {
    let all = REGISTERED.read().unwrap_or_else(PoisonError::into_inner);
    for wrapper in all.iter().filter(|wrapper| wrapper.passes.contains(&pass)) {
        let edit = if has_run { wrapper.after } else { wrapper.before };
        if let Err(panic) = contain_panic(|| edit(op)) {
            op.location().error(panic);
        }
    }
}

//! What code generation asks of a target.

use oven_bridge::ir;
use oven_llvm::{Construct, Machine, Passes};

use super::LlvmModule;
use crate::Emit;

/// The part of code generation that differs between kinds of target.
pub(super) trait Backend {
    fn machine(&self) -> Machine;

    /// By default for machine code, which nothing optimises after LLVM.
    fn passes(&self) -> Passes {
        Passes { optimiser: "default<O3>", max_loops: u32::MAX, widens_to_i64: true, skipped: "" }
    }

    /// Adds what does not come from MLIR, before the optimiser runs.
    fn add_metadata(&self, _module: &mut LlvmModule) {}

    /// Whether LLVM is known to handle this on the target, beyond the [`PORTABLE`] constructs.
    ///
    /// LLVM has no way to ask, and says no by a fatal error. So a module with any other construct is
    /// generated in a child process. To leave one out therefore costs only time.
    fn supports(&self, construct: &Construct) -> bool;

    /// Turns the optimised module into one of the target's outputs.
    fn generate(
        &self,
        module: LlvmModule,
        source: &ir::Module<'_>,
        emit: Emit,
    ) -> Result<Vec<u8>, String>;
}

/// What every target has, for every ordinary type.
pub(super) const PORTABLE: &str = "addrspace(0) addrspace(1) addrspace(3) data(0) data(1) data(4)
    syncscope() assume experimental.noalias.scope.decl lifetime.start lifetime.end memcpy memmove
    memset trap abs bitreverse bswap ctlz ctpop cttz fshl fshr smax smin umax umin scmp ucmp sadd.*
    ssub.* uadd.* usub.* smul.with.overflow umul.with.overflow ceil copysign fabs floor fma
    fptosi.sat fptoui.sat is.fpclass maximum maximumnum maxnum minimum minimumnum minnum nearbyint
    rint round roundeven sqrt trunc vector.reduce.*";

/// Whether one of these words names it. A word leaves out `llvm.`, and a final `*` is any ending.
pub(super) fn is_among(construct: &Construct, words: &str) -> bool {
    let [name, family] =
        [&construct.name, &construct.family].map(|it| it.strip_prefix("llvm.").unwrap_or(it));
    words.split_whitespace().any(|word| match word.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => word == name || word == family,
    })
}

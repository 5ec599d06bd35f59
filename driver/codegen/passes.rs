//! Which of LLVM's passes run. `bridge/cpp/llvm_passes.h` describes those that are not LLVM's own.

use llvm_sys::target_machine::LLVMCodeGenOptLevel;

#[derive(Debug, Clone, Copy)]
pub(super) struct Passes {
    /// In the syntax of `opt --passes`.
    pub(super) optimiser: &'static str,
    /// The most loops of one function that a pass visits.
    pub(super) max_loops: u32,
    /// Whether the optimiser may take `i64` to be as cheap as `i32`.
    pub(super) widens_to_i64: bool,
    pub(super) level: LLVMCodeGenOptLevel,
    /// What the code generator leaves out.
    pub(super) skipped: &'static [&'static str],
}

impl Passes {
    /// For machine code, which nothing optimises after LLVM.
    pub(super) const STOCK: Self = Self {
        optimiser: "default<O3>",
        max_loops: u32::MAX,
        widens_to_i64: true,
        level: LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
        skipped: &[],
    };

    /// One round of each pass that changes kernels. They arrive in SSA form, with their loops rotated.
    ///
    /// `reassociate` is absent since it drops the `nsw` that `step-pointers` needs.
    pub(super) const PTX: Self = Self {
        optimiser: "function(nvvm-intr-range),require<globals-aa>,\
            cgscc(inline,\
              function(sroa,early-cse<memssa>,simplifycfg,\
                split-blocks<1000>,instcombine<no-verify-fixpoint>,correlated-propagation,\
                loop(loop-rotate),loop-mssa(licm,simple-loop-unswitch),loop(indvars,loop-deletion),\
                plan-local-arrays<768>,unroll-fully<3>,sroa,gvn,\
                split-blocks<1000>,instcombine<no-verify-fixpoint>,dse,simplifycfg),\
              function-attrs),\
            globaldce,\
            function(loop-simplify,step-pointers<8>,\
              plan-unrolling<200>,loop-unroll<O3;no-runtime;no-partial>,sroa,\
              infer-alignment,simplifycfg,\
              split-blocks<1000>,instcombine<no-verify-fixpoint>,div-rem-pairs)",
        // Changing a loop takes time in proportion to its whole function.
        max_loops: 256,
        // Registers have 32 bits, and `instcombine`'s search for what to widen is quadratic.
        widens_to_i64: false,
        // The next level runs `gvn` twice more, which also joins the split blocks.
        level: LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
        // `step-pointers` has done their work, and `slsr` is quadratic.
        skipped: &["slsr", "nary-reassociate", "canon-freeze", "loop-reduce"],
    };
}

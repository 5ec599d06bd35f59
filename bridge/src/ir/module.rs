use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Deref;

use mlir_sys::MlirOperation;

use super::{Block, Context, ContextRef, Location, Op};
use crate::extent::{self, Excess};
use crate::handle::{collect_text, string_ref};
use crate::{Failed, ffi};

/// The IR under one `builtin.module`, open for editing. Handles into it borrow it.
pub struct Ir {
    root: MlirOperation,
    erased: RefCell<Vec<MlirOperation>>,
}

impl Ir {
    pub(crate) fn new(root: Op<'_>) -> Self {
        Self { root: root.0, erased: RefCell::default() }
    }

    /// The module op.
    pub fn root(&self) -> Op<'_> {
        Op::new(self.root)
    }

    /// The module's block.
    pub fn body(&self) -> Block<'_> {
        self.root().body().expect("a module has a block")
    }

    /// The context of the IR.
    pub fn context(&self) -> ContextRef<'_> {
        self.root().context()
    }

    /// Takes an op whose results are unused out of the IR.
    ///
    /// Its memory is freed only when no handle can be left, so a stale handle is never dangling.
    pub fn erase<'a>(&'a self, op: Op<'a>) {
        assert!(op.ancestors().any(|outer| outer == self.root()), "the op is not in this IR");
        assert!(!op.results().iter().any(|result| result.is_used()), "{} is in use", op.name());
        // SAFETY: the op has an ancestor, so it is in a block.
        unsafe { ffi::ir::detach_op(op) };
        self.erased.borrow_mut().push(op.0);
    }

    pub(crate) fn free_erased(&mut self) {
        for op in self.erased.take() {
            // SAFETY: `erase` detached it, and the exclusive borrow rules out handles.
            unsafe { ffi::ir::destroy_detached_op(Op::new(op)) };
        }
    }
}

impl Drop for Ir {
    fn drop(&mut self) {
        self.free_erased();
    }
}

/// A `builtin.module` that Rust owns.
pub struct Module<'c> {
    ir: Ir,
    verify_each: bool,
    context: PhantomData<&'c Context>,
}

impl<'c> Module<'c> {
    /// An empty module.
    pub fn new(location: Location<'c>) -> Self {
        Self::own(Op::new(live!(mlirModuleGetOperation(mlir_sys::mlirModuleCreateEmpty(
            location.0
        )))))
    }

    /// Reads and verifies a module in text or bytecode. `name` is the file name in its locations.
    ///
    /// It refuses what is too long or too deep for MLIR's own recursion.
    pub fn parse(context: &'c Context, source: &[u8], name: &str) -> Result<Self, Failed> {
        if let Err(Excess { message, line, column }) = extent::check_text(source) {
            return Err(context.as_ref().location(name, line, column).error(message));
        }
        let root = ffi::ir::parse_module(context.as_ref(), source, name);
        let module = root.non_null().map(Self::own).ok_or(Failed)?;
        extent::check_module(module.root(), name)?;
        module.verify().map(|()| module)
    }

    fn own(root: Op<'c>) -> Self {
        Self { ir: Ir::new(root), verify_each: false, context: PhantomData }
    }

    /// Runs the verifiers of all its ops.
    pub fn verify(&self) -> Result<(), Failed> {
        live!(mlirOperationVerify(self.ir.root)).then_some(()).ok_or(Failed)
    }

    /// Sets whether [`run`](Self::run) verifies after each pass, those of nested pipelines too.
    pub fn set_verify_each(&mut self, verify_each: bool) {
        self.verify_each = verify_each;
    }

    /// Runs passes given in MLIR's syntax, such as `cse,gpu.module(canonicalize)`.
    ///
    /// The module is verified before them, and by default not between or after.
    pub fn run(&mut self, pipeline: &str) -> Result<(), Failed> {
        use mlir_sys::*;
        self.ir.free_erased();
        self.verify()?;
        let mut succeeded = false;
        // SAFETY: the manager is ours until it is destroyed. The passes get verified IR, and the
        // exclusive borrow rules out handles to the ops that they erase.
        let fault = collect_text(|sink, data| unsafe {
            let anchor = string_ref("builtin.module");
            let manager = mlirPassManagerCreateOnOperation(self.context().0, anchor);
            let passes = mlirPassManagerGetAsOpPassManager(manager);
            mlirPassManagerEnableVerifier(manager, self.verify_each);
            succeeded =
                mlirOpPassManagerAddPipeline(passes, string_ref(pipeline), sink, data).value != 0
                    && mlirPassManagerRunOnOp(manager, self.ir.root).value != 0;
            mlirPassManagerDestroy(manager);
        });
        if !fault.is_empty() {
            return Err(self.root().location().error(fault));
        }
        succeeded.then_some(()).ok_or(Failed)
    }

    /// The module as text, with the location of each op.
    pub fn to_text_with_locations(&self) -> String {
        // SAFETY: the flags are ours until they are destroyed.
        collect_text(|sink, data| unsafe {
            let flags = mlir_sys::mlirOpPrintingFlagsCreate();
            mlir_sys::mlirOpPrintingFlagsEnableDebugInfo(flags, true, false);
            mlir_sys::mlirOpPrintingFlagsUseLocalScope(flags);
            mlir_sys::mlirOperationPrintWithFlags(self.ir.root, flags, sink, data);
            mlir_sys::mlirOpPrintingFlagsDestroy(flags);
        })
    }
}

impl Clone for Module<'_> {
    fn clone(&self) -> Self {
        let ir = Ir::new(Op::new(live!(mlirOperationClone(self.ir.root))));
        Self { ir, ..*self }
    }
}

impl Deref for Module<'_> {
    type Target = Ir;

    fn deref(&self) -> &Ir {
        &self.ir
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        self.ir.free_erased();
        // SAFETY: the module is ours and in no block, and handles into it borrow `self`.
        unsafe { ffi::ir::destroy_detached_op(self.ir.root()) }
    }
}

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::Once;

use mlir_sys::{MlirDiagnostic, MlirIdentifier, MlirLogicalResult};

use crate::handle::string_ref;
use crate::{Extension, Report, ffi};

handle! {
    /// A borrowed context, which makes types, attributes and locations.
    ContextRef, MlirContext, "MlirContext"
}

handle! {
    /// The dialects that a context may load.
    Registry, MlirDialectRegistry, "MlirDialectRegistry"
}

impl Registry<'_> {
    pub(crate) fn with_new<T>(use_it: impl FnOnce(Registry<'_>) -> T) -> T {
        let registry = Registry::new(live!(mlirDialectRegistryCreate()));
        let result = use_it(registry);
        // SAFETY: the registry is ours, and the closure's result cannot borrow it.
        unsafe { mlir_sys::mlirDialectRegistryDestroy(registry.0) };
        result
    }
}

impl ContextRef<'_> {
    /// IR must not point into another context, which may be dropped first.
    pub(crate) fn assert_owns(self, owners: impl IntoIterator<Item = Self>) {
        assert!(owners.into_iter().all(|owner| owner == self), "handles of two contexts are mixed");
    }

    pub(crate) fn identifier(self, name: &str) -> MlirIdentifier {
        live!(mlirIdentifierGet(self.0, string_ref(name)))
    }
}

/// Owns types, attributes and loaded dialects, and collects diagnostics. One thread uses it at a time.
pub struct Context {
    raw: mlir_sys::MlirContext,
    reports: Box<RefCell<Vec<Report>>>,
}

// SAFETY: MLIR ties a context to no thread, and all that can reach this one borrows it.
unsafe impl Send for Context {}

impl Context {
    /// A context with the extension's dialects and passes, and the stock ones that kernels need.
    pub fn new(extension: &Extension) -> Self {
        Self::with_dialects(extension, |_| {})
    }

    /// The same, which can also read the dialects of host code, such as `linalg` and `async`.
    pub fn with_host_dialects(extension: &Extension) -> Self {
        Self::with_dialects(extension, ffi::pass::register_host_dialects)
    }

    /// Registers the stock passes that lower those. MLIR's registry has no lock, so no other thread
    /// may be running passes.
    pub fn register_host_passes() {
        static HOST_PASSES: Once = Once::new();
        HOST_PASSES.call_once(ffi::pass::register_host_passes);
    }

    fn with_dialects(extension: &Extension, register_more: impl FnOnce(Registry<'_>)) -> Self {
        static STOCK_PASSES: Once = Once::new();
        STOCK_PASSES.call_once(ffi::pass::register_kernel_passes);
        extension.register_passes();

        let raw = Registry::with_new(|registry| {
            ffi::pass::register_kernel_dialects(registry);
            register_more(registry);
            extension.register_dialects(registry);
            live!(mlirContextCreateWithRegistry(registry.0, false))
        });
        for dialect in extension.dialects {
            live!(mlirContextGetOrLoadDialect(raw, string_ref(dialect.name)));
        }

        let reports = Box::<RefCell<Vec<Report>>>::default();
        let sink = (&raw const *reports).cast_mut().cast();
        // SAFETY: `collect` expects this pointer, and the box outlives the context.
        unsafe { mlir_sys::mlirContextAttachDiagnosticHandler(raw, Some(collect), sink, None) };
        ffi::ir::omit_op_notes(ContextRef::new(raw));
        Self { raw, reports }
    }

    /// Borrows the context.
    pub fn as_ref(&self) -> ContextRef<'_> {
        ContextRef::new(self.raw)
    }

    /// The diagnostics emitted since the last call.
    pub fn take_reports(&self) -> Vec<Report> {
        self.reports.take()
    }
}

unsafe extern "C" fn collect(diagnostic: MlirDiagnostic, sink: *mut c_void) -> MlirLogicalResult {
    // SAFETY: `Context::new` passes its list of reports.
    let reports = unsafe { &*sink.cast::<RefCell<Vec<Report>>>() };
    let handled =
        ffi::contain_panic(|| reports.borrow_mut().push(crate::diagnostic::report_of(diagnostic)));
    MlirLogicalResult { value: handled.is_ok().into() }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: every module and handle borrows the context, so none is left.
        unsafe { mlir_sys::mlirContextDestroy(self.raw) }
    }
}

pub use bridge::*;

#[cxx::bridge(namespace = "bridge")]
pub(crate) mod bridge {
    /// How serious a diagnostic is.
    #[derive(Debug)]
    enum Severity {
        /// The input is refused.
        Error,
        /// The input is accepted, but is probably not what its author meant.
        Warning,
        /// For information only.
        Remark,
    }

    /// How large something is when it is written out in full.
    #[derive(Clone, Copy, Default)]
    struct Extent {
        depth: usize,
        parts: usize,
        /// Of its longest constant, unless that is all zeros.
        elements: usize,
        /// That its largest hint for unrolling asks for.
        copies: usize,
    }

    struct Note<'a> {
        location: Location<'a>,
        message: String,
    }

    #[namespace = ""]
    extern "C++" {
        include!("ir.h");
        include!("pattern.h");

        #[cxx_name = "MlirOperation"]
        type Op<'a> = crate::ir::Op<'a>;
        #[cxx_name = "MlirContext"]
        type ContextRef<'a> = crate::ir::ContextRef<'a>;
        #[cxx_name = "MlirAttribute"]
        type Attribute<'a> = crate::ir::Attribute<'a>;
        #[cxx_name = "MlirBlock"]
        type Block<'a> = crate::ir::Block<'a>;
        #[cxx_name = "MlirValue"]
        type Value<'a> = crate::ir::Value<'a>;
        #[cxx_name = "MlirLocation"]
        type Location<'a> = crate::ir::Location<'a>;
    }

    unsafe extern "C++" {
        fn emit_diagnostic(severity: Severity, location: Location, message: &str, notes: &[Note]);
        fn omit_op_notes(context: ContextRef);
        fn parse_module<'a>(context: ContextRef<'a>, source: &[u8], name: &str) -> Op<'a>;
        fn first_op_past<'a>(root: Op<'a>, most: Extent, reached: &mut Extent) -> Op<'a>;
        fn attribute_dictionary<'a>(op: Op<'a>) -> Attribute<'a>;
        fn set_properties(op: Op, dictionary: Attribute) -> bool;
        fn referenced_symbols(op: Op) -> Vec<String>;

        fn notify_modified(op: Op);
        fn replace_uses(value: Value, replacement: Value);
        /// `before` must be in the block, or null for its end. The block must lie outside the op.
        unsafe fn place_op(op: Op, block: Block, before: Op);
        /// The op must be in a block.
        unsafe fn detach_op(op: Op);
        /// The op must define a symbol, and lie inside `scope`.
        unsafe fn rename_symbol(op: Op, name: &str, scope: Op);
        /// The op must be detached, and no handle into it may be used afterwards.
        unsafe fn destroy_detached_op(op: Op);
        /// The op must be in a block.
        unsafe fn split_block_before<'a>(op: Op<'a>) -> Block<'a>;
    }
}

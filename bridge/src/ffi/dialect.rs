pub use bridge::*;

use crate::define::{DialectDefinition, OpDefinition, TypeDefinition};

#[cxx::bridge(namespace = "bridge")]
pub(crate) mod bridge {
    /// What an op does to memory.
    enum EffectKind {
        /// Makes new memory.
        Allocate,
        /// Reads memory.
        Read,
        /// Writes memory.
        Write,
    }

    /// How an effect names its memory.
    enum SubjectKind {
        /// Any memory at all.
        Anything,
        /// What an operand points into.
        Operand,
        /// What a result points into.
        Result,
    }

    /// The memory that an effect is on.
    #[derive(Clone, Copy)]
    struct Subject {
        /// How the memory is named.
        kind: SubjectKind,
        /// The position of the operand or the result.
        index: usize,
    }

    /// One effect of an op on memory.
    #[derive(Clone, Copy)]
    struct Effect {
        /// What happens.
        kind: EffectKind,
        /// Which memory it happens to.
        on: Subject,
    }

    /// A property of an op that MLIR's verifier and passes ask about, under MLIR's name for it.
    #[derive(Debug)]
    enum Trait {
        /// It ends a block.
        Terminator,
        /// It is a terminator that hands its operands to the op around it.
        ReturnLike,
        /// A region of it that has one block needs no terminator.
        NoTerminator,
        /// Each of its regions has one block.
        SingleBlock,
        /// Its regions use no value from outside, so a pipeline may be nested on it.
        IsolatedFromAbove,
        /// The order of its operands does not matter. Folding moves constants to the right.
        Commutative,
        /// Its operands and results have one type, but for dimensions that are dynamic.
        SameOperandsAndResultType,
        /// It treats each element of vectors and tensors of one shape on its own.
        Elementwise,
        /// It is elementwise, and may be applied to scalars instead.
        Scalarizable,
        /// It is elementwise, and may be applied to vectors instead.
        Vectorizable,
        /// It is elementwise, and may be applied to tensors instead.
        Tensorizable,
        /// It has the effects of the ops in its regions, besides its own.
        RecursiveMemoryEffects,
        /// It always ends, so it may be hoisted if the ops in its regions may.
        RecursivelySpeculatable,
    }

    /// The steps of verifying an op. Traits follow `Fields`, and the ops inside it follow `Op`.
    enum Stage {
        Fields,
        Op,
        Regions,
    }

    enum AttributeSite {
        Op,
        Argument,
        Result,
    }

    /// At most one field is not null.
    struct RawFolded<'a> {
        value: Value<'a>,
        constant: Attribute<'a>,
    }

    #[namespace = ""]
    extern "C++" {
        include!("dialect.h");
        include!("pattern.h");
        include!("syntax.h");

        #[cxx_name = "MlirDialectRegistry"]
        type Registry<'a> = crate::ir::Registry<'a>;
        #[cxx_name = "MlirContext"]
        type ContextRef<'a> = crate::ir::ContextRef<'a>;
        #[cxx_name = "MlirOperation"]
        type Op<'a> = crate::ir::Op<'a>;
        #[cxx_name = "MlirRegion"]
        type Region<'a> = crate::ir::Region<'a>;
        #[cxx_name = "MlirBlock"]
        type Block<'a> = crate::ir::Block<'a>;
        #[cxx_name = "MlirValue"]
        type Value<'a> = crate::ir::Value<'a>;
        #[cxx_name = "MlirType"]
        type Type<'a> = crate::ir::Type<'a>;
        #[cxx_name = "MlirAttribute"]
        type Attribute<'a> = crate::ir::Attribute<'a>;
        #[cxx_name = "MlirLocation"]
        type Location<'a> = crate::ir::Location<'a>;
    }

    unsafe extern "C++" {
        fn register_dialect(registry: Registry, definition: &'static DialectDefinition);
        fn get_type<'a>(
            location: Location<'a>,
            definition: &TypeDefinition,
            parameters: &[Attribute<'a>],
        ) -> Type<'a>;
        fn is_type(ty: Type, definition: &TypeDefinition) -> bool;
        fn type_parameter<'a>(ty: Type<'a>, index: usize) -> Attribute<'a>;

        type RawParser;
        fn parser_context<'a>(parser: &RawParser) -> ContextRef<'a>;
        fn report_at_token(parser: Pin<&mut RawParser>, message: &str);
        fn report_at_name(parser: Pin<&mut RawParser>, message: &str);
        fn accept_token(parser: Pin<&mut RawParser>, token: &str) -> bool;
        fn accept_keyword(parser: Pin<&mut RawParser>, keyword: &mut String) -> bool;
        fn accept_string<'a>(parser: Pin<&mut RawParser>) -> Attribute<'a>;
        fn accept_operand(parser: Pin<&mut RawParser>) -> bool;
        fn parse_integer(parser: Pin<&mut RawParser>, value: &mut i64) -> bool;
        fn parse_dimensions(parser: Pin<&mut RawParser>, dimensions: &mut Vec<i64>) -> bool;
        fn parse_type<'a>(parser: Pin<&mut RawParser>) -> Type<'a>;
        fn parse_attribute<'a>(parser: Pin<&mut RawParser>) -> Attribute<'a>;
        fn parse_attribute_dictionary(parser: Pin<&mut RawParser>) -> bool;
        fn parse_region(parser: Pin<&mut RawParser>) -> bool;
        fn parse_successor(parser: Pin<&mut RawParser>) -> bool;
        fn resolve_operands(parser: Pin<&mut RawParser>, types: &[Type]) -> bool;
        fn add_result(parser: Pin<&mut RawParser>, ty: Type);
        fn add_attribute(parser: Pin<&mut RawParser>, name: &str, value: Attribute);
        fn add_parameter(parser: Pin<&mut RawParser>, value: Attribute);

        type RawPrinter;
        fn print_text(printer: Pin<&mut RawPrinter>, text: &str);
        fn print_type(printer: Pin<&mut RawPrinter>, ty: Type);
        fn print_attribute(printer: Pin<&mut RawPrinter>, attribute: Attribute);
        fn print_operand(printer: Pin<&mut RawPrinter>, value: Value);
        fn print_region(printer: Pin<&mut RawPrinter>, region: Region);
        fn print_successor(printer: Pin<&mut RawPrinter>, block: Block);
        fn print_attribute_dictionary(printer: Pin<&mut RawPrinter>, op: Op, elided: &[&str]);

        type RawRewriter;
        /// The op must have a result for each value.
        unsafe fn replace_results(rewriter: Pin<&mut RawRewriter>, op: Op, values: &[Value]);
        fn erase_later(rewriter: Pin<&mut RawRewriter>, op: Op) -> bool;
    }

    extern "Rust" {
        type DialectDefinition;
        fn name(self: &DialectDefinition) -> &'static str;
        fn constants(self: &DialectDefinition) -> &'static str;
        fn dependencies(self: &DialectDefinition) -> &'static [&'static str];
        fn op_count(self: &DialectDefinition) -> usize;
        fn op_at(self: &DialectDefinition, index: usize) -> &'static OpDefinition;
        fn type_count(self: &DialectDefinition) -> usize;
        fn type_at(self: &DialectDefinition, index: usize) -> &'static TypeDefinition;
        unsafe fn verify_attribute_hook<'a>(
            self: &DialectDefinition,
            op: Op<'a>,
            site: AttributeSite,
            index: usize,
            name: &str,
            value: Attribute<'a>,
        ) -> bool;
    }

    extern "Rust" {
        type OpDefinition;
        fn name(self: &OpDefinition) -> &'static str;
        fn attribute_count(self: &OpDefinition) -> usize;
        fn attribute_name(self: &OpDefinition, index: usize) -> &'static str;
        fn effects(self: &OpDefinition) -> &'static [Effect];
        fn has(self: &OpDefinition, wanted: Trait) -> bool;
        fn parents(self: &OpDefinition) -> &'static [&'static str];
        fn pattern_count(self: &OpDefinition) -> usize;
        fn verify_hook(self: &OpDefinition, op: Op, stage: Stage) -> bool;
        fn parse_hook(self: &OpDefinition, parser: Pin<&mut RawParser>) -> bool;
        fn print_hook(self: &OpDefinition, op: Op, printer: Pin<&mut RawPrinter>);
        unsafe fn fold_hook<'a>(self: &OpDefinition, op: Op<'a>) -> RawFolded<'a>;
        fn pattern_hook(self: &OpDefinition, index: usize, op: Op, rewriter: Pin<&mut RawRewriter>);
    }

    extern "Rust" {
        type TypeDefinition;
        fn dialect(self: &TypeDefinition) -> &'static str;
        fn mnemonic(self: &TypeDefinition) -> &'static str;
        fn verify_hook(self: &TypeDefinition, parameters: &[Attribute]) -> String;
        fn parse_hook(self: &TypeDefinition, parser: Pin<&mut RawParser>) -> bool;
        fn print_hook(
            self: &TypeDefinition,
            parameters: &[Attribute],
            printer: Pin<&mut RawPrinter>,
        );
    }
}

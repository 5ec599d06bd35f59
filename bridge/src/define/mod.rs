//! Declares dialects, ops, types and passes.
//!
//! Each declaration is a `static`, whose address is its identity in MLIR.

mod dialect;
mod field;
mod op;
mod op_macro;
mod parser;
mod pass;
mod printer;
mod reference;
mod rewriter;
mod syntax;
mod ty;
mod wrapper;

pub use dialect::{AttributeDefinition, AttributeOwner, DialectDefinition, Placement};
pub use field::{
    Arity, AttributeField, AttributeKind, Constraint, RegionField, ValueField, ValueKind,
};
pub use op::{Folded, OpDefinition, TypedOp};
pub use parser::Parser;
pub use pass::{Action, OptionDefinition, Options, PassDefinition, PassRun};
pub use printer::Printer;
pub use rewriter::{Pattern, Rewriter};
pub use syntax::{CustomSyntax, Directive};
pub use ty::TypeDefinition;
pub use wrapper::PassWrapper;
pub(crate) use wrapper::wrap_pass_hook;

pub use crate::ffi::dialect::{Effect, EffectKind, Subject, SubjectKind, Trait};

/// What a verifier returns. The message follows the name of the op or the attribute.
pub type Verdict = Result<(), String>;

/// In a verifier, returns the formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

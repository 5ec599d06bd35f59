//! The `gray` dialect: conversions to and from the Gray code, in which neighbours differ by one bit.

use oven_bridge::define::{Constraint, DialectDefinition};
use oven_bridge::ir::Type;
use oven_bridge::ops;

pub static DIALECT: DialectDefinition = DialectDefinition {
    name: "gray",
    doc: "Conversions to and from the Gray code.",
    dependencies: &["arith"],
    constants: "arith",
    ops: &[OPS],
    types: &[],
    attributes: &[],
};

pub struct Word;

impl Constraint for Word {
    const SUMMARY: &str = "a 32-bit integer";

    fn accepts(ty: Type<'_>) -> bool {
        ty.integer_bits() == Some(32)
    }
}

ops! {
    static OPS;

    /// The code of a number.
    Encode = "gray.encode" {
        operands: { number: Word },
        results: { code: Word },
        syntax: [Operands, SameType],
        effects: [],
    }

    /// The number of a code.
    Decode = "gray.decode" {
        operands: { code: Word },
        results: { number: Word },
        syntax: [Operands, SameType],
        effects: [],
        fold: |op| Some(Folded::Value(op.code().defined_by::<Encode>()?.number())),
    }
}

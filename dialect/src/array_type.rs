//! `!oven.array`, and the types that memory can hold.

use std::fmt;

use oven_bridge::define::{Parser, Printer, TypeDefinition, Verdict};
use oven_bridge::ir::{Attribute, Location, Type};
use oven_bridge::{Failed, ensure};

/// Every offset into an array fits an `i32`.
pub(crate) const MAX_BYTES: u64 = i32::MAX as u64;
pub(crate) const MAX_RANK: usize = 8;

pub(crate) static ARRAY: TypeDefinition = TypeDefinition {
    dialect: "oven",
    mnemonic: "array",
    doc: "
A reference to an array of fixed shape, such as `!oven.array<32x33xf32, shared>`. It has 1 to 8
dimensions in row-major order, and less than 2 GiB. Its space is `shared` (one array for a block),
`private` (one for a thread) or `constant` (one for all, read-only).",
    verify,
    parse,
    print,
};

/// The size of one element in memory, if memory can hold the type.
pub fn element_bytes(ty: Type<'_>) -> Option<u32> {
    match ty.integer_bits() {
        Some(bits @ (1 | 8 | 16 | 32 | 64)) => Some(bits.div_ceil(8)),
        Some(_) => None,
        None if ty.is_index() => Some(8),
        None => ty.float_format().map(|format| format.bits() / 8),
    }
}

/// Where an array lives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    /// One array for each block.
    Shared,
    /// One array for each thread.
    Private,
    /// One read-only array for all threads.
    Constant,
}

impl Space {
    /// Its keyword in the type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Shared => "shared",
            Self::Private => "private",
            Self::Constant => "constant",
        }
    }

    fn named(name: &str) -> Option<Self> {
        [Self::Shared, Self::Private, Self::Constant].into_iter().find(|space| space.name() == name)
    }

    /// The address space of a pointer into such an array.
    pub fn address_space(self) -> u32 {
        match self {
            Self::Shared => 3,
            Self::Private | Self::Constant => 0,
        }
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The parts of an `!oven.array` type.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ArrayType<'a> {
    /// The length of each dimension, outermost first.
    pub shape: Vec<i64>,
    /// The type of its elements.
    pub element: Type<'a>,
    /// Where it lives.
    pub space: Space,
}

impl<'a> ArrayType<'a> {
    /// The parts of a type, if it is an array.
    pub fn of(ty: Type<'a>) -> Option<Self> {
        Self::from_parameters(&ARRAY.parameters(ty)?)
    }

    fn from_parameters(parameters: &[Attribute<'a>]) -> Option<Self> {
        let [shape, element, space] = parameters else { return None };
        Some(Self {
            shape: shape.as_i64_array()?,
            element: element.as_type()?,
            space: Space::named(space.as_str()?)?,
        })
    }

    /// The MLIR type. If the parts make none, the error is at `location`.
    pub fn to_type(&self, location: Location<'a>) -> Result<Type<'a>, Failed> {
        let context = location.context();
        let (shape, space) = (context.i64_array(&self.shape), context.string(self.space.name()));
        ARRAY.get(location, &[shape, self.element.into(), space])
    }

    /// The number of its elements.
    pub fn element_count(&self) -> u64 {
        self.shape.iter().fold(1, |count, &length| count.saturating_mul(length as u64))
    }

    /// Its size in memory.
    pub fn bytes(&self) -> u64 {
        self.element_count().saturating_mul(element_bytes(self.element).unwrap_or(0).into())
    }

    /// What is left when the first `indices` dimensions have been chosen.
    pub fn slice(&self, indices: usize) -> Self {
        Self { shape: self.shape[indices..].to_vec(), ..*self }
    }

    /// The type of a pointer into it.
    pub fn pointer_type(&self) -> Type<'a> {
        self.element.context().pointer_type(self.space.address_space())
    }
}

fn verify(parameters: &[Attribute<'_>]) -> Verdict {
    let array = ArrayType::from_parameters(parameters)
        .ok_or("must be in the space 'shared', 'private' or 'constant'")?;
    let (rank, element) = (array.shape.len(), array.element);
    ensure!((1..=MAX_RANK).contains(&rank), "must have 1 to {MAX_RANK} dimensions, not {rank}");
    ensure!(array.shape.iter().all(|&length| length > 0), "must not have an empty dimension");
    ensure!(element_bytes(element).is_some(), "cannot hold elements of type {element}");
    ensure!(array.bytes() <= MAX_BYTES, "must be smaller than 2 GiB");
    Ok(())
}

fn parse(parser: &mut Parser<'_>) -> Result<(), Failed> {
    parser.expect("<")?;
    let (shape, element) = (parser.dimensions()?, parser.ty()?);
    parser.expect(",")?;
    let space = parser.keyword("'shared', 'private' or 'constant'")?;
    let context = parser.context();
    for parameter in [context.i64_array(&shape), element.into(), context.string(&space)] {
        parser.add_parameter(parameter);
    }
    parser.expect(">")
}

fn print(parameters: &[Attribute<'_>], printer: &mut Printer<'_>) {
    let array = ArrayType::from_parameters(parameters).expect("the type was verified");
    printer.text("<");
    for length in array.shape {
        printer.text(&format!("{length}x"));
    }
    printer.ty(array.element).text(&format!(", {}>", array.space));
}

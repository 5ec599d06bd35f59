//! The kinds of operand, result and attribute that an op declares.

use crate::ir::{Attribute, ContextRef, Op, Type, Value};

/// A set of types that an operand or a result may have.
pub trait Constraint {
    /// Completes the sentence "it must be ...".
    const SUMMARY: &'static str;

    /// Whether the type is in the set.
    fn accepts(ty: Type<'_>) -> bool;
}

/// How many values an operand stands for. Only an op's last operand may be other than `One`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    /// Exactly one.
    One,
    /// None or one.
    Optional,
    /// Any number.
    Many,
}

/// What an operand is declared as: a [`Constraint`], or an `Option` or a `Vec` of one.
pub trait OperandKind {
    /// What each of its values must satisfy.
    type Constraint: Constraint;
    /// What its accessor returns, and its op's builder takes.
    type Values<'a>;
    /// How many values it stands for.
    const ARITY: Arity;

    /// Reads it from the op's operand at `position` onwards.
    fn get(op: Op<'_>, position: usize) -> Self::Values<'_>;
    /// Its values as a list.
    fn flatten<'a>(values: Self::Values<'a>) -> impl IntoIterator<Item = Value<'a>>;
}

impl<C: Constraint> OperandKind for C {
    type Constraint = C;
    type Values<'a> = Value<'a>;
    const ARITY: Arity = Arity::One;

    fn get(op: Op<'_>, position: usize) -> Value<'_> {
        op.operand(position)
    }

    fn flatten<'a>(value: Self::Values<'a>) -> impl IntoIterator<Item = Value<'a>> {
        [value]
    }
}

impl<C: Constraint> OperandKind for Option<C> {
    type Constraint = C;
    type Values<'a> = Option<Value<'a>>;
    const ARITY: Arity = Arity::Optional;

    fn get(op: Op<'_>, position: usize) -> Option<Value<'_>> {
        (position < op.operand_count()).then(|| op.operand(position))
    }

    fn flatten<'a>(value: Self::Values<'a>) -> impl IntoIterator<Item = Value<'a>> {
        value
    }
}

impl<C: Constraint> OperandKind for Vec<C> {
    type Constraint = C;
    type Values<'a> = Vec<Value<'a>>;
    const ARITY: Arity = Arity::Many;

    fn get(op: Op<'_>, position: usize) -> Vec<Value<'_>> {
        op.operands().split_off(position)
    }

    fn flatten<'a>(values: Self::Values<'a>) -> impl IntoIterator<Item = Value<'a>> {
        values
    }
}

/// What an attribute is declared as. An `Option` of a kind may be absent.
pub trait AttributeKind {
    /// What its accessor returns, and its op's builder takes.
    type Value<'a>;
    /// Completes the sentence "it must be ...".
    const SUMMARY: &'static str;

    /// Reads the attribute, or its absence. `None` if that is not of this kind.
    fn decode(attribute: Option<Attribute<'_>>) -> Option<Self::Value<'_>>;
    /// The attribute for a value. `None` leaves it out.
    fn encode<'a>(context: ContextRef<'a>, value: Self::Value<'a>) -> Option<Attribute<'a>>;
}

impl<K: AttributeKind> AttributeKind for Option<K> {
    type Value<'a> = Option<K::Value<'a>>;
    const SUMMARY: &'static str = K::SUMMARY;

    fn decode(attribute: Option<Attribute<'_>>) -> Option<Self::Value<'_>> {
        attribute.map_or(Some(None), |_| K::decode(attribute).map(Some))
    }

    fn encode<'a>(context: ContextRef<'a>, value: Self::Value<'a>) -> Option<Attribute<'a>> {
        K::encode(context, value?)
    }
}

/// A flag: true where the unit attribute is present.
impl AttributeKind for bool {
    type Value<'a> = bool;
    const SUMMARY: &'static str = "a flag without a value";

    fn decode(attribute: Option<Attribute<'_>>) -> Option<bool> {
        attribute.map_or(Some(false), |flag| flag.is_unit().then_some(true))
    }

    fn encode<'a>(context: ContextRef<'a>, flag: Self::Value<'a>) -> Option<Attribute<'a>> {
        flag.then(|| context.unit())
    }
}

impl AttributeKind for String {
    type Value<'a> = String;
    const SUMMARY: &'static str = "a string in UTF-8";

    fn decode(attribute: Option<Attribute<'_>>) -> Option<String> {
        attribute?.as_str().map(str::to_owned)
    }

    fn encode<'a>(context: ContextRef<'a>, text: Self::Value<'a>) -> Option<Attribute<'a>> {
        Some(context.string(&text))
    }
}

/// An operand or a result in an [`OpDefinition`](super::OpDefinition).
pub struct ValueField {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) arity: Arity,
    pub(crate) accepts: fn(Type<'_>) -> bool,
}

impl ValueField {
    /// The field of this name and kind.
    pub const fn of<K: OperandKind>(name: &'static str) -> Self {
        let (summary, accepts) = (K::Constraint::SUMMARY, K::Constraint::accepts);
        Self { name, summary, arity: K::ARITY, accepts }
    }
}

/// An attribute in an [`OpDefinition`](super::OpDefinition).
pub struct AttributeField {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) accepts: fn(Option<Attribute<'_>>) -> bool,
}

impl AttributeField {
    /// The field of this name and kind.
    pub const fn of<K: AttributeKind>(name: &'static str) -> Self {
        Self { name, summary: K::SUMMARY, accepts: |attribute| K::decode(attribute).is_some() }
    }
}

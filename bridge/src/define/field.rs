//! The kinds of operand, result, attribute and region that an op declares.

use crate::ir::{Attribute, ContextRef, Type};

/// A set of types that an operand or a result may have.
pub trait Constraint {
    /// Completes the sentence "it must be ...".
    const SUMMARY: &'static str;

    /// Whether the type is in the set.
    fn accepts(ty: Type<'_>) -> bool;
}

/// How many values a field stands for. Only one in a list of fields may be other than `One`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    /// Exactly one.
    One,
    /// None or one.
    Optional,
    /// Any number.
    Many,
}

/// What an operand, a result or a region's argument is declared as: a [`Constraint`], or an
/// `Option` or a `Vec` of one.
pub trait ValueKind {
    /// What each of its values must satisfy.
    type Constraint: Constraint;
    /// A `T` for each of its values: what its accessor returns, and its op's builder takes.
    type Each<T>;
    /// How many values it stands for.
    const ARITY: Arity;

    /// Takes its part from the values that the earlier fields have left.
    fn take<T>(rest: impl Iterator<Item = T>) -> Self::Each<T>;
    /// Its part as a list.
    fn flatten<T>(each: Self::Each<T>) -> impl IntoIterator<Item = T>;
}

impl<C: Constraint> ValueKind for C {
    type Constraint = C;
    type Each<T> = T;
    const ARITY: Arity = Arity::One;

    fn take<T>(mut rest: impl Iterator<Item = T>) -> T {
        rest.next().expect("the verifier counts the values")
    }

    fn flatten<T>(one: T) -> impl IntoIterator<Item = T> {
        [one]
    }
}

impl<C: Constraint> ValueKind for Option<C> {
    type Constraint = C;
    type Each<T> = Option<T>;
    const ARITY: Arity = Arity::Optional;

    fn take<T>(mut rest: impl Iterator<Item = T>) -> Option<T> {
        rest.next()
    }

    fn flatten<T>(optional: Option<T>) -> impl IntoIterator<Item = T> {
        optional
    }
}

impl<C: Constraint> ValueKind for Vec<C> {
    type Constraint = C;
    type Each<T> = Vec<T>;
    const ARITY: Arity = Arity::Many;

    fn take<T>(rest: impl Iterator<Item = T>) -> Vec<T> {
        rest.collect()
    }

    fn flatten<T>(many: Vec<T>) -> impl IntoIterator<Item = T> {
        many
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

/// An operand, a result or a region's argument in an [`OpDefinition`](super::OpDefinition).
pub struct ValueField {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) arity: Arity,
    pub(crate) accepts: fn(Type<'_>) -> bool,
}

impl ValueField {
    /// The positions of one field's values, among so many of all the fields.
    #[doc(hidden)]
    pub fn span(fields: &[Self], count: usize, index: usize) -> std::ops::Range<usize> {
        let start = |index: usize| match fields[..index].iter().any(|it| it.arity != Arity::One) {
            true => (index + count).saturating_sub(fields.len()),
            false => index,
        };
        start(index)..start(index + 1)
    }

    /// The field of this name and kind.
    pub const fn of<K: ValueKind>(name: &'static str) -> Self {
        let (summary, accepts) = (K::Constraint::SUMMARY, K::Constraint::accepts);
        Self { name, summary, arity: K::ARITY, accepts }
    }
}

/// A region in an [`OpDefinition`](super::OpDefinition). It has at least one block.
pub struct RegionField {
    /// Its name.
    pub name: &'static str,
    /// The arguments of its first block.
    pub arguments: &'static [ValueField],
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

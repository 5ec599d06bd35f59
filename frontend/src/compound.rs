//! Objects that are made of parts, as tuples are, and that a program cannot take apart as tuples.
//!
//! Joins, loops and calls pass their run-time parts.

use ruff_python_ast::name::Name;

use crate::constant::Constant;
use crate::fault::Result;
use crate::object::{FunctionId, Object};
use crate::sequence::{Kind, Sequence};

/// What an [`Object::Compound`] is, and what its parts are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// Its captured variables, its defaults and its annotations, each as [`named`] lists them.
    Closure(FunctionId),
    /// Its captured variables, and the iterable of its first `for`.
    Generator(FunctionId),
    /// A captured variable of a function that has yet to return: a name that tells it from others.
    Cell,
    /// A tuple of the keys, and then each value.
    Dictionary,
    /// A dictionary, and the name of a method.
    Method,
    /// The start, the end and the step.
    Range,
    /// Likewise, though each may be `None`.
    Slice,
    /// An iterable, and the first number.
    Enumerate,
    /// Iterables.
    Zip,
    /// Iterables.
    Product,
    /// An iterable.
    Reversed,
    /// An iterable of tuples of arguments, and a function.
    Map,
    /// An iterable, and a function or `None`.
    Filter,
    /// The real and the imaginary part: two constants, or two floats of one type.
    Complex,
    /// A function, and its first argument.
    Bound,
    /// `ol.array` of records or complex numbers: the element's type, and the rank or `None`.
    ArrayType,
}

impl Form {
    pub(crate) fn of(self, parts: impl IntoIterator<Item = Object>) -> Result<Object> {
        Sequence::limited(Kind::Compound(self), parts).map(Object::from)
    }

    /// Whether going over it uses it up.
    pub(crate) fn is_iterator(self) -> bool {
        use Form::*;
        matches!(self, Generator(_) | Enumerate | Zip | Product | Reversed | Map | Filter)
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Closure(_) | Self::Method | Self::Bound => "a function",
            Self::Complex => "a complex number",
            Self::ArrayType => "an array's type",
            Self::Generator(_) => "a generator",
            Self::Cell => "a variable",
            Self::Dictionary => "a dictionary",
            Self::Range => "a range",
            Self::Slice => "a slice",
            _ => "an iterator",
        }
    }
}

impl Object {
    pub(crate) fn tuple(items: impl IntoIterator<Item = Self>) -> Result<Self> {
        Sequence::limited(Kind::Tuple, items).map(Self::from)
    }

    pub(crate) fn string(text: &str) -> Self {
        Constant::Str(text.into()).into()
    }

    /// The items of a tuple, or the parts of a compound.
    pub(crate) fn parts(&self) -> Option<&Sequence> {
        if let Self::Compound(parts) = self { Some(parts) } else { self.as_sequence() }
    }

    pub(crate) fn as_compound(&self) -> Option<(Form, &[Self])> {
        let Self::Compound(parts) = self else { return None };
        let Kind::Compound(form) = parts.kind() else { return None };
        Some((form, parts))
    }

    pub(crate) fn form(&self) -> Option<Form> {
        Some(self.as_compound()?.0)
    }

    pub(crate) fn holds_iterator(&self) -> bool {
        self.parts().is_some_and(Sequence::has_iterator)
    }

    /// Whether the objects of two paths are compounds that can be joined part by part.
    pub(crate) fn has_form_of(&self, other: &Self) -> bool {
        match self.as_compound().zip(other.as_compound()) {
            Some(((Form::Dictionary, a), (Form::Dictionary, b))) => a[0] == b[0],
            Some(((form, a), (other, b))) => form == other && a.len() == b.len(),
            None => self.parts().zip(other.parts()).is_some_and(|(a, b)| a.kind() == b.kind()),
        }
    }
}

/// Objects with their names, as a tuple of pairs.
pub(crate) fn named<'n>(objects: impl IntoIterator<Item = (&'n str, Object)>) -> Result<Object> {
    let pair = |(name, object)| Sequence::new(Kind::Tuple, [Object::string(name), object]).into();
    Object::tuple(objects.into_iter().map(pair))
}

/// The reverse of [`named`].
pub(crate) fn by_name(pairs: &Object) -> impl Iterator<Item = (Name, &Object)> {
    pairs.items().iter().filter_map(|pair| match pair.items() {
        [Object::Constant(Constant::Str(name)), object] => Some((Name::new(&**name), object)),
        _ => None,
    })
}

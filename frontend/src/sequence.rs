//! Tuples and lists, which exist only at compile time.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use crate::compound::Form;
use crate::fault::{Result, refuse};
use crate::layout::Layout;
use crate::object::Object;
use crate::record::Instance;

pub(crate) const MAX_ITEMS: usize = 100_000;
/// Each becomes a parameter or a variable of its own in a call or a join.
const MAX_VALUES: usize = 4096;
const MAX_DEPTH: usize = 64;

/// Python's type of a sequence.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Tuple,
    List,
    /// A `static_range`, or a tuple on one path and a list on another.
    Other,
    /// The parts of an [`Object::Compound`].
    Compound(Form),
    /// The fields of a named tuple, or of a dataclass, which is an [`Object::Compound`].
    Record(Instance),
    /// The one view that holds an array of records or complex numbers.
    Array(Rc<Layout>),
}

impl Kind {
    pub(crate) fn with(self, other: Self) -> Self {
        let [own, other] = [self, other].map(Self::plain);
        if own == other { own } else { Self::Other }
    }

    /// A named tuple is a tuple.
    pub(crate) fn plain(self) -> Self {
        if let Self::Record(_) = self { Self::Tuple } else { self }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Sequence(Rc<Contents>);

/// The totals take in nested sequences, so that no use of a long table has to walk it.
#[derive(Debug, PartialEq, Eq)]
struct Contents {
    hash: u64,
    kind: Kind,
    item_count: usize,
    value_count: usize,
    depth: usize,
    deepest_list: Option<usize>,
    has_cell: bool,
    has_iterator: bool,
    holds_mutable: bool,
    has_operators: bool,
    items: Vec<Object>,
}

impl Sequence {
    pub(crate) fn new(kind: Kind, items: impl IntoIterator<Item = Object>) -> Self {
        let (items, mut hasher): (Vec<_>, _) = (items.into_iter().collect(), DefaultHasher::new());
        items.hash(&mut hasher);
        let nested = || items.iter().filter_map(Object::parts).map(|inner| &inner.0);
        let own_values = items
            .iter()
            .filter(|item| matches!(item, Object::Value(_) | Object::Aliased(_)))
            .count();
        let nested_list = nested().filter_map(|inner| Some(inner.deepest_list? + 1)).max();
        let form = if let Kind::Compound(form) = kind { Some(form) } else { None };
        let is_mutable = matches!(kind, Kind::List | Kind::Other) || form == Some(Form::Dictionary);
        let class = if let Kind::Record(instance) = &kind { Some(&instance.class) } else { None };
        Self(Rc::new(Contents {
            hash: hasher.finish(),
            holds_mutable: class.is_some_and(|it| it.is_mutable())
                || nested().any(|inner| inner.holds_mutable),
            has_operators: class.map_or(form == Some(Form::Complex), |it| !it.is_plain_tuple())
                || nested().any(|inner| inner.has_operators),
            kind,
            item_count: items.len() + nested().map(|inner| inner.item_count).sum::<usize>(),
            value_count: own_values + nested().map(|inner| inner.value_count).sum::<usize>(),
            depth: 1 + nested().map(|inner| inner.depth).max().unwrap_or(0),
            deepest_list: nested_list.or(is_mutable.then_some(0)),
            has_cell: form == Some(Form::Cell) || nested().any(|inner| inner.has_cell),
            has_iterator: form.is_some_and(Form::is_iterator)
                || nested().any(|inner| inner.has_iterator),
            items,
        }))
    }

    /// For one that may be larger than its parts, as repeating `a = (a, a)` makes it.
    pub(crate) fn limited(kind: Kind, items: impl IntoIterator<Item = Object>) -> Result<Self> {
        let sequence = Self::new(kind, items.into_iter().take(MAX_ITEMS + 1));
        if sequence.0.item_count > MAX_ITEMS {
            refuse!("this tuple is over the limit of {MAX_ITEMS} items");
        }
        if sequence.0.value_count > MAX_VALUES {
            refuse!("this tuple is over the limit of {MAX_VALUES} run-time values"; "use an `ol.local` array");
        }
        if sequence.0.depth > MAX_DEPTH {
            refuse!("tuples are nested over the limit of {MAX_DEPTH} deep");
        }
        Ok(sequence)
    }

    pub(crate) fn kind(&self) -> Kind {
        self.0.kind.clone()
    }

    /// Whether it is or holds a dataclass that is not frozen.
    pub(crate) fn holds_mutable(&self) -> bool {
        self.0.holds_mutable
    }

    /// Whether it is or holds something whose operators are not those of tuples and real numbers.
    pub(crate) fn has_operators(&self) -> bool {
        self.0.has_operators
    }

    pub(crate) fn is_compile_time(&self) -> bool {
        self.0.value_count == 0
    }

    pub(crate) fn has_cell(&self) -> bool {
        self.0.has_cell
    }

    pub(crate) fn has_iterator(&self) -> bool {
        self.0.has_iterator
    }

    /// Whether this many subscripts, or more, may give a list or a dictionary.
    pub(crate) fn has_list_from(&self, depth: usize) -> bool {
        self.0.deepest_list.is_some_and(|deepest| deepest >= depth)
    }
}

impl Deref for Sequence {
    type Target = [Object];

    fn deref(&self) -> &[Object] {
        &self.0.items
    }
}

impl Hash for Sequence {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash.hash(state);
    }
}

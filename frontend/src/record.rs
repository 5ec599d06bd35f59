//! `NamedTuple`s and dataclasses. An instance is a sequence of its fields, whose kind names the class.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use ruff_python_ast::Expr;
use ruff_python_ast::name::Name;

use crate::fault::Span;
use crate::object::{FunctionId, Object};
use crate::sequence::{Kind, Sequence};
use crate::widths::ProgramPoint;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ClassId {
    /// That of the `class` statement, or of the call of `namedtuple`, at this place.
    Written(Span),
    /// The one with this position in a snapshot.
    Live(usize),
    /// That of the elements of a structured array.
    Structured,
}

#[derive(Debug, Clone)]
pub(crate) struct Class {
    pub(crate) id: ClassId,
    pub(crate) name: Rc<str>,
    pub(crate) ancestors: Vec<ClassId>,
    pub(crate) form: Form,
    /// With the inherited ones, as the members are.
    pub(crate) fields: Vec<Field>,
    pub(crate) members: BTreeMap<Name, Member>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Tuple,
    Dataclass { is_frozen: bool, has_eq: bool, has_order: bool },
}

#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub(crate) name: Name,
    pub(crate) annotation: Option<Deferred>,
    pub(crate) default: Option<Deferred>,
    pub(crate) options: FieldOptions,
}

/// What `dataclasses.field` says of a field.
#[derive(Debug, Clone, Copy, Default)]
pub struct FieldOptions {
    /// Its default is a function that makes the value.
    pub has_factory: bool,
    /// The constructor takes it only by name.
    pub is_keyword_only: bool,
    /// The constructor does not take it.
    pub skips_init: bool,
    /// Comparisons leave it out.
    pub skips_compare: bool,
    /// `print` leaves it out.
    pub skips_repr: bool,
}

/// How a function in a class is called.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Binding {
    /// With the instance first.
    Instance,
    /// `@classmethod`
    Class,
    /// `@staticmethod`
    Static,
    /// `@property`
    Property,
}

#[derive(Debug, Clone)]
pub(crate) enum Member {
    Function(Binding, FunctionId),
    Value(Deferred),
}

/// Part of a class that is evaluated only when a kernel needs it, since the rest may be host code.
#[derive(Debug, Clone)]
pub(crate) enum Deferred {
    Known(Object),
    Written(Rc<Written>),
    /// The value with this position among those of a snapshot's classes.
    Live(usize),
}

/// An expression in the body of a class.
#[derive(Debug)]
pub(crate) struct Written {
    pub(crate) file: usize,
    pub(crate) statement: usize,
    pub(crate) syntax: Expr,
    pub(crate) is_annotation: bool,
    /// The names of the class's body that it reads.
    pub(crate) scope: Vec<(Name, Deferred)>,
}

impl Class {
    pub(crate) fn field_names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.name.as_str())
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.field_names().position(|known| known == name)
    }

    pub(crate) fn defines(&self, name: &str) -> bool {
        self.members.contains_key(name)
    }

    pub(crate) fn function(&self, name: &str) -> Option<FunctionId> {
        if let Member::Function(_, id) = *self.members.get(name)? { Some(id) } else { None }
    }

    pub(crate) fn is_tuple(&self) -> bool {
        self.form == Form::Tuple
    }

    pub(crate) fn is_mutable(&self) -> bool {
        matches!(self.form, Form::Dataclass { is_frozen: false, .. })
    }

    /// Whether operators treat an instance as they do the tuple of its fields.
    pub(crate) fn is_plain_tuple(&self) -> bool {
        let is_special = |(name, member): (&Name, &Member)| {
            name.starts_with("__") && matches!(member, Member::Function(..))
        };
        self.form == Form::Tuple && !self.members.iter().any(is_special)
    }

    pub(crate) fn descends_from(&self, other: &Self) -> bool {
        self == other || self.ancestors.contains(&other.id)
    }
}

/// One call of `namedtuple` may make several classes.
impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.name == other.name && self.field_names().eq(other.field_names())
    }
}

impl Eq for Class {}

impl Hash for Class {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// Where a mutable record may come from. Two that have no site in common are different objects.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Site {
    /// One of those that a call in this function makes.
    Made(ProgramPoint, usize),
    /// One that the same call has made in an earlier iteration of a loop.
    Earlier(ProgramPoint, usize),
    /// The one whose constructor is running.
    New,
    /// The one with this position among those in a helper's arguments.
    Given(usize),
    /// A global, a default or a kernel's argument, which the host holds too.
    Host,
    /// An element of an array.
    Element,
}

pub(crate) type Sites = BTreeSet<Site>;

/// What a record is, apart from its fields.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Instance {
    pub(crate) class: Rc<Class>,
    /// Empty unless the class is mutable.
    pub(crate) sites: Rc<Sites>,
}

impl Instance {
    pub(crate) fn new(class: &Rc<Class>, site: impl FnOnce() -> Sites) -> Self {
        let sites = if class.is_mutable() { site() } else { Sites::new() };
        Self { class: class.clone(), sites: sites.into() }
    }

    /// If all are records of one class: what may be any of them, and the fields of each.
    pub(crate) fn common<'o>(objects: &[&'o Object]) -> Option<(Self, Vec<&'o Sequence>)> {
        let (class, _) = objects.first()?.as_record()?;
        let fields = |object: &&'o Object| Some(object.as_record().filter(|it| it.0 == class)?.1);
        let records: Vec<_> = objects.iter().map(fields).collect::<Option<_>>()?;
        let sites = || records.iter().flat_map(|fields| Sites::clone(&fields.sites())).collect();
        Some((Self::new(&class, sites), records))
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name)
    }
}

impl Object {
    /// Its class and its fields, if it is a record.
    pub(crate) fn as_record(&self) -> Option<(Rc<Class>, &Sequence)> {
        let fields = self.parts()?;
        Some((fields.instance()?.class, fields))
    }

    pub(crate) fn holds_mutable(&self) -> bool {
        self.parts().is_some_and(Sequence::holds_mutable)
    }

    /// The mutable records in it, each before those in its fields.
    pub(crate) fn mutable_records(&self) -> Vec<Sequence> {
        let Some(parts) = self.parts().filter(|it| it.holds_mutable()) else { return Vec::new() };
        let own = (!parts.sites().is_empty()).then(|| parts.clone());
        own.into_iter().chain(parts.iter().flat_map(Self::mutable_records)).collect()
    }

    /// The same, with new sites for each of [`mutable_records`](Self::mutable_records) in turn.
    pub(crate) fn with_sites(&self, rename: &mut impl FnMut(&Sites) -> Sites) -> Self {
        let Some(parts) = self.parts().filter(|it| it.holds_mutable()) else { return self.clone() };
        let kind = match parts.instance() {
            Some(old) => Kind::Record(Instance::new(&old.class, || rename(&old.sites))),
            None => parts.kind(),
        };
        Sequence::new(kind, parts.iter().map(|part| part.with_sites(rename))).into()
    }

    /// The same, with `new` in place of a mutable record.
    pub(crate) fn with_record(&self, old: &Sequence, new: &Self) -> Self {
        match self.parts().filter(|it| it.holds_mutable()) {
            None => self.clone(),
            Some(parts) if parts == old => new.clone(),
            Some(parts) => {
                Sequence::new(parts.kind(), parts.iter().map(|it| it.with_record(old, new))).into()
            }
        }
    }
}

impl Sequence {
    pub(crate) fn instance(&self) -> Option<Instance> {
        if let Kind::Record(instance) = self.kind() { Some(instance) } else { None }
    }

    pub(crate) fn sites(&self) -> Rc<Sites> {
        self.instance().map(|instance| instance.sites).unwrap_or_default()
    }

    pub(crate) fn may_be(&self, other: &Self) -> bool {
        !self.sites().is_disjoint(&other.sites())
    }
}

//! Making records, and reading their attributes and those of their classes.

use std::rc::Rc;

use oven_dialect::builder::{DType, Reduction, Type};
use ruff_python_ast::name::Name;

use super::Frame;
use super::arguments::{Argument, Arguments, missing};
use super::host::Query;
use super::record_arrays::RecordArray;
use crate::compound;
use crate::constant::Constant;
use crate::fault::{Fault, Result, refuse};
use crate::names::vocabulary::{Builtin, Collective, Iteration, OnRecords};
use crate::object::Object;
use crate::record::{Binding, Class, Deferred, Field, Form, Instance, Member, Site};
use crate::sequence::{Kind, Sequence};
use crate::typing::own_type;

/// With one of these, an instance would be more than its fields.
const UNSUPPORTED_METHODS: [&str; 3] = ["__new__", "__setattr__", "__getattribute__"];

impl Object {
    /// A function whose first argument is given.
    pub(crate) fn method(function: Self, receiver: &Self) -> Self {
        Sequence::new(Kind::Compound(compound::Form::Bound), [function, receiver.clone()]).into()
    }
}

fn on_records(function: OnRecords) -> Object {
    Object::Builtin(Builtin::OnRecords(function))
}

impl Frame<'_, '_> {
    pub(super) fn deferred(&mut self, deferred: &Deferred) -> Result<Object> {
        let written = match deferred {
            Deferred::Known(object) => return Ok(object.clone()),
            &Deferred::Live(position) => {
                return self.resolve(Query::InClass(position))?.ok_or(Fault::REPORTED);
            }
            Deferred::Written(written) => written,
        };
        let folded = self.session.at_top_level(written.file, written.statement, |frame| {
            for (name, earlier) in &written.scope {
                let object = frame.deferred(earlier)?;
                frame.bind(name, object);
            }
            match written.is_annotation {
                true => frame.located(&written.syntax, |frame| frame.annotation(&written.syntax)),
                false => frame.expression(&written.syntax),
            }
        })?;
        self.materialise(folded)
    }

    /// The object as the field holds it.
    pub(super) fn field_value(&mut self, field: &Field, object: Object) -> Result<Object> {
        let Some(annotation) = &field.annotation else { return Ok(object) };
        let kind = self.deferred(annotation)?;
        let is_pythons =
            matches!(kind, Object::Builtin(Builtin::Convert(_) | Builtin::Complex(None)));
        // A global's literals stay constants, as they do where Python has made it.
        if object == Object::NONE
            || matches!(object, Object::Foreign(..))
            || is_pythons && self.session.top_level.statement.is_some()
        {
            return Ok(object);
        }
        self.annotated(object, &kind)
    }

    pub(super) fn record(&self, class: &Rc<Class>, fields: Vec<Object>) -> Result<Object> {
        let site = || [Site::Made(self.point(self.current, None), 0)].into();
        self.charge_items(fields.len());
        Ok(Sequence::limited(Kind::Record(Instance::new(class, site)), fields)?.into())
    }

    /// Calling a class.
    pub(super) fn construct(&mut self, class: &Rc<Class>, arguments: Arguments) -> Result<Object> {
        if let Some(name) = UNSUPPORTED_METHODS.iter().find(|name| class.defines(name)) {
            refuse!("a kernel cannot make a {class}, which defines `{name}`"; "use a class method");
        }
        let is_dataclass = class.form != Form::Tuple;
        if is_dataclass && class.defines("__init__") {
            let unset = |at| self.default_of(class, at).map(|it| it.unwrap_or(Object::NONE));
            let fields = (0..class.fields.len()).map(unset).collect::<Result<_>>()?;
            return self.initialised(self.record(class, fields)?, "__init__", arguments);
        }
        let mut taken: Vec<_> = class.fields.iter().filter(|it| !it.options.skips_init).collect();
        taken.sort_by_key(|field| field.options.is_keyword_only);
        let names: Vec<_> = taken.iter().map(|field| field.name.as_str()).collect();
        let positions = taken.iter().filter(|field| !field.options.is_keyword_only).count();
        let mut matched = arguments.matched(&names, 0, positions)?;

        let mut fields = Vec::new();
        for (at, field) in class.fields.iter().enumerate() {
            let position = names.iter().position(|&name| field.name == name);
            fields.push(match position.and_then(|position| matched[position].take()) {
                Some(given) => given.apply(|object| self.field_value(field, object.clone()))?,
                None => match self.default_of(class, at)? {
                    Some(default) => default,
                    None if field.options.skips_init => Object::NONE,
                    None => return Err(missing(&field.name)),
                },
            });
        }
        let record = self.record(class, fields)?;
        if is_dataclass && class.defines("__post_init__") {
            return self.initialised(record, "__post_init__", Arguments::NONE);
        }
        Ok(record)
    }

    fn default_of(&mut self, class: &Class, position: usize) -> Result<Option<Object>> {
        let field = &class.fields[position];
        let Some(default) = &field.default else { return Ok(None) };
        let mut object = self.deferred(default)?;
        if field.options.has_factory {
            // Each field's factory makes an object of its own.
            self.iterations.push(position);
            let made = self.call_with(&object, []);
            self.iterations.pop();
            object = made?;
        }
        self.field_value(field, object).map(Some)
    }

    /// An attribute of a record, a class or a number, if the owner is one of those.
    pub(super) fn record_attribute(
        &mut self,
        owner: &Object,
        name: &Name,
    ) -> Result<Option<Object>> {
        let (class, fields) = match (owner, owner.as_record()) {
            (Object::Class(class), _) => (class.clone(), None),
            (_, Some((class, fields))) => (class, Some(fields)),
            _ if let Some(array) = RecordArray::of(owner) => {
                return self.record_array_attribute(&array, name);
            }
            _ => return self.number_attribute(owner, name),
        };
        let (kind, is_tuple) = (Object::Class(class.clone()), class.form == Form::Tuple);
        Ok(Some(match (class.position(name), class.members.get(name), fields) {
            (Some(position), _, Some(fields)) => fields[position].clone(),
            (_, Some(Member::Value(value)), _) => self.deferred(value)?,
            (_, Some(&Member::Function(binding, id)), _) => match (binding, fields) {
                (Binding::Class, _) => Object::method(Object::Function(id), &kind),
                (Binding::Instance, Some(_)) => Object::method(Object::Function(id), owner),
                (Binding::Static | Binding::Instance, _) => Object::Function(id),
                (Binding::Property, None) => refuse!("the property `{name}` needs an instance"),
                (Binding::Property, Some(_)) => {
                    self.call_with(&Object::Function(id), [owner.clone()])?
                }
            },
            (Some(position), ..)
                if !is_tuple && let Some(default) = &class.fields[position].default =>
            {
                self.deferred(default)?
            }
            (.., Some(_)) if name == "__class__" => kind,
            (.., Some(_)) if is_tuple && name == "_replace" => {
                Object::method(on_records(OnRecords::Replace), owner)
            }
            _ if is_tuple && name == "_make" => Object::method(on_records(OnRecords::Make), &kind),
            _ if is_tuple && name == "_fields" => {
                let names = class.field_names().map(|name| Constant::Str(name.into()).into());
                Sequence::new(Kind::Tuple, names).into()
            }
            _ => {
                let known = class.field_names().chain(class.members.keys().map(Name::as_str));
                return Err(Fault::new(format!("{owner} has no attribute `{name}`"))
                    .suggest("", name, known));
            }
        }))
    }

    pub(super) fn on_records(
        &mut self,
        function: OnRecords,
        mut arguments: Arguments,
    ) -> Result<Object> {
        match function {
            OnRecords::Replace => {
                let changes = std::mem::take(&mut arguments.keywords);
                let [record] = arguments.exactly(["obj"])?;
                self.replaced(&record, changes)
            }
            OnRecords::Make => {
                let [class, items] = arguments.exactly(["cls", "iterable"])?;
                let fields = items.apply(|items| self.listed(items))?;
                self.call_with(&class.object, fields)
            }
            OnRecords::AsTuple => arguments.exactly(["obj"])?[0].apply(|record| match record {
                Object::Compound(_) if record.as_record().is_some() => Ok(as_tuple(record)),
                _ => Err(record.is_not("a dataclass")),
            }),
            OnRecords::TypeOf => {
                arguments.exactly(["object"])?[0].apply(|it| match it.as_record() {
                    Some((class, _)) => Ok(Object::Class(class)),
                    None => Err(it.is_not("a record").help("the type of a number is `x.dtype`")),
                })
            }
            OnRecords::IsInstance => {
                let [object, kind] = arguments.exactly(["obj", "class_or_tuple"])?;
                kind.apply(|kind| is_instance(&object.object, kind)).map(Object::bool)
            }
            OnRecords::PlainNamedTuple | OnRecords::NamedTuple => {
                self.named_tuple(function, arguments)
            }
            OnRecords::Dataclass
            | OnRecords::Field
            | OnRecords::Decorator(_)
            | OnRecords::NotImplemented => {
                refuse!("a kernel cannot call this")
            }
        }
    }

    fn replaced(
        &mut self,
        record: &Argument,
        mut keywords: Vec<(Name, Argument)>,
    ) -> Result<Object> {
        let (class, fields) = record.apply(|it| {
            it.as_record()
                .map(|(class, fields)| (class, fields.clone()))
                .ok_or_else(|| it.is_not("a record"))
        })?;
        for (field, object) in class.fields.iter().zip(fields.iter().cloned()) {
            if !field.options.skips_init && keywords.iter().all(|(name, _)| *name != field.name) {
                keywords.push((field.name.clone(), Argument { object, span: record.span }));
            }
        }
        self.construct(&class, Arguments { positional: Vec::new(), keywords })
    }

    /// Applies a function of numbers to each field of records of one class, or to each part of
    /// complex numbers.
    pub(super) fn partwise(
        &mut self,
        objects: &[Object],
        apply: &mut impl FnMut(&mut Self, &[Object]) -> Result<Object>,
    ) -> Result<Object> {
        if objects.iter().any(Object::is_complex) {
            let [re, im] = [0, 1]
                .map(|at| Vec::from_iter(objects.iter().map(|it| it.complex_parts()[at].clone())));
            let parts = [apply(self, &re)?, apply(self, &im)?];
            return self.on_complex(&[&Object::complex(parts)], |z| z[0]);
        }
        let Some((instance, records)) = Instance::common(&Vec::from_iter(objects)) else {
            return apply(self, objects);
        };
        let column = |at: usize| Vec::from_iter(records.iter().map(|fields| fields[at].clone()));
        let fields = (0..records[0].len()).map(|at| self.partwise(&column(at), apply));
        Ok(Sequence::new(Kind::Record(instance), fields.collect::<Result<Vec<_>>>()?).into())
    }

    /// The built-ins that take a record or a complex number as they do each of its numbers.
    pub(super) fn on_parts(
        &mut self,
        builtin: Builtin,
        arguments: &Arguments,
    ) -> Option<Result<Object>> {
        use Collective::*;
        let is_complex = arguments.positional.iter().any(|it| it.object.is_complex());
        let positions = match builtin {
            Builtin::Where => 1..3,
            Builtin::Collective(Shuffle(_)) => 0..1,
            Builtin::Collective(Reduce(_, Reduction::Sum) | Scan(_)) if is_complex => 0..1,
            _ => return None,
        };
        let objects = Vec::from_iter(
            arguments.positional.get(positions.clone())?.iter().map(|it| it.object.clone()),
        );
        (is_complex || objects[0].as_record().is_some()).then(|| {
            self.partwise(&objects, &mut |frame, parts| {
                let mut arguments = arguments.clone();
                for (argument, part) in
                    arguments.positional[positions.clone()].iter_mut().zip(parts)
                {
                    part.number()?;
                    argument.object = part.clone();
                }
                if arguments.positional.iter().any(|it| it.object.is_complex()) {
                    refuse!("only the value can be a complex number here");
                }
                frame.builtin(builtin, arguments)
            })
        })
    }
}

fn as_tuple(object: &Object) -> Object {
    match (object, object.as_record()) {
        (Object::Compound(_), Some((_, fields))) => {
            Sequence::new(Kind::Tuple, fields.iter().map(as_tuple)).into()
        }
        (Object::Tuple(items), _) => Sequence::new(items.kind(), items.iter().map(as_tuple)).into(),
        _ => object.clone(),
    }
}

/// `int`, `float` and `complex` take in every width.
pub(super) fn is_instance(object: &Object, kind: &Object) -> Result<bool> {
    let scalar = |object: &Object| match object.as_number().map(own_type) {
        Some(Type::Scalar(dtype)) => Some(dtype),
        _ => None,
    };
    let own_type = |object: &Object| {
        if let Object::Value(x) = object { Some(own_type((*x).into())) } else { None }
    };
    let sequence = object.as_sequence().map(Sequence::kind);
    Ok(match kind {
        Object::Tuple(kinds) => kinds
            .iter()
            .map(|kind| is_instance(object, kind))
            .collect::<Result<Vec<_>>>()?
            .contains(&true),
        Object::Class(class) => object.as_record().is_some_and(|(own, _)| own.descends_from(class)),
        Object::Builtin(Builtin::Convert(DType::Bool)) => scalar(object) == Some(DType::Bool),
        Object::Builtin(Builtin::Convert(dtype)) => {
            scalar(object).is_some_and(|it| it.is_float() == dtype.is_float())
        }
        Object::Builtin(Builtin::Complex(dtype)) => {
            object.is_complex()
                && dtype.is_none_or(|it| own_type(&object.complex_parts()[0]) == Some(it.into()))
        }
        &Object::Type(ty) if ty.is_numeric() => own_type(object) == Some(ty),
        Object::Foreign(name, _) if **name == *"str" => {
            matches!(object, Object::Constant(Constant::Str(_)))
        }
        _ if sequence == Some(Kind::Other) => {
            refuse!("whether this is a tuple or a list is not known")
        }
        Object::Builtin(Builtin::Iteration(Iteration::Tuple)) => {
            sequence.is_some_and(|kind| kind != Kind::List)
        }
        Object::Builtin(Builtin::Iteration(Iteration::List)) => sequence == Some(Kind::List),
        _ => return Err(kind.is_not("a record's class, or a type of numbers")),
    })
}

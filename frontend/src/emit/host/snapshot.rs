//! Answers from the objects of a running program.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use ruff_python_ast::name::{Name, UnqualifiedName};

use super::{Host, Query};
use crate::constant::Constant;
use crate::emit::decorators::block_shape;
use crate::emit::entries::Role;
use crate::emit::top_level::Folded;
use crate::emit::{Frame, Session};
use crate::fault::{Result, Span};
use crate::files::Files;
use crate::names::vocabulary::{self, Builtin};
use crate::object::{FunctionId, KernelOptions, Object};
use crate::precision::Origin;
use crate::record::{Class, ClassId, Deferred, Field, Form, Member};
use crate::sequence::{Kind, Sequence};
use crate::snapshot::{self, Snapshot, Value};

const KERNEL: FunctionId = FunctionId { file: Files::MAIN, statement: 0 };

/// Each function of the snapshot is the one statement of the file with its number.
pub(crate) struct Live<'a> {
    snapshot: &'a Snapshot,
    /// So that a long table is converted only once.
    converted: RefCell<HashMap<(*const Value, Origin), Folded>>,
    classes: Vec<Rc<Class>>,
}

impl<'a> Live<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot) -> Self {
        let classes = snapshot.classes.iter().enumerate().map(|(at, class)| class_of(at, class));
        Self { snapshot, converted: RefCell::default(), classes: classes.collect() }
    }
}

impl Host for Live<'_> {
    fn resolve(&self, frame: &mut Frame<'_, '_>, query: Query<'_>) -> Result<Option<Object>> {
        let function = &self.snapshot.functions[frame.file];
        let is_local = |name: &str| frame.local(&name.into()).is_some();
        let value = match query {
            Query::Name(name) => function.scope.get(name.as_str()),
            Query::Attribute(syntax) => UnqualifiedName::from_expr(syntax)
                .filter(|path| !is_local(path.segments()[0]))
                .and_then(|path| function.scope.get(&path.to_string())),
            Query::Member(..) => None,
            Query::InClass(position) => self.snapshot.class_values.get(position),
            Query::Default(parameter) => function.defaults.get(parameter),
            Query::Annotation(parameter) => function.annotations.get(parameter),
        };
        let Some(value) = value else { return Ok(None) };
        let key = (&raw const *value, frame.session.widths.widest());
        if !self.converted.borrow().contains_key(&key) {
            let folded =
                frame.session.at_top_level(frame.file, 0, |top| self.object(top, value))?;
            self.converted.borrow_mut().insert(key, folded);
        }
        frame.materialise(self.converted.borrow()[&key].clone()).map(Some)
    }

    fn names(&self, frame: &Frame<'_, '_>) -> Vec<String> {
        let paths = self.snapshot.functions[frame.file].scope.keys();
        paths.filter_map(|path| path.split('.').next()).map(String::from).collect()
    }

    /// Python has applied them, so only the kernel's options remain.
    fn decorators(&self, session: &mut Session<'_>, id: FunctionId) -> Vec<(Result<Object>, Span)> {
        if id != KERNEL {
            return Vec::new();
        }
        let span = Span { file: id.file, range: session.files.function(id).name.range };
        let mark = session.during(id.file, id.statement, |frame| {
            let block =
                Some(self.object(frame, &self.snapshot.block)?).filter(|it| *it != Object::NONE);
            let block = block.map(|block| block_shape(frame, &block)).transpose()?;
            Ok(Object::KernelMark(KernelOptions { block, restrict: self.snapshot.restrict }))
        });
        vec![(mark, span)]
    }

    fn entries(&self, _: &mut Session<'_>) -> (Vec<(FunctionId, Role)>, bool) {
        (vec![(KERNEL, Role::Kernel)], true)
    }

    fn is_silent(&self) -> bool {
        self.snapshot.is_silent
    }
}

impl Live<'_> {
    fn object(&self, frame: &mut Frame<'_, '_>, value: &Value) -> Result<Object> {
        Ok(match value {
            Value::None => Object::NONE,
            Value::Bool(truth) => Object::bool(*truth),
            Value::Int(number) => Constant::bounded(number.clone())?.into(),
            Value::Float(number) => Constant::float(*number).into(),
            &Value::Complex(re, im) => Object::complex_constant(re, im),
            &Value::Class(position) => Object::Class(self.classes[position].clone()),
            Value::Record(position, values) => {
                let (class, mut fields) = (&self.classes[*position], Vec::new());
                for (field, value) in class.fields.iter().zip(values) {
                    let given = self.object(frame, value)?;
                    fields.push(frame.field_value(field, given)?);
                }
                frame.record(class, fields)?
            }
            Value::Str(text) => Constant::Str(text.as_str().into()).into(),
            Value::Tuple(items) | Value::List(items) => {
                let kind = if matches!(value, Value::List(_)) { Kind::List } else { Kind::Tuple };
                let items = items.iter().map(|item| self.object(frame, item));
                Sequence::limited(kind, items.collect::<Result<Vec<_>>>()?)?.into()
            }
            Value::Dictionary(entries) => {
                let entries = entries
                    .iter()
                    .map(|[key, value]| Ok((self.object(frame, key)?, self.object(frame, value)?)));
                let entries = entries.collect::<Result<Vec<_>>>()?;
                frame.dictionary(entries)?
            }
            Value::Builtin(path) => match path.rsplit_once('.') {
                Some((module, name)) => frame.attribute_of_module(module, &name.into())?,
                None if vocabulary::is_built_in(path) => Object::Module(path.as_str().into()),
                None => vocabulary::python(path).unwrap_or_else(|| Object::foreign(path)),
            },
            Value::Typed(pair) => {
                let (dtype, number) =
                    (self.object(frame, &pair[0])?, self.object(frame, &pair[1])?);
                match dtype {
                    Object::Builtin(Builtin::Complex(dtype)) => {
                        frame.annotated_complex(&number, dtype)?
                    }
                    _ => frame.unstored(frame.convert(&number, dtype.dtype_argument()?.into())?)?,
                }
            }
            Value::Subscripted(pair) => {
                let (generic, subscript) =
                    (self.object(frame, &pair[0])?, self.object(frame, &pair[1])?);
                frame.subscripted_type(&generic, &subscript)?
            }
            &Value::Function(file) => Object::Function(FunctionId { file, statement: 0 }),
            Value::Unusable(why) => Object::Foreign(why.name.as_str().into(), Some(why.clone())),
        })
    }
}

fn class_of(position: usize, live: &snapshot::Class) -> Rc<Class> {
    let field = |field: &snapshot::Field| Field {
        name: Name::new(&field.name),
        annotation: field.annotation.map(Deferred::Live),
        default: field.default.map(Deferred::Live),
        options: field.options,
    };
    let methods = live.methods.iter().map(|(name, &(binding, file))| {
        (Name::new(name), Member::Function(binding, FunctionId { file, statement: 0 }))
    });
    let attributes = live
        .attributes
        .iter()
        .map(|(name, &value)| (Name::new(name), Member::Value(Deferred::Live(value))));
    Rc::new(Class {
        id: ClassId::Live(position),
        name: live.name.as_str().into(),
        ancestors: live.ancestors.iter().copied().map(ClassId::Live).collect(),
        form: live.dataclass.map_or(Form::Tuple, |[is_frozen, has_eq, has_order]| {
            Form::Dataclass { is_frozen, has_eq, has_order }
        }),
        fields: live.fields.iter().map(field).collect(),
        members: methods.chain(attributes).collect(),
    })
}

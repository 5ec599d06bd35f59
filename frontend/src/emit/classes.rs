//! Reads the definitions of record classes: `class` statements, and calls of `namedtuple`.

use std::collections::BTreeMap;
use std::rc::Rc;

use ruff_python_ast::name::Name;
use ruff_python_ast::{
    Decorator, Expr, Keyword, Stmt, StmtAnnAssign, StmtClassDef, StmtFunctionDef,
};
use ruff_text_size::Ranged;

use super::Frame;
use super::arguments::Arguments;
use super::operators::Truth;
use crate::constant::Constant;
use crate::fault::{Fault, Result, refuse};
use crate::names::locals::Uses;
use crate::names::nested::Scope;
use crate::names::vocabulary::{Builtin, OnRecords};
use crate::object::Object;
use crate::record::{
    Binding, Class, ClassId, Deferred, Field, FieldOptions, Form, Member, Written,
};

/// A class whose body is being read.
struct Reader<'f, 's, 'p> {
    frame: &'f mut Frame<'s, 'p>,
    class: Class,
    /// Whether annotations declare fields. In a plain subclass they do not.
    takes_fields: bool,
    is_keyword_only: bool,
}

impl Frame<'_, '_> {
    /// `None` if the class is neither a named tuple nor a dataclass. The frame is its statement's.
    pub(super) fn record_class(&mut self, syntax: &StmtClassDef) -> Result<Option<Class>> {
        let mut class = Class {
            id: ClassId::Written(self.span(&syntax.name)),
            name: syntax.name.as_str().into(),
            ancestors: Vec::new(),
            form: Form::Tuple,
            fields: Vec::new(),
            members: BTreeMap::new(),
        };
        let (mut is_record, mut takes_fields, mut obstacle) = (false, false, None);
        for base in syntax.bases() {
            match self.quiet_expression(base) {
                Some(Object::Builtin(Builtin::OnRecords(OnRecords::NamedTuple))) => {
                    (is_record, takes_fields) = (true, true)
                }
                Some(Object::Class(base)) if !is_record => {
                    let ancestors = base.ancestors.iter().copied().chain([base.id]).collect();
                    (is_record, class) = (
                        true,
                        Class { id: class.id, name: class.name, ancestors, ..(*base).clone() },
                    );
                }
                Some(Object::Foreign(name, _)) if matches!(&*name, "object" | "typing.Generic") => {
                }
                _ => obstacle = Some((base.range(), "base class")),
            }
        }
        let mut is_keyword_only = false;
        for decorator in &syntax.decorator_list {
            let Some(keywords) = self.use_of(&decorator.expression, OnRecords::Dataclass) else {
                obstacle = Some((decorator.range, "decorator"));
                continue;
            };
            let (is_frozen, has_eq) =
                (self.flag(keywords, "frozen", false)?, self.flag(keywords, "eq", true)?);
            class.form = Form::Dataclass {
                is_frozen,
                has_eq,
                has_order: self.flag(keywords, "order", false)?,
            };
            is_keyword_only = self.flag(keywords, "kw_only", false)?;
            // The methods that the decorator writes hide the inherited ones.
            class.members.retain(|name, _| !(name == "__init__" || has_eq && name == "__eq__"));
            (is_record, takes_fields) = (true, true);
        }
        if !is_record {
            return Ok(None);
        }
        if let Some((range, what)) =
            obstacle.or(syntax.keywords().first().map(|it| (it.range, "option")))
        {
            return Err(Fault::new(format!("a kernel cannot use a record with this {what}"))
                .at(self.span(range)));
        }
        let mut reader = Reader { frame: self, class, takes_fields, is_keyword_only };
        for statement in &syntax.body {
            reader.statement(statement).map_err(|fault| fault.at(reader.frame.span(statement)))?;
        }
        Ok(Some(reader.class))
    }

    fn quiet_expression(&mut self, expression: &Expr) -> Option<Object> {
        let (file, statement) = (self.file, self.visible);
        self.session.quietly(|session| {
            session.during(file, statement, |frame| frame.expression(expression).ok())
        })
    }

    /// The keywords, if the expression is this function or a call of it.
    fn use_of<'e>(&mut self, expression: &'e Expr, function: OnRecords) -> Option<&'e [Keyword]> {
        let (callee, keywords) = match expression {
            Expr::Call(call) => (&*call.func, &call.arguments.keywords[..]),
            other => (other, &[][..]),
        };
        let is_path = callee.is_name_expr() || callee.is_attribute_expr();
        (is_path && self.quiet_expression(callee)? == Object::Builtin(Builtin::OnRecords(function)))
            .then_some(keywords)
    }

    fn flag(&mut self, keywords: &[Keyword], name: &str, default: bool) -> Result<bool> {
        let Some(value) = keyword(keywords, name) else { return Ok(default) };
        match self.condition(value)? {
            Truth::Known(truth) => Ok(truth),
            Truth::Runtime(_) => refuse!("`{name}` must be a constant"),
        }
    }

    /// Calling `collections.namedtuple` or `typing.NamedTuple`.
    pub(super) fn named_tuple(
        &mut self,
        function: OnRecords,
        arguments: Arguments,
    ) -> Result<Object> {
        let ([name, listed], [defaults]) =
            arguments.take(["typename", "field_names"], ["defaults"])?;
        let items = listed.apply(|listed| match listed {
            Object::Constant(Constant::Str(text)) => {
                let names = text.split([',', ' ', '\t', '\n']).filter(|name| !name.is_empty());
                Ok(names.map(|name| Constant::Str(name.into()).into()).collect())
            }
            _ => self.listed(listed),
        })?;
        let mut fields = Vec::new();
        for item in &items {
            let (name, annotation) = match item.items() {
                [name, kind] if function == OnRecords::NamedTuple => {
                    (name, Some(Deferred::Known(kind.clone())))
                }
                _ => (item, None),
            };
            let name = Name::new(&*listed.apply(|_| name.text("a field's name"))?);
            fields.push(Field {
                name,
                annotation,
                default: None,
                options: FieldOptions::default(),
            });
        }
        for given in defaults.iter().filter(|it| it.object != Object::NONE) {
            for (field, default) in fields.iter_mut().rev().zip(given.object.items().iter().rev()) {
                field.default = Some(Deferred::Known(default.clone()));
            }
        }
        if !defaults.iter().chain([&listed]).all(|it| it.object.is_compile_time()) {
            refuse!("the defaults of a `namedtuple` must be literals"; "write a class that derives from `NamedTuple`");
        }
        Ok(Object::Class(Rc::new(Class {
            id: ClassId::Written(self.span(self.current)),
            name: name.apply(|name| name.text("the class's name"))?,
            ancestors: Vec::new(),
            form: Form::Tuple,
            fields,
            members: BTreeMap::new(),
        })))
    }
}

fn keyword<'e>(keywords: &'e [Keyword], name: &str) -> Option<&'e Expr> {
    keywords.iter().find(|it| it.arg.as_deref() == Some(name)).map(|it| &it.value)
}

impl Reader<'_, '_, '_> {
    fn statement(&mut self, statement: &Stmt) -> Result<()> {
        match statement {
            Stmt::FunctionDef(function) => self.method(function),
            Stmt::AnnAssign(declaration) if let Expr::Name(name) = &*declaration.target => {
                self.declaration(&name.id, declaration)?;
            }
            Stmt::Assign(assign) if assign.targets.iter().all(Expr::is_name_expr) => {
                for target in assign.targets.iter().filter_map(Expr::as_name_expr) {
                    self.attribute(&target.id, &assign.value);
                }
            }
            Stmt::Expr(_) | Stmt::Pass(_) => {}
            _ => refuse!("a record's class can hold only fields, methods and assignments to names"),
        }
        Ok(())
    }

    /// Any other decorator is refused if the method is called.
    fn method(&mut self, function: &StmtFunctionDef) {
        let is_setter = |it: &Decorator| {
            it.expression
                .as_attribute_expr()
                .is_some_and(|it| matches!(it.attr.as_str(), "setter" | "deleter"))
        };
        if function.decorator_list.iter().any(is_setter) {
            return;
        }
        let binding = function.decorator_list.iter().find_map(|it| {
            match self.frame.quiet_expression(&it.expression)? {
                Object::Builtin(Builtin::OnRecords(OnRecords::Decorator(binding))) => Some(binding),
                _ => None,
            }
        });
        let study = || Scope::of_method(function, self.frame.visible);
        let Some((id, _)) = self.frame.session.files.scope_at(self.frame.span(function), study)
        else {
            return;
        };
        self.class.members.insert(
            function.name.id.clone(),
            Member::Function(binding.unwrap_or(Binding::Instance), id),
        );
    }

    /// `__radd__ = __add__` gives a method a second name.
    fn attribute(&mut self, name: &Name, value: &Expr) {
        let earlier =
            value.as_name_expr().and_then(|other| self.class.members.get(&other.id).cloned());
        let member = earlier.unwrap_or_else(|| Member::Value(self.written(value, false)));
        self.class.members.insert(name.clone(), member);
    }

    fn declaration(&mut self, name: &Name, syntax: &StmtAnnAssign) -> Result<()> {
        let text = self.frame.session.files.get(self.frame.file).text_at(syntax.annotation.range());
        let head =
            text.split('[').next().unwrap_or_default().rsplit('.').next().unwrap_or_default();
        match head.trim_matches(['"', '\'']) {
            "KW_ONLY" => self.is_keyword_only = true,
            "InitVar" => refuse!("a kernel cannot use a dataclass with an `InitVar`"),
            head if head == "ClassVar" || !self.takes_fields => {
                syntax.value.iter().for_each(|value| self.attribute(name, value));
            }
            _ => {
                let field = self.field(name, syntax)?;
                match self.class.position(name) {
                    Some(inherited) => self.class.fields[inherited] = field,
                    None => self.class.fields.push(field),
                }
            }
        }
        Ok(())
    }

    fn field(&mut self, name: &Name, syntax: &StmtAnnAssign) -> Result<Field> {
        let mut default = syntax.value.as_deref();
        let mut options =
            FieldOptions { is_keyword_only: self.is_keyword_only, ..FieldOptions::default() };
        if let Some(keywords) = default.and_then(|value| self.frame.use_of(value, OnRecords::Field))
        {
            let factory = keyword(keywords, "default_factory");
            default = factory.or(keyword(keywords, "default"));
            options = FieldOptions {
                has_factory: factory.is_some(),
                is_keyword_only: self.frame.flag(keywords, "kw_only", self.is_keyword_only)?,
                skips_init: !self.frame.flag(keywords, "init", true)?,
                skips_compare: !self.frame.flag(keywords, "compare", true)?,
                skips_repr: !self.frame.flag(keywords, "repr", true)?,
            };
        }
        let (annotation, default) =
            (self.written(&syntax.annotation, true), default.map(|it| self.written(it, false)));
        Ok(Field { name: name.clone(), annotation: Some(annotation), default, options })
    }

    fn written(&self, syntax: &Expr, is_annotation: bool) -> Deferred {
        let earlier = |name: Name| {
            let deferred = match self.class.members.get(&name) {
                Some(Member::Value(value)) => value.clone(),
                Some(&Member::Function(_, id)) => Deferred::Known(Object::Function(id)),
                None => self.class.fields[self.class.position(&name)?].default.clone()?,
            };
            Some((name, deferred))
        };
        let scope = Uses::of_expressions([syntax]).read.into_iter().filter_map(earlier).collect();
        let (file, statement, syntax) = (self.frame.file, self.frame.visible, syntax.clone());
        Deferred::Written(Rc::new(Written { file, statement, syntax, is_annotation, scope }))
    }
}

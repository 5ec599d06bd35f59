//! Matches the arguments of a call with the parameters.

use std::collections::HashSet;

use ruff_python_ast::name::Name;
use ruff_python_ast::{self as ast, Expr};

use super::{Frame, dictionaries};
use crate::fault::{Fault, Result, Span, refuse};
use crate::object::Object;

#[derive(Clone)]
pub(super) struct Argument {
    pub(super) object: Object,
    pub(super) span: Span,
}

impl Argument {
    /// Uses the object, so that an error points at the argument.
    pub(super) fn apply<T>(&self, use_it: impl FnOnce(&Object) -> Result<T>) -> Result<T> {
        use_it(&self.object).map_err(|fault| fault.at(self.span))
    }
}

#[derive(Clone)]
pub(super) struct Arguments {
    pub(super) positional: Vec<Argument>,
    pub(super) keywords: Vec<(Name, Argument)>,
}

impl Frame<'_, '_> {
    pub(super) fn argument(&mut self, expression: &Expr) -> Result<Argument> {
        Ok(Argument { object: self.expression(expression)?, span: self.span(expression) })
    }

    pub(super) fn arguments(&mut self, syntax: &ast::Arguments) -> Result<Arguments> {
        let mut positional = Vec::new();
        for expression in &syntax.args {
            let span = self.span(expression);
            positional.extend(
                self.unpack_starred(expression)?
                    .into_iter()
                    .map(|object| Argument { object, span }),
            );
        }
        let mut keywords = Vec::new();
        for keyword in &syntax.keywords {
            let value = self.argument(&keyword.value)?;
            match &keyword.arg {
                Some(name) => keywords.push((name.id.clone(), value)),
                None => keywords.extend(dictionaries::keywords(&value)?),
            }
        }
        Ok(Arguments { positional, keywords })
    }

    /// Takes out what a function's `*` and `**` parameters hold, if it has them.
    pub(super) fn variadic(
        &self,
        syntax: &ast::Parameters,
        arguments: &mut Arguments,
    ) -> Result<[Option<Object>; 2]> {
        let Arguments { positional, keywords } = arguments;
        let named = positional.len().min(syntax.posonlyargs.len() + syntax.args.len());
        let rest = syntax
            .vararg
            .as_ref()
            .map(|_| Object::tuple(positional.drain(named..).map(|it| it.object)));
        let others = syntax.kwarg.as_ref().map(|_| {
            let is_known = |name: &Name| {
                syntax.args.iter().chain(&syntax.kwonlyargs).any(|it| it.name().id == *name)
            };
            let (mut seen, mut entries) = (HashSet::new(), Vec::new());
            for (name, value) in keywords.extract_if(.., |(name, _)| !is_known(name)) {
                if !seen.insert(name.clone()) {
                    return Err(Fault::new(format!("`{name}` is given twice")).at(value.span));
                }
                entries.push((Object::string(&name), value.object));
            }
            self.dictionary(entries)
        });
        Ok([rest.transpose()?, others.transpose()?])
    }
}

impl Arguments {
    pub(super) const NONE: Self = Self { positional: Vec::new(), keywords: Vec::new() };

    pub(super) fn of(objects: impl IntoIterator<Item = Object>, span: Span) -> Self {
        let positional = objects.into_iter().map(|object| Argument { object, span }).collect();
        Self { positional, keywords: Vec::new() }
    }

    /// One argument or none for each name. Only the first `positions` may be given by position,
    /// and only those from `first_named` on by name.
    pub(super) fn matched(
        self,
        names: &[&str],
        first_named: usize,
        positions: usize,
    ) -> Result<Vec<Option<Argument>>> {
        if let Some(extra) = self.positional.get(positions) {
            let (given, plural) = (self.positional.len(), if positions == 1 { "" } else { "s" });
            let message =
                format!("this function takes at most {positions} argument{plural}, not {given}");
            return Err(Fault::new(message).at(extra.span));
        }
        let mut matched: Vec<_> = self.positional.into_iter().map(Some).collect();
        matched.resize(names.len(), None);
        for (name, argument) in self.keywords {
            let (span, named) = (argument.span, &names[first_named..]);
            let Some(position) = named.iter().position(|&known| name == known) else {
                let fault = Fault::new(format!("this function takes no argument named `{name}`"));
                return Err(fault.suggest("", &name, named.iter().copied()).at(span));
            };
            if matched[first_named + position].replace(argument).is_some() {
                return Err(Fault::new(format!("`{name}` is given twice")).at(span));
            }
        }
        Ok(matched)
    }

    /// The arguments that must be given, and those that may.
    pub(super) fn take<const R: usize, const O: usize>(
        self,
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<([Argument; R], [Option<Argument>; O])> {
        let mut matched = self.matched(&[&required[..], &optional].concat(), 0, R + O)?;
        if let Some((name, _)) =
            required.iter().zip(&matched).find(|(_, argument)| argument.is_none())
        {
            return Err(missing(name));
        }
        let required = std::array::from_fn(|i| matched[i].take().expect("none is missing"));
        Ok((required, std::array::from_fn(|i| matched[R + i].take())))
    }

    pub(super) fn exactly<const R: usize>(self, names: [&str; R]) -> Result<[Argument; R]> {
        Ok(self.take(names, [])?.0)
    }

    pub(super) fn optional<const O: usize>(
        self,
        names: [&str; O],
    ) -> Result<[Option<Argument>; O]> {
        Ok(self.take([], names)?.1)
    }

    /// Removes an argument that can only be given by name.
    pub(super) fn take_keyword(&mut self, name: &str) -> Option<Argument> {
        let position = self.keywords.iter().position(|(given, _)| given == name)?;
        Some(self.keywords.remove(position).1)
    }

    pub(super) fn hold_tile(&self) -> bool {
        let named = self.keywords.iter().map(|(_, argument)| argument);
        self.positional.iter().chain(named).any(|argument| argument.object.holds_tile())
    }

    /// Any number of arguments, none of them named.
    pub(super) fn unnamed(self) -> Result<Vec<Argument>> {
        if let Some((name, _)) = self.keywords.first() {
            refuse!("this function takes no argument named `{name}`");
        }
        Ok(self.positional)
    }
}

pub(super) fn missing(name: &str) -> Fault {
    Fault::new(format!("this call lacks the argument `{name}`"))
}

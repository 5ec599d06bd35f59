//! What may change a global behind the back of its top-level bindings, from any file.
//!
//! A change that is spelled out counts wherever it stands. Handing a list to unknown code counts
//! only where importing the file may do it, since a kernel's own calls cannot change one.

use std::collections::{HashMap, HashSet, VecDeque};

use ruff_python_ast::name::Name;
use ruff_python_ast::{self as ast, Expr, ExprCall};
use ruff_text_size::{Ranged, TextRange};

use super::flows::{Action, Scoped, Source, Variable, result_of};
use super::globals::Global;
use super::origins::{Origin, Origins};
use crate::fault::Span;

/// Built-ins that only read their arguments, and whose results may share the items.
const COPYING: &str =
    "dict enumerate frozenset iter list max min reversed set sorted sum tuple zip";
/// Built-ins and methods that only read their arguments.
const READING: &str = "abs all any bool bytes count divmod float format index int isinstance join \
    len pow print range repr round str type";
/// Packages that change no list, except to shuffle it.
const READING_PACKAGES: &str = "math numpy oven torch";

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

#[derive(Default)]
pub(crate) struct Changes {
    /// By module, for one name or for all.
    rebindings: HashMap<(String, Option<Name>), Span>,
    /// With the fewest subscripts that give a list which may be changed.
    mutations: HashMap<Variable, (usize, Span)>,
    /// The variables through which an attribute may be set, directly and also by a method.
    attributes: [HashMap<Variable, (usize, Span)>; 2],
}

impl Changes {
    pub(super) fn of(origins: &mut Origins<'_>) -> Self {
        let actions = std::mem::take(&mut origins.flows.actions);
        let (on_import, pending, changes) =
            (run_on_import(origins), VecDeque::new(), Self::default());
        let attributes = [false, true]
            .map(|by_methods| attribute_changes(origins, &actions, &on_import, by_methods));
        let mut search = Search { origins, pending, changes: Self { attributes, ..changes } };
        for (scope, name, range) in search.origins.flows.declared_global.clone() {
            if let Some(span) = search.span(scope, range) {
                search.rebind_own(scope, Some(name.clone()), span);
            }
        }
        for (scoped, action, range) in actions {
            match (action, search.span(scoped.0, range)) {
                (Action::Mutate, Some(span)) => search.reach(scoped, 0, span),
                (Action::Rebind(name), Some(span)) => search.rebind(scoped, Some(name), span),
                (Action::Expose(depth), Some(span)) if on_import.contains(&scoped.0) => {
                    search.reach(scoped, depth, span);
                }
                _ => {}
            }
        }
        for (scope, call) in search.origins.flows.calls.clone() {
            if let Some(span) = search.span(scope, call.range()) {
                search.call((scope, call), on_import.contains(&scope), span);
            }
        }
        search.finish()
    }

    /// Where the name may come to stand for something else.
    pub(crate) fn rebinding(&self, module: &str, name: &Name) -> Option<Span> {
        let find = |name| self.rebindings.get(&(module.into(), name)).copied();
        find(Some(name.clone())).or_else(|| find(None))
    }

    /// Where an attribute may be set in what the name holds.
    pub(crate) fn attribute_change(
        &self,
        file: usize,
        name: &Name,
        by_methods: bool,
    ) -> Option<Span> {
        Some(self.attributes[usize::from(by_methods)].get(&(file, name.clone()))?.1)
    }

    /// Where a list may be changed in place that the name gives after this many subscripts or more.
    pub(crate) fn mutation(&self, file: usize, name: &Name) -> Option<(usize, Span)> {
        self.mutations.get(&(file, name.clone())).copied()
    }
}

/// Follows each assignment of an attribute back to the variables that may hold its owner. If a
/// method may make one, so may any call of a method during the import.
fn attribute_changes<'a>(
    origins: &mut Origins<'a>,
    actions: &[(Scoped<'a>, Action, TextRange)],
    on_import: &HashSet<usize>,
    by_methods: bool,
) -> HashMap<Variable, (usize, Span)> {
    let assignments = actions.iter().filter(|it| matches!(it.1, Action::Rebind(_)));
    let mut owners: Vec<_> = assignments.map(|&(owner, _, range)| (owner, range)).collect();
    let is_in_method = |&((scope, _), _): &(Scoped<'a>, _)| {
        let scope = &origins.flows.scopes[scope];
        scope.parent.is_some_and(|class| class >= origins.files.len())
            && scope.function.is_some_and(|it| !is_among("__init__ __post_init__", &it.name))
    };
    let has_mutators = by_methods && owners.iter().any(is_in_method);
    for &(scope, call) in origins.flows.calls.iter().filter(|it| on_import.contains(&it.0)) {
        let is_launched =
            origins.flows.scopes[scope].function.is_some_and(|it| !it.decorator_list.is_empty());
        let owner = match &*call.func {
            Expr::Name(name) if name.id == "setattr" => call.arguments.args.first(),
            Expr::Attribute(method) if has_mutators && !is_launched => Some(&*method.value),
            _ => None,
        };
        owners.extend(owner.map(|owner| ((scope, owner), call.range())));
    }
    let mut search = Search { origins, pending: VecDeque::new(), changes: Changes::default() };
    for ((scope, mut owner), range) in owners {
        let Some(span) = search.span(scope, range) else { continue };
        search.reach((scope, owner), 0, span);
        while let Expr::Attribute(inner) = owner {
            owner = &inner.value;
            search.reach((scope, owner), 0, span);
        }
    }
    search.finish().mutations
}

/// The scopes that importing the files may run. A function may run if its name is mentioned.
fn run_on_import(origins: &mut Origins<'_>) -> HashSet<usize> {
    let mut pending: Vec<_> = (0..origins.files.len()).collect();
    let (mut by_name, mut inside) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for index in 0..origins.flows.scopes.len() {
        let scope = &origins.flows.scopes[index];
        match (scope.parent.filter(|_| !scope.is_script_only), scope.function) {
            (Some(parent), Some(function)) if parent < origins.files.len() => {
                by_name.entry(function.name.as_str()).or_default().push(index);
                for decorator in &function.decorator_list {
                    let callers = origins.of((parent, &decorator.expression));
                    pending.extend((!callers.iter().all(Origin::is_of_oven)).then_some(index));
                }
            }
            (Some(parent), _) => inside.entry(parent).or_default().push(index),
            (None, _) => {}
        }
    }
    let mut running = HashSet::new();
    while let Some(scope) = pending.pop() {
        running.insert(scope);
        pending.extend(inside.remove(&scope).unwrap_or_default());
        for name in &origins.flows.scopes[scope].mentions {
            pending.extend(by_name.remove(name).unwrap_or_default());
        }
    }
    running
}

/// Follows each change back through every variable that may hold the same list.
struct Search<'o, 'a> {
    origins: &'o mut Origins<'a>,
    pending: VecDeque<(Variable, usize, Span)>,
    changes: Changes,
}

impl<'a> Search<'_, 'a> {
    /// `None` for code that runs only in a script.
    fn span(&self, scope: usize, range: TextRange) -> Option<Span> {
        let scope = &self.origins.flows.scopes[scope];
        (!scope.is_script_only).then_some(Span { file: scope.file, range })
    }

    fn rebind_own(&mut self, scope: usize, name: Option<Name>, span: Span) {
        let module = self.origins.files[self.origins.flows.scopes[scope].file].module.clone();
        self.changes.rebindings.entry((module, name)).or_insert(span);
    }

    fn rebind(&mut self, owner: Scoped<'a>, name: Option<Name>, span: Span) {
        for origin in self.origins.of(owner) {
            match origin {
                // A module can find itself there.
                Origin::Dotted(path) if path == "sys.modules" => {
                    self.rebind_own(owner.0, name.clone(), span);
                }
                Origin::Dotted(module) => {
                    self.changes.rebindings.entry((module, name.clone())).or_insert(span);
                }
                _ => {}
            }
        }
    }

    fn call(&mut self, (scope, call): Scoped<'a, ExprCall>, runs_on_import: bool, span: Span) {
        let method = call.func.as_attribute_expr().map(|method| method.attr.as_str());
        let mut is_followed = true;
        for origin in self.origins.of((scope, &call.func)) {
            is_followed &= match (&origin, &call.arguments.args[..]) {
                (Origin::Builtin(name), [owner, attribute, ..])
                    if is_among("setattr delattr", name) =>
                {
                    let name = attribute.as_string_literal_expr();
                    self.rebind((scope, owner), name.map(|it| Name::new(it.value.to_str())), span);
                    false
                }
                (Origin::Builtin(name), [_]) if name == "exec" && runs_on_import => {
                    self.rebind_own(scope, None, span);
                    false
                }
                (Origin::Builtin(name), _) => is_among(COPYING, name) || is_among(READING, name),
                (Origin::Dotted(path), _) => {
                    let package = path.split('.').next().unwrap_or_default();
                    is_among(READING_PACKAGES, package) && !path.ends_with(".shuffle")
                }
                (&Origin::Function(function), _) => self.origins.follows(call, function),
                _ => method.is_some_and(|method| is_among(READING, method)),
            };
        }
        if runs_on_import && !is_followed {
            let keywords = call.arguments.keywords.iter().map(|keyword| &keyword.value);
            for argument in call.arguments.args.iter().chain(keywords) {
                self.reach((scope, argument), 0, span);
            }
        }
    }

    /// Notes that a list may be changed which the expression gives after `depth` subscripts or more.
    fn reach(&mut self, (scope, expression): Scoped<'a>, depth: usize, span: Span) {
        let (in_copy, in_item) = (depth.max(1), depth.saturating_sub(1));
        let (parts, depth): (Vec<&Expr>, _) = match expression {
            Expr::Name(name) => {
                let variable = self.origins.flows.variable(scope, &name.id);
                return self.pending.push_back((variable, depth, span));
            }
            Expr::Attribute(member) if member.attr.id == "__dict__" && depth == 0 => {
                return self.rebind((scope, &member.value), None, span);
            }
            Expr::Attribute(member) => {
                for origin in self.origins.of((scope, &member.value)) {
                    if let Origin::Dotted(module) = origin {
                        self.reach_member(&module, member.attr.id.clone(), depth, span);
                    }
                }
                return;
            }
            Expr::Call(call) => return self.reach_result((scope, call), depth, span),
            Expr::Subscript(item) if item.slice.is_slice_expr() => (vec![&item.value], in_copy),
            Expr::Subscript(ast::ExprSubscript { value, .. })
            | Expr::Starred(ast::ExprStarred { value, .. }) => (vec![value], depth + 1),
            Expr::BinOp(pair) => (vec![&pair.left, &pair.right], in_copy),
            Expr::If(choice) => (vec![&choice.body, &choice.orelse], depth),
            Expr::BoolOp(chain) => (chain.values.iter().collect(), depth),
            Expr::Named(named) => (vec![&named.target], depth),
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                (elts.iter().collect(), in_item)
            }
            Expr::Dict(dictionary) => (dictionary.iter_values().collect(), in_item),
            Expr::ListComp(ast::ExprListComp { elt, .. })
            | Expr::Generator(ast::ExprGenerator { elt, .. })
            | Expr::DictComp(ast::ExprDictComp { value: elt, .. }) => (vec![elt], in_item),
            _ => return,
        };
        parts.into_iter().for_each(|part| self.reach((scope, part), depth, span));
    }

    fn reach_member(&mut self, module: &str, name: Name, depth: usize, span: Span) {
        self.pending.extend(self.origins.file_of(module).map(|file| ((file, name), depth, span)));
    }

    fn reach_result(&mut self, (scope, call): Scoped<'a, ExprCall>, depth: usize, span: Span) {
        for origin in self.origins.of((scope, &call.func)) {
            match (origin, &call.arguments.args[..]) {
                (Origin::Function(function), _) => {
                    self.pending.push_back((result_of(function), depth, span));
                }
                (Origin::Builtin(name), []) if is_among("globals locals vars", &name) => {
                    self.rebind_own(scope, None, span);
                }
                (Origin::Builtin(name), [owner]) if name == "vars" => {
                    self.rebind((scope, owner), None, span);
                }
                (Origin::Builtin(name), arguments) if is_among(COPYING, &name) => {
                    let picks = arguments.len() > 1 && is_among("max min", &name);
                    let depth = if picks { depth } else { 1 };
                    arguments.iter().for_each(|it| self.reach((scope, it), depth, span));
                    // As in `dict(rows=rows)`.
                    call.arguments
                        .keywords
                        .iter()
                        .for_each(|it| self.reach((scope, &it.value), 0, span));
                }
                _ => {}
            }
        }
        // As in `rows.copy()` and `tables.get(key)`.
        if let Expr::Attribute(method) = &*call.func {
            self.reach((scope, &method.value), 1, span);
        }
    }

    fn finish(mut self) -> Changes {
        while let Some((variable, depth, span)) = self.pending.pop_front() {
            if self.changes.mutations.get(&variable).is_some_and(|&(known, _)| known <= depth) {
                continue;
            }
            for source in self.origins.sources(&variable) {
                match source {
                    Source::Value(scoped, subscripts) => {
                        self.reach(scoped, depth + subscripts, span)
                    }
                    Source::Import(Global::Imported { module, name }) => {
                        self.reach_member(&module, name, depth, span);
                    }
                    _ => {}
                }
            }
            self.changes.mutations.insert(variable, (depth, span));
        }
        self.changes
    }
}

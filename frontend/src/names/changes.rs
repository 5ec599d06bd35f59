//! What may change a global behind the back of its top-level bindings, from any file.

use std::collections::{HashMap, VecDeque};

use ruff_python_ast::name::Name;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprContext, ExprList, ExprTuple, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::globals::{END_OF_FILE, Global, submodule};
use super::locals::{Uses, root_name};
use crate::fault::Span;
use crate::files::File;

/// Methods that change a list in place.
const MUTATORS: [&str; 8] =
    ["append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    /// By `global`, or as an attribute of its module.
    Rebound,
    Mutated,
    /// To `+=`, or to a call whose result is dropped, such as `shuffle(TABLE)`.
    Passed,
}

/// A name and its attributes, as in `helpers.TABLE`.
type Dotted = Vec<Name>;

/// The first place at which each global of each file may be changed in each way.
pub(crate) struct Changes(HashMap<(usize, Name, Kind), Span>);

impl Changes {
    pub(crate) fn of(files: &[File], modules: &HashMap<String, Option<usize>>) -> Self {
        let finders: Vec<_> = files.iter().map(Finder::of).collect();
        let mut pending = VecDeque::new();
        for (file, finder) in finders.iter().enumerate() {
            pending.extend(finder.changes.iter().map(|(target, kind, range)| {
                (file, target.clone(), *kind, Span { file, range: *range })
            }));
        }
        let file_of = |module: &str| *modules.get(module)?;
        let mut changes = HashMap::new();
        while let Some((file, target, kind, span)) = pending.pop_front() {
            let binding = files[file].globals.latest(&target[0], END_OF_FILE).map(|(_, it)| it);
            if let [_, packages @ .., name] = &target[..] {
                let outer = match binding {
                    Some(Global::Module(module)) => module.clone(),
                    Some(Global::Imported { module, name }) => submodule(module, name),
                    _ => continue,
                };
                let module = packages.iter().fold(outer, |outer, name| submodule(&outer, name));
                pending.extend(file_of(&module).map(|file| (file, vec![name.clone()], kind, span)));
                continue;
            }
            let key = (file, target[0].clone(), kind);
            if changes.contains_key(&key) {
                continue;
            }
            changes.insert(key, span);
            if kind == Kind::Rebound {
                continue;
            }
            // The list's other names see the change too.
            if let Some(Global::Imported { module, name }) = binding {
                pending.extend(file_of(module).map(|file| (file, vec![name.clone()], kind, span)));
            }
            for alias in finders[file].aliases.get(&target[0]).into_iter().flatten() {
                // An item that is passed on is most likely a number.
                if kind == Kind::Mutated || !alias.is_item {
                    pending.push_back((file, alias.of.clone(), kind, span));
                }
            }
        }
        Self(changes)
    }

    /// Where the name may come to stand for something else.
    pub(crate) fn rebinding(&self, file: usize, name: &Name) -> Option<Span> {
        self.0.get(&(file, name.clone(), Kind::Rebound)).copied()
    }

    /// Where the name's list may be changed in place.
    pub(crate) fn mutation(&self, file: usize, name: &Name) -> Option<Span> {
        let find = |kind| self.0.get(&(file, name.clone(), kind)).copied();
        find(Kind::Mutated).or_else(|| find(Kind::Passed))
    }
}

/// What a top-level name shares its list with.
struct Alias {
    of: Dotted,
    is_item: bool,
}

/// Finds the changes that one file spells out.
#[derive(Default)]
struct Finder {
    changes: Vec<(Dotted, Kind, TextRange)>,
    aliases: HashMap<Name, Vec<Alias>>,
    /// The variables of the function being visited.
    locals: Option<Uses>,
}

/// Leaves out subscripts: `a.b[i]` gives `a.b`.
fn dotted(expression: &Expr) -> Option<Dotted> {
    match expression {
        Expr::Name(name) => Some(vec![name.id.clone()]),
        Expr::Subscript(item) => dotted(&item.value),
        Expr::Attribute(member) => {
            Some([dotted(&member.value)?, vec![member.attr.id.clone()]].concat())
        }
        _ => None,
    }
}

impl Finder {
    fn of(file: &File) -> Self {
        let mut finder = Self::default();
        finder.visit_body(&file.body);
        finder
    }

    fn change(&mut self, target: &Expr, kind: Kind, range: TextRange) {
        let is_local = |name| self.locals.as_ref().is_some_and(|uses| uses.bound.contains(name));
        if !root_name(target).is_some_and(is_local) {
            self.changes.extend(dotted(target).map(|target| (target, kind, range)));
        }
    }

    fn alias(&mut self, target: &Expr, value: &Expr, is_item: bool) {
        match (target, value) {
            (Expr::Tuple(ExprTuple { elts, .. }) | Expr::List(ExprList { elts, .. }), _) => {
                elts.iter().for_each(|target| self.alias(target, value, true));
            }
            (_, Expr::Tuple(ExprTuple { elts, .. }) | Expr::List(ExprList { elts, .. })) => {
                elts.iter().for_each(|value| self.alias(target, value, true));
            }
            // A slice is a copy.
            (_, Expr::Subscript(item)) if item.slice.is_slice_expr() => {}
            (Expr::Name(name), _) => {
                let is_item = is_item || value.is_subscript_expr();
                let alias = dotted(value).map(|of| Alias { of, is_item });
                self.aliases.entry(name.id.clone()).or_default().extend(alias);
            }
            _ => {}
        }
    }

    fn top_level(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Assign(assign) => {
                assign.targets.iter().for_each(|target| self.alias(target, &assign.value, false));
            }
            Stmt::AnnAssign(assign) => {
                assign.value.iter().for_each(|value| self.alias(&assign.target, value, false));
            }
            Stmt::For(looped) => self.alias(&looped.target, &looped.iter, true),
            Stmt::AugAssign(assign) if assign.target.is_name_expr() => {
                self.change(&assign.target, Kind::Passed, assign.range());
            }
            Stmt::Expr(statement) => {
                let call = statement.value.as_call_expr();
                let call =
                    call.filter(|call| root_name(&call.func).is_none_or(|name| name != "print"));
                for argument in call.iter().flat_map(|call| &call.arguments.args) {
                    self.change(argument, Kind::Passed, statement.range);
                }
            }
            _ => {}
        }
    }
}

impl Visitor<'_> for Finder {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::FunctionDef(function) => {
                let outer = self.locals.replace(Uses::of_function(function));
                self.visit_body(&function.body);
                self.locals = outer;
                return;
            }
            Stmt::Global(global) => {
                let names = global.names.iter().map(|name| vec![name.id.clone()]);
                self.changes.extend(names.map(|name| (name, Kind::Rebound, global.range)));
            }
            _ if self.locals.is_none() => self.top_level(statement),
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let range = expression.range();
        match expression {
            Expr::Subscript(item) if item.ctx != ExprContext::Load => {
                self.change(&item.value, Kind::Mutated, range);
            }
            Expr::Attribute(member) if member.ctx != ExprContext::Load => {
                self.change(expression, Kind::Rebound, range);
            }
            Expr::Attribute(method) if MUTATORS.contains(&method.attr.as_str()) => {
                self.change(&method.value, Kind::Mutated, range);
            }
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }
}

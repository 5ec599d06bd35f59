//! In NumPy, `v *= 2` or `v[0] = x` in a helper changes the caller's array. Here it gives the helper's
//! variable a new vector or tile. If nothing in the helper needs that, it was meant for the caller.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use oven_dialect::builder::{Function, Type, Value};
use ruff_python_ast::name::Name;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt, StmtFunctionDef};
use ruff_text_size::{TextRange, TextSize};

use super::Frame;
use super::aliases::tiles_in;
use crate::fault::{Fault, Result, Span};
use crate::names::locals::Uses;
use crate::object::Object;

/// What a helper does with the vectors and tiles that it is given.
#[derive(Default)]
pub(super) struct Updates {
    /// The parameters that hold any, and the variables to which one has been assigned.
    holders: BTreeSet<Name>,
    given: HashSet<Value>,
    /// For each variable and place, the values of which one must be needed. A statement is compiled
    /// for each iteration of an unrolled loop.
    made: BTreeMap<(TextSize, Name), (Span, Vec<Value>)>,
    /// The names that have been compiled, by their places.
    reads: HashSet<TextRange>,
}

fn has_lanes(value: Value) -> bool {
    matches!(value.ty(), Type::Vector(..) | Type::Tile(..))
}

impl Updates {
    pub(super) fn add_parameter(&mut self, name: &Name, object: &Object) {
        match object {
            &(Object::Value(value) | Object::Aliased(value)) if has_lanes(value) => {
                self.given.insert(value);
                self.holders.insert(name.clone());
            }
            Object::Tuple(items) | Object::Compound(items) if !items.is_compile_time() => {
                items.iter().for_each(|item| self.add_parameter(name, item))
            }
            _ => {}
        }
    }

    pub(super) fn note_assignment(&mut self, name: &Name, object: &Object) {
        if !self.given.is_empty() && !object.all_values(&|value| !self.given.contains(&value)) {
            self.holders.insert(name.clone());
        }
    }

    pub(super) fn note_read(&mut self, name: TextRange) {
        if !self.given.is_empty() {
            self.reads.insert(name);
        }
    }

    fn add(&mut self, name: Name, span: Span, values: &[Value]) {
        let (_, all) = self.made.entry((span.range.start(), name)).or_insert((span, Vec::new()));
        all.extend(values);
    }

    /// Refuses the first update that is lost.
    pub(super) fn check(&self, definition: &StmtFunctionDef, function: &Function) -> Result<()> {
        if self.made.is_empty() {
            return Ok(());
        }
        let (is_needed, mut excused) = (function.needs(), HashSet::new());
        for ((_, name), (span, values)) in &self.made {
            if values.iter().any(|&value| is_needed(value)) || !excused.insert(name) {
                continue;
            }
            if !self.has_uncompiled_use(definition, name) {
                let (message, helper) = ("is lost when the helper ends", &definition.name);
                return Err(Fault::new(format!("this change to `{name}` {message}"))
                    .help(format!(
                        "the caller keeps its old value; return the new one and assign it, as in \
                         `{name} = {helper}({name})`"
                    ))
                    .at(*span));
            }
        }
        Ok(())
    }

    /// Whether code that a constant has left out may read the variable, or what came of it.
    fn has_uncompiled_use(&self, definition: &StmtFunctionDef, updated: &Name) -> bool {
        let assigned = Uses::of(&definition.body).bound;
        let mut search = Search { updated, assigned, compiled: &self.reads, has_found: false };
        search.visit_body(&definition.body);
        search.has_found
    }
}

struct Search<'a> {
    updated: &'a Name,
    assigned: BTreeSet<Name>,
    compiled: &'a HashSet<TextRange>,
    has_found: bool,
}

impl Visitor<'_> for Search<'_> {
    fn visit_stmt(&mut self, statement: &Stmt) {
        let target = match statement {
            Stmt::AugAssign(assign) => Some(&*assign.target),
            Stmt::Assign(assign) => assign.targets.first().filter(|it| it.is_subscript_expr()),
            _ => None,
        };
        let variable = target.map(|it| it.as_subscript_expr().map_or(it, |item| &item.value));
        if variable.and_then(Expr::as_name_expr).is_none_or(|name| name.id != *self.updated) {
            visitor::walk_stmt(self, statement);
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        if let Expr::Name(name) = expression {
            self.has_found |= name.ctx.is_load()
                && !self.compiled.contains(&name.range)
                && (name.id == *self.updated || self.assigned.contains(&name.id));
        }
        visitor::walk_expr(self, expression);
    }
}

impl Frame<'_, '_> {
    /// The current statement changes a variable in place, as Python has it.
    pub(super) fn note_update(&mut self, name: &Name, old: Value, new: Value) {
        if has_lanes(old) && self.updates.holders.contains(name) {
            // An unrolled loop may prepare for a next iteration, even if it has only one.
            let values = if self.iterations.is_empty() { &[new][..] } else { &[old, new] };
            self.updates.add(name.clone(), self.span(self.current), values);
        }
    }

    /// The current call adds to a tile, in vain unless one of these values is needed.
    pub(super) fn note_product(&mut self, tile: Value, values: &[Value]) {
        let holds = |name: &&Name| matches!(self.bindings.get(*name), Some(Ok(object)) if tiles_in(object).contains(&tile));
        if let Some(name) = self.updates.holders.iter().find(holds).cloned() {
            self.updates.add(name, self.span(self.current), values);
        }
    }
}

use oven_dialect::builder::Operand;
use ruff_python_ast::name::UnqualifiedName;
use ruff_python_ast::{Expr, Stmt, StmtAnnAssign, StmtAugAssign};

use super::Frame;
use super::aliases::mark_aliased;
use super::arguments::Argument;
use super::operators::Term;
use super::patterns::around_star;
use super::record_arrays::{Owner, RecordArray, may_be_in_element};
use crate::fault::{Result, refuse};
use crate::names::locals::Uses;
use crate::object::Object;
use crate::sequence::Kind;

impl Frame<'_, '_> {
    /// What a statement gives to its targets.
    pub(super) fn assigned_value(
        &mut self,
        statement: &Stmt,
        value: &Expr,
        targets: usize,
    ) -> Result<Argument> {
        self.age_records(self.current);
        let mut object = self.whole_value(value)?;
        if object.holds_tile() {
            let replaced = Uses::of([statement]).bound;
            self.keep(&mut object, |name| replaced.contains(name));
            mark_aliased(&mut object, |_| targets > 1);
        }
        Ok(Argument { object, span: self.span(value) })
    }

    pub(super) fn assign(&mut self, target: &Expr, value: &Argument) -> Result<()> {
        self.located(target, |frame| match target {
            Expr::Name(name) => {
                if let Some(memory) = value.object.as_memory() {
                    frame.b.name(memory, &name.id)?;
                }
                frame.updates.note_assignment(&name.id, &value.object);
                frame.bind(&name.id, value.object.clone());
                Ok(())
            }
            Expr::Tuple(tuple) => frame.unpack(&tuple.elts, value),
            Expr::List(list) => frame.unpack(&list.elts, value),
            _ if target.is_attribute_expr() || may_be_in_element(target) => {
                frame.holding_results(|frame| {
                    let owner = frame.owner_of(target)?;
                    frame.set_step(&owner, target, value)
                })
            }
            Expr::Subscript(subscript) => {
                let item = frame.item(subscript)?;
                frame.set_item(subscript, &item, value)
            }
            _ => refuse!("a kernel cannot assign to this"),
        })
    }

    fn unpack(&mut self, targets: &[Expr], value: &Argument) -> Result<()> {
        let star = targets.iter().position(Expr::is_starred_expr);
        if targets.iter().filter(|target| target.is_starred_expr()).count() > 1 {
            refuse!("only one target can be starred");
        }
        let items = value.apply(|object| match star {
            Some(_) => self.listed(object),
            None => self.unpacked(object, targets.len()),
        })?;
        let count = items.len();
        let Some(items) = around_star(items, targets.len(), star) else {
            refuse!("the number of values is {count}, but that of targets is {}", targets.len());
        };
        let mut pairs = targets.iter().zip(items);
        pairs.try_for_each(|(target, object)| {
            let span = self.span(target);
            let target = target.as_starred_expr().map_or(target, |starred| &starred.value);
            self.assign(target, &Argument { object, span })
        })
    }

    pub(super) fn augmented_assignment(&mut self, statement: &StmtAugAssign) -> Result<()> {
        let (target, span) = (&*statement.target, self.span(statement));
        let updated = |frame: &mut Self, old: Object| {
            if old.as_sequence().is_some_and(|old| old.kind().plain() != Kind::Tuple) {
                refuse!("a list cannot be changed in place"; "write `a = a + b`");
            }
            let left = Term::plain(old, frame.span(target));
            if left.value.object.as_number().is_some()
                && let Some(object) =
                    frame.plus_product(statement.op, &left.value, &statement.value)?
            {
                return Ok(Argument { object, span });
            }
            let right = frame.term(&statement.value)?;
            let object = match frame.overloaded_in_place(statement.op, &left.value, &right.value)? {
                Some(object) => object,
                None => frame.operator(statement.op, left, right)?,
            };
            Ok(Argument { object, span })
        };
        // A chain of names is evaluated again for the assignment, since the operator may change it.
        let is_chain = UnqualifiedName::from_expr(target).is_some();
        if !is_chain && (target.is_attribute_expr() || may_be_in_element(target)) {
            let owner = self.located(target, |frame| frame.owner_of(target))?;
            let old = self.located(target, |frame| match &owner {
                Owner::Element(item) => frame.get_item(item).map(|old| frame.as_copy(&old)),
                Owner::Object(owner) => frame.step(owner, target),
            })?;
            let new = updated(self, old)?;
            return self.set_step(&owner, target, &new);
        }
        let Expr::Subscript(subscript) = target else {
            let old = self.expression(target)?;
            let mut new = updated(self, old.clone())?;
            if let (Expr::Name(name), Some(Operand::Value(old)), Object::Value(new)) =
                (target, old.as_number(), &new.object)
            {
                self.note_update(&name.id, old, *new);
            }
            self.keep(&mut new.object, |name| {
                target.as_name_expr().is_some_and(|it| it.id == *name)
            });
            self.forget_results();
            return self.assign(target, &new);
        };
        let item = self.item(subscript)?;
        let old = self
            .located(target, |frame| frame.get_item(&item).and_then(|old| frame.unstored(old)))?;
        let old =
            if RecordArray::of(&item.base.object).is_some() { self.as_copy(&old) } else { old };
        let new = updated(self, old)?;
        self.set_item(subscript, &item, &new)
    }

    pub(super) fn annotated_assignment(
        &mut self,
        statement: &Stmt,
        syntax: &StmtAnnAssign,
    ) -> Result<()> {
        let Some(value) = &syntax.value else { return Ok(()) };
        let (value, kind) =
            (self.assigned_value(statement, value, 1)?, self.annotation(&syntax.annotation)?);
        let object = value.apply(|object| self.annotated(object.clone(), &kind))?;
        self.assign(&syntax.target, &Argument { object, ..value })
    }
}

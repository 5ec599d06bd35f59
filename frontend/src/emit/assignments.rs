use ruff_python_ast::{Expr, StmtAnnAssign, StmtAugAssign};

use super::Frame;
use super::arguments::Argument;
use super::operators::Term;
use crate::fault::{Result, refuse};
use crate::object::Object;
use crate::sequence::Kind;

impl Frame<'_, '_> {
    pub(super) fn assign(&mut self, target: &Expr, value: &Argument) -> Result<()> {
        self.located(target, |frame| match target {
            Expr::Name(name) => {
                if let Some(memory) = value.object.as_memory() {
                    frame.b.name(memory, &name.id)?;
                }
                frame.bind(&name.id, value.object.clone());
                Ok(())
            }
            Expr::Tuple(tuple) => frame.unpack(&tuple.elts, value),
            Expr::List(list) => frame.unpack(&list.elts, value),
            Expr::Subscript(subscript) => {
                let item = frame.item(subscript)?;
                frame.set_item(subscript, &item, value)
            }
            _ => refuse!("a kernel cannot assign to this"),
        })
    }

    fn unpack(&mut self, targets: &[Expr], value: &Argument) -> Result<()> {
        let items = value.apply(|object| self.iterate(object))?;
        if targets.iter().any(Expr::is_starred_expr) {
            refuse!("a kernel cannot assign to a starred name");
        }
        if items.len() != targets.len() {
            refuse!(
                "the number of values is {}, but that of targets is {}",
                items.len(),
                targets.len()
            );
        }
        let mut pairs = targets.iter().zip(items);
        pairs.try_for_each(|(target, object)| {
            let span = self.span(target);
            self.assign(target, &Argument { object, span })
        })
    }

    pub(super) fn augmented_assignment(&mut self, statement: &StmtAugAssign) -> Result<()> {
        let (target, span) = (&*statement.target, self.span(statement));
        let updated = |frame: &mut Self, old: Object| {
            if old.as_sequence().is_some_and(|old| old.kind() != Kind::Tuple) {
                refuse!("a list cannot be changed in place"; "write `a = a + b`");
            }
            let right = frame.term(&statement.value)?;
            let object =
                frame.operator(statement.op, Term::plain(old, frame.span(target)), right)?;
            Ok(Argument { object, span })
        };
        let Expr::Subscript(subscript) = target else {
            let old = self.expression(target)?;
            let new = updated(self, old)?;
            return self.assign(target, &new);
        };
        let item = self.item(subscript)?;
        let old = self
            .located(target, |frame| frame.get_item(&item).and_then(|old| frame.unstored(old)))?;
        let new = updated(self, old)?;
        self.set_item(subscript, &item, &new)
    }

    pub(super) fn annotated_assignment(&mut self, statement: &StmtAnnAssign) -> Result<()> {
        let Some(value) = &statement.value else { return Ok(()) };
        let (value, kind) = (self.argument(value)?, self.annotation(&statement.annotation)?);
        let object = value.apply(|object| self.annotated(object.clone(), &kind))?;
        self.assign(&statement.target, &Argument { object, ..value })
    }
}

//! Which variable a name means, and which variables may change without being named.
//!
//! Apart from its own, a frame holds variables under names that no program can spell: `x@2` is the
//! `x` of the function at depth 2 of the calls, and `x#0` is a temporary, such as a comprehension's.

use std::collections::{BTreeSet, HashMap};

use ruff_python_ast::StmtFunctionDef;
use ruff_python_ast::name::Name;

use super::Frame;
use super::branches::Refinement;
use super::paths::{Binding, Unreadable};
use crate::fault::Result;
use crate::names::locals::Uses;
use crate::names::nested::Sharing;
use crate::object::Object;

/// The variable that each of some names means; `None` for a global.
pub(super) type Renaming = HashMap<Name, Option<Name>>;

#[derive(Default)]
pub(super) struct Variables {
    /// How many calls lead to the frame.
    pub(super) depth: usize,
    pub(super) renamed: Renaming,
    pub(super) sharing: Sharing,
    /// The annotation of a nested function's result, which its `def` has evaluated.
    pub(super) result_annotation: Option<Object>,
    pub(super) refinement: Option<Refinement>,
    /// The product of the lengths of the unrolled generators around the current expression.
    pub(super) copies: usize,
    temporaries: Vec<Name>,
    has_iterators: bool,
}

impl Variables {
    pub(super) fn at_depth(depth: usize) -> Self {
        Self { depth, copies: 1, ..Self::default() }
    }
}

impl Frame<'_, '_> {
    pub(super) fn find_sharing(&mut self, definition: &StmtFunctionDef) {
        let (found, own) = (Sharing::of(&definition.body), &mut self.variables.sharing);
        own.captured.extend(&found.captured & &self.locals);
        own.rebound.extend(&found.rebound & &self.locals);
        own.inline.extend(&found.inline & &self.locals);
    }

    /// The variable that a name means, unless it is a global.
    pub(super) fn local(&self, name: &Name) -> Option<Name> {
        self.variables.renamed.get(name).cloned().unwrap_or_else(|| {
            (self.bindings.contains_key(name) || self.locals.contains(name)).then(|| name.clone())
        })
    }

    pub(super) fn bind(&mut self, name: &Name, object: Object) {
        let renamed = self.variables.renamed.get(name).cloned().flatten();
        self.variables.has_iterators |= object.holds_iterator();
        self.mutation.note_binding(&object);
        self.bindings.insert(renamed.unwrap_or_else(|| name.clone()), Ok(object));
    }

    /// What a variable holds. An iterator leaves it, so that nothing goes over one twice.
    pub(super) fn take(&mut self, variable: &Name) -> Binding {
        let span = self.span(self.current);
        match self.bindings.get_mut(variable) {
            Some(binding) if binding.as_ref().is_ok_and(Object::holds_iterator) => {
                std::mem::replace(binding, Err(Unreadable::Consumed(span)))
            }
            binding => binding.map_or(Err(Unreadable::Unset), |binding| binding.clone()),
        }
    }

    /// The variables that a statement with these uses may leave changed.
    pub(super) fn changed(&self, mut uses: Uses) -> Vec<Name> {
        let sharing = &self.variables.sharing;
        self.charge_items(sharing.captured.len());
        uses.read.extend(sharing.captured.iter().cloned());
        uses.bound.extend(sharing.rebound.iter().cloned());
        uses.bound.extend(self.iterators());
        uses.bound.extend(self.holders_of_mutable());
        uses.changed(|name| self.holds_tile(name))
    }

    /// The same, with those that a test may assign.
    pub(super) fn assignable(&self, mut uses: Uses) -> Vec<Name> {
        uses.bound.extend(self.variables.sharing.inline.iter().cloned());
        self.changed(uses)
    }

    fn iterators(&self) -> Vec<Name> {
        if !self.variables.has_iterators {
            return Vec::new();
        }
        self.charge_items(self.bindings.len());
        let holders =
            self.bindings.iter().filter(|it| it.1.as_ref().is_ok_and(Object::holds_iterator));
        holders.map(|(name, _)| name.clone()).collect()
    }

    /// A new variable, which lasts to the end of [`with_temporaries`](Self::with_temporaries).
    pub(super) fn temporary(&mut self, stem: &str, binding: Binding) -> Name {
        let name = Name::new(format!("{stem}#{}", self.variables.temporaries.len()));
        self.variables.temporaries.push(name.clone());
        self.variables.has_iterators |= binding.as_ref().is_ok_and(Object::holds_iterator);
        self.bindings.insert(name.clone(), binding);
        name
    }

    pub(super) fn with_temporaries(
        &mut self,
        evaluate: impl FnOnce(&mut Self) -> Result<Object>,
    ) -> Result<Object> {
        let earlier = self.variables.temporaries.len();
        let result = evaluate(self);
        let ending: BTreeSet<_> = self.variables.temporaries.drain(earlier..).collect();
        let result = result.and_then(|it| self.closed(&it, &|name| ending.contains(name)));
        ending.iter().for_each(|name| _ = self.bindings.remove(name));
        result
    }
}

//! Where control flow joins.
//!
//! A variable's type there depends on every path, so each path leaves a place at its end. Once all
//! are known, each place converts the path's value and sets a variable of the builder.

use oven_dialect::builder::{Place, Type, Value, Variable};
use ruff_python_ast::name::Name;
use ruff_text_size::TextRange;

use super::Frame;
use crate::compound::Form;
use crate::fault::{Fault, Result, Span};
use crate::object::Object;
use crate::precision::Typed;
use crate::sequence::Kind;
use crate::typing::{self, Pattern};
use crate::widths::Mark;

/// What a variable holds, or why it cannot be read.
pub(super) type Binding = std::result::Result<Object, Unreadable>;

#[derive(Clone, PartialEq)]
pub(super) enum Unreadable {
    /// No path has set it.
    Unset,
    /// A path through this statement leaves it unset.
    PartlySet(Span),
    /// The paths through this statement give it no common type. That matters only if it is read.
    Conflict(Span, Fault),
    /// Its statement had an error.
    Poisoned,
    /// It held an iterator, which was read here.
    Consumed(Span),
    /// A temporary that is yet to be set. Where paths join, it is a zero of the others' type.
    Blank,
}

/// The end of one path, and what some variables hold there.
pub(super) struct Path {
    pub(super) end: Place,
    pub(super) bindings: Vec<Binding>,
    pub(super) range: TextRange,
}

impl Frame<'_, '_> {
    /// Reads a name.
    pub(super) fn variable(&mut self, name: &Name) -> Result<Object> {
        let unset = || Fault::new(format!("`{name}` may be unset here"));
        let Some(variable) = self.local(name) else { return self.global(name) };
        Err(match &self.take(&variable) {
            Ok(object) => return Ok(object.clone()),
            Err(Unreadable::Unset) if variable == *name && !self.locals.contains(name) => {
                return self.global(name);
            }
            Err(Unreadable::Consumed(span)) => {
                Fault::new(format!("the iterator in `{name}` may be used up here"))
                    .note(*span, "it is used here")
                    .help("make it a list, with `[...]` or `list(...)`")
            }
            Err(Unreadable::Unset | Unreadable::Blank) => {
                unset().help("give it a value before this, and before any loop around this")
            }
            Err(Unreadable::PartlySet(span)) => unset()
                .note(*span, "a path through this statement does not set it")
                .help("give it a value before that statement"),
            Err(Unreadable::Conflict(span, fault)) => fault.clone().note(
                *span,
                match name.contains('#') {
                    true => "the results for its items join here".into(),
                    false => format!("the paths that set `{name}` join after this statement"),
                },
            ),
            Err(Unreadable::Poisoned) => Fault::REPORTED,
        })
    }

    /// Reports the error of a statement, and gives what its variables hold now.
    pub(super) fn poison(&mut self, fault: Fault) -> Unreadable {
        self.session.report(fault);
        Unreadable::Poisoned
    }

    pub(super) fn snapshot(&self, names: &[Name]) -> Vec<Binding> {
        self.charge_items(names.len());
        names
            .iter()
            .map(|name| self.bindings.get(name).cloned().unwrap_or(Err(Unreadable::Unset)))
            .collect()
    }

    pub(super) fn restore(&mut self, names: &[Name], bindings: impl IntoIterator<Item = Binding>) {
        self.bindings.extend(names.iter().cloned().zip(bindings));
    }

    /// The path that ends here.
    pub(super) fn path(&self, names: &[Name]) -> Path {
        Path { end: self.b.place(), bindings: self.snapshot(names), range: self.current }
    }

    /// The path that ends here with this result.
    pub(super) fn path_giving(&self, result: Object) -> Path {
        Path { end: self.b.place(), bindings: vec![Ok(result)], range: self.current }
    }

    /// What the variable with this index has in common on some paths, as seen from here.
    pub(super) fn common<'b>(
        &self,
        index: usize,
        bindings: impl IntoIterator<Item = &'b Binding>,
    ) -> std::result::Result<Pattern, Unreadable> {
        let (blanks, bindings): (Vec<_>, Vec<_>) =
            bindings.into_iter().partition(|binding| matches!(binding, Err(Unreadable::Blank)));
        if bindings.is_empty() {
            return Err(Unreadable::Blank);
        }
        let (span, float) = (self.span(self.current), self.float(Some(index)));
        let faults: Vec<_> = bindings.iter().filter_map(|binding| binding.as_ref().err()).collect();
        if faults.contains(&&Unreadable::Poisoned) {
            return Err(Unreadable::Poisoned);
        }
        match faults.iter().find(|&&fault| *fault != Unreadable::Unset).or(faults.first()) {
            Some(Unreadable::Unset) if faults.len() < bindings.len() => {
                Err(Unreadable::PartlySet(span))
            }
            Some(&fault) => Err(fault.clone()),
            None => {
                let objects: Vec<_> = bindings.into_iter().flatten().collect();
                typing::join(&objects, float, &|value| self.b.is_visible(value))
                    .map(|pattern| if blanks.is_empty() { pattern } else { pattern.widened(float) })
                    .map_err(|fault| Unreadable::Conflict(span, fault))
            }
        }
    }

    /// Binds the names to what the paths join in. `start` is before the construct that they are in.
    /// Returns whether there is a path at all.
    pub(super) fn merge(&mut self, start: Place, names: &[Name], paths: &[Path]) -> Result<bool> {
        for (index, name) in names.iter().enumerate().filter(|_| !paths.is_empty()) {
            let binding = self.merge_one(start, index, paths)?;
            self.bindings.insert(name.clone(), binding);
        }
        Ok(!paths.is_empty())
    }

    /// What the results of the paths join in; `None` if there is no path.
    pub(super) fn merge_results(&mut self, start: Place, paths: &[Path]) -> Result<Object> {
        if paths.is_empty() {
            return Ok(Object::NONE);
        }
        self.merge_one(start, 0, paths)?.map_err(|unreadable| match unreadable {
            Unreadable::Conflict(_, fault) => fault,
            _ => Fault::REPORTED,
        })
    }

    pub(super) fn merge_one(
        &mut self,
        start: Place,
        index: usize,
        paths: &[Path],
    ) -> Result<Binding> {
        let pattern = match self.common(index, paths.iter().map(|path| &path.bindings[index])) {
            Ok(pattern) => pattern,
            Err(unreadable) => return Ok(Err(unreadable)),
        };
        let variables = self.b.at(start, || Ok(self.declare(&pattern)))??;
        for path in paths {
            self.b
                .at(path.end, || Ok(self.write(&variables, &path.bindings[index], &pattern)))??;
        }
        self.read(index, &variables, &pattern).map(Ok)
    }

    pub(super) fn declare(&self, pattern: &Pattern) -> Result<Vec<Variable>> {
        pattern.types().into_iter().map(|ty| Ok(self.b.declare(ty)?)).collect()
    }

    pub(super) fn write(
        &self,
        variables: &[Variable],
        binding: &Binding,
        pattern: &Pattern,
    ) -> Result<()> {
        if let Err(Unreadable::Blank) = binding {
            // Other numbers are zero until they are set.
            let mut tiles = variables.iter().filter(|it| it.ty().tile_shape().is_some());
            return tiles.try_for_each(|&it| Ok(self.b.set(it, self.b.constant(it.ty(), 0)?)?));
        }
        let values = self.flatten(binding.as_ref().map_err(|_| Fault::REPORTED)?, pattern)?;
        variables
            .iter()
            .zip(values)
            .try_for_each(|(&variable, value)| Ok(self.b.set(variable, value)?))
    }

    pub(super) fn read(
        &self,
        index: usize,
        variables: &[Variable],
        pattern: &Pattern,
    ) -> Result<Object> {
        let values = variables.iter().map(|&variable| {
            let value = self.b.get(variable)?;
            self.mark(value, || Mark::Unspelled(self.point(self.current, Some(index))));
            Ok(value)
        });
        Ok(pattern.fill(&mut values.collect::<Result<Vec<_>>>()?.into_iter()))
    }

    /// The parts of an object that vary in a pattern, in the pattern's types.
    pub(super) fn flatten(&self, object: &Object, pattern: &Pattern) -> Result<Vec<Value>> {
        Ok(match (pattern, object.as_memory()) {
            (Pattern::Fixed(_), _) => Vec::new(),
            (Pattern::Tuple(Kind::Compound(Form::Complex), _), _) if !object.is_complex() => {
                self.flatten(&Object::complex(object.complex_parts()), pattern)?
            }
            (Pattern::Tuple(_, parts), _) => {
                let items = object.parts().map_or(&[][..], |items| items);
                let parts = items.iter().zip(parts).map(|(item, part)| self.flatten(item, part));
                parts.collect::<Result<Vec<_>>>()?.concat()
            }
            (&Pattern::Varying(ty), None) | (&Pattern::Aliased(ty), _) => {
                vec![self.coerce(object.number()?, ty)?]
            }
            (&Pattern::Varying(ty), Some(memory)) if memory.ty() == ty.held() => vec![memory],
            (&Pattern::Varying(Typed { ty: Type::View(_, view), .. }), Some(array)) => {
                vec![self.b.as_view(array, view)?]
            }
            (&Pattern::Varying(Typed { ty, .. }), Some(memory))
                if ty == Type::pointer(ty.dtype()) =>
            {
                vec![self.b.generic_pointer(memory)?]
            }
            (Pattern::Varying(_), Some(memory)) => vec![self.b.address(memory)?],
        })
    }
}

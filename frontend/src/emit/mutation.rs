//! In Python, assigning a field changes a dataclass under every name that it has. Here it gives the
//! one variable that holds the record a new value, and is refused if anything else may hold it too.
//! A helper that changes an argument returns the new value, and its caller does the same with that.

use std::collections::{BTreeMap, BTreeSet};

use ruff_python_ast::name::Name;
use ruff_python_ast::statement_visitor::{self, StatementVisitor};
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::Frame;
use super::arguments::{Argument, Arguments};
use crate::fault::{Fault, Result, refuse};
use crate::names::locals::Uses;
use crate::object::Object;
use crate::record::{Site, Sites};
use crate::sequence::Sequence;

/// It holds a record while its constructor runs. No variable can have this name, or the next.
const NEW: Name = Name::new_static("a new record");
/// It holds the arguments whose parameters are assigned, which then could not go back.
const CALLER: &str = "the caller's ";

#[derive(Default)]
pub(super) struct State {
    /// The results that the expressions around the current one have yet to use.
    temporaries: Vec<(TextRange, Object)>,
    /// Whether the function has met a mutable record.
    is_needed: bool,
    /// The numbers of the `Site::Given` records that have been changed.
    changed: BTreeSet<usize>,
    /// The parameters that go back to the caller if they are changed, and what they were given.
    parameters: Vec<(Name, Object)>,
}

impl State {
    pub(super) fn note_binding(&mut self, object: &Object) {
        self.is_needed |= object.holds_mutable();
    }
}

/// The arguments of a call as the callee sees them.
pub(super) fn as_given(arguments: &[Object]) -> Vec<Object> {
    let mut numbers = (0..).map(Site::Given);
    arguments
        .iter()
        .map(|it| it.with_sites(&mut |_| numbers.next().into_iter().collect()))
        .collect()
}

fn is_given(record: &Sequence, number: usize) -> bool {
    record.sites().iter().eq([&Site::Given(number)])
}

impl Frame<'_, '_> {
    /// Compiles an expression or a statement, after which its parts' results are no longer held.
    pub(super) fn holding_results<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let (count, outcome) = (self.mutation.temporaries.len(), compile(self));
        self.mutation.temporaries.truncate(count);
        outcome
    }

    pub(super) fn note_temporary(&mut self, object: &Object) {
        if object.holds_mutable() {
            self.mutation.is_needed = true;
            self.mutation.temporaries.push((self.current, object.clone()));
        }
    }

    /// Those of the current node's parts, which it has used.
    pub(super) fn forget_results(&mut self) {
        self.mutation.temporaries.retain(|(range, _)| !self.current.contains_range(*range));
    }

    /// Tells the records that an assignment has made before from those that it is about to make.
    pub(super) fn age_records(&mut self, statement: TextRange) {
        let aged = |site: &Site| match site {
            Site::Made(point, number) if statement.contains(point.range[0]) => {
                Site::Earlier(point.clone(), *number)
            }
            _ => site.clone(),
        };
        let aged =
            |object: &Object| object.with_sites(&mut |sites| sites.iter().map(aged).collect());
        // What a loop around the statement goes over would keep its old sites.
        if self.mutation.is_needed
            && self.mutation.temporaries.iter().all(|(_, it)| aged(it) == *it)
        {
            self.charge_items(self.bindings.len());
            self.bindings.values_mut().flatten().for_each(|object| *object = aged(object));
        }
    }

    /// The variables that any call may change. Each join takes them in.
    pub(super) fn holders_of_mutable(&self) -> Vec<Name> {
        if !self.mutation.is_needed {
            return Vec::new();
        }
        self.charge_items(self.bindings.len());
        let holders =
            self.bindings.iter().filter(|it| it.1.as_ref().is_ok_and(Object::holds_mutable));
        holders.map(|(name, _)| name.clone()).collect()
    }

    pub(super) fn may_change_record(&self, expression: &Expr) -> bool {
        let (holders, read) = (self.holders_of_mutable(), Uses::of_expressions([expression]).read);
        let is_reached = |holder: &Name| {
            self.variables.sharing.captured.contains(holder)
                || read.iter().any(|it| self.local(it).as_ref() == Some(holder))
        };
        holders.iter().any(is_reached)
    }

    /// `owner.name = value`
    pub(super) fn set_field(
        &mut self,
        owner: &Object,
        name: &Name,
        value: &Argument,
    ) -> Result<()> {
        let Some((class, fields)) = owner.as_record() else {
            refuse!("a kernel cannot assign to an attribute of {owner}")
        };
        if !class.is_mutable() {
            let copy = if owner.as_sequence().is_some() {
                "p._replace("
            } else {
                "dataclasses.replace(p, "
            };
            refuse!("the fields of {class} cannot be assigned"; "make a new one, as in `p = {copy}{name}=...)`");
        }
        let Some(position) = class.position(name) else {
            return Err(Fault::new(format!("{class} has no field `{name}`")).suggest(
                "",
                name,
                class.field_names(),
            ));
        };
        let mut items = fields.to_vec();
        items[position] =
            value.apply(|it| self.field_value(&class.fields[position], it.clone()))?;
        let holder = self.only_holder(fields)?;
        self.change_record(holder, fields, &Sequence::limited(fields.kind(), items)?.into());
        Ok(())
    }

    /// The variable that holds a record which is about to change, if any does.
    fn only_holder(&self, record: &Sequence) -> Result<Option<Name>> {
        let what = Object::from(record.clone());
        let shared = |by: &str| {
            Fault::new(format!("this changes {what} that {by} may hold too"))
                .help("make a changed copy with `dataclasses.replace`")
        };
        if record.sites().contains(&Site::Host) {
            return Err(shared("the host"));
        }
        let mut holders = Vec::new();
        for (name, object) in
            self.bindings.iter().filter_map(|(name, it)| Some((name, it.as_ref().ok()?)))
        {
            let held = object.mutable_records().into_iter().filter(|other| other.may_be(record));
            holders.extend(held.map(|other| (other != *record, name)));
        }
        holders.sort();
        let is_held = |(range, object): &(TextRange, Object)| {
            !self.current.contains_range(*range)
                && object.mutable_records().iter().any(|it| it.may_be(record))
        };
        let holder = match holders[..] {
            _ if self.mutation.temporaries.iter().any(is_held) => {
                return Err(shared("the code around it"));
            }
            [] => None,
            [(false, name)] => Some(name.clone()),
            [(true, name)] => return Err(shared(&format!("`{name}`"))),
            [(_, first), (_, second), ..] => {
                let text = self.session.files.get(self.file).text_at(self.current);
                let is_named = text
                    .split(|it: char| !it.is_alphanumeric() && it != '_')
                    .any(|it| second == it);
                let other = if is_named { first } else { second };
                return Err(shared(&if other.starts_with(CALLER) {
                    other.to_string()
                } else {
                    format!("`{other}`")
                }));
            }
        };
        if record.sites().contains(&Site::Element)
            && !holder.as_ref().is_some_and(|it| self.is_stored_later(it))
        {
            refuse!(
                "this changes a copy of an array's element, which is not stored back";
                "write `a[i].x = v`, or `p = a[i]`, the change, and `a[i] = p`"
            );
        }
        Ok(holder)
    }

    fn is_stored_later(&self, name: &Name) -> bool {
        struct Search<'a>(&'a Name, TextRange, bool);
        impl StatementVisitor<'_> for Search<'_> {
            fn visit_stmt(&mut self, statement: &Stmt) {
                self.2 |= statement.as_assign_stmt().is_some_and(|assign| {
                    assign.start() >= self.1.end()
                        && assign.targets.iter().any(Expr::is_subscript_expr)
                        && assign.value.as_name_expr().is_some_and(|value| value.id == *self.0)
                });
                statement_visitor::walk_stmt(self, statement);
            }
        }
        let mut search = Search(name, self.current, false);
        if let Some(&(id, _)) = self.session.stack.last() {
            search.visit_body(&self.session.files.function(id).body);
        }
        search.2
    }

    fn change_record(&mut self, holder: Option<Name>, old: &Sequence, new: &Object) {
        for site in old.sites().iter() {
            if let &Site::Given(number) = site {
                self.mutation.changed.insert(number);
            }
        }
        if let Some(Ok(object)) = holder.and_then(|name| self.bindings.get_mut(&name)) {
            *object = object.with_record(old, new);
        }
    }

    /// The object as one that nothing else holds.
    pub(super) fn as_copy(&self, object: &Object) -> Object {
        let mut sites = (0..).map(|number| Site::Made(self.point(self.current, None), number));
        object.with_sites(&mut |_| sites.next().into_iter().collect())
    }

    /// A new record, once one of its methods has set it up.
    pub(super) fn initialised(
        &mut self,
        record: Object,
        method: &str,
        arguments: Arguments,
    ) -> Result<Object> {
        let Some(own) = record.parts().map(Sequence::sites) else { return Ok(record) };
        let mut is_outermost = !own.is_empty();
        let record = record.with_sites(&mut |sites| match std::mem::take(&mut is_outermost) {
            true => [Site::New].into(),
            false => sites.clone(),
        });
        self.mutation.is_needed = true;
        self.bindings.insert(NEW, Ok(record.clone()));
        let outcome = self.special(&record, method, arguments);
        let changed = self.bindings.remove(&NEW).and_then(std::result::Result::ok);
        let settled = |site: &Site| {
            if *site == Site::New { Sites::clone(&own) } else { [site.clone()].into() }
        };
        let settled = |object: &Object| {
            object.with_sites(&mut |sites| sites.iter().flat_map(settled).collect())
        };
        self.bindings.values_mut().flatten().for_each(|object| *object = settled(object));
        outcome.map(|_| settled(&changed.unwrap_or(record)))
    }

    pub(super) fn lend_records(&mut self, parameter: &Name, object: &Object, is_assigned: bool) {
        if object.holds_mutable() && is_assigned {
            self.bind(&format!("{CALLER}`{parameter}`").into(), object.clone());
        } else if object.holds_mutable() {
            self.mutation.parameters.push((parameter.clone(), object.clone()));
            if !self.lent.contains(parameter) {
                self.lent.push(parameter.clone());
            }
        }
    }

    /// The given records that a helper has changed, each with its number and its new value. One that
    /// is in another of them has no value of its own.
    pub(super) fn changed_records(&mut self) -> Result<Vec<(usize, Object)>> {
        let mut changes = Vec::new();
        for (name, old) in self.mutation.parameters.clone() {
            let (old, mut covered) = (old.mutable_records(), Vec::<Sequence>::new());
            for number in self.mutation.changed.clone() {
                let Some(record) = old.iter().find(|it| is_given(it, number)) else { continue };
                let new = self.variable(&name)?.mutable_records();
                let new =
                    new.into_iter().find(|it| is_given(it, number) && !covered.contains(record));
                covered.extend(Object::from(record.clone()).mutable_records());
                changes.push((number, new.map_or(Object::NONE, Object::from)));
            }
        }
        Ok(changes)
    }

    /// Gives a call's results in this function's terms, once its variables know what has changed.
    /// The new values of the `changed` records are the last results.
    pub(super) fn take_back_records(
        &mut self,
        arguments: &[Object],
        changed: &[usize],
        results: Object,
    ) -> Result<Object> {
        let given: Vec<_> = arguments.iter().flat_map(Object::mutable_records).collect();
        let mut made = BTreeMap::new();
        let mut rename = |site: &Site| match site {
            &Site::Given(number) => Sites::clone(&given[number].sites()),
            Site::Made(..) | Site::Earlier(..) => {
                let next = made.len() + 1;
                [Site::Made(
                    self.point(self.current, None),
                    *made.entry(site.clone()).or_insert(next),
                )]
                .into()
            }
            _ => [site.clone()].into(),
        };
        let results = results.with_sites(&mut |sites| sites.iter().flat_map(&mut rename).collect());

        let news = &results.items()[results.items().len() - changed.len()..];
        let mut holders = Vec::new();
        for &number in changed {
            if given.iter().filter(|other| other.may_be(&given[number])).count() > 1 {
                refuse!(
                    "this call changes {} that it may be given twice", Object::from(given[number].clone());
                    "pass a copy, from `dataclasses.replace`"
                );
            }
            holders.push(self.only_holder(&given[number])?);
        }
        for (at, (&number, new)) in changed.iter().zip(news).enumerate() {
            let is_around = |outer: usize| {
                holders[outer].is_some()
                    && Object::from(given[changed[outer]].clone())
                        .mutable_records()
                        .contains(&given[number])
            };
            if *new == Object::NONE && holders[at].is_some() && !(0..at).any(is_around) {
                refuse!("this call changes a record inside one that no variable holds"; "assign the outer one to a variable first");
            }
            self.change_record(
                holders[at].clone().filter(|_| *new != Object::NONE),
                &given[number],
                new,
            );
        }
        Ok(results)
    }
}

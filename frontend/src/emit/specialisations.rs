//! Compiles each of the user's functions once for each set of argument types.

use std::collections::HashMap;
use std::rc::Rc;

use oven_dialect::builder::{Builder, Function};
use oven_report::Report;

use super::aliases::{mark_aliased, tile_objects, tiles_in};
use super::annotations::Constexprs;
use super::closures::{Assigned, Environment};
use super::indices::Negatives;
use super::precision::{Conversions, Widths};
use super::top_level::Statement;
use super::{Session, distinct};
use crate::fault::{Fault, Result, Span};
use crate::names::locals::Uses;
use crate::object::FunctionId;
use crate::sequence::{Kind, Sequence};
use crate::typing::Pattern;
use crate::widths::Trace;

#[derive(Clone)]
pub(super) struct Specialisation {
    pub(super) function: Function,
    /// Its result, what has become of each tile in `changed`, and a tuple for `assigned`.
    pub(super) results: Pattern,
    /// The positions of the arguments' tiles that it changes, among all their tiles.
    pub(super) changed: Vec<usize>,
    /// For each tile of the results, the first that is the same among the arguments' and those.
    pub(super) firsts: Vec<usize>,
    pub(super) assigned: Assigned,
    /// The numbers of the arguments' records that it changes. Their new values end the results.
    pub(super) changed_records: Vec<usize>,
    pub(super) conversions: Conversions,
    pub(super) trace: Rc<Trace>,
    /// The positions of the run-time arguments that index an array as they are.
    pub(super) indices: Vec<usize>,
}

/// Each attempt, with its reports as seen from inside the function. They are given again at every
/// call, since those of the first may be withdrawn with a pass over a loop.
#[derive(Default)]
pub(super) struct Cache(HashMap<Key, (Option<Specialisation>, Vec<Report>)>, Underway);

type Underway = Vec<(FunctionId, Vec<Pattern>)>;

type Key = (FunctionId, Vec<Pattern>, Negatives, Option<Statement>, Widths, Environment);

impl Session<'_> {
    pub(super) fn is_specialising(&self, id: FunctionId, patterns: &[Pattern]) -> bool {
        self.specialisations.1.iter().any(|it| it.0 == id && it.1 == patterns)
    }

    pub(super) fn specialisation(
        &mut self,
        id: FunctionId,
        patterns: &[Pattern],
        negatives: &Negatives,
        constexprs: &Constexprs,
        environment: &Environment,
    ) -> Result<Specialisation> {
        let key = (
            id,
            patterns.to_vec(),
            negatives.clone(),
            self.top_level.statement,
            self.widths,
            environment.clone(),
        );
        if !self.specialisations.0.contains_key(&key) {
            let (mark, range) = (self.reports.len(), self.files.function(id).name.range);
            self.specialisations.1.push((id, patterns.to_vec()));
            let outcome = self.specialise(id, patterns, negatives, constexprs, environment);
            self.specialisations.1.pop();
            let outcome =
                outcome.map_err(|fault| self.report(fault.at(Span { file: id.file, range })));
            let mut reports = distinct(self.reports.split_off(mark));
            for report in &mut reports {
                report.positions.truncate(report.positions.len() - self.callers().count());
            }
            self.specialisations.0.insert(key.clone(), (outcome.ok(), reports));
        }
        let (specialisation, reports) = self.specialisations.0[&key].clone();
        for mut report in reports {
            report.positions.extend(self.callers());
            self.reports.push(report);
        }
        specialisation.ok_or(Fault::REPORTED)
    }

    fn specialise(
        &mut self,
        id: FunctionId,
        patterns: &[Pattern],
        negatives: &Negatives,
        constexprs: &Constexprs,
        environment: &Environment,
    ) -> Result<Specialisation> {
        let definition = self.files.function(id);
        let b = self.positioned(Builder::function(&definition.name), id);
        let visible = self.top_level.visible_in(id.file);
        let mut frame = self.frame(&b, id.file, visible);
        let (assigned, mut before) = (Uses::of(&definition.body).bound, Vec::new());
        let mut parameters = Vec::new();
        let names = definition.parameters.iter().map(|parameter| &parameter.name().id);
        for (name, pattern) in names.chain(&environment.variables).zip(patterns) {
            let parts = pattern.types().into_iter().enumerate();
            let values = parts.map(|(part, ty)| Ok(b.parameter(&format!("{name}.{part}"), ty)?));
            let values = values.collect::<Result<Vec<_>>>()?;
            parameters.extend(&values);
            let mut object = pattern.fill(&mut values.into_iter());
            // Once the parameter has been assigned, nothing here would hold the caller's tile.
            mark_aliased(&mut object, |_| assigned.contains(name));
            frame
                .lent
                .extend((object.holds_tile() && !assigned.contains(name)).then(|| name.clone()));
            before.extend(tiles_in(&object).into_iter().map(|tile| (name, tile)));
            frame.lend_records(name, &object, assigned.contains(name));
            frame.updates.add_parameter(name, &object);
            frame.bind(name, object);
        }
        frame.watch_indices(&parameters, negatives);
        let outer = frame.enter_environment(environment);

        let (mut objects, mut changed) = (vec![frame.function_body(id, constexprs)?], Vec::new());
        let (assigned, new_values) = frame.leave_environment(environment, &outer)?;
        for name in frame.lent.clone() {
            let places = before.iter().enumerate().filter(|(_, (holder, _))| **holder == name);
            for ((position, &(_, old)), new) in places.zip(tile_objects(&frame.variable(&name)?)) {
                if new.as_tile() != Some(old) {
                    objects.push(new);
                    changed.push(position);
                }
            }
        }
        objects.push(new_values);
        let (changed_records, new_records): (_, Vec<_>) =
            frame.changed_records()?.into_iter().unzip();
        objects.extend(new_records);
        let object = Sequence::new(Kind::Tuple, objects).into();
        let all: Vec<_> = before.iter().map(|&(_, tile)| tile).chain(tiles_in(&object)).collect();
        let first = |tile| all.iter().take_while(|&other| other != tile).count();
        let firsts = all[before.len()..].iter().map(first).collect();
        let results = Pattern::of(&object);
        let values = frame.flatten(&object, &results)?;
        let (conversions, indices) = (frame.conversions.get(), frame.used_as_indices(&parameters));
        let (updates, trace) = (frame.updates, frame.trace.into_inner());
        let function = b.finish(&values)?;
        updates.check(definition, &function)?;
        let trace =
            Rc::new(Trace { parameters, results: values, ..self.finish_trace(trace, &function) });
        Ok(Specialisation {
            function,
            results,
            changed,
            firsts,
            assigned,
            changed_records,
            conversions,
            trace,
            indices,
        })
    }
}

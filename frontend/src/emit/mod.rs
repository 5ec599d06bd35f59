//! Walks the syntax of each function and calls the builder.
//!
//! An error ends its statement only, and marks the names that the statement binds, so one run
//! reports each independent error once.

mod aliases;
mod annotations;
mod arguments;
mod assignments;
mod atomics;
mod bits;
mod branches;
mod budget;
mod builtins;
mod calls;
mod classes;
mod closures;
mod collectives;
mod comparisons;
pub(crate) mod compat;
mod complex;
mod constexprs;
mod decorators;
mod dictionaries;
mod entries;
mod expressions;
mod fixpoint;
mod gathers;
mod generators;
pub(crate) mod host;
mod indices;
mod iterables;
mod loops;
mod memory;
mod mutation;
mod narrow_floats;
mod operators;
mod output;
mod overloads;
mod parameters;
mod paths;
mod patterns;
mod precision;
mod products;
mod record_arrays;
mod record_parameters;
mod records;
mod reductions;
mod slice_assignments;
mod specialisations;
mod statements;
mod subscripts;
mod tables;
mod tile_methods;
mod tiles;
mod top_level;
mod tracing;
mod tuples;
mod updates;
mod variables;
pub(crate) mod views;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};

use oven_dialect::builder::{Builder, Label, Place, Program, Value};
use oven_report::{Report, SourcePosition};
use ruff_python_ast::name::Name;
use ruff_text_size::{Ranged, TextRange};

use crate::fault::{Fault, Result, Span};
use crate::files::Files;
use crate::object::FunctionId;
use crate::sequence::Sequence;
use crate::widths::{Plan, Trace};
use crate::{Declaration, Options, Refusal};
use host::Host;
use paths::{Binding, Path};

const MAX_REPORTS: usize = 20;

/// The state of one compilation.
pub(crate) struct Session<'p> {
    files: &'p Files,
    host: &'p dyn Host,
    options: &'p Options,
    reports: Vec<Report>,
    /// The functions being compiled, outermost first, each with the call that led to it.
    stack: Vec<(FunctionId, Option<Span>)>,
    specialisations: specialisations::Cache,
    globals: host::Cache,
    top_level: top_level::State,
    budget: budget::Budget,
    /// Those of the unspelled floats in the function being compiled.
    widths: precision::Widths,
    plans: Vec<Plan>,
    /// The `float` parameters that an `Origin::Parameter` counts.
    float_parameters: Vec<Span>,
    /// What is wrong with the first argument that contradicts its annotation.
    refused_argument: Option<String>,
}

/// The state of one function, or of one statement at the top level of a file.
pub(crate) struct Frame<'s, 'p> {
    session: &'s mut Session<'p>,
    b: &'s Builder,
    file: usize,
    /// Globals are as they were before the top-level statement with this number.
    visible: usize,
    /// The names that the function binds somewhere, and that so hide globals everywhere in it.
    locals: BTreeSet<Name>,
    bindings: HashMap<Name, Binding>,
    variables: variables::Variables,
    /// A `constexpr` parameter has no value, so a branch may be one that it would leave out.
    lacks_constexpr: bool,
    loops: Vec<LoopTargets>,
    /// The iteration of each unrolled loop around the current statement.
    iterations: Vec<usize>,
    /// The product of the `unroll` hints around the current statement.
    hinted_copies: u32,
    /// How much of what the builder has recorded is in the budget.
    charged_size: Cell<usize>,
    loop_solutions: fixpoint::Solutions,
    /// The function's start, where each of its tables is made once.
    prologue: Place,
    tables: HashMap<Sequence, Value>,
    /// Where `return` goes in a device function.
    return_label: Option<Label>,
    returns: Vec<Path>,
    /// The parameters whose tiles go back to the caller, as `ol.mma` may have changed them.
    lent: Vec<Name>,
    /// The expression that is all of the current statement's value. Only that call may change a tile.
    outermost: TextRange,
    updates: updates::Updates,
    mutation: mutation::State,
    conversions: Cell<precision::Conversions>,
    trace: RefCell<Trace>,
    /// A helper's parameters that are signed integers.
    index_parameters: HashMap<Value, indices::Parameter>,
    /// In a kernel that is launched over a shape, the thread's coordinates there.
    position: Option<Vec<Value>>,
    /// The expression or statement being compiled.
    current: TextRange,
}

/// Where `break` and `continue` go, and the paths that have gone there.
struct LoopTargets {
    names: Vec<Name>,
    labels: [Label; 2],
    paths: [Vec<Path>; 2],
}

impl<'p> Session<'p> {
    fn new(files: &'p Files, host: &'p dyn Host, options: &'p Options) -> Self {
        Self {
            files,
            host,
            options,
            reports: Vec::new(),
            stack: Vec::new(),
            specialisations: specialisations::Cache::default(),
            globals: host::Cache::default(),
            top_level: top_level::State::default(),
            budget: budget::Budget::default(),
            widths: precision::Widths::AsSpelled,
            plans: Vec::new(),
            float_parameters: Vec::new(),
            refused_argument: None,
        }
    }
}

pub(crate) fn declarations(files: &Files, host: &dyn Host) -> Option<Vec<Declaration>> {
    Session::new(files, host, &Options::default()).declarations()
}

pub(crate) fn program(
    files: &Files,
    host: &dyn Host,
    options: &Options,
) -> (std::result::Result<Program, Refusal>, Vec<Report>) {
    let mut session = Session::new(files, host, options);
    let program = session.entries();
    let mut reports = distinct(session.reports);
    if let Some(last) = reports.get_mut(MAX_REPORTS - 1) {
        last.notes.push(Report::error(format!("a run shows no more than {MAX_REPORTS} errors")));
    }
    reports.extend(session.budget.overrun);
    (program, reports)
}

/// The first report of each fault, up to the limit.
fn distinct(all: Vec<Report>) -> Vec<Report> {
    let mut reports: Vec<Report> = Vec::new();
    for report in all {
        let is_same = |other: &Report| {
            other.message == report.message && other.positions.first() == report.positions.first()
        };
        if reports.len() < MAX_REPORTS && !reports.iter().any(is_same) {
            reports.push(report);
        }
    }
    reports
}

impl<'p> Session<'p> {
    /// The calls that led to the function being compiled, innermost first.
    fn callers(&self) -> impl Iterator<Item = SourcePosition> {
        self.stack.iter().rev().filter_map(|&(_, call)| Some(self.files.position(call?)))
    }

    fn describe(&self, fault: Fault) -> Option<Report> {
        let mut report = self.files.describe(fault)?;
        self.budget.charge_report();
        report.positions.extend(self.callers());
        Some(report)
    }

    fn report(&mut self, fault: Fault) {
        self.reports.extend(self.describe(fault));
    }

    /// For what may turn out to be host code, whose errors are no concern of ours.
    fn quietly<T>(&mut self, attempt: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.reports.len();
        let outcome = attempt(self);
        self.reports.truncate(mark);
        outcome
    }

    /// Whether there has been an error since there were this many reports.
    fn failed_since(&self, mark: usize) -> bool {
        self.budget.overrun.is_some() || self.reports.len() > mark
    }

    fn frame<'s>(&'s mut self, b: &'s Builder, file: usize, visible: usize) -> Frame<'s, 'p> {
        Frame {
            variables: variables::Variables::at_depth(self.stack.len()),
            session: self,
            b,
            file,
            visible,
            locals: BTreeSet::new(),
            bindings: HashMap::new(),
            lacks_constexpr: false,
            loops: Vec::new(),
            iterations: Vec::new(),
            hinted_copies: 1,
            charged_size: Cell::new(0),
            loop_solutions: fixpoint::Solutions::default(),
            prologue: b.place(),
            tables: HashMap::new(),
            return_label: None,
            returns: Vec::new(),
            lent: Vec::new(),
            outermost: TextRange::default(),
            updates: updates::Updates::default(),
            mutation: mutation::State::default(),
            conversions: Cell::default(),
            trace: RefCell::default(),
            index_parameters: HashMap::new(),
            position: None,
            current: TextRange::default(),
        }
    }
}

impl Frame<'_, '_> {
    fn span(&self, node: impl Ranged) -> Span {
        Span { file: self.file, range: node.range() }
    }

    /// Makes the node the source of the ops and the errors that `compile` produces.
    fn located<T>(
        &mut self,
        node: impl Ranged,
        compile: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = self.current;
        self.move_to(node.range());
        let outcome = self.within_budget(compile).map_err(|fault| fault.at(self.span(node)));
        self.move_to(outer);
        outcome
    }

    fn move_to(&mut self, range: TextRange) {
        let file = self.session.files.get(self.file);
        let (line, column) = file.line_and_column(range.start());
        self.b.set_position(&file.name, line, column);
        self.current = range;
    }
}

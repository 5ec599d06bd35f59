//! Rewrites a kernel for `oven check`: its pointers become numbers, and all that touches memory or
//! other threads becomes a probe. `oven_abi::plan` describes both.

mod accesses;
mod arithmetic;
mod control;
pub(crate) mod marks;
mod regions;

use std::collections::HashMap;

use oven_abi::plan::{Event, NO_FAULT, NOWHERE, Place, Plan};
use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Location, Op, Value};
use oven_dialect::analysis::{References, Waits, is_alignment_test};
use oven_dialect::attributes::RESTRICT;
use oven_dialect::ops::{
    CommitCopies, Fence, Print, Probe, VLoad, VStore, WaitCopies, convergence_scope, is_partial,
};
use oven_dialect::{DIALECT, Function};
use oven_stock::{Stock, arith, cf};

use crate::common::device_modules;
use crate::common::flatten::inline_calls;
use crate::common::limits::without_limit;
use crate::common::output::assertion_texts;
use crate::common::storage::offset_as;

/// So many checks branch around their probes, which is quickest to run, and then one in so many. The
/// time to compile grows with the square of the branches, and with that of the code between two.
const BRANCHING_CHECKS: usize = 64;

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-instrument",
    summary: "Turn each access, barrier and possible fault of a kernel into a probe for oven check",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    instrument(pass.ir()).map(drop)
}

/// Instruments the outlined kernels, which have no limited accesses. Returns their plans in order.
pub fn instrument(ir: &Ir) -> Result<Vec<Plan>, Failed> {
    let mut plans = Vec::new();
    for module in device_modules(ir) {
        for kernel in Function::kernels_in(module) {
            inline_calls(ir, kernel, &References::of(module), |_, _| false)?;
            let restrict = kernel.attribute(RESTRICT.name).map(|_| places(kernel.location()));
            let plan = Plan { restrict, ..Plan::default() };
            let (overflows, ends, checks) = Default::default();
            let mut instrumenter = Instrumenter { ir, plan, overflows, ends, checks };
            instrumenter.rewrite(kernel, &References::of(module))?;
            plans.push(instrumenter.plan);
        }
    }
    Ok(plans)
}

fn places(location: Location<'_>) -> Vec<Place> {
    let positions = location.positions().into_iter();
    positions.map(|at| Place { file: at.file, line: at.line, column: at.column }).collect()
}

fn nothing(b: Builder<'_>) -> Value<'_> {
    b.zero(b.context().integer_type(8))
}

struct Instrumenter<'a> {
    ir: &'a Ir,
    plan: Plan,
    /// Whether each sum or product, or one that it is made of, has overflowed.
    overflows: HashMap<Value<'a>, Value<'a>>,
    /// The site after each branch or loop that holds a block-wide collective.
    ends: HashMap<Op<'a>, usize>,
    checks: usize,
}

impl<'a> Instrumenter<'a> {
    fn rewrite(&mut self, kernel: Function<'a>, references: &References<'a>) -> Result<(), Failed> {
        let ops = kernel.descendants();
        for &op in &ops {
            without_limit(
                op,
                op.cast().and_then(VLoad::limit).or(op.cast().and_then(VStore::limit)),
            )?;
        }
        // These need the types that the next step takes away.
        let accesses: Vec<_> = ops.iter().map(|&op| accesses::Accessor::of(op)).collect();
        let waits = Waits::of(*kernel);
        self.number_addresses(kernel, references)?;

        for (op, accessor) in ops.into_iter().zip(accesses).filter(|(op, _)| op.block().is_some()) {
            let b = Builder::before(op);
            if let Some(accessor) = accessor {
                self.access(op, accessor, waits.reads.get(&op).copied().unwrap_or_default());
            } else if let Some(scope) = convergence_scope(op).filter(|_| !is_partial(op)) {
                self.collective(op, scope);
            } else if let Some(&depth) = waits.loops.get(&op) {
                self.polling_loop(op, depth);
            } else if op.is::<Fence>() {
                self.signal(b, Event::Fence);
            } else if op.is::<CommitCopies>() || op.is::<WaitCopies>() {
                let wait =
                    |op: WaitCopies<'_>| Event::Wait { pending: op.pending().cast_unsigned() };
                self.signal(b, op.cast().map_or(Event::Commit, wait));
                self.ir.erase(op);
            } else if is_alignment_test(op) {
                let real = self.probe(b, Event::Alignment, op.operand(0), op.operand(0));
                self.ir.replace(op, [b.cast(arith::TruncI, real, op.result(0).ty())]);
            } else if op.is::<cf::Assert>() {
                self.assertion(op);
            } else if op.is::<Print>() {
                self.ir.erase(op);
            } else {
                self.check_division(op);
                self.check_lane(op);
            }
        }
        Ok(())
    }

    fn assertion(&mut self, op: Op<'a>) {
        let (b, holds, [_, message]) = (Builder::before(op), op.operand(0), assertion_texts(op));
        let mut events = Vec::new();
        if op.attribute(marks::INDEX).is_some() {
            let test = holds.defining_op().filter(|it| it.is::<arith::CmpI>());
            let compared = test.into_iter().flat_map(Op::operands);
            events.extend(compared.map(|number| (Event::Index, offset_as(b, number, 64))));
            events.push((Event::BadMemrefIndex { dimension: message }, nothing(b)));
        } else {
            events.push((Event::Assertion(message), nothing(b)));
        }
        self.check(b, b.xori(holds, b.integer(holds.ty(), 1)), b.i64(NOWHERE), events);
        self.ir.erase(op);
    }

    fn probe(
        &mut self,
        b: Builder<'a>,
        event: Event,
        number: Value<'a>,
        data: Value<'a>,
    ) -> Value<'a> {
        let site = self.plan.probes.len() as i32;
        self.plan.probes.push(oven_abi::plan::Probe { event, places: places(b.location()) });
        Probe::build(b, number, data, site, data.ty()).answer()
    }

    /// A probe with nothing to hand over.
    fn signal(&mut self, b: Builder<'a>, event: Event) {
        self.probe(b, event, b.i64(NOWHERE), nothing(b));
    }

    /// Probes, each with its data, for the threads that are at fault.
    fn check(
        &mut self,
        b: Builder<'a>,
        is_faulty: Value<'a>,
        number: Value<'a>,
        events: impl IntoIterator<Item = (Event, Value<'a>)>,
    ) {
        self.checks += 1;
        let branches =
            self.checks <= BRANCHING_CHECKS || self.checks.is_multiple_of(BRANCHING_CHECKS);
        let report = |b, number| {
            events.into_iter().for_each(|(event, data)| _ = self.probe(b, event, number, data));
        };
        if branches {
            b.if_then(is_faulty, |b| report(b, number));
        } else {
            report(b, b.select(is_faulty, number, b.i64(NO_FAULT)));
        }
    }
}

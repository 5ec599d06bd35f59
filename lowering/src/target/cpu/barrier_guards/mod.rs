//! On the CPU, ends a launch in which a thread skips a barrier and then writes or waits elsewhere.
//!
//! A thread can get past a barrier in three ways, and each has its assertion:
//!
//! - Other lanes of its gang wait, and it goes on with them afterwards. It has then come to fewer
//!   barriers than the block has completed.
//! - Its gang waits at another barrier. The first gang to arrive leaves word of where it is.
//! - Its gang runs to the end. Each thread that ends leaves the time of its last write, which must
//!   not be later than that of a barrier which completes without it.

mod plan;

use std::cell::OnceCell;

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::analysis::{KernelCode, References, Uniformity, barrier_scope};
use oven_dialect::ops::kinds::{Scope, Update};
use oven_dialect::ops::{Address, AtomicUpdate, Barrier, Exit, Load, Local, Smem, Store};
use oven_dialect::{ArrayType, DIALECT, Function, Space};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, arith, cf};

use crate::common::device_modules;
use crate::common::flatten::inline_calls;
use plan::{Facts, Plan, Time};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-guard-barriers",
    summary: "For the CPU, assert that no thread skips a barrier and goes on, where that is not ruled out",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

const WRITES_AFTER_SKIPPING: &str =
    "this thread writes after skipping a barrier or a block operation that others have reached";
const WAITS_AFTER_SKIPPING: &str = "this thread waits here, but others of its block have reached another barrier or block operation";
const SKIPPED_BY_OTHERS: &str =
    "this thread has reached a barrier or a block operation that another skipped before it wrote";

const ENDS_AFTER_A_FAULT: &str =
    "a thread of this block has skipped a barrier or a block operation, and gone on";

/// So many checks assert where they stand, and the rest when the thread ends. The time to compile
/// grows with the square of the assertions.
const IMMEDIATE_CHECKS: usize = 32;

fn waits_for_block(op: Op<'_>) -> bool {
    barrier_scope(op) == Some(Scope::Block)
}

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let ir = pass.ir();
    for module in device_modules(ir) {
        let (references, uniformity) = (References::of(module), OnceCell::new());
        let uniformity = || uniformity.get_or_init(|| Uniformity::of(module, &references));
        let mut doubtful: Vec<_> = Function::kernels_in(module).collect();
        doubtful.retain(|&kernel| {
            // Only the control flow of `scf` can be followed.
            references
                .executed_by(*kernel)
                .all(|op| op.dialect() != "affine" || op.regions().is_empty())
                && !KernelCode::of(kernel, &references).splits(Scope::Block, uniformity).is_empty()
        });
        if doubtful.is_empty() {
            continue;
        }
        for &kernel in &doubtful {
            let code = KernelCode::of(kernel, &references);
            let writes = code.visible_writes();
            let involved =
                code.holders(|op| waits_for_block(op) || op.is::<Exit>() || writes.contains(&op));
            inline_calls(ir, kernel, &references, |_, callee| !involved.contains(&callee))?;
        }
        // Each copy of a helper is now judged by its own arguments.
        let references = References::of(module);
        let uniformity = Uniformity::of(module, &references);
        for kernel in doubtful {
            let code = KernelCode::of(kernel, &references);
            let facts = Facts {
                barriers: code.holders(waits_for_block),
                splits: code.splits(Scope::Block, || &uniformity),
                writes: code.visible_writes(),
            };
            let plan = Plan::of(*kernel, &facts);
            if plan.may_wait_apart || !plan.writes.is_empty() {
                Guards::new(kernel, &plan).insert();
            }
        }
    }
    Ok(())
}

/// The words of shared memory.
#[derive(Clone, Copy)]
enum Shared {
    /// The latest write of the threads that ended after an even number of barriers, then after an odd
    /// number. One gang may end after a barrier before the next gang has checked that barrier.
    LastWrites = 0,
    /// How many barriers have completed.
    Completed = 2,
    /// How many have been arrived at, and which the last was.
    Started,
    LastBarrier,
}

const SHARED_WORDS: i32 = Shared::LastBarrier as i32 + 1;

struct Guards<'p, 'a> {
    plan: &'p Plan<'a>,
    shared: Value<'a>,
    /// The thread's own words: how many barriers it has come to, the time of its last write, whether
    /// a check has failed, and the round of each loop.
    arrivals: Value<'a>,
    last_write: Value<'a>,
    has_failed: Value<'a>,
    rounds: Vec<Value<'a>>,
    checks: usize,
}

fn array(b: Builder<'_>, length: i32, space: Space) -> Value<'_> {
    let ty = ArrayType { shape: vec![length.into()], element: b.context().integer_type(32), space };
    let ty = ty.to_type(b.location()).expect("this is a small array of a scalar");
    match space {
        // No Python name has a space.
        Space::Shared => Smem::build(b, Some("barrier guards".into()), ty).memory(),
        _ => Local::build(b, ty).array(),
    }
}

fn load<'a>(b: Builder<'a>, array: Value<'a>, index: Value<'a>) -> Value<'a> {
    Load::build(b, array, vec![index], b.context().integer_type(32)).value()
}

fn store<'a>(b: Builder<'a>, array: Value<'a>, index: i32, value: Value<'a>) {
    Store::build(b, value, array, vec![b.i32(index)]);
}

fn assert<'a>(b: Builder<'a>, condition: Value<'a>, fault: &str) {
    cf::Assert::build(b, condition, &format!("{fault}; `oven check` shows both places"));
}

fn parity<'a>(b: Builder<'a>, count: Value<'a>) -> Value<'a> {
    let word = b.andi(count, b.i32(1));
    b.addi(word, b.i32(Shared::LastWrites as i32))
}

impl<'p, 'a> Guards<'p, 'a> {
    fn new(kernel: Function<'a>, plan: &'p Plan<'a>) -> Self {
        let b = Builder::at_start(kernel.body().expect("it holds a barrier"), kernel.location());
        let shared = array(b, SHARED_WORDS, Space::Shared);
        (0..SHARED_WORDS).for_each(|word| store(b, shared, word, b.i32(0)));
        Barrier::build(b);
        let [arrivals, last_write, has_failed] = [(); 3].map(|()| array(b, 1, Space::Private));
        let rounds =
            plan.loops.iter().map(|looped| Self::count_rounds(looped.op, plan.rounds)).collect();
        Self { plan, shared, arrivals, last_write, has_failed, rounds, checks: 0 }
    }

    /// The counter stops at `most`. As a local array, it is zero again whenever the loop is entered.
    fn count_rounds(looped: Op<'a>, most: i32) -> Value<'a> {
        let counter = array(Builder::before(looped), 1, Space::Private);
        let body = looped.regions().pop().and_then(|body| body.entry());
        let b = Builder::before(body.and_then(|it| it.terminator()).expect("a loop has a body"));
        let next = b.addi(load(b, counter, b.i32(0)), b.i32(1));
        store(b, counter, 0, b.minsi(next, b.i32(most)));
        counter
    }

    fn insert(mut self) {
        let plan = self.plan;
        for &(op, time) in &plan.writes {
            let b = Builder::before(op);
            self.check(
                b,
                self.is_in_step(b, self.get(b, Shared::Completed)),
                WRITES_AFTER_SKIPPING,
            );
            // In rounds that are not told apart, a write counts as earlier than every barrier.
            store(b, self.last_write, 0, self.time(b, time, plan.rounds - 1));
        }
        for (at, &(op, time)) in (0..).zip(&plan.barriers) {
            self.barrier(op, at, time);
        }
        for b in plan.ends.iter().map(|&op| Builder::before(op)) {
            if self.checks > IMMEDIATE_CHECKS {
                let has_failed = load(b, self.has_failed, b.i32(0));
                assert(b, b.cmpi(CmpIPredicate::Eq, has_failed, b.i32(0)), ENDS_AFTER_A_FAULT);
            }
            if !plan.writes.is_empty() {
                self.leave_last_write(b);
            }
        }
    }

    fn check(&mut self, b: Builder<'a>, condition: Value<'a>, fault: &str) {
        self.checks += 1;
        if self.checks <= IMMEDIATE_CHECKS {
            return assert(b, condition, fault);
        }
        let before = load(b, self.has_failed, b.i32(0));
        store(b, self.has_failed, 0, b.select(condition, before, b.i32(1)));
    }

    fn get(&self, b: Builder<'a>, word: Shared) -> Value<'a> {
        load(b, self.shared, b.i32(word as i32))
    }

    fn time(&self, b: Builder<'a>, time: Time, last_round: i32) -> Value<'a> {
        let loops = std::iter::successors(time.within, |&it| self.plan.loops[it].start.within);
        loops.fold(b.i32(time.ticks), |sum, looped| {
            let round = load(b, self.rounds[looped], b.i32(0));
            let round = b.minsi(round, b.i32(last_round));
            let ticks = b.i32(self.plan.loops[looped].ticks_per_round);
            b.addi(sum, b.muli(round, ticks))
        })
    }

    fn is_in_step(&self, b: Builder<'a>, completed: Value<'a>) -> Value<'a> {
        b.cmpi(CmpIPredicate::Eq, load(b, self.arrivals, b.i32(0)), completed)
    }

    fn barrier(&mut self, op: Op<'a>, at: i32, time: Option<Time>) {
        let b = Builder::before(op);
        let completed = self.get(b, Shared::Completed);
        let (number, at) = (b.addi(completed, b.i32(1)), b.i32(at));
        let is_first = b.cmpi(CmpIPredicate::Ne, self.get(b, Shared::Started), number);
        let is_same = b.cmpi(CmpIPredicate::Eq, self.get(b, Shared::LastBarrier), at);
        let both = [b.ori(is_first, is_same), self.is_in_step(b, completed)];
        self.check(b, b.apply(arith::AndI, &both), WAITS_AFTER_SKIPPING);
        store(b, self.shared, Shared::Started as i32, number);
        store(b, self.shared, Shared::LastBarrier as i32, at);

        let b = Builder::after(op);
        store(b, self.shared, Shared::Completed as i32, number);
        store(b, self.arrivals, 0, number);
        if let Some(time) = time.filter(|_| !self.plan.writes.is_empty()) {
            let latest = load(b, self.shared, parity(b, completed));
            let now = self.time(b, time, self.plan.rounds);
            self.check(b, b.cmpi(CmpIPredicate::Sle, latest, now), SKIPPED_BY_OTHERS);
        }
    }

    fn leave_last_write(&self, b: Builder<'a>) {
        let word = parity(b, load(b, self.arrivals, b.i32(0)));
        let time = load(b, self.last_write, b.i32(0));
        let pointer = b.context().pointer_type(Space::Shared.address_space());
        let words = Address::build(b, self.shared, pointer).pointer();
        AtomicUpdate::build(b, words, vec![word], time, Update::Max, None, false, time.ty());
    }
}

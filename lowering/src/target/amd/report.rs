//! A kernel that fails fills in the [`amd_report`](oven_abi::amd_report), and its waves end.

use std::collections::HashMap;

use oven_abi::amd_report::{BLOCK, FAILED_ASSERTION, Header, IS_WATCHED, LOST_LINE, SYMBOL};
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::Function;
use oven_dialect::analysis::References;
use oven_dialect::ops::{Barrier, atomic_element};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, cf, gpu, llvm};

use super::Chip;
use super::threads::wave_barrier;
use crate::common::atomics::AtomicRef;
use crate::common::globals::{GLOBAL_ADDRESS_SPACE, Global, Globals};
use crate::common::output::position;

const FAIL: &str = "__oven_fail";

pub(super) struct Report<'a> {
    chip: &'a Chip,
    variable: Global<'a>,
    contents: String,
    offsets: HashMap<String, i32>,
}

impl<'a> Report<'a> {
    /// The builder is at the module's end.
    pub(super) fn new(chip: &'a Chip, module: Op<'a>, b: Builder<'a>) -> Self {
        let byte = b.context().integer_type(8);
        let variable = Globals::new(module).add(
            &SYMBOL.to_string_lossy(),
            byte,
            GLOBAL_ADDRESS_SPACE,
            "external",
        );
        variable.op.with_visibility(llvm::Visibility::Protected);
        let report = Self {
            chip,
            variable,
            contents: "\0".repeat(size_of::<Header>()),
            offsets: HashMap::new(),
        };
        report.write_failure(b);
        report
    }

    /// Gives the variable the texts that have been used.
    pub(super) fn finish(&self) {
        let (op, context) = (self.variable.op, self.variable.op.context());
        let ty = context.integer_type(8).llvm_array(self.contents.len() as u32);
        op.with_global_type(ty).with_value(context.string(&self.contents));
    }

    /// Whether a failure can be reported. Under another loader, or in a graph, it would go unseen.
    pub(super) fn is_watched(&self, b: Builder<'a>) -> Value<'a> {
        let word = b.llvm_load(self.field(b, IS_WATCHED), b.context().integer_type(32), 4);
        b.cmpi(CmpIPredicate::Ne, word, b.i32(0))
    }

    /// Reports an assertion, and ends the thread's wave.
    pub(super) fn fail(&mut self, b: Builder<'a>, [place, message]: &[String; 2]) {
        b.call(FAIL, &[b.i32(self.offset_of(format!("{place}\0{message}\0")))], &[]);
    }

    pub(super) fn lose_line(&mut self, b: Builder<'a>, place: &str) {
        let offset = b.i32(self.offset_of(format!("{place}\0")));
        AtomicRef::new(self.field(b, LOST_LINE), self.chip).store(b, offset);
    }

    /// A wave that has failed reaches no more barriers, and changes nothing that others spin on.
    /// So those end where they could have waited for it, before they use what it never wrote.
    pub(super) fn stop_waiting_waves(&self, module: Op<'a>) {
        let references = References::of(module);
        let mut failing = references.reaching(|op| op.is::<cf::Assert>());
        failing.retain(|&op| Function::of(op).is_some_and(Function::is_public));
        let may_wait = |op: &Op<'a>| {
            let is_read = || op.results().into_iter().any(|old| !old.uses().is_empty());
            op.is::<Barrier>()
                || op.is::<gpu::Barrier>()
                || atomic_element(*op).is_some() && is_read()
        };
        let ops = references.reachable(failing).into_iter().flat_map(Op::descendants);
        for op in ops.filter(may_wait) {
            let b = Builder::after(op);
            let failed = AtomicRef::new(self.field(b, FAILED_ASSERTION), self.chip);
            let failed = failed.load(b, b.context().integer_type(32));
            b.if_then(b.cmpi(CmpIPredicate::Ne, failed, b.i32(0)), end_wave);
        }
    }

    fn field(&self, b: Builder<'a>, word: usize) -> Value<'a> {
        b.byte_offset(self.variable.address(b), b.i32(4 * word as i32))
    }

    fn offset_of(&mut self, texts: String) -> i32 {
        *self.offsets.entry(texts).or_insert_with_key(|texts| {
            self.contents += texts;
            (self.contents.len() - texts.len()) as i32
        })
    }

    /// The function takes the offset of an assertion's texts.
    fn write_failure(&self, b: Builder<'a>) {
        Function::build_private(b, FAIL, &[b.context().integer_type(32)], &[], |b, offset| {
            let failed = AtomicRef::new(self.field(b, FAILED_ASSERTION), self.chip);
            let earlier = failed.compare_and_swap(b, b.i32(0), offset[0]);
            b.if_then(b.cmpi(CmpIPredicate::Eq, earlier, b.i32(0)), |b| {
                for (word, id) in (BLOCK..).zip(position(b)) {
                    b.llvm_store(id, self.field(b, word), 4);
                }
            });
            end_wave(b);
            Vec::new()
        });
    }
}

/// LLVM must not know that this never returns: it would put the branch off until the wave's other
/// lanes have finished, which they may never do. Nor must it copy this into the arms of a branch,
/// where one arm would end the lanes of the other.
fn end_wave(b: Builder<'_>) {
    wave_barrier(b);
    b.inline_assembly("s_endpgm");
}

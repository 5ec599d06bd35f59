//! Atomic accesses and fences. Each access is relaxed, and fences around it give its order, because
//! NVPTX drops the order of an `atomicrmw`.

use oven_bridge::ir::{Builder, FloatFormat, Op, Type, Value};

use super::storage::scalar_bytes;
use crate::ops::kinds::Update;
use crate::ops::{AtomicCas, AtomicLoad, AtomicUpdate, atomic_order};
use crate::scalar::{Hardware, narrow};
use crate::stock::{IntPredicate, Stock};
use crate::{Chip, Processor, Space};

/// LLVM's orderings, with its numbers.
#[derive(Clone, Copy)]
pub(super) enum Ordering {
    Monotonic = 2,
    Acquire = 4,
    Release = 5,
    SequentiallyConsistent = 7,
}

/// The operations of `llvm.atomicrmw`, with MLIR's numbers.
enum Rmw {
    Exchange = 0,
    Add = 1,
    And = 3,
    Or = 5,
    Xor = 6,
    Max = 7,
    Min = 8,
    UnsignedMax = 9,
    UnsignedMin = 10,
    FloatAdd = 11,
    FloatMaximum = 19,
    FloatMinimum = 20,
}

pub(super) fn fence(b: Builder<'_>, ordering: Ordering, scope: Option<&str>) {
    let scope = scope.map(|scope| ("syncscope", b.context().string(scope)));
    let ordering = b.context().integer(64, ordering as i64);
    b.op("llvm.fence").attribute("ordering", ordering).attributes(scope).build();
}

/// LLVM's name for the threads that can reach some memory. Without one, it means the whole system.
fn scope(processor: Processor, is_shared: bool) -> Option<&'static str> {
    let names =
        if processor.chip()?.is_amd() { ["agent", "workgroup"] } else { ["device", "block"] };
    Some(names[usize::from(is_shared)])
}

pub(super) fn device_fence(b: Builder<'_>, processor: Processor) {
    fence(b, Ordering::SequentiallyConsistent, scope(processor, false));
    await_write_back(b, processor);
}

/// After a release on gfx942, LLVM 22 can drop the wait for the second cache to be written back.
fn await_write_back(b: Builder<'_>, processor: Processor) {
    const NO_VECTOR_ACCESS_PENDING: i32 = 0x0f70;
    if processor.chip().is_some_and(|chip| chip.name() == "gfx942") {
        b.intrinsic("llvm.amdgcn.s.waitcnt", &[b.i32(NO_VECTOR_ACCESS_PENDING)], None);
    }
}

/// Lowers an atomic op on the element at `pointer`, and returns its result.
pub(super) fn lower<'a>(op: Op<'a>, pointer: Value<'a>, processor: Processor) -> Option<Value<'a>> {
    let (b, order) = (Builder::before(op), atomic_order(op));
    let is_shared = pointer.ty().address_space() == Some(Space::Shared.address_space());
    let scope = scope(processor, is_shared);
    let is_private = is_shared && processor.is_cpu();
    let cell =
        Cell { pointer, scope, is_private, is_ptx: processor.chip().is_some_and(Chip::is_nvidia) };
    if order.releases() {
        fence(b, Ordering::Release, scope);
        if !is_shared {
            await_write_back(b, processor);
        }
    }
    let result = if let Some(op) = op.cast::<AtomicUpdate>() {
        Some(cell.update(b, op, processor))
    } else if let Some(op) = op.cast::<AtomicCas>() {
        Some(cell.compare_and_swap(b, op.expected(), op.value()))
    } else if let Some(op) = op.cast::<AtomicLoad>() {
        Some(cell.load(b, op.value().ty()))
    } else {
        cell.store(b, op.operand(2));
        None
    };
    if order.acquires() {
        fence(b, Ordering::Acquire, scope);
    }
    result
}

#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pointer: Value<'a>,
    scope: Option<&'static str>,
    /// On the CPU one thread runs a whole block, so nothing can come between two plain accesses.
    is_private: bool,
    is_ptx: bool,
}

fn bits_of<'a>(b: Builder<'a>, value: Value<'a>) -> Value<'a> {
    b.cast("arith.bitcast", value, b.context().integer_type(8 * scalar_bytes(value.ty())))
}

impl<'a> Cell<'a> {
    /// One that any thread of the system may reach.
    pub(super) fn at(pointer: Value<'a>) -> Self {
        Self { pointer, scope: None, is_private: false, is_ptx: false }
    }

    /// One that only the threads of an AMD GPU reach while they run.
    pub(super) fn on_amd_device(pointer: Value<'a>) -> Self {
        Self { scope: Some("agent"), ..Self::at(pointer) }
    }

    fn make_atomic(self, op: Op<'a>, orderings: &[&str]) {
        let context = op.context();
        for name in orderings.iter().filter(|_| !self.is_private) {
            op.set_attribute(name, context.integer(64, Ordering::Monotonic as i64));
        }
        self.scope
            .into_iter()
            .for_each(|scope| op.set_attribute("syncscope", context.string(scope)));
    }

    pub(super) fn load(self, b: Builder<'a>, ty: Type<'a>) -> Value<'a> {
        let value = b.llvm_load(self.pointer, ty, scalar_bytes(ty));
        value.defining_op().into_iter().for_each(|load| self.make_atomic(load, &["ordering"]));
        value
    }

    pub(super) fn store(self, b: Builder<'a>, value: Value<'a>) {
        let alignment = b.context().integer(64, scalar_bytes(value.ty()).into());
        let store = b.op("llvm.store").attribute("alignment", alignment);
        self.make_atomic(store.operands([value, self.pointer]).build(), &["ordering"]);
    }

    /// Gives the old value.
    pub(super) fn compare_and_swap(
        self,
        b: Builder<'a>,
        expected: Value<'a>,
        new: Value<'a>,
    ) -> Value<'a> {
        let (ty, context, [expected, new]) =
            (new.ty(), b.context(), [expected, new].map(|x| bits_of(b, x)));
        if self.is_private {
            let old = self.load(b, new.ty());
            self.store(b, b.select(b.compare_integers(IntPredicate::Eq, old, expected), new, old));
            return b.cast("arith.bitcast", old, ty);
        }
        if self.is_ptx && scalar_bytes(ty) == 2 {
            return b.cast("arith.bitcast", self.swap_half_word(b, expected, new), ty);
        }
        let pair = context.parse_type(&format!("!llvm.struct<({}, i1)>", new.ty()));
        let swap =
            b.op("llvm.cmpxchg").operands([self.pointer, expected, new]).results([pair]).build();
        self.make_atomic(swap, &["success_ordering", "failure_ordering"]);
        let old = b.op("llvm.extractvalue").attribute("position", context.i64_array(&[0]));
        b.cast("arith.bitcast", old.operands(swap.results()).value(new.ty()), ty)
    }

    /// LLVM would swap the whole word around it, which may reach outside the array.
    fn swap_half_word(self, b: Builder<'a>, expected: Value<'a>, new: Value<'a>) -> Value<'a> {
        let (context, is_shared) = (b.context(), self.scope == Some("block"));
        let reach = if is_shared { "cta.shared" } else { "gpu" };
        let space = if is_shared { Space::Shared.address_space() } else { 0 };
        let pointer = b.cast("llvm.addrspacecast", self.pointer, context.pointer_type(space));
        let code = format!("atom.relaxed.{reach}.cas.b16 $0, [$1], $2, $3;");
        b.op("llvm.inline_asm")
            .attribute("asm_string", context.string(&code))
            .attribute("constraints", context.string("=h,l,h,h,~{memory}"))
            .attribute("has_side_effects", context.unit())
            .operands([b.cast("llvm.ptrtoint", pointer, context.integer_type(64)), expected, new])
            .value(new.ty())
    }

    /// Replaces the value by what `change` makes of it, and gives the old one.
    pub(super) fn modify(
        self,
        b: Builder<'a>,
        ty: Type<'a>,
        change: impl FnOnce(Builder<'a>, Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let first = self.load(b, b.context().integer_type(8 * scalar_bytes(ty)));
        if self.is_private {
            let old = b.cast("arith.bitcast", first, ty);
            self.store(b, change(b, old));
            return old;
        }
        let attempt = |b: Builder<'a>, state: &[Value<'a>]| {
            let new = change(b, b.cast("arith.bitcast", state[0], ty));
            let found = self.compare_and_swap(b, state[0], bits_of(b, new));
            vec![found, b.compare_integers(IntPredicate::Ne, found, state[0])]
        };
        let state = [first, b.integer(b.context().integer_type(1), 1)];
        b.cast("arith.bitcast", b.while_loop(&state, |_, state| state[1], attempt)[0], ty)
    }

    fn update(self, b: Builder<'a>, op: AtomicUpdate<'a>, processor: Processor) -> Value<'a> {
        let (mut x, ty) = (op.value(), op.value().ty());
        // With the op that computes the same.
        let (rmw, name) = match (op.update(), ty.is_float(), op.unsigned()) {
            (Update::Exchange, ..) => (Rmw::Exchange, None),
            (Update::Add | Update::Sub, true, _) => (Rmw::FloatAdd, Some("arith.addf")),
            (Update::Add | Update::Sub, ..) => (Rmw::Add, Some("arith.addi")),
            (Update::And, ..) => (Rmw::And, Some("arith.andi")),
            (Update::Or, ..) => (Rmw::Or, Some("arith.ori")),
            (Update::Xor, ..) => (Rmw::Xor, Some("arith.xori")),
            (Update::Max, true, _) => (Rmw::FloatMaximum, Some("arith.maximumf")),
            (Update::Max, _, true) => (Rmw::UnsignedMax, Some("arith.maxui")),
            (Update::Max, ..) => (Rmw::Max, Some("arith.maxsi")),
            (Update::Min, true, _) => (Rmw::FloatMinimum, Some("arith.minimumf")),
            (Update::Min, _, true) => (Rmw::UnsignedMin, Some("arith.minui")),
            (Update::Min, ..) => (Rmw::Min, Some("arith.minsi")),
        };
        // A sum is one instruction in more kinds of memory than a difference.
        if op.update() == Update::Sub {
            x = if ty.is_float() {
                b.apply("arith.negf", &[x])
            } else {
                b.apply("arith.subi", &[b.zero(ty), x])
            };
        }
        let hardware = Hardware::of(processor);
        let lacks_instruction = ty.float_format() == Some(FloatFormat::BF16)
            && processor.chip().and_then(Chip::capability).is_some_and(|number| number < 90);
        if self.is_private || lacks_instruction || !hardware.computes_in(ty) {
            return self.modify(b, ty, |b, old| {
                let wide = [old, x].map(|operand| narrow::widen(b, hardware, operand));
                name.map_or(x, |name| narrow::round(b, hardware, b.apply(name, &wide), ty))
            });
        }
        let update =
            b.op("llvm.atomicrmw").attribute("bin_op", b.context().integer(64, rmw as i64));
        let update = update.operands([self.pointer, x]).results([ty]).build();
        self.make_atomic(update, &["ordering"]);
        // The memory may be managed, pinned or another device's, so LLVM gets no promise of it.
        // It then uses a loop wherever the chip's instruction would lose updates there.
        if processor.chip().is_some_and(Chip::is_amd) {
            update.set_attribute("rocdl.ignore_denormal_mode", b.context().unit());
        }
        update.result(0)
    }
}

//! Combines the relaxed atomic updates whose results are unused, since each one locks a cache line.
//!
//! A gang makes one update of an element that all its lanes name. A group of blocks updates a private
//! copy of a small argument, and merges that at its end. A sum of floats is never regrouped.

use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::Space;
use oven_dialect::analysis::is_loop;
use oven_dialect::ops::kinds::{Order, Reduction, Update};
use oven_dialect::ops::{
    AtomicCas, AtomicLoad, AtomicUpdate, Load, Store, atomic_order, scalar_bytes,
};
use oven_stock::arith::CmpIPredicate::{Eq, Ne, Ule};
use oven_stock::{Stock, arith, llvm};

use super::arguments::{Arguments, is_near, moves_by_elements, root};
use crate::common::arrays::alloca;
use crate::common::collectives::Combiner;
use crate::target::cpu::entry::count_up;
use crate::target::cpu::gang::{Gang, Lanes, MaskedBuilder, shuffle};
use crate::target::cpu::shapes::UNIFORM;

/// The stack that one private copy takes.
pub(crate) const COPY_BYTES: u64 = 64 << 10;
const MAX_COPIES: usize = 4;
/// The rounds that a loop is taken to make, in judging whether a copy pays for its merging.
const ROUNDS: i64 = 4;

pub(crate) fn can_combine(op: Op<'_>) -> bool {
    op.cast().is_some_and(|op: AtomicUpdate<'_>| {
        !op.old().is_used()
            && atomic_order(*op) == Order::Relaxed
            && op.update() != Update::Exchange
            && scalar_bytes(op.value().ty()) >= 4
            && op.base().ty().address_space().is_some()
    })
}

/// An associative and commutative operator that stands for several updates.
#[derive(Clone, Copy, PartialEq)]
struct Operator<'a> {
    /// `Add` stands for `Sub` too.
    update: Update,
    unsigned: bool,
    ty: Type<'a>,
}

impl<'a> Operator<'a> {
    fn of(op: Op<'a>) -> Option<Self> {
        let op: AtomicUpdate<'a> = op.cast().filter(|_| can_combine(op))?;
        let update = if op.update() == Update::Sub { Update::Add } else { op.update() };
        let (unsigned, ty) = (op.unsigned(), op.value().ty());
        (update != Update::Add || !ty.is_float()).then_some(Self { update, unsigned, ty })
    }

    fn combiner(self) -> Combiner {
        let reduction = match self.update {
            Update::Min => Reduction::Min,
            Update::Max => Reduction::Max,
            _ => Reduction::Sum,
        };
        Combiner { reduction, unsigned: self.unsigned }
    }

    fn identity(self, b: Builder<'a>) -> Value<'a> {
        match self.update {
            Update::And => b.integer(self.ty, -1),
            _ => self.combiner().identity(b, self.ty),
        }
    }

    fn apply(self, b: Builder<'a>, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        match self.update {
            Update::And => b.andi(x, y),
            Update::Or => b.ori(x, y),
            Update::Xor => b.xori(x, y),
            Update::Min if self.ty.is_float() => b.apply(arith::MinimumF, &[x, y]),
            Update::Max if self.ty.is_float() => b.apply(arith::MaximumF, &[x, y]),
            _ => self.combiner().apply(b, x, y),
        }
    }
}

fn differ<'a>(b: Builder<'a>, values: [Value<'a>; 2]) -> Value<'a> {
    let bits = b.context().integer_type(8 * scalar_bytes(values[0].ty()));
    let [x, y] = values.map(|value| b.cast(arith::Bitcast, value, bits));
    b.cmpi(Ne, x, y)
}

/// The positions of the arguments that the kernel does nothing with but update them by one operator.
pub(crate) fn accumulators(arguments: &Arguments<'_>) -> Vec<usize> {
    let accumulates = |&position: &usize| {
        let uses = &arguments.accesses[position];
        uses.first().copied().and_then(Operator::of).is_some_and(|first| {
            uses.iter().all(|&op| {
                Operator::of(op) == Some(first)
                    && moves_by_elements(op.operand(0), scalar_bytes(first.ty))
            })
        })
    };
    (0..arguments.accesses.len()).filter(accumulates).take(MAX_COPIES).collect()
}

/// What a group of blocks has done to an argument.
#[derive(Clone, Copy)]
pub(crate) struct PrivateCopy<'a> {
    operator: Operator<'a>,
    /// Whether the launch suits it. If not, it has no elements.
    is_used: Value<'a>,
    elements: Value<'a>,
    /// The start of the argument's memory.
    original: Value<'a>,
    /// It counts as shared memory, whose atomics are plain accesses.
    copy: Value<'a>,
}

impl<'a> PrivateCopy<'a> {
    /// Gives the updates of an argument their copy, for a call that runs so many blocks.
    pub(crate) fn open(
        gang: &mut Gang<'a>,
        b: Builder<'a>,
        arguments: &Arguments<'a>,
        position: usize,
        blocks: Value<'a>,
    ) -> Self {
        let (context, uses) = (b.context(), &arguments.accesses[position]);
        let operator = Operator::of(uses[0]).expect("the argument is an accumulator");
        let (extent, size) = (arguments.extent(b, position), i64::from(scalar_bytes(operator.ty)));
        let pointer = gang.scalar(root(uses[0].operand(0))).value;
        let address = b.cast(llvm::PtrToInt, pointer, extent.start.ty());

        let weight = |op: &Op<'a>| if op.ancestors().any(is_loop) { ROUNDS } else { 1 };
        let each = b.i64(size * uses.iter().map(weight).sum::<i64>());
        let sizes = gang.launch().block_size.into_iter().chain([blocks]);
        let updated =
            sizes.fold(each, |all, size| b.muli(all, b.cast(arith::ExtUI, size, all.ty())));
        let pays = b.cmpi(Ule, extent.bytes, b.minui(updated, b.i64(COPY_BYTES as i64)));
        let excess = b.andi(b.ori(address, extent.start), b.i64(size - 1));
        let is_used = b.andi(b.andi(pays, extent.is_apart), b.cmpi(Eq, excess, b.i64(0)));

        let elements = b.select(is_used, b.divui(extent.bytes, b.i64(size)), b.i64(0));
        let room = operator.ty.llvm_array((COPY_BYTES as i64 / size) as u32);
        let room = alloca(Builder::at_start(gang.entry, b.location()), room, 0);
        let shared = context.pointer_type(Space::Shared.address_space());
        let copy = b.cast(llvm::AddrSpaceCast, room, shared);
        let (inside, index) = count_up(b, b.i64(0), elements);
        Store::build(inside, operator.identity(inside), copy, vec![index]);

        let original = b.byte_offset(pointer, b.subi(extent.start, address));
        let this = Self { operator, is_used, elements, original, copy };
        gang.launch_mut().private_copies.extend(uses.iter().map(|&op| (op, this)));
        this
    }

    pub(crate) fn merge(self, b: Builder<'a>) {
        let Operator { update, unsigned, ty } = self.operator;
        let (b, index) = count_up(b, b.i64(0), self.elements);
        let total = Load::build(b, self.copy, vec![index], ty).value();
        b.if_then(differ(b, [total, self.operator.identity(b)]), |b| {
            AtomicUpdate::build(b, self.original, vec![index], total, update, None, unsigned, ty);
        });
    }

    fn translate(self, b: Builder<'a>, pointer: Value<'a>) -> Value<'a> {
        let [from, to] =
            [self.original, pointer].map(|it| b.cast(llvm::PtrToInt, it, self.elements.ty()));
        b.byte_offset(self.copy, b.subi(to, from))
    }
}

impl<'a> Gang<'a> {
    pub(crate) fn combine_updates(&self, at: MaskedBuilder<'a>, op: AtomicUpdate<'a>) {
        let inputs @ [base, index, value] = [0, 1, 2].map(|nth| self.scalar(op.operand(nth)));
        let (is_one, operator) = ([base.shape, index.shape] == [UNIFORM; 2], Operator::of(*op));
        if is_one && operator.is_none() && !is_near(op.base()) {
            return self.add_in_order(at, op, [base.value, index.value]);
        }
        let total = operator.filter(|_| is_one).map(|operator| self.total(at, operator, value));
        let update_all = |b: Builder<'a>, copy: Option<PrivateCopy<'a>>| {
            let update_one = |b: Builder<'a>, x: &[Value<'a>]| {
                let build = |x: &[Value<'a>]| {
                    let (update, ty) = (op.update(), x[2].ty());
                    AtomicUpdate::build(b, x[0], vec![x[1]], x[2], update, None, op.unsigned(), ty);
                    Vec::new()
                };
                match copy {
                    Some(copy) => build(&[copy.translate(b, x[0]), x[1], x[2]]),
                    None => self.at_any_alignment(b, *op, x, build),
                }
            };
            match total {
                Some(total) => update_one(b, &[base.value, index.value, total]),
                None => self.each_lane(MaskedBuilder { b, ..at }, &inputs, &[], update_one),
            };
        };
        match self.launch.as_ref().and_then(|launch| launch.private_copies.get(&*op)) {
            Some(&copy) => {
                let [private, direct] = at.b.if_arms(copy.is_used);
                update_all(private, Some(copy));
                update_all(direct, None);
            }
            None => update_all(at.b, None),
        }
    }

    /// The active lanes' values, combined.
    fn total(&self, at: MaskedBuilder<'a>, operator: Operator<'a>, value: Lanes<'a>) -> Value<'a> {
        let (b, active) = (at.b, self.active(at));
        match operator.update {
            Update::Add if value.shape == UNIFORM => {
                b.muli(value.value, b.cast(arith::ExtUI, b.ctpop(active), operator.ty))
            }
            update if value.shape == UNIFORM && update != Update::Xor => value.value,
            _ => {
                let identity = self.vector(b, Lanes::uniform(operator.identity(b)));
                let all = b.select(self.bools(b, active), self.vector(b, value), identity);
                let halve = |left: Value<'a>, level: u32| {
                    let [low, high] = [0, 1 << level]
                        .map(|first| shuffle(b, [left; 2], first..first + (1 << level)));
                    operator.apply(b, low, high)
                };
                let pair = (1..self.lanes.ilog2()).rev().fold(all, halve);
                operator.apply(b, b.extract_lane(pair, 0), b.extract_lane(pair, 1))
            }
        }
    }

    /// Adds the lanes' floats to an element one after another, and swaps the sum in.
    fn add_in_order(&self, at: MaskedBuilder<'a>, op: AtomicUpdate<'a>, element: [Value<'a>; 2]) {
        let (b, ty, values) = (at.b, op.value().ty(), [self.scalar(op.value())]);
        let name = if op.update() == Update::Sub { arith::SubF } else { arith::AddF };
        let sum = alloca(Builder::at_start(self.entry, b.location()), ty, 0);
        self.at_any_alignment(b, *op, &element, |x| {
            let attempt = |b: Builder<'a>, state: &[Value<'a>]| {
                b.llvm_store(state[0], sum, 1);
                self.each_lane(MaskedBuilder { b, ..at }, &values, &[], |b, own| {
                    b.llvm_store(b.apply(name, &[b.llvm_load(sum, ty, 1), own[0]]), sum, 1);
                    Vec::new()
                });
                let new = b.llvm_load(sum, ty, 1);
                let found = AtomicCas::build(b, x[0], vec![x[1]], state[0], new, None, ty).old();
                vec![found, differ(b, [found, state[0]])]
            };
            let first = AtomicLoad::build(b, x[0], vec![x[1]], None, ty).value();
            let yes = b.integer(b.context().integer_type(1), 1);
            b.while_loop(&[first, yes], |_, state| state[1], attempt)
        });
    }
}

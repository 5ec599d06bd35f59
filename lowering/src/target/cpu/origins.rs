//! The argument or array that each pointer of a kernel comes from.
//!
//! Where paths join, the origin travels beside the pointer as three more values.

use std::collections::HashMap;

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_dialect::ops::kinds::Memory;
use oven_dialect::ops::{Address, Advance, Local, Slice, Smem, Table};
use oven_dialect::{ArrayType, Function};
use oven_stock::{Stock, arith, llvm, scf};

use super::record::Texts;

/// The memory that a pointer must stay in.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    /// Its address and its size, as `i64`.
    pub(super) start: Value<'a>,
    pub(super) bytes: Value<'a>,
    /// The number of the text that names it.
    pub(super) name: Value<'a>,
}

impl<'a> Origin<'a> {
    fn values(self) -> [Value<'a>; 3] {
        [self.start, self.bytes, self.name]
    }

    fn of_values(values: &[Value<'a>]) -> Self {
        Self { start: values[0], bytes: values[1], name: values[2] }
    }
}

pub(super) struct Origins<'t, 'a> {
    /// `None` stands for a pointer from elsewhere, such as an integer or an external function.
    known: HashMap<Value<'a>, Option<Origin<'a>>>,
    launch_shared_bytes: Value<'a>,
    pub(super) texts: &'t mut Texts,
}

fn memories<'a>(values: &[Value<'a>]) -> Vec<Value<'a>> {
    values.iter().copied().filter(|value| Memory::accepts(value.ty())).collect()
}

/// The pointer or array from which this one is computed.
pub(super) fn source(value: Value<'_>) -> Option<Value<'_>> {
    let op = value.defining_op()?;
    let derives = op.is::<Advance>()
        || op.is::<Slice>()
        || op.is::<Address>()
        || matches!(op.name(), llvm::AddrSpaceCast | llvm::Bitcast | llvm::Freeze | llvm::GEP);
    derives.then(|| op.operand(0))
}

/// The op that sets aside this memory, if the value is the whole of it.
pub(super) fn allocation(value: Value<'_>) -> Option<Op<'_>> {
    value.defining_op().filter(|op| op.is::<Smem>() || op.is::<Local>() || op.is::<Table>())
}

/// What the source calls the memory of such an op.
pub(super) fn allocation_name(op: Op<'_>) -> String {
    let kind = if op.is::<Smem>() { "smem" } else { op.name().trim_start_matches("oven.") };
    op.location().name().or_else(|| op.cast().and_then(Smem::label)).unwrap_or_else(|| kind.into())
}

pub(super) fn address_of<'a>(b: Builder<'a>, memory: Value<'a>) -> Value<'a> {
    let flat = |array: ArrayType<'a>| Address::build(b, memory, array.pointer_type()).pointer();
    let pointer = ArrayType::of(memory.ty()).map_or(memory, flat);
    b.cast(llvm::PtrToInt, pointer, b.context().integer_type(64))
}

impl<'t, 'a> Origins<'t, 'a> {
    /// Gives the kernel a parameter for each word that follows its arguments, and carries the origins
    /// through its branches and loops. The first texts must be the names of its parameters.
    pub(super) fn trace(ir: &'a Ir, kernel: Function<'a>, texts: &'t mut Texts) -> Self {
        let entry = kernel.body().expect("a kernel has a body");
        let (b, parameters) = (Builder::at_start(entry, kernel.location()), entry.arguments());
        let word = || entry.add_argument(b.context().integer_type(64), b.location());
        let with_origin = |(position, parameter)| {
            (parameter, Some(Origin { start: word(), bytes: word(), name: b.i32(position) }))
        };
        let known = (0..).zip(parameters).map(with_origin).collect();
        let mut this = Self { known, launch_shared_bytes: word(), texts };

        let carries = |op: Op<'_>| matches!(op.name(), scf::If | scf::For | scf::While);
        for op in kernel.descendants() {
            let ends = op.dialect() == "scf" && op.regions().is_empty();
            if matches!(op.name(), arith::Select | llvm::Select)
                && Memory::accepts(op.result(0).ty())
            {
                this.select(op);
            } else if (carries(op) || ends && op.parent().is_some_and(carries))
                && !memories(&[op.operands(), op.results()].concat()).is_empty()
            {
                this.carry(ir, op);
            }
        }
        this
    }

    pub(super) fn of(&mut self, memory: Value<'a>) -> Option<Origin<'a>> {
        let mut chain = vec![memory];
        let origin = loop {
            let last = chain[chain.len() - 1];
            match (self.known.get(&last), source(last)) {
                (Some(&known), _) => break known,
                (None, Some(source)) => chain.push(source),
                (None, None) => break allocation(last).map(|op| self.of_allocation(op)),
            }
        };
        self.known.extend(chain.into_iter().map(|value| (value, origin)));
        origin
    }

    fn of_allocation(&mut self, op: Op<'a>) -> Origin<'a> {
        let (b, memory) = (Builder::after(op), op.result(0));
        let start = address_of(b, memory);
        let fixed = |array: ArrayType<'a>| b.i64(array.bytes() as i64);
        let bytes = ArrayType::of(memory.ty()).map_or(self.launch_shared_bytes, fixed);
        Origin { start, bytes, name: b.i32(self.texts.number(&allocation_name(op))) }
    }

    /// A pointer from elsewhere may go anywhere.
    fn values_of(&mut self, b: Builder<'a>, memory: Value<'a>) -> [Value<'a>; 3] {
        match self.of(memory) {
            Some(origin) => origin.values(),
            None => [b.i64(0), b.i64(i64::MAX), b.i32(self.texts.number("pointer"))],
        }
    }

    fn select(&mut self, op: Op<'a>) {
        let b = Builder::before(op);
        let [first, second] = [1, 2].map(|position| self.values_of(b, op.operand(position)));
        let chosen = [0, 1, 2].map(|nth| b.select(op.operand(0), first[nth], second[nth]));
        self.known.insert(op.result(0), Some(Origin::of_values(&chosen)));
    }

    /// Makes an `scf` op anew, with the origins after its operands, results and arguments.
    fn carry(&mut self, ir: &'a Ir, op: Op<'a>) {
        let (b, context) = (Builder::before(op), op.context());
        let types = |values: &[Value<'a>]| -> Vec<_> {
            let origins = [64, 64, 32].repeat(memories(values).len());
            let origins = origins.into_iter().map(|bits| context.integer_type(bits));
            values.iter().map(|value| value.ty()).chain(origins).collect()
        };
        let origins: Vec<_> =
            memories(&op.operands()).into_iter().flat_map(|x| self.values_of(b, x)).collect();
        let new = ir.remake(op, [op.operands(), origins].concat(), types(&op.results()));
        for block in new.regions().into_iter().filter_map(|region| region.entry()) {
            let old = block.arguments();
            types(&old)[old.len()..]
                .iter()
                .for_each(|&ty| _ = block.add_argument(ty, op.location()));
            self.replace(&old, &block.arguments());
        }
        self.replace(&op.results(), &new.results());
        ir.erase(op);
    }

    fn replace(&mut self, old: &[Value<'a>], new: &[Value<'a>]) {
        let (new, origins) = new.split_at(old.len());
        old.iter().zip(new).for_each(|(old, &new)| old.replace_uses(new));
        let origins = origins.chunks(3).map(|values| Some(Origin::of_values(values)));
        self.known.extend(memories(new).into_iter().zip(origins));
    }
}

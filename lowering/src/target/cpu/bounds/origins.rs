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

use crate::target::cpu::calls::helpers::OUT_OF_LINE;
use crate::target::cpu::entry::record::Texts;

/// The widths of an origin's values.
const ORIGIN_BITS: [u32; 3] = [64, 64, 32];

/// The memory that a pointer must stay in.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'a> {
    /// Its address and its size, as `i64`.
    pub(crate) start: Value<'a>,
    pub(crate) bytes: Value<'a>,
    /// The number of the text that names it.
    pub(crate) name: Value<'a>,
}

impl<'a> Origin<'a> {
    fn values(self) -> [Value<'a>; 3] {
        [self.start, self.bytes, self.name]
    }

    fn of_values(values: &[Value<'a>]) -> Self {
        Self { start: values[0], bytes: values[1], name: values[2] }
    }
}

pub(crate) struct Origins<'t, 'a> {
    /// `None` stands for a pointer from elsewhere, such as an integer or an external function.
    known: HashMap<Value<'a>, Option<Origin<'a>>>,
    /// Only a kernel has it.
    launch_shared_bytes: Option<Value<'a>>,
    pub(crate) texts: &'t mut Texts,
}

fn memories<'a>(values: &[Value<'a>]) -> Vec<Value<'a>> {
    values.iter().copied().filter(|value| Memory::accepts(value.ty())).collect()
}

/// The pointer or array from which this one is computed.
pub(crate) fn source(value: Value<'_>) -> Option<Value<'_>> {
    let op = value.defining_op()?;
    let derives = op.is::<Advance>()
        || op.is::<Slice>()
        || op.is::<Address>()
        || matches!(op.name(), llvm::AddrSpaceCast | llvm::Bitcast | llvm::Freeze | llvm::GEP);
    derives.then(|| op.operand(0))
}

/// The op that sets aside this memory, if the value is the whole of it.
pub(crate) fn allocation(value: Value<'_>) -> Option<Op<'_>> {
    value.defining_op().filter(|op| op.is::<Smem>() || op.is::<Local>() || op.is::<Table>())
}

/// What the source calls the memory of such an op.
pub(crate) fn allocation_name(op: Op<'_>) -> String {
    let kind = if op.is::<Smem>() { "smem" } else { op.name().trim_start_matches("oven.") };
    op.location().name().or_else(|| op.cast().and_then(Smem::label)).unwrap_or_else(|| kind.into())
}

pub(crate) fn address_of<'a>(b: Builder<'a>, memory: Value<'a>) -> Value<'a> {
    let flat = |array: ArrayType<'a>| Address::build(b, memory, array.pointer_type()).pointer();
    let pointer = ArrayType::of(memory.ty()).map_or(memory, flat);
    b.cast(llvm::PtrToInt, pointer, b.context().integer_type(64))
}

impl<'t, 'a> Origins<'t, 'a> {
    /// Gives the kernel a parameter for each word that follows its arguments, and carries the origins
    /// through its branches, loops and calls. The first texts must be the names of its parameters.
    pub(crate) fn of_kernel(ir: &'a Ir, kernel: Function<'a>, texts: &'t mut Texts) -> Self {
        let entry = kernel.body().expect("a kernel has a body");
        let (b, parameters) = (Builder::at_start(entry, kernel.location()), entry.arguments());
        let word = || entry.add_argument(b.context().integer_type(64), b.location());
        let with_origin = |(position, parameter)| {
            (parameter, Some(Origin { start: word(), bytes: word(), name: b.i32(position) }))
        };
        let known = (0..).zip(parameters).map(with_origin).collect();
        Self { known, launch_shared_bytes: Some(word()), texts }.trace(ir, kernel)
    }

    /// The same for a helper that is out of line, which takes the origins after its arguments.
    pub(crate) fn of_helper(ir: &'a Ir, helper: Function<'a>, texts: &'t mut Texts) -> Self {
        let entry = helper.body().expect("only a helper with a body is copied");
        let add = |bits| entry.add_argument(ir.context().integer_type(bits), helper.location());
        let with_origin = |memory| (memory, Some(Origin::of_values(&ORIGIN_BITS.map(add))));
        let known = memories(&entry.arguments()).into_iter().map(with_origin).collect();
        Self { known, launch_shared_bytes: None, texts }.trace(ir, helper)
    }

    fn trace(mut self, ir: &'a Ir, function: Function<'a>) -> Self {
        let carries = |op: Op<'_>| matches!(op.name(), scf::If | scf::For | scf::While);
        for op in function.descendants() {
            let ends = op.dialect() == "scf" && op.regions().is_empty();
            if matches!(op.name(), arith::Select | llvm::Select)
                && Memory::accepts(op.result(0).ty())
            {
                self.select(op);
            } else if op.attribute(OUT_OF_LINE).is_some() {
                let operands = self.with_origins(op);
                let types = op.results().into_iter().map(Value::ty);
                ir.replace(op, ir.remake(op, operands, types).results());
            } else if (carries(op) || ends && op.parent().is_some_and(carries))
                && !memories(&[op.operands(), op.results()].concat()).is_empty()
            {
                self.carry(ir, op);
            }
        }
        self
    }

    pub(crate) fn of(&mut self, memory: Value<'a>) -> Option<Origin<'a>> {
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
        let bytes = ArrayType::of(memory.ty()).map(fixed).or(self.launch_shared_bytes);
        let bytes = bytes.expect("a helper that names shared memory is inlined");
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

    /// The op's operands, and then their origins.
    fn with_origins(&mut self, op: Op<'a>) -> Vec<Value<'a>> {
        let (b, operands) = (Builder::before(op), op.operands());
        let origins = memories(&operands).into_iter().flat_map(|memory| self.values_of(b, memory));
        operands.into_iter().chain(origins).collect()
    }

    /// Makes an `scf` op anew, with the origins after its operands, results and arguments.
    fn carry(&mut self, ir: &'a Ir, op: Op<'a>) {
        let context = op.context();
        let types = |values: &[Value<'a>]| -> Vec<_> {
            let origins = ORIGIN_BITS.repeat(memories(values).len());
            let origins = origins.into_iter().map(|bits| context.integer_type(bits));
            values.iter().map(|value| value.ty()).chain(origins).collect()
        };
        let new = ir.remake(op, self.with_origins(op), types(&op.results()));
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

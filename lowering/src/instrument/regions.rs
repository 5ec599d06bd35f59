//! Gives each argument and array its region, and makes every pointer and array a number.

use std::collections::HashMap;

use oven_abi::plan::{Event, Home, MAX_REGIONS, Region, start_of};
use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::analysis::{References, SharedArray, is_alignment_test, is_only_read};
use oven_dialect::attributes::MEMREF;
use oven_dialect::ops::{Address, Local, Smem, Table, scalar_bytes};
use oven_dialect::{ArrayType, Function};
use oven_stock::{Stock, arith, llvm, ub};

use super::Instrumenter;
use super::accesses::Accessor;
use super::marks::SWIZZLED;

fn is_address(ty: Type<'_>) -> bool {
    ty.scalar().address_space().is_some() || ArrayType::of(ty).is_some()
}

/// Whether the op means the same with numbers in place of addresses.
fn only_moves(op: Op<'_>) -> bool {
    op.dialect() == "scf" || matches!(op.name(), arith::Select | ub::Poison)
}

impl<'a> Instrumenter<'a> {
    pub(super) fn number_addresses(
        &mut self,
        kernel: Function<'a>,
        references: &References<'a>,
    ) -> Result<(), Failed> {
        let (ops, entry) = (kernel.descendants(), kernel.body().expect("a kernel has a body"));
        let start = Builder::at_start(entry, kernel.location());
        let is_known = |op: Op<'a>| {
            only_moves(op)
                || Accessor::of(op).is_some()
                || op.is::<llvm::AddrSpaceCast>()
                || is_alignment_test(op)
                || op.is::<Smem>()
                || op.is::<Local>()
                || op.is::<Table>()
        };
        let has_address =
            |op: Op<'a>| op.operands().into_iter().chain(op.results()).any(|x| is_address(x.ty()));
        if let Some(op) = ops.iter().find(|&&op| has_address(op) && !is_known(op)) {
            return Err(op.error("uses a pointer in a way that oven check cannot follow"));
        }

        for (position, parameter) in
            entry.arguments().into_iter().enumerate().filter(|(_, x)| is_address(x.ty()))
        {
            let region = Region {
                name: kernel.parameter_name(position),
                home: Home::Argument { position, is_written: !is_only_read(parameter, references) },
                shape: Vec::new(),
                element_bytes: 1,
                is_swizzled: false,
            };
            let (uses, mut address) = (parameter.uses(), start.i64(self.add_region(region)));
            // A memref's aligned pointer is passed as its distance from the start of its memory.
            if kernel.argument_attribute(position, MEMREF.name).is_some() {
                address = start.addi(address, start.cast(llvm::PtrToInt, parameter, address.ty()));
            }
            uses.into_iter().for_each(|(user, operand)| user.set_operand(operand, address));
        }

        let mut shared = HashMap::new();
        for &op in &ops {
            let b = Builder::before(op);
            if let Some(smem) = op.cast::<Smem>() {
                let region = || self.add_region(array_region(op, Home::Shared, "shared"));
                let address = *shared.entry(SharedArray::of(smem)).or_insert_with(region);
                self.ir.replace(op, [b.i64(address)]);
            } else if op.is::<Local>() {
                let address = b.i64(self.add_region(array_region(op, Home::Local, "local")));
                self.probe(b, Event::Clear, address, b.zero(b.context().integer_type(8)));
                self.ir.replace(op, [address]);
            } else if op.is::<Table>() {
                let address = b.i64(self.add_region(array_region(op, Home::Table, "table")));
                let real = Address::build(b, b.clone_op(op).result(0), b.context().pointer_type(0));
                self.probe(
                    b,
                    Event::Table,
                    address,
                    b.cast(llvm::PtrToInt, real.pointer(), address.ty()),
                );
                self.ir.replace(op, [address]);
            } else if op.is::<llvm::AddrSpaceCast>() {
                self.ir.replace(op, op.operands());
            } else {
                let addresses =
                    op.defined_values().into_iter().filter(|value| is_address(value.ty()));
                addresses.for_each(|value: Value<'a>| value.set_type(b.context().integer_type(64)));
            }
        }
        if self.plan.regions.len() > MAX_REGIONS {
            return Err(kernel
                .location()
                .error(format!("oven check follows at most {MAX_REGIONS} arrays")));
        }
        Ok(())
    }

    fn add_region(&mut self, region: Region) -> i64 {
        self.plan.regions.push(region);
        start_of(self.plan.regions.len() - 1)
    }
}

fn array_region(op: Op<'_>, home: Home, unnamed: &str) -> Region {
    let array = ArrayType::of(op.result(0).ty());
    let label = || op.cast().and_then(Smem::label);
    Region {
        name: op.location().name().or_else(label).unwrap_or_else(|| unnamed.into()),
        home,
        shape: array.iter().flat_map(|array| &array.shape).map(|&length| length as u64).collect(),
        element_bytes: array.map_or(1, |array| scalar_bytes(array.element)),
        is_swizzled: op.attribute(SWIZZLED).is_some(),
    }
}

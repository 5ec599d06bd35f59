//! Writes one function's statements, turning its variables into SSA values.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_stock::{Stock, func, scf, ub};

use super::ModuleEmitter;
use crate::Function;
use crate::builder::arithmetic::assume_no_overflow;
use crate::builder::program::Definition;
use crate::builder::statement::{Body, Kind, Role, Slot, Statement};
use crate::ops::kinds::Scope;
use crate::ops::{Barrier, Broadcast, Exit, Smem, WarpBarrier};

pub(super) struct BodyEmitter<'e, 'a, 'n> {
    module: &'e mut ModuleEmitter<'a, 'n>,
    pub(super) definition: &'e Definition,
    /// Each value, and the current value of each variable that has one.
    values: Vec<Option<Value<'a>>>,
    function: Op<'a>,
    /// Constants go to the start of the function, in the order of their first use.
    last_constant: Option<Op<'a>>,
}

pub(super) fn emit<'a>(
    module: &mut ModuleEmitter<'a, '_>,
    function: Function<'a>,
    definition: &Definition,
) -> Result<(), Failed> {
    let block = function.body().expect("the function was built with a block");
    let mut values = vec![None; definition.slots.len()];
    for (parameter, argument) in definition.parameters.iter().zip(block.arguments()) {
        values[parameter.slot] = Some(argument);
    }
    let mut emitter =
        BodyEmitter { module, definition, values, function: *function, last_constant: None };
    let b = Builder::at_end(block, function.location());
    emitter.body(b, &definition.body)?;
    func::Return::build(b, emitter.values(b, &definition.results)?);
    Ok(())
}

impl<'a> BodyEmitter<'_, 'a, '_> {
    pub(super) fn types(&self, slots: &[Slot]) -> Vec<Type<'a>> {
        slots
            .iter()
            .map(|&slot| self.definition.slots[slot].ty.to_ir(self.function.context()))
            .collect()
    }

    pub(super) fn value(&mut self, b: Builder<'a>, slot: Slot) -> Result<Value<'a>, Failed> {
        let info = self.definition.slots[slot];
        if let (None, Some(number)) = (self.values[slot], info.constant) {
            let first =
                || Builder::at_start(self.function.body().expect("it has a block"), b.location());
            let place = self.last_constant.map_or_else(first, Builder::after).located(b.location());
            let ty = info.ty.to_ir(b.context());
            let number = number.to_ir(info.ty.dtype(), b.context());
            let constant = match info.ty.tile_shape() {
                Some(_) => Broadcast::build(place, place.constant(ty.scalar(), number), ty).tile(),
                None => place.constant(ty, number),
            };
            (self.values[slot], self.last_constant) = (Some(constant), constant.defining_op());
        }
        self.values[slot]
            .ok_or_else(|| b.location().error("a value is used where it was never made"))
    }

    pub(super) fn values(
        &mut self,
        b: Builder<'a>,
        slots: &[Slot],
    ) -> Result<Vec<Value<'a>>, Failed> {
        slots.iter().map(|&slot| self.value(b, slot)).collect()
    }

    /// The values that variables have now.
    pub(super) fn current(&self, b: Builder<'a>, variables: &[Slot]) -> Vec<Value<'a>> {
        let read = |&variable: &Slot| {
            let ty = self.definition.slots[variable].ty;
            self.values[variable].unwrap_or_else(|| match ty.to_ir(b.context()) {
                numeric if ty.is_one_threads() => b.zero(numeric),
                memory => ub::Poison::build(b, memory).result(),
            })
        };
        variables.iter().map(read).collect()
    }

    pub(super) fn bind(&mut self, slots: &[Slot], values: &[Value<'a>]) {
        for (&slot, &value) in slots.iter().zip(values) {
            self.values[slot] = Some(value);
        }
    }

    pub(super) fn body(&mut self, b: Builder<'a>, body: &Body) -> Result<(), Failed> {
        body.iter().try_for_each(|statement| {
            self.statement(b.located(statement.position.location(b.context())), statement)
        })
    }

    /// Adds the value's name to the location, if it has one.
    fn naming(&self, b: Builder<'a>, slot: Slot) -> Builder<'a> {
        self.definition.names.get(&slot).map_or(b, |name| b.located(b.location().named(name)))
    }

    fn statement(&mut self, b: Builder<'a>, statement: &Statement) -> Result<(), Failed> {
        match &statement.kind {
            Kind::Instruction(instruction) => {
                let operands = self.values(b, &instruction.operands)?;
                let ty = self.types(instruction.result.as_slice()).pop();
                let b = instruction.result.map_or(b, |result| self.naming(b, result));
                let result = (instruction.recipe)(b, &operands, ty);
                if let Some(offset) = result.filter(|_| instruction.role == Role::Offset) {
                    assume_no_overflow(offset);
                }
                self.bind(instruction.result.as_slice(), result.as_slice());
            }
            Kind::Shared { label, result } => {
                let (b, ty) = (self.naming(b, *result), self.types(&[*result])[0]);
                self.bind(&[*result], &[Smem::build(b, label.clone(), ty).memory()]);
            }
            Kind::Barrier(Scope::Block) => _ = Barrier::build(b),
            Kind::Barrier(Scope::Warp) => _ = WarpBarrier::build(b),
            Kind::UnprovenBarrier(scope) => {
                let barrier = match scope {
                    Scope::Block => *Barrier::build(b),
                    Scope::Warp => *WarpBarrier::build(b),
                };
                self.module.unproven_barriers.insert(barrier, *scope);
            }
            Kind::Call { callee, arguments, results } => {
                let (inputs, outputs) = (self.types(arguments), self.types(results));
                let ty = b.context().function_type(&inputs, &outputs);
                let symbol = self.module.callee(callee, ty, b.location())?;
                let call = b.call(&symbol, &self.values(b, arguments)?, &outputs);
                self.bind(results, &call.results());
            }
            Kind::Declare(variable) => self.values[*variable] = None,
            Kind::Get { variable, result } => self.bind(&[*result], &self.current(b, &[*variable])),
            Kind::Set { variable, value } => self.values[*variable] = Some(self.value(b, *value)?),
            Kind::If { condition, then, otherwise } => {
                let condition = self.value(b, *condition)?;
                self.branch(b, condition, [then, otherwise], &statement.assigned())?;
            }
            Kind::Loop(looped) => self.repeat(b, looped, &statement.assigned())?,
            Kind::Landing(_) => {}
            Kind::Exit => _ = Exit::build(b),
            Kind::Labelled(..) | Kind::Leave(_) => unreachable!("structuring removes jumps"),
        }
        Ok(())
    }

    fn branch(
        &mut self,
        b: Builder<'a>,
        condition: Value<'a>,
        arms: [&Body; 2],
        variables: &[Slot],
    ) -> Result<(), Failed> {
        let op = scf::If::build(b, condition, self.types(variables));
        let before: Vec<_> = variables.iter().map(|&variable| self.values[variable]).collect();
        let arm_count = if variables.is_empty() && arms[1].is_empty() { 1 } else { 2 };
        for (region, arm) in op.regions().into_iter().zip(arms).take(arm_count) {
            let inside = Builder::at_end(region.add_block(), b.location());
            self.body(inside, arm)?;
            scf::Yield::build(inside, self.current(inside, variables));
            for (&variable, &value) in variables.iter().zip(&before) {
                self.values[variable] = value;
            }
        }
        self.bind(variables, &op.results());
        Ok(())
    }
}

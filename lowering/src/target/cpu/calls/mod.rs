//! The copies of the helpers that stay out of line, and their calls.
//!
//! A copy takes its arguments in their shapes, and then what it cannot read from the runtime's context.
//! It numbers its places from 0. Each call has its own texts for them, and passes the first one's number.

pub(super) mod functions;
pub(super) mod helpers;
pub(super) mod outlining;
pub(super) mod sharing;
pub(super) mod splitting;

use std::collections::HashMap;
use std::rc::Rc;

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, Op, Type, Value};
use oven_dialect::Function;
use oven_dialect::analysis::References;
use oven_dialect::ops::Table;
use oven_stock::{Stock, func};

use super::bounds;
use super::bounds::batches;
use super::bounds::hoisting::hoist;
use super::control::polls::Fuel;
use super::control::{Ending, ops_of};
use super::entry::launch::{Field, Launch, assertions};
use super::entry::record::Texts;
use super::gang::{Gang, Lanes, MaskedBuilder, Parts, part_type};
use super::memory::accesses;
use super::shapes::{Shape, Shapes, passed_on};
use crate::common::arrays::Tables;
use crate::target::Simd;
use functions::Copies;
use helpers::OUT_OF_LINE;
use outlining::{keep_apart, mark_unaliased, weight};

struct Instance {
    name: String,
    parameters: Vec<Shape>,
    places: Vec<String>,
}

pub(super) struct Call {
    callee: Rc<Instance>,
    first_place: i32,
}

/// Writes the copies that one kernel needs.
pub(super) struct Helpers<'h, 'a> {
    pub(super) ir: &'a Ir,
    pub(super) simd: Simd,
    pub(super) is_checked: bool,
    pub(super) references: &'h References<'a>,
    pub(super) texts: &'h mut Texts,
    pub(super) tables: &'h mut Tables<'a>,
    pub(super) copies: &'h mut Copies<'a>,
}

type Written<'a> = HashMap<Op<'a>, Vec<Rc<Instance>>>;

impl<'a> Helpers<'_, 'a> {
    /// For each of a kernel's ops that calls such a helper.
    pub(super) fn calls(
        mut self,
        ops: &[Op<'a>],
        shapes: &Shapes<'a>,
    ) -> Result<HashMap<Op<'a>, Call>, Failed> {
        self.calls_among(ops, shapes, &mut Written::new())
    }

    /// All the calls of one helper in a function share a copy, whose shapes are the join of theirs.
    fn calls_among(
        &mut self,
        ops: &[Op<'a>],
        shapes: &Shapes<'a>,
        written: &mut Written<'a>,
    ) -> Result<HashMap<Op<'a>, Call>, Failed> {
        let calls = ops.iter().filter(|op| op.attribute(OUT_OF_LINE).is_some());
        let calls: Vec<_> =
            calls.filter_map(|&op| Some((op, self.references.callee(op)?))).collect();
        let mut wanted: HashMap<_, Vec<_>> = HashMap::new();
        for &(call, helper) in &calls {
            let own: Vec<_> = call.operands().into_iter().map(|it| shapes.get(it)).collect();
            wanted.entry(helper).and_modify(|others| *others = join(others, &own)).or_insert(own);
        }
        let mut all = HashMap::new();
        for (call, helper) in calls {
            let serves =
                |it: &&Rc<Instance>| join(&it.parameters, &wanted[&helper]) == it.parameters;
            let callee = match written.get(&helper).into_iter().flatten().find(serves) {
                Some(copy) => copy.clone(),
                None => {
                    let copy = Rc::new(self.write(helper, &wanted[&helper], shapes, written)?);
                    written.entry(helper).or_default().push(copy.clone());
                    copy
                }
            };
            let first_place = self.texts.called_at(call, &callee.places);
            all.insert(call, Call { callee, first_place });
        }
        Ok(all)
    }

    fn write(
        &mut self,
        helper: Op<'a>,
        parameters: &[Shape],
        caller: &Shapes<'a>,
        written: &mut Written<'a>,
    ) -> Result<Instance, Failed> {
        let flat = Function::of(Builder::before(helper).clone_op(helper));
        let flat = flat.expect("only a function is called");
        self.copies.inline_the_others(self.ir, flat, self.references)?;
        let outer_places = self.texts.places_of_helper.replace(Vec::new());
        let mut bounds = if self.is_checked {
            bounds::of_helper(self.ir, flat, self.texts)
        } else {
            HashMap::new()
        };
        let (ops, shapes) = (flat.descendants(), caller.of_helper(*flat, parameters));
        let hoisted = hoist(&ops, &mut bounds, &shapes);
        batches::gather(&ops, &mut bounds, &shapes);
        let calls = self.calls_among(&ops, &shapes, written)?;
        let copies = self.copies.for_calls(&ops, &shapes, self.simd, self.references)?;
        let places = std::mem::replace(&mut self.texts.places_of_helper, outer_places);

        let name = self.copies.fresh_name(helper, shapes.lanes);
        let function = Function::build(Builder::before(helper), &name, &[], &[]);
        let entry = function.body().expect("the function was built with a block");
        let (b, context) = (Builder::at_end(entry, helper.location()), helper.context());
        let (pointer, word) = (context.pointer_type(0), context.integer_type(32));
        let (ids, mut gang) = (shapes.of_thread_ids(), Gang::new(entry, self.simd, shapes, None));
        let take = |ty| entry.add_argument(ty, helper.location());
        let own = flat.body().map(|body| body.arguments()).unwrap_or_default();
        let arguments: Vec<_> = gang.carried_types(&own).into_iter().map(take).collect();
        gang.bind(&own, &arguments);
        let [mask, runtime, tank, first_place, number] =
            [gang.mask_type(b), pointer, pointer, word, word].map(take);
        let id = |shape| {
            let ty = if shape == Shape::Varying { word.vector(gang.lanes) } else { word };
            Lanes { value: take(ty), shape }
        };
        let table =
            |&op: &Op<'a>| Some((op, Lanes::uniform(self.tables.address(b, op.cast::<Table>()?))));
        let storage = ops.iter().filter_map(table).collect();
        gang.launch = Some(Launch {
            context: runtime,
            gang: number,
            thread: ids.map(id),
            block: Field::BlockId.triple(b, runtime),
            block_size: Field::BlockSize.triple(b, runtime),
            grid_size: Field::GridSize.triple(b, runtime),
            storage,
            barriers: HashMap::new(),
            bounds,
            hoisted,
            streams: HashMap::new(),
            private_copies: HashMap::new(),
            fuel: Fuel::in_tank(*flat, tank),
            assertions: assertions(b, &ops, self.tables),
            copies,
            calls,
            first_place: Some(first_place),
        });
        if ops.iter().any(|&op| accesses::of_value(op).is_some()) {
            gang.budget = ops.iter().copied().map(weight).sum();
        }
        gang.burn_fuel(b, *flat);

        let results = passed_on(*flat, 0);
        let types = gang.varying_types(&results);
        let values = |gang: &Gang<'a>, at: MaskedBuilder<'a>| {
            gang.all_parts(&results).concat().into_iter().map(|it| gang.vector(at.b, it)).collect()
        };
        let ending = Ending { types: &types, reports_exits: false, values: &values };
        let all = MaskedBuilder { b, mask: None };
        func::Return::build(b, gang.dispatch(all, mask, &ops_of(*flat, 0), &ending)?);

        function.set_signature(&Vec::from_iter(entry.arguments().iter().map(|it| it.ty())), &types);
        function.make_private();
        keep_apart(function);
        mark_unaliased(function, |position| entry.arguments()[position] == tank);
        self.ir.erase(*flat);
        Ok(Instance { name, parameters: parameters.to_vec(), places: places.unwrap_or_default() })
    }
}

fn join(first: &[Shape], second: &[Shape]) -> Vec<Shape> {
    first.iter().zip(second).map(|(x, &y)| x.join(y)).collect()
}

impl<'a> Gang<'a> {
    /// A vector for each part of these values.
    fn varying_types(&self, values: &[Value<'a>]) -> Vec<Type<'a>> {
        let parts = |it: &Value<'a>| {
            vec![part_type(it.ty()).vector(self.lanes); it.ty().lanes().unwrap_or(1)]
        };
        values.iter().flat_map(parts).collect()
    }

    pub(super) fn call_helper(&mut self, at: MaskedBuilder<'a>, op: Op<'a>) -> Vec<Parts<'a>> {
        let (b, launch, results) = (at.b, self.launch(), op.results());
        let Call { callee, first_place } = &launch.calls[&op];
        let mut arguments = Vec::new();
        for (operand, &shape) in op.operands().into_iter().zip(&callee.parameters) {
            let held = |part: Lanes<'a>| {
                if shape == Shape::Varying { self.vector(b, part) } else { part.value }
            };
            arguments.extend(self.parts(operand).into_iter().map(held));
        }
        let first_place = launch.place(b, *first_place);
        arguments.extend([
            self.active(at),
            launch.context,
            launch.fuel.tank,
            first_place,
            launch.gang,
        ]);
        arguments.extend(launch.thread.map(|id| id.value));
        let call = b.call(&callee.name, &arguments, &self.varying_types(&results));
        self.bind(&results, &call.results());
        self.all_parts(&results)
    }
}

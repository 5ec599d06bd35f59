//! Functions from floats to floats, such as `sin`, have one copy that takes whole vectors. LLVM
//! inlines the small ones.

use std::collections::{HashMap, HashSet};

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, Op};
use oven_dialect::Function;
use oven_dialect::analysis::References;
use oven_dialect::symbols::Symbols;
use oven_stock::{func, indexed_vector, scf};

use super::helpers::{OUT_OF_LINE, may_stay, out_of_line};
use crate::common::flatten::inline_calls;
use crate::target::Simd;
use crate::target::cpu::control::{Ending, ops_of};
use crate::target::cpu::gang::{Gang, MaskedBuilder};
use crate::target::cpu::shapes::{Shape, Shapes, UNIFORM, is_free, passed_on};
use crate::target::cpu::tiles::is_routine;

/// Marks a call of such a function.
pub(crate) const LANEWISE: &str = "lanewise";

fn is_lanewise(callee: Op<'_>) -> bool {
    let Some(function) = Function::of(callee).filter(|it| it.body().is_some()) else {
        return false;
    };
    let types = [function.argument_types(), function.result_types()].concat();
    // Only in a kernel can a loop be stopped or an index checked. Oven's own functions need neither.
    let is_own = function.symbol().starts_with("__oven_");
    types.iter().all(|ty| ty.float_format().is_some_and(|format| format.bits() >= 32))
        && function.result_types().len() == 1
        && callee.descendants().into_iter().all(|op| match op.name() {
            func::Return => true,
            scf::While | scf::Condition => is_own,
            _ => is_free(op) && (is_own || indexed_vector(op).is_none()),
        })
}

/// The copies in one module.
pub(crate) struct Copies<'a> {
    symbols: Symbols,
    names: HashMap<(Op<'a>, usize), String>,
    /// The functions of the module that get a copy.
    lanewise: HashSet<Op<'a>>,
    /// The other helpers that the latest kernel does not inline.
    out_of_line: HashSet<Op<'a>>,
}

impl<'a> Copies<'a> {
    pub(crate) fn new(module: Op<'a>) -> Self {
        let lanewise = module.children().into_iter().filter(|&op| is_lanewise(op)).collect();
        let (names, out_of_line) = Default::default();
        Self { symbols: Symbols::of(module), names, lanewise, out_of_line }
    }

    /// Inlines every helper that gets no copy, and marks the calls that are left. A kernel comes
    /// before its helpers.
    pub(crate) fn inline_the_others(
        &mut self,
        ir: &'a Ir,
        function: Function<'a>,
        references: &References<'a>,
    ) -> Result<(), Failed> {
        if function.is_marked_kernel() {
            self.out_of_line = out_of_line(*function, references);
        }
        let mark = |call, callee| match self.lanewise.contains(&callee) {
            true => Some(LANEWISE),
            false => (self.out_of_line.contains(&callee) && may_stay(call)).then_some(OUT_OF_LINE),
        };
        inline_calls(ir, function, references, |call, callee| {
            is_routine(call) || mark(call, callee).is_some()
        })?;
        for call in function.descendants().into_iter().filter(|op| op.is::<func::Call>()) {
            if let Some(mark) = references.callee(call).and_then(|callee| mark(call, callee)) {
                call.set_attribute(mark, call.context().unit());
            }
        }
        Ok(())
    }

    /// The name of the copy for each of these ops that calls one.
    pub(crate) fn for_calls(
        &mut self,
        ops: &[Op<'a>],
        shapes: &Shapes<'a>,
        simd: Simd,
        references: &References<'a>,
    ) -> Result<HashMap<Op<'a>, String>, Failed> {
        let is_varying =
            |op: &&Op<'a>| op.attribute(LANEWISE).is_some() && shapes.get(op.result(0)) != UNIFORM;
        let calls =
            ops.iter().filter(is_varying).filter_map(|&op| Some((op, references.callee(op)?)));
        calls.map(|(call, callee)| Ok((call, self.name(callee, shapes.lanes, simd)?))).collect()
    }

    pub(crate) fn fresh_name(&mut self, callee: Op<'a>, lanes: usize) -> String {
        self.symbols.fresh(&format!("{}_x{lanes}", callee.symbol_name().unwrap_or_default()))
    }

    /// The copy for gangs of this size. It takes the active lanes after the function's parameters.
    fn name(&mut self, callee: Op<'a>, lanes: usize, simd: Simd) -> Result<String, Failed> {
        if let Some(name) = self.names.get(&(callee, lanes)) {
            return Ok(name.clone());
        }
        let name = self.fresh_name(callee, lanes);
        let (parameters, results) = (callee.defined_values(), passed_on(callee, 0));
        let mask = callee.context().integer_type(lanes as u32);
        let inputs: Vec<_> =
            parameters.iter().map(|x| x.ty().vector(lanes)).chain([mask]).collect();
        let types = [results[0].ty().vector(lanes)];
        let copy = Function::build(Builder::before(callee), &name, &inputs, &types);
        copy.make_private();

        let entry = copy.body().expect("the function was built with a block");
        let mut gang =
            Gang::new(entry, simd, Shapes::of(callee, Shape::Varying, lanes, false), None);
        let (b, mut arguments) = (Builder::at_end(entry, callee.location()), entry.arguments());
        let at = MaskedBuilder { b, mask: arguments.pop() };
        gang.bind(&parameters, &arguments);
        let values = |gang: &Gang<'a>, at: MaskedBuilder<'a>| {
            vec![gang.vector(at.b, gang.scalar(results[0]))]
        };
        let ending = Ending { types: &types, reports_exits: false, values: &values };
        let returned = gang.run(at, &ops_of(callee, 0), &ending)?;
        func::Return::build(b, returned);
        self.names.insert((callee, lanes), name.clone());
        Ok(name)
    }
}

//! Moves neighbouring ops of vectorised code into a function of their own.

use std::collections::{HashMap, HashSet};

use oven_bridge::ir::{Builder, FloatFormat, Op, Type, Value};
use oven_dialect::Function;
use oven_dialect::ops::Local;
use oven_stock::{Stock, arith, func, llvm};

use crate::scalar::format_of;
use crate::target::cpu::shapes::is_pure;

/// What a branch, a loop or a call weighs beside another op, since blocks cost LLVM the most.
const CONTROL_WEIGHT: usize = 10;

/// What an op itself costs to compile.
pub(crate) fn weight(op: Op<'_>) -> usize {
    if op.regions().is_empty() && !matches!(op.name(), func::Call | llvm::Call) {
        usize::from(!is_constant(op))
    } else {
        CONTROL_WEIGHT
    }
}

/// With all that is inside them.
pub(crate) fn whole_weight(ops: &[Op<'_>]) -> usize {
    ops.iter().flat_map(|&op| op.descendants().into_iter().chain([op])).map(weight).sum()
}

pub(crate) fn is_constant(op: Op<'_>) -> bool {
    op.operand_count() == 0 && op.result_count() == 1 && (is_pure(op) || op.is::<llvm::Zero>())
}

/// Whether the op sets aside memory that lasts only as long as its function.
pub(super) fn is_on_stack(op: Op<'_>) -> bool {
    op.is::<llvm::Alloca>() || op.is::<Local>()
}

/// Keeps LLVM from inlining it. The lowering of `func` would drop a `no_inline`.
pub(crate) fn keep_apart(function: Function<'_>) {
    function.set_attribute("passthrough", function.context().parse_attribute(r#"["noinline"]"#));
}

/// Says that the function reaches the memory of the chosen parameters through nothing else. LLVM can
/// then keep that in registers through a loop.
pub(crate) fn mark_unaliased(function: Function<'_>, is_chosen: impl Fn(usize) -> bool) {
    function.edit_argument_attributes(|position, attributes| {
        if is_chosen(position) {
            attributes.push(("llvm.noalias", function.context().unit()));
        }
    });
}

/// Neighbouring ops, and how they are tied to the rest of their function.
pub(crate) struct Piece<'a> {
    pub(crate) stretch: Vec<Op<'a>>,
    /// With the ops inside them, in order.
    pub(crate) ops: Vec<Op<'a>>,
    pub(crate) inputs: Vec<Value<'a>>,
    /// The piece gets its own copies of these.
    constants: Vec<Op<'a>>,
    pub(crate) outputs: Vec<Value<'a>>,
}

impl<'a> Piece<'a> {
    /// `None` if the ops cannot be moved.
    pub(crate) fn of(stretch: &[Op<'a>]) -> Option<Self> {
        let ops: Vec<_> =
            stretch.iter().flat_map(|&op| [op].into_iter().chain(op.descendants())).collect();
        let mut seen: HashSet<_> = ops.iter().flat_map(|op| op.defined_values()).collect();
        let (mut inputs, mut constants) = (Vec::new(), Vec::new());
        for value in ops.iter().flat_map(|op| op.operands()).filter(|&value| seen.insert(value)) {
            match value.defining_op().filter(|&op| is_constant(op)) {
                Some(constant) => constants.push(constant),
                None => inputs.push(value),
            }
        }
        let own: HashSet<_> = ops.iter().collect();
        let is_used_later = |it: &Value<'a>| it.uses().iter().any(|(user, _)| !own.contains(user));
        let outputs: Vec<_> =
            stretch.iter().flat_map(|op| op.results()).filter(is_used_later).collect();

        let can_move = !ops.iter().copied().any(is_on_stack);
        can_move.then(|| Self { stretch: stretch.to_vec(), ops, inputs, constants, outputs })
    }

    /// Puts a call before the ops, and gives its results to the later ones.
    pub(crate) fn call(&self, name: &str) {
        let b = Builder::before(self.stretch[0]);
        let call = b.call(name, &as_passed(b, &self.inputs), &passed_types(&self.outputs));
        let own: HashSet<_> = self.ops.iter().collect();
        for (output, result) in self.outputs.iter().zip(call.results()) {
            let result = b.cast(arith::Bitcast, result, output.ty());
            let later = output.uses().into_iter().filter(|(user, _)| !own.contains(user));
            later.for_each(|(user, position)| user.set_operand(position, result));
        }
    }

    /// Replaces the ops by a call of a new function.
    pub(crate) fn outline(&self, name: &str) -> Function<'a> {
        self.call(name);
        let from = Function::around(self.stretch[0]).expect("code is in a function");
        let [inputs, outputs] = [&self.inputs, &self.outputs].map(|values| passed_types(values));
        let function = Function::build(Builder::before(*from), name, &inputs, &outputs);
        function.make_private();
        keep_apart(function);
        let entry = function.body().expect("the function was built with a block");
        let b = Builder::at_end(entry, self.stretch[0].location());
        let received =
            |(&input, it): (&Value<'a>, _)| (input, b.cast(arith::Bitcast, it, input.ty()));
        let mut own: HashMap<_, _> =
            self.inputs.iter().zip(entry.arguments()).map(received).collect();
        own.extend(self.constants.iter().map(|&op| (op.result(0), b.clone_op(op).result(0))));
        self.stretch.iter().for_each(|&op| b.move_op(op));
        for op in &self.ops {
            for (position, operand) in op.operands().into_iter().enumerate() {
                own.get(&operand).inspect(|&&value| op.set_operand(position, value));
            }
        }
        func::Return::build(b, as_passed(b, &self.outputs));
        function
    }
}

/// A narrow float is passed as an integer, for the reason that `halves.rs` gives.
fn passed_types<'a>(values: &[Value<'a>]) -> Vec<Type<'a>> {
    let of = |&value: &Value<'a>| match format_of(value).map(FloatFormat::bits) {
        Some(bits @ ..32) => value.ty().with_scalar(value.ty().context().integer_type(bits)),
        _ => value.ty(),
    };
    values.iter().map(of).collect()
}

fn as_passed<'a>(b: Builder<'a>, values: &[Value<'a>]) -> Vec<Value<'a>> {
    let pairs = values.iter().zip(passed_types(values));
    pairs.map(|(&value, ty)| b.cast(arith::Bitcast, value, ty)).collect()
}

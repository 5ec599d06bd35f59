//! Inlines helpers into a kernel, so that each call gets the shapes of its own arguments.

use std::cell::RefCell;
use std::collections::HashMap;

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, Op};
use oven_dialect::Function;
use oven_dialect::analysis::References;
use oven_stock::func;

pub(crate) const MAX_OPS: usize = 1_000_000;

/// It leaves the calls that `stays` accepts, given each with its callee.
pub(crate) fn inline_calls<'a>(
    ir: &'a Ir,
    kernel: Function<'a>,
    references: &References<'a>,
    stays: impl Fn(Op<'a>, Op<'a>) -> bool,
) -> Result<(), Failed> {
    require_one_block(*kernel)?;
    let (mut pending, sizes) = (kernel.descendants(), RefCell::new(HashMap::new()));
    let size = |call, callee: Op<'a>| {
        let count = || callee.descendants().len();
        (!stays(call, callee)).then(|| *sizes.borrow_mut().entry(callee).or_insert_with(count))
    };
    if references.inlined_weight(pending.clone(), &size, &mut HashMap::new()) > MAX_OPS {
        let message = format!("inlining gives over the limit of {MAX_OPS} ops");
        return Err(kernel.location().error(message));
    }
    while let Some(call) = pending.pop() {
        let callee = (call.is::<func::Call>()).then(|| references.callee(call)).flatten();
        let Some(callee) = callee.filter(|callee| callee.body().is_some()) else { continue };
        if stays(call, callee) {
            continue;
        }
        require_one_block(callee)?;
        let copy = Builder::before(callee).clone_op(callee);
        let (body, inner) = (copy.body().expect("the callee has a body"), copy.descendants());
        inner.iter().for_each(|op| op.set_location(op.location().called_from(call.location())));
        for (parameter, argument) in body.arguments().into_iter().zip(call.operands()) {
            parameter.replace_uses(argument);
        }
        let end = body.terminator().expect("a verified block has a terminator");
        body.ops()
            .into_iter()
            .filter(|&op| op != end)
            .for_each(|op| Builder::before(call).move_op(op));
        ir.replace(call, end.operands());
        ir.erase(copy);
        pending.extend(inner.into_iter().filter(|&op| op != end));
    }
    Ok(())
}

fn require_one_block(function: Op<'_>) -> Result<(), Failed> {
    match function.children().into_iter().find(|op| !op.successors().is_empty()) {
        Some(branch) => {
            Err(branch.error("cannot be lowered for the CPU or beside tiles, which need scf ops"))
        }
        None => Ok(()),
    }
}

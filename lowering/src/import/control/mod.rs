//! Turns all control flow into `scf.if`, `scf.for` and `scf.while`.

mod returns;

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Block, Builder, Op, Value};
use oven_dialect::{DIALECT, Function};
use oven_stock::arith::CmpIPredicate;
use oven_stock::{Stock, memref, scf, ub};

use super::{expand_where, is_affine};
use crate::common::device_modules;
use crate::target::{CHIP, CPU, Processor};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-import-control",
    summary: "Turn the cf, affine, scf and linalg ops of device code into scf.if, scf.for and scf.while",
    options: &[CHIP, CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let processor = Processor::of(pass)?;
    if processor == Processor::AnyGpu {
        return Ok(());
    }
    expand_where(pass, "expand-only-linalg", |op| op.dialect() == "linalg")?;
    expand_where(pass, "expand-only-affine", is_affine)?;
    expand_where(pass, "serialise-parallel-loops", |op| {
        matches!(op.name(), scf::Forall | scf::Parallel)
    })?;
    pass.run_nested("lift-branches", |ir| {
        let functions = device_modules(ir).into_iter().flat_map(Function::all_in);
        let lifted: Vec<_> = functions.filter(|&it| needs_lifting(it, processor)).collect();
        lifted.iter().for_each(|&function| returns::exit_in_place(ir, function));
        lifted.into_iter().map(|function| *function).collect()
    })?;

    let ir = pass.ir();
    for op in device_modules(ir).into_iter().flat_map(Op::descendants).rev() {
        let b = Builder::before(op);
        match op.name() {
            scf::ExecuteRegion | memref::AllocaScope if !has_branches(op) => {
                ir.replace(op, op.body().map(|body| move_here(b, body)).unwrap_or_default());
            }
            scf::IndexSwitch => ir.replace(op, test_cases(b, op)),
            _ => {}
        }
    }
    Ok(())
}

fn has_branches(op: Op<'_>) -> bool {
    op.regions().iter().any(|region| region.blocks().len() > 1)
}

/// A GPU takes a function's own branches as they are.
fn needs_lifting(function: Function<'_>, processor: Processor) -> bool {
    let ops = function.descendants();
    let is_unstructured =
        has_branches(*function) || ops.iter().any(|op| op.is::<ub::Unreachable>());
    let is_needed = (is_unstructured && matches!(processor, Processor::Cpu(_)))
        || ops.iter().any(|&op| op.is::<scf::ExecuteRegion>() && has_branches(op));
    is_needed && ops.iter().all(|op| op.dialect() == "cf" || op.successors().is_empty())
}

/// Moves a block's ops, and returns the operands of the terminator that stays behind.
fn move_here<'a>(b: Builder<'a>, block: Block<'a>) -> Vec<Value<'a>> {
    let mut ops = block.ops();
    let end = ops.pop();
    ops.into_iter().for_each(|op| b.move_op(op));
    end.map(Op::operands).unwrap_or_default()
}

/// An `scf.index_switch` as a binary search, so that many cases do not nest deeply.
fn test_cases<'a>(b: Builder<'a>, switch: Op<'a>) -> Vec<Value<'a>> {
    fn search<'a>(
        b: Builder<'a>,
        switch: Op<'a>,
        choice: Value<'a>,
        arms: &[(i64, Block<'a>)],
    ) -> Vec<Value<'a>> {
        let (low, high) = arms.split_at(arms.len() / 2);
        if low.is_empty() {
            return move_here(b, high[0].1);
        }
        let types: Vec<_> = switch.results().into_iter().map(Value::ty).collect();
        let is_low = b.cmpi(CmpIPredicate::Slt, choice, b.i32(high[0].0 as i32));
        b.if_else(
            is_low,
            &types,
            |b| search(b, switch, choice, low),
            |b| search(b, switch, choice, high),
        )
    }
    let (flag, cases) = (switch.operand(0), switch.cast().and_then(scf::IndexSwitch::cases));
    // The default is the first region.
    let pick = |other, (arm, case)| {
        b.select(b.cmpi(CmpIPredicate::Eq, flag, b.integer(flag.ty(), case)), b.i32(arm), other)
    };
    let choice = (1..).zip(cases.unwrap_or_default()).fold(b.i32(0), pick);
    let arms = (0..).zip(switch.regions().into_iter().filter_map(|region| region.entry()));
    search(b, switch, choice, &Vec::from_iter(arms))
}

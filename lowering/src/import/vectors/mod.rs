//! Computes the ops of the `vector` dialect element by element, as each thread of a GPU has to.
//!
//! Vectors of one dimension stay, with their arithmetic and the ops that build them and read their
//! lanes. Any other vector becomes its scalars.

mod elements;
mod memory;
mod printing;
mod rearranging;
mod reductions;

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::DIALECT;
use oven_stock::{Stock, arith, math, vector};

use super::parts::dissolve;
use crate::common::device_modules;
use crate::target::{CHIP, CPU, Processor};
use elements::{Elements, MAX_ELEMENTS, UNROLLED, is_unrolled, shape_of};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-import-vectors",
    summary: "Turn the vector ops of device code into ops on scalars and on vectors of one dimension",
    options: &[CHIP, CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// The scalars of each result of an op.
type Results<'a> = Vec<Vec<Value<'a>>>;

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let ir = pass.ir();
    if Processor::of(pass)? == Processor::AnyGpu {
        return Ok(());
    }
    for module in device_modules(ir) {
        // `convert-vector-to-gpu` leaves whole products behind, which would take seconds to compile.
        module
            .descendants()
            .into_iter()
            .rev()
            .filter(|&op| is_dead(op))
            .for_each(|op| ir.erase(op));
        let ops = module.descendants();
        let has_unrolled =
            ops.iter().flat_map(|op| op.defined_values()).any(|it| is_unrolled(it.ty()));
        for op in Vec::from_iter(ops.into_iter().filter(|&op| needs_import(op))) {
            let b = Builder::before(op);
            let results = op.results().into_iter().zip(import(b, op, None)?);
            let whole = |(old, scalars)| elements::assemble(b, scalars, Value::ty(old));
            ir.replace(op, Vec::from_iter(results.map(whole)));
        }
        if has_unrolled {
            dissolve(ir, module, &UNROLLED);
        }
    }
    Ok(())
}

/// Of the ops to import, none that gives a result writes memory.
fn is_dead(op: Op<'_>) -> bool {
    let is_unused = |result: &Value<'_>| !result.is_used() && is_unrolled(result.ty());
    op.result_count() > 0 && op.results().iter().all(is_unused) && needs_import(op)
}

fn needs_import(op: Op<'_>) -> bool {
    let values = || op.operands().into_iter().chain(op.results());
    let has_unrolled = || values().any(|it| is_unrolled(it.ty()));
    match op.dialect() {
        "arith" | "math" | "vector" if op.parent().is_some_and(|it| it.is::<vector::Mask>()) => {
            false
        }
        "arith" | "math" => has_unrolled(),
        "vector" => match op.name() {
            vector::TypeCast => false,
            vector::FromElements => has_unrolled(),
            vector::Extract => has_unrolled() || op.result(0).ty().lanes().is_some(),
            vector::Insert | vector::Broadcast => {
                has_unrolled() || op.operand(0).ty().lanes().is_some()
            }
            _ => true,
        },
        _ => false,
    }
}

/// `mask` is that of a `vector.mask` around the op.
fn import<'a>(b: Builder<'a>, op: Op<'a>, mask: Option<Value<'a>>) -> Result<Results<'a>, Failed> {
    let mut values = op.operands().into_iter().chain(op.results());
    if let Some(large) = values.find(|it| elements::count(&shape_of(it.ty())) > MAX_ELEMENTS) {
        let ty = large.ty();
        return Err(op.error(format!(
            "has {ty}, but a thread holds at most {MAX_ELEMENTS} elements of a vector"
        )));
    }
    if let Some(masking) = op.cast::<vector::Mask>() {
        return masked(b, masking);
    }
    if let Some(contraction) = op.cast() {
        return Ok(vec![reductions::contract(b, contraction, mask)?]);
    }
    let results = match op.name() {
        vector::Print => op.cast().and_then(|op| printing::print(b, op)).map(|()| Vec::new()),
        vector::FMA => Some(elementwise(b, op, math::Fma)),
        arith::Constant => constant(b, op),
        name if op.dialect() != "vector" => Some(elementwise(b, op, name)),
        _ if op.operands().iter().any(|it| it.ty().is_memref()) => memory::access(b, op, mask),
        _ => rearranging::rearrange(b, op).or_else(|| reductions::reduce(b, op, mask)),
    };
    results.ok_or_else(|| op.error("is not supported in device code on these types"))
}

fn constant<'a>(b: Builder<'a>, op: Op<'a>) -> Option<Results<'a>> {
    let (numbers, ty) = (op.cast::<arith::Constant>()?.value()?.elements()?, op.result(0).ty());
    Some(vec![numbers.into_iter().map(|number| b.constant(ty.scalar(), number)).collect()])
}

fn elementwise<'a>(b: Builder<'a>, op: Op<'a>, name: &str) -> Results<'a> {
    let operands: Vec<_> = op.operands().into_iter().map(|x| Elements::of(b, x).scalars).collect();
    let mut results = vec![Vec::new(); op.result_count()];
    for at in 0..elements::count(&shape_of(op.result(0).ty())) {
        // The condition of a select may be a scalar.
        let copy = b.op(name).operands(operands.iter().map(|all| all[at % all.len()]));
        let types = op.results().into_iter().map(|it| it.ty().scalar());
        let copy = copy.attributes(op.attributes()).results(types).build();
        results.iter_mut().zip(copy.results()).for_each(|(all, one)| all.push(one));
    }
    results
}

fn masked<'a>(b: Builder<'a>, masking: vector::Mask<'a>) -> Result<Results<'a>, Failed> {
    let mut results = match masking.children()[..] {
        [inner, _] => import(b.located(inner.location()), inner, Some(masking.mask()))?,
        _ => {
            let yielded = masking.children().into_iter().flat_map(Op::operands);
            yielded.map(|x| Elements::of(b, x).scalars).collect()
        }
    };
    if let Some((other, result)) = masking.passthru().zip(results.first_mut()) {
        let [mask, other] = [masking.mask(), other].map(|x| Elements::of(b, x).scalars);
        for (scalar, (is_set, other)) in result.iter_mut().zip(mask.into_iter().zip(other)) {
            *scalar = b.select(is_set, *scalar, other);
        }
    }
    Ok(results)
}

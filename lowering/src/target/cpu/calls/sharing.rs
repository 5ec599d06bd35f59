//! An op that becomes code for each lane, such as a gather, takes up to a hundred times as long to
//! compile as another. A function that has many keeps those that are deepest in loops, and calls one
//! copy of each kind for the rest.

use std::cmp::Reverse;
use std::collections::HashMap;

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Attribute, Builder, Ir, Op, Type, Value};
use oven_dialect::analysis::{References, is_loop};
use oven_dialect::ops::ToInteger;
use oven_dialect::symbols::Symbols;
use oven_dialect::{DIALECT, Function};
use oven_stock::{Stock, arith, constant_integer, llvm, math};

use super::outlining::{Piece, is_constant, keep_apart, weight};
use crate::common::device_modules;
use crate::scalar::DIVISIONS;
use crate::target::CPU;
use crate::target::cpu::Simd;
use crate::target::cpu::shapes::is_elementwise;

pub(crate) static SHARE_CODE: PassDefinition = PassDefinition {
    name: "oven-share-code",
    summary: "Call one copy of code that is long on the CPU, where a function has it many times",
    options: &[CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// On the two unused constants around the code of one of the kernel's ops: whether it is the first.
const STARTS_OP: &str = "starts_op";

/// What an op weighs that LLVM writes out for each lane.
const UNROLLED_WEIGHT: usize = 75;
/// The weight of such code that a function keeps, and that inlining one callee may add to it.
const BUDGET: usize = 2000;
/// A lighter function costs no more than its call.
const MIN_CALLEE_WEIGHT: usize = 16;

/// Marks out the code that `write` makes for one of the kernel's ops, unless that is surely short.
pub(crate) fn delimited<'a, T>(
    b: Builder<'a>,
    op: Op<'a>,
    simd: Simd,
    write: impl FnOnce() -> T,
) -> T {
    if is_elementwise(op) && !is_scalarised(op, simd) {
        return write();
    }
    let mark = |is_first: bool| {
        let flag = b.context().integer(1, is_first.into());
        b.i32(0).defining_op().inspect(|op| op.set_attribute(STARTS_OP, flag));
    };
    mark(true);
    let written = write();
    mark(false);
    written
}

/// Whether LLVM takes a vector apart for the op, or needs as much code.
pub(crate) fn is_scalarised(op: Op<'_>, simd: Simd) -> bool {
    let is_long = |it: Value<'_>| it.ty().scalar().integer_bits().is_some_and(|bits| bits > 32);
    match op.name() {
        name if DIVISIONS.contains(&name) => is_long(op.result(0)),
        _ if simd == Simd::Avx512 => false,
        arith::SIToFP | arith::UIToFP => is_long(op.operand(0)),
        arith::FPToSI | arith::FPToUI => is_long(op.result(0)),
        llvm::MaskedGather | math::CountLeadingZeros | math::CountTrailingZeros => true,
        math::Fma | math::Floor | math::Ceil | math::Trunc | math::RoundEven => {
            simd == Simd::Portable
        }
        _ => op.is::<ToInteger>() && is_long(op.result(0)),
    }
}

/// Whether LLVM writes out a vectorised op, or a loop over lanes that it knows.
fn is_unrolled(op: Op<'_>, simd: Simd) -> bool {
    match is_loop(op) {
        true => op.operands().into_iter().all(|it| constant_integer(it).is_some()),
        false => is_scalarised(op, simd) && op.result(0).ty().lanes().is_some(),
    }
}

fn weight_of_all(ops: &[Op<'_>], simd: Simd) -> usize {
    ops.iter().map(|&op| if is_unrolled(op, simd) { UNROLLED_WEIGHT } else { weight(op) }).sum()
}

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, simd) = (pass.ir(), pass.option(CPU)?.unwrap_or(Simd::Portable));
    for module in device_modules(ir) {
        limit_inlining(module, simd);
        let (mut kinds, mut numbers) = (Vec::new(), HashMap::new());
        for function in Function::all_in(module) {
            let (mut found, mut spent) = (Vec::new(), 0);
            find(ir, *function, 0, simd, &mut found);
            found.sort_by_key(|&(depth, _)| Reverse(depth));
            let fits = |piece: &Piece<'_>| {
                spent += weight_of_all(&piece.ops, simd);
                spent <= BUDGET
            };
            for piece in found.into_iter().map(|(_, piece)| piece).skip_while(fits) {
                let number = *numbers.entry(forms(&piece)).or_insert_with(|| {
                    kinds.push(Vec::new());
                    kinds.len() - 1
                });
                kinds[number].push(piece);
            }
        }
        let mut symbols = Symbols::of(module);
        for pieces in kinds.into_iter().filter(|pieces| pieces.len() > 1) {
            share(ir, &pieces, &symbols.fresh("oven_shared"));
        }
    }
    Ok(())
}

/// LLVM's inliner looks at one call at a time, and counts an op on vectors as one instruction.
fn limit_inlining(module: Op<'_>, simd: Simd) {
    let (references, mut weights) = (References::of(module), HashMap::new());
    for caller in module.children() {
        let mut added = HashMap::new();
        for &(_, callee) in references.uses_in(caller) {
            let whole = || weight_of_all(&callee.descendants(), simd);
            let weight = *weights.entry(callee).or_insert_with(whole);
            let added = *added.entry(callee).and_modify(|sum| *sum += weight).or_insert(0);
            if weight >= MIN_CALLEE_WEIGHT && added > BUDGET {
                Function::of(callee).into_iter().for_each(keep_apart);
            }
        }
    }
}

/// Takes out the marks, and adds the code that is worth sharing, with its depth in loops.
fn find<'a>(
    ir: &'a Ir,
    outer: Op<'a>,
    depth: usize,
    simd: Simd,
    found: &mut Vec<(usize, Piece<'a>)>,
) {
    let is_long = |&op: &Op<'a>| {
        is_loop(op)
            || is_unrolled(op, simd)
            || matches!(op.name(), llvm::MaskedGather | llvm::MaskedScatter)
    };
    let mut open: Option<Vec<_>> = None;
    for op in outer.children() {
        if let Some(mark) = op.attribute(STARTS_OP) {
            let stretch =
                std::mem::replace(&mut open, (mark.as_integer() != Some(0)).then(Vec::new));
            let piece = stretch.filter(|ops| !ops.is_empty()).and_then(|ops| Piece::of(&ops));
            found.extend(piece.filter(|it| it.ops.iter().any(is_long)).map(|it| (depth, it)));
            ir.erase(op);
        } else if let Some(stretch) = &mut open {
            stretch.extend((!is_constant(op)).then_some(op));
        } else {
            find(ir, op, depth + usize::from(is_loop(op)), simd, found);
        }
    }
}

/// All that tells an op of one piece from that of another, but for the values of constants.
#[derive(PartialEq, Eq, Hash)]
struct Form<'a> {
    name: &'a str,
    attributes: Vec<(&'a str, Attribute<'a>)>,
    /// Those that are no constants are numbered in order of definition.
    operands: Vec<(Option<usize>, Type<'a>)>,
    /// Each with whether the piece gives it.
    defined: Vec<(Type<'a>, bool)>,
    /// An intrinsic or an instruction may need its constants as immediates, so these count too.
    immediates: Vec<Vec<(&'a str, Attribute<'a>)>>,
}

fn computing<'a>(piece: &Piece<'a>) -> impl Iterator<Item = Op<'a>> {
    piece.ops.iter().copied().filter(|&op| !is_constant(op))
}

fn forms<'a>(piece: &Piece<'a>) -> Vec<Form<'a>> {
    let values = piece.inputs.iter().copied().chain(computing(piece).flat_map(Op::defined_values));
    let numbers: HashMap<_, _> = values.zip(0..).collect();
    let operand = |it: Value<'a>| (numbers.get(&it).copied(), it.ty());
    let defined = |it: Value<'a>| (it.ty(), piece.outputs.contains(&it));
    let immediates = |op: Op<'a>| {
        let is_primitive = op.is::<llvm::CallIntrinsic>() || op.is::<llvm::InlineAsm>();
        let sources = op.operands().into_iter().filter_map(Value::defining_op);
        sources.filter(|&it| is_primitive && is_constant(it)).map(Op::attributes).collect()
    };
    let form = |op: Op<'a>| Form {
        name: op.name(),
        attributes: op.attributes(),
        operands: op.operands().into_iter().map(operand).collect(),
        defined: op.defined_values().into_iter().map(defined).collect(),
        immediates: immediates(op),
    };
    computing(piece).map(form).collect()
}

/// Each use of a constant in the piece: the user, the operand's position, and the constant.
fn constant_uses<'a>(piece: &Piece<'a>) -> Vec<(Op<'a>, usize, Op<'a>)> {
    let uses = |user: Op<'a>| {
        let constant = move |(position, it): (_, Value<'a>)| {
            Some((user, position, it.defining_op().filter(|&op| is_constant(op))?))
        };
        user.operands().into_iter().enumerate().filter_map(constant)
    };
    computing(piece).flat_map(uses).collect()
}

/// Replaces pieces of one form by calls of one function, which takes the constants that differ.
fn share<'a>(ir: &'a Ir, pieces: &[Piece<'a>], name: &str) {
    let uses: Vec<_> = pieces.iter().map(constant_uses).collect();
    let value = |(.., constant): (_, _, Op<'a>)| (constant.name(), constant.attributes());
    let differs = |&nth: &usize| uses.iter().any(|own| value(own[nth]) != value(uses[0][nth]));
    let passed: Vec<_> = (0..uses[0].len()).filter(differs).collect();
    for (number, (piece, uses)) in pieces.iter().zip(&uses).enumerate() {
        // One of its inputs may have become the result of a call.
        let mut piece = Piece::of(&piece.stretch).expect("it was a piece before");
        for (user, position, constant) in passed.iter().map(|&nth| uses[nth]) {
            let argument = Builder::before(piece.stretch[0]).clone_op(constant).result(0);
            user.set_operand(position, argument);
            piece.inputs.push(argument);
        }
        if number == 0 {
            piece.outline(name);
        } else {
            piece.call(name);
            piece.stretch.iter().rev().for_each(|&op| ir.erase(op));
        }
    }
}

//! Moves stretches of a very large function into functions of their own.
//!
//! Much of LLVM takes time in the square of a function's size, so this keeps the whole linear.

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Block, Op, Value};
use oven_dialect::analysis::is_loop;
use oven_dialect::symbols::Symbols;
use oven_dialect::{DIALECT, Function};
use oven_stock::{func, llvm};

use super::outlining::{Piece, is_constant, is_on_stack, mark_unaliased, weight, whole_weight};
use crate::common::device_modules;

pub(crate) static SPLIT_FUNCTIONS: PassDefinition = PassDefinition {
    name: "oven-split-functions",
    summary: "Move stretches of very large functions into functions of their own, for the CPU",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// A function of up to this weight stays whole. So does a loop, whose every round would pay for a call.
const MAX_WEIGHT: usize = 5000;
/// The least weight of a stretch that is moved.
const PIECE_WEIGHT: usize = 1200;
/// A value that enters or leaves a piece goes through memory, so a piece has this much weight for each.
const WEIGHT_PER_VALUE: usize = 16;
/// A nest of so many loops is moved too, since a pass over a loop visits all those inside it.
const MAX_NEST: usize = 10;

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    for module in device_modules(pass.ir()) {
        let mut symbols = Symbols::of(module);
        for function in Function::all_in(module) {
            if function.regions()[0].blocks().len() == 1 {
                Splitter { function, symbols: &mut symbols, piece_weight: PIECE_WEIGHT }
                    .split_inside(*function);
            }
        }
    }
    Ok(())
}

/// Whether it is a place on the stack from which no other pointer is made, as the fuel's is.
fn is_variable(pointer: Value<'_>) -> bool {
    let only_accesses = |&(user, position): &(Op<'_>, usize)| {
        matches!((user.name(), position), (llvm::Load, _) | (llvm::Store, 1) | (func::Call, _))
    };
    let is_word = |op: llvm::Alloca<'_>| {
        op.attribute("elem_type").and_then(|it| it.as_type()?.integer_bits()).is_some()
    };
    pointer.defined_by().is_some_and(is_word) && pointer.uses().iter().all(only_accesses)
}

/// What stays of some code.
#[derive(Clone, Copy, Default)]
struct Size {
    weight: usize,
    /// The most loops that are inside each other.
    nest: usize,
}

impl Size {
    fn and(self, other: Self) -> Self {
        Self { weight: self.weight + other.weight, nest: self.nest.max(other.nest) }
    }
}

struct Splitter<'s, 'a> {
    function: Function<'a>,
    symbols: &'s mut Symbols,
    /// It is `usize::MAX` in what stays whole.
    piece_weight: usize,
}

impl<'a> Splitter<'_, 'a> {
    fn split_inside(&mut self, op: Op<'a>) -> Size {
        let outer = self.piece_weight;
        if outer != usize::MAX
            && (op == *self.function || is_loop(op))
            && whole_weight(&[op]) <= MAX_WEIGHT
        {
            self.piece_weight = usize::MAX;
        }
        let blocks = op.regions().into_iter().flat_map(|region| region.blocks());
        let inside = blocks.map(|block| self.split_block(block)).fold(Size::default(), Size::and);
        self.piece_weight = outer;
        Size { weight: inside.weight + weight(op), nest: inside.nest + usize::from(is_loop(op)) }
    }

    fn split_block(&mut self, block: Block<'a>) -> Size {
        let mut ops = block.ops();
        ops.pop();
        let (mut stretch, mut wanted) = (Vec::new(), self.piece_weight);
        let [mut gathered, mut staying] = [Size::default(); 2];
        for op in ops.into_iter().filter(|&op| !is_constant(op)) {
            if is_on_stack(op) {
                stretch.clear();
                staying = staying.and(std::mem::take(&mut gathered));
                continue;
            }
            stretch.push(op);
            let size = self.split_inside(op);
            gathered = gathered.and(size);
            let is_deep = size.nest >= MAX_NEST;
            if gathered.weight < wanted && !is_deep {
                continue;
            }
            let crossing = |piece: &Piece<'a>| piece.inputs.len() + piece.outputs.len();
            let pays =
                |it: &Piece<'a>| is_deep || crossing(it) * WEIGHT_PER_VALUE <= gathered.weight;
            let Some(piece) = Piece::of(&stretch).filter(pays) else {
                wanted = wanted.max(gathered.weight + gathered.weight / 4);
                continue;
            };
            staying.weight += crossing(&piece);
            let name = self.symbols.fresh(&format!("{}_piece", self.function.symbol()));
            let function = piece.outline(&name);
            mark_unaliased(function, |position| is_variable(piece.inputs[position]));
            (stretch, gathered, wanted) = (Vec::new(), Size::default(), self.piece_weight);
        }
        staying.and(gathered)
    }
}

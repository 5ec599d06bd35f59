//! How far each address moves from a block to the next one in x. That only guides the order of work
//! and the prefetches, so a guess will do: a loop's values are taken to move as their first ones do.

use std::collections::HashMap;

use oven_abi::limits::MAX_BLOCK_THREADS;
use oven_bridge::ir::{Builder, Op, Value};
use oven_dialect::Function;
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::ops::{BlockId, BlockSize, GridSize};
use oven_stock::{Stock, arith, constant_integer, scf};

use crate::common::addressing::Addressing;
use crate::target::cpu::gang::Gang;
use crate::target::cpu::shapes::arguments;

/// How deep a factor's expression is followed.
const MAX_DEPTH: u32 = 4;

/// A constant times some of the kernel's parameters and of the launch's sizes.
#[derive(Clone, Default)]
pub(crate) struct Product<'a> {
    constant: i64,
    factors: Vec<Value<'a>>,
}

fn is_cast(op: Op<'_>) -> bool {
    matches!(
        op.name(),
        arith::ExtSI | arith::ExtUI | arith::TruncI | arith::IndexCast | arith::IndexCastUI
    )
}

impl<'a> Product<'a> {
    fn constant(constant: i64) -> Self {
        Self { constant, factors: Vec::new() }
    }

    fn of(value: Value<'a>, depth: u32) -> Option<Self> {
        let itself = Self { constant: 1, factors: vec![value] };
        let Some(op) = value.defining_op() else {
            return value.as_argument()?.0.parent().and_then(Function::of).map(|_| itself);
        };
        let operand = |position| Self::of(op.operand(position), depth.checked_sub(1)?);
        match op.name() {
            _ if op.is::<BlockSize>() || op.is::<GridSize>() => Some(itself),
            _ if is_cast(op) => operand(0),
            arith::MulI => operand(0)?.times(operand(1)?),
            _ => constant_integer(value).map(Self::constant),
        }
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.constant == 0
    }

    fn times(self, other: Self) -> Option<Self> {
        let constant = self.constant.checked_mul(other.constant)?;
        Some(Self { constant, factors: [self.factors, other.factors].concat() })
    }

    fn plus(self, other: Self) -> Option<Self> {
        if self.is_zero() || other.is_zero() {
            return Some(if self.is_zero() { other } else { self });
        }
        let constant = self.constant.checked_add(other.constant)?;
        (self.factors == other.factors).then_some(Self { constant, ..self })
    }

    /// Whether it is a block's width times `stride`. If the launch chooses that, any width will do.
    pub(crate) fn spans_block(&self, stride: i64, width: Option<u32>) -> bool {
        match self.factors[..] {
            [] => match width {
                Some(width) => self.constant == i64::from(width) * stride,
                None => (1..=MAX_BLOCK_THREADS.into()).contains(&(self.constant / stride)),
            },
            [size] => {
                self.constant == stride
                    && size.defined_by().map(BlockSize::dimension) == Some(Dimension::X)
            }
            _ => false,
        }
    }

    /// Its value, as an `i64`.
    pub(crate) fn compute(&self, b: Builder<'a>, gang: &Gang<'a>) -> Value<'a> {
        self.factors.iter().fold(b.i64(self.constant), |product, &factor| {
            let size = factor.defining_op().and_then(|op| gang.launch().value_of(b, op));
            let factor = size.unwrap_or_else(|| gang.scalar(factor)).value;
            b.muli(product, b.resize(factor, product.ty()))
        })
    }
}

/// A value without an entry is the same in all blocks, and `None` is a step that is not known.
pub(crate) struct BlockSteps<'a>(HashMap<Value<'a>, Option<Product<'a>>>);

impl<'a> BlockSteps<'a> {
    /// `ops` are all those of a kernel, in order.
    pub(crate) fn of(ops: &[Op<'a>]) -> Self {
        let mut this = Self(HashMap::new());
        for &op in ops {
            let operands = op.operands();
            match (op.name(), op.parent()) {
                (scf::For, _) => {
                    this.flow(&[&operands[..1], &operands[3..]].concat(), arguments(op, 0));
                }
                (scf::While, _) => this.flow(&operands, arguments(op, 0)),
                (scf::Condition, Some(looped)) => this.flow(&operands[1..], arguments(looped, 1)),
                _ => {}
            }
            let step = this.computed(op);
            if !step.as_ref().is_some_and(Product::is_zero) {
                this.0.extend(op.results().into_iter().map(|result| (result, step.clone())));
            }
        }
        this
    }

    /// In bytes.
    pub(crate) fn of_address(&self, addressing: &Addressing<'a>) -> Option<Product<'a>> {
        addressing.offsets.iter().try_fold(self.get(addressing.base)?, |sum, &(offset, unit)| {
            sum.plus(self.get(offset)?.times(Product::constant(unit as i64))?)
        })
    }

    fn get(&self, value: Value<'a>) -> Option<Product<'a>> {
        self.0.get(&value).cloned().unwrap_or(Some(Product::default()))
    }

    fn is_fixed(&self, value: Value<'a>) -> bool {
        self.get(value).is_some_and(|step| step.is_zero())
    }

    fn flow(&mut self, from: &[Value<'a>], to: Vec<Value<'a>>) {
        from.iter().zip(to).for_each(|(&from, to)| _ = self.0.insert(to, self.get(from)));
    }

    fn computed(&self, op: Op<'a>) -> Option<Product<'a>> {
        let step = |position| self.get(op.operand(position));
        match op.name() {
            _ if op.cast().map(BlockId::dimension) == Some(Dimension::X) => {
                Some(Product::constant(1))
            }
            _ if !op.regions().is_empty() => None,
            _ if op.operands().into_iter().all(|it| self.is_fixed(it)) => Some(Product::default()),
            _ if is_cast(op) => step(0),
            arith::AddI => step(0)?.plus(step(1)?),
            arith::SubI => step(0)?.plus(step(1)?.times(Product::constant(-1))?),
            arith::MulI => (0..2)
                .find_map(|side| step(side)?.times(Product::of(op.operand(1 - side), MAX_DEPTH)?)),
            arith::ShLI => {
                let count = constant_integer(op.operand(1)).filter(|it| (0..63).contains(it))?;
                step(0)?.times(Product::constant(1 << count))
            }
            _ if op.result_count() == 1 && op.result(0).ty().address_space().is_some() => {
                self.of_address(&Addressing::of(op)?)
            }
            _ => None,
        }
    }
}

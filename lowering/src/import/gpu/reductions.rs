//! `gpu.all_reduce` and `gpu.subgroup_reduce`.

use std::collections::HashMap;

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Builder, Ir, Op, Type, Value};
use oven_dialect::Function;
use oven_dialect::ops::kinds::{Numbers, Reduction, Scope};
use oven_dialect::ops::{Reduce, ReduceBy};
use oven_dialect::symbols::Symbols;
use oven_stock::gpu::AllReduceOperation::{self, *};
use oven_stock::{Stock, arith, func, gpu};

use super::Imported;
use super::shuffles::check_width;
use crate::common::output::at_module_end;

/// MLIR lowers an `all_reduce` only if it is uniform and in a `gpu.func`.
pub(super) fn lacks_stock_lowering(op: Op<'_>) -> bool {
    let is_in_gpu_func = || Function::around(op).is_some_and(|function| function.is::<gpu::Func>());
    op.cast::<gpu::AllReduce>().is_some_and(|op| !op.uniform() || !is_in_gpu_func())
}

/// Makes the functions that a module's reductions combine with.
pub(super) struct Reductions<'a> {
    ir: &'a Ir,
    symbols: Symbols,
    named: HashMap<(&'static str, Type<'a>), &'a str>,
    /// The names of those that have several blocks.
    pub(super) branching: Vec<String>,
}

impl<'a> Reductions<'a> {
    pub(super) fn new(ir: &'a Ir, module: Op<'a>) -> Self {
        Self { ir, symbols: Symbols::of(module), named: HashMap::new(), branching: Vec::new() }
    }

    pub(super) fn of_block(&mut self, op: gpu::AllReduce<'a>) -> Imported<'a> {
        let (b, x) = (Builder::before(*op), op.value());
        let carrier = carrier(x.ty())?;
        if let Some(operation) = op.op() {
            return Ok(vec![self.by_name(b, x, operation, Scope::Block, None)?]);
        }
        let mut combiner = self.outline(op);
        if carrier != x.ty() {
            combiner = self
                .function(b, x.ty(), carrier, |b, x| b.call(combiner, x, &[x[0].ty()]).result(0));
        }
        let total =
            ReduceBy::build(b, b.resize(x, carrier), Scope::Block, combiner, None, None, carrier);
        Ok(vec![b.resize(total.combined(), x.ty())])
    }

    pub(super) fn of_warp(&mut self, op: gpu::SubgroupReduce<'a>) -> Imported<'a> {
        let (b, x) = (Builder::before(*op), op.value());
        let cluster = op.cluster_size().map(|size| [size, op.cluster_stride().unwrap_or(1)]);
        let cluster = cluster.map(|it| it.map(|number| i64::from(number as u32)));
        cluster.map_or(Ok(()), |[size, stride]| check_width(size.saturating_mul(stride)))?;
        carrier(x.ty().scalar())?;
        let (operation, cluster) = (op.op().unwrap_or(ADD), cluster.map(|it| it.map(|n| n as i32)));
        let totals =
            b.lanes_of(x).into_iter().map(|x| self.by_name(b, x, operation, Scope::Warp, cluster));
        Ok(vec![b.shaped_like(x, &totals.collect::<Result<Vec<_>, _>>()?)])
    }

    /// `cluster` is a size and a stride.
    fn by_name(
        &mut self,
        b: Builder<'a>,
        x: Value<'a>,
        operation: AllReduceOperation,
        scope: Scope,
        cluster: Option<[i32; 2]>,
    ) -> Result<Value<'a>, String> {
        let (ty, carrier) = (x.ty(), carrier(x.ty())?);
        let own = own_reduction(operation).filter(|_| cluster.is_none() && Numbers::accepts(ty));
        if let Some(reduction) = own {
            let unsigned = matches!(operation, MINUI | MAXUI);
            return Ok(Reduce::build(b, x, scope, reduction, unsigned, ty).combined());
        }
        let name = arithmetic(operation, ty);
        let combiner = match self.named.get(&(name, ty)) {
            Some(&known) => known,
            None => self.function(b, ty, carrier, |b, operands| b.apply(name, operands)),
        };
        self.named.insert((name, ty), combiner);
        let [size, stride] = [0, 1].map(|at| cluster.map(|it| it[at]));
        let total =
            ReduceBy::build(b, b.resize(x, carrier), scope, combiner, size, stride, carrier);
        Ok(b.resize(total.combined(), ty))
    }

    /// A function on the carrier that combines two values of the type.
    fn function(
        &mut self,
        b: Builder<'a>,
        ty: Type<'a>,
        carrier: Type<'a>,
        combine: impl FnOnce(Builder<'a>, &[Value<'a>]) -> Value<'a>,
    ) -> &'a str {
        let function = self.declare(b, carrier);
        let b = Builder::at_end(function.body().expect("it has a block"), b.location());
        let operands = Vec::from_iter(b.block().arguments().into_iter().map(|x| b.resize(x, ty)));
        func::Return::build(b, [b.resize(combine(b, &operands), carrier)]);
        function.symbol()
    }

    /// Moves the op's region into a function.
    fn outline(&mut self, op: gpu::AllReduce<'a>) -> &'a str {
        let function = self.declare(Builder::before(*op), op.value().ty());
        let entry = function.body().expect("it has a block");
        let blocks = op.body().blocks();
        for (old, new) in blocks[0].arguments().into_iter().zip(entry.arguments()) {
            old.replace_uses(new);
        }
        blocks[0]
            .ops()
            .into_iter()
            .for_each(|it| Builder::at_end(entry, op.location()).move_op(it));
        blocks[1..].iter().for_each(|&block| self.ir.move_block(block, *function, 0));
        for end in function.children().into_iter().filter(|op| op.is::<gpu::Yield>()) {
            func::Return::build(Builder::before(end), end.operands());
            self.ir.erase(end);
        }
        self.branching.extend((blocks.len() > 1).then(|| function.symbol().into()));
        function.symbol()
    }

    fn declare(&mut self, b: Builder<'a>, ty: Type<'a>) -> Function<'a> {
        let function =
            Function::build(at_module_end(b), &self.symbols.fresh("combine"), &[ty; 2], &[ty]);
        function.make_private();
        function
    }
}

/// The type in which a scalar passes between threads.
fn carrier(ty: Type<'_>) -> Result<Type<'_>, String> {
    match ty.integer_bits() {
        Some(bits @ ..=64) => Ok(ty.context().integer_type(bits.next_power_of_two().max(8))),
        _ if ty.float_format().is_some() => Ok(ty),
        _ => Err(format!("cannot reduce the type {ty}")),
    }
}

fn own_reduction(operation: AllReduceOperation) -> Option<Reduction> {
    match operation {
        ADD => Some(Reduction::Sum),
        MINUI | MINSI | MINIMUMF => Some(Reduction::Min),
        MAXUI | MAXSI | MAXIMUMF => Some(Reduction::Max),
        MUL | MINNUMF | MAXNUMF | AND | OR | XOR => None,
    }
}

fn arithmetic(operation: AllReduceOperation, ty: Type<'_>) -> &'static str {
    match operation {
        ADD if ty.is_float() => arith::AddF,
        ADD => arith::AddI,
        MUL if ty.is_float() => arith::MulF,
        MUL => arith::MulI,
        MINUI => arith::MinUI,
        MINSI => arith::MinSI,
        MINNUMF => arith::MinNumF,
        MINIMUMF => arith::MinimumF,
        MAXUI => arith::MaxUI,
        MAXSI => arith::MaxSI,
        MAXNUMF => arith::MaxNumF,
        MAXIMUMF => arith::MaximumF,
        AND => arith::AndI,
        OR => arith::OrI,
        XOR => arith::XOrI,
    }
}

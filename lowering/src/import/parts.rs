//! Replaces the values of a type by their parts: a complex number by two floats, a matrix by scalars.
//!
//! Each op is rewritten alone, between a [`split`] of its operands and a [`join`] of its results.
//! [`dissolve`] then takes the type out of control flow, and cancels those against each other.

use oven_bridge::ir::{Builder, Ir, Op, Type, Value};
use oven_stock::builtin::UnrealizedConversionCast as Cast;
use oven_stock::gpu;

use super::decompose::{decompose, regroup};

/// A kind of type that has parts, with the stock ops that take it apart and put it together.
pub(super) struct Aggregate {
    pub(super) parts: for<'a> fn(Type<'a>) -> Option<Vec<Type<'a>>>,
    pub(super) take_apart: for<'a> fn(Builder<'a>, Value<'a>) -> Vec<Value<'a>>,
    pub(super) put_together: for<'a> fn(Builder<'a>, Vec<Value<'a>>, Type<'a>) -> Value<'a>,
}

pub(super) fn split<'a>(b: Builder<'a>, whole: Value<'a>, types: Vec<Type<'a>>) -> Vec<Value<'a>> {
    joined(whole, &types).unwrap_or_else(|| Cast::build(b, [whole], types).outputs())
}

pub(super) fn join<'a>(b: Builder<'a>, parts: Vec<Value<'a>>, ty: Type<'a>) -> Value<'a> {
    Cast::build(b, parts, [ty]).outputs()[0]
}

fn types_of<'a>(values: &[Value<'a>]) -> Vec<Type<'a>> {
    values.iter().map(|value| value.ty()).collect()
}

fn joined<'a>(whole: Value<'a>, types: &[Type<'a>]) -> Option<Vec<Value<'a>>> {
    let cast = whole.defined_by::<Cast>().filter(|cast| cast.result_count() == 1)?;
    Some(cast.inputs()).filter(|parts| types_of(parts) == types)
}

/// Afterwards the type is left only around the ops that were not rewritten.
pub(super) fn dissolve<'a>(ir: &'a Ir, module: Op<'a>, kind: &Aggregate) {
    decompose(ir, module, &kind.parts);
    let are_parts = |whole: &[Value<'a>], parts: &[Value<'a>]| matches!(whole, [whole] if (kind.parts)(whole.ty()) == Some(types_of(parts)));
    let casts = || module.descendants().into_iter().filter_map(Op::cast::<Cast>);
    for cast in casts().filter(|cast| are_parts(&cast.inputs(), &cast.outputs())) {
        let (b, whole) = (Builder::before(*cast), cast.operand(0));
        let parts = joined(whole, &types_of(&cast.outputs()));
        ir.replace(*cast, parts.unwrap_or_else(|| (kind.take_apart)(b, whole)));
    }
    for cast in casts().filter(|cast| are_parts(&cast.outputs(), &cast.inputs())) {
        let (b, whole) = (Builder::before(*cast), cast.outputs()[0]);
        ir.replace(
            *cast,
            whole.is_used().then(|| (kind.put_together)(b, cast.inputs(), whole.ty())),
        );
    }
    pass_parts(ir, module, kind);
}

/// Gives each launch of the module's kernels the parts of its arguments.
fn pass_parts<'a>(ir: &'a Ir, module: Op<'a>, kind: &Aggregate) {
    let has_parts = |x: &Value<'a>| (kind.parts)(x.ty()).is_some();
    let is_affected = |launch: &Op<'a>| {
        launch.is::<gpu::LaunchFunc>()
            && launch.referenced_symbols().first().map(String::as_str) == module.symbol_name()
            && launch.operands().iter().any(has_parts)
    };
    for launch in ir.root().descendants().into_iter().filter(is_affected) {
        let b = Builder::before(launch);
        let parts = |x| if has_parts(&x) { (kind.take_apart)(b, x) } else { vec![x] };
        let operands: Vec<_> = launch.operands().into_iter().map(parts).collect();
        regroup(launch, &operands);
        let new = ir.remake(launch, operands.concat(), types_of(&launch.results()));
        ir.replace(launch, new.results());
    }
}

//! Passes the values of some types as their parts, through control flow and calls.

use oven_bridge::ir::{Builder, Ir, Op, Type, Value};
use oven_dialect::Function;
use oven_stock::{Stock, arith, builtin, cf, func, gpu, ub};

/// The types of the parts that stand for a value, if its type is one to take apart.
pub(super) type Parts<'p, 'a> = &'p dyn Fn(Type<'a>) -> Option<Vec<Type<'a>>>;

/// Afterwards only ops that compute with such a value have one. Where it enters or leaves control
/// flow, an `unrealized_conversion_cast` turns it into its parts or back, and the caller replaces those.
///
/// A parameter's attributes go to the first pointer among its parts.
pub(super) fn decompose<'a>(ir: &'a Ir, module: Op<'a>, parts: Parts<'_, 'a>) {
    let flat = |types: Vec<Type<'a>>| -> Vec<_> {
        types.into_iter().flat_map(|ty| parts(ty).unwrap_or(vec![ty])).collect()
    };
    for op in module.descendants().into_iter().filter(|&op| only_passes_on(op)) {
        for block in op.regions().into_iter().flat_map(|region| region.blocks()) {
            for (position, argument) in block.arguments().into_iter().enumerate().rev() {
                let (ty, at, uses) = (argument.ty(), argument.location(), argument.uses());
                let Some(types) = parts(ty) else { continue };
                argument.set_type(types[0]);
                let rest = (position + 1..).zip(&types[1..]);
                let rest = rest.map(|(position, &ty)| block.insert_argument(position, ty, at));
                let all: Vec<_> = [argument].into_iter().chain(rest).collect();
                let whole = cast(Builder::at_start(block, at), &all, &[ty])[0];
                uses.into_iter().for_each(|(user, position)| user.set_operand(position, whole));
            }
        }
        if let Some(function) = Function::of(op) {
            let (inputs, results) = (function.argument_types(), function.result_types());
            let old = function.argument_dictionaries();
            let dictionaries = inputs.iter().zip(old).flat_map(|(&ty, own)| {
                let Some(types) = parts(ty) else { return vec![own] };
                let pointer = types.iter().position(|ty| ty.address_space().is_some());
                let each =
                    |at| if Some(at) == pointer { own } else { op.context().dictionary(&[]) };
                (0..types.len()).map(each).collect()
            });
            if inputs.iter().chain(&results).any(|&ty| parts(ty).is_some()) {
                op.set_attribute("arg_attrs", op.context().list_of(&Vec::from_iter(dictionaries)));
                op.remove_attribute("res_attrs");
                function.set_signature(&flat(inputs), &flat(results));
            }
        } else if op.operands().iter().chain(&op.results()).any(|it| parts(it.ty()).is_some()) {
            remake(ir, op, parts);
        }
    }
}

fn only_passes_on(op: Op<'_>) -> bool {
    op.dialect() == "scf"
        || matches!(op.name(), func::Func | func::Call | func::Return | gpu::Func | gpu::Return)
        || matches!(op.name(), cf::Branch | cf::CondBranch | cf::Switch | arith::Select)
        || op.is::<ub::Poison>()
}

fn cast<'a>(b: Builder<'a>, values: &[Value<'a>], types: &[Type<'a>]) -> Vec<Value<'a>> {
    builtin::UnrealizedConversionCast::build(b, values.to_vec(), types.to_vec()).outputs()
}

fn remake<'a>(ir: &'a Ir, op: Op<'a>, parts: Parts<'_, 'a>) {
    let b = Builder::before(op);
    let split = |x: Value<'a>| parts(x.ty()).map_or(vec![x], |types| cast(b, &[x], &types));
    let operands: Vec<_> = op.operands().into_iter().map(split).collect();
    let types = op.results().into_iter().map(|x| parts(x.ty()).unwrap_or(vec![x.ty()]));
    let types: Vec<_> = types.collect();
    let results = if let Some(select) = op.cast::<arith::Select>() {
        let pairs = operands[1].iter().zip(&operands[2]);
        pairs.map(|(&x, &y)| b.select(select.condition(), x, y)).collect()
    } else if op.is::<ub::Poison>() {
        types[0].iter().map(|&ty| ub::Poison::build(b, ty).result()).collect()
    } else {
        regroup(op, &operands);
        ir.remake(op, operands.concat(), types.concat()).results()
    };
    let mut results = results.into_iter();
    let whole = |(old, types): (Value<'a>, Vec<_>)| {
        let own: Vec<_> = results.by_ref().take(types.len()).collect();
        if parts(old.ty()).is_some() { cast(b, &own, &[old.ty()])[0] } else { own[0] }
    };
    ir.replace(op, Vec::from_iter(op.results().into_iter().zip(types).map(whole)));
}

/// Brings up to date the attributes that count a branch's operands or describe those of a call.
pub(super) fn regroup(op: Op<'_>, operands: &[Vec<Value<'_>>]) {
    // The cases of a switch are its last operands.
    for name in ["operandSegmentSizes", "case_operand_segments"] {
        let Some(sizes) = op.attribute(name).and_then(|it| it.as_i32_array()) else { continue };
        let mut rest = operands[operands.len() - sizes.iter().sum::<i32>() as usize..].iter();
        let grown = |&size: &i32| rest.by_ref().take(size as usize).map(|it| it.len() as i32).sum();
        op.set_attribute(name, op.context().i32_array(&Vec::from_iter(sizes.iter().map(grown))));
    }
    ["arg_attrs", "res_attrs"].into_iter().for_each(|name| op.remove_attribute(name));
}

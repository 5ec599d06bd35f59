//! Keeps tiles out of the stock passes that put tensors in memory, since a tile lives in registers.
//!
//! Those passes go by type, in `arith`, `scf` and `func` too, so while one runs a tile has another.

use std::collections::{HashMap, HashSet};

use oven_bridge::define::PassWrapper;
use oven_bridge::ir::{Op, Type, Value};
use oven_dialect::{DIALECT, Function};

pub(crate) static WRAPPER: PassWrapper = PassWrapper {
    passes: &["one-shot-bufferize", "convert-elementwise-to-linalg"],
    before: hide,
    after: reveal,
};

const DISGUISE: &str = "tuple<none, none, ";

fn is_matrix(ty: Type<'_>) -> bool {
    ty.matrix_shape().is_some()
}

fn hide(root: Op<'_>) {
    let hidden = |ty: Type<'_>| is_matrix(ty).then(|| format!("{DISGUISE}{ty}>"));
    ops_with_tiles(root).into_iter().for_each(|op| retype(op, hidden));
}

fn reveal(root: Op<'_>) {
    let revealed =
        |ty: Type<'_>| Some(ty.to_string().strip_prefix(DISGUISE)?.strip_suffix('>')?.to_owned());
    root.descendants().into_iter().chain([root]).for_each(|op| retype(op, revealed));
}

fn retype<'a>(op: Op<'a>, spelling: impl Fn(Type<'_>) -> Option<String>) {
    let change = |ty: Type<'a>| spelling(ty).map_or(ty, |text| op.context().parse_type(&text));
    op.defined_values().into_iter().for_each(|value| value.set_type(change(value.ty())));
    if let Some(function) = Function::of(op) {
        let [inputs, results] = [function.argument_types(), function.result_types()]
            .map(|types| Vec::from_iter(types.into_iter().map(change)));
        function.set_signature(&inputs, &results);
    }
}

/// The ops that a tensor joins to an oven op, directly or through other ops, control flow and calls.
fn ops_with_tiles(root: Op<'_>) -> HashSet<Op<'_>> {
    let matrices = |op| {
        let values = Op::operands(op).into_iter().chain(op.defined_values());
        values.filter(|value| is_matrix(value.ty()))
    };
    let all: Vec<_> = root.descendants().into_iter().chain([root]).collect();
    // A function and its calls, by the module and the name.
    let symbol = |op| {
        let name = Op::attribute(op, "callee").map_or(op.symbol_name(), |it| it.as_symbol())?;
        let function = Function::of(op).or(Function::around(op))?;
        Some((function.parent(), name))
    };
    let mut namesakes: HashMap<_, Vec<_>> = HashMap::new();
    for &op in &all {
        if Function::of(op).is_some() || matrices(op).next().is_some() {
            symbol(op).into_iter().for_each(|key| namesakes.entry(key).or_default().push(op));
        }
    }

    let mut waiting: Vec<_> = all.into_iter().filter(|op| op.dialect() == DIALECT.name).collect();
    let mut found = HashSet::new();
    while let Some(op) = waiting.pop() {
        if !found.insert(op) {
            continue;
        }
        let mut has_tiles = false;
        for tile in matrices(op) {
            has_tiles = true;
            waiting.extend(owner(tile).into_iter().chain(tile.uses().into_iter().map(|it| it.0)));
        }
        if has_tiles && op.next().is_none() {
            waiting.extend(op.parent());
        }
        if has_tiles || Function::of(op).is_some() {
            let blocks = op.regions().into_iter().flat_map(|region| region.blocks());
            waiting.extend(blocks.filter_map(|block| block.terminator()));
            waiting.extend(symbol(op).and_then(|key| namesakes.remove(&key)).unwrap_or_default());
        }
    }
    found
}

fn owner(value: Value<'_>) -> Option<Op<'_>> {
    value.defining_op().or_else(|| value.as_argument()?.0.parent())
}

//! Whether a kernel gains from gangs of four registers on AVX2. They hide more latency and halve the
//! scalar work, but only a few such values fit in the sixteen registers.

use oven_bridge::ir::Value;
use oven_dialect::Function;
use oven_dialect::analysis::{conditions, is_loop};
use oven_dialect::ops::{Local, WARP_LANES};

use super::memory::accesses;
use super::shapes::influenced_by;

const MAX_OPS: usize = 200;
/// The floats that a loop may carry.
const MAX_CARRIED: usize = 2;

pub(super) fn suits_wide_gangs(kernel: Function<'_>) -> bool {
    let ops = kernel.descendants();
    let fills_gangs = kernel.block_shape().is_some_and(|[x, ..]| x % WARP_LANES as i32 == 0);
    let is_float = |value: &Value<'_>| value.ty().is_float();
    let is_wide = |value: Value<'_>| {
        value.ty().lanes().is_some() || value.ty().float_format().is_some_and(|it| it.bits() > 32)
    };
    if !fills_gangs
        || ops.len() > MAX_OPS
        || ops.iter().any(|op| op.is::<Local>() || op.results().into_iter().any(is_wide))
    {
        return false;
    }
    // Where the data end a loop, more lanes wait for the slowest.
    let loaded = ops.iter().filter(|&&op| accesses::of_value(op).is_some());
    let floats = ops.iter().flat_map(|op| op.results()).filter(is_float);
    let data = influenced_by(loaded.flat_map(|op| op.results()).chain(floats).collect());
    ops.iter().filter(|&&op| is_loop(op)).all(|&op| {
        op.results().into_iter().filter(is_float).count() <= MAX_CARRIED
            && !conditions(op).iter().any(|it| data.contains(it))
    })
}

//! Drops the test of a bound that every thread has passed on its way there, as in `x[i] += 1`.

use std::collections::HashSet;

use oven_bridge::ir::{Op, Value};

use super::{Bound, Bounds};

/// The values that decide a test.
type Key<'a> = (Value<'a>, Option<Value<'a>>, Value<'a>);

fn key<'a>(bound: &Bound<'a>) -> Key<'a> {
    (bound.index, bound.window.first, bound.window.count)
}

pub(crate) fn drop_repeats<'a>(kernel: Op<'a>, bounds: &mut Bounds<'a>) {
    visit(kernel, bounds, &mut HashSet::new());
}

fn visit<'a>(op: Op<'a>, bounds: &mut Bounds<'a>, passed: &mut HashSet<Key<'a>>) {
    for block in op.regions().into_iter().flat_map(|region| region.blocks()) {
        let mut added = Vec::new();
        for inner in block.ops() {
            if let Some(own) = bounds.get_mut(&inner) {
                own.retain(|bound| passed.insert(key(bound)));
                added.extend(own.iter().map(key));
            }
            visit(inner, bounds, passed);
        }
        for key in &added {
            passed.remove(key);
        }
    }
}

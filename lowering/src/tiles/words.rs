//! Elements of 8 to 32 bits, as the `i32` that shuffles and tensor cores take.

use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::ops::scalar_bytes;
use oven_stock::{Stock, arith, llvm};

pub(crate) fn pack<'a>(b: Builder<'a>, elements: &[Value<'a>]) -> Vec<Value<'a>> {
    let word = b.context().integer_type(32);
    let one = |elements: &[Value<'a>]| match *elements {
        [element] => b.cast(arith::Bitcast, element, word),
        _ => b.cast(llvm::Bitcast, b.vector_of(elements), word),
    };
    elements.chunks(4 / scalar_bytes(elements[0].ty()) as usize).map(one).collect()
}

pub(crate) fn unpack<'a>(b: Builder<'a>, words: &[Value<'a>], element: Type<'a>) -> Vec<Value<'a>> {
    let one = |&word: &Value<'a>| match 4 / scalar_bytes(element) as usize {
        1 => vec![b.cast(arith::Bitcast, word, element)],
        count => b.lanes_of(b.cast(llvm::Bitcast, word, element.vector(count))),
    };
    words.iter().flat_map(one).collect()
}

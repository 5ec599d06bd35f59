//! HIP's buffered `printf`, which needs no device library. The runtime passes a buffer among the
//! hidden arguments, and prints it when the kernel ends.
//!
//! The buffer starts with the bytes used and the bytes available. Each frame in it is a control word,
//! the format, and the values; all but the first are padded to 8 bytes, and a string is inline.

use oven_bridge::ir::{Builder, Value};

use super::{Printer, Stream};
use crate::Function;
use crate::passes::atomics::Cell;
use crate::passes::globals::GLOBAL_ADDRESS_SPACE;
use crate::passes::threads::hidden_arguments;
use crate::stock::{IntPredicate, Stock};

/// The function by which a code generator knows that a module prints on AMD.
pub const PRINTF_BUFFER_USER: &str = "__oven_reserve_frame";

const BUFFER_ARGUMENT: i32 = 72;
const HEADER_BYTES: i32 = 8;
const CONTROL_BYTES: i32 = 4;

/// The text and its NUL as 64-bit constants.
pub(super) fn words<'a>(b: Builder<'a>, text: &str) -> Vec<Value<'a>> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(8), 0);
    let word = |&bytes| b.integer(b.context().integer_type(64), i64::from_le_bytes(bytes));
    bytes.as_chunks().0.iter().map(word).collect()
}

impl<'a> Printer<'a> {
    pub(super) fn append_to_buffer(
        &mut self,
        b: Builder<'a>,
        stream: Stream,
        format: &str,
        values: &[Value<'a>],
    ) {
        let pointer = b.context().pointer_type(GLOBAL_ADDRESS_SPACE);
        if !std::mem::replace(&mut self.has_support, true) {
            write_reservation(self.at_end(b));
        }
        let words = [words(b, format), values.to_vec()].concat();
        let bytes = CONTROL_BYTES + 8 * words.len() as i32;
        let frame =
            b.call(PRINTF_BUFFER_USER, &[b.i32(bytes)], &[pointer, b.context().integer_type(1)]);
        b.if_then(frame.result(1), |b| {
            let control = bytes << 2 | i32::from(stream == Stream::Error);
            b.llvm_store(b.i32(control), frame.result(0), 4);
            for (offset, word) in (CONTROL_BYTES..).step_by(8).zip(words) {
                b.llvm_store(word, b.byte_offset(frame.result(0), b.i32(offset)), 4);
            }
        });
    }
}

/// The function takes a frame's size, and gives its address and whether there was room.
fn write_reservation<'a>(b: Builder<'a>) {
    let (context, word) = (b.context(), b.context().integer_type(32));
    let results = [context.pointer_type(GLOBAL_ADDRESS_SPACE), context.integer_type(1)];
    let function = Function::build(b, PRINTF_BUFFER_USER, &[word], &results);
    function.make_private();
    let entry = function.body().expect("the function was built with a block");
    let (b, bytes) = (Builder::at_end(entry, b.location()), entry.arguments()[0]);

    let buffer =
        b.llvm_load(b.byte_offset(hidden_arguments(b), b.i32(BUFFER_ARGUMENT)), results[0], 8);
    let size = b.llvm_load(b.byte_offset(buffer, b.i32(4)), word, 4);
    let room = b.apply("arith.subi", &[size, b.i32(HEADER_BYTES)]);
    let fits = |b: Builder<'a>, end| b.compare_integers(IntPredicate::Ule, end, room);
    let used = Cell::at(buffer).modify(b, word, |b, used| {
        let end = b.apply("arith.addi", &[used, bytes]);
        b.select(fits(b, end), end, used)
    });
    let start = b.byte_offset(buffer, b.apply("arith.addi", &[used, b.i32(HEADER_BYTES)]));
    b.op("func.return").operands([start, fits(b, b.apply("arith.addi", &[used, bytes]))]).build();
}

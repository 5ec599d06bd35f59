//! HIP's buffered `printf`, which needs no device library. The runtime passes a buffer among the
//! hidden arguments, and prints it when the kernel ends.
//!
//! The buffer starts with the bytes used and the bytes available. Each frame in it is a control word,
//! and then 8 bytes for each of the format's number and the values. The formats are in the code
//! object's metadata. A frame may hold its format instead, but HIP copies such a frame into a heap
//! block that is 4 bytes too small.

use std::collections::HashMap;

use oven_bridge::ir::{Builder, Value};
use oven_dialect::Function;
use oven_dialect::print_format::{Conversion, Segment};
use oven_stock::Stock;
use oven_stock::arith::CmpIPredicate;

use super::Chip;
use super::report::Report;
use super::threads::hidden_arguments;
use crate::common::arrays::Tables;
use crate::common::atomics::AtomicRef;
use crate::common::globals::{GLOBAL_ADDRESS_SPACE, Globals};
use crate::common::output::{Console, Line, Stream, at_module_end};

/// Starts the name of each constant that a code generator must list in `llvm.printf.fmts`.
pub const PRINTF_FORMAT: &str = "oven.format";

const RESERVE: &str = "__oven_reserve_frame";

const BUFFER_ARGUMENT: i32 = 72;
const HEADER_BYTES: i32 = 8;
const CONTROL_BYTES: i32 = 4;
/// A bit of the control word.
const FORMAT_IS_LISTED: i32 = 2;

/// What a module's prints and assertions share.
pub(super) struct HipPrintf<'a> {
    report: Report<'a>,
    globals: Globals<'a>,
    format_numbers: HashMap<String, usize>,
}

impl<'a> HipPrintf<'a> {
    /// The builder is anywhere in the module's code.
    pub(super) fn new(chip: &'a Chip, b: Builder<'a>) -> Self {
        let end = at_module_end(b);
        let module = end.block().parent().expect("the block is a module's");
        write_reservation(end, chip);
        let report = Report::new(chip, module, end);
        report.stop_waiting_waves(module);
        Self { report, globals: Globals::new(module), format_numbers: HashMap::new() }
    }

    /// Gives the format's number, which HIP takes for a hash.
    fn list(&mut self, b: Builder<'a>, format: String) -> usize {
        let (context, number) = (b.context(), self.format_numbers.len());
        *self.format_numbers.entry(format).or_insert_with_key(|format| {
            let entry = format!("0:0:{number:x},{format}");
            let ty = context.integer_type(8).llvm_array(entry.len() as u32);
            let global = self.globals.add(PRINTF_FORMAT, ty, GLOBAL_ADDRESS_SPACE, "internal");
            global.initialise(context.string(&entry));
            number
        })
    }
}

impl<'a> Console<'a> for HipPrintf<'a> {
    /// If the buffer is full, the report names the line's place.
    fn write(
        &mut self,
        b: Builder<'a>,
        line: &Line<'_>,
        values: &[Value<'a>],
        _: &mut Tables<'a>,
    ) -> Option<Value<'a>> {
        let (format, mut words) = for_hip(b, &line.segments, values);
        // HIP may clear 7 bytes past its copy of the format, where it expects values.
        if words.is_empty() {
            words.push(b.i64(0));
        }
        words.insert(0, b.i64(self.list(b, format) as i64));

        let (context, bytes) = (b.context(), CONTROL_BYTES + 8 * words.len() as i32);
        let results = [context.pointer_type(GLOBAL_ADDRESS_SPACE), context.integer_type(1)];
        let frame = b.call(RESERVE, &[b.i32(bytes)], &results);
        let [b, full] = b.if_arms(frame.result(1));
        let control = bytes << 2 | FORMAT_IS_LISTED | i32::from(line.stream == Stream::Error);
        b.llvm_store(b.i32(control), frame.result(0), 4);
        for (offset, word) in (CONTROL_BYTES..).step_by(8).zip(words) {
            b.llvm_store(word, b.byte_offset(frame.result(0), b.i32(offset)), 4);
        }
        self.report.lose_line(full, line.place);
        None
    }

    fn takes_bools(&self) -> bool {
        true
    }

    fn report(&mut self, b: Builder<'a>, texts: &[String; 2]) -> Builder<'a> {
        let [watched, unwatched] = b.if_arms(self.report.is_watched(b));
        self.report.fail(watched, texts);
        unwatched
    }

    fn finish(&mut self) {
        self.report.finish();
    }
}

/// A format that HIP reads rightly, and its values.
fn for_hip<'a>(
    b: Builder<'a>,
    segments: &[Segment<'_>],
    values: &[Value<'a>],
) -> (String, Vec<Value<'a>>) {
    let (mut format, mut words, mut values) = (String::new(), Vec::new(), values.iter().copied());
    for &segment in segments {
        match segment {
            // In a listed format, HIP takes a backslash for an escape, and has none for itself.
            Segment::Text(text) => {
                format += &text.replace('\\', "%c");
                words.extend(text.matches('\\').map(|_| b.i64(b'\\'.into())));
            }
            Segment::Value(conversion) => {
                let value = values.next().expect("each conversion has a value");
                let (spelt, word) = match conversion.letter {
                    'b' => truth(b, conversion, value),
                    'c' => (conversion.in_c(), b.resize(value, b.context().integer_type(64))),
                    _ => (conversion.in_c(), value),
                };
                format += &spelt;
                words.push(word);
            }
        }
    }
    (format, words)
}

/// A string is inline, and HIP looks for the next value as far on as it has printed. So the padding
/// goes into the string and the format, and not into a width.
fn truth<'a>(b: Builder<'a>, conversion: Conversion<'_>, x: Value<'a>) -> (String, Value<'a>) {
    let inline = conversion.width().min("False".len());
    let pad = |text: &str, width: usize| match conversion.is_left_aligned() {
        true => format!("{text:<width$}"),
        false => format!("{text:>width$}"),
    };
    let word = |text| b.i64(pad(text, inline).bytes().rfold(0, |bits, c| bits << 8 | i64::from(c)));
    let is_true = b.cmpi(CmpIPredicate::Ne, x, b.i64(0));
    let format = pad("%s", "%s".len() + conversion.width() - inline);
    (format, b.select(is_true, word("True"), word("False")))
}

/// The function takes a frame's size, and gives its address and whether there was room.
fn write_reservation<'a>(b: Builder<'a>, chip: &'a Chip) {
    let (context, word) = (b.context(), b.context().integer_type(32));
    let results = [context.pointer_type(GLOBAL_ADDRESS_SPACE), context.integer_type(1)];
    Function::build_private(b, RESERVE, &[word], &results, |b, bytes| {
        let buffer =
            b.llvm_load(b.byte_offset(hidden_arguments(b), b.i32(BUFFER_ARGUMENT)), results[0], 8);
        let size = b.llvm_load(b.byte_offset(buffer, b.i32(4)), word, 4);
        let room = b.subi(size, b.i32(HEADER_BYTES));
        let fits = |b: Builder<'a>, end| b.cmpi(CmpIPredicate::Ule, end, room);
        let used = AtomicRef::new(buffer, chip).system_wide().modify(b, word, |b, used| {
            let end = b.addi(used, bytes[0]);
            b.select(fits(b, end), end, used)
        });
        let start = b.byte_offset(buffer, b.addi(used, b.i32(HEADER_BYTES)));
        vec![start, fits(b, b.addi(used, bytes[0]))]
    });
}

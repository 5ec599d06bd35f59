//! Prints through the C library. `dprintf` has no buffer, so each line is written at once and whole.

use oven_bridge::ir::{Builder, Type, Value};
use oven_dialect::ops::Print;
use oven_dialect::print_format::in_c;
use oven_stock::{Stock, llvm};

use super::entry::launch::report_lost_line;
use crate::common::arrays::Tables;
use crate::common::output::{Console, Line, at_module_end};

const DPRINTF: &str = "dprintf";

#[derive(Default)]
pub(super) struct Dprintf {
    is_declared: bool,
}

impl<'a> Console<'a> for Dprintf {
    fn status(&self, b: Builder<'a>) -> Option<Type<'a>> {
        Some(b.context().integer_type(32))
    }

    fn write(
        &mut self,
        b: Builder<'a>,
        line: &Line<'_>,
        values: &[Value<'a>],
        texts: &mut Tables<'a>,
    ) -> Option<Value<'a>> {
        let ty = b.context().parse_type("!llvm.func<i32 (i32, ptr, ...)>");
        if !std::mem::replace(&mut self.is_declared, true) {
            llvm::Func::build(at_module_end(b), DPRINTF, ty);
        }
        let start = [b.i32(line.stream as i32), texts.text(b, &in_c(&line.segments))];
        let call = llvm::Call::build(b, [&start, values].concat(), self.status(b));
        call.with_callee(DPRINTF).with_var_callee_type(ty).result()
    }

    fn report_lost_line(&self, b: Builder<'a>, print: Print<'a>) -> bool {
        report_lost_line(b, print).is_some()
    }

    /// Only functions outside any block still have assertions.
    fn names_thread(&self) -> bool {
        false
    }
}

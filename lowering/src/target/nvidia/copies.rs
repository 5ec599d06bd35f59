//! `cp.async`, from sm_80 on.

use oven_bridge::ir::{Builder, Value};
use oven_stock::{Stock, llvm};

use crate::common::globals::GLOBAL_ADDRESS_SPACE;
use crate::tiles::AsyncCopies;

pub(super) struct CpAsync;

impl AsyncCopies for CpAsync {
    fn start<'a>(
        &self,
        b: Builder<'a>,
        [target, source]: [Value<'a>; 2],
        bytes: i32,
        valid: Option<Value<'a>>,
    ) {
        // Only the widest copy can pass by the L1 cache.
        let (cache, sized) = (if bytes == 16 { "cg" } else { "ca" }, valid.map_or("", |_| ".s"));
        let global = b.context().pointer_type(GLOBAL_ADDRESS_SPACE);
        let pointers = [target, b.cast(llvm::AddrSpaceCast, source, global)];
        let name = format!("llvm.nvvm.cp.async.{cache}.shared.global.{bytes}{sized}");
        b.intrinsic(&name, &[&pointers, valid.as_slice()].concat(), None);
    }

    fn commit(&self, b: Builder<'_>) {
        b.intrinsic("llvm.nvvm.cp.async.commit.group", &[], None);
    }

    fn wait(&self, b: Builder<'_>, pending: i32) {
        b.intrinsic("llvm.nvvm.cp.async.wait.group", &[b.i32(pending)], None);
    }
}

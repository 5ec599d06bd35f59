use oven_bridge::ir::{Attribute, Builder, Op, Type, Value};

use crate::analysis::SharedLayout;
use crate::symbols::Symbols;

pub(super) const GLOBAL_ADDRESS_SPACE: u32 = 1;
pub(super) const ALIGNMENT: i64 = SharedLayout::ALIGNMENT as i64;

/// Adds `llvm.mlir.global`s at the start of a module.
pub(super) struct Globals<'a> {
    builder: Builder<'a>,
    symbols: Symbols,
}

/// An `llvm.mlir.global`.
pub(super) struct Global<'a> {
    pub(super) op: Op<'a>,
    pointer: Type<'a>,
}

impl<'a> Globals<'a> {
    pub(super) fn new(module: Op<'a>) -> Self {
        let builder =
            Builder::at_start(module.body().expect("a module has a block"), module.location());
        Self { builder, symbols: Symbols::of(module) }
    }

    /// A variable without an initial value, named `name` if that is free.
    pub(super) fn add(
        &mut self,
        name: &str,
        ty: Type<'a>,
        address_space: u32,
        linkage: &str,
    ) -> Global<'a> {
        let context = ty.context();
        let op = self
            .builder
            .op("llvm.mlir.global")
            .attribute("sym_name", context.string(&self.symbols.fresh(name)))
            .attribute("global_type", ty)
            .attribute("addr_space", context.integer(32, address_space.into()))
            .attribute("alignment", context.integer(64, ALIGNMENT))
            .attribute("linkage", context.parse_attribute(&format!("#llvm.linkage<{linkage}>")))
            .regions(1)
            .build();
        Global { op, pointer: context.pointer_type(address_space) }
    }
}

impl<'a> Global<'a> {
    /// Makes it a constant of this value.
    pub(super) fn initialise(&self, value: Attribute<'a>) {
        self.op.set_attribute("constant", value.context().unit());
        self.op.set_attribute("value", value);
    }

    pub(super) fn address(&self, b: Builder<'a>) -> Value<'a> {
        let name = b.context().symbol(self.op.symbol_name().unwrap_or_default());
        b.op("llvm.mlir.addressof").attribute("global_name", name).value(self.pointer)
    }
}

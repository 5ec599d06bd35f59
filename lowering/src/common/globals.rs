use oven_bridge::ir::{Attribute, Builder, ContextRef, Op, Type, Value};
use oven_dialect::symbols::Symbols;
use oven_stock::llvm;

use super::shared_layout::SharedLayout;

pub(crate) const GLOBAL_ADDRESS_SPACE: u32 = 1;
pub(crate) const ALIGNMENT: i64 = SharedLayout::ALIGNMENT as i64;

/// Adds `llvm.mlir.global`s at the start of a module.
pub(crate) struct Globals<'a> {
    module: Op<'a>,
    last: Option<Op<'a>>,
    symbols: Symbols,
}

/// An `llvm.mlir.global`.
pub(crate) struct Global<'a> {
    pub(crate) op: llvm::Global<'a>,
    pointer: Type<'a>,
}

impl<'a> Globals<'a> {
    pub(crate) fn new(module: Op<'a>) -> Self {
        Self { module, last: None, symbols: Symbols::of(module) }
    }

    /// A variable without an initial value, named `name` if that is free.
    pub(crate) fn add(
        &mut self,
        name: &str,
        ty: Type<'a>,
        address_space: u32,
        visibility: &str,
    ) -> Global<'a> {
        let (context, body) = (ty.context(), self.module.body().expect("a module has a block"));
        let b = self
            .last
            .map_or_else(|| Builder::at_start(body, self.module.location()), Builder::after);
        let op =
            llvm::Global::build(b, ty, &self.symbols.fresh(name), linkage(context, visibility));
        self.last = Some(*op.with_addr_space(address_space.into()).with_alignment(ALIGNMENT));
        Global { op, pointer: context.pointer_type(address_space) }
    }
}

impl<'a> Global<'a> {
    /// Makes it a constant of this value.
    pub(crate) fn initialise(&self, value: Attribute<'a>) {
        self.op.with_constant().with_value(value);
    }

    pub(crate) fn address(&self, b: Builder<'a>) -> Value<'a> {
        llvm::AddressOf::build(b, self.op.symbol_name().unwrap_or_default(), self.pointer).result()
    }
}

pub(crate) fn linkage<'a>(context: ContextRef<'a>, name: &str) -> Attribute<'a> {
    context.parse_attribute(&format!("#llvm.linkage<{name}>"))
}

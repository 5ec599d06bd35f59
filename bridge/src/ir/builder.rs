use mlir_sys::MlirNamedAttribute;

use super::{Attribute, Block, ContextRef, Ir, Location, Op, Type, Value};
use crate::handle::string_ref;

/// A place in a block at which ops are inserted, and the location that they get.
#[derive(Clone, Copy)]
pub struct Builder<'a> {
    block: Block<'a>,
    before: Option<Op<'a>>,
    location: Location<'a>,
}

impl<'a> Builder<'a> {
    /// Inserts before an op, with that op's location.
    pub fn before(op: Op<'a>) -> Self {
        let block = op.block().expect("the op is in no block");
        Self { block, before: Some(op), location: op.location() }
    }

    /// Inserts after an op, with that op's location.
    pub fn after(op: Op<'a>) -> Self {
        Self { before: op.next(), ..Self::before(op) }
    }

    /// Inserts before the ops that a block now holds.
    pub fn at_start(block: Block<'a>, location: Location<'a>) -> Self {
        Self { block, before: block.first_op(), location }
    }

    /// Appends to a block.
    pub fn at_end(block: Block<'a>, location: Location<'a>) -> Self {
        Self { block, before: None, location }
    }

    /// The same place with another location.
    pub fn located(self, location: Location<'a>) -> Self {
        Self { location, ..self }
    }

    /// The location that new ops get.
    pub fn location(self) -> Location<'a> {
        self.location
    }

    /// The block that new ops go into.
    pub fn block(self) -> Block<'a> {
        self.block
    }

    /// The context of the IR.
    pub fn context(self) -> ContextRef<'a> {
        self.location.context()
    }

    /// Starts an op of any dialect.
    pub fn op(self, name: &str) -> OpBuilder<'a, '_> {
        OpBuilder {
            builder: self,
            name,
            operands: Vec::new(),
            results: Vec::new(),
            attributes: Vec::new(),
            successors: Vec::new(),
            regions: 0,
        }
    }

    /// Inserts a deep copy of an op.
    pub fn clone_op(self, op: Op<'a>) -> Op<'a> {
        assert!(op.block().is_some(), "the op has been erased");
        op.context().assert_owns(self.block.parent().map(Op::context));
        self.adopt(Op::new(live!(mlirOperationClone(op.0))))
    }

    /// Inserts the `builtin.module` that a text holds, unverified. `name` is the file name in its
    /// locations. MLIR reports a fault in the text.
    pub fn parse_module(self, text: &str, name: &str) -> Option<Op<'a>> {
        let module = crate::ffi::ir::parse_module(self.context(), text.as_bytes(), name);
        module.non_null().map(|module| self.adopt(module))
    }

    /// Moves an op here.
    pub fn move_op(self, op: Op<'a>) {
        let holder = self.block.parent().expect("a block lies in an op");
        assert!(op.outermost() == holder.outermost(), "the op is erased or in another module");
        assert!(op != holder && !holder.ancestors().any(|outer| outer == op));
        if self.before != Some(op) {
            self.adopt(op);
        }
    }

    fn adopt(self, op: Op<'a>) -> Op<'a> {
        let before = self.before.inspect(|before| {
            assert!(before.block() == Some(self.block), "the insertion point has moved");
        });
        let before = before.unwrap_or_else(Op::null);
        // SAFETY: `before` was just checked. The op is new, or `move_op` has checked it.
        unsafe { crate::ffi::ir::place_op(op, self.block, before) };
        op
    }
}

/// The parts of an op that is about to be inserted.
#[must_use = "the op is inserted by `build` or `value`"]
pub struct OpBuilder<'a, 'n> {
    builder: Builder<'a>,
    name: &'n str,
    operands: Vec<Value<'a>>,
    results: Vec<Type<'a>>,
    attributes: Vec<MlirNamedAttribute>,
    successors: Vec<Block<'a>>,
    regions: usize,
}

impl<'a> OpBuilder<'a, '_> {
    /// Appends operands.
    pub fn operands(mut self, operands: impl IntoIterator<Item = Value<'a>>) -> Self {
        self.operands.extend(operands);
        self
    }

    /// Appends result types.
    pub fn results(mut self, types: impl IntoIterator<Item = Type<'a>>) -> Self {
        self.results.extend(types);
        self
    }

    /// Adds an attribute or a property.
    pub fn attribute(self, name: &str, value: impl Into<Attribute<'a>>) -> Self {
        self.attributes([(name, value.into())])
    }

    /// Adds attributes or properties.
    pub fn attributes<'s>(
        mut self,
        attributes: impl IntoIterator<Item = (&'s str, Attribute<'a>)>,
    ) -> Self {
        self.attributes.extend(attributes.into_iter().map(|(name, value)| value.named(name)));
        self
    }

    /// Appends blocks to branch to.
    pub fn successors(mut self, blocks: impl IntoIterator<Item = Block<'a>>) -> Self {
        self.successors.extend(blocks);
        self
    }

    /// Gives the op this many regions, without blocks.
    pub fn regions(self, regions: usize) -> Self {
        Self { regions, ..self }
    }

    /// Inserts the op. It is checked only when the IR is next verified.
    pub fn build(self) -> Op<'a> {
        use mlir_sys::*;
        let context = self.builder.context();
        let owners = self.results.iter().map(|ty| ty.context());
        let owners =
            owners.chain(self.attributes.iter().map(|&raw| Attribute::entry(raw).1.context()));
        context.assert_owns(owners.chain(self.builder.block.parent().map(Op::context)));
        let (operands, results) = (Value::list(&self.operands), Type::list(&self.results));
        let successors = Block::list(&self.successors);
        // SAFETY: each list has the length given with it, and the op takes over the new regions.
        let op = unsafe {
            let mut state = mlirOperationStateGet(string_ref(self.name), self.builder.location.0);
            let regions: Vec<_> = (0..self.regions).map(|_| mlirRegionCreate()).collect();
            let attributes = (self.attributes.len() as isize, self.attributes.as_ptr());
            mlirOperationStateAddOperands(&mut state, operands.0, operands.1);
            mlirOperationStateAddResults(&mut state, results.0, results.1);
            mlirOperationStateAddSuccessors(&mut state, successors.0, successors.1);
            mlirOperationStateAddAttributes(&mut state, attributes.0, attributes.1);
            mlirOperationStateAddOwnedRegions(&mut state, self.regions as isize, regions.as_ptr());
            mlirOperationCreate(&mut state)
        };
        self.builder.adopt(Op::new(op))
    }

    /// Inserts the op with one result of this type, and returns the result.
    pub fn value(self, ty: Type<'a>) -> Value<'a> {
        self.results([ty]).build().result(0)
    }
}

impl Ir {
    /// Replaces an op's results by other values, and erases it.
    pub fn replace<'a>(&'a self, op: Op<'a>, values: impl IntoIterator<Item = Value<'a>>) {
        for (result, value) in op.results().into_iter().zip(values) {
            result.replace_uses(value);
        }
        self.erase(op);
    }

    /// Renames the symbol that an op defines, and each reference to it.
    pub fn rename_symbol<'a>(&'a self, op: Op<'a>, name: &str) {
        assert!(op.attribute("sym_name").is_some(), "{} defines no symbol", op.name());
        assert!(op.ancestors().any(|outer| outer == self.root()), "the op is not in this IR");
        // SAFETY: both conditions were just checked.
        unsafe { crate::ffi::ir::rename_symbol(op, name, self.root()) }
    }

    /// Moves a block to the end of one of an op's regions.
    pub fn move_block<'a>(&'a self, block: Block<'a>, owner: Op<'a>, region: usize) {
        let to = owner.regions()[region];
        let owners = [block.parent().expect("a block lies in an op"), owner];
        assert!(owners.iter().all(|op| op.outermost() == self.root()), "not in this IR");
        assert!(!owner.ancestors().chain([owner]).any(|outer| outer.block() == Some(block)));
        // SAFETY: the block is in a region, and gets a new owner outside itself at once.
        unsafe {
            mlir_sys::mlirBlockDetach(block.0);
            mlir_sys::mlirRegionAppendOwnedBlock(to.0, block.0);
        }
    }

    /// Moves the blocks of one op's first region to the end of another's.
    pub fn move_blocks<'a>(&'a self, from: Op<'a>, to: Op<'a>) {
        from.regions()[0].blocks().into_iter().for_each(|block| self.move_block(block, to, 0));
    }

    /// Inserts before an op one like it, with other operands and result types, and moves the op's
    /// blocks there. The caller then replaces or erases the old one.
    pub fn remake<'a>(
        &'a self,
        op: Op<'a>,
        operands: impl IntoIterator<Item = Value<'a>>,
        results: impl IntoIterator<Item = Type<'a>>,
    ) -> Op<'a> {
        let new = Builder::before(op).op(op.name()).operands(operands).results(results);
        let new = new.attributes(op.attributes()).successors(op.successors());
        let new = new.regions(op.regions().len()).build();
        for (region, from) in op.regions().into_iter().enumerate() {
            from.blocks().into_iter().for_each(|block| self.move_block(block, new, region));
        }
        new
    }

    /// Moves an op and those after it into a new block, which follows the old one.
    pub fn split_block_before<'a>(&'a self, op: Op<'a>) -> Block<'a> {
        assert!(op.block().is_some(), "the op has been erased");
        // SAFETY: the op is in a block.
        unsafe { crate::ffi::ir::split_block_before(op) }
    }
}

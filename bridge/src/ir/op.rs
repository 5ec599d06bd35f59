use std::ffi::c_void;
use std::iter;

use super::attribute::identifier_text;
use super::{Attribute, Block, ContextRef, Location, Region, Value};
use crate::handle::string_ref;
use crate::{Failed, ffi};

handle! {
    /// An operation of any dialect.
    Op, MlirOperation, "MlirOperation"
}
printed_by!(Op, mlirOperationPrint);

impl<'a> Op<'a> {
    /// Its full name, such as `arith.addi`.
    pub fn name(self) -> &'a str {
        identifier_text(live!(mlirOperationGetName(self.0)))
    }

    /// The part of its name before the first dot.
    pub fn dialect(self) -> &'a str {
        self.name().split_once('.').map_or("", |(dialect, _)| dialect)
    }

    /// The context that it lives in.
    pub fn context(self) -> ContextRef<'a> {
        ContextRef::new(live!(mlirOperationGetContext(self.0)))
    }

    /// Where it came from.
    pub fn location(self) -> Location<'a> {
        Location::new(live!(mlirOperationGetLocation(self.0)))
    }

    /// Changes where it is said to come from.
    pub fn set_location(self, location: Location<'a>) {
        self.context().assert_owns([location.context()]);
        live!(mlirOperationSetLocation(self.0, location.0));
        ffi::ir::notify_modified(self);
    }

    /// Reports an error at the op, in the form that MLIR's verifiers use.
    pub fn error(self, message: impl std::fmt::Display) -> Failed {
        self.location().error(format!("'{}' op {message}", self.name()))
    }

    /// The number of its operands.
    pub fn operand_count(self) -> usize {
        live!(mlirOperationGetNumOperands(self.0)) as usize
    }

    /// One operand.
    pub fn operand(self, index: usize) -> Value<'a> {
        assert!(index < self.operand_count(), "{} has no operand {index}", self.name());
        // SAFETY: the index is below the count.
        let operand =
            Value::new(unsafe { mlir_sys::mlirOperationGetOperand(self.0, index as isize) });
        operand.non_null().expect("the op has been erased")
    }

    /// All operands.
    pub fn operands(self) -> Vec<Value<'a>> {
        (0..self.operand_count()).map(|i| self.operand(i)).collect()
    }

    /// Replaces one operand.
    pub fn set_operand(self, index: usize, value: Value<'a>) {
        assert!(index < self.operand_count(), "{} has no operand {index}", self.name());
        // SAFETY: the index is below the count.
        unsafe { mlir_sys::mlirOperationSetOperand(self.0, index as isize, value.0) };
        ffi::ir::notify_modified(self);
    }

    /// The number of its results.
    pub fn result_count(self) -> usize {
        live!(mlirOperationGetNumResults(self.0)) as usize
    }

    /// One result.
    pub fn result(self, index: usize) -> Value<'a> {
        assert!(index < self.result_count(), "{} has no result {index}", self.name());
        // SAFETY: the index is below the count.
        Value::new(unsafe { mlir_sys::mlirOperationGetResult(self.0, index as isize) })
    }

    /// All results.
    pub fn results(self) -> Vec<Value<'a>> {
        (0..self.result_count()).map(|i| self.result(i)).collect()
    }

    /// An attribute or a property, by name.
    pub fn attribute(self, name: &str) -> Option<Attribute<'a>> {
        Attribute::new(live!(mlirOperationGetAttributeByName(self.0, string_ref(name)))).non_null()
    }

    /// All attributes and properties.
    pub fn attributes(self) -> Vec<(&'a str, Attribute<'a>)> {
        ffi::ir::attribute_dictionary(self).as_dictionary().unwrap_or_default()
    }

    /// Sets an attribute or a property.
    pub fn set_attribute(self, name: &str, value: Attribute<'a>) {
        self.context().assert_owns([value.context()]);
        live!(mlirOperationSetAttributeByName(self.0, string_ref(name), value.0));
        ffi::ir::notify_modified(self);
    }

    /// Sets what the generic form shows in `<{ }>`. Only this reaches a property that is not stored
    /// as an attribute, such as the flags of an `llvm` op.
    pub fn set_properties(self, properties: &[(&str, Attribute<'a>)]) {
        let accepted = ffi::ir::set_properties(self, self.context().dictionary(properties));
        ffi::ir::notify_modified(self);
        assert!(accepted, "{} refused its properties", self.name());
    }

    /// Removes an attribute or a property, if it is there.
    pub fn remove_attribute(self, name: &str) {
        live!(mlirOperationRemoveAttributeByName(self.0, string_ref(name)));
        ffi::ir::notify_modified(self);
    }

    /// The name of the symbol that it defines.
    pub fn symbol_name(self) -> Option<&'a str> {
        self.attribute("sym_name")?.as_str()
    }

    /// The symbols that the op itself refers to, leaving out the ops inside it.
    pub fn referenced_symbols(self) -> Vec<String> {
        ffi::ir::referenced_symbols(self)
    }

    /// The blocks that it may branch to.
    pub fn successors(self) -> Vec<Block<'a>> {
        (0..live!(mlirOperationGetNumSuccessors(self.0)))
            // SAFETY: the index is below the count.
            .map(|i| Block::new(unsafe { mlir_sys::mlirOperationGetSuccessor(self.0, i) }))
            .filter_map(Block::non_null)
            .collect()
    }

    /// Its regions.
    pub fn regions(self) -> Vec<Region<'a>> {
        (0..live!(mlirOperationGetNumRegions(self.0)))
            // SAFETY: the index is below the count.
            .map(|i| Region::new(unsafe { mlir_sys::mlirOperationGetRegion(self.0, i) }))
            .collect()
    }

    /// The first block of its first region.
    pub fn body(self) -> Option<Block<'a>> {
        self.regions().first()?.entry()
    }

    /// Its results, and the arguments of its blocks.
    pub fn defined_values(self) -> Vec<Value<'a>> {
        let blocks = self.regions().into_iter().flat_map(Region::blocks);
        blocks.flat_map(Block::arguments).chain(self.results()).collect()
    }

    /// The ops directly inside it.
    pub fn children(self) -> Vec<Self> {
        let blocks = self.regions().into_iter().flat_map(Region::blocks);
        blocks.flat_map(Block::ops).collect()
    }

    /// All ops inside it as they are now, in the order of the text.
    pub fn descendants(self) -> Vec<Self> {
        use mlir_sys::*;
        unsafe extern "C" fn add(op: MlirOperation, found: *mut c_void) -> MlirWalkResult {
            // SAFETY: the walk below passes its list.
            unsafe { &mut *found.cast::<Vec<Op<'_>>>() }.push(Op::new(op));
            MlirWalkResult_MlirWalkResultAdvance
        }
        let mut found = Vec::<Self>::new();
        let (list, order) = ((&raw mut found).cast(), MlirWalkOrder_MlirWalkPreOrder);
        // SAFETY: the op is live, and the list outlives the walk.
        unsafe { mlirOperationWalk(self.0, Some(add), list, order) };
        found.remove(0);
        found
    }

    /// The block that holds it.
    pub fn block(self) -> Option<Block<'a>> {
        Block::new(live!(mlirOperationGetBlock(self.0))).non_null()
    }

    /// The op that holds it.
    pub fn parent(self) -> Option<Self> {
        Self::new(live!(mlirOperationGetParentOperation(self.0))).non_null()
    }

    /// The ops that hold it, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        iter::successors(self.parent(), |op| op.parent())
    }

    pub(crate) fn outermost(self) -> Self {
        self.ancestors().last().unwrap_or(self)
    }

    /// The op after it in its block.
    pub fn next(self) -> Option<Self> {
        self.block()?;
        // SAFETY: the op is in a block.
        Self::new(unsafe { mlir_sys::mlirOperationGetNextInBlock(self.0) }).non_null()
    }
}

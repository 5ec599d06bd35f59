use std::iter;

use super::{Location, Op, Type, Value};
use crate::ffi;

handle! {
    /// A list of ops with arguments.
    Block, MlirBlock, "MlirBlock"
}

handle! {
    /// A list of blocks inside an op.
    Region, MlirRegion, "MlirRegion"
}

impl<'a> Block<'a> {
    /// Its ops as they are now, so that a loop over them may edit the block.
    pub fn ops(self) -> Vec<Op<'a>> {
        iter::successors(self.first_op(), |op| op.next()).collect()
    }

    /// Its first op.
    pub fn first_op(self) -> Option<Op<'a>> {
        Op::new(live!(mlirBlockGetFirstOperation(self.0))).non_null()
    }

    /// Its last op, if that is a terminator.
    pub fn terminator(self) -> Option<Op<'a>> {
        Op::new(live!(mlirBlockGetTerminator(self.0))).non_null()
    }

    /// The op that holds it.
    pub fn parent(self) -> Option<Op<'a>> {
        Op::new(live!(mlirBlockGetParentOperation(self.0))).non_null()
    }

    /// Its arguments.
    pub fn arguments(self) -> Vec<Value<'a>> {
        (0..live!(mlirBlockGetNumArguments(self.0)))
            // SAFETY: the index is below the count.
            .map(|i| Value::new(unsafe { mlir_sys::mlirBlockGetArgument(self.0, i) }))
            .collect()
    }

    /// Appends an argument.
    pub fn add_argument(self, ty: Type<'a>, location: Location<'a>) -> Value<'a> {
        self.insert_argument(live!(mlirBlockGetNumArguments(self.0)) as usize, ty, location)
    }

    /// Inserts an argument before the one at this position, or after the last.
    pub fn insert_argument(
        self,
        position: usize,
        ty: Type<'a>,
        location: Location<'a>,
    ) -> Value<'a> {
        assert!(position <= live!(mlirBlockGetNumArguments(self.0)) as usize);
        ty.context()
            .assert_owns(self.parent().map(Op::context).into_iter().chain([location.context()]));
        let argument =
            Value::new(live!(mlirBlockInsertArgument(self.0, position as isize, ty.0, location.0)));
        ffi::ir::notify_modified(self.parent().unwrap_or_else(Op::null));
        argument
    }
}

impl<'a> Region<'a> {
    /// Its first block.
    pub fn entry(self) -> Option<Block<'a>> {
        Block::new(live!(mlirRegionGetFirstBlock(self.0))).non_null()
    }

    /// Its blocks as they are now.
    pub fn blocks(self) -> Vec<Block<'a>> {
        let next =
            |block: &Block<'a>| Block::new(live!(mlirBlockGetNextInRegion(block.0))).non_null();
        iter::successors(self.entry(), next).collect()
    }

    /// Appends an empty block.
    pub fn add_block(self) -> Block<'a> {
        // SAFETY: a block without arguments reads neither list, and the region takes ownership.
        let block = unsafe {
            let block = mlir_sys::mlirBlockCreate(0, std::ptr::null(), std::ptr::null());
            mlir_sys::mlirRegionAppendOwnedBlock(self.0, block);
            Block::new(block)
        };
        ffi::ir::notify_modified(block.parent().unwrap_or_else(Op::null));
        block
    }
}

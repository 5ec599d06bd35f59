use std::iter;

use super::{Block, Location, Op, Type};
use crate::ffi;

handle! {
    /// An SSA value: the result of an op or the argument of a block.
    Value, MlirValue, "MlirValue"
}
printed_by!(Value, mlirValuePrint);

impl<'a> Value<'a> {
    /// Its type.
    pub fn ty(self) -> Type<'a> {
        Type::new(live!(mlirValueGetType(self.0)))
    }

    /// Changes its type. The caller keeps its users valid.
    pub fn set_type(self, ty: Type<'a>) {
        self.ty().context().assert_owns([ty.context()]);
        live!(mlirValueSetType(self.0, ty.0));
        let owner = self.defining_op().or_else(|| self.as_argument()?.0.parent());
        ffi::ir::notify_modified(owner.unwrap_or_else(Op::null));
    }

    /// Where it was defined.
    pub fn location(self) -> Location<'a> {
        Location::new(live!(mlirValueGetLocation(self.0)))
    }

    /// The op whose result it is.
    pub fn defining_op(self) -> Option<Op<'a>> {
        live!(mlirValueIsAOpResult(self.0))
            // SAFETY: it is a result.
            .then(|| Op::new(unsafe { mlir_sys::mlirOpResultGetOwner(self.0) }))
    }

    /// The block whose argument it is, and its position there.
    pub fn as_argument(self) -> Option<(Block<'a>, usize)> {
        // SAFETY: it is a block argument.
        live!(mlirValueIsABlockArgument(self.0)).then(|| unsafe {
            let position = mlir_sys::mlirBlockArgumentGetArgNumber(self.0) as usize;
            (Block::new(mlir_sys::mlirBlockArgumentGetOwner(self.0)), position)
        })
    }

    /// Whether any op uses it.
    pub fn is_used(self) -> bool {
        !live!(mlirValueGetFirstUse(self.0)).ptr.is_null()
    }

    /// Each op that uses it, with the position of the operand.
    pub fn uses(self) -> Vec<(Op<'a>, usize)> {
        let present =
            |operand: mlir_sys::MlirOpOperand| (!operand.ptr.is_null()).then_some(operand);
        let first = present(live!(mlirValueGetFirstUse(self.0)));
        iter::successors(first, |&operand| present(live!(mlirOpOperandGetNextUse(operand))))
            .map(|operand| {
                let position = live!(mlirOpOperandGetOperandNumber(operand)) as usize;
                (Op::new(live!(mlirOpOperandGetOwner(operand))), position)
            })
            .collect()
    }

    /// Makes every user use `replacement` instead.
    pub fn replace_uses(self, replacement: Self) {
        if self != replacement {
            ffi::ir::replace_uses(self, replacement);
        }
    }
}

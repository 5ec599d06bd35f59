//! Copies from global to shared memory that go on while the thread does.

use oven_bridge::define::Constraint;
use oven_bridge::ir::Value;
use oven_bridge::{ensure, ops};

use super::kinds::{
    Element, Global, GlobalPointer, Natural, Offset, OffsetOrElement, SharedMatrix, SharedPointer,
};
use crate::element_bytes;

ops! {
    pub static COPY_OPS;

    /// Starts to copy `count` elements from global memory. They make 4, 8 or 16 bytes, and both
    /// addresses must be multiples of that. Nothing may use the destination or change the source
    /// until the thread has waited for the copy. Other threads see it after a barrier beyond that.
    ///
    /// ```mlir
    /// %region = oven.smem : !llvm.ptr<3>
    /// oven.copy_async %region, %i, %p, %j by f32 {count = 4 : i32}
    ///     : (!llvm.ptr<3>, i32, !llvm.ptr, i32)
    /// ```
    CopyAsync = "oven.copy_async" {
        operands: { target: SharedPointer, target_offset: Offset, source: GlobalPointer, source_offset: Offset },
        attributes: { count: Natural, element: Element },
        syntax: [Operands, Token("by"), Attribute("element"), Signature],
        effects: [Read(source), Write(target)],
        verify: |op| {
            let bytes = i64::from(op.count()) * element_bytes(op.element()).map_or(0, i64::from);
            ensure!(matches!(bytes, 4 | 8 | 16), "must move 4, 8 or 16 bytes, not {bytes}");
            Ok(())
        },
    }

    /// Starts the copies that fill an array from a window of global memory, at any alignment. The
    /// window is as for `oven.load_tile`, and what lies past it becomes zero. Each thread of the
    /// block starts some, and all must reach this same op with the same operands. If it is
    /// `filled`, an element after the window takes the place of zero.
    ///
    /// ```mlir
    /// oven.copy_tile %tile, %p, %i, %j, %j, %j
    ///     : (!oven.array<32x33xf32, shared>, !llvm.ptr, i32, i32, i32, i32)
    /// ```
    CopyTile = "oven.copy_tile" {
        operands: { target: SharedMatrix, base: Global, window_and_fill: Vec<OffsetOrElement> },
        attributes: { filled: bool },
        syntax: [Operands, Signature],
        effects: [Read(Anything), Write(Anything)],
        verify: |op| {
            let (window, element) = (op.window(), super::matrix_of(op.target()).1);
            ensure!(window.iter().all(|it| Offset::accepts(it.ty())), "needs integers for its window");
            ensure!(op.fill().is_none_or(|it| it.ty() == element), "must be filled with {element}");
            super::tiles::verify_window(op.base(), window.len(), op.target())
        },
    }

    /// Makes a group of the copies that the thread has started since its last group. It may be empty.
    ///
    /// ```mlir
    /// oven.commit_copies
    /// ```
    CommitCopies = "oven.commit_copies" {
        syntax: [Attributes],
        effects: [Read(Anything), Write(Anything)],
    }

    /// Waits for the thread's groups of copies, except the latest `pending`.
    ///
    /// ```mlir
    /// oven.wait_copies {pending = 1 : i32}
    /// ```
    WaitCopies = "oven.wait_copies" {
        attributes: { pending: Natural },
        syntax: [Attributes],
        effects: [Read(Anything), Write(Anything)],
    }
}

impl<'a> CopyTile<'a> {
    /// The numbers of its window.
    pub fn window(self) -> Vec<Value<'a>> {
        let mut numbers = self.window_and_fill();
        numbers.pop_if(|_| self.filled());
        numbers
    }

    /// What lies past the window, unless that is zero.
    pub fn fill(self) -> Option<Value<'a>> {
        self.window_and_fill().pop_if(|_| self.filled())
    }
}

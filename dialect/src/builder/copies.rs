//! Asynchronous copies from global to shared memory.

use super::error::{refuse, require};
use super::types::scalar_type;
use super::{AddressSpace, Builder, Operand, Result, Space, Type, Value, Window};
use crate::ops;

impl Builder {
    /// Starts to copy `count` elements, which make 4, 8 or 16 bytes and are aligned to that. Each side
    /// is memory and a flat offset.
    pub fn copy_async(
        &self,
        (target, target_offset): (Value, impl Into<Operand>),
        (source, source_offset): (Value, impl Into<Operand>),
        count: u32,
    ) -> Result<()> {
        check_sides(target, source)?;
        let (dtype, offsets) =
            (source.dtype(), self.offsets([target_offset.into(), source_offset.into()])?);
        let bytes = u64::from(count) * dtype.bytes() as u64;
        require!(matches!(bytes, 4 | 8 | 16), "a copy moves 4, 8 or 16 bytes, not {bytes}");
        self.effect([&[self.address(target)?, source], &offsets], move |b, x| {
            ops::CopyAsync::build(
                b,
                x[0],
                x[2],
                x[1],
                x[3],
                count as i32,
                scalar_type(dtype, b.context()),
            );
        })
    }

    /// The whole block starts to fill a shared array of two dimensions, with zeros past the window.
    pub fn copy_tile(&self, target: Value, source: Window) -> Result<()> {
        self.copy_window(target, source, None)
    }

    /// The same, with a scalar of the array's type past the window.
    pub fn copy_filled_tile(
        &self,
        target: Value,
        source: Window,
        fill: impl Into<Operand>,
    ) -> Result<()> {
        self.copy_window(target, source, Some(self.typed(fill, target.dtype().into(), "the fill")?))
    }

    fn copy_window(&self, target: Value, source: Window, fill: Option<Value>) -> Result<()> {
        check_sides(target, source.memory)?;
        let (memory, numbers) = self.window(source, shared_matrix(target)?)?;
        let (operands, filled) = ([&[target, memory], fill.as_slice()].concat(), fill.is_some());
        self.effect([&operands, &numbers], move |b, x| {
            let (fill, window) = x[2..].split_at(filled.into());
            ops::CopyTile::build(b, x[0], x[1], [window, fill].concat(), filled);
        })
    }

    /// Makes a group of the copies that this thread has started since its last.
    pub fn commit_copies(&self) {
        self.signal(|b| _ = ops::CommitCopies::build(b));
    }

    /// Waits for this thread's groups of copies, except the latest `pending`.
    pub fn wait_copies(&self, pending: u16) {
        self.signal(move |b| _ = ops::WaitCopies::build(b, pending.into()));
    }
}

pub(super) fn shared_matrix(array: Value) -> Result<[u32; 2]> {
    match array.ty {
        Type::Array(_, shape, Space::Shared) if let [rows, columns] = *shape => Ok([rows, columns]),
        other => refuse!("expected a shared array or slice of two dimensions, not a {other}"),
    }
}

fn check_sides(target: Value, source: Value) -> Result<()> {
    let (to, from) = (target.ty, source.ty);
    let (Some(Type::Pointer(_, AddressSpace::Shared)), Type::Pointer(_, AddressSpace::Generic)) =
        (to.decayed(), from)
    else {
        refuse!("a copy goes from global to shared memory, not from a {from} to a {to}");
    };
    require!(
        to.dtype() == from.dtype(),
        "a copy cannot convert {} to {}",
        from.dtype(),
        to.dtype()
    );
    Ok(())
}

//! The memory that an op reads or writes, as far as the op itself says.

use oven_abi::cpu::{Access, Action};
use oven_bridge::ir::{Op, Type, Value};
use oven_dialect::element_bytes;
use oven_dialect::ops::{AtomicLoad, AtomicStore, Load, Store, VLoad, VStore, atomic_element};
use oven_stock::llvm;

/// For an op that accesses one value: how, its pointer or array, and its offsets.
pub(crate) fn of_value(op: Op<'_>) -> Option<(Access, Value<'_>, Vec<Value<'_>>)> {
    let (action, ty, base): (_, Type<'_>, _) = match (atomic_element(op), op.name()) {
        (Some(element), _) if op.is::<AtomicLoad>() => (Action::Read, element, 0),
        (Some(element), _) if op.is::<AtomicStore>() => (Action::Write, element, 0),
        (Some(element), _) => (Action::Update, element, 0),
        (_, name) if op.is::<Load>() || op.is::<VLoad>() || name == llvm::Load => {
            (Action::Read, op.result(0).ty(), 0)
        }
        (_, name) if op.is::<Store>() || op.is::<VStore>() || name == llvm::Store => {
            (Action::Write, op.operand(0).ty(), 1)
        }
        (_, llvm::AtomicRMW) => (Action::Update, op.operand(1).ty(), 0),
        _ => return None,
    };
    let bytes = ty.scalar().address_space().map_or(element_bytes(ty.scalar()), |_| Some(8))?;
    let width = ty.lanes().unwrap_or(1) as u16;
    let access = Access { action, width, element_bytes: bytes as u16, dimension: 0 };
    let offsets = if op.dialect() == "llvm" { &[] } else { &op.operands()[base + 1..] };
    Some((access, op.operand(base), offsets.to_vec()))
}

/// For `memset`, `memcpy` and `memmove`: what is done through each pointer, and to how many bytes.
pub(crate) fn of_bytes(op: Op<'_>) -> Option<(Vec<(Action, Value<'_>)>, Value<'_>)> {
    let intrinsic = || op.cast().and_then(llvm::CallIntrinsic::intrin)?.strip_prefix("llvm.");
    let name = op.name().strip_prefix("llvm.intr.").or_else(intrinsic)?.split('.').next()?;
    let &[target, source, bytes, ..] = &op.operands()[..] else { return None };
    let pointers = match name {
        "memset" => vec![(Action::Write, target)],
        "memcpy" | "memmove" => vec![(Action::Read, source), (Action::Write, target)],
        _ => return None,
    };
    let are_pointers = pointers.iter().all(|(_, it)| it.ty().address_space().is_some());
    (are_pointers && bytes.ty().integer_bits().is_some_and(|bits| bits <= 64))
        .then_some((pointers, bytes))
}

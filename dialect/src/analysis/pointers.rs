//! What is done with the memory that a pointer or an array points into.

use std::collections::HashSet;

use oven_bridge::define::Constraint;
use oven_bridge::ir::{Op, Type, Value};
use oven_stock::{affine, constant_integer, func, llvm, scf};

use super::References;
use super::pointer_flow::{Use, derived_uses, uses_up_to};
use crate::ops::kinds::Memory;
use crate::ops::{
    Address, Advance, AtomicLoad, AtomicScatter, CopyAsync, CopyTile, Gather, Load, LoadTile,
    Local, Slice, Store, StoreTile, VLoad, VStore, aligned_as, alignment, atomic_element,
    is_scatter, matrix_of,
};

/// The type of the elements that some access through the pointer has.
pub fn accessed_element<'a>(pointer: Value<'a>, references: &References<'a>) -> Option<Type<'a>> {
    let uses = derived_uses(pointer, Some(references));
    uses.into_iter().find_map(|it| accessed_type(it.user)).map(Type::scalar)
}

/// Whether something may be written through the pointer.
pub fn is_written<'a>(pointer: Value<'a>, references: &References<'a>) -> bool {
    let uses = derived_uses(pointer, Some(references));
    !uses.into_iter().all(|it| at_most_reads(it) || it.user.is::<AtomicLoad>())
}

/// Whether it is certain that the pointer serves only plain loads. An atomic load writes nothing,
/// but it expects that something else does.
pub fn is_only_read<'a>(pointer: Value<'a>, references: &References<'a>) -> bool {
    derived_uses(pointer, Some(references)).into_iter().all(at_most_reads)
}

/// Whether the use is a plain load, or touches no memory and gives only pointers that are followed.
fn at_most_reads(Use { user, position, is_forwarded }: Use<'_>) -> bool {
    is_forwarded
        || user.is::<Load>()
        || user.is::<VLoad>()
        || user.is::<LoadTile>()
        || user.is::<Gather>()
        || (user.is::<CopyAsync>() || user.is::<CopyTile>()) && position > 0
        || is_alignment_test(user)
        || user.is::<Advance>()
        || user.is::<Slice>()
        || user.is::<Address>()
}

/// Whether the op takes only the lowest byte of an address, from which no pointer can be made.
pub fn is_alignment_test(op: Op<'_>) -> bool {
    op.is::<llvm::PtrToInt>() && op.result(0).ty().integer_bits() == Some(8)
}

/// The largest alignment that an access through the pointer needs.
pub fn needed_alignment<'a>(pointer: Value<'a>, references: &References<'a>) -> u32 {
    let uses = derived_uses(pointer, Some(references));
    uses.into_iter()
        .filter_map(|it| Some(aligned_as(it.user, accessed_type(it.user)?)))
        .map(alignment)
        .max()
        .unwrap_or(1)
}

/// Whether some access through the pointer has only offsets of 32 bits or fewer, not all constant.
pub fn has_narrow_offsets<'a>(pointer: Value<'a>, references: &References<'a>) -> bool {
    let offset = |op: Op<'a>| {
        let has_offset = op.is::<Advance>() || accessed_type(op).is_some();
        let last_pointer = op.operands().iter().rposition(|it| Memory::accepts(it.ty()));
        last_pointer
            .filter(|_| has_offset)
            .map(|position| op.operand(position + 1))
            .filter(|&it| constant_integer(it).is_none())
    };
    let is_wide = |op| {
        offset(op).is_some_and(|it| it.ty().scalar().integer_bits().is_none_or(|bits| bits > 32))
    };
    let uses = uses_up_to(pointer, Some(references), is_wide);
    uses.into_iter().any(|it| offset(it.user).is_some())
}

fn accessed_type(op: Op<'_>) -> Option<Type<'_>> {
    let loaded = (op.is::<Load>() || op.is::<VLoad>()).then(|| op.result(0));
    let stored = (op.is::<Store>() || op.is::<VStore>()).then(|| op.operand(0));
    let tile = op.cast().map(LoadTile::tile).or(op.cast().map(StoreTile::tile));
    let tile = tile.or(op.cast().map(Gather::tile)).or(is_scatter(op).then(|| op.operand(0)));
    let matrix = tile.or(op.cast().map(CopyTile::target)).map(|matrix| matrix_of(matrix).1);
    let copied = op.cast::<CopyAsync>().map(|copy| copy.element().vector(copy.count() as usize));
    loaded.or(stored).map(Value::ty).or(atomic_element(op)).or(matrix).or(copied)
}

/// An atomic access that may be made through the pointer.
pub fn atomic_on<'a>(pointer: Value<'a>, references: &References<'a>) -> Option<Op<'a>> {
    let uses = derived_uses(pointer, Some(references));
    uses.into_iter()
        .map(|it| it.user)
        .find(|&user| atomic_element(user).is_some() || user.is::<AtomicScatter>())
}

/// An op that may carry the array out of its function, or into its loop's next iteration.
pub fn escape_of_local(local: Local<'_>) -> Option<Op<'_>> {
    let loops: HashSet<_> = local.ancestors().filter(|&op| is_loop(op)).collect();
    let may_repeat = !loops.is_empty() || is_on_cycle(*local);
    let uses = derived_uses(local.array(), None);
    uses.into_iter().map(|it| it.user).find(|user| match user.name() {
        func::Return => true,
        scf::Yield | scf::Condition | affine::Yield => {
            user.parent().is_some_and(|parent| loops.contains(&parent))
        }
        _ => may_repeat && !user.successors().is_empty(),
    })
}

/// Whether the op is a structured loop.
pub fn is_loop(op: Op<'_>) -> bool {
    matches!(op.name(), scf::For | scf::While | affine::For)
}

/// Whether branches lead from the op's block, or a block around it, back to that block.
fn is_on_cycle(op: Op<'_>) -> bool {
    [op].into_iter().chain(op.ancestors()).filter_map(Op::block).any(|start| {
        let (mut seen, mut pending) = (HashSet::new(), vec![start]);
        while let Some(block) = pending.pop() {
            let next = block.terminator().map(Op::successors).unwrap_or_default();
            pending.extend(next.into_iter().filter(|&next| seen.insert(next)));
        }
        seen.contains(&start)
    })
}

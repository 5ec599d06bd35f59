//! The memrefs that Oven can hold as a pointer with sizes and strides.

use oven_bridge::ir::{MemRefType, Type};

use crate::{ArrayType, Space, element_bytes};

/// The parts of a strided memref whose elements are scalars, vectors or complex numbers of them.
pub fn memref_type(ty: Type<'_>) -> Option<MemRefType<'_>> {
    ty.as_memref().filter(|memref| element_bytes(scalars_of(memref.element).0).is_some())
}

/// The type of the scalars in an element of a memref, and how many the element has room for.
pub fn scalars_of(element: Type<'_>) -> (Type<'_>, usize) {
    match (element.complex_part(), element.lanes()) {
        (Some(part), _) => (part, 2),
        // LLVM packs a vector of bools into bits, and pads any other to a power of two.
        (_, Some(lanes)) if element.scalar().integer_bits() != Some(1) => {
            (element.scalar(), lanes.next_power_of_two())
        }
        _ => (element, 1),
    }
}

/// Whether it is in the memory that the threads of a block share.
pub fn is_workgroup(memref: &MemRefType<'_>) -> bool {
    let named = || memref.element.context().parse_attribute("#gpu.address_space<workgroup>");
    memref
        .space
        .is_some_and(|space| space.as_integer().map_or_else(|| space == named(), |it| it == 3))
}

/// The array that can be indexed as the memref is, if there is one.
pub fn array_like<'a>(memref: &MemRefType<'a>) -> Option<ArrayType<'a>> {
    let space = if is_workgroup(memref) { Space::Shared } else { Space::Private };
    let shape = memref.sizes.iter().copied().collect::<Option<Vec<_>>>()?;
    let fits = (1..=crate::array_type::MAX_RANK).contains(&shape.len()) && !shape.contains(&0);
    let is_plain = memref.is_row_major && element_bytes(memref.element).is_some();
    (fits && is_plain).then_some(ArrayType { shape, element: memref.element, space })
}

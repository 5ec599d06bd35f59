//! Reading and writing memory.

use oven_bridge::define::{CustomSyntax, Parser, Printer, Verdict};
use oven_bridge::ir::Type;
use oven_bridge::ir::{Op, Value};
use oven_bridge::{Failed, ensure, ops};
use oven_stock::constant_integer;

use super::kinds::{Element, Elements, Indexed, Offset, Pointer, Readable, Stored};
use crate::element_bytes;
use crate::{ArrayType, Space};

ops! {
    pub static ACCESS_OPS;

    /// Reads one element: from a pointer at one offset, or from an array or a memref at one index for
    /// each dimension. Reading outside the allocation, or past a dimension's length, is undefined.
    ///
    /// ```mlir
    /// %a = oven.load %p, %i : (!llvm.ptr, i32) -> f32
    /// %b = oven.load %tile, %i, %j : (!oven.array<32x33xf32, shared>, i32, i32) -> f32
    /// ```
    Load = "oven.load" {
        operands: { base: Indexed, indices: Vec<Offset> },
        results: { value: Element },
        syntax: [Operands, Signature],
        effects: [Read(base)],
        verify: |op| verify_element(op.base(), op.indices().len(), op.value().ty()),
    }

    /// Writes one element, which is addressed as in `oven.load`. A vector, which `oven-language`
    /// may write here, is stored as by `oven.vstore`.
    ///
    /// ```mlir
    /// oven.store %x, %p, %i : (f32, !llvm.ptr, i32)
    /// ```
    Store = "oven.store" {
        operands: { value: Stored, base: Indexed, indices: Vec<Offset> },
        syntax: [Operands, Signature],
        effects: [Write(base)],
        verify: |op| {
            let space = ArrayType::of(op.base().ty()).map(|array| array.space);
            ensure!(space != Some(Space::Constant), "cannot write to a constant array");
            verify_element(op.base(), op.indices().len(), op.value().ty())
        },
    }

    /// Reads adjacent elements, starting `offset` elements past `base`. The address must be a
    /// multiple of the largest power of two, up to 16, that divides the vector's size in bytes.
    /// With a limit, lanes at that offset or beyond are not read, and are zero.
    ///
    /// A memref takes an index for each dimension. The lanes lie along the last, and the limit is for
    /// that index. The alignment is needed only if the type gives that dimension a stride of 1.
    ///
    /// An older spelling gives the width after the offset, as in `%p, %i, 4`.
    ///
    /// ```mlir
    /// %a = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<4xf32>
    /// %b = oven.vload %p, %i limit %j : (!llvm.ptr, i32, i32) -> vector<4xf32>
    /// ```
    VLoad = "oven.vload" {
        operands: { base: Readable, indices_and_limit: Vec<Offset> },
        results: { value: Elements },
        syntax: [Custom(&CustomSyntax {
            grammar: "%base, %indices (limit %limit)? attr-dict : (types) -> type",
            parse: |parser| parse_vector_access(parser, 0),
            print: |op, printer| print_vector_access(op, printer, 0)})],
        effects: [Read(base)],
        verify: |op| verify_vector(op.base(), op.indices_and_limit().len(), op.value()),
    }

    /// Writes adjacent elements, which are addressed, aligned and limited as in `oven.vload`.
    ///
    /// ```mlir
    /// oven.vstore %v, %p, %i : (vector<4xf32>, !llvm.ptr, i32)
    /// ```
    VStore = "oven.vstore" {
        operands: { value: Elements, base: Readable, indices_and_limit: Vec<Offset> },
        syntax: [Custom(&CustomSyntax {
            grammar: "%value, %base, %indices (limit %limit)? attr-dict : (types)",
            parse: |parser| parse_vector_access(parser, 1),
            print: |op, printer| print_vector_access(op, printer, 1)})],
        effects: [Write(base)],
        verify: |op| verify_vector(op.base(), op.indices_and_limit().len(), op.value()),
    }

    /// The pointer `offset` elements past `base`. It may lie outside the allocation.
    ///
    /// ```mlir
    /// %row = oven.advance %p, %i by f32 : (!llvm.ptr, i32) -> !llvm.ptr
    /// ```
    Advance = "oven.advance" {
        operands: { base: Pointer, offset: Offset },
        attributes: { element: Element },
        results: { pointer: Pointer },
        syntax: [Operands, Token("by"), Attribute("element"), Signature],
        effects: [],
        verify: |op| {
            let (from, to) = (op.base().ty(), op.pointer().ty());
            ensure!(from == to, "must give a pointer of its operand's type {from}, not {to}");
            Ok(())
        },
        fold: |op| (constant_integer(op.offset())? == 0).then(|| Folded::Value(op.base())),
    }
}

/// The offset and the limit of a vector access through a pointer.
macro_rules! offset_and_limit {
    ($($op:ident),+) => {$(
        impl<'a> $op<'a> {
            /// Its offset, if its base is a pointer.
            pub fn offset(self) -> Value<'a> {
                self.indices_and_limit()[0]
            }

            /// Its limit.
            pub fn limit(self) -> Option<Value<'a>> {
                self.indices_and_limit().get(rank(self.base().ty())).copied()
            }
        }
    )+};
}

offset_and_limit!(VLoad, VStore);

/// The rank and the element type of an array or a memref.
fn dimensions(base: Type<'_>) -> Option<(usize, Type<'_>)> {
    let of_memref = || base.as_memref().map(|memref| (memref.sizes.len(), memref.element));
    ArrayType::of(base).map(|array| (array.shape.len(), array.element)).or_else(of_memref)
}

/// The indices that an access takes.
fn rank(base: Type<'_>) -> usize {
    dimensions(base).map_or(1, |(rank, _)| rank)
}

pub(super) fn verify_element<'a>(base: Value<'a>, indices: usize, ty: Type<'a>) -> Verdict {
    let Some((rank, element)) = dimensions(base.ty()) else {
        ensure!(indices == 1, "needs one offset into a pointer, but has {indices}");
        return Ok(());
    };
    ensure!(indices == rank, "needs an index for each of {rank} dimensions, but has {indices}");
    ensure!(ty == element, "accesses an array of {element} as {ty}");
    Ok(())
}

fn verify_vector<'a>(base: Value<'a>, offsets: usize, vector: Value<'a>) -> Verdict {
    let rank = rank(base.ty());
    ensure!(rank > 0, "needs a memref with a dimension");
    verify_element(base, if offsets == rank + 1 { rank } else { offsets }, vector.ty().scalar())
}

/// `base` is that operand's position.
fn parse_vector_access(parser: &mut Parser<'_>, base: usize) -> Result<(), Failed> {
    parser.operand()?;
    let (mut count, mut width) = (1, None);
    while width.is_none() && parser.accept(",") {
        match parser.accept_operand() {
            true => count += 1,
            false => width = Some(parser.integer()?),
        }
    }
    if parser.accept("limit") {
        parser.operand()?;
    }
    parser.attribute_dictionary()?;
    let types = parser.signature()?;
    let wanted = base + 1 + types.get(base).copied().map_or(1, rank);
    let fault = match (width, types.into_iter().find_map(|ty| ty.lanes())) {
        _ if count != wanted => {
            format!("needs {wanted} operands before any limit, but has {count}")
        }
        (Some(width), Some(lanes)) if width != lanes as i64 => {
            format!("width is {width} but the vector has {lanes} lanes")
        }
        _ => return Ok(()),
    };
    Err(parser.error_at_name(&fault))
}

fn print_vector_access(op: Op<'_>, printer: &mut Printer<'_>, base: usize) {
    let operands = op.operands();
    let (access, limit) = operands.split_at(base + 1 + rank(operands[base].ty()));
    printer.operands(access);
    if !limit.is_empty() {
        printer.text(" limit").operands(limit);
    }
    printer.attribute_dictionary(op, &[]).signature(op);
}

/// The bytes of a scalar, or of one lane of a vector, that an op accesses.
pub fn scalar_bytes(ty: Type<'_>) -> u32 {
    element_bytes(ty.scalar()).expect("the verifier admits only what memory can hold")
}

/// The type whose alignment an op needs for accessing this one.
pub fn aligned_as<'a>(op: Op<'a>, ty: Type<'a>) -> Type<'a> {
    if op.attribute(crate::attributes::UNALIGNED.name).is_some() { ty.scalar() } else { ty }
}

/// What the address of an access of this type must be a multiple of.
pub fn alignment(ty: Type<'_>) -> u32 {
    let bytes = scalar_bytes(ty) * ty.lanes().unwrap_or(1) as u32;
    (1 << bytes.trailing_zeros()).min(16)
}

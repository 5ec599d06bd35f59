//! Reading and writing memory.

use oven_bridge::define::{CustomSyntax, Parser, Printer, Verdict};
use oven_bridge::ir::Type;
use oven_bridge::ir::{Op, Value};
use oven_bridge::{Failed, ensure, ops};
use oven_stock::constant_integer;

use super::kinds::{Element, Elements, Memory, Offset, Pointer, Stored};
use crate::element_bytes;
use crate::{ArrayType, Space};

ops! {
    pub static ACCESS_OPS;

    /// Reads one element: from a pointer at one offset, or from an array at one index for each
    /// dimension. Reading outside the allocation, or past a dimension's length, is undefined.
    ///
    /// ```mlir
    /// %a = oven.load %p, %i : (!llvm.ptr, i32) -> f32
    /// %b = oven.load %tile, %i, %j : (!oven.array<32x33xf32, shared>, i32, i32) -> f32
    /// ```
    Load = "oven.load" {
        operands: { base: Memory, indices: Vec<Offset> },
        results: { value: Element },
        syntax: [Operands, Signature],
        effects: [Read(base)],
        verify: |op| verify_element(op.base(), op.indices().len(), op.value()),
    }

    /// Writes one element, which is addressed as in `oven.load`. A vector, which `oven-language`
    /// may write here, is stored as by `oven.vstore`.
    ///
    /// ```mlir
    /// oven.store %x, %p, %i : (f32, !llvm.ptr, i32)
    /// ```
    Store = "oven.store" {
        operands: { value: Stored, base: Memory, indices: Vec<Offset> },
        syntax: [Operands, Signature],
        effects: [Write(base)],
        verify: |op| {
            let space = ArrayType::of(op.base().ty()).map(|array| array.space);
            ensure!(space != Some(Space::Constant), "cannot write to a constant array");
            verify_element(op.base(), op.indices().len(), op.value())
        },
    }

    /// Reads adjacent elements, starting `offset` elements past `base`. The address must be a
    /// multiple of the largest power of two, up to 16, that divides the vector's size in bytes.
    /// With a limit, lanes at that offset or beyond are not read, and are zero.
    ///
    /// An older spelling gives the width after the offset, as in `%p, %i, 4`.
    ///
    /// ```mlir
    /// %a = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<4xf32>
    /// %b = oven.vload %p, %i limit %j : (!llvm.ptr, i32, i32) -> vector<4xf32>
    /// ```
    VLoad = "oven.vload" {
        operands: { base: Pointer, offset: Offset, limit: Option<Offset> },
        results: { value: Elements },
        syntax: [Custom(&CustomSyntax {
            grammar: "%base, %offset (limit %limit)? attr-dict : (types) -> type",
            parse: |parser| parse_vector_access(parser, 2),
            print: |op, printer| print_vector_access(op, printer, 2),
        })],
        effects: [Read(base)],
    }

    /// Writes adjacent elements, which are addressed, aligned and limited as in `oven.vload`.
    ///
    /// ```mlir
    /// oven.vstore %v, %p, %i : (vector<4xf32>, !llvm.ptr, i32)
    /// ```
    VStore = "oven.vstore" {
        operands: { value: Elements, base: Pointer, offset: Offset, limit: Option<Offset> },
        syntax: [Custom(&CustomSyntax {
            grammar: "%value, %base, %offset (limit %limit)? attr-dict : (types)",
            parse: |parser| parse_vector_access(parser, 3),
            print: |op, printer| print_vector_access(op, printer, 3),
        })],
        effects: [Write(base)],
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

fn verify_element<'a>(base: Value<'a>, indices: usize, value: Value<'a>) -> Verdict {
    let Some(array) = ArrayType::of(base.ty()) else {
        ensure!(indices == 1, "needs one offset into a pointer, but has {indices}");
        return Ok(());
    };
    let (rank, element, ty) = (array.shape.len(), array.element, value.ty());
    ensure!(indices == rank, "needs an index for each of {rank} dimensions, but has {indices}");
    ensure!(ty == element, "accesses an array of {element} as {ty}");
    Ok(())
}

/// `count` is the number of operands before the limit.
fn parse_vector_access(parser: &mut Parser<'_>, count: usize) -> Result<(), Failed> {
    parser.operand()?;
    for _ in 1..count {
        parser.expect(",")?;
        parser.operand()?;
    }
    let width = if parser.accept(",") { Some(parser.integer()?) } else { None };
    if parser.accept("limit") {
        parser.operand()?;
    }
    parser.attribute_dictionary()?;
    let lanes = parser.signature()?.into_iter().find_map(|ty| ty.lanes());
    match (width, lanes) {
        (Some(width), Some(lanes)) if width != lanes as i64 => {
            Err(parser.error_at_name(&format!("width is {width} but the vector has {lanes} lanes")))
        }
        _ => Ok(()),
    }
}

fn print_vector_access(op: Op<'_>, printer: &mut Printer<'_>, count: usize) {
    let operands = op.operands();
    let (access, limit) = operands.split_at(count);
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

/// What the address of an access of this type must be a multiple of.
pub fn alignment(ty: Type<'_>) -> u32 {
    let bytes = scalar_bytes(ty) * ty.lanes().unwrap_or(1) as u32;
    (1 << bytes.trailing_zeros()).min(16)
}

//! The `gpu.subgroup_mma` ops. Each matrix becomes the scalars that one lane holds of it.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, FloatFormat, Ir, MemRefType, Op, Type, Value};
use oven_dialect::ops::{Address, Advance, Load, Store, WarpBarrier};
use oven_dialect::{Function, Space, is_workgroup, memref_type, scalars_of};
use oven_stock::arith::CmpIPredicate;
use oven_stock::builtin::UnrealizedConversionCast;
use oven_stock::gpu::MMAElementwiseOp;
use oven_stock::{Stock, arith, constant_integer, gpu, memref, ub};

use super::shuffles::lane;
use super::{Imported, replace, signless};
use crate::import::decompose::decompose;
use crate::target::Target;
use crate::tiles::fragment::{self, Fragment, FragmentLayout};

/// A lane's share of 64 by 64.
const MAX_LANE_ELEMENTS: usize = 128;

/// An `!gpu.mma_matrix`.
#[derive(Clone, Copy)]
struct MatrixType<'a> {
    layout: FragmentLayout,
    /// Whether its lines are its columns.
    is_right: bool,
    element: Type<'a>,
    is_unsigned: bool,
}

impl<'a> MatrixType<'a> {
    /// MLIR's C interface does not know the type, so this reads its text.
    fn of(ty: Type<'a>) -> Option<Self> {
        let (text, context) = (ty.to_string(), ty.context());
        let (shape, operand) = text.strip_prefix("!gpu.mma_matrix<")?.split_once(',')?;
        let [rows, columns, name] = shape.split('x').collect::<Vec<_>>()[..] else { return None };
        let (rows, columns, is_right) =
            (rows.parse().ok()?, columns.parse().ok()?, operand.contains("BOp"));
        let (lines, length) = if is_right { (columns, rows) } else { (rows, columns) };
        let element = match name {
            "si8" | "ui8" => context.integer_type(8),
            "i32" => context.integer_type(32),
            "f16" => context.float_type(FloatFormat::F16),
            "f32" => context.float_type(FloatFormat::F32),
            "f64" => context.float_type(FloatFormat::F64),
            _ => return None,
        };
        Some(Self {
            layout: FragmentLayout { lines, length },
            is_right,
            element,
            is_unsigned: name == "ui8",
        })
    }

    fn parts(self) -> Vec<Type<'a>> {
        vec![self.element; self.layout.count()]
    }
}

fn is_matrix_op(op: Op<'_>) -> bool {
    matches!(
        op.name(),
        gpu::SubgroupMmaLoadMatrix
            | gpu::SubgroupMmaStoreMatrix
            | gpu::SubgroupMmaConstantMatrix
            | gpu::SubgroupMmaCompute
            | gpu::SubgroupMmaElementwise
            | gpu::SubgroupMmaExtractThreadLocal
            | gpu::SubgroupMmaInsertThreadLocal
    )
}

pub(super) fn import<'a>(ir: &'a Ir, module: Op<'a>, target: &dyn Target) -> Result<(), Failed> {
    let ops = module.descendants();
    if !ops.iter().any(|&op| is_matrix_op(op)) {
        return Ok(());
    }
    let is_matrix = |x: &Value<'a>| MatrixType::of(x.ty()).is_some();
    for x in ops.iter().flat_map(|op| op.defined_values()) {
        let count = MatrixType::of(x.ty()).map_or(1, |ty| ty.layout.count());
        if !(1..=MAX_LANE_ELEMENTS).contains(&count) {
            let message = format!(
                "a matrix must give each lane 1 to {MAX_LANE_ELEMENTS} elements, not {count}"
            );
            return Err(x.location().error(message));
        }
    }
    decompose(ir, module, &|ty| Some(MatrixType::of(ty)?.parts()));
    for op in Function::all_in(module).flat_map(|function| function.descendants()) {
        if is_matrix_op(op) || op.is::<ub::Poison>() && is_matrix(&op.result(0)) {
            let b = Builder::before(op);
            let mut results = lower(op, target).map_err(|reason| op.error(reason))?;
            if let Some(matrix) = op.results().into_iter().find(is_matrix) {
                results = UnrealizedConversionCast::build(b, results, [matrix.ty()]).outputs();
            }
            replace(ir, op, results);
        }
    }
    // Each matrix is now made of its scalars, and taken apart again.
    for op in module.descendants().into_iter().filter(|op| op.block().is_some()) {
        let Some(matrix) = op.operands().into_iter().find(is_matrix) else { continue };
        let types = |values: Vec<Value<'a>>| Vec::from_iter(values.into_iter().map(Value::ty));
        match matrix.defined_by::<UnrealizedConversionCast>().map(|it| it.operands()) {
            Some(parts)
                if op.is::<UnrealizedConversionCast>()
                    && types(parts.clone()) == types(op.results()) =>
            {
                replace(ir, op, parts);
            }
            _ => return Err(op.error("takes a matrix that cannot be lowered")),
        }
    }
    // What is left was made and never used.
    for op in module.descendants().into_iter().filter(|op| op.is::<UnrealizedConversionCast>()) {
        if op.result_count() == 1 && is_matrix(&op.result(0)) {
            ir.erase(op);
        }
    }
    Ok(())
}

fn type_of(matrix: Value<'_>) -> MatrixType<'_> {
    MatrixType::of(matrix.ty()).expect("the verifier needs a matrix")
}

fn fragment_of<'a>(b: Builder<'a>, matrix: Value<'a>) -> Fragment<'a> {
    let ty = type_of(matrix);
    let elements = UnrealizedConversionCast::build(b, [matrix], ty.parts()).outputs();
    Fragment { layout: ty.layout, is_unsigned: ty.is_unsigned, elements }
}

/// Gives a matrix as its scalars.
fn lower<'a>(op: Op<'a>, target: &dyn Target) -> Imported<'a> {
    let b = Builder::before(op);
    if let Some(op) = op.cast::<gpu::SubgroupMmaLoadMatrix>() {
        let (ty, pitch) = (type_of(op.result()), op.lead_dimension().unwrap_or_default());
        let corner = corner(b, op.src_memref(), &op.indices())?;
        let places = places(b, ty, pitch, op.transpose()).into_iter();
        Ok(places
            .map(|(offset, _)| Load::build(b, corner, vec![offset], ty.element).value())
            .collect())
    } else if let Some(op) = op.cast::<gpu::SubgroupMmaStoreMatrix>() {
        let corner = corner(b, op.dst_memref(), &op.indices())?;
        let places =
            places(b, type_of(op.src()), op.lead_dimension().unwrap_or_default(), op.transpose());
        // The warp acts as one, although its loads give an element to another lane than this does.
        WarpBarrier::build(b);
        for (x, (offset, is_real)) in fragment_of(b, op.src()).elements.into_iter().zip(places) {
            let inside = is_real.map_or(b, |is_real| b.if_arms(is_real)[0]);
            Store::build(inside, x, corner, vec![offset]);
        }
        Ok(WarpBarrier::build(b).results())
    } else if let Some(op) = op.cast::<gpu::SubgroupMmaConstantMatrix>() {
        Ok(vec![signless(b, op.value()); type_of(op.result()).layout.count()])
    } else if let Some(op) = op.cast() {
        compute(op, target)
    } else if let Some(op) = op.cast() {
        elementwise(op)
    } else if let Some(op) = op.cast::<gpu::SubgroupMmaExtractThreadLocal>() {
        let (at, elements) =
            (own_index(op.matrix(), &op.indices())?, fragment_of(b, op.matrix()).elements);
        let pick = |other, (nth, &x)| if_at(b, at, nth, x, other);
        Ok(vec![elements.iter().enumerate().skip(1).fold(elements[0], pick)])
    } else if let Some(op) = op.cast::<gpu::SubgroupMmaInsertThreadLocal>() {
        if op.result().ty() != op.matrix().ty() {
            return Err("must give the type of its matrix".into());
        }
        let (at, elements) =
            (own_index(op.matrix(), &op.indices())?, fragment_of(b, op.matrix()).elements);
        Ok(elements
            .into_iter()
            .enumerate()
            .map(|(nth, x)| if_at(b, at, nth, op.value(), x))
            .collect())
    } else {
        Ok(type_of(op.result(0)).parts().into_iter().map(|ty| b.zero(ty)).collect())
    }
}

/// A pointer to the element that the indices name.
fn corner<'a>(
    b: Builder<'a>,
    memref: Value<'a>,
    indices: &[Value<'a>],
) -> Result<Value<'a>, String> {
    let ty = memref_type(memref.ty()).ok_or("needs a strided memref")?;
    if indices.len() != ty.sizes.len() {
        return Err(format!("needs {} indices, not {}", ty.sizes.len(), indices.len()));
    }
    let space = if is_workgroup(&ty) { Space::Shared.address_space() } else { 0 };
    let start = Address::build(b, memref, b.context().pointer_type(space)).pointer();
    let ((scalar, count), index) = (scalars_of(ty.element), b.context().index_type());
    let terms = indices.iter().zip(strides(b, memref, &ty)).map(|(&at, stride)| b.muli(at, stride));
    let Some(offset) = terms.reduce(|x, y| b.addi(x, y)) else { return Ok(start) };
    let offset = b.muli(offset, b.integer(index, count as i64));
    Ok(Advance::build(b, start, offset, scalar, start.ty()).pointer())
}

fn strides<'a>(b: Builder<'a>, memref: Value<'a>, ty: &MemRefType<'a>) -> Vec<Value<'a>> {
    let index = b.context().index_type();
    if let Some(fixed) = ty.strides.iter().copied().collect::<Option<Vec<_>>>() {
        return fixed.into_iter().map(|stride| b.integer(index, stride)).collect();
    }
    let space = ty.space.map(|space| format!(", {space}")).unwrap_or_default();
    let buffer = b.context().parse_type(&format!("memref<{}{space}>", ty.element));
    let each = vec![index; ty.sizes.len()];
    let all = memref::ExtractStridedMetadata::build(b, memref, buffer, index, each.clone(), each);
    all.results().split_off(2 + ty.sizes.len())
}

/// The offset of each of the lane's elements, and whether it is in the matrix, if that is in doubt.
/// One that is not has the offset of one that is.
fn places<'a>(
    b: Builder<'a>,
    ty: MatrixType<'a>,
    pitch: i64,
    is_transposed: bool,
) -> Vec<(Value<'a>, Option<Value<'a>>)> {
    let (sides, padding) = ([ty.layout.lines, ty.layout.length], ty.layout.padding());
    let is_narrow = pitch.unsigned_abs() < 1 << 16;
    let word = b.context().integer_type(if is_narrow { 32 } else { 64 });
    let place = |mut coordinates: [Value<'a>; 2]| {
        let mut tests = Vec::new();
        for axis in (0..2).filter(|&axis| padding[axis]) {
            let last = b.i32(sides[axis] as i32 - 1);
            tests.push(b.cmpi(CmpIPredicate::Ule, coordinates[axis], last));
            coordinates[axis] = b.minui(coordinates[axis], last);
        }
        if ty.is_right != is_transposed {
            coordinates.reverse();
        }
        let [major, minor] = coordinates.map(|x| b.resize(x, word));
        let start = arith::MulI::build(b, major, b.integer(word, pitch))
            .with_overflow_flags(b.no_signed_wrap());
        let offset =
            arith::AddI::build(b, start.result(), minor).with_overflow_flags(b.no_signed_wrap());
        (offset.result(), tests.into_iter().reduce(|x, y| b.andi(x, y)))
    };
    ty.layout.coordinates(b, lane(b)).into_iter().map(place).collect()
}

fn compute<'a>(op: gpu::SubgroupMmaCompute<'a>, target: &dyn Target) -> Imported<'a> {
    let b = Builder::before(*op);
    let [left, right, addend] = [op.op_a(), op.op_b(), op.op_c()].map(|x| fragment_of(b, x));
    let ty = addend.element();
    if [&left, &right].iter().any(|it| it.element().is_float() != ty.is_float()) {
        return Err("cannot mix integers and floats".into());
    }
    let operands =
        [&left, &right, &addend.widened(b, fragment::sum_type([&left, &right, &addend]))];
    let sums = target.warps().and_then(|warps| warps.multiply(b, operands));
    let sums = sums.unwrap_or_else(|| fragment::multiply(b, lane(b), operands));
    Ok(sums.into_iter().map(|sum| b.cast(arith::TruncF, sum, ty)).collect())
}

fn elementwise(op: gpu::SubgroupMmaElementwise<'_>) -> Imported<'_> {
    use MMAElementwiseOp::*;
    let (b, to) = (Builder::before(*op), type_of(op.result()));
    let (name, arity, is_float) = match op.op_type().unwrap_or(ADDF) {
        ADDF => (arith::AddF, 2, true),
        SUBF => (arith::SubF, 2, true),
        MULF => (arith::MulF, 2, true),
        DIVF => (arith::DivF, 2, true),
        MINF => (arith::MinimumF, 2, true),
        MAXF => (arith::MaximumF, 2, true),
        NEGATEF => (arith::NegF, 1, true),
        EXTF => (arith::ExtF, 1, true),
        ADDI => (arith::AddI, 2, false),
        SUBI => (arith::SubI, 2, false),
        MULI => (arith::MulI, 2, false),
        DIVS => (arith::DivSI, 2, false),
        DIVU => (arith::DivUI, 2, false),
        NEGATES => (arith::SubI, 1, false),
    };
    let bits = |ty: Type<'_>| ty.float_format().map(FloatFormat::bits);
    let fits = |&x: &Value<'_>| {
        let from = type_of(x);
        let widens = name == arith::ExtF
            && bits(from.element).is_some_and(|own| Some(own) < bits(to.element));
        (from.layout, from.is_right) == (to.layout, to.is_right)
            && (widens || from.element == to.element)
    };
    if op.args().len() != arity || to.element.is_float() != is_float || !op.args().iter().all(fits)
    {
        let kind = if is_float { "floats" } else { "integers" };
        let count = if arity == 1 { "one matrix" } else { "two matrices" };
        return Err(format!("needs {count} of {kind} like its result"));
    }
    let operands = Vec::from_iter(op.args().into_iter().map(|x| fragment_of(b, x).elements));
    let apply = |nth: usize| match (name, &Vec::from_iter(operands.iter().map(|it| it[nth]))[..]) {
        (arith::ExtF, &[x]) => b.cast(name, x, to.element),
        (arith::SubI, &[x]) => b.subi(b.zero(x.ty()), x),
        (_, operands) => b.apply(name, operands),
    };
    Ok((0..to.layout.count()).map(apply).collect())
}

/// The index among the lane's own elements.
fn own_index<'a>(matrix: Value<'a>, indices: &[Value<'a>]) -> Result<Value<'a>, String> {
    if type_of(matrix).layout.padding().contains(&true) {
        return Err("needs a matrix that the lanes share evenly, such as one of 8 by 8".into());
    }
    match indices.split_last() {
        Some((&last, rest)) if rest.iter().all(|&x| constant_integer(x) == Some(0)) => Ok(last),
        _ => Err("needs one index, with only constant zeros before it".into()),
    }
}

fn if_at<'a>(
    b: Builder<'a>,
    at: Value<'a>,
    nth: usize,
    x: Value<'a>,
    other: Value<'a>,
) -> Value<'a> {
    match constant_integer(at) {
        Some(at) if at == nth as i64 => x,
        Some(_) => other,
        None => b.select(b.cmpi(CmpIPredicate::Eq, at, b.integer(at.ty(), nth as i64)), x, other),
    }
}

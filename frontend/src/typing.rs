//! The type in which an operation happens, and the type of a variable where paths join.

use oven_dialect::builder::{DType, NO_AXIS, Number, Operand, Type, Value, ViewType};

use crate::compound::Form;
use crate::fault::{Result, refuse};
use crate::object::{Object, is_table};
use crate::precision::{Origin, Typed};
use crate::record::Instance;
use crate::sequence::{Kind, Sequence};

/// NumPy's promotion, except that an integer with a float gives that float's type.
pub(crate) fn promote(a: DType, b: DType) -> Result<DType> {
    if a == b {
        return Ok(a);
    }
    let [a, b] = [a, b].map(in_arithmetic);
    let wider = if a.bits() >= b.bits() { a } else { b };
    Ok(match (a.is_float(), b.is_float()) {
        (true, true) if a.bits() == b.bits() => DType::F32,
        (true, true) => wider,
        (true, false) => a,
        (false, true) => b,
        (false, false) if a.is_signed() == b.is_signed() => wider,
        (false, false) => {
            let (signed, unsigned) = if a.is_signed() { (a, b) } else { (b, a) };
            let Some(both) = DType::integer(signed.bits().max(2 * unsigned.bits()), true) else {
                refuse!("{signed} and u64 have no common type"; "convert one, with `ol.u64(x)` or `ol.i64(x)`");
            };
            both
        }
    })
}

/// A bool counts as an `i32` in arithmetic.
pub(crate) fn in_arithmetic(dtype: DType) -> DType {
    if dtype == DType::Bool { DType::I32 } else { dtype }
}

/// The number, if the operand is a literal. `True` and `False` are values.
pub(crate) fn literal(operand: Operand) -> Option<Number> {
    match operand {
        Operand::Literal(number @ (Number::Integer(_) | Number::Float(_))) => Some(number),
        _ => None,
    }
}

/// The type that an operand has alone.
pub(crate) fn own_type(operand: Operand) -> Type {
    match operand {
        Operand::Value(value) => Typed::of(value).ty,
        Operand::Literal(number) => number.default_dtype().into(),
    }
}

fn promote_all(dtypes: impl IntoIterator<Item = DType>) -> Result<Option<DType>> {
    let mut dtypes = dtypes.into_iter();
    dtypes.next().map(|first| dtypes.try_fold(first, promote)).transpose()
}

/// The promotion of the operands that are values, and the literals.
fn split(operands: &[Operand]) -> Result<(Option<DType>, Vec<Number>)> {
    let values = operands.iter().filter(|&&operand| literal(operand).is_none());
    let promoted = promote_all(values.map(|&operand| own_type(operand).dtype()))?;
    Ok((promoted, operands.iter().copied().filter_map(literal).collect()))
}

/// A type with the lanes or the tile's shape that the operands share. Scalars and tiles broadcast.
pub(crate) fn common_form(operands: &[Operand]) -> Result<Type> {
    let both = |a, b| match (a, b) {
        (Type::Scalar(_), form) | (form, Type::Scalar(_)) => Ok(form),
        (Type::Vector(_, first), Type::Vector(_, other)) if first != other => {
            refuse!("a vector of {first} lanes cannot be combined with one of {other}")
        }
        (Type::Vector(..), Type::Vector(..)) => Ok(a),
        (Type::Tile(dtype, _), Type::Tile(..)) if let Some(shape) = broadcast_shape(a, b) => {
            Ok(Type::Tile(dtype, shape))
        }
        _ => refuse!("a {a} cannot be combined with a {b}"),
    };
    operands.iter().map(|&operand| own_type(operand)).try_fold(DType::I32.into(), both)
}

/// The shape that NumPy gives two tiles. One of one dimension stays a column if either is held so,
/// since that is where the sums of rows are made and used.
fn broadcast_shape(a: Type, b: Type) -> Option<[u32; 2]> {
    let [first, second] = [a.tile_lengths()?, b.tile_lengths()?];
    let from_end = |nth: usize| match [&first, &second].map(|it| it.iter().rev().nth(nth).copied())
    {
        [None | Some(1), Some(length)] | [Some(length), None | Some(1)] => Some(length),
        [None, None] => Some(NO_AXIS),
        [length, other] => length.filter(|_| length == other),
    };
    let is_column = |ty| matches!(ty, Type::Tile(_, [_, NO_AXIS]));
    Some(match [from_end(1)?, from_end(0)?] {
        [NO_AXIS, length] if is_column(a) || is_column(b) => [length, NO_AXIS],
        shape => shape,
    })
}

/// The type in which an operation on one or more operands happens.
pub(crate) fn common_type(operands: &[Operand]) -> Result<Type> {
    let (values, literals) = split(operands)?;
    let alone = promote_all(literals.iter().map(|literal| literal.default_dtype()))?;
    let dtype = match (values, alone) {
        (Some(value), Some(alone))
            if value == DType::Bool || (alone.is_float() && !value.is_float()) =>
        {
            promote(value, alone)?
        }
        _ => values.or(alone).unwrap_or(DType::I32),
    };
    Ok(common_form(operands)?.with_dtype(dtype))
}

/// What is known at compile time of a variable, an argument or a result.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Pattern {
    /// It is this very object.
    Fixed(Object),
    Varying(Typed),
    Aliased(Typed),
    Tuple(Kind, Vec<Pattern>),
}

impl Pattern {
    /// Keeps the constants of an object, and the types of its run-time values.
    pub(crate) fn of(object: &Object) -> Self {
        match object {
            Object::Value(value) => Self::Varying(Typed::of(*value)),
            Object::Aliased(tile) => Self::Aliased(Typed::of(*tile)),
            Object::Tuple(items) | Object::Compound(items) if !object.is_compile_time() => {
                Self::Tuple(items.kind(), items.iter().map(Self::of).collect())
            }
            _ => Self::Fixed(object.clone()),
        }
    }

    /// The types that hold its varying parts.
    pub(crate) fn types(&self) -> Vec<Type> {
        match self {
            Self::Fixed(_) => Vec::new(),
            Self::Varying(ty) | Self::Aliased(ty) => vec![ty.held()],
            Self::Tuple(_, items) => items.iter().flat_map(Self::types).collect(),
        }
    }

    /// The object whose varying parts are the next values.
    pub(crate) fn fill(&self, values: &mut impl Iterator<Item = Value>) -> Object {
        let mut next = |ty: &Typed| ty.tag(values.next().expect("there is a value for each type"));
        match self {
            Self::Fixed(object) => object.clone(),
            Self::Aliased(ty) => Object::Aliased(next(ty)),
            Self::Varying(ty) => next(ty).into(),
            Self::Tuple(kind, items) => {
                Sequence::new(kind.clone(), items.iter().map(|item| item.fill(values))).into()
            }
        }
    }

    /// Whether it names no particular run-time value, and so outlasts a pass over a loop.
    pub(crate) fn outlives_pass(&self) -> bool {
        match self {
            Self::Fixed(object) => object.is_compile_time(),
            Self::Varying(_) | Self::Aliased(_) => true,
            Self::Tuple(_, items) => items.iter().all(Self::outlives_pass),
        }
    }

    /// The same, with each fixed number as a value of the type that it has alone.
    pub(crate) fn widened(&self, float: Origin) -> Self {
        match self {
            Self::Fixed(Object::Tuple(items)) => {
                Self::Tuple(items.kind(), items.iter().map(Self::of).collect()).widened(float)
            }
            Self::Fixed(whole @ Object::Compound(parts))
                if whole.is_complex() || whole.as_record().is_some() =>
            {
                let widened = parts.iter().map(|part| Self::of(part).widened(float));
                Self::Tuple(parts.kind(), widened.collect())
            }
            Self::Fixed(tile @ Object::Aliased(_)) => Self::of(tile),
            Self::Fixed(object) => object
                .as_number()
                .map_or(self.clone(), |n| Self::Varying(float.among(&[n], own_type(n)))),
            Self::Varying(_) | Self::Aliased(_) | Self::Tuple(Kind::Compound(_), _) => self.clone(),
            Self::Tuple(kind, items) => {
                Self::Tuple(kind.clone(), items.iter().map(|item| item.widened(float)).collect())
            }
        }
    }
}

/// What the objects of one or more paths have in common. `survives` says whether a value can still
/// be used where they join.
pub(crate) fn join(
    objects: &[&Object],
    float: Origin,
    survives: &impl Fn(Value) -> bool,
) -> Result<Pattern> {
    let first = objects[0];
    if objects.iter().all(|&object| object == first) && first.all_values(survives) {
        return Ok(Pattern::Fixed(first.clone()));
    }
    if let Some(tile) = first.as_tile().filter(|&tile| survives(tile))
        && objects.iter().all(|object| object.as_tile() == Some(tile))
    {
        return Ok(Pattern::Fixed(Object::Aliased(tile)));
    }
    if objects.iter().any(|object| object.is_complex())
        && let parts = objects.iter().flat_map(|object| object.complex_parts())
        && let Some(numbers) = parts.map(|part| part.as_number()).collect::<Option<Vec<_>>>()
    {
        let part = Pattern::Varying(float.among(&numbers, join_numbers(&numbers)?));
        return Ok(Pattern::Tuple(Kind::Compound(Form::Complex), vec![part; 2]));
    }
    if let Some((instance, records)) = Instance::common(objects) {
        let column =
            |i| join(&Vec::from_iter(records.iter().map(|fields| &fields[i])), float, survives);
        return Ok(Pattern::Tuple(
            Kind::Record(instance),
            (0..records[0].len()).map(column).collect::<Result<_>>()?,
        ));
    }
    let is_alike = |object: &&Object| {
        matches!(object, Object::Tuple(items) if items.len() == first.items().len())
            && object.as_record().is_none_or(|(class, _)| class.is_plain_tuple())
    };
    if objects.iter().all(is_alike) {
        let column = |i| {
            join(
                &objects.iter().map(|object| &object.items()[i]).collect::<Vec<_>>(),
                float,
                survives,
            )
        };
        let kinds = objects.iter().filter_map(|object| object.as_sequence()).map(Sequence::kind);
        let columns = (0..first.items().len()).map(column).collect::<Result<_>>()?;
        return Ok(Pattern::Tuple(kinds.reduce(Kind::with).unwrap_or(Kind::Other), columns));
    }
    if let Object::Compound(parts) = first
        && objects.iter().all(|object| object.has_form_of(first))
    {
        let column = |i: usize| {
            let parts = objects.iter().filter_map(|object| object.parts()?.get(i));
            join(&parts.collect::<Vec<_>>(), float, survives)
        };
        return Ok(Pattern::Tuple(
            parts.kind(),
            (0..parts.len()).map(column).collect::<Result<_>>()?,
        ));
    }
    if let Some(numbers) =
        objects.iter().map(|object| object.as_number()).collect::<Option<Vec<_>>>()
    {
        let is_aliased = objects.iter().any(|object| matches!(object, Object::Aliased(_)));
        let ty = float.among(&numbers, join_numbers(&numbers)?);
        return Ok(if is_aliased { Pattern::Aliased(ty) } else { Pattern::Varying(ty) });
    }
    let memory: Option<Vec<_>> =
        objects.iter().map(|object| object.as_memory().map(Typed::of)).collect();
    if let Some(ty) = memory.as_deref().and_then(join_memory) {
        return Ok(Pattern::Varying(ty));
    }
    let other =
        objects.iter().find(|&&object| Pattern::of(object) != Pattern::of(first)).unwrap_or(&first);
    refuse!("one path gives {first}, and another {other}")
}

/// Unlike in an operation, a literal adopts only a type of 32 bits or more.
pub(crate) fn join_numbers(numbers: &[Operand]) -> Result<Type> {
    let form = common_form(numbers)?;
    if form.lanes().is_some() && numbers.iter().any(|&number| own_type(number).lanes().is_none()) {
        refuse!("one path gives a vector, and another a scalar"; "make both vectors, as in `ol.vec[ol.f32, 4](0)`");
    }
    let (values, literals) = split(numbers)?;
    let floats = numbers.iter().any(|&number| own_type(number).dtype().is_float());
    let adopted = values.filter(|dtype| dtype.bits() >= 32 && dtype.is_float() == floats);
    let counted =
        literals.iter().map(|literal| if floats { DType::F32 } else { literal.default_dtype() });
    let dtype = match adopted {
        Some(dtype) => dtype,
        None => promote_all(values.into_iter().chain(counted))?.unwrap_or(DType::I32),
    };
    for literal in literals {
        literal.fitted(dtype)?;
    }
    Ok(form.with_dtype(dtype))
}

/// Arrays of one type stay arrays. Otherwise only the element type is kept, and if it can be, the space.
fn join_memory(types: &[Typed]) -> Option<Typed> {
    if types.iter().any(|it| is_table(it.ty)) {
        return types.iter().all(|&ty| ty == types[0]).then_some(types[0]);
    }
    let first = types[0].ty;
    if types.iter().any(|it| matches!(it.ty, Type::View(..))) {
        let view = |it: &Typed| ViewType::of(it.ty).filter(|_| it.ty.dtype() == first.dtype());
        let common = types.iter().try_fold(view(&types[0])?, |all, it| all.common(view(it)?))?;
        return Some(Type::View(first.dtype(), common).into());
    }
    let candidates = [first, first.decayed()?, Type::pointer(first.dtype())];
    let accepts = |candidate: &Type, ty: &Type| {
        ty == candidate
            || ty.decayed() == Some(*candidate)
            || Type::pointer(ty.dtype()) == *candidate
    };
    let accepts_all = |candidate: &Type| types.iter().all(|it| accepts(candidate, &it.ty));
    let ty = candidates.into_iter().find(accepts_all)?;
    let annotated = types.iter().find(|it| it.origin == Origin::Pointer && it.ty == ty);
    Some(annotated.copied().unwrap_or(ty.into()))
}

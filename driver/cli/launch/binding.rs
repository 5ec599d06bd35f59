//! Gives each parameter of a kernel its value from the command line.

use std::path::{Path, PathBuf};

use crate::builder::{DType, Number, Type};
use crate::{Element, Kernel, Layout, Parameter};
use oven_abi::limits;
use oven_runtime::Argument;

use super::memrefs::{Placement, lanes, sizes_for};
use super::npy::Array;

const SEED: u64 = 0x6f76_656e;

pub const GENERATORS: [&str; 4] = ["zeros", "ones", "arange", "rand"];

pub enum Bound {
    Scalar(Argument<'static>),
    /// With the file that it came from.
    Buffer(Array, Option<PathBuf>),
    /// So many bytes into the buffer of another parameter.
    Within {
        owner: usize,
        offset: usize,
    },
}

impl Bound {
    pub fn array(&mut self) -> Option<&mut Array> {
        if let Self::Buffer(array, _) = self { Some(array) } else { None }
    }

    pub fn file(&self) -> Option<&Path> {
        if let Self::Buffer(_, file) = self { file.as_deref() } else { None }
    }
}

/// For each parameter, its value and, for a memref, where the elements lie in that.
pub type Bindings = (Vec<Bound>, Vec<Option<Placement>>);

pub fn bind(kernel: &Kernel, arguments: &[String]) -> Result<Bindings, String> {
    let mut texts = vec![None; kernel.parameters.len()];
    for argument in arguments {
        let (name, text) =
            argument.split_once('=').ok_or(format!("'{argument}' is not NAME=VALUE"))?;
        let position = kernel.parameters.iter().position(|parameter| parameter.name == name);
        if texts[position.ok_or(format!("there is no parameter '{name}'"))?].replace(text).is_some()
        {
            return Err(format!("'{name}' is given twice"));
        }
    }
    let pairs = || kernel.parameters.iter().zip(&texts);
    let missing: Vec<_> =
        pairs().filter(|(_, text)| text.is_none()).map(|(p, _)| format!("'{}'", p.name)).collect();
    if !missing.is_empty() {
        return Err(format!("no value is given for {}", missing.join(", ")));
    }
    let mut random = fastrand::Rng::with_seed(SEED);
    let bound = pairs().map(|(parameter, text)| {
        let text = text.unwrap_or_default();
        let bound = match parameter.ty {
            Some(Type::Scalar(dtype)) => scalar(text, dtype).map(|bound| (bound, None)),
            Some(Type::Pointer(dtype, _)) => {
                let alias = within(text, kernel).map(|bound| Ok((bound, None)));
                alias.unwrap_or_else(|| buffer(text, dtype, parameter, &mut random))
            }
            _ => Err("a command line cannot give a value of its type".into()),
        };
        bound.map_err(|fault| format!("{}={text}: {fault}", parameter.name))
    });
    let (bound, mut placements) = bound.collect::<Result<Bindings, _>>()?;
    for (position, (parameter, text)) in pairs().enumerate() {
        let Bound::Within { owner, offset } = bound[position] else { continue };
        let name = &kernel.parameters[owner].name;
        let placement = match &bound[owner] {
            Bound::Buffer(array, _) if offset <= array.bytes.len() => {
                let whole = placements[owner].as_ref().filter(|_| offset == 0);
                let place = |layout| alias(layout, whole, array.bytes.len() - offset);
                parameter.layout.as_ref().map(place).transpose()
            }
            Bound::Buffer(..) => Err(format!("'{name}' is not that long")),
            _ => Err(format!("'{name}' has no buffer of its own")),
        };
        placements[position] = placement
            .map_err(|fault| format!("{}={}: {fault}", parameter.name, text.unwrap_or_default()))?;
    }
    Ok((bound, placements))
}

/// A memref in so many bytes of another's buffer. It takes that one's view if its type allows.
fn alias(layout: &Layout, owner: Option<&Placement>, bytes: usize) -> Result<Placement, String> {
    let suits = |it: &&Placement| it.element == layout.element && layout.describe(&it.view).is_ok();
    if let Some(placement) = owner.filter(suits) {
        return Ok(placement.clone());
    }
    let fixed: Option<Vec<_>> = layout.sizes.iter().map(|size| size.map(|it| it as u64)).collect();
    let mut shape =
        fixed.map_or_else(|| sizes_for(layout, (bytes / layout.element.bytes()) as u64), Ok)?;
    shape.extend(lanes(layout.element));
    Placement::new(layout, &shape, false)
}

/// `NAME`, or `NAME+ELEMENTS`.
fn within(text: &str, kernel: &Kernel) -> Option<Bound> {
    let (name, elements) = text.split_once('+').unwrap_or((text, "0"));
    let owner = kernel.parameters.iter().position(|parameter| parameter.name == name)?;
    let Parameter { ty, layout, .. } = &kernel.parameters[owner];
    let size = layout.as_ref().map_or(ty.as_ref()?.dtype().bytes(), |it| it.element.bytes());
    Some(Bound::Within { owner, offset: elements.parse::<usize>().ok()?.saturating_mul(size) })
}

fn scalar(text: &str, dtype: DType) -> Result<Bound, String> {
    let number = match (dtype, text) {
        (DType::Bool, "true" | "True" | "1") => Some(Number::Bool(true)),
        (DType::Bool, "false" | "False" | "0") => Some(Number::Bool(false)),
        (DType::Bool, _) => None,
        _ if dtype.is_float() => text.parse().ok().map(Number::Float),
        _ => text.parse().ok().map(Number::Integer),
    };
    let number = number.ok_or(format!("expected a value of type {dtype}"))?;
    // A number too large even for `f64` is parsed as infinity, and an 8-bit float would saturate.
    let overflows = match (number, Number::Float(f64::INFINITY).converted(dtype)) {
        (Number::Float(x), Number::Float(largest)) => {
            x.abs() > largest || x.is_infinite() && text.contains(char::is_numeric)
        }
        _ => false,
    };
    let number = number.fitted(dtype).ok().filter(|_| !overflows);
    let bits = number.ok_or(format!("the value does not fit {dtype}"))?.to_bits(dtype);
    Ok(Bound::Scalar(Argument::from_bits(bits, dtype)))
}

fn buffer(
    text: &str,
    dtype: DType,
    parameter: &Parameter,
    random: &mut fastrand::Rng,
) -> Result<(Bound, Option<Placement>), String> {
    let layout = parameter.layout.as_ref();
    let is_complex = layout.is_some_and(|it| matches!(it.element, Element::Complex(_)));
    if is_complex && !matches!(dtype, DType::F32 | DType::F64) {
        return Err("a command line can give only complex numbers of f32 or f64".into());
    }
    let file = text.ends_with(".npy").then(|| PathBuf::from(text));
    let (mut array, is_column_major) = match &file {
        Some(file) => Array::read(file, dtype, is_complex, layout.and_then(fixed_row))?,
        None => (generated(text, dtype, is_complex, parameter, random)?, false),
    };
    let placement =
        layout.map(|it| Placement::new(it, &array.shape, is_column_major)).transpose()?;
    placement.iter().try_for_each(|placement| placement.scatter(&mut array))?;
    Ok((Bound::Buffer(array, file), placement))
}

/// In a Python kernel, only an array of records has a fixed last dimension, which `zeros:N` leaves out.
pub fn count_records(kernel: &Kernel, argument: &mut String) {
    let Some((name, text)) = argument.split_once('=') else { return };
    let layout =
        kernel.parameters.iter().find(|it| it.name == name).and_then(|it| it.layout.as_ref());
    let is_generated = text.split_once(':').is_some_and(|(kind, _)| GENERATORS.contains(&kind));
    if let Some(units) = layout.and_then(fixed_row).filter(|_| is_generated) {
        *argument += &format!("x{units}");
    }
}

fn fixed_row(layout: &Layout) -> Option<u64> {
    Some((*layout.sizes.last()?)? as u64)
}

/// `zeros:3x5` and the type, for `zeros:3x5:f64`.
pub fn without_type(text: &str) -> (&str, Option<DType>) {
    let named = |name| DType::ALL.into_iter().find(|dtype| dtype.to_string() == name);
    let typed = text.rsplit_once(':').and_then(|(rest, name)| Some((rest, Some(named(name)?))));
    typed.unwrap_or((text, None))
}

/// `N` or `NxM...`, which counts whole elements of a memref.
fn shape(text: &str, layout: Option<&Layout>) -> Result<Vec<u64>, String> {
    let shape: Result<Vec<u64>, _> = text.split('x').map(str::parse).collect();
    let shape =
        shape.or(Err("expected a number of elements after the colon, or a shape such as 3x5"))?;
    let Some(layout) = layout else { return Ok(shape) };
    let sizes = if let [count] = shape[..] { sizes_for(layout, count)? } else { shape };
    Ok(sizes.into_iter().chain(lanes(layout.element)).collect())
}

fn generated(
    text: &str,
    dtype: DType,
    is_complex: bool,
    parameter: &Parameter,
    random: &mut fastrand::Rng,
) -> Result<Array, String> {
    let (text, named) = without_type(text);
    if named.is_some_and(|named| named != dtype) {
        return Err(format!("the parameter's elements are of {dtype}"));
    }
    let mut fill: Box<dyn FnMut(u64) -> Number> =
        match text.split_once(':') {
            Some(("zeros", _)) => Box::new(|_| 0.into()),
            Some(("ones", _)) => Box::new(|_| 1.into()),
            Some(("arange", _)) => Box::new(Number::from),
            Some(("rand", _)) if dtype == DType::Bool => Box::new(|_| random.bool().into()),
            // Rounding to a narrow float may reach 1.
            Some(("rand", _)) if dtype.is_float() => Box::new(|_| {
                let rounded = Number::from(random.f32()).converted(dtype);
                if rounded == Number::Float(1.0) { 0.into() } else { rounded }
            }),
            Some(("rand", _)) => Box::new(|_| random.i32(0..100).into()),
            _ => return Err(
                "a buffer is FILE.npy, zeros:N, ones:N, arange:N, rand:N or the name of another"
                    .into(),
            ),
        };
    let (kind, numbers) = text.split_once(':').unwrap_or_default();
    let shape = shape(numbers, parameter.layout.as_ref())?;
    let count = shape.iter().copied().fold(1, u64::saturating_mul);
    // The launch would refuse it too, but only once it has been filled.
    if parameter.has_narrow_offsets {
        limits::check_narrow_offsets(count).map_err(|fault| format!("it {fault}"))?;
    }
    let (mut bytes, size, parts) = (Vec::new(), dtype.bytes(), 1 + usize::from(is_complex));
    bytes
        .try_reserve_exact((count as usize).saturating_mul(size * parts))
        .map_err(|error| error.to_string())?;
    for index in 0..count {
        for part in 0..parts {
            let bits = if part == 0 || kind == "rand" { fill(index).to_bits(dtype) } else { 0 };
            bytes.extend_from_slice(&bits.to_le_bytes()[..size]);
        }
    }
    Ok(Array { dtype, is_complex, whole: None, shape, bytes })
}

//! Gives each parameter of a kernel its value from the command line.

use std::path::{Path, PathBuf};

use crate::Kernel;
use crate::builder::{DType, Number, Type};
use oven_abi::limits;
use oven_runtime::Argument;

use super::npy::Array;

const SEED: u64 = 0x6f76_656e;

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

pub fn bind(kernel: &Kernel, arguments: &[String]) -> Result<Vec<Bound>, String> {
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
            Some(Type::Scalar(dtype)) => scalar(text, dtype),
            Some(Type::Pointer(dtype, _)) => {
                let is_narrow = parameter.has_narrow_offsets;
                within(text, kernel).map_or_else(|| buffer(text, dtype, is_narrow, &mut random), Ok)
            }
            _ => Err("a command line cannot give a value of its type".into()),
        };
        bound.map_err(|fault| format!("{}={text}: {fault}", parameter.name))
    });
    let bound = bound.collect::<Result<Vec<_>, _>>()?;
    for ((parameter, text), alias) in pairs().zip(&bound) {
        let &Bound::Within { owner, offset } = alias else { continue };
        let fault = match &bound[owner] {
            Bound::Buffer(array, _) if offset <= array.bytes.len() => continue,
            Bound::Buffer(..) => "is not that long",
            _ => "has no buffer of its own",
        };
        return Err(format!(
            "{}={}: '{}' {fault}",
            parameter.name,
            text.unwrap_or_default(),
            kernel.parameters[owner].name
        ));
    }
    Ok(bound)
}

/// `NAME`, or `NAME+ELEMENTS`.
fn within(text: &str, kernel: &Kernel) -> Option<Bound> {
    let (name, elements) = text.split_once('+').unwrap_or((text, "0"));
    let owner = kernel.parameters.iter().position(|parameter| parameter.name == name)?;
    let size = kernel.parameters[owner].ty?.dtype().bytes();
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
    has_narrow_offsets: bool,
    random: &mut fastrand::Rng,
) -> Result<Bound, String> {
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
            _ if text.ends_with(".npy") => {
                return Ok(Bound::Buffer(Array::read(text.as_ref(), dtype)?, Some(text.into())));
            }
            _ => return Err(
                "a buffer is FILE.npy, zeros:N, ones:N, arange:N, rand:N or the name of another"
                    .into(),
            ),
        };
    let count = text.split_once(':').and_then(|(_, count)| count.parse::<u64>().ok());
    let (count, size) =
        (count.ok_or("expected a number of elements after the colon")?, dtype.bytes());
    // The launch would refuse it too, but only once it has been filled.
    if has_narrow_offsets {
        limits::check_narrow_offsets(count).map_err(|fault| format!("it {fault}"))?;
    }
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact((count as usize).saturating_mul(size))
        .map_err(|error| error.to_string())?;
    for index in 0..count {
        let bits = fill(index).to_bits(dtype);
        bytes.extend_from_slice(&bits.to_le_bytes()[..size]);
    }
    Ok(Bound::Buffer(Array { dtype, shape: vec![count], bytes }, None))
}

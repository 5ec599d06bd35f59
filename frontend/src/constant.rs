//! Compile-time numbers, and Python's arithmetic on them.

use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};
use oven_dialect::builder::{BinaryOp, Comparison};

use crate::fault::{Fault, Result, refuse};

/// Far more than any type holds, and little enough to compute at once.
pub(crate) const MAX_BITS: u64 = 4096;

/// Equal only if identical: 1, 1.0 and True differ, and so do 0.0 and -0.0.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Constant {
    None,
    Bool(bool),
    Int(BigInt),
    /// The bits of an `f64`.
    Float(u64),
    Str(Rc<str>),
}

fn too_large() -> Fault {
    Fault::new(format!("this constant is over the limit of {MAX_BITS} bits"))
}

impl Constant {
    pub(crate) fn float(value: f64) -> Self {
        Self::Float(value.to_bits())
    }

    pub(crate) fn bounded(value: BigInt) -> Result<Self> {
        if value.bits() > MAX_BITS { Err(too_large()) } else { Ok(Self::Int(value)) }
    }

    /// An integer in any of Python's spellings, within the limit on size.
    pub(crate) fn parse_integer(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase().replace('_', "");
        let prefixed = |(prefix, radix)| Some((text.strip_prefix(prefix)?, radix));
        let prefixes = [("0x", 16), ("0o", 8), ("0b", 2)];
        let (digits, radix) = prefixes.into_iter().find_map(prefixed).unwrap_or((&text, 10));
        let digits = (digits.len() as u64 <= MAX_BITS).then_some(digits)?;
        Self::bounded(BigInt::parse_bytes(digits.as_bytes(), radix)?).ok()
    }

    pub(crate) fn integer_literal(text: &str) -> Result<Self> {
        Self::parse_integer(text).ok_or_else(too_large)
    }

    /// The words that an integer has beyond its first.
    pub(crate) fn words(&self) -> usize {
        if let Self::Int(value) = self { value.bits() as usize / 64 } else { 0 }
    }

    pub(crate) fn as_integer(&self) -> Option<BigInt> {
        match self {
            Self::Bool(value) => Some(u8::from(*value).into()),
            Self::Int(value) => Some(value.clone()),
            _ => None,
        }
    }

    pub(crate) fn to_float(&self) -> Result<f64> {
        match (self, self.as_integer()) {
            (Self::Float(bits), _) => Ok(f64::from_bits(*bits)),
            (_, Some(value)) => finite(value.to_f64()),
            _ => refuse!("expected a number, but this is `{self}`"),
        }
    }

    /// An integer itself, or a float rounded by `round`.
    pub(crate) fn to_integer(&self, round: fn(f64) -> f64) -> Result<Self> {
        if let Some(value) = self.as_integer() {
            return Ok(Self::Int(value));
        }
        let Some(value) = BigInt::from_f64(round(self.to_float()?)) else {
            refuse!("`{self}` is not an integer")
        };
        Ok(Self::Int(value))
    }

    pub(crate) fn is_true(&self) -> bool {
        match self {
            Self::None => false,
            Self::Bool(value) => *value,
            Self::Int(value) => !value.is_zero(),
            Self::Float(bits) => f64::from_bits(*bits) != 0.0,
            Self::Str(text) => !text.is_empty(),
        }
    }

    pub(crate) fn negated(&self) -> Result<Self> {
        self.as_integer()
            .map_or_else(|| Ok(Self::float(-self.to_float()?)), |value| Ok(Self::Int(-value)))
    }

    pub(crate) fn magnitude(&self) -> Result<Self> {
        let float = || Ok(Self::float(self.to_float()?.abs()));
        self.as_integer().map_or_else(float, |value| Ok(Self::Int(value.abs())))
    }

    /// `~`, which on a bool is `not`.
    pub(crate) fn inverted(&self) -> Result<Self> {
        match self {
            Self::Bool(value) => Ok(Self::Bool(!value)),
            Self::Int(value) => Ok(Self::Int(!value)),
            _ => refuse!("`~` needs an integer, not `{self}`"),
        }
    }

    pub(crate) fn binary(&self, op: BinaryOp, other: &Self) -> Result<Self> {
        let pick =
            |comparison| Ok(if other.compare(comparison, self)? { other } else { self }.clone());
        match (op, self, other) {
            (BinaryOp::Min, ..) => pick(Comparison::Less),
            (BinaryOp::Max, ..) => pick(Comparison::Greater),
            (BinaryOp::And, Self::Bool(a), Self::Bool(b)) => Ok(Self::Bool(a & b)),
            (BinaryOp::Or, Self::Bool(a), Self::Bool(b)) => Ok(Self::Bool(a | b)),
            (BinaryOp::Xor, Self::Bool(a), Self::Bool(b)) => Ok(Self::Bool(a ^ b)),
            (BinaryOp::Div | BinaryOp::FloorDiv | BinaryOp::Mod, ..)
                if other.to_float() == Ok(0.0) =>
            {
                refuse!("this constant expression divides by zero")
            }
            _ => match self.as_integer().zip(other.as_integer()) {
                Some((a, b)) if !(op == BinaryOp::Pow && b.is_negative()) => on_integers(op, a, b),
                _ => on_floats(op, self.to_float()?, other.to_float()?).map(Self::float),
            },
        }
    }

    pub(crate) fn compare(&self, op: Comparison, other: &Self) -> Result<bool> {
        let is_number = |constant: &Self| !matches!(constant, Self::None | Self::Str(_));
        let order = match (self, other) {
            (Self::Str(a), Self::Str(b)) => Some(a.cmp(b)),
            _ if is_number(self) && is_number(other) => self.numeric_order(other),
            _ if matches!(op, Comparison::Equal | Comparison::NotEqual) => {
                (self == other).then_some(Ordering::Equal)
            }
            _ => refuse!("`{self}` and `{other}` have no order"),
        };
        Ok(holds(op, order))
    }

    /// Exact, even between an integer and a float.
    fn numeric_order(&self, other: &Self) -> Option<Ordering> {
        let exact = |constant: &Self| match constant {
            Self::Float(bits) => BigRational::from_float(f64::from_bits(*bits)),
            _ => constant.as_integer().map(BigRational::from),
        };
        // Beside an infinity or a NaN, every finite number is as good as zero.
        let rough = |constant: &Self| {
            if let Self::Float(bits) = constant { f64::from_bits(*bits) } else { 0.0 }
        };
        match exact(self).zip(exact(other)) {
            Some((a, b)) => Some(a.cmp(&b)),
            None => rough(self).partial_cmp(&rough(other)),
        }
    }
}

/// Whether a comparison holds for operands in this order. `None` is for a NaN.
pub(crate) fn holds(op: Comparison, order: Option<Ordering>) -> bool {
    order.map_or(
        op == Comparison::NotEqual,
        match op {
            Comparison::Equal => Ordering::is_eq,
            Comparison::NotEqual => Ordering::is_ne,
            Comparison::Less => Ordering::is_lt,
            Comparison::LessEqual => Ordering::is_le,
            Comparison::Greater => Ordering::is_gt,
            Comparison::GreaterEqual => Ordering::is_ge,
        },
    )
}

fn finite(value: Option<f64>) -> Result<f64> {
    value
        .filter(|value| value.is_finite())
        .ok_or_else(|| Fault::new("this constant is too large for a float"))
}

fn on_integers(op: BinaryOp, a: BigInt, b: BigInt) -> Result<Constant> {
    // Beyond this, a count or an exponent gives either the same result or one that is too large.
    let small = || b.to_u64().unwrap_or(u64::MAX).min(MAX_BITS + 2);
    Constant::bounded(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div if a.is_zero() => {
            return Ok(Constant::float(if b.is_negative() { -0.0 } else { 0.0 }));
        }
        BinaryOp::Div => return finite(BigRational::new(a, b).to_f64()).map(Constant::float),
        BinaryOp::FloorDiv => a.div_floor(&b),
        BinaryOp::Mod => a.mod_floor(&b),
        BinaryOp::Pow if a.bits() <= 1 && !b.is_zero() => a.pow(if b.is_odd() { 1 } else { 2 }),
        BinaryOp::Pow if a.bits().saturating_sub(1) * small() > MAX_BITS => return Err(too_large()),
        BinaryOp::Pow => a.pow(small() as u32),
        BinaryOp::Shl | BinaryOp::Shr if b.is_negative() => {
            refuse!("a constant cannot be shifted by {b}")
        }
        BinaryOp::Shl => a << small(),
        BinaryOp::Shr => a >> small(),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
    })
}

fn on_floats(op: BinaryOp, a: f64, b: f64) -> Result<f64> {
    let exactly = |function: fn(_, _) -> oven_math::Expr<'static, oven_math::Native, f64>| {
        let [a, b] = [a, b].map(|x| oven_math::Expr::constant(&oven_math::Native, x));
        function(a, b).get()
    };
    Ok(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Div => a / b,
        BinaryOp::FloorDiv => exactly(oven_math::floor_divide),
        BinaryOp::Mod => exactly(oven_math::modulo),
        BinaryOp::Pow => return in_domain("`**`", &[a, b], a.powf(b)),
        _ => refuse!("a bit operation needs integers, not floats"),
    })
}

/// The result, unless Python would raise an error for it.
fn in_domain(name: &str, arguments: &[f64], result: f64) -> Result<f64> {
    let is_invalid = result.is_nan() && !arguments.iter().any(|x| x.is_nan());
    if is_invalid || (result.is_infinite() && arguments.iter().all(|x| x.is_finite())) {
        refuse!("{name} has no finite real value at {arguments:?}");
    }
    Ok(result)
}

/// A function of Python's `math` module, if it can be folded with these many arguments.
pub(crate) fn math_function(name: &str, arguments: &[&Constant]) -> Option<Result<Constant>> {
    let floats: Result<Vec<_>> = arguments.iter().map(|argument| argument.to_float()).collect();
    let Ok(floats) = floats else { return floats.err().map(Err) };
    let result = match (name, &floats[..]) {
        ("floor", [_]) => return Some(arguments[0].to_integer(f64::floor)),
        ("ceil", [_]) => return Some(arguments[0].to_integer(f64::ceil)),
        ("trunc", [_]) => return Some(arguments[0].to_integer(f64::trunc)),
        ("isnan", [x]) => return Some(Ok(Constant::Bool(x.is_nan()))),
        ("isinf", [x]) => return Some(Ok(Constant::Bool(x.is_infinite()))),
        ("isfinite", [x]) => return Some(Ok(Constant::Bool(x.is_finite()))),
        ("exp", [x]) => x.exp(),
        ("exp2", [x]) => x.exp2(),
        ("expm1", [x]) => x.exp_m1(),
        ("log", [x]) => x.ln(),
        ("log", [x, base]) => x.ln() / base.ln(),
        ("log2", [x]) => x.log2(),
        ("log10", [x]) => x.log10(),
        ("log1p", [x]) => x.ln_1p(),
        ("sin", [x]) => x.sin(),
        ("cos", [x]) => x.cos(),
        ("tan", [x]) => x.tan(),
        ("atan", [x]) => x.atan(),
        ("atan2", [y, x]) => y.atan2(*x),
        ("tanh", [x]) => x.tanh(),
        ("sqrt", [x]) => x.sqrt(),
        ("fabs", [x]) => x.abs(),
        ("copysign", [x, sign]) => x.copysign(*sign),
        ("pow", [x, y]) => x.powf(*y),
        ("asin", [x]) => x.asin(),
        ("acos", [x]) => x.acos(),
        ("sinh", [x]) => x.sinh(),
        ("cosh", [x]) => x.cosh(),
        ("cbrt", [x]) => x.cbrt(),
        ("fmod", [x, y]) => x % y,
        ("hypot", all) => all.iter().fold(0.0, |length: f64, x| length.hypot(*x)),
        ("degrees", [x]) => x.to_degrees(),
        ("radians", [x]) => x.to_radians(),
        ("ldexp", [x, _]) => scaled(*x, &arguments[1].as_integer()?)?,
        // Rust's library lacks these, or has a rougher formula.
        ("asinh", [x]) => oven_math::Function::Asinh.evaluate(*x),
        ("acosh", [x]) => oven_math::Function::Acosh.evaluate(*x),
        ("atanh", [x]) => oven_math::Function::Atanh.evaluate(*x),
        ("erfc", [x]) => oven_math::Function::Erfc.evaluate(*x),
        ("lgamma", [x]) => oven_math::Function::Lgamma.evaluate(*x),
        _ => return None,
    };
    Some(in_domain(&format!("`math.{name}`"), &floats, result).map(Constant::float))
}

/// `x` · 2ⁿ, rounded once.
fn scaled(x: f64, n: &BigInt) -> Option<f64> {
    let Some(exact) = BigRational::from_float(x) else { return Some(x) };
    let limit = BigInt::from(MAX_BITS);
    let power = BigRational::from_i32(2)?.pow(n.clone().clamp(-&limit, limit).to_i32()?);
    Some((exact * power).to_f64()?.copysign(x))
}

/// What `math.frexp` gives.
pub(crate) fn fraction_and_exponent(x: f64) -> [Constant; 2] {
    let (significand, exponent, _) = num_traits::Float::integer_decode(x);
    if x == 0.0 || !x.is_finite() {
        return [Constant::float(x), Constant::Int(0.into())];
    }
    let length = significand.ilog2() as i32 + 1;
    let fraction = (significand as f64 / 2_f64.powi(length)).copysign(x);
    [Constant::float(fraction), Constant::Int((i32::from(exponent) + length).into())]
}

impl Constant {
    /// What `str` gives.
    pub(crate) fn as_python_shows_it(&self) -> String {
        let text = self.to_string();
        match (self, text.split_once('e')) {
            (Self::Str(text), _) => text.to_string(),
            (Self::Float(_), Some((digits, power))) if let Ok(power) = power.parse::<i32>() => {
                format!("{digits}e{power:+03}")
            }
            (Self::Float(_), _) => text.to_lowercase(),
            _ => text,
        }
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("None"),
            Self::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            Self::Int(value) => value.fmt(f),
            Self::Float(bits) => write!(f, "{:?}", f64::from_bits(*bits)),
            Self::Str(text) => write!(f, "{text:?}"),
        }
    }
}

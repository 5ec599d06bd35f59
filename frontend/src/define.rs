use std::str::FromStr;

use oven_dialect::builder::DType;
use ruff_python_ast::Expr;
use ruff_python_ast::name::UnqualifiedName;
use ruff_text_size::TextRange;

use crate::constant::{Constant, MAX_BITS};
use crate::files::expression_in;
use crate::names::vocabulary;
use crate::object::Object;

/// The value of a `constexpr` parameter, parsed from `NAME=VALUE`.
///
/// A value is a number, `true`, `false`, a type such as `f16`, or a number of a type, as in `f16(0.1)`.
/// It may also be a name that the file gives a meaning, a string in quotes, `None`, or a tuple.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Define {
    pub(crate) name: String,
    value: String,
    pub(crate) dtype: Option<DType>,
}

impl Define {
    pub(crate) fn object(&self) -> Option<Object> {
        let text = self.value.as_str();
        let constant = match text {
            "true" | "True" => Some(Constant::Bool(true)),
            "false" | "False" => Some(Constant::Bool(false)),
            _ => Constant::parse_integer(text).or_else(|| text.parse().ok().map(Constant::float)),
        };
        let ty = || vocabulary::language(text).or_else(|| vocabulary::python(text));
        constant.map(Object::Constant).or_else(|| ty().filter(|ty| ty.as_dtype().is_some()))
    }

    /// The value if it is no number and no type, as if it stood at this place.
    pub(crate) fn expression(&self, place: TextRange) -> Option<Expr> {
        expression_in(&self.value, place).ok().filter(|it| self.dtype.is_none() && is_simple(it))
    }
}

fn is_simple(value: &Expr) -> bool {
    let is_item = |item: &Expr| {
        item.as_unary_op_expr().map_or(item, |it| &it.operand).is_literal_expr() || is_simple(item)
    };
    match value {
        Expr::Tuple(items) => items.iter().all(is_item),
        Expr::StringLiteral(_) | Expr::NoneLiteral(_) => true,
        _ => UnqualifiedName::from_expr(value).is_some(),
    }
}

impl FromStr for Define {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
        let typed = value.strip_suffix(')').and_then(|call| call.split_once('('));
        let typed =
            typed.and_then(|(ty, number)| Some((vocabulary::language(ty)?.as_dtype()?, number)));
        let (dtype, bare) = typed.map_or((None, value), |(dtype, number)| (Some(dtype), number));
        // It would pass for a float.
        let digits = bare.strip_prefix('-').unwrap_or(bare);
        if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
            Constant::parse_integer(bare)
                .ok_or(format!("{name} is over the limit of {MAX_BITS} bits"))?;
        }
        let define = Self { name: name.into(), value: bare.into(), dtype };
        if define.object().is_none() && define.expression(TextRange::default()).is_none() {
            return Err(format!(
                "'{value}' is not a number, a type, a name, a quoted string or a tuple"
            ));
        }
        Ok(define)
    }
}

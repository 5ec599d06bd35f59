//! `vector.print`, in the form that `mlir-runner` gives it.

use oven_bridge::ir::{Builder, FloatFormat, Value};
use oven_dialect::ops::Print;
use oven_stock::vector::PrintPunctuation;
use oven_stock::{Stock, arith, vector};

use super::elements::{Elements, shape_of};

/// What one `oven.print` takes.
const MAX_VALUES: usize = 32;
const CONVERSION: char = '%';

pub(super) fn print<'a>(b: Builder<'a>, op: vector::Print<'a>) -> Option<()> {
    if let Some(text) = op.string_literal() {
        Print::build(b, Vec::new(), text.replace(['\0'], "").replace(CONVERSION, "%%"));
        return Some(());
    }
    let (mut format, mut values) = (String::new(), Vec::new());
    if let Some(source) = op.source() {
        let scalars = Elements::of(b, source).scalars.into_iter();
        values = scalars.map(|x| printable(b, x)).collect::<Option<_>>()?;
        let mut shape = shape_of(source.ty());
        shape.extend((source.ty().scalar() != source.ty() && shape.is_empty()).then_some(1));
        let row =
            |item: String, &length: &i64| format!("( {} )", vec![item; length as usize].join(", "));
        let ty = source.ty().scalar();
        let item = if ty.is_float() {
            "%g"
        } else if ty.is_index() {
            "%u"
        } else {
            "%d"
        };
        format = shape.iter().rev().fold(item.into(), row);
    }
    format += match op.punctuation().unwrap_or(PrintPunctuation::NewLine) {
        PrintPunctuation::NoPunctuation => "",
        PrintPunctuation::NewLine => "\n",
        PrintPunctuation::Comma => ", ",
        PrintPunctuation::Open => "( ",
        PrintPunctuation::Close => " )",
    };
    while let Some((end, _)) = format.match_indices(CONVERSION).nth(MAX_VALUES) {
        Print::build(
            b,
            Vec::from_iter(values.drain(..MAX_VALUES)),
            String::from_iter(format.drain(..end)),
        );
    }
    Print::build(b, values, format);
    Some(())
}

fn printable<'a>(b: Builder<'a>, x: Value<'a>) -> Option<Value<'a>> {
    let (context, ty) = (b.context(), x.ty());
    if ty.float_format().is_some() {
        return Some(b.cast(arith::ExtF, x, context.float_type(FloatFormat::F64)));
    }
    let fits = ty.is_index() || ty.integer_bits()? <= 64;
    fits.then(|| b.resize(x, context.integer_type(64)))
}

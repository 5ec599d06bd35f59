//! The types of a Python kernel's arguments, as far as the command line shows them.

use std::path::Path;

use oven_frontend::Declaration;

use super::binding::{GENERATORS, without_type};
use super::npy;
use crate::builder::DType;
use crate::{ArgumentType, ArrayArgument, Options};

const MAX_DEPTH: usize = 16;

/// Adds the types that `--type` has not given. Returns the arguments of the compiled kernel, which has
/// no parameter for `None`, and one for each leaf of a tuple.
pub fn describe(
    kernel: &Declaration,
    arguments: &[String],
    mut options: Options,
) -> (Options, Vec<String>) {
    let (mut described, mut leaves) = (Vec::new(), Vec::new());
    for argument in arguments {
        let is_known = |&(name, _): &(&str, _)| {
            !described.iter().any(|&(other, _)| other == name)
                && kernel.parameters.iter().any(|(known, _)| known == name)
        };
        match argument.split_once('=').filter(is_known) {
            Some((name, text)) => {
                described.push((name, split(name, text, arguments, &mut leaves, 0)))
            }
            None => leaves.push(argument.clone()),
        }
    }
    for (name, defaults_to_none) in &kernel.parameters {
        let ty = match described.iter().find(|(given, _)| given == name) {
            _ if options.frontend.argument_types.contains_key(name) => continue,
            Some((_, ty)) => ty.clone(),
            None if *defaults_to_none => ArgumentType::None,
            None => ArgumentType::Unusable("missing".into()),
        };
        options = options.argument_type(name, ty);
    }
    (options, leaves)
}

fn split(
    name: &str,
    text: &str,
    all: &[String],
    leaves: &mut Vec<String>,
    depth: usize,
) -> ArgumentType {
    if text == "None" {
        return ArgumentType::None;
    }
    let inner = text.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    let inner = inner.filter(|_| ArgumentType::split(text) == [text]);
    if (inner.is_some() || text.contains(',')) && depth < MAX_DEPTH && !Path::new(text).exists() {
        let items = ArgumentType::split(inner.unwrap_or(text)).into_iter().enumerate();
        let item = |(position, text): (usize, &str)| {
            split(&ArgumentType::item_name(name, position), text.trim(), all, leaves, depth + 1)
        };
        return ArgumentType::Tuple(items.map(item).collect());
    }
    if let Some(parts) = complex_parts(text) {
        let leaf = |(position, part)| format!("{}={part}", ArgumentType::item_name(name, position));
        leaves.extend(parts.into_iter().enumerate().map(leaf));
        return ArgumentType::Complex(None);
    }
    leaves.push(format!("{name}={text}"));
    shared(text, all).unwrap_or_else(|| own(text))
}

/// The two numbers in `1-2j` or `2j`.
fn complex_parts(text: &str) -> Option<[&str; 2]> {
    let both = text.strip_suffix('j')?;
    let splits = both.match_indices(['+', '-']).map(|(at, _)| both.split_at(at).into());
    let are_numbers = |parts: &[&str; 2]| parts.iter().all(|it| it.parse::<f64>().is_ok());
    splits.chain([["0", both]]).find(are_numbers)
}

/// The type of `NAME` or `NAME+ELEMENTS`, the second of which has one dimension.
fn shared(text: &str, all: &[String]) -> Option<ArgumentType> {
    let (owner, offset) = text.split_once('+').unwrap_or((text, "0"));
    let text = all.iter().find_map(|it| it.strip_prefix(owner)?.strip_prefix('='))?;
    Some(match own(text) {
        ArgumentType::Array(array) if offset != "0" => {
            ArgumentType::Array(ArrayArgument { rank: 1, unit_strides: 1, ..array })
        }
        other => other,
    })
}

fn own(text: &str) -> ArgumentType {
    let array = |dtype, rank: usize, is_column_major| {
        let axis = if is_column_major { 0 } else { rank.saturating_sub(1) };
        let unit_strides = 1u8.checked_shl(axis as u32).filter(|_| rank > 0).unwrap_or(0);
        let array = ArrayArgument::new(dtype, rank);
        ArgumentType::Array(ArrayArgument { unit_strides, is_convertible: true, ..array })
    };
    let (generator, dtype) = without_type(text);
    match generator.split_once(':') {
        _ if text.ends_with(".npy")
            && let Some(records) = npy::describe_records(Path::new(text)) =>
        {
            records
        }
        _ if text.ends_with(".npy") => match npy::describe(Path::new(text)) {
            Ok((dtype, rank, is_column_major)) => array(dtype, rank, is_column_major),
            Err(fault) => ArgumentType::Unusable(format!("{text}: {fault}")),
        },
        Some((kind, shape)) if GENERATORS.contains(&kind) => {
            array(dtype.unwrap_or(DType::F32), shape.split('x').count(), false)
        }
        _ if matches!(text, "true" | "True" | "false" | "False") => {
            ArgumentType::Scalar(DType::Bool)
        }
        _ if text.parse::<i128>().is_ok() => ArgumentType::Scalar(DType::I32),
        _ if text.parse::<f64>().is_ok() => ArgumentType::Float,
        _ => ArgumentType::Unusable(format!("'{text}'")),
    }
}

//! Checks a launch's arguments against the compiler's note of the parameters.

use std::borrow::Cow;

use oven_abi::signature::Parameter;

use crate::launch::Memref;
use crate::{Argument, memrefs};

/// The arguments as the code takes them, or what is wrong with them.
#[inline]
pub(crate) fn fit<'a>(
    parameters: Option<&'a [Parameter]>,
    arguments: &'a [Argument<'a>],
) -> Result<Cow<'a, [Argument<'a>]>, String> {
    let Some(parameters) = parameters.filter(|all| all.len() == arguments.len()) else {
        return check_fields(parameters, arguments).map(|()| arguments.into());
    };
    let mut has_memrefs = false;
    for (position, (parameter, given)) in parameters.iter().zip(arguments).enumerate() {
        has_memrefs |= parameter.layout().is_some();
        check(parameter, given).map_err(|fault| format!("argument {position} {fault}"))?;
    }
    Ok(if has_memrefs { memrefs::expand(parameters, arguments)?.into() } else { arguments.into() })
}

/// For code without a note, or a caller that passes each field of a memref by itself.
fn check_fields(
    parameters: Option<&[Parameter]>,
    arguments: &[Argument<'_>],
) -> Result<(), String> {
    let has_view = arguments.iter().any(has_view);
    let Some(parameters) = parameters else {
        return if has_view { Err("only code from `oven` takes a view".into()) } else { Ok(()) };
    };
    let fields = parameters.iter().flat_map(|it| std::iter::repeat_n(it, it.words()));
    if has_view || fields.clone().count() != arguments.len() {
        return Err(format!("expected {} arguments, got {}", parameters.len(), arguments.len()));
    }
    fields.zip(arguments).enumerate().try_for_each(|(position, (parameter, given))| {
        check(parameter, given).map_err(|fault| format!("argument {position} {fault}"))
    })
}

fn has_view(argument: &Argument<'_>) -> bool {
    matches!(argument.memref, Memref::Viewed(_))
}

/// The fault has no subject.
#[inline(always)]
fn check(parameter: &Parameter, given: &Argument<'_>) -> Result<(), String> {
    if has_view(given) && parameter.layout().is_none() {
        return Err("has a view, but is for no memref".into());
    }
    let end = given.extent.map(|extent| extent.start.saturating_add(extent.bytes));
    parameter.check(given.size, end.map(|end| end.saturating_sub(given.bits)))
}

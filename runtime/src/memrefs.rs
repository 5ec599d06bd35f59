//! Turns the argument for a memref parameter into the fields that the kernel takes.

use oven_abi::layout::{Descriptor, Layout, WORDS_BEFORE_POINTER};
use oven_abi::signature::Parameter;

use crate::launch::{Extent, Memref};
use crate::{Argument, View};

/// The arguments that the code takes, given one for each parameter.
pub(crate) fn expand<'a>(
    parameters: &'a [Parameter],
    arguments: &[Argument<'a>],
) -> Result<Vec<Argument<'a>>, String> {
    let mut fields = Vec::with_capacity(parameters.iter().map(Parameter::words).sum());
    for (position, (parameter, &argument)) in parameters.iter().zip(arguments).enumerate() {
        match parameter.layout() {
            Some(layout) => add_fields(&mut fields, layout, argument)
                .map_err(|fault| format!("argument {position} {fault}"))?,
            None => fields.push(argument),
        }
    }
    Ok(fields)
}

/// The fault has no subject.
fn add_fields<'a>(
    fields: &mut Vec<Argument<'a>>,
    layout: &'a Layout,
    argument: Argument<'a>,
) -> Result<(), String> {
    let fixed;
    let view = match argument.memref {
        Memref::Viewed(view) => view,
        _ => {
            let open = || format!("needs a view, which `Argument::memref` gives, to be a {layout}");
            fixed = layout.fixed_view().ok_or_else(open)?;
            &fixed
        }
    };
    let Descriptor { shift, numbers, span } = layout.describe(view)?;
    let (start, bytes) = (argument.bits.wrapping_add_signed(span.start), span.end - span.start);
    let extent = argument.extent.unwrap_or(Extent { start, bytes: bytes as u64 });
    let first =
        i128::from(argument.bits.wrapping_sub(extent.start) as i64) + i128::from(span.start);
    let end = first + i128::from(bytes);
    if bytes > 0 && (first < 0 || end > extent.bytes.into()) {
        return Err(format!(
            "has {view}, and so takes the bytes {first}..{end} of a buffer of {}",
            extent.bytes
        ));
    }
    fields.extend([Argument::from(0_u64); WORDS_BEFORE_POINTER]);
    fields.push(Argument {
        bits: argument.bits.wrapping_add_signed(shift),
        extent: Some(extent),
        memref: Memref::AlignedPointer(layout),
        ..argument
    });
    fields.extend(numbers.into_iter().map(Argument::from));
    Ok(())
}

/// The type and the view of the memref whose aligned pointer these fields start with, if they do.
pub(crate) fn of_fields<'a>(fields: &[Argument<'a>]) -> Option<(&'a Layout, View)> {
    let Memref::AlignedPointer(layout) = fields.first()?.memref else { return None };
    let numbers = fields.get(1..=layout.words_after_pointer())?;
    let numbers: Vec<_> = numbers.iter().map(|field| field.bits as i64).collect();
    let (sizes, strides) = numbers[1..].split_at(layout.sizes.len());
    Some((layout, View::new(numbers[0], sizes, strides)))
}

//! C passes a memref as a pointer, and the sizes and strides that its type leaves open.

use oven_abi::table::{Kernel, PARAMETER_MEMREF};
use oven_runtime::{Argument, View};

use crate::status::{Result, Status};

pub fn has_memrefs(kernel: &Kernel) -> bool {
    kernel.parameters().iter().any(|parameter| parameter.flags & PARAMETER_MEMREF != 0)
}

/// One argument for each parameter of the source, with its view if that is a memref.
pub fn group<'a>(
    kernel: &oven_runtime::Kernel,
    arguments: &[Argument<'a>],
) -> Result<Vec<(Argument<'a>, Option<View>)>> {
    let (mut rest, mut groups) = (arguments.iter(), Vec::new());
    while let Some(&argument) = rest.next() {
        let numbers = &mut rest.by_ref().map(|number| number.bits().cast_signed());
        let lacking = || Status::Argument.because("the table lacks a size or a stride of a memref");
        let view = kernel.layout(groups.len()).map(|it| it.complete(numbers).ok_or_else(lacking));
        groups.push((argument, view.transpose()?));
    }
    Ok(groups)
}

pub fn viewed<'a>((argument, view): &'a (Argument<'a>, Option<View>)) -> Argument<'a> {
    view.as_ref().map_or(*argument, |view| Argument::memref(*argument, view))
}

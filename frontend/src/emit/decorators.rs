//! `@ol.kernel` and `@ol.device`, and what else a `def` may say apart from its body.

use std::collections::BTreeSet;

use super::arguments::Arguments;
use super::{Frame, Session};
use crate::fault::{Fault, Result, Span, refuse};
use crate::names::vocabulary::{Builtin, OnRecords};
use crate::object::{FunctionId, KernelOptions, Object};

/// Any so many fit the 4 KiB that every NVIDIA header can pass to a kernel.
const MAX_PARAMETERS: usize = 512;

pub(super) fn misplaced_mark() -> Fault {
    Fault::new("`ol.kernel` can only decorate a function at the top level of the file")
}

/// Calling `ol.kernel`.
pub(super) fn kernel_options(frame: &Frame<'_, '_>, arguments: Arguments) -> Result<KernelOptions> {
    if !arguments.positional.is_empty() {
        return Err(misplaced_mark());
    }
    // `specialize` matters only to a launch from Python.
    let [block, restrict, _] = arguments.optional(["block", "restrict", "specialize"])?;
    let block = block.filter(|block| block.object != Object::NONE);
    let is_true = |flag: &Object| {
        flag.as_constant().map(|c| c.is_true()).ok_or_else(|| flag.is_not("a bool"))
    };
    Ok(KernelOptions {
        block: block.map(|block| block.apply(|it| block_shape(frame, it))).transpose()?,
        restrict: restrict.map_or(Ok(false), |restrict| restrict.apply(is_true))?,
    })
}

pub(super) fn block_shape(frame: &Frame<'_, '_>, block: &Object) -> Result<[u32; 3]> {
    let mut shape = [1; 3];
    if !(1..=3).contains(&block.items().len()) {
        refuse!("a block has 1 to 3 dimensions");
    }
    for (length, item) in shape.iter_mut().zip(block.items()) {
        *length = frame.fixed(item, "a block's size")?;
    }
    Ok(shape)
}

impl Session<'_> {
    /// Refuses a function whose meaning is more than its body. Gives the options of its marks.
    pub(super) fn check_plain(
        &mut self,
        id: FunctionId,
        is_entry: bool,
    ) -> Result<Vec<(KernelOptions, Span)>> {
        let (definition, mut promises) = (self.files.function(id), Vec::new());
        let span = |range| Span { file: id.file, range };
        let refusal = |range, message: &str| Err(Fault::new(message).at(span(range)));
        for (decorator, place) in self.host.decorators(self, id) {
            match decorator? {
                Object::KernelMark(options) => promises.push((options, place)),
                Object::Builtin(Builtin::Kernel | Builtin::Device | Builtin::Autotune) => {}
                Object::Builtin(Builtin::OnRecords(OnRecords::Decorator(_)))
                    if self.files.scope(id).is_some() => {}
                _ => {
                    return refusal(
                        place.range,
                        "device code takes only `@ol.kernel` and `@ol.device`",
                    );
                }
            }
        }
        let (parameters, mut seen) = (&definition.parameters, BTreeSet::new());
        if parameters.len() > MAX_PARAMETERS {
            let message = format!("this function is over the limit of {MAX_PARAMETERS} parameters");
            return refusal(definition.name.range, &message);
        }
        if let Some(name) = parameters.iter().map(|p| p.name()).find(|name| !seen.insert(&name.id))
        {
            return refusal(name.range, &format!("two parameters are named `{name}`"));
        }
        match parameters.vararg.as_ref().or(parameters.kwarg.as_ref()).filter(|_| is_entry) {
            Some(starred) => refusal(
                starred.range,
                "a kernel or an exported function cannot take `*` or `**` parameters",
            ),
            None if definition.is_async => {
                refusal(definition.name.range, "device code cannot be `async`")
            }
            None => Ok(promises),
        }
    }
}

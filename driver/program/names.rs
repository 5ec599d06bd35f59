//! MLIR forgets the names of values, but a report is easier to read with them.

use std::collections::HashSet;

use oven_bridge::ir::Ir;
use oven_dialect::attributes::NAME;

use crate::source::Kind;
use crate::{Source, kernel};

/// Calls each parameter of a kernel what the text calls it, unless the kernel names any itself.
pub(super) fn name_parameters(ir: &Ir, source: &Source) {
    let Kind::Mlir(file) = &source.0 else { return };
    let Ok(text) = str::from_utf8(&file.bytes) else { return };
    let lines: Vec<_> = text.split('\n').collect();
    for kernel in kernel::outlined(ir) {
        let (values, mut taken) = (kernel.defined_values(), HashSet::new());
        if (0..values.len()).any(|at| kernel.argument_attribute(at, NAME.name).is_some()) {
            continue;
        }
        let name_of = |position: usize| {
            let place = values.get(position)?.location().positions().into_iter().next()?;
            let line = lines.get((place.line as usize).checked_sub(1)?)?;
            name_at(line, (place.column as usize).checked_sub(1)?)
                .filter(|_| place.file == file.name)
        };
        kernel.edit_argument_attributes(|position, attributes| {
            let name = name_of(position).filter(|&name| taken.insert(name));
            attributes.extend(name.map(|name| (NAME.name, ir.context().string(name))));
        });
    }
}

/// An argument's location is that of its name, and a result's that of the op after the `=`.
fn name_at(line: &str, column: usize) -> Option<&str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "%_$.-".contains(c);
    let (before, after) = line.split_at_checked(column)?;
    let name = match after.starts_with('%') {
        true => after.split(|c| !is_in_name(c)).next()?,
        false => before.trim().strip_suffix('=')?.trim_end(),
    };
    (name.starts_with('%') && name.chars().all(is_in_name)).then_some(name)
}

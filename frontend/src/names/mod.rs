//! What each name refers to, found from the syntax alone.

pub(crate) mod changes;
mod flows;
pub(crate) mod globals;
pub(crate) mod locals;
pub(crate) mod marks;
mod origins;
pub(crate) mod top_level;
pub(crate) mod vocabulary;

use crate::files::{File, Modules};

/// Finds what the files' host code does that matters to their kernels.
pub(crate) fn study_host_code(
    files: &[File],
    modules: &Modules,
) -> (changes::Changes, marks::Marks) {
    let mut origins = origins::Origins::new(files, modules);
    (changes::Changes::of(&mut origins), marks::Marks::of(&mut origins))
}

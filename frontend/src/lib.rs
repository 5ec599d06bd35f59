//! Turns a Python file of kernels into a [`Program`], without running it.
//!
//! - `names` finds what each name refers to.
//! - `constant` folds expressions as Python does.
//! - `typing` holds the rules of promotion, and of paths that join.
//! - `precision` tells an `f32` that the user asked for from one that nobody did.
//! - `widths` chooses which of the latter need 64 bits.
//! - `emit` walks each function once for each set of argument types, and calls the builder.

mod constant;
mod define;
mod emit;
mod extent;
mod fault;
mod files;
mod format_spec;
mod names;
mod object;
mod precision;
mod sequence;
mod typing;
mod widths;

use oven_bridge::Report;
use oven_dialect::builder::Program;

pub use define::Define;
pub use files::SourceFile;
pub use names::vocabulary::language_names;

/// What to compile, and how.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// The only kernel to compile.
    pub kernel: Option<String>,
    /// Values for `constexpr` parameters.
    pub defines: Vec<Define>,
    /// Whether a product in a sum stays apart from it.
    pub no_fma: bool,
    /// What `ol.target()` gives, if the target is known.
    pub platform: Option<&'static str>,
}

/// Why there is no program.
#[derive(Debug)]
pub enum Refusal {
    /// The source has errors, which are in [`Outcome::reports`].
    Source,
    /// The options name something that the source lacks.
    Options(String),
}

/// What the front end made of a file.
#[derive(Debug)]
pub struct Outcome {
    /// The kernels and exported functions.
    pub program: Result<Program, Refusal>,
    /// The errors.
    pub reports: Vec<Report>,
    /// The file itself, and those that it imports.
    pub files: Vec<SourceFile>,
}

/// Compiles a file. `import` finds a module by its dotted name, if it is a file of the user's.
pub fn compile(
    source: SourceFile,
    import: &dyn Fn(&str) -> Option<SourceFile>,
    options: &Options,
) -> Outcome {
    let files = files::Files::load(source, import);
    let (program, reports) = emit::program(&files, options);
    Outcome { program, reports, files: files.into_sources() }
}

/// A kernel, as far as it is known before its `constexpr` parameters have values.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Declaration {
    /// Its name.
    pub name: String,
    /// The names of its `constexpr` parameters.
    pub constexprs: Vec<String>,
}

/// Lists the kernels of a file without compiling them. If an error hides them, [`compile`] tells it.
pub fn declarations(
    source: SourceFile,
    import: &dyn Fn(&str) -> Option<SourceFile>,
) -> Option<Vec<Declaration>> {
    emit::declarations(&files::Files::load(source, import))
}

/// The refusal of a name that none of a file's kernels has.
pub fn no_such_kernel<'n>(wanted: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    let names = Vec::from_iter(names).join(", ");
    let names = if names.is_empty() { "none" } else { &names };
    format!("there is no kernel '{wanted}'; the file has {names}")
}

//! Turns kernels in Python into a [`Program`], without running them.
//!
//! - `modules` studies a file and its imports, and a [`snapshot`] holds the objects of a running
//!   program. Either tells `emit` what the names around a function mean.
//! - `constant` folds expressions as Python does.
//! - `typing` holds the rules of promotion, and of paths that join.
//! - `precision` tells an `f32` that the user asked for from one that nobody did.
//! - `widths` chooses which of the latter need 64 bits.
//! - `emit` walks each function once for each set of argument types, and calls the builder.

mod argument_type;
mod complex;
mod compound;
mod constant;
mod define;
mod element_type;
mod emit;
mod extent;
mod fault;
mod files;
mod format_spec;
mod layout;
mod modules;
mod names;
mod object;
mod precision;
mod record;
mod sequence;
pub mod snapshot;
mod typing;
mod widths;

use std::collections::BTreeMap;

use oven_dialect::builder::Program;
use oven_report::Report;

use emit::host::Live;
use files::Files;
use modules::Modules;
use object::FunctionId;
use snapshot::{Excerpt, Outline, Snapshot};

pub use argument_type::{ArgumentType, ArrayArgument};
pub use define::Define;
pub use element_type::ElementType;
pub use files::SourceFile;
pub use names::vocabulary::language_names;

/// What to compile, and how.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// The only kernel to compile.
    pub kernel: Option<String>,
    /// Values for `constexpr` parameters.
    pub defines: Vec<Define>,
    /// The types of arguments, by parameter.
    pub argument_types: BTreeMap<String, ArgumentType>,
    /// Whether a product in a sum stays apart from it.
    pub no_fma: bool,
    /// What `ol.target()` gives, if the target is known.
    pub platform: Option<&'static str>,
    /// Set if each launch has one thread for each element of a shape.
    pub over: Option<Over>,
}

/// How the threads of a launch cover a shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Over {
    /// The number of its dimensions.
    pub rank: usize,
    /// Whether all threads lie along x.
    pub is_flat: bool,
}

/// Why there is no program.
#[derive(Debug)]
pub enum Refusal {
    /// The source has errors, which are in [`Outcome::reports`].
    Source,
    /// The options name something that the source lacks.
    Options(String),
    /// The type of an argument contradicts its parameter's annotation.
    Argument(String),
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
    let (files, modules) = Modules::load(source, import);
    let (program, reports) = emit::program(&files, &modules, options);
    Outcome { program, reports, files: files.into_sources() }
}

/// Finds what a [`Snapshot`] must hold for a function, or why its text is no definition.
pub fn outline(function: &Excerpt) -> Result<Outline, Vec<Report>> {
    let files = Files::of_functions([function])?;
    let id = FunctionId { file: Files::MAIN, statement: 0 };
    Ok(Outline::of(files.get(id.file), files.function(id)))
}

/// Compiles a kernel of a running program.
pub fn compile_snapshot(snapshot: &Snapshot, options: &Options) -> Outcome {
    let sources = snapshot.functions.iter().map(|function| &function.source);
    let (program, reports) = match Files::of_functions(sources) {
        Ok(files) => emit::program(&files, &Live::new(snapshot), options),
        Err(reports) => (Err(Refusal::Source), reports),
    };
    let files = snapshot.files.clone().into_iter();
    let files = files.map(|(name, text)| SourceFile { name, bytes: text.into() });
    Outcome { program, reports, files: files.collect() }
}

/// A kernel, as far as it is known before its `constexpr` parameters have values.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Declaration {
    /// Its name.
    pub name: String,
    /// The names of its `constexpr` parameters.
    pub constexprs: Vec<String>,
    /// The names of the others, each with whether its default is `None`.
    pub parameters: Vec<(String, bool)>,
}

/// Lists the kernels of a file without compiling them. If an error hides them, [`compile`] tells it.
pub fn declarations(
    source: SourceFile,
    import: &dyn Fn(&str) -> Option<SourceFile>,
) -> Option<Vec<Declaration>> {
    let (files, modules) = Modules::load(source, import);
    emit::declarations(&files, &modules)
}

/// The refusal of a name that none of a file's kernels has.
pub fn no_such_kernel<'n>(wanted: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    let names = Vec::from_iter(names).join(", ");
    let names = if names.is_empty() { "none" } else { &names };
    format!("there is no kernel '{wanted}'; the file has {names}")
}

use std::fmt::Display;
use std::pin::Pin;
use std::str::FromStr;

use super::DialectDefinition;
use crate::Failed;
use crate::ffi::pass::RawPass;
use crate::ffi::{self, contain_panic};
use crate::ir::{Ir, Op, Registry};

/// A pass on `builtin.module`, or a pipeline of passes.
pub struct PassDefinition {
    /// Its flag, and its name in a pipeline.
    pub name: &'static str,
    /// One line for `--help`.
    pub summary: &'static str,
    /// Its options.
    pub options: &'static [OptionDefinition],
    /// The dialect that is loaded, with its dependencies, before the pass runs.
    pub dialect: &'static DialectDefinition,
    /// What it does.
    pub action: Action,
}

/// What a [`PassDefinition`] does.
pub enum Action {
    /// Edits the IR.
    Pass(fn(&mut PassRun<'_>) -> Result<(), Failed>),
    /// Stands for other passes, in MLIR's syntax for pipelines. An `Err` refuses the options.
    Pipeline(fn(&Options) -> Result<String, String>),
}

/// An option of a pass: `name=value`.
#[derive(Clone, Copy)]
pub struct OptionDefinition {
    /// Its name.
    pub name: &'static str,
    /// One line for `--help`.
    pub help: &'static str,
}

/// The options that a pass was given.
pub struct Options(Vec<(&'static str, String)>);

impl Options {
    /// The value of an option, if it was given. The error is the one from parsing it.
    pub fn get<T: FromStr<Err: Display>>(
        &self,
        option: OptionDefinition,
    ) -> Result<Option<T>, String> {
        let given = self.0.iter().find(|(name, value)| *name == option.name && !value.is_empty());
        let value = given.map(|(_, value)| value.parse()).transpose();
        value.map_err(|fault| format!("option '{}': {fault}", option.name))
    }
}

/// One run of a pass on one module.
pub struct PassRun<'p> {
    raw: Pin<&'p mut RawPass>,
    ir: Ir,
    options: Options,
}

impl PassRun<'_> {
    /// The module.
    pub fn ir(&self) -> &Ir {
        &self.ir
    }

    /// The value of an option, if it was given. One that does not parse is reported.
    pub fn option<T: FromStr<Err: Display>>(
        &self,
        option: OptionDefinition,
    ) -> Result<Option<T>, Failed> {
        self.options.get(option).map_err(|fault| self.ir.root().location().error(fault))
    }

    /// Runs other passes on each op that `select` picks. None of those may lie inside another.
    pub fn run_nested(
        &mut self,
        pipeline: &str,
        select: impl for<'a> FnOnce(&'a Ir) -> Vec<Op<'a>>,
    ) -> Result<(), Failed> {
        let selected = select(&self.ir);
        let distinct: std::collections::HashSet<_> = selected.iter().copied().collect();
        for op in &selected {
            assert!(op.ancestors().any(|outer| outer == self.ir.root()), "the op is not in the IR");
            assert!(!op.ancestors().any(|outer| distinct.contains(&outer)), "nested selection");
        }
        let selected: Vec<_> = selected.into_iter().map(|op| op.0).collect();
        self.ir.free_erased();
        for op in selected {
            // SAFETY: the op is in the pass's module and outside the others, so their passes leave
            // it alone. The exclusive borrow rules out other handles.
            if !unsafe { ffi::pass::run_nested_pipeline(self.raw.as_mut(), pipeline, Op::new(op)) }
            {
                return Err(Failed);
            }
        }
        Ok(())
    }
}

/// Called from C++, with indices below the counts.
impl PassDefinition {
    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn summary(&self) -> &'static str {
        self.summary
    }

    pub(crate) fn is_pipeline(&self) -> bool {
        matches!(self.action, Action::Pipeline(_))
    }

    pub(crate) fn option_count(&self) -> usize {
        self.options.len()
    }

    pub(crate) fn option_name(&self, index: usize) -> &'static str {
        self.options[index].name
    }

    pub(crate) fn option_help(&self, index: usize) -> &'static str {
        self.options[index].help
    }

    pub(crate) fn register_dialect_hook(&self, registry: Registry<'_>) {
        ffi::dialect::register_dialect(registry, self.dialect);
    }

    /// Leaves the pipeline in `output`, or else the fault.
    pub(crate) fn expand_hook(&self, values: Vec<String>, output: &mut String) -> bool {
        let Action::Pipeline(expand) = self.action else { return false };
        let expansion = contain_panic(|| expand(&self.named(values))).flatten();
        let succeeded = expansion.is_ok();
        *output = expansion.unwrap_or_else(|fault| format!("{}: {fault}", self.name));
        succeeded
    }

    pub(crate) fn run_hook(
        &self,
        raw: Pin<&mut RawPass>,
        module: Op<'_>,
        values: Vec<String>,
    ) -> bool {
        let Action::Pass(run) = self.action else { return false };
        let mut pass = PassRun { raw, ir: Ir::new(module), options: self.named(values) };
        let outcome = contain_panic(|| run(&mut pass));
        outcome.unwrap_or_else(|panic| Err(module.location().error(panic))).is_ok()
    }

    fn named(&self, values: Vec<String>) -> Options {
        Options(self.options.iter().map(|option| option.name).zip(values).collect())
    }
}

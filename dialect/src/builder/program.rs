use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::error::require;
use super::statement::{Body, Position, Slot, SlotInfo};
use super::{Builder, Result, Type, Value, prune, structure};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Linkage {
    Kernel { block: Option<[u32; 3]>, restrict: bool },
    Device,
}

#[derive(Clone)]
pub(super) struct Parameter {
    pub(super) name: String,
    pub(super) slot: Slot,
}

#[derive(Clone)]
pub(super) struct Definition {
    pub(super) name: String,
    pub(super) linkage: Linkage,
    pub(super) position: Position,
    pub(super) parameters: Vec<Parameter>,
    pub(super) results: Vec<Slot>,
    pub(super) slots: Vec<SlotInfo>,
    pub(super) names: HashMap<Slot, String>,
    pub(super) body: Body,
    /// For each parameter, whether it bears on more than the results. It is found when first asked.
    pub(super) effective: OnceLock<Vec<bool>>,
}

/// A finished kernel or device function. Only a finished one can be called, so none is recursive.
#[derive(Clone)]
pub struct Function(pub(super) Arc<Definition>);

impl Function {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The types of its parameters.
    pub fn parameter_types(&self) -> Vec<Type> {
        self.0.parameters.iter().map(|parameter| self.0.slots[parameter.slot].ty).collect()
    }

    /// The types of its results.
    pub fn result_types(&self) -> Vec<Type> {
        self.0.results.iter().map(|&slot| self.0.slots[slot].ty).collect()
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Function").field(&self.name()).finish()
    }
}

impl Builder {
    /// Ends the function, which returns these values. A kernel returns none.
    pub fn finish(self, results: &[Value]) -> Result<Function> {
        let results = self.slots(results)?;
        let mut state = self.state.into_inner();
        require!(!state.name.is_empty(), "a function needs a name");
        require!(
            results.is_empty() || state.linkage == Linkage::Device,
            "a kernel returns nothing"
        );
        let body = state.scopes.take_body(0);
        let mut body = structure::remove_jumps(body, &mut state.slots);
        prune::prune(&mut body, &results, state.slots.len());
        Ok(Function(Arc::new(Definition {
            name: state.name,
            linkage: state.linkage,
            position: state.defined_at,
            parameters: state.parameters,
            results,
            slots: state.slots,
            names: state.names,
            body,
            effective: OnceLock::new(),
        })))
    }
}

/// Kernels and exported device functions. The functions that they call come along.
#[derive(Debug, Clone, Default)]
pub struct Program {
    pub(super) exports: Vec<Function>,
}

impl From<Function> for Program {
    /// The program of one kernel, or of one exported device function.
    fn from(function: Function) -> Self {
        Self { exports: vec![function] }
    }
}

impl Program {
    /// An empty program.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a kernel, or exports a device function.
    pub fn add(&mut self, function: Function) -> Result<()> {
        let name = function.name();
        require!(
            self.exports.iter().all(|other| other.name() != name),
            "'{name}' is defined twice"
        );
        self.exports.push(function);
        Ok(())
    }
}

//! Whole programs: host code that launches kernels. `docs/programs.md` describes them.
//!
//! The host code becomes a shared library for this machine. Each of its calls for a launch, for memory
//! or for a function of MLIR's runner libraries comes back to [`execute`].

mod compile;
mod execute;
mod imports;
mod library;
mod memory;
mod names;
mod printing;

use crate::check::Instrumented;
use crate::{Diagnostics, Kernel, SourcePosition};
pub(crate) use compile::{compile, instrument};
pub(crate) use execute::{Ending, HostArgument, Request};
pub(crate) use memory::Memory;

/// A compiled program, whose device code is a `D`.
pub(crate) struct Program<D> {
    pub(crate) host: Host,
    pub(crate) device: D,
    pub(crate) warnings: Diagnostics,
}

/// Device code to load. A program that launches nothing has none.
pub(crate) type Loadable = Option<Vec<u8>>;

/// Device code for the checker, in the order of [`Host::kernels`].
pub(crate) type Checkable = Vec<Instrumented>;

/// The compiled host code.
pub(crate) struct Host {
    /// Those that it launches.
    pub(crate) kernels: Vec<Kernel>,
    code: Vec<u8>,
    entry: String,
    result: Returned,
    imports: Vec<imports::Action>,
    sites: Vec<Site>,
}

/// What the entry returns.
#[derive(Clone, Copy)]
enum Returned {
    Nothing,
    I32,
    I64,
    F32,
    F64,
}

/// A launch or an assertion of the host code.
struct Site {
    positions: Vec<SourcePosition>,
    /// The kernel's name, or the assertion's message.
    text: String,
}

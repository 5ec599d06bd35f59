//! Launches as custom calls of XLA, for `oven.jax`.
//!
//! A `plan` is a launch that JAX has traced. Lowering makes a `program` of it, which holds the code and
//! is the custom call's only attribute. The `handler` runs that, and needs nothing else of the process.

mod ffi;
pub(crate) mod handler;
pub(crate) mod plan;
pub(crate) mod program;
mod tuning;

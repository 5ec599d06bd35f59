//! Rewrites the stock ops of device code as the few that every target lowers: `oven`, `arith`,
//! `math`, `scf.if`, `scf.for` and `scf.while`, on scalars and on vectors of one dimension.

mod decompose;
pub(crate) mod gpu;
pub(crate) mod memrefs;

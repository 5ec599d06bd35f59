//! The launch contract: what the compiler, the code that it generates and whatever launches or checks
//! that code must agree on. It depends on nothing, so each of them can depend on it.

pub mod amd_report;
mod assumption;
pub mod cpu;
mod dtype;
pub mod layout;
pub mod limits;
pub mod over;
pub mod plan;
pub mod signature;
mod swizzle;
pub mod table;
mod view;

pub use assumption::{Assumption, Quantity};
pub use dtype::DType;
pub use swizzle::Swizzle;
pub use view::View;

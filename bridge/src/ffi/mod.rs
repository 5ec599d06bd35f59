//! The calls between Rust and C++. Each module matches the headers of its name in `cpp/`.
#![allow(
    clippy::needless_lifetimes,
    clippy::missing_safety_doc,
    reason = "cxx wants lifetimes spelt out, and a function that has them marked unsafe"
)]

pub(crate) mod dialect;
pub(crate) mod ir;
pub(crate) mod pass;

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs Rust code that C++ called. A panic comes back as a message instead of unwinding there.
pub(crate) fn contain_panic<T>(call: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
        format!("internal compiler error: {}", text.unwrap_or("a panic"))
    })
}

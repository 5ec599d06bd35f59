//! The runtime against the stand-in drivers, which refuse what a real one would.

mod capture;
mod common;
mod cuda;
mod hip;
mod limits;
mod stand_in;
mod streams;

use oven_runtime::{Argument, Kernel, Launch, Result};

fn launch(kernel: &Kernel, shared_bytes: u32, arguments: &[Argument<'_>]) -> Result<()> {
    let launch = Launch::new([1; 3], [1; 3]).with_shared_bytes(shared_bytes);
    // SAFETY: a stand-in runs no kernel in this process.
    unsafe { kernel.launch(&launch, arguments) }
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, part: &str) {
    let message = outcome.err().expect("the call should fail").to_string();
    assert!(message.contains(part), "{message}");
}

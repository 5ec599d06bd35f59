//! Keeps MLIR contexts between compilations. Making one takes as long as optimising a small kernel.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use oven_bridge::ir::Context;
use oven_lowering::EXTENSION;

/// A context frees no attribute or location, so it is retired after this much work.
const WORKING_LIFE: Duration = Duration::from_millis(500);

static IDLE: Mutex<Vec<(Context, Duration)>> = Mutex::new(Vec::new());

/// Lends a context that no other thread has, and that holds no reports.
pub(crate) fn with_used<T>(work: impl FnOnce(&Context) -> T) -> T {
    // A child process may inherit the lock, so nobody waits for it.
    let idle = IDLE.try_lock().ok().and_then(|mut idle| idle.pop());
    let (context, worked) = idle.unwrap_or_else(|| (Context::new(&EXTENSION), Duration::ZERO));
    context.take_reports();
    let start = Instant::now();
    let result = work(&context);
    let worked = worked + start.elapsed();
    if worked < WORKING_LIFE
        && let Ok(mut idle) = IDLE.try_lock()
    {
        idle.push((context, worked));
    }
    result
}

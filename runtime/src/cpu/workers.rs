//! The threads that run a grid's blocks.

use std::sync::{Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

/// This process's pool. A forked child inherits none of its parent's threads, so it makes its own.
pub(super) fn pool() -> Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let (mut known, process) =
        (POOL.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    if let Some((_, pool)) = known.filter(|&(owner, _)| owner == process) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().thread_name(|number| format!("oven-{number}")).build();
    let pool = pool.map_err(|error| Error::System(format!("cannot start threads: {error}")))?;
    Ok(known.insert((process, Box::leak(Box::new(pool)))).1)
}

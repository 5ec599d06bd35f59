use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::PyResult;
use rustc_hash::FxHashMap;

/// The most versions that one table keeps. The cache on disk has the rest.
const MAX_VERSIONS: u64 = 256;

/// A table of what has been compiled. It drops its oldest entry when it is full.
pub(super) struct Versions<T>(Mutex<(Numbered<T>, u64)>);

type Numbered<T> = FxHashMap<Box<[u64]>, (u64, Arc<T>)>;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T> Versions<T> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    /// No lock is held while a version is made or dropped: either may release the GIL.
    pub(super) fn get(&self, key: &[u64], make: impl FnOnce() -> PyResult<T>) -> PyResult<Arc<T>> {
        if let Some((_, known)) = lock(&self.0).0.get(key) {
            return Ok(known.clone());
        }
        self.renew(key, make)
    }

    /// The same, but it replaces any version that the key has.
    pub(super) fn renew(
        &self,
        key: &[u64],
        make: impl FnOnce() -> PyResult<T>,
    ) -> PyResult<Arc<T>> {
        let made = Arc::new(make()?);
        let _old = self.insert(key, made.clone());
        Ok(made)
    }

    /// Returns the versions that leave the table.
    fn insert(&self, key: &[u64], version: Arc<T>) -> Vec<(u64, Arc<T>)> {
        let (table, count) = &mut *lock(&self.0);
        *count += 1;
        let replaced = table.insert(key.into(), (*count, version));
        let oldest = table.extract_if(|_, (number, _)| *number + MAX_VERSIONS <= *count);
        oldest.map(|(_, entry)| entry).chain(replaced).collect()
    }

    /// Visits each version, or none if the table is locked.
    pub(super) fn try_each<E>(&self, mut visit: impl FnMut(&T) -> Result<(), E>) -> Result<(), E> {
        let Ok(table) = self.0.try_lock() else { return Ok(()) };
        table.0.values().try_for_each(|(_, version)| visit(version))
    }
}

//! Things that are made once and kept for the life of the process.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError, RwLock};

use crate::status::Result;

pub struct Cache<K, V: 'static> {
    made: RwLock<BTreeMap<K, &'static V>>,
    /// A lock of its own, so that a slow load holds up no launch of what is loaded already.
    making: Mutex<()>,
}

impl<K: Ord, V> Cache<K, V> {
    pub const fn new() -> Self {
        Self { made: RwLock::new(BTreeMap::new()), making: Mutex::new(()) }
    }

    /// A failure is not kept, so the next call tries again.
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<&'static V> {
        let known = || self.made.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied();
        if let Some(value) = known() {
            return Ok(value);
        }
        let _turn = self.making.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = known() {
            return Ok(value);
        }
        let value = Box::leak(Box::new(make()?));
        self.made.write().unwrap_or_else(PoisonError::into_inner).insert(key, value);
        Ok(value)
    }
}

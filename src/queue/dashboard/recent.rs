//! A small table that all requests share, and that forgets.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::lock;

const MOST_ENTRIES: usize = 1000;

pub struct Recent<K, V>(Mutex<HashMap<K, (V, Instant)>>);

impl<K: Eq + Hash, V: Clone> Recent<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        let entries = lock(&self.0);
        let (value, expiry) = entries.get(key)?;
        (Instant::now() < *expiry).then(|| value.clone())
    }

    pub fn insert(&self, key: K, value: V, lifetime: Duration) {
        let mut entries = lock(&self.0);
        if entries.len() >= MOST_ENTRIES {
            entries.clear();
        }
        entries.insert(key, (value, Instant::now() + lifetime));
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

//! A map whose changes can be undone, for what holds only until the end of a block.

use std::hash::Hash;

use super::Map;

pub(super) struct Scoped<K, V> {
    entries: Map<K, V>,
    /// Each key that was changed, with the value that it had.
    log: Vec<(K, Option<V>)>,
}

/// A state to which a [`Scoped`] can return.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Self { entries: Map::default(), log: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash, V> Scoped<K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        self.entries.get(key)
    }

    pub fn insert(&mut self, key: K, value: V) {
        let old = self.entries.insert(key.clone(), value);
        self.log.push((key, old));
    }

    pub fn mark(&self) -> Mark {
        Mark(self.log.len())
    }

    pub fn restore(&mut self, mark: Mark) {
        for (key, old) in self.log.drain(mark.0..).rev() {
            match old {
                Some(old) => self.entries.insert(key, old),
                None => self.entries.remove(&key),
            };
        }
    }
}

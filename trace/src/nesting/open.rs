//! Tables of what has been opened and not yet closed.

use std::collections::BTreeSet;

use wakeline_core::events::Allocation;
use wakeline_core::internal::Handle;

use super::edge::{Key, REGION};
use crate::map::Map;
use crate::tuning::IDLE_THREADS_KEPT;

/// The regions and operations that are open, each with a value. Regions nest on their thread.
/// An operation may end out of order, and on any thread.
pub(crate) struct OpenPairs<T> {
    values: Map<Handle, T>,
    in_order: BTreeSet<Handle>,
    /// For each thread, the ticks of its open regions, innermost last.
    regions: Map<u32, Vec<u64>>,
    operations: Map<Key, Handle>,
}

impl<T> Default for OpenPairs<T> {
    fn default() -> Self {
        let (values, in_order, regions, operations) = Default::default();
        Self { values, in_order, regions, operations }
    }
}

impl<T> OpenPairs<T> {
    /// Opens a region or an operation. If an operation with the same key was still open, this
    /// replaces it and returns its value.
    pub fn open(&mut self, key: Key, handle: Handle, value: T) -> Option<T> {
        self.values.insert(handle, value);
        self.in_order.insert(handle);
        if key == REGION {
            self.regions.entry(handle.0).or_default().push(handle.1);
            return None;
        }
        let replaced = self.operations.insert(key, handle)?;
        self.remove(replaced)
    }

    /// Closes the operation with this key, or the innermost region of `thread`.
    pub fn close(&mut self, key: Key, thread: u32) -> Option<T> {
        let handle = if key == REGION {
            let ticks = self.regions.get_mut(&thread)?;
            let innermost = ticks.pop()?;
            if ticks.is_empty() && self.regions.len() > IDLE_THREADS_KEPT {
                self.regions.remove(&thread);
            }
            (thread, innermost)
        } else {
            self.operations.remove(&key)?
        };
        self.remove(handle)
    }

    fn remove(&mut self, handle: Handle) -> Option<T> {
        self.in_order.remove(&handle);
        self.values.remove(&handle)
    }

    /// The latest bracket that `thread` opened at or before `tick` and that is still open.
    pub fn innermost(&self, (thread, tick): Handle) -> Option<(Handle, &T)> {
        let last = self.in_order.range((thread, 0)..=(thread, tick)).next_back()?;
        Some((*last, &self.values[last]))
    }

    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.values.get_mut(&handle)
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn into_values(mut self) -> impl Iterator<Item = T> {
        self.in_order.into_iter().filter_map(move |handle| self.values.remove(&handle))
    }
}

/// The memory blocks that are allocated, each with a value. Blocks of size 0 may be equal in every
/// field, so each key has a list.
pub(crate) struct Blocks<T>(Map<Allocation, Vec<T>>);

impl<T> Default for Blocks<T> {
    fn default() -> Self {
        Self(Map::default())
    }
}

impl<T> Blocks<T> {
    pub fn allocate(&mut self, block: Allocation, value: T) {
        self.0.entry(block).or_default().push(value);
    }

    pub fn free(&mut self, block: &Allocation) -> Option<T> {
        let alike = self.0.get_mut(block)?;
        let value = alike.pop();
        if alike.is_empty() {
            self.0.remove(block);
        }
        value
    }

    pub fn into_values(self) -> impl Iterator<Item = T> {
        self.0.into_values().flatten()
    }
}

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

    /// What is open. On each thread, a bracket comes before the one that encloses it.
    pub fn innermost_first(&self) -> impl Iterator<Item = (Handle, &T)> {
        self.in_order.iter().rev().map(|handle| (*handle, &self.values[handle]))
    }

    pub fn into_values(mut self) -> impl Iterator<Item = T> {
        self.in_order.into_iter().filter_map(move |handle| self.values.remove(&handle))
    }
}

/// The memory blocks that are allocated, each with a value.
pub(crate) struct Blocks<T> {
    /// Blocks of size 0 may be equal in every field, so each key has a list.
    by_key: Map<Allocation, Vec<T>>,
    is_kokkos: bool,
}

impl<T> Default for Blocks<T> {
    fn default() -> Self {
        Self::new(false)
    }
}

impl<T> Blocks<T> {
    /// A free must repeat every field of its allocation, except in a trace of C++ Kokkos. There the
    /// space and the address decide, since a free may have another size, no label, or a label that
    /// was cut short.
    pub fn new(is_kokkos: bool) -> Self {
        Self { by_key: Map::default(), is_kokkos }
    }

    pub fn allocate(&mut self, block: Allocation, value: T) {
        let key = self.address_key(&block).unwrap_or(block);
        self.by_key.entry(key).or_default().push(value);
    }

    pub fn free(&mut self, block: &Allocation) -> Option<T> {
        let address_key = self.address_key(block);
        let key = address_key.as_ref().unwrap_or(block);
        let alike = self.by_key.get_mut(key)?;
        let value = alike.pop();
        if alike.is_empty() {
            self.by_key.remove(key);
        }
        value
    }

    fn address_key(&self, block: &Allocation) -> Option<Allocation> {
        let Allocation { space, address, .. } = block;
        let key = || Allocation { space: space.clone(), address: *address, ..Default::default() };
        (self.is_kokkos && *address != 0).then(key)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.by_key.values().flatten()
    }
}

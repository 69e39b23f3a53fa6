//! The temporary memory of sorts: a place for each key and each value.
//!
//! Fresh pages cost as much as a short sort. So the process keeps one block of bounded size for the
//! next sort. A graph holds one block, for its largest sort.

use std::sync::Mutex;

use wakeline_core::Result;
use wakeline_core::internal::lock;

use super::memory::HostMemory;
use super::space::Cpu;
use super::tuning::{CACHE_LINE_BYTES, MAX_KEPT_SORT_BYTES};
use crate::graph::Schedule;
use crate::launch::{Launch, LaunchKind, cannot_launch, no_room_to_sort};

/// Memory with any contents, and its size.
type Block = (HostMemory, usize);

static KEPT: Mutex<Option<Block>> = Mutex::new(None);

/// It is empty for launches that need no storage.
pub(crate) struct SortStorage(Option<Block>);

impl SortStorage {
    #[inline]
    pub fn for_launch(launch: &Launch<'_, Cpu>) -> Result<Self> {
        match bytes_for(launch) {
            0 => Ok(Self(None)),
            bytes => Self::take(bytes),
        }
    }

    pub fn for_graph(schedule: &Schedule<'_, Cpu>) -> Result<Self> {
        let Some(largest) = schedule.launches().into_iter().max_by_key(|it| bytes_for(it)) else {
            return Ok(Self(None));
        };
        Self::for_launch(largest).map_err(|cause| cannot_launch(&largest.label, cause))
    }

    fn take(bytes: usize) -> Result<Self> {
        let kept = lock(&KEPT).take();
        if let Some(block) = kept.filter(|(_, size)| *size >= bytes) {
            return Ok(Self(Some(block)));
        }
        let memory = HostMemory::zeroed(bytes).map_err(|it| no_room_to_sort(bytes as u64, it))?;
        Ok(Self(Some((memory, bytes))))
    }

    /// The places for `len` keys and values, if the storage was made for a sort of them.
    pub fn places<K, V>(&self, len: usize) -> (*mut K, *mut V) {
        let (memory, size) = self.0.as_ref().expect("it was made for a sort");
        let (first, values_at) = (memory.first().as_ptr(), padded(len * size_of::<K>()));
        assert!(values_at + len * size_of::<V>() <= *size);
        (first.cast(), first.wrapping_add(values_at).cast())
    }
}

#[inline]
fn bytes_for(launch: &Launch<'_, Cpu>) -> usize {
    if launch.kind != LaunchKind::Sort {
        return 0;
    }
    let views = launch.arguments.views.iter();
    views.map(|view| padded(launch.domain.len * view.window.buffer.element_bytes)).sum()
}

/// A size in whole cache lines, which keeps the alignment of any element.
fn padded(bytes: usize) -> usize {
    bytes.next_multiple_of(CACHE_LINE_BYTES)
}

impl Drop for SortStorage {
    #[inline]
    fn drop(&mut self) {
        if let Some(block) = self.0.take_if(|(_, size)| *size <= MAX_KEPT_SORT_BYTES) {
            *lock(&KEPT) = Some(block);
        }
    }
}

//! Gives each thread its own copy of a small view that a kernel only adds to.
//!
//! Atomic adds to a histogram's few cache lines take a hundred times as long as plain ones.

use std::sync::Mutex;
use std::{iter, slice};

use super::Cpu;
use crate::exec::{Launch, Place};
use crate::kernel::ir::Type;
use crate::kernel::param::Kind;
use crate::kernel::{Number, Reducer, Sum};
use crate::listen::lock;

/// Zeroing and merging a bin costs about as much as this fraction of an atomic add.
const BINS_PER_INDEX: usize = 4;
const MOST_BYTES: usize = 16 << 20;

/// The views of a pass that are worth copying.
pub(super) struct Bins {
    /// Each one's place among the views of the pass, and its type.
    views: Vec<(usize, Type)>,
    merging: Mutex<()>,
}

/// One thread's copy.
pub(super) struct Private {
    shared: Place,
    counts: Vec<u64>,
}

impl Bins {
    pub fn of(fused: &[&Launch<'_, Cpu>], threads: usize) -> Self {
        let all = fused.iter().flat_map(|launch| iter::repeat(launch).zip(&launch.arguments.views));
        let worthwhile = all.enumerate().filter(|(_, (launch, view))| {
            let (bins, buffer) = (view.window.layout.len(), &view.window.buffer);
            view.kind == Kind::Atomics
                && bins / BINS_PER_INDEX <= launch.domain.len / threads
                && bins * buffer.element_bytes <= MOST_BYTES
                && launch.usage(view).only_adds
        });
        let views = worthwhile.map(|(at, (_, view))| (at, view.window.buffer.scalar)).collect();
        Self { views, merging: Mutex::new(()) }
    }

    /// Points `places` at new, zeroed copies.
    pub fn copies(&self, places: &mut [Place]) -> Vec<Private> {
        let copy = |&(at, scalar): &(usize, Type)| {
            let shared = places[at];
            let mut counts = vec![0; (shared.extents[0] * scalar.size() as usize).div_ceil(8)];
            places[at] = Place { first: counts.as_mut_ptr().cast(), is_private: true, ..shared };
            Private { shared, counts }
        };
        self.views.iter().map(copy).collect()
    }

    /// # Safety
    /// The copies are from `self`, and nothing but `merge` uses the shared views meanwhile.
    pub unsafe fn merge(&self, copies: Vec<Private>) {
        for (copy, (_, scalar)) in copies.iter().zip(&self.views) {
            let _alone = lock(&self.merging);
            // SAFETY: the caller's promise, the lock, and each arm has its scalar's layout.
            unsafe {
                match scalar {
                    Type::F32 => copy.add_to_shared::<f32>(),
                    Type::F64 => copy.add_to_shared::<f64>(),
                    Type::I64 | Type::U64 => copy.add_to_shared::<u64>(),
                    _ => copy.add_to_shared::<u32>(),
                }
            }
        }
    }
}

impl Private {
    unsafe fn add_to_shared<T: Number>(&self) {
        // SAFETY: as for `merge`.
        let shared = unsafe {
            slice::from_raw_parts_mut(self.shared.first.cast::<T>(), self.shared.extents[0])
        };
        for (total, &count) in iter::zip(shared, bytemuck::cast_slice::<u64, T>(&self.counts)) {
            *total = <Sum as Reducer<T>>::join(*total, count);
        }
    }
}

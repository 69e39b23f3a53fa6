//! Gives each thread its own copy of a small view that a kernel only adds to.
//!
//! Atomic adds to a histogram's few cache lines take a hundred times as long as plain ones.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;
use std::{iter, slice};

use smallvec::SmallVec;
use wakeline_kernel::ir::Type;
use wakeline_kernel::param::Kind;
use wakeline_kernel::{Number, Reducer, Sum};

use super::scheduler::{Split, WorkerPool, threads_for};
use super::simd::for_each_vector_width;
use super::space::Cpu;
use super::tuning;
use crate::launch::{HostView, Launch};

/// Each share's copies of the views of a pass, for the views that are worth copying. A share's
/// copies lie on pages of their own, or a neighbour's hardware prefetcher would take them. With
/// only a cache line between them, a histogram of a million values took three times as long on 16
/// cores.
pub(super) struct PrivateBins {
    views: SmallVec<[BinnedView; 2]>,
    shares: usize,
    bytes_per_share: usize,
    /// Each thread zeroes its own part, which brings that part into its cache.
    memory: Box<[MaybeUninit<UnsafeCell<u8>>]>,
}

// SAFETY: only `unsafe` methods access `memory`, and their contracts give each byte to one thread
// at a time.
unsafe impl Sync for PrivateBins {}

struct BinnedView {
    /// The view's position among the views of the pass.
    at: usize,
    scalar: Type,
    /// The number of its elements, which have no gaps between them.
    len: usize,
    /// Where its copy starts within a share's bytes.
    offset: usize,
}

impl PrivateBins {
    pub fn of(fused: &[&Launch<'_, Cpu>], shares: usize) -> Option<Self> {
        let all = fused.iter().flat_map(|launch| iter::repeat(launch).zip(&launch.arguments.views));
        let (mut views, mut bytes_per_share) = (SmallVec::new(), 0);
        for (at, (launch, view)) in all.enumerate().filter(|(_, (_, it))| it.kind == Kind::Atomics)
        {
            let (bins, buffer) = (view.window.layout.len(), &view.window.buffer);
            let bytes = bins * buffer.element_bytes;
            let is_worthwhile = bytes <= tuning::PAGE_BYTES
                || bins / tuning::BINS_PER_INDEX <= launch.domain.len / shares;
            if is_worthwhile && bytes <= tuning::MAX_BINNED_BYTES && launch.may_add_to_copies(view)
            {
                let scalar = buffer.element.scalar().expect("an `Atomic` holds numbers");
                views.push(BinnedView { at, scalar, len: bins, offset: bytes_per_share });
                bytes_per_share += bytes.next_multiple_of(tuning::CACHE_LINE_BYTES);
            }
        }
        (!views.is_empty()).then(|| {
            let memory = Box::new_uninit_slice(
                shares * bytes_per_share.next_multiple_of(tuning::PAGE_BYTES) + tuning::PAGE_BYTES,
            );
            Self { views, shares, bytes_per_share, memory }
        })
    }

    fn first_of(&self, share: usize) -> *mut u8 {
        let first = UnsafeCell::raw_get(self.memory.as_ptr().cast::<UnsafeCell<u8>>());
        let stride = self.bytes_per_share.next_multiple_of(tuning::PAGE_BYTES);
        first.wrapping_add(first.addr().wrapping_neg() % tuning::PAGE_BYTES + share * stride)
    }

    /// Zeroes a share's copies, and returns the views of the pass with those copies in place of the
    /// shared views.
    ///
    /// # Safety
    /// It is called at most once for each share.
    pub unsafe fn zeroed(&self, share: usize, host_views: &[HostView]) -> SmallVec<[HostView; 6]> {
        assert!(share < self.shares);
        let (first, mut host_views) = (self.first_of(share), SmallVec::from_slice(host_views));
        // SAFETY: the assert keeps these bytes within `memory`, and this is the only call for the
        // share.
        unsafe { first.write_bytes(0, self.bytes_per_share) };
        for view in &self.views {
            let copy: &mut HostView = &mut host_views[view.at];
            (copy.first, copy.is_private) = (first.wrapping_add(view.offset), true);
        }
        host_views
    }

    /// Adds the copies to the shared views.
    ///
    /// # Safety
    /// Every share has been zeroed, and nothing else uses the copies or `host_views` meanwhile.
    pub unsafe fn merge(&self, pool: &Arc<WorkerPool>, host_views: &[HostView]) {
        for view in &self.views {
            let shared = &host_views[view.at];
            // SAFETY: the shares have finished with their copies and the view, the scheduler hands
            // out each bin once, and each arm's type has the layout of the view's scalar.
            let add = |bins| unsafe {
                match view.scalar {
                    Type::F32 => self.add::<f32>(view, shared, bins),
                    Type::F64 => self.add::<f64>(view, shared, bins),
                    Type::I64 | Type::U64 => self.add::<u64>(view, shared, bins),
                    Type::I16 | Type::U16 => self.add::<u16>(view, shared, bins),
                    Type::I8 | Type::U8 => self.add::<u8>(view, shared, bins),
                    _ => self.add::<u32>(view, shared, bins),
                }
            };
            let bytes = self.shares * view.len * view.scalar.size() as usize;
            let threads = threads_for(pool, bytes as f32 * tuning::NANOS_PER_MERGED_BYTE);
            pool.share(Split::fixed(view.len, threads), &|pieces| pieces.for_each(add));
        }
    }

    /// # Safety
    /// As for `merge`. `T` has the layout of the view's scalar, and no other call has these bins.
    unsafe fn add<T: Number>(&self, view: &BinnedView, shared: &HostView, bins: Range<usize>) {
        // SAFETY: the bins lie within the view and within each copy, which `zeroed` initialised. No
        // other thread has these bins of the view, and the copies are only read.
        unsafe {
            let part = |first: *mut u8| first.cast::<T>().add(bins.start);
            let totals = slice::from_raw_parts_mut(part(shared.first), bins.len());
            for share in 0..self.shares {
                let first = part(self.first_of(share).add(view.offset));
                add_each(totals, slice::from_raw_parts(first, bins.len()));
            }
        }
    }
}

for_each_vector_width! {
    fn add_each<T: Number>(totals: &mut [T], counts: &[T]) {
        let (mut at, len) = (0, totals.len().min(counts.len()));
        // A `for` loop's calls would cost more than the sums in a debug build.
        while at < len {
            totals[at] = <Sum as Reducer<T>>::join(totals[at], counts[at]);
            at += 1;
        }
    }
}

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

use super::Cpu;
use super::evaluate::for_each_vector_width;
use super::pace;
use super::split::Split;
use super::team::Team;
use crate::common::{Launch, Place};

/// Zeroing and merging a bin costs about as much as this fraction of an atomic add.
const BINS_PER_INDEX: usize = 16;
const MOST_BYTES: usize = 16 << 20;
/// The time to fetch and add a byte from another thread's cache.
const NANOS_PER_MERGED_BYTE: f32 = 0.1 * pace::SLOWNESS;
/// Each thread's copies lie on pages of their own, or its neighbour's prefetcher would take them.
const PAGE: usize = 4096;
const CACHE_LINE: usize = 64;

/// The copies of the views of a pass that are worth copying.
pub(super) struct Bins {
    views: SmallVec<[Copied; 2]>,
    shares: usize,
    bytes_per_share: usize,
    /// Left for each thread to zero, which brings its part into its cache.
    memory: Box<[MaybeUninit<UnsafeCell<u8>>]>,
}

// SAFETY: every access to `memory` is `unsafe`.
unsafe impl Sync for Bins {}

struct Copied {
    /// Among the views of the pass.
    at: usize,
    scalar: Type,
    /// Within a share's bytes.
    offset: usize,
}

impl Bins {
    pub fn of(fused: &[&Launch<'_, Cpu>], shares: usize) -> Option<Self> {
        let all = fused.iter().flat_map(|launch| iter::repeat(launch).zip(&launch.arguments.views));
        let (mut views, mut bytes_per_share) = (SmallVec::new(), 0);
        for (at, (launch, view)) in all.enumerate().filter(|(_, (_, it))| it.kind == Kind::Atomics)
        {
            let (bins, buffer) = (view.window.layout.len(), &view.window.buffer);
            let bytes = bins * buffer.element_bytes;
            let is_worthwhile =
                bytes <= PAGE || bins / BINS_PER_INDEX <= launch.domain.len / shares;
            if is_worthwhile && bytes <= MOST_BYTES && launch.usage(view).only_adds {
                views.push(Copied { at, scalar: buffer.scalar, offset: bytes_per_share });
                bytes_per_share += bytes.next_multiple_of(CACHE_LINE);
            }
        }
        (!views.is_empty()).then(|| {
            let memory =
                Box::new_uninit_slice(shares * bytes_per_share.next_multiple_of(PAGE) + PAGE);
            Self { views, shares, bytes_per_share, memory }
        })
    }

    fn first_of(&self, share: usize) -> *mut u8 {
        let first = UnsafeCell::raw_get(self.memory.as_ptr().cast::<UnsafeCell<u8>>());
        let stride = self.bytes_per_share.next_multiple_of(PAGE);
        first.wrapping_add(first.addr().wrapping_neg() % PAGE + share * stride)
    }

    /// The views of the pass, with a share's own copies in place of the shared ones.
    ///
    /// # Safety
    /// It is called at most once for each share.
    pub unsafe fn zeroed(&self, share: usize, places: &[Place]) -> SmallVec<[Place; 6]> {
        assert!(share < self.shares);
        let (first, mut places) = (self.first_of(share), SmallVec::from_slice(places));
        // SAFETY: these bytes are the share's alone.
        unsafe { first.write_bytes(0, self.bytes_per_share) };
        for view in &self.views {
            let place: &mut Place = &mut places[view.at];
            (place.first, place.is_private) = (first.wrapping_add(view.offset), true);
        }
        places
    }

    /// Adds the copies to the shared views.
    ///
    /// # Safety
    /// Every share has been zeroed, and nothing else uses the copies or `places` meanwhile.
    pub unsafe fn merge(&self, team: &Arc<Team>, places: &[Place]) {
        for view in &self.views {
            let shared = &places[view.at];
            // SAFETY: the shares have finished with their copies and the view, each bin is dealt
            // once, and each arm's type has the layout of the view's scalar.
            let add = |bins| unsafe {
                match view.scalar {
                    Type::F32 => self.add::<f32>(view, shared, bins),
                    Type::F64 => self.add::<f64>(view, shared, bins),
                    Type::I64 | Type::U64 => self.add::<u64>(view, shared, bins),
                    _ => self.add::<u32>(view, shared, bins),
                }
            };
            let bytes = self.shares * shared.extents[0] * view.scalar.size() as usize;
            let threads = pace::threads(team, bytes as f32 * NANOS_PER_MERGED_BYTE);
            team.share(Split::fixed(shared.extents[0], threads), &|pieces| pieces.for_each(add));
        }
    }

    /// # Safety
    /// As for `merge`. `T` has the layout of the view's scalar, and no other call has these bins.
    unsafe fn add<T: Number>(&self, view: &Copied, shared: &Place, bins: Range<usize>) {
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
        // Not `for`: in a debug build, its calls would cost more than the sums.
        while at < len {
            totals[at] = <Sum as Reducer<T>>::join(totals[at], counts[at]);
            at += 1;
        }
    }
}

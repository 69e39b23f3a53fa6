//! Turns a view of values and a view of offsets into the slice that one index gets.

use std::ops::Range;
use std::{fmt, slice};

use wakeline_kernel::param::{SegmentMut, SegmentRef};
use wakeline_kernel::{Coordinates, Element, element};

use super::host_arguments::{HostParam, HostView};

/// The two views of a segment's argument.
#[derive(Clone, Copy)]
pub(crate) struct HostSegments {
    pub values: HostView,
    pub offsets: HostView,
}

/// Two neighbouring offsets that are no range of the values.
pub(crate) struct BadOffsets {
    index: usize,
    offsets: Range<u64>,
    len: usize,
}

impl fmt::Display for BadOffsets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, offsets, len } = self;
        write!(f, "{BAD_OFFSETS}: the len is {len} but segment {index} is {offsets:?}")
    }
}

/// How both spaces begin the message of this fault.
pub(crate) const BAD_OFFSETS: &str = "offsets run backwards or past the end";

impl HostSegments {
    /// The positions in the values of the segment of `index`.
    ///
    /// # Safety
    /// The offsets are claimed, and have elements at `index` and `index + 1`.
    #[inline(always)]
    pub unsafe fn range(&self, index: usize) -> Result<Range<usize>, BadOffsets> {
        let (first, len) = (self.offsets.first, self.values.extents[0]);
        // SAFETY: both elements are readable, and an `Offset` is an unsigned integer of 4 or 8 bytes.
        let [start, end] = unsafe {
            if self.offsets.element_bytes == 4 {
                let [start, end] = *element!(first as *const u32, index).cast::<[u32; 2]>();
                [start as u64, end as u64]
            } else {
                *element!(first as *const u64, index).cast::<[u64; 2]>()
            }
        };
        if start <= end && end <= len as u64 {
            Ok(start as usize..end as usize)
        } else {
            Err(BadOffsets { index, offsets: start..end, len })
        }
    }
}

#[cold]
#[inline(never)]
fn fail(offsets: BadOffsets) -> ! {
    panic!("{offsets}")
}

macro_rules! segments {
    ($($Marker:ident: $from_raw_parts:path;)*) => {$(
        impl<T: Element> HostParam for $Marker<T> {
            type Loaded = HostSegments;

            #[inline(always)]
            fn load(host_views: &mut slice::Iter<'_, HostView>, _: &mut slice::Iter<'_, u64>) -> HostSegments {
                let mut next = || *host_views.next().expect("each view has a place");
                HostSegments { values: next(), offsets: next() }
            }

            #[inline(always)]
            unsafe fn move_to<const PROVEN_RANK: usize>(
                segments: &HostSegments,
                at: &Coordinates,
                to: *mut Self::Host<'_>,
            ) {
                // SAFETY: `to` is writable. The launch's check found both offsets of `at`, and `range`
                // keeps the slice within the claimed values. A pass runs a kernel that writes
                // segments only if no offset falls, so no other index has any of these elements.
                unsafe {
                    let Range { start, end } = match segments.range(at[0]) {
                        Ok(range) => range,
                        Err(offsets) => fail(offsets),
                    };
                    *to = $from_raw_parts(element!(segments.values.first as *mut T, start), end - start);
                }
            }
        }
    )*};
}
segments! {
    SegmentRef: slice::from_raw_parts;
    SegmentMut: slice::from_raw_parts_mut;
}

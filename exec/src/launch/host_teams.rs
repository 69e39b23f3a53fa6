//! Builds a kernel's team and its tiles on the host.

use std::slice;

use wakeline_kernel::param::{GridParam, TeamParam, TileParam};
use wakeline_kernel::{Coordinates, Element, Lanes, TileCells};

use super::host_arguments::{HostParam, HostView, leading};

impl HostParam for TeamParam {
    type Loaded = ();

    #[inline(always)]
    fn load(_: &mut slice::Iter<'_, HostView>, _: &mut slice::Iter<'_, u64>) {}

    #[inline(always)]
    unsafe fn bind((): &(), to: *mut Lanes) {
        // SAFETY: `to` is writable.
        unsafe { to.write(Lanes::for_one_index()) }
    }
}

impl<T: Element, const R: usize> HostParam for TileParam<T, R> {
    /// The view, and the extents of a full tile.
    type Loaded = (HostView, [usize; R]);

    const MAY_BE_COLUMN_MAJOR: bool = R > 1;

    #[inline(always)]
    fn load(
        host_views: &mut slice::Iter<'_, HostView>,
        words: &mut slice::Iter<'_, u64>,
    ) -> Self::Loaded {
        let extents =
            std::array::from_fn(|_| *words.next().expect("each extent has a word") as usize);
        (*host_views.next().expect("each view has a place"), extents)
    }

    #[inline(always)]
    fn assume_layout((host_view, _): &mut Self::Loaded, is_column_major: bool) {
        GridParam::<T, R>::assume_layout(host_view, is_column_major);
    }

    #[inline(always)]
    unsafe fn move_to<const PROVEN_RANK: usize>(
        (host_view, extents): &Self::Loaded,
        at: &Coordinates,
        to: *mut Self::Host<'_>,
    ) {
        // SAFETY: `to` is writable. The view is claimed, and the launch's check and fusion let nothing
        // overlap it. That check found a tile at `at`, and the tiles of two indices are disjoint.
        unsafe { to.write(TileCells::new(host_view.cells(), *extents, leading(at))) }
    }
}

//! [`Tile`], a box of a view that one index writes.

use std::ops;

use super::Cells;
use crate::for_each_axis;
use crate::index::{HasRank, IndexOf, Rank};

/// The box of a view that belongs to the kernel's index, which counts tiles along each axis.
///
/// The argument is the view with the extents of a tile, and the view's `tiles` method gives the
/// indices to launch over. A tile is indexed from 0. One at the end of an axis may be smaller.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn number(_tile: [usize; 2], team: Team, out: Tile<usize, 2>) {
///     let [top, left] = out.origin();
///     team.each(out, |[i, j], out| *out = 10 * (top + i) + left + j);
/// }
///
/// let exec = Cpu::new();
/// let out = exec.view_nd("out", [2, 3])?;
/// exec.parallel_for("number", out.tiles([2, 2]), number((&out, [2, 2])))?;
/// assert_eq!(out.to_vec()?, [0, 1, 2, 10, 11, 12]);
/// # Ok::<(), wakeline::Error>(())
/// ```
pub type Tile<'a, T, const R: usize = 1> = &'a mut TileCells<T, R>;

/// What a [`Tile`] refers to. A helper that only reads can take `&TileCells<T, R>`.
pub struct TileCells<T, const R: usize = 1> {
    pub(super) cells: Cells<T, R>,
    origin: [usize; R],
}

impl<T, const R: usize> TileCells<T, R> {
    /// The tile at `index` of a view whose full tiles have these extents.
    ///
    /// # Safety
    ///
    /// The tile starts within the view. Its elements are readable and writable, and nothing else
    /// accesses them while the handle lives.
    #[inline(always)]
    #[doc(hidden)]
    pub unsafe fn new(mut cells: Cells<T, R>, full: [usize; R], index: [usize; R]) -> Self {
        let mut origin = index;
        for_each_axis!(AXIS < R, {
            origin[AXIS] *= full[AXIS];
            let room = cells.extents[AXIS] - origin[AXIS];
            cells.extents[AXIS] = if room < full[AXIS] { room } else { full[AXIS] };
            let stride = if const { R == 1 } { 1 } else { cells.strides[AXIS] };
            cells.first = cells.first.wrapping_add(origin[AXIS] * stride);
        });
        Self { cells, origin }
    }

    /// The length along each axis.
    #[inline(always)]
    pub fn extents(&self) -> [usize; R] {
        self.cells.extents
    }

    /// The index, in the whole view, of the tile's first element.
    #[inline(always)]
    pub fn origin(&self) -> IndexOf<R>
    where
        (): Rank<R>,
    {
        HasRank::from_array(self.origin)
    }
}

impl<T, const R: usize> ops::Index<IndexOf<R>> for TileCells<T, R>
where
    (): Rank<R>,
{
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: IndexOf<R>) -> &T {
        let index = index.to_array();
        let pointer = checked_pointer!(self.cells, index, R);
        // SAFETY: the element is in the tile, and only this handle reaches it.
        unsafe { &*pointer }
    }
}

impl<T, const R: usize> ops::IndexMut<IndexOf<R>> for TileCells<T, R>
where
    (): Rank<R>,
{
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: IndexOf<R>) -> &mut T {
        let index = index.to_array();
        let pointer = checked_pointer!(self.cells, index, R);
        // SAFETY: the element is in the tile, and only this handle reaches it.
        unsafe { &mut *pointer }
    }
}

//! [`InPlace`], a view that a coloured launch reads and updates.

use std::num::NonZeroUsize;
use std::ops;

use super::Cells;
use crate::for_each_axis;
use crate::index::{HasRank, IndexOf, Rank};

/// A view that a kernel updates in place, in a launch over `Coloured` indices. It has the rank of
/// the kernel's index.
///
/// The kernel writes the cell at its index with [`set`](InPlaceCells::set). By indexing, it reads
/// that cell and the cells of other colours. A read of any other cell of its own colour would race,
/// and is a `KernelFault`.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn relax(i: usize, u: InPlace<f64>) {
///     u.set((u[i - 1] + u[i + 1]) / 2.0);
/// }
///
/// let exec = Cpu::new();
/// let u = exec.view_from("u", &[8.0, 0.0, 0.0, 0.0, 0.0])?;
/// exec.parallel_for("odd", Coloured::black(1..4), relax(&u))?;
/// exec.parallel_for("even", Coloured::red(1..4), relax(&u))?;
/// assert_eq!(u.to_vec()?, [8.0, 4.0, 2.0, 0.0, 0.0]);
/// # Ok::<(), wakeline::Error>(())
/// ```
pub type InPlace<'a, T, const R: usize = 1> = &'a mut InPlaceCells<T, R>;

/// What an [`InPlace`] refers to. A helper that only reads can take `&InPlaceCells<T, R>`.
// It is not `Copy`, and `set` borrows it mutably, so no reference to the own cell outlives a write.
pub struct InPlaceCells<T, const R: usize = 1> {
    cells: Cells<T, R>,
    own: [usize; R],
    /// The distance between cells of one colour along each axis, or `None` for red and black.
    steps: Option<[NonZeroUsize; R]>,
}

impl<T, const R: usize> InPlaceCells<T, R> {
    /// # Safety
    ///
    /// The elements must be readable and writable. While the handle lives, no other thread may
    /// access the one at `own`, or write one whose colour differs from that one's.
    #[inline(always)]
    #[doc(hidden)]
    pub unsafe fn new(
        cells: Cells<T, R>,
        own: [usize; R],
        steps: Option<[NonZeroUsize; R]>,
    ) -> Self {
        Self { cells, own, steps }
    }

    /// The length along each axis.
    #[inline(always)]
    pub fn extents(&self) -> [usize; R] {
        self.cells.extents
    }

    /// Writes the cell at the kernel's index.
    #[inline(always)]
    pub fn set(&mut self, value: T) {
        let pointer = checked_pointer!(self.cells, self.own, R);
        // SAFETY: no other thread accesses this cell, and any reference to it borrows `self`.
        unsafe { *pointer = value }
    }
}

impl<T, const R: usize> ops::Index<IndexOf<R>> for InPlaceCells<T, R>
where
    (): Rank<R>,
{
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: IndexOf<R>) -> &T {
        let index = index.to_array();
        let pointer = checked_pointer!(self.cells, index, R);
        // The check uses only the distances from the own cell. In a stencil those are constants, so
        // the compiler can remove it.
        let (mut is_own, mut has_own_colour, mut parity) = (true, true, 0);
        for_each_axis!(AXIS < R, {
            let distance = index[AXIS] as isize - self.own[AXIS] as isize;
            is_own &= distance == 0;
            match &self.steps {
                Some(steps) => has_own_colour &= distance.unsigned_abs() % steps[AXIS] == 0,
                None => parity ^= distance & 1,
            }
        });
        if has_own_colour && parity == 0 && !is_own {
            own_colour(index, self.own);
        }
        // SAFETY: the cell is the own one, which only `set` writes, or it has another colour, which
        // no thread writes.
        unsafe { &*pointer }
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn own_colour<const R: usize>(read: [usize; R], own: [usize; R]) -> ! {
    panic!("read of another cell of the same colour: the index {own:?} reads {read:?}")
}

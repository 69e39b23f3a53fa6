//! The phases of a team, as the CPU runs them.

use std::ops::Range;

use super::fold;
use crate::index::HasRank;
use crate::{Data, Lanes, PhaseTarget, Reducer, Scratch};

/// The phases of a [`Team`](crate::Team). Each calls its closure once for each index, in any order and
/// perhaps at the same time.
///
/// A closure is `Fn`, so it cannot write what it captures, and the phase borrows its target, so the
/// closure cannot read that. No two lanes can therefore race.
impl Lanes {
    /// Calls `action` with each index of `target` and the element there.
    ///
    /// ```
    /// # use wakeline::prelude::*;
    /// #[kernel]
    /// fn ramp(i: usize, team: Team, row: &mut [usize]) {
    ///     team.each(row, |k, element| *element = i + k);
    /// }
    /// ```
    #[inline(always)]
    pub fn each<A: PhaseTarget + ?Sized>(
        &mut self,
        target: &mut A,
        action: impl Fn(A::Index, &mut A::Element),
    ) {
        target.visit(action);
    }

    /// Calls `action` with each number in `range`. It is for closures that write through an
    /// [`Atomic`](crate::Atomic) or a [`Scatter`](crate::Scatter).
    ///
    /// ```
    /// # use wakeline::prelude::*;
    /// #[kernel]
    /// fn count(_i: usize, team: Team, row: Row<u8>, counts: Atomic<u32>) {
    ///     team.for_each(0..row.len(), |k| counts.add(row[k] as usize, 1));
    /// }
    /// ```
    #[inline(always)]
    pub fn for_each(&mut self, range: Range<usize>, action: impl Fn(usize)) {
        let mut k = range.start;
        while k < range.end {
            action(k);
            k += 1;
        }
    }

    /// Joins the values of all the numbers in `range`. Floats give the same bits on every run with the
    /// same space and team size.
    ///
    /// ```
    /// # use wakeline::prelude::*;
    /// #[kernel]
    /// fn times_vector(_i: usize, team: Team, y: &mut f32, row: Row<f32>, x: &[f32]) {
    ///     *y = team.reduce(0..row.len(), Sum, |k| row[k] * x[k]);
    /// }
    /// ```
    #[inline(always)]
    pub fn reduce<T: Data, R: Reducer<T>>(
        &mut self,
        range: Range<usize>,
        _reducer: R,
        value: impl Fn(usize) -> T,
    ) -> T {
        fold::reduce::<R, T>(range, value)
    }

    /// Sets each element of `target` to the join of the values of the indices before it, and returns
    /// the join of all. `value` gets an index and its old element.
    ///
    /// ```
    /// # use wakeline::prelude::*;
    /// #[kernel]
    /// fn counts_to_offsets(_i: usize, team: Team, row: &mut [u32], total: &mut u32) {
    ///     *total = team.scan(row, Sum, |_, count| count);
    /// }
    /// ```
    #[inline(always)]
    pub fn scan<A: PhaseTarget<Index = usize> + ?Sized, R: Reducer<A::Element>>(
        &mut self,
        target: &mut A,
        _reducer: R,
        value: impl Fn(usize, A::Element) -> A::Element,
    ) -> A::Element {
        fold::scan::<R, A, false>(target, value)
    }

    /// Like [`scan`](Self::scan), but each element's own value is joined in too.
    ///
    /// ```
    /// # use wakeline::prelude::*;
    /// #[kernel]
    /// fn running_peak(_i: usize, team: Team, peaks: &mut [f32], x: Row<f32>) {
    ///     team.inclusive_scan(peaks, Max, |k, _| x[k]);
    /// }
    /// ```
    #[inline(always)]
    pub fn inclusive_scan<A: PhaseTarget<Index = usize> + ?Sized, R: Reducer<A::Element>>(
        &mut self,
        target: &mut A,
        _reducer: R,
        value: impl Fn(usize, A::Element) -> A::Element,
    ) -> A::Element {
        fold::scan::<R, A, true>(target, value)
    }

    /// Makes a [`Scratch`] array that has `element(index)` at each index. The extents are a number or
    /// an array of numbers, and for a GPU they must be constants.
    ///
    /// ```
    /// # use wakeline::prelude::*;
    /// #[kernel]
    /// fn transpose(_tile: [usize; 2], team: Team, out: Tile<f32, 2>, x: Grid<f32, 2>) {
    ///     let [top, left] = out.origin();
    ///     let block = team.scratch([32, 32], |[i, j]| *x.get([left + i, top + j]).unwrap_or(&0.0));
    ///     team.each(out, |[i, j], out| *out = block[[j, i]]);
    /// }
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn scratch<I: HasRank<R>, T: Data, const R: usize>(
        &mut self,
        extents: I,
        element: impl Fn(I) -> T,
    ) -> Scratch<T, R> {
        Scratch::from_fn(extents, element)
    }
}

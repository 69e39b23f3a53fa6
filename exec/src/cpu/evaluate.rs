//! The loop around a kernel. This and [`lines`](super::lines) are the only code that is compiled
//! again for each kernel.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::{ptr, slice};

use wakeline_kernel::{Index, MAX_RANK, element, for_each_axis};

use super::call::{BoundCall, ValueSink};
use super::lines::{by_lines, line_at};
use super::simd::{for_each_vector_width, for_narrow_vectors};
use super::space::Cpu;
use super::tuning;
use crate::launch::{HostParam, HostView, KernelFn, Launch};
use crate::layout::{Colour, Domain, ToDomain};

/// A pointer to [`evaluate`], as it is compiled for one kernel.
pub(super) type EvaluateFn = unsafe fn(&Launch<'_, Cpu>, &[HostView], Range<usize>, *mut (), bool);

/// The loop for a kernel that is launched over indices of type `D`.
pub(super) fn code<F: KernelFn, K: ValueSink<F::Output>, D: ToDomain + ?Sized>() -> EvaluateFn {
    if const { D::IS_COLOURED } { evaluate_colour::<F, K> } else { evaluate::<F, K> }
}

/// Runs the kernel at these positions of its domain, and writes its values to `values` in order. If
/// `joins` is set, a reduction's kernel joins them to the values that are already there.
///
/// # Safety
/// The launch has been checked, and its function is an `F`. `host_views` are its views, which are
/// claimed. `positions` is not empty, no other call has any of them, and `values` has room for them
/// all. The domain is not coloured.
pub(super) unsafe fn evaluate<F: KernelFn, K: ValueSink<F::Output>>(
    launch: &Launch<'_, Cpu>,
    host_views: &[HostView],
    positions: Range<usize>,
    values: *mut (),
    joins: bool,
) {
    let loaded = F::Params::load(&mut host_views.iter(), &mut launch.arguments.words.iter());
    let (domain, values, sink) = (&launch.domain, values.cast(), K::new(joins));
    // SAFETY: `KernelCode` pairs this instantiation only with launches whose function is an `F`, or
    // is what `F` transparently wraps. The views, positions and values go to exactly one loop,
    // which has a `PROVEN_RANK` above 0 only if `is_in_bounds` holds or cannot fail. Only `by_lines`
    // gets column-major views.
    unsafe {
        let function = &*ptr::from_ref(&launch.function).cast::<F>();
        if const { F::PROGRAM.is_none() && F::Index::RANK == 1 } {
            closure(function, loaded, domain, positions, values, sink);
        } else if const { F::Params::MAY_BE_COLUMN_MAJOR } && has_column_major(host_views) {
            by_lines::<F, K, 0>(function, &loaded, domain, positions, values, sink);
        } else if const { !F::Params::MAY_BE_OUT_OF_BOUNDS }
            || F::Params::is_in_bounds(&loaded, domain)
        {
            match const { F::Index::RANK } {
                1 => vectorised::<F, K, 1>(function, &loaded, domain, positions, values, sink),
                2 => by_rows::<F, K, 2>(function, &loaded, domain, positions, values, sink),
                3 => by_rows::<F, K, 3>(function, &loaded, domain, positions, values, sink),
                4 => by_rows::<F, K, 4>(function, &loaded, domain, positions, values, sink),
                5 => by_rows::<F, K, 5>(function, &loaded, domain, positions, values, sink),
                _ => by_rows::<F, K, 6>(function, &loaded, domain, positions, values, sink),
            }
        } else if const { F::Params::MAY_BE_OUT_OF_BOUNDS } {
            vectorised::<F, K, 0>(function, &loaded, domain, positions, values, sink);
        }
    }
}

/// Like [`evaluate`], for a coloured domain.
///
/// # Safety
/// As for `evaluate`, but for the colour.
unsafe fn evaluate_colour<F: KernelFn, K: ValueSink<F::Output>>(
    launch: &Launch<'_, Cpu>,
    host_views: &[HostView],
    positions: Range<usize>,
    values: *mut (),
    joins: bool,
) {
    let loaded = F::Params::load(&mut host_views.iter(), &mut launch.arguments.words.iter());
    let (domain, values, sink) = (&launch.domain, values.cast(), K::new(joins));
    let is_stencil = matches!(domain.colour, Colour::Checkerboard { .. })
        && !has_column_major(host_views)
        && F::Params::is_in_bounds(&loaded, domain);
    let by_lines = match const { F::Index::RANK } {
        1 if is_stencil => by_lines::<F, K, 1>,
        2 if is_stencil => by_lines::<F, K, 2>,
        3 if is_stencil => by_lines::<F, K, 3>,
        _ => by_lines::<F, K, 0>,
    };
    // SAFETY: the launch's function is an `F`, as in `evaluate`. `is_stencil` is what a `PROVEN_RANK`
    // above 0 requires, since a domain is column-major only if one of its launch's views is.
    unsafe {
        let function = &*ptr::from_ref(&launch.function).cast::<F>();
        by_lines(function, &loaded, domain, positions, values, sink);
    }
}

#[inline(always)]
fn has_column_major(host_views: &[HostView]) -> bool {
    host_views.iter().any(|view| view.is_column_major)
}

/// The loop for a closure of rank 1. A closure reaches its data through references. The loop
/// vectorises only if the compiler can read those once, so it must know that the writes leave them
/// alone. Passing the outputs as `&mut` parameters tells it so.
///
/// # Safety
/// As for [`evaluate`], with a domain of rank 1.
#[inline(always)]
unsafe fn closure<F: KernelFn, K: ValueSink<F::Output>>(
    function: &F,
    mut loaded: <F::Params as HostParam>::Loaded,
    domain: &Domain,
    positions: Range<usize>,
    values: *mut F::Output,
    sink: K,
) {
    let (start, len) = (domain.starts[0] + positions.start, positions.len());
    // SAFETY: the launch's check found the domain within the view, and no other call has these
    // positions, so their elements and values are this call's alone.
    unsafe {
        let elements =
            F::Params::closure_output(&mut loaded).map_or(&mut [][..], |(host_view, size)| {
                slice::from_raw_parts_mut(host_view.first.add(start * size).cast(), len * size)
            });
        let values = slice::from_raw_parts_mut(values.cast(), len);
        unaliased(function, &loaded, start, elements, values, sink);
    }
}

for_each_vector_width! {
    /// # Safety
    /// `values` is not empty, and `elements` has as many of the output's, if there is an output.
    unsafe fn unaliased<F: KernelFn, K: ValueSink<F::Output>>(
        function: &F,
        loaded: &<F::Params as HostParam>::Loaded,
        start: usize,
        elements: &mut [MaybeUninit<u8>],
        values: &mut [MaybeUninit<F::Output>],
        sink: K,
    ) {
        let (mut loaded, len, values) = (*loaded, values.len(), values.as_mut_ptr().cast::<F::Output>());
        if let Some((host_view, _)) = F::Params::closure_output(&mut loaded) {
            host_view.first = elements.as_mut_ptr().cast();
        }
        // SAFETY: the view now starts at the first position's element, and both slices have an item
        // for each of the `len` positions, of which there is at least one.
        unsafe {
            let mut bound = BoundCall::new(function, loaded, sink);
            // The first index runs ahead of the loop. The compiler cannot hoist a load that follows
            // a bounds check, but it can reuse this call's.
            let (mut index, mut at) = ([start; MAX_RANK], [0; MAX_RANK]);
            bound.call::<1>(&index, &at, values);
            at[0] = 1;
            while at[0] < len {
                index[0] = start + at[0];
                bound.call::<1>(&index, &at, element!(values, at[0]));
                at[0] += 1;
            }
        }
    }
}

/// Calls [`rows`] as it is compiled for the vector width that suits the length of a row.
///
/// # Safety
/// As for [`rows`].
#[inline(always)]
unsafe fn by_rows<F: KernelFn, K: ValueSink<F::Output>, const RANK: usize>(
    function: &F,
    loaded: &<F::Params as HostParam>::Loaded,
    domain: &Domain,
    positions: Range<usize>,
    values: *mut F::Output,
    sink: K,
) {
    // SAFETY: both functions only call `rows`. `evaluate` calls this for a domain of rank `RANK` in
    // which `is_in_bounds` holds.
    unsafe {
        if domain.extents[RANK - 1] < tuning::SHORT_ROW {
            in_narrow_vectors::<F, K, RANK>(function, loaded, domain, positions, values, sink);
        } else {
            vectorised::<F, K, RANK>(function, loaded, domain, positions, values, sink);
        }
    }
}

/// Defines `$name` as [`rows`], through a macro that chooses the widths of vector.
macro_rules! rows_as {
    ($name:ident, $widths:ident) => {
        $widths! {
            unsafe fn $name<F: KernelFn, K: ValueSink<F::Output>, const PROVEN_RANK: usize>(
                function: &F,
                loaded: &<F::Params as HostParam>::Loaded,
                domain: &Domain,
                positions: Range<usize>,
                values: *mut F::Output,
                sink: K,
            ) {
                // SAFETY: this function has the contract of `rows`, and passes its arguments on
                // unchanged.
                unsafe { rows::<F, K, PROVEN_RANK>(function, *loaded, domain, positions, values, sink) }
            }
        }
    };
}
rows_as!(vectorised, for_each_vector_width);
rows_as!(in_narrow_vectors, for_narrow_vectors);

/// The loop for all other kernels, a row of the domain at a time.
///
/// # Safety
/// As for [`evaluate`], with no column-major view. `PROVEN_RANK` is 0, or the rank of a domain for
/// which `is_in_bounds` holds.
#[inline(always)]
unsafe fn rows<F: KernelFn, K: ValueSink<F::Output>, const PROVEN_RANK: usize>(
    function: &F,
    mut loaded: <F::Params as HostParam>::Loaded,
    domain: &Domain,
    positions: Range<usize>,
    mut values: *mut F::Output,
    sink: K,
) {
    F::Params::assume_row_major(&mut loaded);
    if const { F::Index::RANK == 1 } {
        let start = domain.starts[0];
        F::Params::narrow(&mut loaded, &(start + positions.start..start + positions.end));
    }
    // SAFETY: the views are claimed until the pass ends, and `bound` is dropped before that. Only a
    // kernel of rank 1 has slices to narrow, and those have just been narrowed.
    let mut bound = unsafe { BoundCall::new(function, loaded, sink) };
    let last = F::Index::RANK - 1;
    let mut left = positions.len();
    let mut at = match last {
        0 => [domain.starts[0] + positions.start; MAX_RANK],
        _ => line_at::<F::Index>(domain, positions.start).first,
    };
    loop {
        let len = if last == 0 { left } else { left.min(domain.end(last) - at[last]) };
        // A `for` loop's calls would cost more than a small kernel in a debug build.
        let end = at[last] + len;
        while at[last] < end {
            // SAFETY: `at` is the index of a position that only this call has, so it fits the views
            // that the launch checked. `values` moves on once for each position, for which it has
            // room.
            unsafe {
                bound.call::<PROVEN_RANK>(&at, &at, values);
                values = element!(values, 1);
            }
            at[last] += 1;
        }
        left -= len;
        if last == 0 || left == 0 {
            return;
        }
        // The axes are counted from the last here, and each one that is at its end carries over.
        for_each_axis!(PLACE < F::Index::RANK - 1, {
            let axis = last - PLACE;
            if PLACE == 0 || at[axis] == domain.end(axis) {
                at[axis] = domain.starts[axis];
                at[axis - 1] += 1;
            }
        });
    }
}

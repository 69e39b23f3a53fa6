//! The loop around a kernel: the only code that is compiled for each one.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::{ptr, slice};

use wakeline_kernel::{Index, element};

use super::Cpu;
use super::call::{Caller, Keep};
use crate::common::{Domain, Function, Launch, OnHost, Place};

/// The widest vectors would leave much of a shorter row to scalar code.
const SHORT_ROW: usize = 64;

/// [`evaluate`] for some kernel.
pub(super) type Evaluate = unsafe fn(&Launch<'_, Cpu>, &[Place], Range<usize>, *mut (), bool);

/// Compiles a function for each width of vector, and picks one at run time. The widths do the same
/// arithmetic, since Rust neither reorders nor fuses it.
macro_rules! for_each_vector_width {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512dq+avx512vl+avx512bw+avx2+fma+bmi1+bmi2+lzcnt+popcnt",
            "x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt",
        ))]
        $function
    };
}
pub(super) use for_each_vector_width;

macro_rules! for_narrow_vectors {
    ($function:item) => {
        #[multiversion::multiversion(targets("x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt"))]
        $function
    };
}

/// Runs the kernel at these positions of its domain, and writes its values to `values` in order.
/// If `joins`, a reduction's kernel joins them to those that are there.
///
/// # Safety
/// The launch has been checked, and its function is an `F`. `places` are its views, claimed. No
/// other call has any of the positions, of which there are some, and `values` has room for them.
pub(super) unsafe fn evaluate<F: Function, K: Keep<F::Output>>(
    launch: &Launch<'_, Cpu>,
    places: &[Place],
    positions: Range<usize>,
    values: *mut (),
    joins: bool,
) {
    let loaded = F::Params::load(&mut places.iter(), &mut launch.arguments.words.iter());
    let (domain, values, keep) = (&launch.domain, values.cast(), K::new(joins));
    // SAFETY: `Code` pairs this instance with launches whose function is an `F`, or is what `F`
    // transparently wraps. The views, positions and values go to exactly one loop, and one with a
    // `REACHED` above 0 only if `reach` holds or cannot fail.
    unsafe {
        let function = &*ptr::from_ref(&launch.function).cast::<F>();
        if const { F::PROGRAM.is_none() && F::Index::RANK == 1 } {
            closure(function, loaded, domain, positions, values, keep);
        } else if const { !F::Params::MAY_FALL_SHORT } || F::Params::reach(&loaded, domain) {
            match const { F::Index::RANK } {
                1 => vectorised::<F, K, 1>(function, &loaded, domain, positions, values, keep),
                2 => by_rows::<F, K, 2>(function, &loaded, domain, positions, values, keep),
                _ => by_rows::<F, K, 3>(function, &loaded, domain, positions, values, keep),
            }
        } else if const { F::Params::MAY_FALL_SHORT } {
            vectorised::<F, K, 0>(function, &loaded, domain, positions, values, keep);
        }
    }
}

/// A closure reaches its data through references. Its loop vectorises only if the compiler can
/// read those once, and so knows that the writes leave them alone: it trusts `&mut` parameters.
///
/// # Safety
/// As for [`evaluate`], with a domain of rank 1.
#[inline(always)]
unsafe fn closure<F: Function, K: Keep<F::Output>>(
    function: &F,
    mut loaded: <F::Params as OnHost>::Loaded,
    domain: &Domain,
    positions: Range<usize>,
    values: *mut F::Output,
    keep: K,
) {
    let (start, len) = (domain.starts[0] + positions.start, positions.len());
    // SAFETY: the launch's check found the domain within the view, and no other call has these
    // positions, so their elements and values are this call's alone.
    unsafe {
        let elements = F::Params::lone_output(&mut loaded).map_or(&mut [][..], |(place, size)| {
            slice::from_raw_parts_mut(place.first.add(start * size).cast(), len * size)
        });
        let values = slice::from_raw_parts_mut(values.cast(), len);
        unaliased(function, &loaded, start, elements, values, keep);
    }
}

for_each_vector_width! {
    /// # Safety
    /// `values` is not empty, and `elements` has as many of the output's, if there is an output.
    unsafe fn unaliased<F: Function, K: Keep<F::Output>>(
        function: &F,
        loaded: &<F::Params as OnHost>::Loaded,
        start: usize,
        elements: &mut [MaybeUninit<u8>],
        values: &mut [MaybeUninit<F::Output>],
        keep: K,
    ) {
        let (mut loaded, len, values) = (*loaded, values.len(), values.as_mut_ptr().cast::<F::Output>());
        if let Some((place, _)) = F::Params::lone_output(&mut loaded) {
            place.first = elements.as_mut_ptr().cast();
        }
        // SAFETY: the view now starts at the first position's element, and both slices have an item
        // for each of the `len` positions, of which there is at least one.
        unsafe {
            let mut caller = Caller::new(function, loaded, keep);
            // What follows a bounds check cannot be moved out of the loop, but it can be reused.
            caller.call::<1>([start, 0, 0], &[0; 3], values);
            let mut at = 1;
            while at < len {
                caller.call::<1>([start + at, 0, 0], &[at, 0, 0], element!(values, at));
                at += 1;
            }
        }
    }
}

/// # Safety
/// As for [`rows`].
#[inline(always)]
unsafe fn by_rows<F: Function, K: Keep<F::Output>, const RANK: usize>(
    function: &F,
    loaded: &<F::Params as OnHost>::Loaded,
    domain: &Domain,
    positions: Range<usize>,
    values: *mut F::Output,
    keep: K,
) {
    // SAFETY: both are `rows`, for a domain of rank `RANK` in which `reach` holds.
    unsafe {
        if domain.extents[RANK - 1] < SHORT_ROW {
            in_narrow_vectors::<F, K, RANK>(function, loaded, domain, positions, values, keep);
        } else {
            vectorised::<F, K, RANK>(function, loaded, domain, positions, values, keep);
        }
    }
}

/// Defines `$name` as [`rows`], through a macro that chooses the widths of vector.
macro_rules! rows_as {
    ($name:ident, $widths:ident) => {
        $widths! {
            unsafe fn $name<F: Function, K: Keep<F::Output>, const REACHED: usize>(
                function: &F,
                loaded: &<F::Params as OnHost>::Loaded,
                domain: &Domain,
                positions: Range<usize>,
                values: *mut F::Output,
                keep: K,
            ) {
                // SAFETY: this is `rows`, with its contract, compiled for other vectors.
                unsafe { rows::<F, K, REACHED>(function, *loaded, domain, positions, values, keep) }
            }
        }
    };
}
rows_as!(vectorised, for_each_vector_width);
rows_as!(in_narrow_vectors, for_narrow_vectors);

/// # Safety
/// As for [`evaluate`]. `REACHED` is 0, or the rank of a domain for which `reach` holds.
#[inline(always)]
unsafe fn rows<F: Function, K: Keep<F::Output>, const REACHED: usize>(
    function: &F,
    mut loaded: <F::Params as OnHost>::Loaded,
    domain: &Domain,
    positions: Range<usize>,
    mut values: *mut F::Output,
    keep: K,
) {
    if const { F::Index::RANK == 1 } {
        let start = domain.starts[0];
        F::Params::narrow(&mut loaded, &(start + positions.start..start + positions.end));
    }
    // SAFETY: the views are claimed until the pass ends, and `caller` is dropped before. Only a kernel
    // of rank 1 has slices to narrow.
    let mut caller = unsafe { Caller::new(function, loaded, keep) };
    let last = F::Index::RANK - 1;
    let mut left = positions.len();
    let mut at = match last {
        0 => [domain.starts[0] + positions.start, 0, 0],
        _ => domain.index_at(positions.start),
    };
    loop {
        let len = if last == 0 { left } else { left.min(domain.end(last) - at[last]) };
        // Not `for`: in a debug build, its calls would cost more than a small kernel.
        let end = at[last] + len;
        while at[last] < end {
            // SAFETY: `at` is the index of a position that only this call has, so it fits the views
            // that the launch checked. `values` moves on once for each position, for which it has
            // room.
            unsafe {
                caller.call::<REACHED>(at, &at, values);
                values = element!(values, 1);
            }
            at[last] += 1;
        }
        left -= len;
        if last == 0 || left == 0 {
            return;
        }
        at[last] = domain.starts[last];
        at[last.saturating_sub(1)] += 1;
        if last == 2 && at[1] == domain.end(1) {
            at = [at[0] + 1, domain.starts[1], at[2]];
        }
    }
}

//! The loop around a kernel: the only code that is compiled for each one.

use std::ops::Range;
use std::ptr;

use super::Cpu;
use crate::exec::{Domain, Function, Launch, OnHost, Place};
use crate::kernel::Index;

/// The widest vectors would leave much of a shorter row to scalar code.
const SHORT_ROW: usize = 64;

/// [`evaluate`] for some kernel.
pub(super) type Evaluate = unsafe fn(&Launch<'_, Cpu>, &[Place], Range<usize>, *mut ());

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

/// Runs the kernel at these positions of its domain, and writes its values to `values` in order.
///
/// # Safety
/// The launch has been checked, and its function is an `F`. `places` are its views, claimed. No
/// other call has any of the positions, and `values` has room for them.
pub(super) unsafe fn evaluate<F: Function>(
    launch: &Launch<'_, Cpu>,
    places: &[Place],
    positions: Range<usize>,
    values: *mut (),
) {
    let loaded = F::Params::load(&mut places.iter(), &mut launch.arguments.words.iter());
    let (domain, values) = (&launch.domain, values.cast());
    // SAFETY: the caller's promise, and `reach` is what the vector loop takes for granted.
    unsafe {
        let function = &*ptr::from_ref(&launch.function).cast::<F>();
        if const { !F::Params::MAY_FALL_SHORT } || F::Params::reach(&loaded, domain) {
            match const { F::Index::RANK } {
                1 => vectorised::<F, 1>(function, &loaded, domain, positions, values),
                2 => by_rows::<F, 2>(function, &loaded, domain, positions, values),
                _ => by_rows::<F, 3>(function, &loaded, domain, positions, values),
            }
        } else if const { F::Params::MAY_FALL_SHORT } {
            vectorised::<F, 0>(function, &loaded, domain, positions, values);
        }
    }
}

#[inline(always)]
unsafe fn by_rows<F: Function, const RANK: usize>(
    function: &F,
    loaded: &<F::Params as OnHost>::Loaded,
    domain: &Domain,
    positions: Range<usize>,
    values: *mut F::Output,
) {
    // SAFETY: as for `evaluate`.
    unsafe {
        if domain.extents[RANK - 1] < SHORT_ROW {
            in_narrow_vectors::<F, RANK>(function, loaded, domain, positions, values);
        } else {
            vectorised::<F, RANK>(function, loaded, domain, positions, values);
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt"))]
unsafe fn in_narrow_vectors<F: Function, const REACHED: usize>(
    function: &F,
    loaded: &<F::Params as OnHost>::Loaded,
    domain: &Domain,
    positions: Range<usize>,
    values: *mut F::Output,
) {
    // SAFETY: as for `evaluate`.
    unsafe { rows::<F, REACHED>(function, *loaded, domain, positions, values) }
}

for_each_vector_width! {
    unsafe fn vectorised<F: Function, const REACHED: usize>(
        function: &F,
        loaded: &<F::Params as OnHost>::Loaded,
        domain: &Domain,
        positions: Range<usize>,
        values: *mut F::Output,
    ) {
        // SAFETY: as for `evaluate`.
        unsafe { rows::<F, REACHED>(function, *loaded, domain, positions, values) }
    }
}

#[inline(always)]
unsafe fn rows<F: Function, const REACHED: usize>(
    function: &F,
    loaded: <F::Params as OnHost>::Loaded,
    domain: &Domain,
    positions: Range<usize>,
    mut values: *mut F::Output,
) {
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
            // SAFETY: as for `evaluate`; `at` is the index of a position that this call has.
            unsafe {
                let arguments = F::Params::argument::<REACHED>(&loaded, at);
                values.write(function.call(F::Index::from_coordinates(at), arguments));
                values = values.add(1);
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

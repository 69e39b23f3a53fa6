//! The loop around a kernel whose launch is coloured or has a column-major view. It follows the
//! domain's [`Line`]s, which may have any direction and step.

use std::ops::Range;

use wakeline_kernel::{Index, element, for_each_axis};

use super::call::{BoundCall, ValueSink};
use super::simd::for_narrow_vectors;
use crate::launch::{HostParam, KernelFn};
use crate::layout::{Colour, Domain, Line};

for_narrow_vectors! {
    /// Runs the kernel at these positions of its domain. `PROVEN_RANK` above 0 chooses a loop for
    /// red-black stencils, in which the compiler knows the step, the colour and the bounds.
    ///
    /// # Safety
    /// As for [`evaluate`](super::evaluate::evaluate). `PROVEN_RANK` is 0, or else the domain is a
    /// checkerboard of that rank, it and all views are row-major, and `is_in_bounds` holds.
    pub(super) unsafe fn by_lines<F: KernelFn, K: ValueSink<F::Output>, const PROVEN_RANK: usize>(
        function: &F,
        loaded: &<F::Params as HostParam>::Loaded,
        domain: &Domain,
        positions: Range<usize>,
        values: *mut F::Output,
        sink: K,
    ) {
        let (mut loaded, mut values, mut position) = (*loaded, values, positions.start);
        let last = F::Index::RANK - 1;
        if const { PROVEN_RANK > 0 } {
            F::Params::assume_row_major(&mut loaded);
            // Both colours have the same rule for which cells may be read.
            F::Params::set_colour(&mut loaded, &Colour::Checkerboard { parity: 0 });
        } else {
            F::Params::set_colour(&mut loaded, &domain.colour);
        }
        if const { F::Index::RANK == 1 } {
            let [first, last] = [position, positions.end - 1].map(|it| line_at::<F::Index>(domain, it).first[0]);
            F::Params::narrow(&mut loaded, &(first..last + 1));
        }
        // SAFETY: the views are claimed until the pass ends, and `bound` is dropped before that. Only
        // a kernel of rank 1 has slices to narrow, and those have just been narrowed.
        let mut bound = unsafe { BoundCall::new(function, loaded, sink) };
        while position < positions.end {
            let Line { first: mut at, step, len } = line_at::<F::Index>(domain, position);
            let end = positions.end.min(position + len);
            while position < end {
                // SAFETY: `at` is the index of a position that only this call has, so it fits the
                // views that the launch checked. `values` moves on once for each position, for which
                // it has room.
                unsafe {
                    bound.call::<PROVEN_RANK>(&at, &at, values);
                    values = element!(values, 1);
                }
                position += 1;
                // The index after a line's last is never used, and only that one can wrap.
                if const { PROVEN_RANK > 0 } {
                    at[last] = at[last].wrapping_add(2);
                } else {
                    for_each_axis!(AXIS < F::Index::RANK, {
                        at[AXIS] = at[AXIS].wrapping_add(step[AXIS]);
                    });
                }
            }
        }
    }
}

/// [`Domain::line_at`] for a domain whose indices are `I`s.
#[inline(always)]
pub(super) fn line_at<I: Index>(domain: &Domain, position: usize) -> Line {
    match const { I::RANK } {
        1 => domain.line_at::<1>(position),
        2 => domain.line_at::<2>(position),
        3 => domain.line_at::<3>(position),
        4 => domain.line_at::<4>(position),
        5 => domain.line_at::<5>(position),
        _ => domain.line_at::<6>(position),
    }
}

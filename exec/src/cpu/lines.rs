//! The loop around a kernel for any colour and any mix of layouts. It follows the domain's
//! [`Line`]s, whose direction and step the compiler does not know, so it is slower than the loops in
//! [`evaluate`](super::evaluate).

use std::ops::Range;

use wakeline_kernel::{Index, element, for_each_axis};

use super::call::{BoundCall, ValueSink};
use super::simd::for_narrow_vectors;
use crate::launch::{HostParam, KernelFn};
use crate::layout::{Domain, Line};

for_narrow_vectors! {
    /// Runs the kernel at these positions of its domain.
    ///
    /// # Safety
    /// As for [`evaluate`](super::evaluate::evaluate), but the domain may be coloured.
    pub(super) unsafe fn by_lines<F: KernelFn, K: ValueSink<F::Output>>(
        function: &F,
        loaded: &<F::Params as HostParam>::Loaded,
        domain: &Domain,
        positions: Range<usize>,
        values: *mut F::Output,
        sink: K,
    ) {
        let (mut loaded, mut values, mut position) = (*loaded, values, positions.start);
        F::Params::set_colour(&mut loaded, &domain.colour);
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
                    bound.call::<0>(&at, &at, values);
                    values = element!(values, 1);
                }
                position += 1;
                // The index after a line's last is never used, and only that one can wrap.
                for_each_axis!(AXIS < F::Index::RANK, {
                    at[AXIS] = at[AXIS].wrapping_add(step[AXIS]);
                });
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

//! The loop around a kernel. This and [`lines`](super::lines) are the only code that is compiled
//! again for each kernel.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::{ptr, slice};

use wakeline_kernel::param::Param;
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

/// Gives a count of results that batches have computed to a kernel's sink, with its `values` and
/// `joins`.
pub(super) type DeliverFn = unsafe fn(*const u8, usize, *mut (), bool);

/// A launch, with what one thread needs to run some of its positions.
pub(super) struct Piece<'a> {
    pub launch: &'a Launch<'a, Cpu>,
    pub views: &'a [HostView],
    /// The position whose value goes to `values`.
    pub start: usize,
    pub values: *mut (),
    pub value_bytes: usize,
    pub joins: bool,
}

impl Piece<'_> {
    fn value_at(&self, position: usize) -> *mut () {
        self.values.wrapping_byte_add((position - self.start) * self.value_bytes)
    }

    /// # Safety
    /// As for [`evaluate`], with these fields and positions.
    pub unsafe fn run_natively(&self, positions: Range<usize>) {
        let Self { launch, views, joins, .. } = *self;
        // SAFETY: a launch has the `evaluate` of its own function.
        unsafe {
            (launch.code.evaluate)(
                launch,
                views,
                positions.clone(),
                self.value_at(positions.start),
                joins,
            )
        }
    }

    /// # Safety
    /// As for [`Self::run_natively`], and batches have left these positions' results at `results`.
    #[allow(dead_code, reason = "some processors have no batches")]
    pub unsafe fn deliver(&self, results: *const u8, positions: Range<usize>) {
        if let Some(deliver) = self.launch.code.deliver {
            // SAFETY: a launch has the `deliver` for its function's result and its sink.
            unsafe { deliver(results, positions.len(), self.value_at(positions.start), self.joins) }
        }
    }
}

/// How [`rows`] walks through a domain: along the last axis or the first, and over every index or
/// every other one. Rust has no enums as const parameters.
type Walk = u8;
const ROWS: Walk = 0;
const COLUMNS: Walk = 1;
const CHECKERBOARD: Walk = 2;

/// Calls `$function::<F, K, RANK, $WALK>` with the rank of `F`'s index.
macro_rules! with_rank {
    ($function:ident::<$WALK:ident>$arguments:tt) => {
        match const { F::Index::RANK } {
            1 => $function::<F, K, 1, $WALK>$arguments,
            2 => $function::<F, K, 2, $WALK>$arguments,
            3 => $function::<F, K, 3, $WALK>$arguments,
            4 => $function::<F, K, 4, $WALK>$arguments,
            5 => $function::<F, K, 5, $WALK>$arguments,
            _ => $function::<F, K, 6, $WALK>$arguments,
        }
    };
}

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
    // which has a `PROVEN_RANK` above 0 only if `is_in_bounds` holds or cannot fail. Each walk has the
    // layouts that it needs, since a domain is column-major only if one of its launch's views is.
    unsafe {
        let function = &*ptr::from_ref(&launch.function).cast::<F>();
        if const { F::PROGRAM.is_none() && F::Index::RANK == 1 } {
            closure(function, loaded, domain, positions, values, sink);
        } else if const { F::Params::MAY_BE_COLUMN_MAJOR } && has_column_major(host_views) {
            // Only a launch with no values can be column-major, so no other compiles that loop.
            if const { F::Index::RANK > 1 && size_of::<F::Output>() == 0 }
                && domain.is_column_major
                && host_views.iter().all(|view| view.strides[0] == 1)
                && F::Params::is_in_bounds(&loaded, domain)
            {
                with_rank!(in_narrow_vectors::<COLUMNS>(
                    function, &loaded, domain, positions, values, sink
                ));
            } else {
                by_lines(function, &loaded, domain, positions, values, sink);
            }
        } else if const { !F::Params::MAY_BE_OUT_OF_BOUNDS }
            || F::Params::is_in_bounds(&loaded, domain)
        {
            with_rank!(by_rows::<ROWS>(function, &loaded, domain, positions, values, sink));
        } else if const { F::Params::MAY_BE_OUT_OF_BOUNDS } {
            vectorised::<F, K, 0, ROWS>(function, &loaded, domain, positions, values, sink);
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
    // SAFETY: the launch's function is an `F`, as in `evaluate`, and the conditions here are those of
    // `rows` for a checkerboard.
    unsafe {
        let function = &*ptr::from_ref(&launch.function).cast::<F>();
        if matches!(domain.colour, Colour::Checkerboard { .. })
            && !has_column_major(host_views)
            && F::Params::is_in_bounds(&loaded, domain)
        {
            with_rank!(in_narrow_vectors::<CHECKERBOARD>(
                function, &loaded, domain, positions, values, sink
            ));
        } else {
            by_lines(function, &loaded, domain, positions, values, sink);
        }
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
unsafe fn by_rows<F: KernelFn, K: ValueSink<F::Output>, const RANK: usize, const WALK: Walk>(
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
        if const { RANK > 1 && !F::Params::HAS_TEAM }
            && domain.extents[RANK - 1] < tuning::SHORT_ROW
        {
            in_narrow_vectors::<F, K, RANK, WALK>(
                function, loaded, domain, positions, values, sink,
            );
        } else {
            vectorised::<F, K, RANK, WALK>(function, loaded, domain, positions, values, sink);
        }
    }
}

/// Defines `$name` as [`rows`], through a macro that chooses the widths of vector.
macro_rules! rows_as {
    ($name:ident, $widths:ident) => {
        $widths! {
            unsafe fn $name<F: KernelFn, K: ValueSink<F::Output>; const PROVEN_RANK: usize; const WALK: Walk>(
                function: &F,
                loaded: &<F::Params as HostParam>::Loaded,
                domain: &Domain,
                positions: Range<usize>,
                values: *mut F::Output,
                sink: K,
            ) {
                // SAFETY: this function has the contract of `rows`, and passes its arguments on
                // unchanged.
                unsafe { rows::<F, K, PROVEN_RANK, WALK>(function, *loaded, domain, positions, values, sink) }
            }
        }
    };
}
rows_as!(vectorised, for_each_vector_width);
rows_as!(in_narrow_vectors, for_narrow_vectors);

/// The loop for all other kernels, a row or a column of the domain at a time.
///
/// # Safety
/// As for [`evaluate`], but the domain is a checkerboard exactly if the walk is. For `COLUMNS` the
/// domain is column-major and each view's first stride is 1; otherwise nothing is column-major.
/// `PROVEN_RANK` is 0, or the rank of a domain for which `is_in_bounds` holds.
#[inline(always)]
unsafe fn rows<F: KernelFn, K: ValueSink<F::Output>, const PROVEN_RANK: usize, const WALK: Walk>(
    function: &F,
    mut loaded: <F::Params as HostParam>::Loaded,
    domain: &Domain,
    positions: Range<usize>,
    mut values: *mut F::Output,
    sink: K,
) {
    let colour = match domain.colour {
        Colour::Checkerboard { parity } if const { WALK == CHECKERBOARD } => {
            Colour::Checkerboard { parity }
        }
        _ if const { WALK == CHECKERBOARD } => unreachable!("the walk does not suit the domain"),
        _ => Colour::All,
    };
    // The compiler now knows all that the walk says about the domain and the views.
    let (rank, is_column_major) = (F::Index::RANK, WALK == COLUMNS);
    let domain = &Domain { rank, colour, is_column_major, ..*domain };
    F::Params::assume_layout(&mut loaded, is_column_major);
    F::Params::set_colour(&mut loaded, &colour);
    let step = if const { WALK == CHECKERBOARD } { 2 } else { 1 };
    let fastest = domain.axis_by_speed(0);
    let mut left = positions.len();
    let mut at = match (rank, step) {
        (1, 1) => [domain.starts[0] + positions.start; MAX_RANK],
        _ => line_at::<F::Index>(domain, positions.start).first,
    };
    if const { F::Index::RANK == 1 } {
        F::Params::narrow(&mut loaded, &(at[0]..at[0] + step * (left - 1) + 1));
    }
    // SAFETY: the views are claimed until the pass ends, and `bound` is dropped before that. Only a
    // kernel of rank 1 has slices to narrow, and those have just been narrowed.
    let mut bound = unsafe { BoundCall::new(function, loaded, sink) };
    loop {
        let room = (domain.end(fastest) - at[fastest]).div_ceil(step);
        let (first, len) = (at[fastest], if rank == 1 { left } else { left.min(room) });
        // A `for` loop's calls would cost more than a small kernel in a debug build.
        let (mut next, end) =
            if const { WALK == CHECKERBOARD } { (0, len) } else { (first, first + len) };
        while next < end {
            // SAFETY: `at` is the index of a position that only this call has, so it fits the views
            // that the launch checked, and computing it cannot overflow. `values` moves on once for
            // each position, for which it has room.
            unsafe {
                at[fastest] = if const { WALK == CHECKERBOARD } {
                    first.unchecked_add(next.unchecked_mul(2))
                } else {
                    next
                };
                bound.call::<PROVEN_RANK>(&at, &at, values);
                values = element!(values, 1);
            }
            next += 1;
        }
        left -= len;
        if rank == 1 || left == 0 {
            return;
        }
        // Each axis that is at its end carries over to the next slower one.
        for_each_axis!(PLACE < F::Index::RANK - 1, {
            let axis = domain.axis_by_speed(PLACE);
            if PLACE == 0 || at[axis] == domain.end(axis) {
                at[axis] = domain.starts[axis];
                at[domain.axis_by_speed(PLACE + 1)] += 1;
            }
        });
        if let Colour::Checkerboard { mut parity } = colour {
            for_each_axis!(AXIS < F::Index::RANK, {
                parity ^= at[AXIS] - domain.starts[AXIS];
            });
            at[fastest] += parity & 1;
        }
    }
}

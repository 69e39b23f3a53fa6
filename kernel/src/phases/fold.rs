//! The CPU's loops for a team's reduction and scan. The order of the joins depends only on the length.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::{hint, slice};

use crate::checked::{Checked, exact, is_checked, unless_overflowed};
use crate::tuning::{HOST_PARTIALS, MIN_BUFFERED_VALUES};
use crate::{Data, PhaseTarget, Reducer, element, fold_in_lanes};

#[inline(always)]
pub fn reduce<R: Reducer<T>, T: Data>(range: Range<usize>, value: impl Fn(usize) -> T) -> T {
    if const { is_checked::<R, T>() } {
        unless_overflowed(in_order::<Checked<R>, _>(
            range,
            #[inline(always)]
            |k| exact(value(k)),
        ))
    } else if const { R::COMMUTATIVE && size_of::<T>() <= 32 } {
        in_any_order::<R, T>(range, value)
    } else {
        in_order::<R, T>(range, value)
    }
}

#[inline(always)]
fn in_order<R: Reducer<T>, T>(range: Range<usize>, value: impl Fn(usize) -> T) -> T {
    let (mut total, mut k) = (R::identity(), range.start);
    while k < range.end {
        total = R::join(total, value(k));
        k += 1;
    }
    total
}

#[inline(always)]
fn in_any_order<R: Reducer<T>, T: Data>(range: Range<usize>, value: impl Fn(usize) -> T) -> T {
    if range.end <= range.start {
        return R::identity();
    }
    // The last index goes first. Once it has passed the closure's bounds checks, the compiler can
    // often prove that the lower ones do.
    let (last, mut rest) = (value(range.end - 1), range.start..range.end - 1);
    if rest.end - rest.start >= MIN_BUFFERED_VALUES {
        return R::join(through_a_buffer::<R, T>(rest, value), last);
    }
    let total = in_registers::<R, T, 16>(last, &mut rest, &value);
    let total = in_registers::<R, T, 4>(total, &mut rest, &value);
    R::join(total, in_order::<R, T>(rest, value))
}

/// Takes `LANES` indices at a time from the front of `rest`, and joins their values to `total`.
#[inline(always)]
fn in_registers<R: Reducer<T>, T: Data, const LANES: usize>(
    total: T,
    rest: &mut Range<usize>,
    value: &impl Fn(usize) -> T,
) -> T {
    if rest.end - rest.start < LANES {
        return total;
    }
    let mut partials = [R::identity(); LANES];
    while rest.end - rest.start >= LANES {
        let mut lane = 0;
        while lane < LANES {
            // SAFETY: at least `LANES` indices are left.
            unsafe { hint::assert_unchecked(rest.start + lane < rest.end) };
            partials[lane] = R::join(partials[lane], (*value)(rest.start + lane));
            lane += 1;
        }
        rest.start += LANES;
    }
    R::join(total, fold_in_lanes::<R, T, LANES>(&partials))
}

/// Joins each block of values into a buffer, element by element. That loop vectorises even if bounds
/// checks are left in it.
#[inline(always)]
fn through_a_buffer<R: Reducer<T>, T: Data>(
    Range { start, end }: Range<usize>,
    value: impl Fn(usize) -> T,
) -> T {
    let mut buffer = [MaybeUninit::<T>::uninit(); HOST_PARTIALS];
    let partials = buffer.as_mut_ptr().cast::<T>();
    let mut k = start;
    let used = (end - start).min(HOST_PARTIALS);
    // SAFETY: each loop stays within the first `used` items of the buffer, and the first writes them all.
    let partials = unsafe {
        while k < end && k - start < used {
            *element!(partials, k - start) = value(k);
            k += 1;
        }
        while k < end {
            let first = k;
            while k < end && k - first < HOST_PARTIALS {
                let partial = element!(partials, k - first);
                *partial = R::join(*partial, value(k));
                k += 1;
            }
        }
        slice::from_raw_parts(partials, used)
    };
    fold_in_lanes::<R, T, 16>(partials)
}

#[inline(always)]
pub fn scan<
    R: Reducer<A::Element>,
    A: PhaseTarget<Index = usize> + ?Sized,
    const IS_INCLUSIVE: bool,
>(
    target: &mut A,
    value: impl Fn(usize, A::Element) -> A::Element,
) -> A::Element {
    if const { is_checked::<R, A::Element>() } {
        scan_operands::<Checked<R>, _, A, IS_INCLUSIVE>(
            target,
            |k, old| exact(value(k, old)),
            unless_overflowed,
        )
    } else {
        scan_operands::<R, _, A, IS_INCLUSIVE>(
            target,
            value,
            #[inline(always)]
            |total| total,
        )
    }
}

#[inline(always)]
fn scan_operands<
    R: Reducer<T>,
    T: Copy,
    A: PhaseTarget<Index = usize> + ?Sized,
    const IS_INCLUSIVE: bool,
>(
    target: &mut A,
    operand: impl Fn(usize, A::Element) -> T,
    result: impl Fn(T) -> A::Element,
) -> A::Element {
    let mut total = R::identity();
    target.visit(
        #[inline(always)]
        |k, element| {
            let before = total;
            total = R::join(before, operand(k, *element));
            *element = result(if IS_INCLUSIVE { total } else { before });
        },
    );
    result(total)
}

//! The loop around a kernel: the only code that is compiled for each one.

use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;
use std::{ptr, slice};

use super::Cpu;
use crate::exec::{Domain, Function, Launch, OnHost, Place};
use crate::kernel::param::Param;
use crate::kernel::{Index, element};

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

macro_rules! for_narrow_vectors {
    ($function:item) => {
        #[multiversion::multiversion(targets("x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt"))]
        $function
    };
}

/// A kernel with its arguments in place.
struct Caller<'a, F: Function> {
    function: &'a F,
    loaded: <F::Params as OnHost>::Loaded,
    arguments: MaybeUninit<Arguments<'a, F>>,
}

type Arguments<'a, F> = <<F as Function>::Params as Param>::Host<'a>;

/// The methods are `unsafe` for the reasons of [`evaluate`].
impl<'a, F: Function> Caller<'a, F> {
    #[inline(always)]
    unsafe fn new(function: &'a F, loaded: <F::Params as OnHost>::Loaded) -> Self {
        let mut arguments = MaybeUninit::uninit();
        // SAFETY: the caller's promise.
        unsafe { F::Params::bind(&loaded, arguments.as_mut_ptr()) };
        Self { function, loaded, arguments }
    }

    /// Calls it with `index` and with the views' elements at `at`.
    #[inline(always)]
    unsafe fn call<const REACHED: usize>(
        &mut self,
        index: [usize; 3],
        at: &[usize; 3],
        value: *mut F::Output,
    ) {
        let arguments = &raw mut self.arguments as *mut Arguments<'a, F>;
        // SAFETY: the caller's promise, and `move_to` writes the arguments that `bind` did not.
        unsafe {
            F::Params::move_to::<REACHED>(&self.loaded, at, arguments);
            let output = self.function.call(F::Index::from_coordinates(index), &mut *arguments);
            // Not `write`, which is a call in a debug build.
            *(value as *mut ManuallyDrop<F::Output>) = ManuallyDrop::new(output);
        }
    }
}

/// Runs the kernel at these positions of its domain, and writes its values to `values` in order.
///
/// # Safety
/// The launch has been checked, and its function is an `F`. `places` are its views, claimed. No
/// other call has any of the positions, of which there are some, and `values` has room for them.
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
        if const { F::PROGRAM.is_none() && F::Index::RANK == 1 } {
            closure(function, loaded, domain, positions, values);
        } else if const { !F::Params::MAY_FALL_SHORT } || F::Params::reach(&loaded, domain) {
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

/// A closure reaches its data through references. Its loop vectorises only if the compiler can
/// read those once, and so knows that the writes leave them alone: it trusts `&mut` parameters.
#[inline(always)]
unsafe fn closure<F: Function>(
    function: &F,
    mut loaded: <F::Params as OnHost>::Loaded,
    domain: &Domain,
    positions: Range<usize>,
    values: *mut F::Output,
) {
    let (start, len) = (domain.starts[0] + positions.start, positions.len());
    // SAFETY: as for `evaluate`, so this call has these elements and values to itself.
    unsafe {
        let elements = F::Params::lone_output(&mut loaded).map_or(&mut [][..], |(place, size)| {
            slice::from_raw_parts_mut(place.first.add(start * size).cast(), len * size)
        });
        let values = slice::from_raw_parts_mut(values.cast(), len);
        unaliased(function, &loaded, start, elements, values);
    }
}

for_each_vector_width! {
    /// `values` is not empty.
    unsafe fn unaliased<F: Function>(
        function: &F,
        loaded: &<F::Params as OnHost>::Loaded,
        start: usize,
        elements: &mut [MaybeUninit<u8>],
        values: &mut [MaybeUninit<F::Output>],
    ) {
        let (mut loaded, len, values) = (*loaded, values.len(), values.as_mut_ptr().cast::<F::Output>());
        if let Some((place, _)) = F::Params::lone_output(&mut loaded) {
            place.first = elements.as_mut_ptr().cast();
        }
        // SAFETY: as for `evaluate`. The view now starts at `start`.
        unsafe {
            let mut caller = Caller::new(function, loaded);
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

/// Defines `$name` as [`rows`], through a macro that chooses the widths of vector.
macro_rules! rows_as {
    ($name:ident, $widths:ident) => {
        $widths! {
            unsafe fn $name<F: Function, const REACHED: usize>(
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
    };
}
rows_as!(vectorised, for_each_vector_width);
rows_as!(in_narrow_vectors, for_narrow_vectors);

#[inline(always)]
unsafe fn rows<F: Function, const REACHED: usize>(
    function: &F,
    loaded: <F::Params as OnHost>::Loaded,
    domain: &Domain,
    positions: Range<usize>,
    mut values: *mut F::Output,
) {
    // SAFETY: as for `evaluate`.
    let mut caller = unsafe { Caller::new(function, loaded) };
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

//! [`Grid`], [`Atomic`] and [`Scatter`]: the *handles* through which a kernel accesses a view when
//! a slice or a reference will not do. This file has their CPU side, and `twin::view_methods` their
//! GPU side.
//!
//! Tests run in debug builds, where a function call costs more than a small kernel. So the code
//! that runs for each element calls only `#[inline(always)]` functions, unless it needs an atomic
//! operation anyway.

use std::marker::PhantomData;
use std::ops;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use bytemuck::cast;

use crate::number::{Number, maximum, minimum};

#[cold]
#[inline(never)]
#[track_caller]
fn out_of_range(index: usize, len: usize) -> ! {
    panic!("index out of bounds: the len is {len} but the index is {index}")
}

/// The pointer `$first.add($count)`, with the same safety conditions. In a debug build it avoids
/// the function call with which `add` checks them.
#[macro_export]
macro_rules! element {
    ($first:expr, $count:expr) => {
        if cfg!(debug_assertions) { $first.wrapping_add($count) } else { $first.add($count) }
    };
}

/// A read-only view of rank `R`, indexed by `[usize; R]`.
///
/// ```
/// use wakeline::kernel::{Grid, kernel};
///
/// #[kernel]
/// fn transpose([i, j]: [usize; 2], out: &mut f32, matrix: Grid<f32, 2>) {
///     *out = matrix[[j, i]];
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Grid<'a, T, const R: usize> {
    first: *const T,
    extents: [usize; R],
    strides: [usize; R],
    borrow: PhantomData<&'a [T]>,
}

impl<T, const R: usize> Grid<'_, T, R> {
    /// The strides count elements. The last one is ignored and taken to be 1.
    ///
    /// # Safety
    ///
    /// Every element within the extents must be readable, and must not be written while the handle
    /// lives.
    #[inline(always)]
    #[doc(hidden)]
    pub unsafe fn new(first: *const T, extents: [usize; R], strides: [usize; R]) -> Self {
        Self { first, extents, strides, borrow: PhantomData }
    }

    /// The length along each axis.
    #[inline(always)]
    pub fn extents(&self) -> [usize; R] {
        self.extents
    }
}

impl<T, const R: usize> ops::Index<[usize; R]> for Grid<'_, T, R> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [usize; R]) -> &T {
        const { assert!(1 <= R && R <= 3, "a view's rank is 1, 2 or 3") };
        let mut offset = 0;
        macro_rules! step_along {
            ($($axis:literal)*) => {$(
                if const { $axis < R } {
                    let (at, extent) = (index[$axis], self.extents[$axis]);
                    if at >= extent {
                        out_of_range(at, extent);
                    }
                    offset += if const { $axis + 1 == R } { at } else { at * self.strides[$axis] };
                }
            )*};
        }
        step_along!(0 1 2);
        // SAFETY: the index was just checked against the extents, and the caller of `new`
        // guaranteed that every element within them is readable.
        unsafe { &*element!(self.first, offset) }
    }
}

/// Numbers that many threads may write at once.
#[derive(Clone, Copy)]
struct SharedSlice<'a, T> {
    first: *mut T,
    len: usize,
    /// Whether no other thread uses the numbers, so that accesses need not be atomic.
    exclusive: bool,
    borrow: PhantomData<&'a [T]>,
}

/// Evaluates `$action` with `$cell` bound to the number at `$index`, seen as an atomic integer of
/// the same size.
macro_rules! with_cell {
    ($numbers:expr, $index:expr, |$cell:ident| $action:expr) => {
        if const { size_of::<T>() == 4 } {
            with_cell!(AtomicU32, $numbers, $index, |$cell| $action)
        } else {
            with_cell!(AtomicU64, $numbers, $index, |$cell| $action)
        }
    };
    ($Cell:ident, $numbers:expr, $index:expr, |$cell:ident| $action:expr) => {{
        let pointer = $numbers.at($index);
        // SAFETY: `at` checked the index. The number has the cell's size and is aligned to it, and
        // any other thread that has these numbers accesses them atomically too.
        let $cell = unsafe { &*(pointer as *const $Cell) };
        $action
    }};
}

impl<T> SharedSlice<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn at(&self, index: usize) -> *mut T {
        if index >= self.len {
            out_of_range(index, self.len);
        }
        // SAFETY: the index was just checked against the length.
        unsafe { element!(self.first, index) }
    }
}

/// A view whose elements any thread may update atomically, at any index. Integer sums wrap.
///
/// ```
/// use wakeline::kernel::{Atomic, kernel};
///
/// #[kernel]
/// fn histogram(i: usize, counts: Atomic<u32>, keys: &[u32]) {
///     counts.add(keys[i] as usize % counts.len(), 1);
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Atomic<'a, T> {
    numbers: SharedSlice<'a, T>,
}

/// A constant that every import of the type [`Atomic`] also imports.
///
/// `std::sync::atomic` has an `Atomic` too, so the macros replace the type's name with its full
/// path. They then mention this constant, so that rustc does not report the program's import as
/// unused.
#[doc(hidden)]
#[allow(non_upper_case_globals)]
pub const Atomic: () = ();

macro_rules! extremes {
    ($($(#[$doc:meta])* $name:ident: $choose:path;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[track_caller]
        pub fn $name(&self, index: usize, value: T) {
            self.update(index, #[inline(always)] |old| $choose(old, value));
        }
    )*};
}

impl<T: Number> Atomic<'_, T> {
    /// Adds `value` to the element at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn add(&self, index: usize, value: T) {
        self.fetch_add(index, value);
    }

    /// Adds `value` to the element at `index`, and returns what was there.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_add(&self, index: usize, value: T) -> T {
        if self.numbers.exclusive || const { T::TYPE.is_float() } {
            return self.update(
                index,
                #[inline(always)]
                |old| old.plus(value),
            );
        }
        with_cell!(self.numbers, index, |cell| cast(cell.fetch_add(cast(value), Relaxed)))
    }

    extremes! {
        /// Lowers the element at `index` to `value`. If either is NaN, the element becomes NaN.
        min: minimum;
        /// Raises the element at `index` to `value`. If either is NaN, the element becomes NaN.
        max: maximum;
        /// Like [`min`](Self::min), but if just one of the two is NaN, the element becomes the
        /// other.
        min_ignoring_nan: T::lesser;
        /// Like [`max`](Self::max), but if just one of the two is NaN, the element becomes the
        /// other.
        max_ignoring_nan: T::greater;
    }

    #[inline(always)]
    #[track_caller]
    fn update(&self, index: usize, change: impl Fn(T) -> T) -> T {
        if self.numbers.exclusive {
            let pointer = self.numbers.at(index);
            // SAFETY: `at` checked the index, and no other thread uses the numbers.
            let number = unsafe { &mut *pointer };
            let old = *number;
            *number = change(old);
            return old;
        }
        with_cell!(self.numbers, index, |cell| {
            let mut seen = cell.load(Relaxed);
            loop {
                let old = cast(seen);
                let new = cast(change(old));
                // Skipping a write that changes nothing lets other cores keep the cache line.
                if seen == new {
                    return old;
                }
                match cell.compare_exchange_weak(seen, new, Relaxed, Relaxed) {
                    Ok(_) => return old,
                    Err(now) => seen = now,
                }
            }
        })
    }
}

/// A view of numbers that any thread may write at any index. If several threads write the same
/// element, one of their values is kept.
///
/// It takes no arrays, since no device writes one in a single step. To move arrays, scatter their
/// indices and gather the arrays in a second kernel.
///
/// ```
/// use wakeline::kernel::{Scatter, kernel};
///
/// #[kernel]
/// fn permute(i: usize, out: Scatter<f64>, places: &[u32], x: &[f64]) {
///     out.set(places[i] as usize, x[i]);
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Scatter<'a, T> {
    numbers: SharedSlice<'a, T>,
}

impl<T: Number> Scatter<'_, T> {
    /// Writes `value` at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: usize, value: T) {
        with_cell!(self.numbers, index, |cell| cell.store(cast(value), Relaxed));
    }
}

macro_rules! shared_handles {
    ($($Handle:ident)*) => {$(
        impl<T> $Handle<'_, T> {
            /// # Safety
            ///
            /// The `len` elements from `first` must be writable and aligned to their size. While
            /// the handle lives, only handles of this kind may access them, and only this one if
            /// `exclusive` is set.
            #[inline(always)]
            #[doc(hidden)]
            pub unsafe fn new(first: *mut T, len: usize, exclusive: bool) -> Self {
                Self { numbers: SharedSlice { first, len, exclusive, borrow: PhantomData } }
            }


            /// The number of elements.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.numbers.len
            }

            /// Whether there are no elements.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.numbers.len == 0
            }
        }
    )*};
}
shared_handles!(Atomic Scatter);

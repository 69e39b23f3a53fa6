//! [`Atomic`], a whole view to update.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{bytes_of, cast};

use super::Cells;
use crate::index::{HasRank, IndexOf, Rank};
use crate::number::{Integer, Number, maximum, minimum};

/// A view of rank `R` whose elements any thread may read and update atomically. An index is a
/// `usize` at rank 1, and otherwise a `[usize; R]`.
///
/// Every operation is relaxed: it orders no access to any other element. Integer sums wrap.
///
/// ```
/// use wakeline::kernel::{Atomic, kernel};
///
/// #[kernel]
/// fn histogram(i: usize, counts: Atomic<u32>, keys: &[u32]) {
///     counts.add(keys[i] as usize % counts.len(), 1);
/// }
///
/// #[kernel]
/// fn mark(i: usize, seen: Atomic<u32, 2>, points: &[[usize; 2]]) {
///     seen.fetch_or(points[i], 1 << (i % 32));
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Atomic<'a, T, const R: usize = 1> {
    cells: Cells<T, R>,
    /// Whether no other thread uses the numbers, so that accesses need not be atomic.
    exclusive: bool,
    borrow: PhantomData<&'a [T]>,
}

/// A constant that every import of the type [`Atomic`] also imports.
///
/// `std::sync::atomic` has an `Atomic` too, so the macros replace the type's name with its full
/// path. They then mention this constant, so that rustc does not report the program's import as
/// unused.
#[doc(hidden)]
#[allow(non_upper_case_globals)]
pub const Atomic: () = ();

impl<T, const R: usize> Atomic<'_, T, R> {
    /// # Safety
    ///
    /// The elements must be writable and aligned to their size. While the handle lives, only
    /// handles of this kind may access them, and only this one if `exclusive` is set.
    #[inline(always)]
    #[doc(hidden)]
    pub unsafe fn new(cells: Cells<T, R>, exclusive: bool) -> Self {
        Self { cells, exclusive, borrow: PhantomData }
    }

    /// The length along each axis.
    #[inline(always)]
    pub fn extents(&self) -> [usize; R] {
        self.cells.extents
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        let mut len = self.cells.extents[0];
        // The product can only wrap where there are no elements.
        crate::for_each_axis!(AXIS < R - 1, {
            len = len.wrapping_mul(self.cells.extents[AXIS + 1]);
        });
        len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// The pointer to the number at `$index`, with a bounds check.
macro_rules! pointer {
    ($atomic:expr, $index:expr) => {{
        let index = $index.to_array();
        checked_pointer!($atomic.cells, index, R)
    }};
}

/// Declares the updates for which atomic integers have a method of the same name.
macro_rules! native_updates {
    ($($(#[$doc:meta])* $name:ident: |$old:pat_param, $value:ident| $new:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[track_caller]
        pub fn $name(&self, index: IndexOf<R>, $value: T) -> T {
            let pointer = pointer!(self, index);
            if self.exclusive || const { T::TYPE.is_float() } {
                return self.update(pointer, #[inline(always)] |$old| $new);
            }
            with_atomic!(pointer, |cell| cast(cell.$name(cast($value), Relaxed)))
        }
    )*};
}

/// Declares the updates that keep the better of two numbers. Each returns the old one, or nothing.
macro_rules! extremes {
    ($($(#[$doc:meta])* $name:ident $(-> $Old:ty)?: $choose:path;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[track_caller]
        pub fn $name(&self, index: IndexOf<R>, value: T) $(-> $Old)? {
            let _old = self.update(pointer!(self, index), #[inline(always)] |old| $choose(old, value));
            $(_old as $Old)?
        }
    )*};
}

impl<T: Number, const R: usize> Atomic<'_, T, R>
where
    (): Rank<R>,
{
    /// Reads the element at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn load(&self, index: IndexOf<R>) -> T {
        let pointer = pointer!(self, index);
        with_atomic!(pointer, |cell| cast(cell.load(Relaxed)))
    }

    /// Writes `value` at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn store(&self, index: IndexOf<R>, value: T) {
        let pointer = pointer!(self, index);
        with_atomic!(pointer, |cell| cell.store(cast(value), Relaxed));
    }

    /// Writes `new` at `index` if `current` is there. Returns what was there: as `Ok` if it was
    /// replaced, and otherwise as `Err`. Floats are compared by their bits.
    ///
    /// # Errors
    /// The element, if it is not `current`.
    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(&self, index: IndexOf<R>, current: T, new: T) -> Result<T, T> {
        let is_current = |old: T| bytes_of(&old) == bytes_of(&current);
        let old = self.update(pointer!(self, index), |old| if is_current(old) { new } else { old });
        if is_current(old) { Ok(old) } else { Err(old) }
    }

    /// Adds `value` to the element at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn add(&self, index: IndexOf<R>, value: T) {
        self.fetch_add(index, value);
    }

    native_updates! {
        /// Writes `value` at `index`, and returns what was there.
        swap: |_, value| value;
        /// Adds `value` to the element at `index`, and returns what was there.
        fetch_add: |old, value| old.plus(value);
        /// Subtracts `value` from the element at `index`, and returns what was there.
        fetch_sub: |old, value| old.plus(value.times((-1_i32).cast()));
    }

    extremes! {
        /// Lowers the element at `index` to `value`. If either is NaN, the element becomes NaN.
        min: minimum;
        /// Raises the element at `index` to `value`. If either is NaN, the element becomes NaN.
        max: maximum;
        /// Like [`min`](Self::min), and returns what was there.
        fetch_min -> T: minimum;
        /// Like [`max`](Self::max), and returns what was there.
        fetch_max -> T: maximum;
        /// Like [`min`](Self::min), but if just one of the two is NaN, the element becomes the
        /// other.
        min_ignoring_nan: T::lesser;
        /// Like [`max`](Self::max), but if just one of the two is NaN, the element becomes the
        /// other.
        max_ignoring_nan: T::greater;
    }

    /// Replaces the number at `pointer`, which is one of this view's, and returns the old one.
    #[inline(always)]
    fn update(&self, pointer: *mut T, change: impl Fn(T) -> T) -> T {
        if self.exclusive {
            // SAFETY: the pointer comes from `checked_pointer`, and no other thread uses the numbers.
            let number = unsafe { &mut *pointer };
            let old = *number;
            *number = change(old);
            return old;
        }
        with_atomic!(pointer, |cell| {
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

impl<T: Integer, const R: usize> Atomic<'_, T, R>
where
    (): Rank<R>,
{
    native_updates! {
        /// Keeps only the bits of `value` in the element at `index`, and returns what was there.
        fetch_and: |old, value| old & value;
        /// Sets the bits of `value` in the element at `index`, and returns what was there.
        fetch_or: |old, value| old | value;
        /// Flips the bits of `value` in the element at `index`, and returns what was there.
        fetch_xor: |old, value| old ^ value;
    }
}

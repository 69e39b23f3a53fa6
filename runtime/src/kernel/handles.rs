//! The views that a kernel takes other than as slices and references.

use std::marker::PhantomData;
use std::ops;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use super::{Element, Number};

#[cold]
#[inline(never)]
#[track_caller]
fn out_of_range(index: usize, len: usize) -> ! {
    panic!("index out of bounds: the len is {len} but the index is {index}")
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
    /// Strides count elements, and the last is taken to be 1.
    ///
    /// # Safety
    ///
    /// Every element within the extents is readable, and not written while the handle lives.
    #[inline(always)]
    pub(crate) unsafe fn new(first: *const T, extents: [usize; R], strides: [usize; R]) -> Self {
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
        let (mut offset, mut axis) = (0, 0);
        // Not an iterator, which would cost a call per axis in a debug build.
        while axis < R {
            if index[axis] >= self.extents[axis] {
                out_of_range(index[axis], self.extents[axis]);
            }
            offset += if axis + 1 == R { index[axis] } else { index[axis] * self.strides[axis] };
            axis += 1;
        }
        // SAFETY: the index was just checked against the extents, which `new` vouches for.
        unsafe { &*self.first.add(offset) }
    }
}

/// Numbers that many threads may write at once.
#[derive(Clone, Copy)]
struct Shared<'a, T> {
    first: *mut T,
    len: usize,
    /// No other thread uses the numbers, so plain accesses will do.
    exclusive: bool,
    borrow: PhantomData<&'a [T]>,
}

/// Evaluates `$action` with `$cell` as the atomic integer that holds the `T` at `$pointer`.
macro_rules! with_cell {
    ($pointer:expr, |$cell:ident| $action:expr) => {
        if size_of::<T>() == 4 {
            // SAFETY: the number is valid and aligned, and all threads access it atomically.
            let $cell = unsafe { AtomicU32::from_ptr($pointer.cast()) };
            $action
        } else {
            // SAFETY: as above; a `Number` has four bytes or eight.
            let $cell = unsafe { AtomicU64::from_ptr($pointer.cast()) };
            $action
        }
    };
}

impl<T> Shared<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn at(self, index: usize) -> *mut T {
        if index >= self.len {
            out_of_range(index, self.len);
        }
        // SAFETY: the index was just checked against the length.
        unsafe { self.first.add(index) }
    }
}

/// A view that every thread may add to, or lower or raise, at any index. Integers wrap.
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
pub struct Atomic<'a, T>(Shared<'a, T>);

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
        if self.0.exclusive || T::TYPE.is_float() {
            return self.update(index, |old| old.plus(value));
        }
        let pointer = self.0.at(index);
        with_cell!(pointer, |cell| bytemuck::cast(cell.fetch_add(bytemuck::cast(value), Relaxed)))
    }

    /// Lowers the element at `index` to `value`. NaN loses to a number.
    #[inline(always)]
    #[track_caller]
    pub fn min(&self, index: usize, value: T) {
        self.update(index, |old| old.lesser(value));
    }

    /// Raises the element at `index` to `value`. NaN loses to a number.
    #[inline(always)]
    #[track_caller]
    pub fn max(&self, index: usize, value: T) {
        self.update(index, |old| old.greater(value));
    }

    #[inline(always)]
    #[track_caller]
    fn update(&self, index: usize, change: impl Fn(T) -> T) -> T {
        let pointer = self.0.at(index);
        if self.0.exclusive {
            // SAFETY: `at` checked the index, and no other thread uses the numbers.
            return unsafe { pointer.replace(change(*pointer)) };
        }
        with_cell!(pointer, |cell| {
            // Writing nothing when nothing changes keeps the cache line shared.
            let (Ok(old) | Err(old)) = cell.fetch_update(Relaxed, Relaxed, |old| {
                Some(bytemuck::cast(change(bytemuck::cast(old)))).filter(|new| *new != old)
            });
            bytemuck::cast(old)
        })
    }
}

/// A view that every thread may write at any index. Of several writes to one number, any one
/// wins; the numbers of an array are written one by one.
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
pub struct Scatter<'a, T>(Shared<'a, T>);

impl<T: Element> Scatter<'_, T> {
    /// Writes `value` at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: usize, value: T) {
        let pointer = self.0.at(index);
        if self.0.exclusive {
            // SAFETY: `at` checked the index, and no other thread uses the elements.
            return unsafe { pointer.write(value) };
        }
        let mut next = pointer.cast::<u8>();
        value.to_bits(&mut |ty, bits| {
            // SAFETY: an element is its scalars side by side, each aligned, and all threads
            // access them atomically.
            unsafe {
                match ty.size() {
                    4 => AtomicU32::from_ptr(next.cast()).store(bits as u32, Relaxed),
                    _ => AtomicU64::from_ptr(next.cast()).store(bits, Relaxed),
                }
                next = next.add(ty.size() as usize);
            }
        });
    }
}

macro_rules! shared_handles {
    ($($Handle:ident)*) => {$(
        impl<T> $Handle<'_, T> {
            /// # Safety
            ///
            /// `len` elements from `first`, each scalar aligned to its size, are writable. While
            /// the handle lives only such handles access them, and if `exclusive` only this one.
            #[inline(always)]
            pub(crate) unsafe fn new(first: *mut T, len: usize, exclusive: bool) -> Self {
                Self(Shared { first, len, exclusive, borrow: PhantomData })
            }

            /// The number of elements.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.0.len
            }

            /// Whether there are no elements.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.0.len == 0
            }
        }
    )*};
}
shared_handles!(Atomic Scatter);

//! Turns a launch's views and words into what a kernel's Rust function takes.

use std::{array, hint, slice};

use crate::kernel::param::{Atomics, Cells, Own, OwnRead, Param, Row, Scatters, Slice, Uniform};
use crate::kernel::{Atomic, Data, Element, Grid, Number, Scatter};

/// A view in host memory.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub first: *mut u8,
    pub extents: [usize; 3],
    pub strides: [usize; 3],
    /// No other thread uses it, so its atomics can be plain accesses.
    pub is_private: bool,
}

impl Place {
    /// The element at the first `axes` coordinates, in a view of rank `R`.
    ///
    /// # Safety
    /// Those coordinates lie within the extents.
    #[inline(always)]
    unsafe fn element<T, const R: usize>(&self, at: [usize; 3], axes: usize) -> *mut T {
        // The last stride is known to be 1, which lets the loop around this vectorise.
        let step =
            |axis: usize| if axis + 1 == R { at[axis] } else { at[axis] * self.strides[axis] };
        let offset = match axes {
            1 => step(0),
            2 => step(0) + step(1),
            _ => step(0) + step(1) + step(2),
        };
        // SAFETY: the caller's promise. An empty row may start anywhere, hence the wrapping.
        if axes == R {
            unsafe { self.first.cast::<T>().add(offset) }
        } else {
            self.first.cast::<T>().wrapping_add(offset)
        }
    }
}

/// A parameter marker, or a list of them, on the host.
pub(crate) trait OnHost: Param {
    /// Small enough to stay in registers through a loop.
    type Loaded: Copy;

    fn load(places: &mut slice::Iter<'_, Place>, words: &mut slice::Iter<'_, u64>) -> Self::Loaded;

    /// Whether the slices that the body reads at its own index reach `end`.
    #[inline(always)]
    fn reach(_: &Self::Loaded, _end: usize) -> bool {
        true
    }

    /// # Safety
    /// The views are claimed for `'a`, `at` fits those that are taken by element or row, and no
    /// other call uses `at` meanwhile. `REACHED` says that `reach` holds past `at`.
    unsafe fn argument<'a, const REACHED: bool>(_: &Self::Loaded, at: [usize; 3])
    -> Self::Host<'a>;
}

macro_rules! views {
    ($(impl[$($generics:tt)*] $Marker:ty, |$place:ident, $at:pat_param| $argument:expr;)*) => {$(
        impl<$($generics)*> OnHost for $Marker {
            type Loaded = Place;

            #[inline(always)]
            fn load(places: &mut slice::Iter<'_, Place>, _: &mut slice::Iter<'_, u64>) -> Place {
                *places.next().expect("each view has a place")
            }

            #[inline(always)]
            unsafe fn argument<'a, const REACHED: bool>(
                $place: &Place,
                $at: [usize; 3],
            ) -> Self::Host<'a> {
                // SAFETY: the caller's promise.
                unsafe { $argument }
            }
        }
    )*};
}
views! {
    impl[T: Element, const R: usize] Own<T, R>, |place, at| &mut *place.element::<T, R>(at, R);
    impl[T: Element, const R: usize] OwnRead<T, R>, |place, at| &*place.element::<T, R>(at, R);
    impl[T: Element, const R: usize] Row<T, R>, |place, at| {
        slice::from_raw_parts_mut(place.element::<T, R>(at, R - 1), place.extents[R - 1])
    };
    impl[T: Element, const R: usize] Cells<T, R>, |place, _| {
        let (extents, strides) = (|axis| place.extents[axis], |axis| place.strides[axis]);
        Grid::new(place.first.cast(), array::from_fn(extents), array::from_fn(strides))
    };
    impl[T: Number] Atomics<T>, |place, _| {
        Atomic::new(place.first.cast(), place.extents[0], place.is_private)
    };
    impl[T: Element] Scatters<T>, |place, _| {
        Scatter::new(place.first.cast(), place.extents[0], place.is_private)
    };
}

impl<T: Element, const AT_INDEX: bool> OnHost for Slice<T, AT_INDEX> {
    type Loaded = Place;

    #[inline(always)]
    fn load(places: &mut slice::Iter<'_, Place>, _: &mut slice::Iter<'_, u64>) -> Place {
        *places.next().expect("each view has a place")
    }

    #[inline(always)]
    fn reach(place: &Place, end: usize) -> bool {
        !AT_INDEX || end <= place.extents[0]
    }

    #[inline(always)]
    unsafe fn argument<'a, const REACHED: bool>(place: &Place, at: [usize; 3]) -> &'a [T] {
        // SAFETY: the caller's promise. The hint takes the bounds check out of `x[i]`.
        unsafe {
            if REACHED && AT_INDEX {
                hint::assert_unchecked(at[0] < place.extents[0]);
            }
            slice::from_raw_parts(place.first.cast(), place.extents[0])
        }
    }
}

impl<T: Data> OnHost for Uniform<T> {
    type Loaded = T;

    #[inline(always)]
    fn load(_: &mut slice::Iter<'_, Place>, words: &mut slice::Iter<'_, u64>) -> T {
        T::from_bits(&mut |_| *words.next().expect("each scalar has a word"))
    }

    #[inline(always)]
    unsafe fn argument<'a, const REACHED: bool>(value: &T, _: [usize; 3]) -> Self::Host<'a> {
        *value
    }
}

impl OnHost for () {
    type Loaded = ();

    #[inline(always)]
    fn load(_: &mut slice::Iter<'_, Place>, _: &mut slice::Iter<'_, u64>) {}

    #[inline(always)]
    unsafe fn argument<'a, const REACHED: bool>((): &(), _: [usize; 3]) -> Self::Host<'a> {}
}

impl<First: OnHost, Rest: OnHost> OnHost for (First, Rest) {
    type Loaded = (First::Loaded, Rest::Loaded);

    #[inline(always)]
    fn load(places: &mut slice::Iter<'_, Place>, words: &mut slice::Iter<'_, u64>) -> Self::Loaded {
        (First::load(places, words), Rest::load(places, words))
    }

    #[inline(always)]
    fn reach((first, rest): &Self::Loaded, end: usize) -> bool {
        First::reach(first, end) & Rest::reach(rest, end)
    }

    #[inline(always)]
    unsafe fn argument<'a, const REACHED: bool>(
        (first, rest): &Self::Loaded,
        at: [usize; 3],
    ) -> Self::Host<'a> {
        // SAFETY: the caller's promise.
        unsafe { (First::argument::<REACHED>(first, at), Rest::argument::<REACHED>(rest, at)) }
    }
}

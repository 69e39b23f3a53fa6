//! Turns a launch's views and words into what a kernel's Rust function takes.

use std::{hint, slice};

use super::Domain;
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
        if axes == R {
            // SAFETY: the caller's promise.
            unsafe { self.first.cast::<T>().add(offset) }
        } else {
            // An empty row may start anywhere.
            self.first.cast::<T>().wrapping_add(offset)
        }
    }
}

// SAFETY: it is only an address; every access through it is `unsafe`.
unsafe impl Sync for Place {}

/// A parameter marker, or a list of them, on the host.
pub(crate) trait OnHost: Param {
    /// Small enough to stay in registers through a loop.
    type Loaded: Copy;

    /// Whether `reach` can be false.
    const MAY_FALL_SHORT: bool = false;

    fn load(places: &mut slice::Iter<'_, Place>, words: &mut slice::Iter<'_, u64>) -> Self::Loaded;

    /// A closure's view of rank 1, and the size of its elements.
    #[inline(always)]
    fn lone_output(_: &mut Self::Loaded) -> Option<(&mut Place, usize)> {
        None
    }

    /// Whether the views hold all that the body is likely to read: a slice's element at the index,
    /// and a grid's with its neighbours.
    #[inline(always)]
    fn reach(_: &Self::Loaded, _: &Domain) -> bool {
        true
    }

    /// # Safety
    /// The views are claimed for `'a`, `at` fits those that are taken by element or row, and no
    /// other call uses `at` meanwhile. `REACHED` is the rank of a domain that holds `at` and for
    /// which `reach` is true, or else 0.
    unsafe fn argument<'a, const REACHED: usize>(
        _: &Self::Loaded,
        at: [usize; 3],
    ) -> Self::Host<'a>;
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
            unsafe fn argument<'a, const REACHED: usize>(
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
    impl[T: Element, const R: usize] OwnRead<T, R>, |place, at| &*place.element::<T, R>(at, R);
    impl[T: Element, const R: usize] Row<T, R>, |place, at| {
        slice::from_raw_parts_mut(place.element::<T, R>(at, R - 1), place.extents[R - 1])
    };
    impl[T: Number] Atomics<T>, |place, _| {
        Atomic::new(place.first.cast(), place.extents[0], place.is_private)
    };
    impl[T: Element] Scatters<T>, |place, _| {
        Scatter::new(place.first.cast(), place.extents[0], place.is_private)
    };
}

impl<T: Element, const R: usize> OnHost for Own<T, R> {
    type Loaded = Place;

    #[inline(always)]
    fn load(places: &mut slice::Iter<'_, Place>, _: &mut slice::Iter<'_, u64>) -> Place {
        *places.next().expect("each view has a place")
    }

    #[inline(always)]
    fn lone_output(place: &mut Place) -> Option<(&mut Place, usize)> {
        if R == 1 { Some((place, size_of::<T>())) } else { None }
    }

    #[inline(always)]
    unsafe fn argument<'a, const REACHED: usize>(place: &Place, at: [usize; 3]) -> &'a mut T {
        // SAFETY: the caller's promise.
        unsafe { &mut *place.element::<T, R>(at, R) }
    }
}

impl<T: Element, const R: usize> OnHost for Cells<T, R> {
    type Loaded = Place;

    const MAY_FALL_SHORT: bool = true;

    #[inline(always)]
    fn load(places: &mut slice::Iter<'_, Place>, _: &mut slice::Iter<'_, u64>) -> Place {
        *places.next().expect("each view has a place")
    }

    #[inline(always)]
    fn reach(place: &Place, domain: &Domain) -> bool {
        let has_margin = |axis| domain.starts[axis] > 0 && domain.end(axis) < place.extents[axis];
        R != domain.rank || (0..R).all(has_margin)
    }

    #[inline(always)]
    unsafe fn argument<'a, const REACHED: usize>(place: &Place, at: [usize; 3]) -> Grid<'a, T, R> {
        // A loop that may leave at a bounds check ends each row with scalar iterations. Without
        // optimisation the hints would only cost time.
        macro_rules! hint_at_margins {
            ($($axis:literal)*) => {$(
                if const { REACHED == R && $axis < R && !cfg!(debug_assertions) } {
                    let (i, extent) = (at[$axis], place.extents[$axis]);
                    // SAFETY: `reach` found a margin on both sides of the domain.
                    unsafe {
                        hint::assert_unchecked(i.wrapping_sub(1) < extent);
                        hint::assert_unchecked(i < extent);
                        hint::assert_unchecked(i.wrapping_add(1) < extent);
                    }
                }
            )*};
        }
        hint_at_margins!(0 1 2);
        // SAFETY: the caller's promise, and a view's rank is at most 3.
        unsafe {
            let extents = *(&raw const place.extents as *const [usize; R]);
            Grid::new(place.first as _, extents, *(&raw const place.strides as *const [usize; R]))
        }
    }
}

impl<T: Element, const AT_INDEX: bool> OnHost for Slice<T, AT_INDEX> {
    type Loaded = Place;

    const MAY_FALL_SHORT: bool = AT_INDEX;

    #[inline(always)]
    fn load(places: &mut slice::Iter<'_, Place>, _: &mut slice::Iter<'_, u64>) -> Place {
        *places.next().expect("each view has a place")
    }

    #[inline(always)]
    fn reach(place: &Place, domain: &Domain) -> bool {
        !AT_INDEX || domain.end(0) <= place.extents[0]
    }

    #[inline(always)]
    unsafe fn argument<'a, const REACHED: usize>(place: &Place, at: [usize; 3]) -> &'a [T] {
        // SAFETY: the caller's promise. The hint takes the bounds check out of `x[i]`.
        unsafe {
            if REACHED > 0 && AT_INDEX {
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
    unsafe fn argument<'a, const REACHED: usize>(value: &T, _: [usize; 3]) -> Self::Host<'a> {
        *value
    }
}

impl OnHost for () {
    type Loaded = ();

    #[inline(always)]
    fn load(_: &mut slice::Iter<'_, Place>, _: &mut slice::Iter<'_, u64>) {}

    #[inline(always)]
    unsafe fn argument<'a, const REACHED: usize>((): &(), _: [usize; 3]) -> Self::Host<'a> {}
}

impl<First: OnHost, Rest: OnHost> OnHost for (First, Rest) {
    type Loaded = (First::Loaded, Rest::Loaded);

    const MAY_FALL_SHORT: bool = First::MAY_FALL_SHORT || Rest::MAY_FALL_SHORT;

    #[inline(always)]
    fn load(places: &mut slice::Iter<'_, Place>, words: &mut slice::Iter<'_, u64>) -> Self::Loaded {
        (First::load(places, words), Rest::load(places, words))
    }

    #[inline(always)]
    fn reach((first, rest): &Self::Loaded, domain: &Domain) -> bool {
        First::reach(first, domain) & Rest::reach(rest, domain)
    }

    #[inline(always)]
    unsafe fn argument<'a, const REACHED: usize>(
        (first, rest): &Self::Loaded,
        at: [usize; 3],
    ) -> Self::Host<'a> {
        // SAFETY: the caller's promise.
        unsafe { (First::argument::<REACHED>(first, at), Rest::argument::<REACHED>(rest, at)) }
    }
}

//! Turns a launch's views and words into what a kernel's Rust function takes.
//!
//! Tests run in debug builds, where a call or a large copy costs more than a small kernel. So
//! `move_to` calls only what is always inlined, and builds the arguments in their final place.

use std::ops::Range;
use std::{array, hint, ptr, slice};

use wakeline_kernel::param::{
    Atomics, Cells, Own, OwnRead, Param, Row, Scatters, Slice, SliceAtIndex, SlicePart, Uniform,
};
use wakeline_kernel::{Atomic, Data, Element, Grid, Number, Scatter, element};

use super::Domain;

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
    /// Where the row at `at` starts, in a view of rank `R`.
    #[inline(always)]
    fn row<const R: usize>(&self, at: &[usize; 3]) -> usize {
        match R {
            1 => 0,
            2 => at[0] * self.strides[0],
            _ => at[0] * self.strides[0] + at[1] * self.strides[1],
        }
    }

    /// # Safety
    /// `at` lies within the extents.
    #[inline(always)]
    unsafe fn element<T, const R: usize>(&self, at: &[usize; 3]) -> *mut T {
        // SAFETY: an index within the extents gives an offset within the view's allocation. The
        // last stride is known to be 1, so loops can vectorise.
        unsafe { element!(self.first as *mut T, self.row::<R>(at) + at[const { R - 1 }]) }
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

    /// Cuts each narrowed slice down to the indices, along the first axis, that the calls will have.
    #[inline(always)]
    fn narrow(_: &mut Self::Loaded, _: &Range<usize>) {}

    /// A closure's view of rank 1, and the size of its elements.
    #[inline(always)]
    fn lone_output(_: &mut Self::Loaded) -> Option<(&mut Place, usize)> {
        None
    }

    /// Asked before `narrow`. Whether the views hold all that the body is likely to read: a slice's element at the index,
    /// and a grid's with its neighbours.
    #[inline(always)]
    fn reach(_: &Self::Loaded, _: &Domain) -> bool {
        true
    }

    /// Writes the argument, if it is the same for every index. No argument needs a drop.
    ///
    /// # Safety
    /// The views are claimed while the argument lives, and `narrow` has had this thread's indices.
    #[inline(always)]
    unsafe fn bind(_: &Self::Loaded, _: *mut Self::Host<'_>) {}

    /// Writes the argument for the index `at`, if `bind` has not.
    ///
    /// # Safety
    /// As for `bind`. `at` fits the views that are taken by element or row, and no other call uses it
    /// meanwhile. `REACHED` is the rank of a domain that holds `at` and for which `reach` is true, or
    /// else 0.
    #[inline(always)]
    unsafe fn move_to<const REACHED: usize>(
        _: &Self::Loaded,
        _: &[usize; 3],
        _: *mut Self::Host<'_>,
    ) {
    }
}

macro_rules! views {
    ($(impl[$($generics:tt)*] $Marker:ty {
        $(bind: |$whole:ident| $bound:expr;)?
        $(move_to: |$place:ident, $at:ident, $to:pat_param| $moved:expr;)?
        { $($more:tt)* }
    })*) => {$(
        impl<$($generics)*> OnHost for $Marker {
            type Loaded = Place;

            #[inline(always)]
            fn load(places: &mut slice::Iter<'_, Place>, _: &mut slice::Iter<'_, u64>) -> Place {
                *places.next().expect("each view has a place")
            }

            $(#[inline(always)]
            unsafe fn bind($whole: &Place, to: *mut Self::Host<'_>) {
                // SAFETY: `to` is writable. The place describes a claimed view of `T`s, as `Pass`
                // takes no other. The launch's check and fusion let nothing overlap a view that is
                // written as a whole, and nothing write one that is read as a whole.
                unsafe { *to = $bound }
            })?

            $(#[inline(always)]
            unsafe fn move_to<const REACHED: usize>(
                $place: &Place,
                $at: &[usize; 3],
                $to: *mut Self::Host<'_>,
            ) {
                // SAFETY: `to` is writable, and `bind` has run. The launch's check found `at`
                // within each view that is taken by element or row; `Fits` ties their ranks to the
                // index's, so no other index has the same one. Other views are known to hold `at`
                // only under `reach`.
                unsafe { $moved }
            })?

            $($more)*
        }
    )*};
}
views! {
    impl[T: Element, const R: usize] Own<T, R> {
        move_to: |place, at, to| *to = &mut *place.element::<T, R>(at);
        {
            #[inline(always)]
            fn lone_output(place: &mut Place) -> Option<(&mut Place, usize)> {
                if R == 1 { Some((place, size_of::<T>())) } else { None }
            }
        }
    }

    impl[T: Element, const R: usize] OwnRead<T, R> {
        move_to: |place, at, to| *to = &*place.element::<T, R>(at);
        {}
    }

    impl[T: Element, const R: usize] Row<T, R> {
        move_to: |place, at, to| {
            // An empty row may start anywhere.
            let first = (place.first as *mut T).wrapping_add(place.row::<R>(at));
            *to = &mut *ptr::slice_from_raw_parts_mut(first, place.extents[R - 1]);
        };
        {}
    }

    impl[T: Element] Slice<T> {
        bind: |place| slice::from_raw_parts(place.first.cast(), place.extents[0]);
        {}
    }

    impl[T: Element, const R: usize] Cells<T, R> {
        bind: |place| {
            let leading = |all: [usize; 3]| array::from_fn(|axis| all[axis]);
            Grid::new(place.first.cast(), leading(place.extents), leading(place.strides))
        };
        move_to: |place, at, _| if const { REACHED == R && IS_OPTIMISED } {
            hint_at_margins::<R>(place, at);
        };
        {
            const MAY_FALL_SHORT: bool = true;

            #[inline(always)]
            fn reach(place: &Place, domain: &Domain) -> bool {
                let has_margin = |it| domain.starts[it] > 0 && domain.end(it) < place.extents[it];
                R != domain.rank || (0..R).all(has_margin)
            }
        }
    }

    impl[T: Number] Atomics<T> {
        bind: |place| Atomic::new(place.first.cast(), place.extents[0], place.is_private);
        {}
    }

    impl[T: Number] Scatters<T> {
        bind: |place| Scatter::new(place.first.cast(), place.extents[0], place.is_private);
        {}
    }
}

/// Where a narrowed slice lies.
#[derive(Clone, Copy)]
pub(crate) struct Stretch<T> {
    first: *const T,
    start: usize,
    len: usize,
}

impl<T: Element> OnHost for SliceAtIndex<T> {
    type Loaded = Stretch<T>;

    const MAY_FALL_SHORT: bool = true;

    #[inline(always)]
    fn load(places: &mut slice::Iter<'_, Place>, _: &mut slice::Iter<'_, u64>) -> Stretch<T> {
        let place = places.next().expect("each view has a place");
        Stretch { first: place.first.cast(), start: 0, len: place.extents[0] }
    }

    /// A slice that is too short stays whole, so that a fault names its length.
    #[inline(always)]
    fn narrow(slice: &mut Stretch<T>, indices: &Range<usize>) {
        if indices.end <= slice.len {
            let (start, len) = (indices.start, indices.end - indices.start);
            *slice = Stretch { first: slice.first.wrapping_add(start), start, len };
        }
    }

    #[inline(always)]
    fn reach(slice: &Stretch<T>, domain: &Domain) -> bool {
        domain.end(0) <= slice.len
    }

    #[inline(always)]
    unsafe fn bind(slice: &Stretch<T>, to: *mut Self::Host<'_>) {
        // SAFETY: `to` is writable, and the stretch lies within a claimed view. Fusion lets another
        // launch write that view only at its own indices, so not this thread's now. Such a launch
        // was checked to fit the view, so a stretch that stayed whole has no writer.
        unsafe {
            let elements = slice::from_raw_parts(slice.first, slice.len);
            *to = SlicePart { elements, start: slice.start };
        }
    }

    #[inline(always)]
    unsafe fn move_to<const REACHED: usize>(
        slice: &Stretch<T>,
        at: &[usize; 3],
        _: *mut Self::Host<'_>,
    ) {
        if const { REACHED > 0 && IS_OPTIMISED } {
            // SAFETY: `reach` found the domain within the view, so `narrow` cut it to indices that
            // include `at`. This takes the bounds check out of `x[i]`.
            unsafe { hint::assert_unchecked(at[0].wrapping_sub(slice.start) < slice.len) };
        }
    }
}

/// Without optimisation a hint only costs time.
const IS_OPTIMISED: bool = !cfg!(debug_assertions);

/// A loop that may leave at a bounds check ends each row with scalar iterations.
///
/// # Safety
/// `at` has a margin on both sides of each axis.
#[inline(always)]
unsafe fn hint_at_margins<const R: usize>(place: &Place, at: &[usize; 3]) {
    // Written out, so that the hints are there before the kernel's loop is looked at.
    macro_rules! along {
        ($($axis:literal)*) => {$(
            if const { $axis < R } {
                let (i, extent) = (at[$axis], place.extents[$axis]);
                // SAFETY: `reach` found every index of the domain above 0 and below `extent - 1`.
                unsafe {
                    hint::assert_unchecked(i.wrapping_sub(1) < extent);
                    hint::assert_unchecked(i < extent);
                    hint::assert_unchecked(i.wrapping_add(1) < extent);
                }
            }
        )*};
    }
    along!(0 1 2);
}

impl<T: Data> OnHost for Uniform<T> {
    type Loaded = T;

    #[inline(always)]
    fn load(_: &mut slice::Iter<'_, Place>, words: &mut slice::Iter<'_, u64>) -> T {
        T::from_bits(&mut |_| *words.next().expect("each scalar has a word"))
    }

    #[inline(always)]
    unsafe fn bind(value: &T, to: *mut Self::Host<'_>) {
        // SAFETY: `to` is writable, and a `T` is `Copy`, so the assignment drops nothing.
        unsafe { *to = *value }
    }
}

impl OnHost for () {
    type Loaded = ();

    #[inline(always)]
    fn load(_: &mut slice::Iter<'_, Place>, _: &mut slice::Iter<'_, u64>) {}
}

impl<First: OnHost, Rest: OnHost> OnHost for (First, Rest) {
    type Loaded = (First::Loaded, Rest::Loaded);

    const MAY_FALL_SHORT: bool = First::MAY_FALL_SHORT || Rest::MAY_FALL_SHORT;

    #[inline(always)]
    fn load(places: &mut slice::Iter<'_, Place>, words: &mut slice::Iter<'_, u64>) -> Self::Loaded {
        (First::load(places, words), Rest::load(places, words))
    }

    #[inline(always)]
    fn narrow((first, rest): &mut Self::Loaded, indices: &Range<usize>) {
        First::narrow(first, indices);
        Rest::narrow(rest, indices);
    }

    #[inline(always)]
    fn reach((first, rest): &Self::Loaded, domain: &Domain) -> bool {
        First::reach(first, domain) & Rest::reach(rest, domain)
    }

    #[inline(always)]
    unsafe fn bind((first, rest): &Self::Loaded, to: *mut Self::Host<'_>) {
        // SAFETY: the fields of a writable pair are writable, and each gets its own marker's views.
        unsafe {
            First::bind(first, &raw mut (*to).0);
            Rest::bind(rest, &raw mut (*to).1);
        }
    }

    #[inline(always)]
    unsafe fn move_to<const REACHED: usize>(
        (first, rest): &Self::Loaded,
        at: &[usize; 3],
        to: *mut Self::Host<'_>,
    ) {
        // SAFETY: the fields of a writable pair are writable, and `reach` of a list holds only if
        // it does for each marker.
        unsafe {
            First::move_to::<REACHED>(first, at, &raw mut (*to).0);
            Rest::move_to::<REACHED>(rest, at, &raw mut (*to).1);
        }
    }
}

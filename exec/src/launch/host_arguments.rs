//! Turns a launch's views and words into the parameters of a kernel's Rust function.
//!
//! A thread calls `load` once, then `narrow` and `bind` for its range, and then `move_to` for each
//! index. Tests run in debug builds, where a call or a large copy costs more than a small kernel.
//! So `move_to` calls only what is always inlined, and builds the arguments in their final place.
//!
//! A bounds check keeps a loop from vectorising. So `is_in_bounds` checks the usual accesses once
//! for the whole domain, and `move_to` tells the compiler the result. For a stencil whose domain
//! has a margin within a `Grid`, that covers the index and its direct neighbours.

use std::mem::MaybeUninit;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::{hint, ptr, slice};

use wakeline_kernel::param::{
    Atomics, ElementMut, ElementRef, GridParam, InPlaceParam, Param, RowMut, RowRef, Scatters,
    Slice, SliceAtIndex, SlicePart, Struct, Uniform, ViewStruct,
};
use wakeline_kernel::{
    Atomic, Cells, Coordinates, Data, Element, Grid, InPlaceCells, MAX_RANK, Number, Scatter,
    element, for_each_axis,
};

use crate::layout::{Colour, Domain};

/// A view in host memory.
#[derive(Clone, Copy)]
pub(crate) struct HostView {
    pub first: *mut u8,
    pub extents: Coordinates,
    pub strides: Coordinates,
    pub element_bytes: u32,
    pub is_column_major: bool,
    /// Whether only one thread uses the view, so that its atomics can be plain accesses.
    pub is_private: bool,
}

impl HostView {
    /// The row at `at`, in a row-major view of rank `R`.
    #[inline(always)]
    fn row<T, const R: usize>(&self, at: &Coordinates) -> *mut [T] {
        let mut offset = 0;
        for_each_axis!(AXIS < R - 1, {
            offset += at[AXIS] * self.strides[AXIS];
        });
        // An empty row may start outside the allocation, so the addition must be the wrapping one.
        ptr::slice_from_raw_parts_mut(
            (self.first as *mut T).wrapping_add(offset),
            self.extents[R - 1],
        )
    }

    /// # Safety
    /// `at` lies within the extents.
    #[inline(always)]
    unsafe fn element<T, const R: usize>(&self, at: &Coordinates) -> *mut T {
        let mut offset = 0;
        for_each_axis!(AXIS < R, {
            offset += if const { R == 1 } { at[AXIS] } else { at[AXIS] * self.strides[AXIS] };
        });
        // SAFETY: an index within the extents gives an offset within the view's allocation.
        unsafe { element!(self.first as *mut T, offset) }
    }

    #[inline(always)]
    pub(super) fn cells<T, const R: usize>(&self) -> Cells<T, R> {
        let (extents, strides) = (leading(&self.extents), leading(&self.strides));
        Cells { first: self.first.cast(), extents, strides }
    }

    /// Whether a stencil over `domain` can read its direct neighbours in this view of rank `R`.
    #[inline(always)]
    fn has_margins<const R: usize>(&self, domain: &Domain) -> bool {
        R != domain.rank || domain.has_margin(&self.extents[..R], 1)
    }
}

/// The items for the first `R` axes.
#[inline(always)]
pub(super) fn leading<T: Copy, const R: usize>(all: &[T; MAX_RANK]) -> [T; R] {
    let mut leading = [all[0]; R];
    for_each_axis!(AXIS < R, {
        leading[AXIS] = all[AXIS];
    });
    leading
}

// SAFETY: sharing it shares only an address and a shape. Each access through it is `unsafe`, and
// says why no other thread conflicts.
unsafe impl Sync for HostView {}

/// How the host builds one parameter of a kernel, or a list of them. It is implemented for the
/// marker types that describe parameters, such as [`ElementMut`] for `&mut T`.
pub(crate) trait HostParam: Param {
    /// What `load` reads. It is small enough to stay in registers through a loop.
    type Loaded: Copy;

    /// Whether `is_in_bounds` can be false.
    const MAY_BE_OUT_OF_BOUNDS: bool = false;

    /// Whether it can take a column-major view.
    const MAY_BE_COLUMN_MAJOR: bool = false;

    fn load(
        host_views: &mut slice::Iter<'_, HostView>,
        words: &mut slice::Iter<'_, u64>,
    ) -> Self::Loaded;

    /// Tells the compiler which stride of each view is 1, so that loops can vectorise: the first, or
    /// else the last. That must be true of every view.
    #[inline(always)]
    fn assume_layout(_: &mut Self::Loaded, _is_column_major: bool) {}

    /// Tells each `InPlace` which cells have the launch's colour. Until then, all of them do.
    #[inline(always)]
    fn set_colour(_: &mut Self::Loaded, _: &Colour) {}

    /// Cuts each narrowed slice down to the indices that the following calls will have.
    #[inline(always)]
    fn narrow(_: &mut Self::Loaded, _: &Range<usize>) {}

    /// The view of rank 1 that a closure writes, if there is one, and the size of its elements.
    #[inline(always)]
    fn closure_output(_: &mut Self::Loaded) -> Option<(&mut HostView, usize)> {
        None
    }

    /// Whether the views hold what the kernel is likely to read at every index of the domain: a
    /// narrowed slice's element, and a grid's element with its neighbours. Call it before `narrow`.
    #[inline(always)]
    fn is_in_bounds(_: &Self::Loaded, _: &Domain) -> bool {
        true
    }

    /// Writes the argument, if it is the same for every index. No argument needs a drop.
    ///
    /// # Safety
    /// The views are claimed while the argument lives, and `narrow` has had this thread's indices.
    #[inline(always)]
    unsafe fn bind(_: &Self::Loaded, _: *mut Self::Host<'_>) {}

    /// Writes the argument for the index `at`, if it differs from index to index.
    ///
    /// # Safety
    /// As for `bind`. `at` fits the views that are taken by element or row, and no other call uses
    /// it meanwhile. `PROVEN_RANK` is 0, or else the rank of a domain that holds `at` and for which
    /// `is_in_bounds` is true.
    #[inline(always)]
    unsafe fn move_to<const PROVEN_RANK: usize>(
        _: &Self::Loaded,
        _: &Coordinates,
        _: *mut Self::Host<'_>,
    ) {
    }
}

macro_rules! views {
    ($(impl[$($generics:tt)*] $Marker:ty {
        $(strided: $R:ident;)?
        $(bind: |$whole:ident| $bound:expr;)?
        $(move_to: |$host_view:ident, $at:ident, $to:pat_param| $moved:expr;)?
        { $($more:tt)* }
    })*) => {$(
        impl<$($generics)*> HostParam for $Marker {
            type Loaded = HostView;

            #[inline(always)]
            fn load(host_views: &mut slice::Iter<'_, HostView>, _: &mut slice::Iter<'_, u64>) -> HostView {
                *host_views.next().expect("each view has a place")
            }

            $(const MAY_BE_COLUMN_MAJOR: bool = $R > 1;

            #[inline(always)]
            fn assume_layout(host_view: &mut HostView, is_column_major: bool) {
                host_view.strides[if is_column_major { 0 } else { $R - 1 }] = 1;
            })?

            $(#[inline(always)]
            unsafe fn bind($whole: &HostView, to: *mut Self::Host<'_>) {
                // SAFETY: `to` is writable. The view is claimed, and holds `T`s: `AsArgument` and
                // the built-in copies pass no other. The launch's check and fusion let nothing
                // overlap a view that is written as a whole, and let nothing write one that is read
                // as a whole.
                unsafe { *to = $bound }
            })?

            $(#[inline(always)]
            unsafe fn move_to<const PROVEN_RANK: usize>(
                $host_view: &HostView,
                $at: &Coordinates,
                $to: *mut Self::Host<'_>,
            ) {
                // SAFETY: `to` is writable, and `bind` has run. The launch's check found `at`
                // within each view that is taken by element or row; `Fits` ties their ranks to the
                // index's, so no other index has the same one. Other views are known to hold `at`
                // only under `is_in_bounds`.
                unsafe { $moved }
            })?

            $($more)*
        }
    )*};
}
views! {
    impl[T: Element, const R: usize] ElementMut<T, R> {
        strided: R;
        move_to: |host_view, at, to| *to = &mut *host_view.element::<T, R>(at);
        {
            #[inline(always)]
            fn closure_output(host_view: &mut HostView) -> Option<(&mut HostView, usize)> {
                if R == 1 { Some((host_view, size_of::<T>())) } else { None }
            }
        }
    }

    impl[T: Element, const R: usize] ElementRef<T, R> {
        strided: R;
        move_to: |host_view, at, to| *to = &*host_view.element::<T, R>(at);
        {}
    }

    impl[T: Element, const R: usize] RowMut<T, R> {
        move_to: |host_view, at, to| *to = &mut *host_view.row::<T, R>(at);
        {}
    }

    impl[T: Element, const R: usize] RowRef<T, R> {
        move_to: |host_view, at, to| *to = &*host_view.row::<T, R>(at);
        {}
    }

    impl[T: Element] Slice<T> {
        bind: |host_view| slice::from_raw_parts(host_view.first.cast(), host_view.extents[0]);
        {}
    }

    impl[T: Element, const R: usize] GridParam<T, R> {
        strided: R;
        bind: |host_view| Grid::new(host_view.cells());
        move_to: |host_view, at, _| if const { PROVEN_RANK == R && IS_OPTIMISED } {
            hint_at_margins::<R>(host_view, at);
        };
        {
            const MAY_BE_OUT_OF_BOUNDS: bool = true;

            #[inline(always)]
            fn is_in_bounds(host_view: &HostView, domain: &Domain) -> bool {
                host_view.has_margins::<R>(domain)
            }
        }
    }

    impl[T: Number, const R: usize] Atomics<T, R> {
        strided: R;
        bind: |host_view| Atomic::new(host_view.cells(), host_view.is_private);
        {}
    }

    impl[T: Number] Scatters<T> {
        bind: |host_view| Scatter::new(host_view.cells());
        {}
    }
}

impl<T: Element, const R: usize> HostParam for InPlaceParam<T, R> {
    /// The view, and the steps between cells of one colour as [`InPlaceCells`] takes them.
    type Loaded = (HostView, Option<[NonZeroUsize; R]>);

    const MAY_BE_OUT_OF_BOUNDS: bool = true;
    const MAY_BE_COLUMN_MAJOR: bool = R > 1;

    #[inline(always)]
    fn load(
        host_views: &mut slice::Iter<'_, HostView>,
        _: &mut slice::Iter<'_, u64>,
    ) -> Self::Loaded {
        (*host_views.next().expect("each view has a place"), Some([NonZeroUsize::MIN; R]))
    }

    #[inline(always)]
    fn assume_layout((host_view, _): &mut Self::Loaded, is_column_major: bool) {
        GridParam::<T, R>::assume_layout(host_view, is_column_major);
    }

    #[inline(always)]
    fn set_colour((_, own_steps): &mut Self::Loaded, colour: &Colour) {
        match colour {
            Colour::All => {}
            Colour::Checkerboard { .. } => *own_steps = None,
            Colour::Strided { steps } => *own_steps = Some(leading(steps)),
        }
    }

    #[inline(always)]
    fn is_in_bounds((host_view, _): &Self::Loaded, domain: &Domain) -> bool {
        host_view.has_margins::<R>(domain)
    }

    #[inline(always)]
    unsafe fn move_to<const PROVEN_RANK: usize>(
        (host_view, steps): &Self::Loaded,
        at: &Coordinates,
        to: *mut Self::Host<'_>,
    ) {
        // SAFETY: `to` is writable. The view is claimed, and the launch's check and fusion let nothing
        // overlap it. Every index of the launch has the colour of `at`, and its handle writes only
        // its own cell and reads no other of that colour. `is_in_bounds` found the margins.
        unsafe {
            if const { PROVEN_RANK == R && IS_OPTIMISED } {
                hint_at_margins::<R>(host_view, at);
            }
            to.write(InPlaceCells::new(host_view.cells(), leading(at), *steps));
        }
    }
}

/// The elements of a narrowed slice that one thread may read. `first` is the element at index
/// `start`.
#[derive(Clone, Copy)]
pub(crate) struct NarrowedSlice<T> {
    first: *const T,
    start: usize,
    len: usize,
}

impl<T: Element> HostParam for SliceAtIndex<T> {
    type Loaded = NarrowedSlice<T>;

    const MAY_BE_OUT_OF_BOUNDS: bool = true;

    #[inline(always)]
    fn load(
        host_views: &mut slice::Iter<'_, HostView>,
        _: &mut slice::Iter<'_, u64>,
    ) -> NarrowedSlice<T> {
        let host_view = host_views.next().expect("each view has a place");
        NarrowedSlice { first: host_view.first.cast(), start: 0, len: host_view.extents[0] }
    }

    /// A slice that is too short stays whole, so that a fault names its length.
    #[inline(always)]
    fn narrow(slice: &mut NarrowedSlice<T>, indices: &Range<usize>) {
        if indices.end <= slice.len {
            let (start, len) = (indices.start, indices.end - indices.start);
            *slice = NarrowedSlice { first: slice.first.wrapping_add(start), start, len };
        }
    }

    #[inline(always)]
    fn is_in_bounds(slice: &NarrowedSlice<T>, domain: &Domain) -> bool {
        domain.end(0) <= slice.len
    }

    #[inline(always)]
    unsafe fn bind(slice: &NarrowedSlice<T>, to: *mut Self::Host<'_>) {
        // SAFETY: `to` is writable, and the elements lie within a claimed view. Fusion lets another
        // launch write that view only at its own indices, so no other thread writes these. Such a
        // launch was checked to fit the view, so a slice that stayed whole has no writer.
        unsafe {
            let elements = slice::from_raw_parts(slice.first, slice.len);
            *to = SlicePart { elements, start: slice.start };
        }
    }

    #[inline(always)]
    unsafe fn move_to<const PROVEN_RANK: usize>(
        slice: &NarrowedSlice<T>,
        at: &Coordinates,
        _: *mut Self::Host<'_>,
    ) {
        if const { PROVEN_RANK > 0 && IS_OPTIMISED } {
            // SAFETY: `is_in_bounds` found the domain within the view, so `narrow` cut it to indices that
            // include `at`. This takes the bounds check out of `x[i]`.
            unsafe { hint::assert_unchecked(at[0].wrapping_sub(slice.start) < slice.len) };
        }
    }
}

/// Hints to the compiler only cost time in a build without optimisation.
const IS_OPTIMISED: bool = !cfg!(debug_assertions);

/// Tells the compiler that `at` and its neighbours are in bounds. Otherwise the loop could exit at
/// a bounds check, and each row would end with scalar iterations.
///
/// # Safety
/// `at` has a margin on both sides of each axis.
#[inline(always)]
unsafe fn hint_at_margins<const R: usize>(host_view: &HostView, at: &Coordinates) {
    for_each_axis!(AXIS < R, {
        let (i, extent) = (at[AXIS], host_view.extents[AXIS]);
        // SAFETY: `is_in_bounds` found every index of the domain above 0 and below `extent - 1`.
        unsafe {
            hint::assert_unchecked(i.wrapping_sub(1) < extent);
            hint::assert_unchecked(i < extent);
            hint::assert_unchecked(i.wrapping_add(1) < extent);
        }
    });
}

impl<T: Data> HostParam for Uniform<T> {
    type Loaded = T;

    #[inline(always)]
    fn load(_: &mut slice::Iter<'_, HostView>, words: &mut slice::Iter<'_, u64>) -> T {
        T::from_bits(&mut |_| *words.next().expect("each scalar has a word"))
    }

    #[inline(always)]
    unsafe fn bind(value: &T, to: *mut Self::Host<'_>) {
        // SAFETY: `to` is writable, and a `T` is `Copy`, so the assignment drops nothing.
        unsafe { *to = *value }
    }
}

impl<S: ViewStruct<Fields: HostParam> + 'static> HostParam for Struct<S> {
    type Loaded = <S::Fields as HostParam>::Loaded;

    const MAY_BE_COLUMN_MAJOR: bool = S::Fields::MAY_BE_COLUMN_MAJOR;

    #[inline(always)]
    fn load(
        host_views: &mut slice::Iter<'_, HostView>,
        words: &mut slice::Iter<'_, u64>,
    ) -> Self::Loaded {
        S::Fields::load(host_views, words)
    }

    #[inline(always)]
    fn assume_layout(loaded: &mut Self::Loaded, is_column_major: bool) {
        S::Fields::assume_layout(loaded, is_column_major);
    }

    #[inline(always)]
    unsafe fn bind(loaded: &Self::Loaded, to: *mut Self::Host<'_>) {
        let mut fields = MaybeUninit::uninit();
        // SAFETY: both places are writable. No field of a `ViewStruct` depends on the index, so
        // `bind` writes them all.
        unsafe {
            S::Fields::bind(loaded, fields.as_mut_ptr());
            *to = S::assemble(fields.assume_init());
        }
    }
}

impl HostParam for () {
    type Loaded = ();

    #[inline(always)]
    fn load(_: &mut slice::Iter<'_, HostView>, _: &mut slice::Iter<'_, u64>) {}
}

impl<First: HostParam, Rest: HostParam> HostParam for (First, Rest) {
    type Loaded = (First::Loaded, Rest::Loaded);

    const MAY_BE_OUT_OF_BOUNDS: bool = First::MAY_BE_OUT_OF_BOUNDS || Rest::MAY_BE_OUT_OF_BOUNDS;
    const MAY_BE_COLUMN_MAJOR: bool = First::MAY_BE_COLUMN_MAJOR || Rest::MAY_BE_COLUMN_MAJOR;

    #[inline(always)]
    fn load(
        host_views: &mut slice::Iter<'_, HostView>,
        words: &mut slice::Iter<'_, u64>,
    ) -> Self::Loaded {
        (First::load(host_views, words), Rest::load(host_views, words))
    }

    #[inline(always)]
    fn assume_layout((first, rest): &mut Self::Loaded, is_column_major: bool) {
        First::assume_layout(first, is_column_major);
        Rest::assume_layout(rest, is_column_major);
    }

    #[inline(always)]
    fn set_colour((first, rest): &mut Self::Loaded, colour: &Colour) {
        First::set_colour(first, colour);
        Rest::set_colour(rest, colour);
    }

    #[inline(always)]
    fn narrow((first, rest): &mut Self::Loaded, indices: &Range<usize>) {
        First::narrow(first, indices);
        Rest::narrow(rest, indices);
    }

    #[inline(always)]
    fn is_in_bounds((first, rest): &Self::Loaded, domain: &Domain) -> bool {
        First::is_in_bounds(first, domain) & Rest::is_in_bounds(rest, domain)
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
    unsafe fn move_to<const PROVEN_RANK: usize>(
        (first, rest): &Self::Loaded,
        at: &Coordinates,
        to: *mut Self::Host<'_>,
    ) {
        // SAFETY: the fields of a writable pair are writable, and `is_in_bounds` of a list holds only if
        // it does for each marker.
        unsafe {
            First::move_to::<PROVEN_RANK>(first, at, &raw mut (*to).0);
            Rest::move_to::<PROVEN_RANK>(rest, at, &raw mut (*to).1);
        }
    }
}

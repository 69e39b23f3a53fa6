//! Markers for the ways in which a kernel takes a parameter.

use std::marker::PhantomData;

use crate::ir::Type;
use crate::{Atomic, Data, Element, Grid, Index, Number, Scatter};

/// A marker, or a list of them as nested pairs that end in `()`.
#[expect(private_bounds)]
pub trait Param: Sealed + 'static {
    /// What the Rust function receives.
    type Host<'a>;

    /// Appends one description for each marker.
    fn describe(all: &mut Vec<Description>);
}

/// Unsafe code builds each marker's argument from a view's memory.
trait Sealed {}

/// The markers that suit a kernel with the index `I`. Under any other, two indices would get the same
/// element or row, or one would get an element that the launch has not checked.
#[diagnostic::on_unimplemented(message = "this parameter does not suit an index of type `{I}`")]
pub trait Fits<I: Index>: Param {}

impl<T: Element> Fits<usize> for Own<T, 1> {}
impl<T: Element, const R: usize> Fits<[usize; R]> for Own<T, R> where [usize; R]: Index {}
impl<T: Element> Fits<usize> for OwnRead<T, 1> {}
impl<T: Element, const R: usize> Fits<[usize; R]> for OwnRead<T, R> where [usize; R]: Index {}
impl<T: Element> Fits<usize> for Row<T, 2> {}
impl<T: Element> Fits<[usize; 2]> for Row<T, 3> {}
impl<T: Element> Fits<usize> for SliceAtIndex<T> {}
impl<I: Index, T: Element> Fits<I> for Slice<T> {}
impl<I: Index, T: Element, const R: usize> Fits<I> for Cells<T, R> {}
impl<I: Index, T: Number> Fits<I> for Atomics<T> {}
impl<I: Index, T: Number> Fits<I> for Scatters<T> {}
impl<I: Index, T: Data> Fits<I> for Uniform<T> {}
impl<I: Index> Fits<I> for () {}
impl<I: Index, First: Fits<I>, Rest: Fits<I>> Fits<I> for (First, Rest) {}

/// A marker, as a value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Description {
    pub kind: Kind,
    /// The view's rank; 0 for a uniform.
    pub rank: usize,
    /// The scalars of one element, or of the uniform.
    pub types: Vec<Type>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Own,
    OwnRead,
    Row,
    Slice,
    Cells,
    Atomics,
    Scatters,
    Uniform,
}

macro_rules! markers {
    ($(
        $(#[$doc:meta])*
        $Marker:ident<T: $Bound:ident $(, $N:ident: $Const:ty)?>, rank $rank:expr, $Host:ty;
    )*) => {$(
        $(#[$doc])*
        pub struct $Marker<T $(, const $N: $Const)?>(PhantomData<T>);

        impl<T $(, const $N: $Const)?> Sealed for $Marker<T $(, $N)?> {}

        impl<T: $Bound $(, const $N: $Const)?> Param for $Marker<T $(, $N)?> {
            type Host<'a> = $Host;

            fn describe(all: &mut Vec<Description>) {
                all.push(Description { kind: Kind::$Marker, rank: $rank, types: T::types() });
            }
        }
    )*};
}
markers! {
    /// `&mut T`: the element at the kernel's index.
    Own<T: Element, R: usize>, rank R, &'a mut T;
    /// `&T`: the element at the kernel's index, read-only.
    OwnRead<T: Element, R: usize>, rank R, &'a T;
    /// `&mut [T]`: the row at the kernel's index, in a view of rank `R`.
    Row<T: Element, R: usize>, rank R, &'a mut [T];
    /// `&[T]`: a whole view.
    Slice<T: Element>, rank 1, &'a [T];
    /// `Grid<T, R>`.
    Cells<T: Element, R: usize>, rank R, Grid<'a, T, R>;
    /// `Atomic<T>`.
    Atomics<T: Number>, rank 1, Atomic<'a, T>;
    /// `Scatter<T>`.
    Scatters<T: Number>, rank 1, Scatter<'a, T>;
    /// A value that is the same for every index.
    Uniform<T: Data>, rank 0, T;
}

/// `&[T]` that the body reads only as `x[i]`. The twin takes the whole slice.
pub struct SliceAtIndex<T>(PhantomData<T>);

impl<T> Sealed for SliceAtIndex<T> {}

impl<T: Element> Param for SliceAtIndex<T> {
    type Host<'a> = SlicePart<'a, T>;

    fn describe(all: &mut Vec<Description>) {
        Slice::<T>::describe(all);
    }
}

/// All that a [`SliceAtIndex`] lets the CPU's code reach.
pub struct SlicePart<'a, T> {
    pub elements: &'a [T],
    /// The index of the first of them.
    pub start: usize,
}

impl Sealed for () {}

impl Param for () {
    type Host<'a> = ();

    fn describe(_: &mut Vec<Description>) {}
}

impl<First, Rest> Sealed for (First, Rest) {}

impl<First: Param, Rest: Param> Param for (First, Rest) {
    type Host<'a> = (First::Host<'a>, Rest::Host<'a>);

    fn describe(all: &mut Vec<Description>) {
        First::describe(all);
        Rest::describe(all);
    }
}

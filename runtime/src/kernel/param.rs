//! Markers for the ways in which a kernel takes a parameter.

use std::marker::PhantomData;

pub use super::handles::out_of_range;
use super::ir::Type;
use super::{Atomic, Data, Element, Grid, Number, Scatter};

/// A marker, or a list of them as nested pairs that end in `()`.
pub trait Param: 'static {
    /// What the Rust function receives.
    type Host<'a>;

    /// Appends one description for each marker.
    fn describe(all: &mut Vec<Description>);
}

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
    /// `&[T]`: a whole view. `HINT` says that the body indexes it with the kernel's own index.
    Slice<T: Element, HINT: bool>, rank 1, &'a [T];
    /// `Grid<T, R>`.
    Cells<T: Element, R: usize>, rank R, Grid<'a, T, R>;
    /// `Atomic<T>`.
    Atomics<T: Number>, rank 1, Atomic<'a, T>;
    /// `Scatter<T>`.
    Scatters<T: Element>, rank 1, Scatter<'a, T>;
    /// A value that is the same for every index.
    Uniform<T: Data>, rank 0, T;
}

/// `&[T]` that the body reads only as `x[i]`. The twin takes the whole slice.
pub struct SliceAtIndex<T>(PhantomData<T>);

impl<T: Element> Param for SliceAtIndex<T> {
    type Host<'a> = AtIndex<'a, T>;

    fn describe(all: &mut Vec<Description>) {
        Slice::<T, true>::describe(all);
    }
}

/// All that a [`SliceAtIndex`] lets the CPU's code reach.
#[derive(Clone, Copy)]
pub struct AtIndex<'a, T> {
    /// `None` if the index is out of range.
    pub element: Option<&'a T>,
    pub len: usize,
}

impl<'a, T> AtIndex<'a, T> {
    #[inline(always)]
    pub fn new(slice: &'a [T], index: usize) -> Self {
        Self { element: slice.get(index), len: slice.len() }
    }
}

impl Param for () {
    type Host<'a> = ();

    fn describe(_: &mut Vec<Description>) {}
}

impl<First: Param, Rest: Param> Param for (First, Rest) {
    type Host<'a> = (First::Host<'a>, Rest::Host<'a>);

    fn describe(all: &mut Vec<Description>) {
        First::describe(all);
        Rest::describe(all);
    }
}

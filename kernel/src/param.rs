//! The ways in which a kernel can take a parameter.
//!
//! Each way has a *marker*, a type with no values. `#[kernel]` reads a function's signature and
//! lists the markers in [`Body`](crate::Body), and `wakeline-exec` builds each argument as its
//! marker says. For example, `fn axpy(i: usize, y: &mut f64, a: f64)` has the list
//! `(ElementMut<f64, 1>, (Uniform<f64>, ()))`.

use std::any::{TypeId, type_name};
use std::borrow::Cow;
use std::marker::PhantomData;
use std::slice;

use crate::ir::Type;
use crate::{Atomic, Data, Element, ElementLayout, Grid, InPlaceCells, Index, Number, Scatter};
use crate::{Lanes, TileCells};

/// A marker, or a list of them as nested pairs that end in `()`.
#[expect(private_bounds)]
pub trait Param: SealedParam + 'static {
    /// The argument that the function receives on the CPU.
    type Host<'a>;

    /// How many views and values it stands for.
    const COUNT: u16 = 1;

    /// Whether it is, or includes, a [`Team`](crate::Team).
    const HAS_TEAM: bool = false;

    /// Appends a description of each of those. It takes one of the `names` for each marker.
    fn describe(names: &mut Names, all: &mut Vec<Description>);
}

/// The names of parameters or fields, in order.
pub type Names = slice::Iter<'static, &'static str>;

/// Keeps other crates from adding markers, since unsafe code builds each marker's argument from a
/// view's memory.
trait SealedParam {}

/// The markers that a kernel with the index type `I` may use. With any other, two indices would get
/// the same element or row, or an index would get an element that the launch has not
/// bounds-checked.
#[diagnostic::on_unimplemented(message = "this parameter does not suit an index of type `{I}`")]
pub trait Fits<I: Index>: Param {}

impl<T: Element> Fits<usize> for ElementMut<T, 1> {}
impl<T: Element, const R: usize> Fits<[usize; R]> for ElementMut<T, R> where [usize; R]: Index {}
impl<T: Element> Fits<usize> for ElementRef<T, 1> {}
impl<T: Element, const R: usize> Fits<[usize; R]> for ElementRef<T, R> where [usize; R]: Index {}
impl<T: Element> Fits<usize> for InPlaceParam<T, 1> {}
impl<T: Element, const R: usize> Fits<[usize; R]> for InPlaceParam<T, R> where [usize; R]: Index {}
impl<T: Element> Fits<usize> for TileParam<T, 1> {}
impl<T: Element, const R: usize> Fits<[usize; R]> for TileParam<T, R> where [usize; R]: Index {}
impl<T: Element> Fits<usize> for SegmentMut<T> {}
impl<T: Element> Fits<usize> for SegmentRef<T> {}
impl<T: Element> Fits<usize> for SliceAtIndex<T> {}
impl<I: Index, T: Element> Fits<I> for Slice<T> {}
impl<I: Index, T: Element, const R: usize> Fits<I> for GridParam<T, R> {}
impl<I: Index, T: Number, const R: usize> Fits<I> for Atomics<T, R> {}
impl<I: Index, T: Number> Fits<I> for Scatters<T> {}
impl<I: Index, T: Data> Fits<I> for Uniform<T> {}
impl<I: Index> Fits<I> for TeamParam {}
impl<I: Index> Fits<I> for () {}
impl<I: Index, First: Fits<I>, Rest: Fits<I>> Fits<I> for (First, Rest) {}

macro_rules! rows {
    ($($Index:ty: $rank:literal,)*) => {$(
        impl<T: Element> Fits<$Index> for RowMut<T, $rank> {}
        impl<T: Element> Fits<$Index> for RowRef<T, $rank> {}
    )*};
}
rows!(usize: 2, [usize; 2]: 3, [usize; 3]: 4, [usize; 4]: 5, [usize; 5]: 6,);

/// What a marker says, as a run-time value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Description {
    /// The parameter's name. A field of a struct of views is `parameter.field`.
    pub name: Cow<'static, str>,
    /// How the kernel takes this parameter.
    pub kind: Kind,
    /// The view's rank, or 0 for a parameter passed by value.
    pub rank: usize,
    /// The type of the view's elements, or of the value.
    pub type_id: TypeId,
    /// The name of that type.
    pub type_name: &'static str,
    /// The scalars of one element of the view, or of the value.
    pub types: Vec<Type>,
    /// Where an element of the view keeps those scalars.
    pub element: Option<&'static ElementLayout>,
}

impl Description {
    /// How many of a launch's words the argument takes: a value's scalars, or a tile's extents.
    pub fn words(&self) -> usize {
        match self.kind {
            Kind::Uniform => self.types.len(),
            Kind::TileParam => self.rank,
            _ => 0,
        }
    }
}

/// The markers, without their generic arguments. [`SliceAtIndex`] counts as `Slice`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each marker has the docs")]
pub enum Kind {
    ElementMut,
    ElementRef,
    RowMut,
    RowRef,
    SegmentMut,
    SegmentRef,
    /// The second view of a segment's argument. It has no marker of its own.
    Offsets,
    InPlaceParam,
    TileParam,
    TeamParam,
    Slice,
    GridParam,
    Atomics,
    Scatters,
    Uniform,
}

impl Kind {
    /// Whether the kernel may write the view.
    #[inline]
    pub fn is_written(self) -> bool {
        use Kind::*;
        match self {
            ElementMut | RowMut | SegmentMut | InPlaceParam | TileParam => true,
            Atomics | Scatters => true,
            ElementRef | RowRef | SegmentRef | Offsets | Slice | GridParam | TeamParam
            | Uniform => false,
        }
    }

    /// Whether each index gets only its own row.
    #[inline]
    pub fn is_row(self) -> bool {
        matches!(self, Self::RowMut | Self::RowRef)
    }

    /// Whether each index gets only its own element or row.
    #[inline]
    pub fn is_per_index(self) -> bool {
        matches!(self, Self::ElementMut | Self::ElementRef | Self::RowMut | Self::RowRef)
    }

    /// Whether the argument is a view of values, followed by a view of offsets.
    #[inline]
    pub fn is_segment(self) -> bool {
        matches!(self, Self::SegmentMut | Self::SegmentRef)
    }
}

macro_rules! element_layout {
    (Data $T:ident) => {
        None
    };
    ($Bound:ident $T:ident) => {
        Some($T::LAYOUT)
    };
}

macro_rules! markers {
    ($(
        $(#[$doc:meta])*
        $Marker:ident<T: $Bound:ident $(, $N:ident: $Const:ty)?>, rank $rank:expr, $Host:ty;
    )*) => {$(
        $(#[$doc])*
        pub struct $Marker<T $(, const $N: $Const)?>(PhantomData<T>);

        impl<T $(, const $N: $Const)?> SealedParam for $Marker<T $(, $N)?> {}

        impl<T: $Bound $(, const $N: $Const)?> Param for $Marker<T $(, $N)?> {
            type Host<'a> = $Host;

            fn describe(names: &mut Names, all: &mut Vec<Description>) {
                let element = element_layout!($Bound T);
                let name = Cow::Borrowed(*names.next().expect("each marker has a name"));
                let (kind, type_id, type_name) = (Kind::$Marker, TypeId::of::<T>(), type_name::<T>());
                all.push(Description { name, kind, rank: $rank, type_id, type_name, types: T::types(), element });
            }
        }
    )*};
}
markers! {
    /// `&mut T`: the element at the kernel's index.
    ElementMut<T: Element, R: usize>, rank R, &'a mut T;
    /// `&T`: the element at the kernel's index, read-only.
    ElementRef<T: Element, R: usize>, rank R, &'a T;
    /// `&mut [T]`: the row at the kernel's index, in a view of rank `R`.
    RowMut<T: Element, R: usize>, rank R, &'a mut [T];
    /// [`Row<T>`](crate::Row): the same, read-only.
    RowRef<T: Element, R: usize>, rank R, &'a [T];
    /// [`SegmentMut<T>`](crate::SegmentMut): the elements between the index's offset and the next.
    SegmentMut<T: Element>, rank 1, &'a mut [T];
    /// [`Segment<T>`](crate::Segment): the same, read-only.
    SegmentRef<T: Element>, rank 1, &'a [T];
    /// [`InPlace<T, R>`](crate::InPlace). The function borrows the handle.
    InPlaceParam<T: Element, R: usize>, rank R, InPlaceCells<T, R>;
    /// [`Tile<T, R>`](crate::Tile). The function borrows the handle.
    TileParam<T: Element, R: usize>, rank R, TileCells<T, R>;
    /// `&[T]`: a whole view of rank 1, read-only.
    Slice<T: Element>, rank 1, &'a [T];
    /// [`Grid<T, R>`](Grid): a whole view of rank `R`, read-only.
    GridParam<T: Element, R: usize>, rank R, Grid<'a, T, R>;
    /// `Atomic<T, R>`.
    Atomics<T: Number, R: usize>, rank R, Atomic<'a, T, R>;
    /// `Scatter<T>`.
    Scatters<T: Number>, rank 1, Scatter<'a, T>;
    /// A parameter passed by value, which is the same for every index.
    Uniform<T: Data>, rank 0, T;
}

/// [`Team`](crate::Team). It takes no argument, and the function borrows the handle.
pub struct TeamParam(());

impl SealedParam for TeamParam {}

impl Param for TeamParam {
    type Host<'a> = Lanes;

    const HAS_TEAM: bool = true;

    fn describe(names: &mut Names, all: &mut Vec<Description>) {
        Uniform::<()>::describe(names, all);
        all.last_mut().expect("it has just been described").kind = Kind::TeamParam;
    }
}

/// `&[T]`, if the kernel reads it only as `x[i]`. On the CPU the kernel gets just a [`SlicePart`],
/// so it can be fused with a kernel that writes other parts of the view. The twin takes the whole
/// slice.
pub struct SliceAtIndex<T>(PhantomData<T>);

impl<T> SealedParam for SliceAtIndex<T> {}

impl<T: Element> Param for SliceAtIndex<T> {
    type Host<'a> = SlicePart<'a, T>;

    fn describe(names: &mut Names, all: &mut Vec<Description>) {
        Slice::<T>::describe(names, all);
    }
}

/// The part of a [`SliceAtIndex`] that one CPU thread may read.
pub struct SlicePart<'a, T> {
    /// The elements of this part.
    pub elements: &'a [T],
    /// The index of the first of them in the whole view.
    pub start: usize,
}

/// A `#[device]` struct with a lifetime, whose fields are whole views and values.
///
/// # Safety
/// Only `#[device]` may implement it. `Fields` and `NAMES` list the fields in order, and no field's
/// argument depends on the kernel's index.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a struct of views",
    note = "a parameter whose type has a lifetime must be a `#[device]` struct"
)]
pub unsafe trait ViewStruct: Copy {
    /// The markers of its fields.
    type Fields: Param;
    /// The same struct with another lifetime.
    type Borrowing<'a>: Copy;

    /// The names of its fields.
    const NAMES: &'static [&'static str];

    /// The struct with these fields.
    fn assemble<'a>(fields: <Self::Fields as Param>::Host<'a>) -> Self::Borrowing<'a>;
}

/// A [`ViewStruct`]. It stands for all its fields, as if each were a parameter.
pub struct Struct<S>(PhantomData<S>);

impl<S> SealedParam for Struct<S> {}

impl<I: Index, S: ViewStruct<Fields: Fits<I>> + 'static> Fits<I> for Struct<S> {}

impl<S: ViewStruct + 'static> Param for Struct<S> {
    type Host<'a> = S::Borrowing<'a>;

    const COUNT: u16 = S::Fields::COUNT;

    fn describe(names: &mut Names, all: &mut Vec<Description>) {
        let (whole, first) = (names.next().expect("each marker has a name"), all.len());
        S::Fields::describe(&mut S::NAMES.iter(), all);
        all[first..].iter_mut().for_each(|it| it.name = format!("{whole}.{}", it.name).into());
    }
}

impl SealedParam for () {}

impl Param for () {
    type Host<'a> = ();

    const COUNT: u16 = 0;

    fn describe(_: &mut Names, _: &mut Vec<Description>) {}
}

impl<First, Rest> SealedParam for (First, Rest) {}

impl<First: Param, Rest: Param> Param for (First, Rest) {
    type Host<'a> = (First::Host<'a>, Rest::Host<'a>);

    const COUNT: u16 = First::COUNT + Rest::COUNT;
    const HAS_TEAM: bool = First::HAS_TEAM || Rest::HAS_TEAM;

    fn describe(names: &mut Names, all: &mut Vec<Description>) {
        First::describe(names, all);
        Rest::describe(names, all);
    }
}

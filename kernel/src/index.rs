//! The index of a kernel.

use std::ops::Range;

use crate::data::{Data, Sealed};

/// The most axes that a view or an index can have.
pub const MAX_RANK: usize = 6;

/// One number for each axis. Those beyond the rank are padding.
pub type Coordinates = [usize; MAX_RANK];

/// Repeats `$body` with the constant `$AXIS` set to each axis below the constant `$rank`. A loop
/// would cost more than a small kernel in a debug build, and an optimised build would unroll it too
/// late to remove bounds checks.
#[macro_export]
macro_rules! for_each_axis {
    ($AXIS:ident < $rank:expr, $body:block) => {
        $crate::for_each_axis!($AXIS, $rank, $body, 0 1 2 3 4 5)
    };
    ($AXIS:ident, $rank:expr, $body:block, $($axis:literal)*) => {{$({
        const $AXIS: usize = $axis;
        if const { $AXIS < $rank } $body
    })*}};
}

/// A kernel's index: `usize`, or `[usize; 2]` up to `[usize; 6]`.
#[diagnostic::on_unimplemented(
    message = "a kernel's index is `usize`, or `[usize; 2]` up to `[usize; 6]`, not `{Self}`"
)]
pub trait Index: Data + Sealed {
    /// The number of coordinates.
    const RANK: usize;

    /// The index with the first `RANK` of these coordinates.
    #[doc(hidden)]
    fn from_coordinates(coordinates: &Coordinates) -> Self;

    #[doc(hidden)]
    fn coordinates(&self) -> &[usize];

    /// Whether this comes first in row-major order.
    #[doc(hidden)]
    fn precedes(self, other: Self) -> bool;
}

/// The index type of rank `R`. As a bound, it lets rustc infer the rank from the type.
#[diagnostic::on_unimplemented(
    message = "extents are a `usize`, or `[usize; 2]` up to `[usize; 6]`, not `{Self}`"
)]
pub trait HasRank<const R: usize>: Index {
    /// A range for each axis: `Range<usize>`, or an array of those.
    type Ranges;

    /// The ranges from 0 to each coordinate.
    #[doc(hidden)]
    fn ranges(self) -> Self::Ranges;

    /// The index as an array, also at rank 1.
    #[doc(hidden)]
    fn to_array(self) -> [usize; R];

    #[doc(hidden)]
    fn from_array(coordinates: [usize; R]) -> Self;
}

/// Maps the rank `R` to its index type. Only `()` implements it.
#[diagnostic::on_unimplemented(message = "a view's rank is from 1 to 6, not {R}")]
pub trait Rank<const R: usize> {
    /// `usize` for rank 1, and otherwise `[usize; R]`.
    type Index: HasRank<R>;
}

/// The index of a view of rank `R`: `usize` for rank 1, and otherwise `[usize; R]`.
pub type IndexOf<const R: usize> = <() as Rank<R>>::Index;

macro_rules! indices {
    ($($Index:ty, $rank:literal, $Ranges:ty, $index:tt = [$($coordinate:ident),*];)*) => {$(
        impl Index for $Index {
            const RANK: usize = $rank;

            #[inline(always)]
            fn from_coordinates(&[$($coordinate,)* ..]: &Coordinates) -> Self {
                $index
            }

            #[inline(always)]
            fn coordinates(&self) -> &[usize] {
                bytemuck::cast_ref::<Self, [usize; $rank]>(self)
            }

            #[inline(always)]
            fn precedes(self, other: Self) -> bool {
                self < other
            }
        }

        impl Rank<$rank> for () {
            type Index = $Index;
        }

        impl HasRank<$rank> for $Index {
            type Ranges = $Ranges;

            fn ranges(self) -> $Ranges {
                let $index = self;
                $(let $coordinate = 0..$coordinate;)*
                $index
            }

            #[inline(always)]
            fn to_array(self) -> [usize; $rank] {
                let $index = self;
                [$($coordinate),*]
            }

            #[inline(always)]
            fn from_array([$($coordinate),*]: [usize; $rank]) -> Self {
                $index
            }
        }
    )*};
}
indices! {
    usize, 1, Range<usize>, i = [i];
    [usize; 2], 2, [Range<usize>; 2], [i, j] = [i, j];
    [usize; 3], 3, [Range<usize>; 3], [i, j, k] = [i, j, k];
    [usize; 4], 4, [Range<usize>; 4], [i, j, k, l] = [i, j, k, l];
    [usize; 5], 5, [Range<usize>; 5], [i, j, k, l, m] = [i, j, k, l, m];
    [usize; 6], 6, [Range<usize>; 6], [i, j, k, l, m, n] = [i, j, k, l, m, n];
}

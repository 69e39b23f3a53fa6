//! The index of a kernel.

use crate::data::{Data, Sealed};

/// A kernel's index: `usize`, `[usize; 2]` or `[usize; 3]`.
#[diagnostic::on_unimplemented(
    message = "a kernel's index is `usize`, `[usize; 2]` or `[usize; 3]`, not `{Self}`"
)]
pub trait Index: Data + Sealed {
    /// The number of coordinates.
    const RANK: usize;

    /// The index with the first `RANK` of these coordinates.
    #[doc(hidden)]
    fn from_coordinates(coordinates: [usize; 3]) -> Self;

    /// Whether this comes first in row-major order.
    #[doc(hidden)]
    fn precedes(self, other: Self) -> bool;
}

macro_rules! indices {
    ($($Index:ty, $rank:literal, $coordinates:pat => $index:expr;)*) => {$(
        impl Index for $Index {
            const RANK: usize = $rank;

            #[inline(always)]
            fn from_coordinates($coordinates: [usize; 3]) -> Self {
                $index
            }

            #[inline(always)]
            fn precedes(self, other: Self) -> bool {
                self < other
            }
        }
    )*};
}
indices! {
    usize, 1, [i, _, _] => i;
    [usize; 2], 2, [i, j, _] => [i, j];
    [usize; 3], 3, all => all;
}

//! What `#[kernel]` implements.

use super::data::{Data, Sealed};
use super::param::Param;
use super::twin::{Arguments, Val};

/// A kernel's code. [`#[kernel]`](macro@super::kernel) implements it for a type with the
/// function's name.
pub trait Body: 'static {
    /// The first parameter.
    type Index: Index;
    /// The markers of the other parameters.
    #[doc(hidden)]
    type Params: Param;
    /// What each index gives to a reduction or a scan.
    type Output: Data;

    /// The function's name.
    const NAME: &'static str;
    /// The names of the parameters after the index.
    const PARAM_NAMES: &'static [&'static str];

    #[doc(hidden)]
    fn run(index: Self::Index, arguments: &mut <Self::Params as Param>::Host<'_>) -> Self::Output;

    #[doc(hidden)]
    fn trace(arguments: &mut Arguments) -> Val<Self::Output>;
}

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

/// A struct of views and values with a kernel for each tag type. `#[kernel]` on an `impl` block
/// implements it.
///
/// ```
/// use wakeline::prelude::*;
///
/// struct Heater<E: ExecutionSpace> {
///     cells: View<f64, E>,
///     gain: f64,
/// }
///
/// struct Warm;
///
/// #[kernel]
/// impl<E: ExecutionSpace> Heater<E> {
///     fn warm(_: Warm, _i: usize, cells: &mut f64, gain: f64) {
///         *cells += gain;
///     }
/// }
///
/// let exec = Cpu::new();
/// let heater = Heater { cells: exec.view("cells", 2)?, gain: 1.5 };
/// exec.parallel_for("", 0..2, heater.kernel(Warm))?;
/// assert_eq!(heater.cells.to_vec()?, [1.5; 2]);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` has no kernel with the tag `{Tag}`")]
pub trait Functor<Tag> {
    /// The kernel with its arguments.
    type Kernel;

    /// The kernel that `tag` chooses, with this struct's fields as its arguments.
    fn kernel(&self, tag: Tag) -> Self::Kernel;
}

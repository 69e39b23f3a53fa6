//! The traits that `#[kernel]` implements.

use crate::param::{Fits, Param};
use crate::twin::{Arguments, Val};
use crate::{Data, Index};

/// A kernel's code. [`#[kernel]`](macro@super::kernel) implements it for a type with the
/// function's name.
///
/// # Safety
/// Only `#[kernel]` may implement it. `trace` must use each argument in the way that `Params`
/// declares, or a shader could write to a view that the host is reading.
pub unsafe trait Body: 'static {
    /// The type of the first parameter.
    type Index: Index;
    /// How the kernel takes the other parameters, as a list of [markers](crate::param).
    #[doc(hidden)]
    type Params: Param + Fits<Self::Index>;
    /// What the function returns: the value that each index contributes to a reduction or a scan.
    type Output: Data;

    /// The function's name.
    const NAME: &'static str;
    /// The names of the parameters after the index.
    const PARAM_NAMES: &'static [&'static str];

    /// Calls the function for one index, on the CPU.
    #[doc(hidden)]
    fn run(index: Self::Index, arguments: &mut <Self::Params as Param>::Host<'_>) -> Self::Output;

    /// Calls the function's twin, which appends its operations to the shader being built.
    #[doc(hidden)]
    fn trace(arguments: &mut Arguments) -> Val<Self::Output>;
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

#![allow(missing_docs)]
// Lets `#[device]` name this crate from inside it.
extern crate self as wakeline;

mod analysis;
pub mod arithmetic;
mod binding;
mod body;
pub mod checked;
mod data;
mod handles;
mod index;
pub mod ir;
mod method_table;
mod number;
pub mod param;
mod program;
mod reducer;
mod shared_sums;
mod tuning;
mod twin;

// What `wakeline::kernel` re-exports.
pub use body::{Body, Functor};
pub use data::{Data, Element, Scalar};
pub use handles::{Atomic, Grid, Scatter};
pub use index::Index;
pub use number::{Float, Integer, Number};
pub use reducer::*;
/// It goes on a function, an `impl` block, a trait or a `Copy` struct, which all stay ordinary Rust.
/// The manual's page on the kernel language lists what the code may use.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[device]
/// fn square<T: Number>(x: T) -> T {
///     x * x
/// }
///
/// #[kernel]
/// fn squares(i: usize) -> usize {
///     square(i)
/// }
///
/// assert_eq!(Cpu::new().parallel_reduce("", 0..4, Sum, squares())?, 14);
/// # Ok::<(), wakeline::Error>(())
/// ```
pub use wakeline_macros::device;
/// The first parameter is the index. Calling the function with the others gives something to
/// launch, and `name::call` is the function as written.
///
/// | Parameter | Is |
/// |---|---|
/// | `&mut T`, `&T` | a view's element at the index |
/// | `&mut [T]` | a view's row at the index |
/// | `&[T]`, [`Grid`] | a whole view, to read |
/// | [`Atomic`], [`Scatter`] | a whole view, to write |
/// | any [`Data`] | a value |
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn axpy(i: usize, y: &mut f64, x: &[f64], a: f64) {
///     *y += a * x[i];
/// }
///
/// let exec = Cpu::new();
/// let (x, y) = (exec.view_from("x", &[1.0, 2.0])?, exec.view("y", 2)?);
/// exec.parallel_for("axpy", 0..2, axpy(&y, &x, 2.0))?;
/// assert_eq!(y.to_vec()?, [2.0, 4.0]);
/// # Ok::<(), wakeline::Error>(())
/// ```
///
/// On an `impl` block it makes a [`Functor`].
pub use wakeline_macros::kernel;

// What `wakeline-exec` needs besides the public modules.
pub use analysis::Analysis;
pub use binding::{Binding, Usage};
pub use program::{Operator, Program};
pub use shared_sums::SharedSums;

/// This crate's part of `wakeline::prelude`.
pub mod prelude {
    pub use crate::reducer::*;
    pub use crate::{Atomic, Float, Functor, Grid, Integer, Number, Scatter, device, kernel};
}

/// What the macros' output refers to. It is not part of the public interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::{Atomic, Body, Data, Functor, param};

    pub mod twin {
        pub use crate::twin::*;
    }
}

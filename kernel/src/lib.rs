//! The kernel language: Rust functions that run on every execution space.
//!
//! On the CPU a kernel is the function itself. For the GPU, [`#[kernel]`](macro@kernel) also writes
//! a twin that goes through the same steps with handles in place of values, and so records a shader.

// Lets `#[device]` name this crate from inside it.
extern crate self as wakeline;

#[doc(hidden)]
pub mod arithmetic;
#[doc(hidden)]
pub mod ir;

#[allow(missing_docs)]
mod data;
#[allow(missing_docs)]
mod handles;
mod index;
mod number;
#[doc(hidden)]
pub mod param;

#[doc(hidden)]
pub mod twin;

mod body;
#[doc(hidden)]
pub mod checked;
mod excess;
#[allow(missing_docs)]
mod program;
mod reducer;

pub use body::{Body, Functor};
pub use data::{Data, Element, Scalar};
pub use handles::{Atomic, Grid, Scatter};
pub use index::Index;
pub use number::{Float, Integer, Number};
pub use reducer::{IgnoreNan, Max, MaxLoc, Min, MinLoc, Product, Reducer, Sum};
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
#[doc(hidden)]
pub use {
    arithmetic::atomic::SharedSums,
    data::constants,
    program::{Operator, Program},
    twin::{Binding, Usage},
};

/// What `wakeline::prelude` has of this crate.
pub mod prelude {
    pub use crate::{Atomic, Float, Functor, Grid, Integer, Number, Scatter, device, kernel};
    pub use crate::{IgnoreNan, Max, MaxLoc, Min, MinLoc, Product, Reducer, Sum};
}

/// What the macros' output calls. No part of the interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::{Atomic, Body, Data, Functor, param, twin};
}

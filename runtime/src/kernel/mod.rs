//! The kernel language: Rust functions that run on every execution space.
//!
//! On the CPU a kernel is the function itself. For the GPU, [`#[kernel]`](macro@kernel) also writes
//! a twin that goes through the same steps with handles in place of values, and so records a shader.

// Without the GPU space nothing reads a recorded shader.
#![cfg_attr(not(feature = "gpu"), allow(dead_code, unused_imports))]

pub(crate) mod ir;
pub(crate) mod meaning;

mod data;
mod handles;
mod index;
mod number;
#[doc(hidden)]
pub mod param;

#[doc(hidden)]
pub mod twin;

mod body;
pub(crate) mod checked;
mod excess;
mod program;
mod reducer;
#[cfg(test)]
mod tests;

pub use body::{Body, Functor};
pub use data::{Data, Element, Scalar};
pub(crate) use handles::element;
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
pub(crate) use {
    data::constants,
    meaning::atomic::SharedSums,
    program::{Operator, Program},
    twin::{Binding, Usage},
};

pub(crate) mod prelude {
    pub use super::{Atomic, Float, Functor, Grid, Integer, Number, Scatter, device, kernel};
    pub use super::{IgnoreNan, Max, MaxLoc, Min, MinLoc, Product, Reducer, Sum};
}

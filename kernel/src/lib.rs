//! Wakeline's kernel language: Rust functions that run on the CPU, and on the GPU as shaders.
//!
//! **Do not depend on this crate. Use `wakeline`**, whose module `kernel` re-exports all that a
//! program needs. The rest is the interface to `wakeline-exec`, and may change in any release. This
//! page is a tour for those who work on Wakeline.
//!
//! # From a function to a shader
//!
//! On the CPU, a kernel is the function as written. For the GPU, [`#[kernel]`](macro@kernel) also
//! generates a *twin*: a copy of the function in which each value of type `T` is replaced by a
//! symbolic value of type `Val<T>`. The twin computes nothing. Running it, which is called
//! *tracing*, records each operation in an intermediate representation ([`ir`]), and
//! `wakeline-exec` compiles that to SPIR-V.
//!
//! ```
//! use wakeline::prelude::*;
//! use wakeline_kernel::{Binding, Program, ir};
//!
//! #[kernel]
//! fn divide(i: usize, n: usize) -> usize {
//!     i / n
//! }
//!
//! // The CPU calls the function itself.
//! assert_eq!(divide::call(6, 3), 2);
//!
//! // The GPU traces the twin, here with `i` and `n` read from push constants.
//! let shader = ir::build([64, 1, 1], || {
//!     let [i, n] = [0, 8].map(|offset| ir::argument(ir::Type::U64, offset));
//!     Program::of::<divide>().trace(&[i], &[Binding::Uniform(vec![n])]);
//! })?;
//! assert_eq!(shader.fault_sites, ["attempt to divide by zero"]);
//! # Ok::<(), wakeline::Error>(())
//! ```
//!
//! # The parts
//!
//! | Modules | Job | Used by |
//! |---|---|---|
//! | `data`, `enums`, `element`, `number`, `index`, `handles` | the types that kernels work with: [`Data`], [`Number`], [`Index`], [`Grid`] | programs |
//! | `complex` | `num_complex::Complex` in kernels | programs |
//! | `reducer` | [`Reducer`] and the built-in reducers | programs |
//! | `phases` | the methods of a [`Team`] | programs |
//! | `random` | [`Rng`], which is written in the kernel language | programs |
//! | `body`, [`param`] | what `#[kernel]` implements, and how a kernel takes each parameter | the macros, `wakeline-exec` |
//! | `twin` | `Val<T>`, and all else that a twin is written in | the macros, through `__private` |
//! | [`arithmetic`] | Rust's operations on numbers, built from the IR's | `twin`, `wakeline-exec` |
//! | [`ir`] | the intermediate representation and its builder | all of the above |
//! | `program`, `binding`, `analysis`, `shared_sums` | kernels and reducers with their types erased: [`Program`], [`ErasedReducer`] | `wakeline-exec` |
//! | [`checked`] | overflow checks for integer reductions | `wakeline-exec` |
//! | [`math`] | the float functions such as `exp`, for both spaces | `number`, `wakeline-exec` |
//! | `unrolled` | the CPU's side of an unrolled loop | the macros, through `__private` |
//! | `method_table` | the methods of [`Integer`] and [`Float`] | `number`, `twin` |
//! | `tuning` | limits and thresholds | all |
//!
//! To add a method such as `gamma`, start at `src/method_table.rs`. To add a reducer, start at
//! `src/reducer/mod.rs`. The translation from a function to its twin is in `wakeline-macros`, under
//! `src/kernel/twin`.

// Lets `#[device]` name this crate from inside it.
extern crate self as wakeline;

mod analysis;
pub mod arithmetic;
mod binding;
mod body;
mod casts;
pub mod checked;
#[cfg(feature = "complex")]
mod complex;
mod data;
mod element;
mod enums;
mod handles;
mod index;
pub mod ir;
pub mod math;
mod method_table;
mod number;
pub mod param;
pub mod passes;
mod phases;
mod program;
mod random;
mod reducer;
mod shared_sums;
mod tuning;
#[doc(hidden)]
mod twin;
#[doc(hidden)]
mod unrolled;

// What `wakeline::kernel` re-exports.
pub use body::{Body, Functor};
pub use data::{Data, Scalar};
pub use element::Element;
pub use handles::{Atomic, Grid, InPlace, InPlaceCells, Offset, Row, Scatter, Segment, SegmentMut};
pub use handles::{Lanes, PhaseTarget, Scratch, Team, Tile, TileCells};
pub use index::Index;
pub use number::{Float, Integer, Number};
pub use random::Rng;
pub use reducer::*;
/// Put it on a function, an `impl` block, a trait, or a `Copy` struct or enum. Other code can still
/// use the item as ordinary Rust. The manual's page on the kernel language lists what the code may
/// use.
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
/// The first parameter is the index. Call the function with the other arguments to get a kernel
/// that an execution space can launch. `name::call` is the function as written.
///
/// | Parameter | Is |
/// |---|---|
/// | `&mut T`, `&T` | a view's element at the index |
/// | `&mut [T]`, [`Row`] | a view's row at the index |
/// | [`SegmentMut`], [`Segment`] | the part of a view between two offsets |
/// | `&[T]`, [`Grid`] | a whole view, to read |
/// | [`Atomic`], [`Scatter`] | a whole view, to write |
/// | [`InPlace`] | a view that a coloured launch updates |
/// | [`Tile`] | a box of a view, at an index that counts boxes |
/// | [`Team`] | the threads that run the index together |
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
/// On an `impl` block it makes a [`Functor`]. `#[kernel(fast_math)]` allows fused and regrouped float
/// operations, and cheaper float functions.
pub use wakeline_macros::kernel;

// What `wakeline-exec` needs besides the public modules.
pub use analysis::Analysis;
pub use binding::{Binding, Usage};
pub use element::ElementLayout;
pub use handles::Cells;
pub use index::{Coordinates, HasRank, IndexOf, MAX_RANK, Rank};
pub use program::{ErasedReducer, Program};
pub use reducer::fold::fold_in_lanes;
pub use shared_sums::SharedSums;

/// This crate's part of `wakeline::prelude`.
pub mod prelude {
    pub use half::f16;

    pub use crate::reducer::*;
    pub use crate::{Atomic, Float, Functor, Grid, Integer, Number, Rng, Scatter, device, kernel};
    pub use crate::{InPlace, Row, Scratch, Segment, SegmentMut, Team, Tile};
}

/// What the macros' output refers to. It is not part of the public interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::unrolled::Unrolled;
    pub use crate::{Atomic, Body, Data, Element, ElementLayout, Functor, IndexOf, Offset, param};

    /// What a twin is written in.
    pub mod twin {
        pub use crate::twin::*;

        /// The traits that give device code its methods.
        pub mod traits {
            #[cfg(feature = "complex")]
            pub use crate::complex::ComplexMethods as _;
            pub use crate::twin::traits::*;
        }
    }
}
